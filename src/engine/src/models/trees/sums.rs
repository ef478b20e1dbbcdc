//! A block's running sums of leaves, and the way of adding them in fixed point.

use super::binned::BinnedTree;
use super::row_set::ROWS;

/// One number for each row that a block can have.
pub(super) type Column<T> = [T; ROWS];

/// A shuffle, a row, and the leaf to which the row's donor leads.
pub(super) type Route = (usize, usize, usize);

/// A tree is added as the rows' own leaves, and then the places where a donor leads to another.
pub(super) trait Sums: Send + Sync {
    /// `starts` has a value for each output.
    fn new(n_shuffles: usize, starts: &[f64], unit: f64) -> Self;

    fn begin_tree(&mut self, tree: &BinnedTree, own_leaves: impl Iterator<Item = usize> + Clone);

    /// Takes all of a tree's routes, in any order.
    fn reroute_each(&mut self, tree: &BinnedTree, routes: impl Iterator<Item = Route> + Clone);

    fn reroute_some(
        &mut self,
        tree: &BinnedTree,
        shuffle: usize,
        rows: impl Iterator<Item = usize> + Clone,
        leaves: &Column<u16>,
    );

    fn reroute_all(&mut self, tree: &BinnedTree, shuffle: usize, leaves: &Column<u16>);

    /// Comes after the last tree.
    fn finish(&mut self) {}

    /// The sums of one output, with a shuffle's donors or with the rows' own values.
    fn read(&self, shuffle: Option<usize>, output: usize) -> Column<f64>;
}

/// Sums in fixed point, so that a shuffle needs only its changes, and equal leaves give equal bits.
#[derive(PartialEq)]
pub(super) struct FixedSums {
    /// By output.
    own: Vec<Column<i64>>,
    /// By shuffle and output.
    changes: Vec<Column<i64>>,
    /// By output of the current tree.
    own_values: Vec<Column<i64>>,
    unit: f64,
}

impl FixedSums {
    #[inline(always)]
    fn reroute(&mut self, tree: &BinnedTree, shuffle: usize, row: usize, leaf: usize) {
        let first = shuffle * self.own.len() + tree.first_output;
        if tree.width == 1 {
            self.changes[first][row] += tree.fixed_values[leaf] - self.own_values[0][row];
            return;
        }
        for (output, value) in tree.leaf_values(leaf).iter().enumerate() {
            self.changes[first + output][row] += value - self.own_values[output][row];
        }
    }
}

impl Sums for FixedSums {
    fn new(n_shuffles: usize, starts: &[f64], unit: f64) -> Self {
        debug_assert!(starts.iter().all(|&start| start == 0.0));
        let n_outputs = starts.len();
        let zeros = |len: usize| vec![[0; ROWS]; len];
        Self {
            own: zeros(n_outputs),
            changes: zeros(n_shuffles * n_outputs),
            own_values: zeros(n_outputs),
            unit,
        }
    }

    #[inline(always)]
    fn begin_tree(&mut self, tree: &BinnedTree, own_leaves: impl Iterator<Item = usize> + Clone) {
        for (output, column) in self.own_values[..tree.width].iter_mut().enumerate() {
            for (value, leaf) in column.iter_mut().zip(own_leaves.clone()) {
                *value = tree.fixed_values[leaf * tree.width + output];
            }
        }
        for (sums, values) in
            self.own[tree.first_output..].iter_mut().zip(&self.own_values[..tree.width])
        {
            crate::add_to(sums, values);
        }
    }

    #[inline(always)]
    fn reroute_each(&mut self, tree: &BinnedTree, routes: impl Iterator<Item = Route> + Clone) {
        for (shuffle, row, leaf) in routes {
            self.reroute(tree, shuffle, row, leaf);
        }
    }

    #[inline(always)]
    fn reroute_some(
        &mut self,
        tree: &BinnedTree,
        shuffle: usize,
        rows: impl Iterator<Item = usize> + Clone,
        leaves: &Column<u16>,
    ) {
        for row in rows {
            self.reroute(tree, shuffle, row, usize::from(leaves[row]));
        }
    }

    #[inline(always)]
    fn reroute_all(&mut self, tree: &BinnedTree, shuffle: usize, leaves: &Column<u16>) {
        let changes =
            &mut self.changes[shuffle * self.own.len() + tree.first_output..][..tree.width];
        for (output, (changes, own)) in changes.iter_mut().zip(&self.own_values).enumerate() {
            let values = &tree.fixed_values[output..];
            for ((change, own), &leaf) in changes.iter_mut().zip(own).zip(leaves) {
                *change += values[usize::from(leaf) * tree.width] - own;
            }
        }
    }

    fn read(&self, shuffle: Option<usize>, output: usize) -> Column<f64> {
        let own = &self.own[output];
        let changes =
            shuffle.map_or(&[0; ROWS], |shuffle| &self.changes[shuffle * self.own.len() + output]);
        crate::array_of(|row| (own[row] + changes[row]) as f64 * self.unit)
    }
}
