//! The engine of the modelparts R package. It knows nothing of R.
//!
//! Every permutation method asks what a model predicts for row `i` when some columns come from row
//! `k`. A [`plan`] lists those questions, a [`predictor`] answers them and a [`loss`] scores the
//! answers. None of the three knows which kind of the others it works with.
//!
//! Call the engine inside a rayon pool whose stacks hold [`STACK_BYTES`].

pub mod additive;
pub mod all_pairs;
pub mod association;
mod cancel;
pub mod coded;
pub mod conditional;
pub mod data;
mod error;
pub mod formats;
mod kernel;
pub mod lime;
pub mod link;
pub mod loss;
pub mod measure;
pub mod model;
pub mod origins;
pub mod plan;
pub mod predictor;
pub mod questions;
pub mod run;
pub mod scoreboard;
pub mod shapley;
mod spares;
mod stacked;
pub mod stats;
#[cfg(test)]
mod testing;
pub mod trees;
mod variance;

pub use cancel::Cancel;
pub use error::{Error, Result};
use kernel::{add_to, dot, grow, lanes, vectorised};
pub use model::Model;

/// Enough to recurse through a tree of [`trees::MAX_DEPTH`] levels.
pub const STACK_BYTES: usize = 64 << 20;
