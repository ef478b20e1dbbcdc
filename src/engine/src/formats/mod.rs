//! Readers that turn each package's stored trees into the engine's.

pub mod lightgbm;
pub mod node_table;
mod ubjson;
pub mod xgboost;

use crate::error::sound_if;
use crate::models::trees::{Ensemble, Tree};
use crate::{Error, FittedModel, Result};

/// Limits the allocations that a corrupt header can ask for.
const MAX_FEATURES: usize = 10_000_000;
const MAX_OUTPUTS: usize = 100_000;
/// A split keeps a byte for each level up to its last.
const MAX_LEVELS: usize = 100_000;

/// A boosted model, with what its dump says beside the trees.
pub struct Booster {
    pub model: FittedModel,
    /// For each feature, the total loss reduction of its splits. Empty without trees.
    pub gain: Vec<f64>,
    /// For each feature, whether a zero counts as missing. Tables must then hold NaN for it.
    pub zero_is_missing: Vec<bool>,
}

/// A booster's trees. Every output takes memory for each row, so a header may not claim more of
/// them than the trees feed.
fn boosted(trees: Vec<Tree>, n_features: usize, n_outputs: usize) -> Result<Ensemble> {
    let n_fed: usize = trees.iter().map(|tree| tree.outputs().len()).sum();
    let ensemble = Ensemble::new(trees, n_features, n_outputs)?;
    sound_if(n_outputs <= n_fed, "it has too few trees for its classes or outcomes")
        .map(|()| ensemble)
}

/// The largest `t` for which `x <= t` means `x < threshold`.
fn just_below(threshold: f64) -> f64 {
    libm::nextafter(threshold, f64::NEG_INFINITY)
}

fn entry<T: Copy>(values: &[T], at: usize) -> Result<T> {
    values.get(at).copied().ok_or_else(truncated)
}

fn truncated() -> Error {
    Error::Corrupt("a tree is truncated")
}

fn parse<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| Error::unreadable("the stored model has a number that cannot be read"))
}
