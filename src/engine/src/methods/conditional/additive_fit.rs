//! A greedy additive fit: each step adds the one curve in one column that explains most.

use crate::stats::coded::Coded;
use crate::{Cancel, Result};

const MAX_STEPS: usize = 200;
const DEGREE: i32 = 11;
/// More rows than this add nothing to the choice of a curve.
const MAX_ROWS: usize = 20_000;

/// A curve as a score for each code, and the squared error that it removes.
struct Curve {
    scores: Vec<f64>,
    gain: f64,
    parameters: usize,
}

/// The value of the column, then powers of its rank, orthonormal under `counts`.
fn basis(column: &Coded, counts: &[f64]) -> Vec<Vec<f64>> {
    let ranks = column.ranks();
    let power = |degree: i32| ranks.iter().map(|rank| (2.0 * rank - 1.0).powi(degree)).collect();
    let inner = |a: &[f64], b: &[f64]| {
        (0..counts.len()).map(|code| a[code] * b[code] * counts[code]).sum::<f64>()
    };
    let mut basis: Vec<Vec<f64>> = vec![];
    for mut curve in [power(0), column.means.clone()].into_iter().chain((1..=DEGREE).map(power)) {
        let length_before = inner(&curve, &curve).sqrt();
        for earlier in &basis {
            let overlap = inner(&curve, earlier);
            curve.iter_mut().zip(earlier).for_each(|(score, other)| *score -= overlap * other);
        }
        let length = inner(&curve, &curve).sqrt();
        if length > 1e-10 * length_before {
            basis.push(curve.iter().map(|score| score / length).collect());
        }
    }
    basis
}

struct Candidate<'a> {
    column: &'a Coded,
    counts: Vec<f64>,
    /// Empty for a categorical column.
    basis: Vec<Vec<f64>>,
}

impl Candidate<'_> {
    /// The fits worth trying: a line and ever more flexible curves, or a mean for each level.
    fn curves(&self, residuals: &[f64], stride: usize) -> Vec<Curve> {
        let sums = totals(self.column, stride, residuals.iter().copied());
        if self.basis.is_empty() {
            let scores: Vec<f64> =
                sums.iter().zip(&self.counts).map(|(sum, count)| sum / count.max(1.0)).collect();
            let parameters = self.counts.iter().filter(|&&count| count > 0.0).count() - 1;
            return vec![Curve { gain: crate::dot(&scores, &sums), scores, parameters }];
        }
        let (mut scores, mut gain, mut curves) = (vec![0.0; sums.len()], 0.0, vec![]);
        for (parameters, shape) in self.basis.iter().enumerate().skip(1) {
            let slope = crate::dot(shape, &sums);
            scores.iter_mut().zip(shape).for_each(|(score, shape)| *score += slope * shape);
            gain += slope * slope;
            if parameters % 3 == 1 || parameters + 1 == self.basis.len() {
                curves.push(Curve { scores: scores.clone(), gain, parameters });
            }
        }
        curves
    }
}

/// The sum of `values`, one for every `stride`-th row, for each code.
fn totals(column: &Coded, stride: usize, values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut totals = vec![0.0; column.counts.len()];
    column
        .codes
        .iter()
        .step_by(stride)
        .zip(values)
        .for_each(|(&code, value)| totals[usize::from(code)] += value);
    totals
}

/// The fitted values of `response`, which has mean 0. `None` if no column predicts it.
pub(super) fn fit(response: &[f32], columns: &[&Coded], cancel: &Cancel) -> Result<Option<Coded>> {
    let stride = response.len().div_ceil(MAX_ROWS);
    let candidates: Vec<Candidate> = (columns.iter())
        .map(|&column| {
            let counts = totals(column, stride, std::iter::repeat(1.0));
            let basis = if column.is_numeric() { basis(column, &counts) } else { vec![] };
            Candidate { column, counts, basis }
        })
        .collect();
    let mut fitted = vec![0.0; response.len()];
    // The best of this many useless curves gains about this much by chance.
    let chance = 2.0 * (columns.len() as f64).ln() + 4.0;
    for step in 0..MAX_STEPS {
        cancel.check()?;
        let residuals: Vec<f64> = response
            .iter()
            .zip(&fitted)
            .step_by(stride)
            .map(|(&y, fit)| f64::from(y) - fit)
            .collect();
        let noise = (crate::dot(&residuals, &residuals) / residuals.len() as f64).max(1e-6);
        let merit = |curve: &Curve| curve.gain / noise - 2.0 * curve.parameters as f64 - chance;
        let curves = candidates.iter().flat_map(|candidate| {
            candidate.curves(&residuals, stride).into_iter().map(|curve| (candidate.column, curve))
        });
        match curves.max_by(|a, b| merit(&a.1).total_cmp(&merit(&b.1))) {
            Some((column, curve)) if merit(&curve) > 0.0 => {
                fitted
                    .iter_mut()
                    .zip(&column.codes)
                    .for_each(|(fit, &code)| *fit += curve.scores[usize::from(code)]);
            }
            _ if step == 0 => return Ok(None),
            _ => break,
        }
    }
    Ok(Some(Coded::numeric(&fitted)))
}
