//! Shapley values: exact for the models that the engine reads, and sampled for any other.

use std::ops::Range;

use ndarray::Array2;
use rand::seq::SliceRandom;

use crate::data::Table;
use crate::error::{readable_if, valid_if};
use crate::loss::Predicted;
use crate::models::attribution::{Attribution, Players};
use crate::models::link::Link;
use crate::plan::keyed;
use crate::{Cancel, FittedModel, Result};

/// The Shapley values of the model's outputs before the link, for `rows`.
pub fn exact(
    fitted: &FittedModel,
    rows: &Table,
    background: &Table,
    players: &Players,
    cancel: &Cancel,
) -> Result<Attribution> {
    fitted.check_features(rows)?;
    fitted.check_features(background)?;
    let covers_features = players.of_feature.len() == rows.columns().len();
    valid_if(
        covers_features && players.of_feature.iter().all(|&player| player < players.count),
        "no such player",
    )?;
    let response = &fitted.response;
    readable_if(
        !matches!(response.link, Link::Ordered(_)),
        "ordered classes have no linear predictors of their own",
    )?;
    let sums = fitted.model.shapley_values(rows, background, players, cancel)?;
    // One minus a probability is the same link applied to the negated margin.
    let sign = if response.complement { -1.0 } else { 1.0 };
    let shift = f64::from(response.complement && response.link == Link::Identity);
    let baseline = |&output: &usize| {
        shift + sign * (sums.baseline[output] / response.divisor + response.offsets[output])
    };
    let baseline = response.columns.iter().map(baseline).collect();
    let is_whole = response.columns.iter().copied().eq(0..response.n_outputs());
    let values = if is_whole {
        sums.values
    } else {
        sums.values.select(ndarray::Axis(0), &response.columns)
    };
    Ok(Attribution { values: values * (sign / response.divisor), baseline })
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
        background: &[f64],
        mixed: Predicted,
    ) -> (Array2<f64>, Array2<f64>) {
        let (width, last) = (mixed.width, self.n_players);
        let mut values = Array2::<f64>::zeros((width, last));
        let mut variances = values.clone();
        let mut gains = Array2::<f64>::zeros((self.repeats, last));
        for output in 0..width {
            for (base, orders) in self.orders.chunks(self.repeats).enumerate() {
                let (with_none, with_all) = (background[base * width + output], own[output]);
                for (repeat, order) in orders.iter().enumerate() {
                    let first = (base * self.repeats + repeat) * 2 * (last - 1);
                    // The prediction with the first `step` players minus that with the others.
                    let lead = |step: usize| match step {
                        0 => with_none - with_all,
                        _ if step == last => with_all - with_none,
                        _ => {
                            let at = (first + 2 * (step - 1)) * width + output;
                            mixed.values[at] - mixed.values[at + width]
                        }
                    };
                    for (place, &player) in order.iter().enumerate() {
                        gains[(repeat, player)] = (lead(place + 1) - lead(place)) / 2.0;
                    }
                }
                for (player, gains) in gains.columns().into_iter().enumerate() {
                    values[(output, player)] += gains.sum();
                    variances[(output, player)] += gains.var(1.0) * self.repeats as f64;
                }
            }
        }
        let n_walks = self.orders.len() as f64;
        (values / n_walks, variances.mapv_into(f64::sqrt) / n_walks)
    }
}
