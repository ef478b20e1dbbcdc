//! Replaces each feature's values by small integers that every split treats alike.

use rayon::prelude::*;

use super::sorted::Sorted;
use super::{for_each_thread, Ensemble, Rule, Test, Tree};
use crate::data::{Column, Stored, Table};
use crate::kernel::totals_before;
use crate::{Cancel, Result};

/// The bin of missing values. The others count up from 1 in the order of their values.
pub(super) const MISSING_BIN: u32 = 0;

/// Each row's bin in as few bytes as will do, so that more of a shuffled column is in the cache.
pub(super) enum RowBins {
    Byte(Stored<u8>),
    Short(Stored<u16>),
    Long(Stored<u32>),
}

impl RowBins {
    /// NaN is not at or above any of the `lowest`, which gives it [`MISSING_BIN`].
    fn new(column: &Column, lowest: &Sorted) -> Self {
        match lowest.len() {
            0..=0xff => Self::Byte(column.map(|value| lowest.count_at_most(value) as u8)),
            0x100..=0xffff => Self::Short(column.map(|value| lowest.count_at_most(value) as u16)),
            _ => Self::Long(column.map(|value| lowest.count_at_most(value) as u32)),
        }
    }

    pub fn get(&self, row: usize) -> u32 {
        match self {
            Self::Byte(bins) => bins.get(row).into(),
            Self::Short(bins) => bins.get(row).into(),
            Self::Long(bins) => bins.get(row),
        }
    }

    /// Appends the bins of `rows` to `out`.
    pub fn gather(&self, rows: &[u32], out: &mut Vec<u32>) {
        match self {
            Self::Byte(bins) => bins.gather(rows, out),
            Self::Short(bins) => bins.gather(rows, out),
            Self::Long(bins) => bins.gather(rows, out),
        }
    }
}

pub(super) struct BinnedFeature {
    pub of_row: RowBins,
    /// The smallest value in each bin from 1 on.
    pub lowest: Sorted,
    pub has_missing: bool,
}

impl BinnedFeature {
    pub fn n_bins(&self) -> usize {
        self.lowest.len() + 1
    }

    /// The last bin whose values are at most `threshold`.
    #[inline(always)]
    fn last_bin_within(&self, threshold: f64) -> u32 {
        self.lowest.count_at_most(threshold) as u32
    }

    /// `cuts` is `None` when every value needs a bin of its own.
    fn new(column: &Column, cuts: Option<Vec<f64>>) -> Self {
        let mut values = column.map(|value| value).into_values();
        let n_values = values.len();
        values.retain(|value| !value.is_nan());
        let has_missing = values.len() < n_values;
        let lowest = match cuts {
            Some(cuts) if cuts.len() < values.len() => lowest_between_few_cuts(&values, cuts),
            Some(cuts) => lowest_between_many_cuts(&Sorted::new(values), &cuts),
            None => values,
        };
        let lowest = Sorted::new(lowest);
        Self { of_row: RowBins::new(column, &lowest), lowest, has_missing }
    }
}

// Both functions give the same bins. Each sorts the shorter of its inputs.
fn lowest_between_few_cuts(values: &[f64], cuts: Vec<f64>) -> Vec<f64> {
    let cuts = Sorted::new(cuts);
    let mut lowest = vec![f64::NAN; cuts.len() + 1];
    for &value in values {
        let least = &mut lowest[cuts.count_below(value)];
        if value < *least || least.is_nan() {
            *least = value;
        }
    }
    lowest.retain(|value| !value.is_nan());
    lowest
}

fn lowest_between_many_cuts(values: &Sorted, cuts: &[f64]) -> Vec<f64> {
    let mut opens_bin = vec![false; values.len() + 1];
    opens_bin[0] = true;
    for &cut in cuts {
        opens_bin[values.count_at_most(cut)] = true;
    }
    values.iter().zip(opens_bin).filter_map(|(&value, opens)| opens.then_some(value)).collect()
}

/// Each feature's thresholds in `trees`, or `None` for one that is tested for levels.
fn thresholds(trees: &[Tree], n_features: usize) -> Vec<Option<Vec<f64>>> {
    let mut cuts = vec![Some(vec![]); n_features];
    for test in trees.iter().flat_map(Tree::tests) {
        match (&test.rule, &mut cuts[test.feature]) {
            (Rule::AtMost(cut) | Rule::Above(cut), Some(cuts)) => cuts.push(*cut),
            (_, cuts) => *cuts = None,
        }
    }
    cuts
}

/// An ensemble's inputs: the features that it uses, binned.
pub(super) struct Bins {
    pub inputs: Vec<BinnedFeature>,
    /// Meaningless for a feature that is not used.
    pub input_of_feature: Vec<u32>,
    /// For each input, and for the end, the number of bins in the inputs before it.
    pub first_bins: Vec<usize>,
    pub n_rows: usize,
}

impl Bins {
    pub fn new(ensemble: &Ensemble, features: &Table, cancel: &Cancel) -> Result<Self> {
        Self::of_trees(&ensemble.trees, &ensemble.used_features, features, cancel)
    }

    /// The `used` features must hold all those that the trees test.
    pub fn of_trees(
        trees: &[Tree],
        used: &[bool],
        features: &Table,
        cancel: &Cancel,
    ) -> Result<Self> {
        let columns = features.columns();
        let parts = for_each_thread(trees, |trees| thresholds(trees, columns.len()));
        let bin = |feature: usize| {
            let cuts: Option<Vec<_>> = parts.iter().map(|cuts| cuts[feature].as_deref()).collect();
            BinnedFeature::new(&columns[feature], cuts.map(|cuts| cuts.concat()))
        };
        let inputs: Vec<BinnedFeature> = (0..columns.len())
            .into_par_iter()
            .filter(|&feature| used[feature])
            .map(|feature| cancel.check().map(|()| bin(feature)))
            .collect::<Result<_>>()?;
        let input_of_feature = totals_before(used.iter().map(|&used| used.into()));
        let first_bins = totals_before(inputs.iter().map(BinnedFeature::n_bins).chain([0]));
        Ok(Self { inputs, input_of_feature, first_bins, n_rows: features.n_rows() })
    }

    /// The last bin within a test's threshold, or 0 if it has none.
    #[inline]
    pub fn cut(&self, Test { feature, rule }: &Test) -> u32 {
        let (Rule::AtMost(threshold) | Rule::Above(threshold)) = *rule else { return 0 };
        self.inputs[self.input_of_feature[*feature] as usize].last_bin_within(threshold)
    }

    /// The number, after those of all inputs' bins, of a bin that every row is above.
    pub fn below_all(&self) -> usize {
        self.first_bins[self.inputs.len()]
    }
}
