//! From a model's sums to its predictions.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use crate::error::readable_if;
use crate::{Error, Result};

/// `-qnorm(.Machine$double.eps)`, where R's probit link clamps.
const PROBIT_LIMIT: f64 = 8.125_890_664_701_906;

/// Where xgboost caps the exponent of its logistic link.
const MAX_SINGLE_EXPONENT: f32 = 88.7;

/// Beyond this, nnet's logistic function is exactly 0 or 1.
pub(super) const NNET_LIMIT: f64 = 15.0;

/// An inverse link. The `Glm` kinds clamp as R's families do.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Link {
    Identity,
    Logistic {
        slope: f64,
    },
    Exp,
    Softmax,
    Softplus,
    /// 1 above zero, and else 0.
    Step,
    SignedSquare,
    Square,
    Inverse,
    InverseRoot,
    Cauchit,
    GlmLogit,
    GlmLog,
    GlmProbit,
    GlmCloglog,
    NnetLogit,
    /// Each sum but the last is the upper cut of a class, less the latent variable's location.
    Ordered(Latent),
}

/// The distribution of a variable that ordered classes cut up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Latent {
    Logistic,
    Normal,
    LargestValue,
    SmallestValue,
    Cauchy,
}

impl Latent {
    fn share_below(self, x: f64) -> f64 {
        match self {
            Self::Logistic => 1.0 / (1.0 + (-x).exp()),
            Self::Normal => 0.5 * libm::erfc(-x * FRAC_1_SQRT_2),
            Self::LargestValue => (-(-x).exp()).exp(),
            Self::SmallestValue => 1.0 - (-x.exp()).exp(),
            Self::Cauchy => 0.5 + x.atan() / PI,
        }
    }

    fn shares_between(self, cuts: &mut [f64]) {
        let Some((last, cuts)) = cuts.split_last_mut() else { return };
        let mut before = 0.0;
        for cut in cuts {
            let below = self.share_below(*cut);
            (*cut, before) = (below - before, below);
        }
        *last = 1.0 - before;
    }
}

impl Link {
    /// Names without a prefix are those of R's `make.link()`.
    pub fn from_name(name: &str) -> Result<Self> {
        Ok(match name {
            "identity" => Self::Identity,
            "logit" => Self::GlmLogit,
            "log" => Self::GlmLog,
            "probit" => Self::GlmProbit,
            "cloglog" => Self::GlmCloglog,
            "cauchit" => Self::Cauchit,
            "sqrt" => Self::Square,
            "inverse" => Self::Inverse,
            "1/mu^2" => Self::InverseRoot,
            "plain_logit" => Self::Logistic { slope: 1.0 },
            "half_logit" => Self::Logistic { slope: 2.0 },
            "plain_log" => Self::Exp,
            "softmax" => Self::Softmax,
            "nnet_logit" => Self::NnetLogit,
            "ordered_logistic" => Self::Ordered(Latent::Logistic),
            "ordered_probit" => Self::Ordered(Latent::Normal),
            "ordered_loglog" => Self::Ordered(Latent::LargestValue),
            "ordered_cloglog" => Self::Ordered(Latent::SmallestValue),
            "ordered_cauchit" => Self::Ordered(Latent::Cauchy),
            other => {
                return Err(Error::unreadable(format!(
                    "the link function `{other}` is not supported"
                )))
            }
        })
    }

    fn apply(self, values: &mut [f64], width: usize) {
        const EPSILON: f64 = f64::EPSILON;
        match self {
            Self::Identity => {}
            Self::Logistic { slope } => each(values, |x| 1.0 / (1.0 + (-slope * x).exp())),
            Self::Exp => each(values, f64::exp),
            Self::Softmax => values.chunks_exact_mut(width).for_each(softmax),
            Self::Softplus => each(values, |x| x.exp().ln_1p()),
            Self::Step => each(values, |x| f64::from(x > 0.0)),
            Self::SignedSquare => each(values, |x| x * x.abs()),
            Self::Square => each(values, |x| x * x),
            Self::Inverse => each(values, f64::recip),
            Self::InverseRoot => each(values, |x| x.sqrt().recip()),
            Self::Cauchit => each(values, |x| (0.5 + x.atan() / PI).clamp(EPSILON, 1.0 - EPSILON)),
            Self::GlmLogit => each(values, |x| {
                let odds = if x.abs() > 30.0 { EPSILON.powf(-x.signum()) } else { x.exp() };
                odds / (1.0 + odds)
            }),
            Self::GlmLog => each(values, |x| x.exp().clamp(EPSILON, f64::INFINITY)),
            Self::GlmProbit => each(values, |x| {
                0.5 * libm::erfc(-x.clamp(-PROBIT_LIMIT, PROBIT_LIMIT) * FRAC_1_SQRT_2)
            }),
            Self::GlmCloglog => {
                each(values, |x| (-(-x.exp()).exp_m1()).clamp(EPSILON, 1.0 - EPSILON))
            }
            Self::NnetLogit => each(values, |x| match x {
                _ if x < -NNET_LIMIT => 0.0,
                _ if x > NNET_LIMIT => 1.0,
                _ => 1.0 / (1.0 + (-x).exp()),
            }),
            Self::Ordered(latent) => {
                values.chunks_exact_mut(width).for_each(|cuts| latent.shares_between(cuts))
            }
        }
    }

