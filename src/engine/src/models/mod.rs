//! The models that the engine can evaluate.

pub mod additive;
pub mod fitted;
pub mod link;
pub mod predictor;
pub(crate) mod stacked;
pub mod trees;
