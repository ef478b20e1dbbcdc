//! Losses, each with every row's influence on its value.
//!
//! An influence is a row's share of the loss's sampling error: to first order, the loss on a sample
//! differs from its population value by the sum of its rows' influences.

mod concordance;
mod confusion;
mod curves;
pub mod measure;
mod ranking;
mod rowwise;
pub mod table;
mod target;

pub use rowwise::{Aggregate, RowLoss};
pub use target::Target;

use crate::error::valid_if;
use crate::{Error, Result};

/// Probabilities computed in `f32` can leave their range by this much.
const PROBABILITY_SLACK: f64 = 1e-6;

/// Predictions with `width` values for each row: one number, or a probability for each class or
/// time.
#[derive(Debug, Clone, Copy)]
pub struct Predicted<'a> {
    pub values: &'a [f64],
    pub width: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Loss {
    ByRow(RowLoss, Aggregate),
    OneMinusAuc,
    OneMinusPrAuc,
    OneMinusF1 { cutoff: f64 },
    OneMinusBalancedAccuracy { cutoff: f64 },
    OneMinusConcordance,
    IntegratedBrier,
}

/// The class with the largest probability or, for one probability, whether it reaches `cutoff`.
#[inline(always)]
fn predicted_class(probabilities: &[f64], cutoff: f64) -> usize {
    match probabilities {
        [probability] => usize::from(*probability >= cutoff),
        _ => (1..probabilities.len()).fold(0, |best, at| {
            if probabilities[at] > probabilities[best] {
                at
            } else {
                best
            }
        }),
    }
}

impl Loss {
    /// The predictions that the loss is defined for, and their description.
    fn domain(&self) -> (std::ops::RangeInclusive<f64>, &'static str) {
        let probabilities =
            (-PROBABILITY_SLACK..=1.0 + PROBABILITY_SLACK, "probabilities between 0 and 1");
        match *self {
            Self::ByRow(RowLoss::Log { .. } | RowLoss::Brier, _) | Self::IntegratedBrier => {
                probabilities
            }
            Self::ByRow(RowLoss::Deviance { power }, _) if power > 0.0 => {
                (f64::MIN_POSITIVE..=f64::MAX, "positive predictions")
            }
            Self::ByRow(RowLoss::Correct { cutoff } | RowLoss::Wrong { cutoff }, _)
            | Self::OneMinusF1 { cutoff }
            | Self::OneMinusBalancedAccuracy { cutoff }
                if 0.0 < cutoff && cutoff < 1.0 =>
            {
                probabilities
            }
            Self::ByRow(..) => (f64::MIN..=f64::MAX, "finite predictions"),
            _ => (f64::NEG_INFINITY..=f64::INFINITY, "scores"),
        }
    }

    /// Fails unless the loss is defined for `values`, the predictions with `group` permuted.
    pub fn check(&self, values: &[f64], group: Option<usize>) -> Result<()> {
        let (range, needs) = self.domain();
        if count_within(values, *range.start(), *range.end()) == values.len() {
            return Ok(());
        }
        check_present(values, group)?;
        let value = values.iter().copied().find(|value| !range.contains(value)).unwrap_or(f64::NAN);
        Err(Error::OutOfRange { group, value, needs })
    }

    /// Fails unless rows of `width` predictions can be scored against `target`.
    pub fn check_shape(&self, target: &Target, width: usize) -> Result<()> {
        let is_class = |y: &f64| (0.0..width.max(2) as f64).contains(y);
        let fits = match self {
            Self::ByRow(loss, _) if !loss.takes_classes() => width == 1,
            Self::OneMinusConcordance => width == 1,
            Self::IntegratedBrier => width >= 2 && width == target.times.len(),
            _ => target.y.iter().all(is_class),
        };
        valid_if(fits, "the predictions have the wrong number of columns for this loss and target")
    }

    /// The loss, or NaN if the rows lack a class that it needs. The rows' influences replace
    /// `influence`.
    pub fn score(&self, target: &Target, predicted: Predicted, influence: &mut Vec<f64>) -> f64 {
        influence.resize(target.len(), 0.0);
        match *self {
            Self::ByRow(loss, aggregate) => {
                loss.each(&target.y, predicted, influence);
                aggregate.of_rows(target, influence)
            }
            Self::OneMinusAuc => ranking::one_minus_auc(target, predicted.values, influence),
            Self::OneMinusPrAuc => ranking::one_minus_pr_auc(target, predicted.values, influence),
            Self::OneMinusF1 { cutoff } => {
                confusion::one_minus_f1(target, predicted, cutoff, influence)
            }
            Self::OneMinusBalancedAccuracy { cutoff } => {
                confusion::one_minus_balanced_accuracy(target, predicted, cutoff, influence)
            }
            Self::OneMinusConcordance => {
                concordance::one_minus_concordance(target, predicted.values, influence)
            }
            Self::IntegratedBrier => curves::integrated_brier(target, predicted, influence),
        }
    }
}

/// Fails if one of the predictions with `group` permuted is missing.
pub fn check_present(values: &[f64], group: Option<usize>) -> Result<()> {
    if values.iter().any(|value| value.is_nan()) {
        return Err(Error::MissingPrediction { group });
    }
    Ok(())
}

crate::vectorised! {
    fn count_within(values: &[f64], low: f64, high: f64) -> usize {
        values.iter().map(|&value| usize::from((low <= value) & (value <= high))).sum()
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::testing::for_cases;

    #[test]
    fn an_influence_is_the_derivative_by_the_log_of_its_weight() {
        for_cases(60, |case, stream| {
            let n = case.n_rows.min(60);
            let mut draw = |count: usize, end: u32| -> Vec<f64> {
                (0..count).map(|_| stream.random_range(0..end).into()).collect()
            };
            let weights: Vec<f64> = draw(n, 4);
            let cases = [
                (Loss::OneMinusAuc, 2, 1),
                (Loss::OneMinusPrAuc, 2, 1),
                (Loss::OneMinusF1 { cutoff: 0.5 }, 2, 1),
                (Loss::OneMinusF1 { cutoff: 0.5 }, 3, 3),
                (Loss::OneMinusBalancedAccuracy { cutoff: 0.5 }, 3, 3),
                (Loss::OneMinusConcordance, 9, 1),
            ];
            for (loss, n_values, width) in cases {
                let (y, strata, spans) = (draw(n, n_values), draw(n, 2), draw(n, 9));
                let events: Vec<bool> = draw(n, 3).iter().map(|&kind| kind > 0.0).collect();
                let values: Vec<f64> = draw(n * width, 11).iter().map(|x| x / 10.0).collect();
                let score = |weights: &[f64], influence: &mut Vec<f64>| {
                    let mut target =
                        Target::new(y.clone(), Some(weights.to_vec()), events.clone()).unwrap();
                    if n % 2 == 0 {
                        let starts = y.iter().zip(&spans).map(|(y, span)| y - span - 1.0).collect();
                        target = target.with_starts(starts).unwrap();
                    }
                    let target = target.with_strata(strata.clone()).unwrap();
                    loss.score(&target, Predicted { values: &values, width }, influence)
                };
                let mut influence = vec![];
                let value = score(&weights, &mut influence);
                for row in (0..n).filter(|_| !value.is_nan()) {
                    let mut nudged = weights.clone();
                    nudged[row] *= 1.0 + 1e-6;
                    let slope = (score(&nudged, &mut vec![]) - value) / 1e-6;
                    assert!((slope - influence[row]).abs() < 1e-5, "{loss:?} in row {row}");
                }
            }
        });
    }
}