    /// As xgboost computes its links.
    fn apply_single(self, values: &mut [f64], width: usize) {
        match self {
            Self::Logistic { slope } => each(values, |x| {
                let exponent = (-(slope * x) as f32).clamp(f32::NEG_INFINITY, MAX_SINGLE_EXPONENT);
                f64::from(1.0 / (exponent.exp() + 1.0))
            }),
            Self::Exp => each(values, |x| (x as f32).exp().into()),
            Self::Softmax => values.chunks_exact_mut(width).for_each(softmax_single),
            _ => {
                self.apply(values, width);
                each(values, |x| (x as f32).into());
            }
        }
    }
}

fn each(values: &mut [f64], inverse: impl Fn(f64) -> f64) {
    values.iter_mut().for_each(|value| *value = inverse(*value));
}

fn softmax_single(margins: &mut [f64]) {
    let largest = margins.iter().copied().fold(f64::NEG_INFINITY, f64::max) as f32;
    each(margins, |margin| (margin as f32 - largest).exp().into());
    let total = margins.iter().sum::<f64>() as f32;
    each(margins, |share| (share as f32 / total).into());
}

fn softmax(margins: &mut [f64]) {
    let largest = margins.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    margins.iter_mut().for_each(|margin| *margin = (*margin - largest).exp());
    let total: f64 = margins.iter().sum();
    margins.iter_mut().for_each(|share| *share /= total);
}

/// The steps after the sum: `link(sum / divisor + offset)`, then a choice of columns.
#[derive(Debug, Clone)]
pub struct Response {
    pub(crate) offsets: Vec<f64>,
    pub(crate) divisor: f64,
    /// Whether the model counts the division as a part of its link, as lightgbm does.
    pub(crate) link_divides: bool,
    pub(crate) link: Link,
    /// Whether the model computes in `f32`, which creates ties and loses small leaves.
    pub(crate) single_precision: bool,
    pub(crate) columns: Vec<usize>,
    /// Whether the prediction is one minus the linked value.
    pub(crate) complement: bool,
}

impl Response {
    pub fn new(offsets: Vec<f64>, divisor: f64, link: Link) -> Result<Self> {
        readable_if(
            !offsets.is_empty()
                && offsets.iter().all(|offset| offset.is_finite())
                && divisor.is_normal(),
            "its intercept or the scale of its predictions is not a usable number",
        )?;
        let columns = (0..offsets.len()).collect();
        Ok(Self {
            offsets,
            divisor,
            link_divides: false,
            link,
            single_precision: false,
            columns,
            complement: false,
        })
    }

    /// The number of sums for each row.
    pub fn n_outputs(&self) -> usize {
        self.offsets.len()
    }

    /// The number of predictions for each row.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn is_mean(&self) -> bool {
        self.divisor.abs() > 1.0
    }

    pub fn is_linear(&self) -> bool {
        self.link == Link::Identity
    }

    /// The steps that give the model's margins, or raw scores.
    pub fn without_link(&self) -> Self {
        let divisor = if self.link_divides { 1.0 } else { self.divisor };
        Self { divisor, link: Link::Identity, complement: false, ..self.clone() }
    }

    /// Turns sums into predictions, in place.
    pub fn apply(&self, values: &mut Vec<f64>) {
        let n_outputs = self.n_outputs();
        if self.divisor != 1.0 {
            values.iter_mut().for_each(|sum| *sum /= self.divisor);
        }
        match self.offsets[..] {
            [offset] => values.iter_mut().for_each(|sum| *sum += offset),
            _ => (values.iter_mut().zip(self.offsets.iter().cycle()))
                .for_each(|(sum, offset)| *sum += offset),
        }
        if self.single_precision {
            self.link.apply_single(values, n_outputs);
        } else {
            self.link.apply(values, n_outputs);
        }
        if !self.columns.iter().copied().eq(0..n_outputs) {
            let rows = values.chunks_exact(n_outputs);
            *values = rows.flat_map(|row| self.columns.iter().map(|&column| row[column])).collect();
        }
        if self.complement {
            values.iter_mut().for_each(|value| *value = 1.0 - *value);
        }
    }
}
