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
}

/// One of some equal shares of the work, whose results add up to the whole.
#[derive(Debug, Clone, Copy)]
pub struct Part {
    pub index: usize,
    pub count: usize,
}

impl Part {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub(crate) fn of<T>(self, items: &[T]) -> &[T] {
        let end = |index: usize| items.len() * index.min(self.count) / self.count;
        &items[end(self.index)..end(self.index + 1)]
    }
}

pub struct Attribution {
    /// By output, player and row.
    pub values: Array3<f64>,
    /// For each output.
    pub baseline: Vec<f64>,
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
