//! A least-squares fit that grows by one term at a time.

use crate::{array_of, dot, vectorised};

/// A term of which less than this share lies outside the fit adds nothing to it.
pub(super) const COLLINEAR: f64 = 1e-10;

/// So many terms are compared with the basis together, which is then read once for them all.
pub(super) const TOGETHER: usize = 4;
/// SIMD lanes: a dot product keeps so many running sums side by side.
const LANES: usize = 8;
/// So many rows of those terms stay in the first-level cache.
const CACHED_ROWS: usize = 512;

pub(super) struct LeastSquares {
    /// 1 for a row whose response is known, and 0 for the others, which take no part.
    pub is_known: Vec<f64>,
    pub n_known: f64,
    pub residuals: Vec<f64>,
    /// Orthonormal. The first is constant.
    pub basis: Vec<Vec<f64>>,
    /// Each term's coordinates in the basis, and the response's.
    coordinates: Vec<Vec<f64>>,
    response: Vec<f64>,
}

/// The part of a term that a fit lacks.
pub(super) struct Direction {
    unit: Vec<f64>,
    coordinates: Vec<f64>,
}

impl LeastSquares {
    /// The fit of a constant.
    pub fn new(response: &[f64]) -> Self {
        let is_known: Vec<f64> = response.iter().map(|y| f64::from(y.is_finite())).collect();
        let mut fit = Self {
            n_known: is_known.iter().sum(),
            residuals: response.iter().map(|&y| if y.is_finite() { y } else { 0.0 }).collect(),
            is_known,
            basis: vec![],
            coordinates: vec![],
            response: vec![],
        };
        if let Some(constant) = fit.direction(&fit.is_known) {
            fit.add(constant);
        }
        fit
    }

    /// `None` if the fit has the term already.
    pub fn direction(&self, term: &[f64]) -> Option<Direction> {
        let mut unit: Vec<f64> = term.iter().zip(&self.is_known).map(|(x, is)| x * is).collect();
        let whole = dot(&unit, &unit);
        let mut coordinates: Vec<f64> =
            self.basis.iter().map(|earlier| remove(earlier, &mut unit)).collect();
        let rest = dot(&unit, &unit);
        (rest > COLLINEAR * whole).then(|| {
            let length = rest.sqrt();
            unit.iter_mut().for_each(|x| *x /= length);
            coordinates.push(length);
            Direction { unit, coordinates }
        })
    }

    pub fn add(&mut self, Direction { unit, coordinates }: Direction) {
        self.response.push(remove(&unit, &mut self.residuals));
        self.coordinates.push(coordinates);
        self.basis.push(unit);
    }

    /// The squared t statistic of a direction, by the jackknife. It is small for one that only
    /// meets a few outliers.
    pub fn robust_statistic(&self, Direction { unit, .. }: &Direction) -> f64 {
        let slope = dot(unit, &self.residuals);
        let influence = |(x, residual): (&f64, &f64)| {
            (x * (residual - slope * x) / (1.0 - x * x).max(1e-12)).powi(2)
        };
        slope * slope / unit.iter().zip(&self.residuals).map(influence).sum::<f64>()
    }

    /// The variance of the residuals.
    pub fn noise(&self) -> f64 {
        dot(&self.residuals, &self.residuals) / (self.n_known - self.basis.len() as f64).max(1.0)
    }

    /// The constant, and then the slope of each term.
    pub fn coefficients(&self) -> Vec<f64> {
        let mut slopes = self.response.clone();
        for (at, coordinates) in self.coordinates.iter().enumerate().rev() {
            slopes[at] /= coordinates[at];
            let slope = slopes[at];
            slopes[..at].iter_mut().zip(coordinates).for_each(|(other, x)| *other -= slope * x);
        }
        slopes
    }
}

/// Takes from `values` their part along `unit`, and returns its length.
fn remove(unit: &[f64], values: &mut [f64]) -> f64 {
    let overlap = dot(unit, values);
    values.iter_mut().zip(unit).for_each(|(value, x)| *value -= overlap * x);
    overlap
}

vectorised! {
    /// For each of `others`, its product with each of `terms`.
    pub(super) fn products(terms: [&[f64]; TOGETHER], others: &[&[f64]]) -> Vec<[f64; TOGETHER]> {
        let n_whole = terms[0].len() / LANES * LANES;
        let mut totals = vec![[[0.0; LANES]; TOGETHER]; others.len()];
        for start in (0..n_whole).step_by(CACHED_ROWS) {
            let rows = start..n_whole.min(start + CACHED_ROWS);
            for (total, other) in totals.iter_mut().zip(others) {
                let mut sums = *total;
                let [a, b, c, d, other] = [terms[0], terms[1], terms[2], terms[3], other]
                    .map(|values| values[rows.clone()].chunks_exact(LANES));
                for ((((a, b), c), d), other) in a.zip(b).zip(c).zip(d).zip(other) {
                    crate::kernel::keep_outer_loop();
                    for (sums, term) in sums.iter_mut().zip([a, b, c, d]) {
                        *sums = array_of(|lane| sums[lane] + term[lane] * other[lane]);
                    }
                }
                *total = sums;
            }
        }
        let finish = |(sums, other): (&[[f64; LANES]; TOGETHER], &&[f64])| {
            let rest = |at: usize| (n_whole..other.len()).map(move |row| terms[at][row] * other[row]);
            array_of(|at| sums[at].into_iter().chain(rest(at)).sum())
        };
        totals.iter().zip(others).map(finish).collect()
    }
}
