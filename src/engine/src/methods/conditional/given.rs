//! The columns that may be conditioned on, prepared once for all groups.

use super::terms::{self, Shape, Shapes, Term};
use crate::data::Column;
use crate::stats::coded::Coded;

/// Trends are fitted on about this many cells, within these bounds on the rows.
const SAMPLE_CELLS: usize = 500_000;
const SAMPLE_ROWS: (usize, usize) = (2_000, 10_000);
const MAX_OF_TARGET: usize = 12;
/// A numeric variable is screened in this many bins.
const BINS: usize = 6;

pub struct Variable<'a> {
    pub(super) values: Column<'a>,
    pub(super) coded: Coded,
    pub(super) is_positive: bool,
    /// That of the finite values.
    pub(super) mean: f64,
}

impl<'a> Variable<'a> {
    /// `coded` holds the codes of `values`.
    pub fn new(values: Column<'a>, coded: Coded) -> Self {
        let is_varied = coded.is_numeric() && coded.counts.len() > 3;
        let is_positive = is_varied && !(0..coded.len()).any(|row| values.get(row) <= 0.0);
        let finite = (0..coded.len()).map(|row| values.get(row)).filter(|value| value.is_finite());
        let (sum, count) = finite.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
        Self { values, coded, is_positive, mean: sum / count }
    }
}

pub(super) struct Given<'a> {
    pub variables: &'a [Variable<'a>],
    /// The sampled rows, and each variable on them.
    pub rows: Vec<usize>,
    pub shapes: Vec<Shapes>,
    /// The lines and levels that look most related to the target.
    pub of_target: Vec<Term>,
}

impl<'a> Given<'a> {
    pub fn new(variables: &'a [Variable<'a>], target: &Coded) -> Self {
        let n_rows = target.len();
        let size = (SAMPLE_CELLS / variables.len().max(1)).clamp(SAMPLE_ROWS.0, SAMPLE_ROWS.1);
        let rows = super::some_rows(n_rows, size);
        let shapes = variables.iter().map(|variable| Shapes::new(variable, &rows)).collect();
        let mut given = Self { variables, rows, shapes, of_target: vec![] };
        let responses: Vec<Vec<f64>> = (target.responses().iter())
            .map(|response| given.rows.iter().map(|&row| f64::from(response[row])).collect())
            .collect();
        let all: Vec<usize> = (0..variables.len()).collect();
        let ranked = given.by_relation(&all, &responses.iter().map(|x| &x[..]).collect::<Vec<_>>());
        // So few terms shrink the residuals by much less than their standard error.
        let mut room = MAX_OF_TARGET.min(n_rows.isqrt() / 2);
        for at in ranked {
            let is_numeric = variables[at].coded.is_numeric();
            let shapes = if is_numeric { vec![Shape::Line] } else { terms::levels(&variables[at]) };
            if shapes.len() <= room {
                room -= shapes.len();
                given.of_target.extend(shapes.into_iter().map(|shape| vec![(at, shape)]));
            }
        }
        given
    }

    pub fn n_rows(&self) -> usize {
        self.variables[0].coded.len()
    }

    /// `variables`, from the one along which the means of the `responses` differ most.
    pub fn by_relation(&self, variables: &[usize], responses: &[&[f64]]) -> Vec<usize> {
        let standardised: Vec<Vec<f64>> = responses.iter().map(|x| standardise(x)).collect();
        let relation = |at: usize| -> f64 {
            let coded = &self.variables[at].coded;
            let n_codes = coded.counts.len();
            let width = if coded.is_numeric() { n_codes.div_ceil(BINS) } else { 1 };
            let by_bin = |values: &mut dyn Iterator<Item = f64>| -> Vec<f64> {
                let mut sums = [0.0; 256];
                self.shapes[at].codes.iter().zip(values).for_each(|(&x, y)| sums[x as usize] += y);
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

/// `values` with mean 0 and variance 1, or all 0 if they are constant. Gaps become 0.
pub(super) fn standardise(values: &[f64]) -> Vec<f64> {
    let known = || values.iter().filter(|value| value.is_finite());
    let count = known().count() as f64;
    let mean = known().sum::<f64>() / count;
    let deviation = (known().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    let scores = values.iter().map(|value| (value - mean) / deviation);
    scores.map(|score| if score.is_finite() { score } else { 0.0 }).collect()
}
