//! Ways of measuring importance, each written once for every model.

pub mod all_pairs;
pub mod conditional;
pub mod grid;
pub mod lime;
pub mod permutation;
pub mod shapley;
pub mod walks;
