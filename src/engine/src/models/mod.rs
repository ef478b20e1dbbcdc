//! The models that the engine can evaluate.
//!
//! Each kind implements [`Model`]. The methods see only a [`fitted::FittedModel`], which adds the
//! link and checks the input.

pub mod additive;
pub mod attribution;
pub mod fitted;
mod from_scratch;
pub mod link;
mod model;
pub mod neighbours;
pub mod network;
mod points;
pub mod predictor;
pub(crate) mod stacked;
pub mod svm;
#[cfg(test)]
mod tests;
pub mod trees;

pub use model::Model;
