//! The questions that average a model over rows, and their answers.

use std::ops::Range;

use ndarray::Array3;

use crate::data::Table;

/// The variables that share the credit. Features made from one column are one player.
pub struct Players {
    pub of_feature: Vec<usize>,
    pub count: usize,
}

/// Rows to explain, and the background rows that stand in for what is unknown.
pub struct Game<'a> {
    pub features: &'a Table<'a>,
    /// The background is the first rows. These are their weights, which sum to 1.
    pub shares: &'a [f64],
    pub rows: Range<usize>,
    /// The sums that are wanted.
    pub outputs: Range<usize>,
    /// If set, each tree may draw some of the background for itself.
    pub sampling: Option<Sampling>,
}

/// Independent draws of background rows.
#[derive(Debug, Clone, Copy)]
pub struct Sampling {
    /// At least 2.
    pub size: usize,
    pub seed: u64,
}

/// One of some equal shares of the work, whose results add up to the whole.
#[derive(Debug, Clone, Copy)]
pub struct Part {
    pub index: usize,
    pub count: usize,
}

impl Part {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub(crate) fn range(self, n_items: usize) -> Range<usize> {
        let end = |index: usize| n_items * index.min(self.count) / self.count;
        end(self.index)..end(self.index + 1)
    }

    pub(crate) fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.range(items.len())]
    }
}

pub struct Attribution {
    /// By output, player and row.
    pub values: Array3<f64>,
    /// For each output.
    pub baseline: Vec<f64>,
    /// Those of the values, if they are sampled.
    pub variances: Option<Array3<f64>>,
}

impl Attribution {
    pub(crate) fn exact(values: Array3<f64>, baseline: Vec<f64>) -> Self {
        Self { values, baseline, variances: None }
    }

    pub(crate) fn zeros(shape: (usize, usize, usize)) -> Self {
        Self::exact(Array3::zeros(shape), vec![0.0; shape.0])
    }

    /// Adds that of another, independent part of the model.
    pub(crate) fn plus(mut self, other: Self) -> Self {
        self.values += &other.values;
        crate::add_to(&mut self.baseline, &other.baseline);
        self.variances = self.variances.into_iter().chain(other.variances).reduce(|a, b| a + b);
        self
    }
}

/// The features that keep a row's own values, while the others are averaged over the background.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Known {
    Group,
    Others,
    All,
}

impl Known {
    pub(crate) fn holds(self, is_in_group: bool) -> bool {
        self == Self::All || is_in_group == (self == Self::Group)
    }
}
