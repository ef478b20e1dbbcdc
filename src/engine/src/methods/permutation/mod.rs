//! Permutation importance from sampled shuffles.

pub mod questions;
pub mod run;
pub mod scoreboard;
mod variance;
