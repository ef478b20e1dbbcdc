//! LIME: a sparse linear fit to a model's predictions around one row.
//!
//! Neighbours take their values from rows of the data, so every value is one that the model can
//! meet. They are drawn from the kernel, and so need no weights.

use ndarray::{Array1, Array2, ArrayView1, Axis};
use rand::Rng;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};
use statrs::statistics::Statistics;

use crate::data::order_key;
use crate::plan::keyed;

/// One column of the data, whose last rows are the ones to explain.
pub struct Variable {
    values: Vec<f64>,
    /// The number of rows that neighbours may draw from.
    n_donors: usize,
    is_categorical: bool,
    /// Each distinct finite value among the donors, ascending, with a row that has it.
    grid: Vec<(f64, u32)>,
    deviation: f64,
}

impl Variable {
    pub fn new(values: Vec<f64>, n_donors: usize, is_categorical: bool) -> Self {
        let mut grid: Vec<(f64, u32)> = values[..n_donors]
            .iter()
            .copied()
            .zip(0..)
            .filter(|entry| entry.0.is_finite())
            .collect();
        let deviation = grid.iter().map(|entry| entry.0).std_dev();
        grid.sort_by_key(|entry| order_key(entry.0));
        grid.dedup_by_key(|entry| entry.0);
        Self { values, n_donors, is_categorical, grid, deviation }
    }

    /// Whether the row's value has neighbours on a scale, and not just equals and others.
    fn has_slope(&self, row: usize) -> bool {
        !self.is_categorical && self.values[row].is_finite() && self.grid.len() > 1
    }

    /// For each neighbour, the row that gives it this variable. `steps` are standard normal.
    fn sources(
        &self,
        row: usize,
        steps: &[f64],
        bandwidth: f64,
        stream: &mut keyed::Stream,
    ) -> Vec<u32> {
        if !self.has_slope(row) {
            let source =
                |&step: &f64| if step < 0.0 { row } else { stream.random_range(0..self.n_donors) };
            return steps.iter().map(source).map(|source| source as u32).collect();
        }
        let own = self.values[row];
        let near = |value: f64, reach: usize| {
            let at = self.grid.partition_point(|entry| entry.0 < value);
            &self.grid[at.saturating_sub(reach)..self.grid.len().min(at + reach)]
        };
        // Steps must reach at least two values, however coarse the column is around the row.
        let mut distances: Vec<f64> =
            near(own, 2).iter().map(|entry| (entry.0 - own).abs()).collect();
        distances.sort_by(f64::total_cmp);
        let width = (bandwidth * self.deviation).max(distances[1]);
        let nearest = |step: &f64| {
            let aim = own + width * step;
            let closest =
                near(aim, 1).iter().min_by(|a, b| (a.0 - aim).abs().total_cmp(&(b.0 - aim).abs()));
            closest.map_or(row as u32, |entry| entry.1)
        };
        steps.iter().map(nearest).collect()
    }

    /// The regressor: the distance from the row in standard deviations, or minus one for a change.
    fn regressor(&self, row: usize, source: u32) -> f64 {
        let (own, value) = (self.values[row], self.values[source as usize]);
        if self.has_slope(row) {
            (value - own) / self.deviation
        } else {
            -f64::from(own != value && !(own.is_nan() && value.is_nan()))
        }
    }
}

/// A local linear model.
#[derive(Debug, Clone)]
pub struct LocalFit {
    /// In the order in which they were chosen.
    pub variables: Vec<usize>,
    /// The change for one standard deviation more, or for having the row's level and not another.
    pub weights: Vec<f64>,
    /// The change for one unit more. NaN for a level.
    pub slopes: Vec<f64>,
    /// The local model's value at the row.
    pub intercept: f64,
    pub r_squared: f64,
}

pub struct Lime {
    variables: Vec<Variable>,
    /// Evenly spread quantiles of the standard normal distribution.
    steps: Vec<f64>,
    bandwidth: f64,
    seed: u64,
}

