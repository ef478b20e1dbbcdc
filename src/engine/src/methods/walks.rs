//! Shapley values of any model, from random orders of the players.

use std::ops::Range;

use ndarray::{aview1, Array1, Array2, Array3, Axis};
use rand::seq::SliceRandom;

use crate::loss::Predicted;
use crate::plan::keyed;

/// The rows that stand in for what is unknown.
pub struct Background<'a> {
    /// By row and output.
    pub predicted: &'a [f64],
    /// Their weights, which sum to 1.
    pub shares: &'a [f64],
    /// Whether they are only some rows, taken at even steps along an order.
    pub is_sample: bool,
}

/// A sample that is spread along an order errs only by as much as its neighbours' `terms` differ.
fn variance_of_sum(terms: Array1<f64>) -> f64 {
    let size = terms.len() as f64;
    terms.diff(1, Axis(0)).pow2().sum() * size / (2.0 * (size - 1.0))
}

/// Random orders of the players, each walked forwards and backwards from one background row.
///
/// Along an order, the players take the explained row's values one by one. Only the mixed rows in
/// between need predicting: `players - 1` in each direction.
pub struct Walks {
    /// By background row and then repeat.
    orders: Vec<Vec<usize>>,
    repeats: usize,
    n_players: usize,
}

impl Walks {
    pub fn new(n_players: usize, n_background: usize, repeats: usize, seed: u64) -> Self {
        let order = |walk: usize| {
            let mut order: Vec<usize> = (0..n_players).collect();
            order.shuffle(&mut keyed::stream(seed, walk, "order"));
            order
        };
        Self { orders: (0..n_background * repeats).map(order).collect(), repeats, n_players }
    }

    /// For each player, the row that gives it its value in each of the mixed rows `range`.
    ///
    /// Mixed rows go by explained row, background row, repeat, step and direction. The background
    /// rows are numbered from 0.
    pub fn sources(&self, explained: &[usize], range: Range<usize>) -> Vec<Vec<u32>> {
        let per_walk = 2 * (self.n_players - 1);
        let mut sources = vec![vec![0; range.len()]; self.n_players];
        for (at, mixed) in range.enumerate() {
            let (walk, step, forwards) =
                (mixed / per_walk % self.orders.len(), mixed % per_walk / 2, mixed % 2 == 0);
            let [own, background] =
                [explained[mixed / per_walk / self.orders.len()], walk / self.repeats];
            for (place, &player) in self.orders[walk].iter().enumerate() {
                sources[player][at] =
                    if (place <= step) == forwards { own } else { background } as u32;
            }
        }
        sources
    }

    /// One row's values and their standard errors, each by output and player, given the
    /// predictions for that row, for the background and for the mixed rows.
    pub fn attribute(
        &self,
        own: &[f64],
        background: &Background,
        mixed: Predicted,
    ) -> (Array2<f64>, Array2<f64>) {
        let (width, last) = (mixed.width, self.n_players);
        let (shares, size) = (aview1(background.shares), background.shares.len());
        let mut values = Array2::<f64>::zeros((width, last));
        let mut errors = values.clone();
        let mut gains = Array3::<f64>::zeros((last, size, self.repeats));
        for output in 0..width {
            for (walk, order) in self.orders.iter().enumerate() {
                let (base, repeat) = (walk / self.repeats, walk % self.repeats);
                let whole = own[output] - background.predicted[base * width + output];
                // The prediction with the first `step` players minus that with the others.
                let lead = |step: usize| match step {
                    0 => -whole,
                    _ if step == last => whole,
                    _ => {
                        let at = 2 * (walk * (last - 1) + step - 1) * width + output;
                        mixed.values[at] - mixed.values[at + width]
                    }
                };
                for (place, &player) in order.iter().enumerate() {
                    gains[(player, base, repeat)] = (lead(place + 1) - lead(place)) / 2.0;
                }
            }
            for (player, gains) in gains.outer_iter().enumerate() {
                let means = gains.sum_axis(Axis(1)) / self.repeats as f64;
                let mean = means.dot(&shares);
                values[(output, player)] = mean;
                // In this unit, no square overflows.
                let unit = gains.fold(f64::MIN_POSITIVE, |most, gain| most.max(gain.abs()));
                // The spread between background rows holds that of the orders too.
                let variance = if background.is_sample {
                    variance_of_sum((means - mean) / unit * shares)
                } else {
                    (&gains / unit).var_axis(Axis(1), 1.0).dot(&shares.pow2()) / self.repeats as f64
                };
                errors[(output, player)] = unit * variance.sqrt();
            }
        }
        (values, errors)
    }
}
