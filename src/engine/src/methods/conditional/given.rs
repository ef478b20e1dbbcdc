//! The columns that may be conditioned on, prepared once for all groups.

use rayon::prelude::*;

use super::screen::Screen;
use super::terms::{self, Shape, Shapes, Term};
use crate::data::{Stored, Table};
use crate::stats::coded::Coded;
use crate::{memory, Cancel, Result};

/// Trends are fitted on about this many cells, within these bounds on the rows.
const SAMPLE_CELLS: usize = 500_000;
const SAMPLE_ROWS: (usize, usize) = (2_000, 10_000);
const MAX_OF_TARGET: usize = 12;
/// A numeric variable is screened in this many bins.
const BINS: usize = 6;
/// Rough choices are made on so many of the first sampled rows.
pub(super) const TRIAL_ROWS: usize = 1_000;
/// More variables than this are screened, and so many of them then ranked.
const MAX_UNSCREENED: usize = 64;
/// Up to so many cells, the shapes of all variables are kept.
const SHARED_CELLS: usize = 1 << 20;

pub struct Variable {
    pub(super) values: Stored<f64>,
    pub(super) coded: Coded,
    pub(super) is_positive: bool,
    /// That of the finite values.
    pub(super) mean: f64,
}

impl Variable {
    /// A copy of a column, which stays sparse if it is. `coded` holds its codes.
    pub fn new(table: &Table, column: usize, coded: Coded) -> Self {
        let dense = table.dense(column);
        let is_varied = coded.is_numeric() && coded.counts.len() > 3;
        let is_positive = is_varied && !dense.iter().any(|&value| value <= 0.0);
        let finite = dense.iter().filter(|value| value.is_finite());
        let (sum, count) = finite.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
        Self { values: table.columns()[column].map(|x| x), coded, is_positive, mean: sum / count }
    }
}

pub struct Given {
    pub(super) variables: Vec<Variable>,
    /// The sampled rows, and each variable on them unless there are too many.
    pub(super) rows: Vec<usize>,
    pub(super) shapes: Vec<Shapes>,
    /// `None` if the variables are few.
    pub(super) screen: Option<Screen>,
    /// The lines and levels that look most related to the target.
    pub(super) of_target: Vec<Term>,
}

impl Given {
    pub fn new(variables: Vec<Variable>, target: &Coded, cancel: &Cancel) -> Result<Self> {
        let n_rows = target.len();
        let size = (SAMPLE_CELLS / variables.len().max(1)).clamp(SAMPLE_ROWS.0, SAMPLE_ROWS.1);
        let rows = trial_rows_first(super::some_rows(n_rows, size));
        let n_cells = variables.len() * rows.len();
        memory::check_room(25 * n_cells.min(SHARED_CELLS) + 8 * n_cells + 24 * n_rows)?;
        let shared = if n_cells <= SHARED_CELLS { &variables[..] } else { &[] };
        let shapes = shared.par_iter().map(|variable| Shapes::new(variable, &rows)).collect();
        let screen = (variables.len() > MAX_UNSCREENED)
            .then(|| Screen::new(&variables, &rows, rows.len().min(TRIAL_ROWS), cancel))
            .transpose()?;
        let mut given = Self { variables, rows, shapes, screen, of_target: vec![] };
        let responses: Vec<Vec<f64>> = (target.responses().iter())
            .map(|response| given.rows.iter().map(|&row| f64::from(response[row])).collect())
            .collect();
        let all: Vec<usize> = (0..given.variables.len()).collect();
        let ranked = given.rank(&all, &responses.iter().map(|x| &x[..]).collect::<Vec<_>>());
        // So few terms shrink the residuals by much less than their standard error.
        let mut room = MAX_OF_TARGET.min(n_rows.isqrt() / 2);
        for at in ranked {
            let variable = &given.variables[at];
            let is_numeric = variable.coded.is_numeric();
            let shapes = if is_numeric { vec![Shape::Line] } else { terms::levels(variable) };
            if shapes.len() <= room {
                room -= shapes.len();
                given.of_target.extend(shapes.into_iter().map(|shape| vec![(at, shape)]));
            }
        }
        Ok(given)
    }

    pub(super) fn n_rows(&self) -> usize {
        self.variables[0].coded.len()
    }

    /// As [`Given::rank`], for those of many `variables` that pass the screen.
    pub(super) fn by_relation(&self, variables: &[usize], responses: &[&[f64]]) -> Vec<usize> {
        let screened = |screen: &Screen| screen.most_related(variables, responses, MAX_UNSCREENED);
        self.rank(self.screen.as_ref().map(screened).as_deref().unwrap_or(variables), responses)
    }

    /// `variables`, from the one along which the means of the `responses` differ most.
    fn rank(&self, variables: &[usize], responses: &[&[f64]]) -> Vec<usize> {
        let rows = &self.rows[..responses.first().map_or(0, |response| response.len())];
        let standardised: Vec<Vec<f64>> = responses.iter().map(|x| standardise(x)).collect();
        let relation = |at: usize| -> f64 {
            let coded = &self.variables[at].coded;
            let n_codes = coded.counts.len();
            let width = if coded.is_numeric() { n_codes.div_ceil(BINS) } else { 1 };
            let codes: Vec<u8> = rows.iter().map(|&row| coded.codes[row]).collect();
            let by_bin = |values: &mut dyn Iterator<Item = f64>| -> Vec<f64> {
                let mut sums = [0.0; 256];
                codes.iter().zip(values).for_each(|(&x, y)| sums[x as usize] += y);
                sums[..n_codes].chunks(width).map(|bin| bin.iter().sum()).collect()
            };
            let counts = by_bin(&mut std::iter::repeat(1.0));
            let freedom = counts.iter().filter(|&&count| count > 0.0).count().max(2) as f64 - 1.0;
            let excess = |response: &Vec<f64>| {
                let sums = by_bin(&mut response.iter().copied());
                let squares = sums.iter().zip(&counts).map(|(sum, n)| sum * sum / n.max(1.0));
                (squares.sum::<f64>() - freedom) / freedom.sqrt()
            };
            standardised.iter().map(excess).sum()
        };
        let mut ranked: Vec<(f64, usize)> =
            variables.iter().map(|&at| (relation(at), at)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().map(|(_, at)| at).collect()
    }
}

/// `rows`, with a random [`TRIAL_ROWS`] of them moved to the front.
fn trial_rows_first(rows: Vec<usize>) -> Vec<usize> {
    let trial = super::some_rows(rows.len(), TRIAL_ROWS);
    let others = (0..rows.len()).filter(|at| trial.binary_search(at).is_err());
    trial.iter().copied().chain(others).map(|at| rows[at]).collect()
}

/// `values` with mean 0 and variance 1, or all 0 if they are constant. Gaps become 0.
pub(super) fn standardise(values: &[f64]) -> Vec<f64> {
    let known = || values.iter().filter(|value| value.is_finite());
    let count = known().count() as f64;
    let mean = known().sum::<f64>() / count;
    let deviation = (known().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    let scores = values.iter().map(|value| (value - mean) / deviation);
    scores.map(|score| if score.is_finite() { score } else { 0.0 }).collect()
}
