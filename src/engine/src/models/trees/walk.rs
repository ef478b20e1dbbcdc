//! Plain prediction: each row walks down each tree.

use std::ops::Range;

use rayon::prelude::*;

use super::arithmetic::Float;
use super::tree::{is_leaf, leaf_index};
use super::{Ensemble, Tree};
use crate::data::Table;
use crate::kernel::totals_before;
use crate::{Cancel, Result};

/// Rows that go through one tree while it is in cache.
const ROWS_PER_TASK: usize = 256;

/// Each row's sums, with the leaves added in the stored order.
pub(super) fn sums<T: Float>(
    ensemble: &Ensemble,
    starts: &[f64],
    features: &Table,
    cancel: &Cancel,
) -> Result<Vec<f64>> {
    let (n_rows, n_outputs) = (features.n_rows(), ensemble.n_outputs);
    let per_task = ROWS_PER_TASK.min(n_rows.div_ceil(rayon::current_num_threads())).max(1);
    let starts: Vec<T> = starts.iter().map(|&start| T::nearest(start)).collect();
    let mut sums = starts.repeat(n_rows);
    sums.par_chunks_mut(per_task * n_outputs).enumerate().try_for_each(|(task, sums)| {
        let rows = task * per_task..n_rows.min((task + 1) * per_task);
        let mut walkers = Walkers::new(features, &ensemble.used_features, rows);
        for tree in &ensemble.trees {
            for (&leaf, sums) in walkers.leaves(tree).iter().zip(sums.chunks_exact_mut(n_outputs)) {
                let values = tree.leaf_values(leaf_index(leaf));
                for (sum, &value) in sums[tree.first_output..].iter_mut().zip(values) {
                    *sum += T::nearest(value);
                }
            }
        }
        cancel.check()
    })?;
    Ok(sums.into_iter().map(T::into).collect())
}

/// Rows that advance one level at a time, so that the processor overlaps their loads.
struct Walkers {
    /// By used feature and row.
    values: Vec<f64>,
    first_values: Vec<usize>,
    nodes: Vec<u32>,
    walking: Vec<usize>,
}

impl Walkers {
    fn new(features: &Table, used: &[bool], rows: Range<usize>) -> Self {
        let mut values = vec![];
        for (column, _) in features.columns().iter().zip(used).filter(|(_, &used)| used) {
            values.extend(rows.clone().map(|row| column.get(row)));
        }
        let first_values = totals_before(used.iter().map(|&used| usize::from(used) * rows.len()));
        Self { values, first_values, nodes: vec![0; rows.len()], walking: vec![] }
    }

    fn leaves(&mut self, tree: &Tree) -> &[u32] {
        let (values, first_values) = (self.values.as_slice(), self.first_values.as_slice());
        self.nodes.fill(tree.root);
        self.walking.extend((0..self.nodes.len()).filter(|_| !is_leaf(tree.root)));
        while !self.walking.is_empty() {
            let (nodes, walking, mut kept) = (&mut self.nodes[..], &mut self.walking[..], 0);
            for at in 0..walking.len() {
                let row = walking[at];
                nodes[row] = tree.child(nodes[row], |feature| values[first_values[feature] + row]);
                walking[kept] = row;
                kept += usize::from(!is_leaf(nodes[row]));
            }
            self.walking.truncate(kept);
        }
        &self.nodes
    }
}
