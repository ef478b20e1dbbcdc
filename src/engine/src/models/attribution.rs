//! Who shares the credit for a prediction, and what each gets.

use ndarray::Array3;

/// The variables that share the credit. Features made from one column are one player.
pub struct Players {
    pub of_feature: Vec<usize>,
    pub count: usize,
}

pub struct Attribution {
    /// By output, player and row.
    pub values: Array3<f64>,
    /// For each output.
    pub baseline: Vec<f64>,
}
