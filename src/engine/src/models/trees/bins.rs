//! Replaces each feature's values by small integers that every split treats alike.

use rayon::prelude::*;

use super::{Ensemble, Rule};
use crate::data::{order_key, Column, Stored, Table};
use crate::kernel::totals_before;
use crate::{Cancel, Result};

/// The bin of missing values. The others count up from 1 in the order of their values.
pub(super) const MISSING_BIN: u32 = 0;

pub(super) struct BinnedFeature {
    pub of_row: Stored<u32>,
    /// The smallest value in each bin from 1 on.
    pub lowest: Vec<f64>,
    pub has_missing: bool,
}

impl BinnedFeature {
    pub fn n_bins(&self) -> usize {
        self.lowest.len() + 1
    }

    /// The last bin whose values are at most `threshold`.
    #[inline]
    pub fn last_bin_within(&self, threshold: f64) -> u32 {
        self.lowest.partition_point(|&value| value <= threshold) as u32
    }

    /// `cuts` is `None` when every value needs a bin of its own.
    fn new(column: &Column, cuts: Option<Vec<f64>>) -> Self {
        let mut values = column.map(|value| value).into_values();
        let n_values = values.len();
        values.retain(|value| !value.is_nan());
        let has_missing = values.len() < n_values;
        let lowest = match cuts {
            Some(cuts) if cuts.len() < values.len() => lowest_between_few_cuts(&values, cuts),
            Some(cuts) => lowest_between_many_cuts(distinct(values), &cuts),
            None => distinct(values),
        };
        let mut feature = Self { of_row: Stored::Dense(vec![]), lowest, has_missing };
        // NaN compares false with everything, which gives it `MISSING_BIN`.
        feature.of_row = column.map(|value| feature.last_bin_within(value));
        feature
    }
}

fn distinct(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by_key(|&value| order_key(value));
    values.dedup();
    values
}

// Both functions give the same bins. Each sorts the shorter of its inputs.
fn lowest_between_few_cuts(values: &[f64], cuts: Vec<f64>) -> Vec<f64> {
    let cuts = distinct(cuts);
    let mut lowest = vec![f64::NAN; cuts.len() + 1];
    for &value in values {
        let least = &mut lowest[cuts.partition_point(|&cut| cut < value)];
        *least = least.min(value);
    }
    lowest.retain(|value| !value.is_nan());
    lowest
}

fn lowest_between_many_cuts(values: Vec<f64>, cuts: &[f64]) -> Vec<f64> {
    let mut opens_bin = vec![false; values.len() + 1];
    opens_bin[0] = true;
    for &cut in cuts {
        opens_bin[values.partition_point(|&value| value <= cut)] = true;
    }
    values.into_iter().zip(opens_bin).filter_map(|(value, opens)| opens.then_some(value)).collect()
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
        let mut cuts = vec![Some(vec![]); features.columns().len()];
        for test in ensemble.trees.iter().flat_map(|tree| tree.tests()) {
            match (&test.rule, &mut cuts[test.feature]) {
                (Rule::AtMost(cut) | Rule::Above(cut), Some(cuts)) => cuts.push(*cut),
                (_, cuts) => *cuts = None,
            }
        }
        let inputs: Vec<BinnedFeature> = (cuts
            .into_par_iter()
            .zip(features.columns())
            .zip(&ensemble.used_features))
        .filter(|(_, &used)| used)
        .map(|((cuts, column), _)| cancel.check().map(|()| BinnedFeature::new(column, cuts)))
        .collect::<Result<_>>()?;
        let input_of_feature =
            totals_before(ensemble.used_features.iter().map(|&used| used.into()));
        let first_bins = totals_before(inputs.iter().map(BinnedFeature::n_bins).chain([0]));
        Ok(Self { inputs, input_of_feature, first_bins, n_rows: features.n_rows() })
    }

    /// The number, after those of all inputs' bins, of a bin that every row is above.
    pub fn below_all(&self) -> usize {
        self.first_bins[self.inputs.len()]
    }
}
