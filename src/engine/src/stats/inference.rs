//! Tests against values under the null hypothesis.

use statrs::distribution::{ContinuousCDF, Gamma, Normal};
use statrs::statistics::Statistics;

/// How a p-value is read from the values under the null hypothesis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NullFit {
    Empirical,
    Normal,
    LogNormal,
    Gamma,
}

/// The chance of `observed` or more. Fits are by moments, and NaN if a null value is outside their
/// support. Null values that do not vary cannot be fitted, and are counted.
pub fn null_p_value(observed: f64, null: &[f64], fit: NullFit) -> f64 {
    let (mean, variance) = (null.mean(), null.variance());
    match fit {
        _ if fit == NullFit::Empirical || null.iter().all(|&value| value == null[0]) => {
            let as_large = null.iter().filter(|&&value| value >= observed).count();
            (1 + as_large) as f64 / (1 + null.len()) as f64
        }
        NullFit::LogNormal | NullFit::Gamma if null.iter().any(|&value| value <= 0.0) => f64::NAN,
        NullFit::LogNormal => {
            let logs: Vec<f64> = null.iter().map(|value| value.ln()).collect();
            null_p_value(observed.max(0.0).ln(), &logs, NullFit::Normal)
        }
        NullFit::Gamma => Gamma::new(mean * mean / variance, mean / variance)
            .map_or(f64::NAN, |fit| fit.sf(observed)),
        _ => Normal::new(mean, variance.sqrt()).map_or(f64::NAN, |fit| fit.sf(observed)),
    }
}
