//! Losses that are a sum or a mean over rows, or a smooth function of one.

use super::{predicted_class, Predicted, Target};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RowLoss {
    Squared,
    Absolute,
    Pinball {
        quantile: f64,
    },
    /// The Tweedie family: 0 is normal, 1 is Poisson and 2 is gamma.
    Deviance {
        power: f64,
    },
    Log {
        floor: f64,
    },
    Brier,
    Correct {
        cutoff: f64,
    },
    Wrong {
        cutoff: f64,
    },
}

fn deviance(y: f64, mean: f64, power: f64) -> f64 {
    if power == 0.0 {
        (y - mean).powi(2)
    } else if power == 1.0 {
        2.0 * (if y > 0.0 { y * (y / mean).ln() } else { 0.0 } - y + mean)
    } else if power == 2.0 {
        2.0 * ((mean / y).ln() + y / mean - 1.0)
    } else {
        let (one, two) = (1.0 - power, 2.0 - power);
        let mean_power = mean.powf(one);
        2.0 * (y.powf(two) / (one * two) - y * mean_power / one + mean * mean_power / two)
    }
}

impl RowLoss {
    pub(super) fn takes_classes(self) -> bool {
        matches!(self, Self::Log { .. } | Self::Brier | Self::Correct { .. } | Self::Wrong { .. })
    }

    /// Writes each row's loss to `out`.
    pub(crate) fn each(self, y: &[f64], predicted: Predicted, out: &mut [f64]) {
        fn numbers(
            y: &[f64],
            predicted: Predicted,
            out: &mut [f64],
            loss: impl Fn(f64, f64) -> f64,
        ) {
            for ((out, &y), &value) in out.iter_mut().zip(y).zip(predicted.values) {
                *out = loss(y, value);
            }
        }
        fn classes(
            y: &[f64],
            predicted: Predicted,
            out: &mut [f64],
            loss: impl Fn(usize, &[f64]) -> f64,
        ) {
            for ((out, &y), values) in
                out.iter_mut().zip(y).zip(predicted.values.chunks_exact(predicted.width))
            {
                *out = loss(y as usize, values);
            }
        }
        let is_correct =
            |class: usize, values: &[f64], cutoff: f64| predicted_class(values, cutoff) == class;
        match self {
            Self::Squared => numbers(y, predicted, out, |y, value| (y - value).powi(2)),
            Self::Brier if predicted.width == 1 => Self::Squared.each(y, predicted, out),
            Self::Absolute => numbers(y, predicted, out, |y, value| (y - value).abs()),
            Self::Pinball { quantile } => {
                numbers(y, predicted, out, |y, value| {
                    (quantile * (y - value)).max((quantile - 1.0) * (y - value))
                });
            }
            Self::Deviance { power } => {
                numbers(y, predicted, out, |y, mean| deviance(y, mean, power))
            }
            Self::Log { floor } => classes(y, predicted, out, |class, values| {
                let probability = match values {
                    [positive] => [1.0 - positive, *positive][class],
                    _ => values[class],
                };
                -probability.max(floor).ln()
            }),
            Self::Brier => classes(y, predicted, out, |class, values| {
                values
                    .iter()
                    .enumerate()
                    .map(|(at, value)| (f64::from(at == class) - value).powi(2))
                    .sum()
            }),
            Self::Correct { cutoff } => {
                classes(y, predicted, out, |class, values| is_correct(class, values, cutoff).into())
            }
            Self::Wrong { cutoff } => classes(y, predicted, out, |class, values| {
                (!is_correct(class, values, cutoff)).into()
            }),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aggregate {
    Mean,
    Sum,
    RootMean,
    /// The mean divided by the target's variance.
    OverVariance,
}

impl Aggregate {
    /// The loss, given each row's own. Those become the rows' influences.
    pub(crate) fn of_rows(self, target: &Target, rows: &mut [f64]) -> f64 {
        let mean = target.mean(rows);
        let (value, slope) = self.of_mean(target, mean);
        let scale = slope / target.total_weight;
        if self == Self::OverVariance {
            let centre = target.mean(&target.y);
            for ((row, weight), y) in rows.iter_mut().zip(&target.weights).zip(&target.y) {
                *row = (*row - value * (y - centre).powi(2)) * weight * scale;
            }
        } else {
            for (row, weight) in rows.iter_mut().zip(&target.weights) {
                *row = (*row - mean) * weight * scale;
            }
        }
        value
    }

    /// The loss, and its derivative, as a function of the rows' weighted mean.
    pub(crate) fn of_mean(self, target: &Target, mean: f64) -> (f64, f64) {
        match self {
            Self::Mean => (mean, 1.0),
            Self::Sum => (mean * target.total_weight, target.total_weight),
            Self::RootMean if mean == 0.0 => (0.0, 0.0),
            Self::RootMean => (mean.sqrt(), 0.5 / mean.sqrt()),
            Self::OverVariance => {
                let centre = target.mean(&target.y);
                let variance =
                    target.mean(&target.y.iter().map(|y| (y - centre).powi(2)).collect::<Vec<_>>());
                let is_constant = target.y.iter().all(|&y| y == target.y[0]);
                (if is_constant { f64::NAN } else { mean / variance }, variance.recip())
            }
        }
    }
}
