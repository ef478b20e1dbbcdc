//! Intervals and tests.

use statrs::distribution::{ContinuousCDF, Gamma, Normal, StudentsT};
use statrs::statistics::Statistics;

/// Beyond this, Student's t is the normal distribution to more digits than statrs computes it.
const NORMAL_DF: f64 = 1e6;

/// A two-sided interval, and the p-value against "no more than `null`". NaN where undefined.
#[derive(Debug, Clone, Copy)]
pub struct Inference {
    pub low: f64,
    pub high: f64,
    pub p_value: f64,
}

/// Student's t with `df` degrees of freedom, at one confidence level.
pub struct TTest {
    distribution: Option<StudentsT>,
    quantile: f64,
}

impl TTest {
    pub fn new(df: f64, level: f64) -> Self {
        let distribution = StudentsT::new(0.0, 1.0, df.clamp(0.0, NORMAL_DF)).ok();
        let quantile = distribution.map_or(f64::NAN, |t| t.inverse_cdf(0.5 + level / 2.0));
        Self { distribution, quantile }
    }

    pub fn infer(&self, estimate: f64, std_error: f64, null: f64) -> Inference {
        let statistic = (estimate - null) / std_error;
        let p_value = match self.distribution {
            Some(_) if std_error == 0.0 => f64::from(estimate <= null),
            Some(t) if statistic.is_finite() => t.sf(statistic),
            _ => f64::NAN,
        };
        let margin = self.quantile * std_error;
        Inference { low: estimate - margin, high: estimate + margin, p_value }
    }
}

/// The standard error of the mean of `values`, which come from resamples whose test sets are
/// `test_to_train` times the size of their training sets (Nadeau and Bengio's correction).
/// With 0, that is the usual standard error.
pub fn resampled_std_error(values: &[f64], test_to_train: f64) -> f64 {
    (values.variance() * ((values.len() as f64).recip() + test_to_train)).sqrt()
}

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

/// The standard error of the difference of two losses on the same rows, given their influences.
pub fn paired_std_error(changed: &[f64], full: &[f64]) -> f64 {
    let n = full.len() as f64;
    let squares: f64 = changed.iter().zip(full).map(|(a, b)| (a - b).powi(2)).sum();
    (squares * n / (n - 1.0)).sqrt()
}
