//! How leaves must be added to match a model's own package.

use std::ops::{Add, AddAssign};

use super::{Ensemble, Tree};
use crate::models::link::{Link, Response};

/// The share of the predictions' spread by which exact sums may differ from a model's own.
const TOLERATED_ERROR: f64 = 1e-6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Arithmetic {
    /// In fixed point, which is fastest.
    Exact,
    /// Tree after tree, from zero.
    Double,
    /// Tree after tree, from the offset and in `f32`, as xgboost does.
    Single,
}

impl Arithmetic {
    pub fn choose(ensemble: &Ensemble, response: &Response, last_bits_matter: bool) -> Self {
        // Boosted leaves do not add up to equal numbers, and votes add up without rounding.
        let has_shares = |tree: &Tree| tree.values.iter().any(|value| value.fract() != 0.0);
        let last_bits_matter = last_bits_matter || response.link == Link::Step;
        if response.single_precision && (last_bits_matter || rounding_shows(ensemble, response)) {
            Self::Single
        } else if last_bits_matter
            && response.divisor != 1.0
            && ensemble.trees.iter().any(has_shares)
        {
            Self::Double
        } else {
            Self::Exact
        }
    }

    /// What each output's sum starts from. An offset that comes first leaves `response`.
    pub fn take_starts(self, response: &mut Response) -> Vec<f64> {
        let zeros = vec![0.0; response.n_outputs()];
        match self {
            Self::Single => std::mem::replace(&mut response.offsets, zeros),
            Self::Exact | Self::Double => zeros,
        }
    }
}

/// The mean and the standard deviation of a tree's output `at`, by cover.
fn moments(tree: &Tree, at: usize) -> (f64, f64) {
    let cover = |leaf: usize| tree.covers.get(leaf).copied().unwrap_or(1.0);
    let total = (0..tree.n_leaves()).map(cover).sum::<f64>().max(f64::MIN_POSITIVE);
    let mean_of = |of: &dyn Fn(f64) -> f64| {
        (0..tree.n_leaves()).map(|leaf| cover(leaf) * of(tree.leaf_values(leaf)[at])).sum::<f64>()
            / total
    };
    let mean = mean_of(&|value| value);
    (mean, mean_of(&|value| (value - mean).powi(2)).sqrt())
}

/// Whether the sums are so far from zero, beside their spread, that `f32` rounds visibly.
///
/// It looks at the model alone, so that every batch of a run adds in the same way.
fn rounding_shows(ensemble: &Ensemble, response: &Response) -> bool {
    response.offsets.iter().enumerate().any(|(output, &offset)| {
        let (mut mean, mut spread, mut squared_error) = (offset, 0.0, 0.0);
        for tree in ensemble.trees.iter().filter(|tree| tree.outputs().contains(&output)) {
            let (shift, deviation) = moments(tree, output - tree.first_output);
            (mean, spread) = (mean + shift, spread + deviation);
            squared_error += (mean * f64::from(f32::EPSILON)).powi(2) / 12.0;
        }
        squared_error.sqrt() > TOLERATED_ERROR * spread
    })
}

/// A type in which leaves are added one after another.
pub(super) trait Float:
    Copy + Default + Send + Sync + Add<Output = Self> + AddAssign + Into<f64>
{
    fn nearest(value: f64) -> Self;
}

impl Float for f64 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

impl Float for f32 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}
