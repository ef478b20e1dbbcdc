//! What every kind of model offers to the permutation methods.
//!
//! Predictions are laid out row by row, with the outputs of one row side by side.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::data::{order_key, Stored};
use crate::plan::Batch;
use crate::{Cancel, Result};

/// This many predictions stay in the second-level cache.
const CACHED_PREDICTIONS: usize = 1 << 15;

/// A model together with the rows of one frame and the groups to permute.
pub trait Predictor: Send + Sync {
    fn answer<'a>(&'a self, batch: &'a Batch, cancel: &Cancel) -> Result<Box<dyn Answers + 'a>>;

    /// The frame's rows, in classes that give the same predictions as donors of `group`.
    fn donors(&self, group: usize) -> Classes;

    /// The predictions for some `rows` of a frame of `n_rows`, and their width. A `shuffle` is a
    /// group, and the rows that give it its values.
    fn predict_rows(
        &self,
        n_rows: usize,
        rows: Vec<u32>,
        shuffle: Option<(usize, Vec<u32>)>,
        cancel: &Cancel,
    ) -> Result<(Vec<f64>, usize)> {
        let asked = shuffle.is_some().then_some(0);
        let batch = Batch::of_frame_rows(n_rows, rows, shuffle.into_iter().collect());
        let (answers, mut values) = (self.answer(&batch, cancel)?, vec![]);
        answers.fill(0, asked, &mut values);
        Ok((values, answers.width()))
    }

    /// Predictions as a function of which of the `donors` gives `group` its values. They come from
    /// [`Predictor::donors`].
    fn profile(&self, group: usize, donors: Classes) -> Box<dyn Profile + '_> {
        Box::new(AskedProfile { predictor: self, group, donors })
    }
}

/// The predictions for one batch.
pub trait Answers: Sync {
    /// The number of outputs for each row.
    fn width(&self) -> usize;

    /// Replaces `out` by the predictions for the batch's `round`-th round under its `shuffle`-th
    /// shuffle, which permutes `batch.groups[shuffle]`, or with nothing permuted.
    fn fill(&self, round: usize, shuffle: Option<usize>, out: &mut Vec<f64>);
}

/// Every row's prediction with every other row's values of one group.
pub trait Profile: Sync {
    fn donors(&self) -> &Classes;

    /// The most rows to give [`Profile::predict`] in one call.
    fn rows_at_a_time(&self) -> usize {
        (CACHED_PREDICTIONS / self.donors().len()).max(1)
    }

    /// The predictions for `rows`, each with every class of donors in turn.
    fn predict(&self, rows: Range<usize>, cancel: &Cancel) -> Result<Vec<f64>>;

    /// Roughly how many steps [`Profile::predict`] takes for one row.
    fn cost(&self) -> f64 {
        self.donors().len() as f64
    }

    /// What each row's values add to a prediction, if that is all they do.
    fn additive_part(&self) -> Option<Vec<f64>> {
        None
    }
}

/// The profile that asks a predictor about every pair of a row and a class of donors.
struct AskedProfile<'a, P: ?Sized> {
    predictor: &'a P,
    group: usize,
    donors: Classes,
}

impl<P: Predictor + ?Sized> Profile for AskedProfile<'_, P> {
    fn donors(&self) -> &Classes {
        &self.donors
    }

    fn predict(&self, rows: Range<usize>, cancel: &Cancel) -> Result<Vec<f64>> {
        let (own, donors) = self.donors.pairs(rows);
        let (n_rows, shuffle) = (self.donors.of_row.len(), Some((self.group, donors)));
        Ok(self.predictor.predict_rows(n_rows, own, shuffle, cancel)?.0)
    }
}

/// Rows sorted into classes that the model cannot tell apart.
#[derive(Debug, Clone)]
pub struct Classes {
    pub of_row: Vec<u32>,
    /// The first row of each class.
    pub examples: Vec<u32>,
}

impl Classes {
    /// Classes are numbered in the order of their keys.
    pub fn by_key<K: Hash + Ord + Clone>(n_rows: usize, key: impl Fn(usize) -> K) -> Self {
        let mut first_rows = FxHashMap::default();
        let first_of_row: Vec<u32> =
            (0..n_rows).map(|row| *first_rows.entry(key(row)).or_insert(row as u32)).collect();
        let mut sorted: Vec<(K, u32)> = first_rows.into_iter().collect();
        sorted.sort_unstable();
        let examples: Vec<u32> = sorted.into_iter().map(|(_, row)| row).collect();
        let mut class_of_example = vec![0; n_rows];
        for (class, &row) in examples.iter().enumerate() {
            class_of_example[row as usize] = class as u32;
        }
        let of_row = first_of_row.iter().map(|&row| class_of_example[row as usize]).collect();
        Self { of_row, examples }
    }

    /// Rows that agree in `features`.
    pub(crate) fn by_values(n_rows: usize, columns: &[Stored<f64>], features: &[usize]) -> Self {
        Self::by_key::<Vec<u64>>(n_rows, |row| {
            features.iter().map(|&feature| order_key(columns[feature].get(row))).collect()
        })
    }

    /// Only the classes that hold one of `rows`, in their order. Other rows are in no class.
    pub(crate) fn among(mut self, rows: &[u32]) -> Self {
        let mut kept: Vec<u32> = rows.iter().map(|&row| self.of_row[row as usize]).collect();
        kept.sort_unstable();
        kept.dedup();
        for class in &mut self.of_row {
            *class = kept.binary_search(class).map_or(u32::MAX, |at| at as u32);
        }
        self.examples = kept.iter().map(|&class| self.examples[class as usize]).collect();
        self
    }

    /// Each of `rows` with each class's example in turn: the rows, and the examples.
    pub(crate) fn pairs(&self, rows: Range<usize>) -> (Vec<u32>, Vec<u32>) {
        let examples = self.examples.repeat(rows.len());
        (rows.flat_map(|row| std::iter::repeat_n(row as u32, self.len())).collect(), examples)
    }

    pub fn len(&self) -> usize {
        self.examples.len()
    }

    pub fn is_empty(&self) -> bool {
        self.examples.is_empty()
    }

    /// The sum of `value` over the rows of each class.
    pub fn totals(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut totals = vec![0.0; self.len()];
        for (row, &class) in self.of_row.iter().enumerate() {
            totals[class as usize] += value(row);
        }
        totals
    }
}