impl Lime {
    pub fn new(variables: Vec<Variable>, n_neighbours: usize, bandwidth: f64, seed: u64) -> Self {
        let quantile =
            |at: usize| Normal::standard().inverse_cdf((at as f64 + 0.5) / n_neighbours as f64);
        Self { variables, steps: (0..n_neighbours).map(quantile).collect(), bandwidth, seed }
    }

    /// For each variable and neighbour of `row`, the row that gives the value. Every row gets the
    /// same random numbers, so its result does not depend on the others explained with it.
    pub fn neighbours(&self, row: usize) -> Vec<Vec<u32>> {
        let sources = |(at, variable): (usize, &Variable)| {
            let mut stream = keyed::stream(self.seed, at, "neighbours");
            let order = keyed::sample(&mut stream, self.steps.len(), self.steps.len());
            let steps: Vec<f64> = order.iter().map(|&step| self.steps[step as usize]).collect();
            variable.sources(row, &steps, self.bandwidth, &mut stream)
        };
        self.variables.par_iter().enumerate().map(sources).collect()
    }

    /// Chooses up to `max_variables` by forward selection, and fits them by least squares.
    pub fn fit(
        &self,
        row: usize,
        neighbours: &[Vec<u32>],
        predictions: ArrayView1<f64>,
        max_variables: usize,
    ) -> LocalFit {
        let mut design =
            Array2::from_shape_fn((self.variables.len(), predictions.len()), |(at, neighbour)| {
                self.variables[at].regressor(row, neighbours[at][neighbour])
            });
        let centres = design.sum_axis(Axis(1)) / predictions.len() as f64;
        design -= &centres.view().insert_axis(Axis(1));
        let mean = predictions.sum() / predictions.len() as f64;
        let (variables, weights, r_squared) =
            forward_selection(design, &predictions - mean, max_variables);
        let at_centre: f64 =
            variables.iter().zip(&weights).map(|(&at, weight)| centres[at] * weight).sum();
        let slope = |(&at, weight): (&usize, &f64)| match &self.variables[at] {
            variable if variable.has_slope(row) => weight / variable.deviation,
            _ => f64::NAN,
        };
        let slopes = variables.iter().zip(&weights).map(slope).collect();
        LocalFit { variables, weights, slopes, intercept: mean - at_centre, r_squared }
    }
}

/// The chosen rows of the centred `design`, their coefficients and the R², by Gram–Schmidt.
fn forward_selection(
    mut design: Array2<f64>,
    mut residuals: Array1<f64>,
    most: usize,
) -> (Vec<usize>, Vec<f64>, f64) {
    let total = residuals.dot(&residuals);
    let (mut chosen, mut weights, mut overlaps) = (vec![], vec![], Vec::<Array1<f64>>::new());
    while chosen.len() < most {
        // The largest coefficient wins. The largest gain would favour columns with wide steps.
        let effect = |regressor: ArrayView1<f64>| {
            let squares = regressor.dot(&regressor);
            (squares > 1e-12).then(|| regressor.dot(&residuals).abs() / squares)
        };
        let effects = design
            .rows()
            .into_iter()
            .enumerate()
            .filter_map(|(at, regressor)| Some((at, effect(regressor)?)));
        let Some((best, _)) =
            effects.reduce(|best, next| if next.1 > best.1 { next } else { best })
        else {
            break;
        };
        let direction = design.row(best).to_owned();
        let squares = direction.dot(&direction);
        let (weight, overlap) =
            (direction.dot(&residuals) / squares, design.dot(&direction) / squares);
        residuals.scaled_add(-weight, &direction);
        for (mut regressor, overlap) in design.rows_mut().into_iter().zip(&overlap) {
            regressor.scaled_add(-overlap, &direction);
        }
        chosen.push(best);
        weights.push(weight);
        overlaps.push(overlap);
    }
    for step in (0..chosen.len()).rev() {
        let later: f64 = (step + 1..chosen.len())
            .map(|later| overlaps[step][chosen[later]] * weights[later])
            .sum();
        weights[step] -= later;
    }
    (chosen, weights, 1.0 - residuals.dot(&residuals) / total)
}
