//! The built-in losses, by name. R reads this table and keeps none of its own.

use super::Aggregate::{Mean, OverVariance, RootMean, Sum};
use super::Loss::{self, *};
use super::RowLoss::*;
use crate::error::valid_if;
use crate::{Error, Result};

/// The predictions that a loss scores.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Number,
    Probability,
    /// Any ordering of two classes.
    Score,
    /// Probabilities or labels.
    Class,
    Risk,
    /// The chance of surviving each of the target's times.
    Curves,
}

/// How a loss depends on the rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Through a sum or a mean.
    Rows,
    /// Through a mean over pairs.
    Ranks,
    /// Through a mean over rows and times.
    Curves,
    Whole,
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub name: &'static str,
    pub title: &'static str,
    pub needs: Needs,
    /// Its name and its default, which is NaN if it may be left out.
    pub parameter: Option<(&'static str, f64)>,
    pub is_maximized: bool,
    /// Takes the parameter.
    make: fn(f64) -> Loss,
}

pub const LOSSES: &[Entry] = &[
    entry("rmse", "Root mean square error (RMSE)", Needs::Number, |_| ByRow(Squared, RootMean)),
    entry("mse", "Mean squared error (MSE)", Needs::Number, |_| ByRow(Squared, Mean)),
    entry("sse", "Sum of squared residuals (SSR)", Needs::Number, |_| ByRow(Squared, Sum)),
    entry("mae", "Mean absolute error (MAE)", Needs::Number, |_| ByRow(Absolute, Mean)),
    entry("one_minus_r2", "One minus R squared", Needs::Number, |_| ByRow(Squared, OverVariance)),
    entry("pinball", "Pinball loss", Needs::Number, |quantile| ByRow(Pinball { quantile }, Mean))
        .with_parameter("quantile", 0.5),
    entry("poisson_deviance", "Mean Poisson deviance", Needs::Number, |_| {
        ByRow(Deviance { power: 1.0 }, Mean)
    }),
    entry("gamma_deviance", "Mean gamma deviance", Needs::Number, |_| {
        ByRow(Deviance { power: 2.0 }, Mean)
    }),
    entry("tweedie_deviance", "Mean Tweedie deviance", Needs::Number, |power| {
        ByRow(Deviance { power }, Mean)
    })
    .with_parameter("power", 1.5),
    entry("one_minus_auc", "One minus AUC", Needs::Score, |_| OneMinusAuc),
    entry("one_minus_pr_auc", "One minus PR-AUC", Needs::Score, |_| OneMinusPrAuc),
    entry("log_loss", "Log loss", Needs::Probability, |_| ByRow(Log { floor: f64::EPSILON }, Mean)),
    entry("cross_entropy", "Cross entropy", Needs::Probability, |_| {
        ByRow(Log { floor: 1e-4 }, Sum)
    }),
    entry("brier", "Brier score", Needs::Probability, |_| ByRow(Brier, Mean)),
    entry("accuracy", "Accuracy", Needs::Class, |cutoff| ByRow(Correct { cutoff }, Mean))
        .with_parameter("cutoff", 0.5)
        .maximized(),
    entry("one_minus_accuracy", "One minus Accuracy", Needs::Class, |cutoff| {
        ByRow(Wrong { cutoff }, Mean)
    })
    .with_parameter("cutoff", 0.5),
    entry("one_minus_balanced_accuracy", "One minus balanced accuracy", Needs::Class, |cutoff| {
        OneMinusBalancedAccuracy { cutoff }
    })
    .with_parameter("cutoff", 0.5),
    entry("one_minus_f1", "One minus F1", Needs::Class, |cutoff| OneMinusF1 { cutoff })
        .with_parameter("cutoff", 0.5),
    entry("one_minus_concordance", "One minus concordance", Needs::Risk, |_| OneMinusConcordance),
    entry("integrated_brier", "Integrated Brier score", Needs::Curves, |_| IntegratedBrier)
        .with_parameter("horizon", f64::NAN),
];

const fn entry(
    name: &'static str,
    title: &'static str,
    needs: Needs,
    make: fn(f64) -> Loss,
) -> Entry {
    Entry { name, title, needs, parameter: None, is_maximized: false, make }
}

impl Entry {
    const fn with_parameter(self, name: &'static str, default: f64) -> Self {
        Self { parameter: Some((name, default)), ..self }
    }

    const fn maximized(self) -> Self {
        Self { is_maximized: true, ..self }
    }

    pub fn form(&self) -> Form {
        match (self.make)(self.parameter.map_or(f64::NAN, |(_, default)| default)) {
            ByRow(..) => Form::Rows,
            OneMinusAuc => Form::Ranks,
            IntegratedBrier => Form::Curves,
            _ => Form::Whole,
        }
    }
}

impl Loss {
    /// `parameter` is the cutoff, quantile or power of a loss that has one.
    pub fn from_name(name: &str, parameter: f64) -> Result<Self> {
        let entry = LOSSES.iter().find(|entry| entry.name == name);
        let entry = entry.ok_or_else(|| Error::Invalid(format!("the loss {name} is not known")))?;
        let is_optional = entry.parameter.is_none_or(|(_, default)| default.is_nan());
        valid_if(is_optional || !parameter.is_nan(), "the loss needs its parameter")?;
        Ok((entry.make)(parameter))
    }
}
