//! The engine of the modelparts R package. It knows nothing of R.
//!
//! Every permutation method asks what a model predicts for row `i` when some columns come from row
//! `k`. A [`plan`] lists those questions, a [predictor](models::predictor) answers them and a
//! [`loss`] scores the answers. None of the three knows which kind of the others it works with.
//!
//! Call the engine inside a rayon pool whose stacks hold [`STACK_BYTES`].

mod buffer_pool;
mod cancel;
pub mod data;
mod error;
pub mod formats;
mod kernel;
pub mod loss;
pub mod memory;
pub mod methods;
pub mod models;
pub mod origins;
pub mod plan;
pub mod stats;
#[cfg(test)]
mod testing;

pub use cancel::Cancel;
pub use error::{Error, Result};
use kernel::{add_to, array_of, dot, grow, vectorised};
pub use models::fitted::FittedModel;

/// Enough to recurse through a tree of [`models::trees::MAX_DEPTH`] levels.
pub const STACK_BYTES: usize = 64 << 20;
