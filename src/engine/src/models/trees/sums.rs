//! A block's running sums of leaves, in the two ways of adding.

use super::arithmetic::Float;
use super::binned::BinnedTree;
use super::row_set::ROWS;

/// One number for each row that a block can have.
type Column<T> = [T; ROWS];

/// A tree is added as the rows' own leaves, and then the places where a donor leads to another.
pub(super) trait Sums: Send + Sync {
    /// `starts` has a value for each output.
    fn new(n_shuffles: usize, starts: &[f64], unit: f64) -> Self;

    fn begin_tree(&mut self, tree: &BinnedTree, own_leaves: impl Iterator<Item = usize> + Clone);

    fn reroute(&mut self, tree: &BinnedTree, shuffle: usize, row: usize, leaf: usize);

    fn reroute_all(&mut self, tree: &BinnedTree, shuffle: usize, leaves: &Column<u16>);

    fn end_tree(&mut self, _tree: &BinnedTree) {}

    /// The sums of one output, with a shuffle's donors or with the rows' own values.
    fn read(&self, shuffle: Option<usize>, output: usize) -> Column<f64>;
}

/// For each of a tree's outputs, the value of each row's leaf.
#[inline(always)]
fn look_up<T: Copy>(
    columns: &mut [Column<T>],
    value_at: impl Fn(usize) -> T,
    width: usize,
    leaves: impl Iterator<Item = usize> + Clone,
) {
    for (output, column) in columns[..width].iter_mut().enumerate() {
        for (value, leaf) in column.iter_mut().zip(leaves.clone()) {
            *value = value_at(leaf * width + output);
        }
    }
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
        look_up(&mut self.own_values, |at| tree.fixed_values[at], tree.width, own_leaves);
        for (sums, values) in
            self.own[tree.first_output..].iter_mut().zip(&self.own_values[..tree.width])
        {
            crate::add_to(sums, values);
        }
    }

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

/// Sums as the model's own package makes them: in floating point, tree after tree.
///
/// A forest's shares, such as thirds, often add up to equal numbers in different ways. Rounding
/// then decides whether two rows tie, or a row reaches a cutoff, and only the same rounding gives
/// the same loss. The price is an addition for every shuffle, changed or not.
pub(super) struct OrderedSums<T> {
    /// By shuffle and output. The rows' own sums are the last shuffle.
    sums: Vec<Column<T>>,
    /// By output of the current tree.
    own_values: Vec<Column<T>>,
    /// For each shuffle, whether it has the current tree already.
    is_added: Vec<bool>,
    /// Columns and rows of `sums`, with what they hold after the current tree.
    rerouted: Vec<(usize, usize, T)>,
}

impl<T: Float> Sums for OrderedSums<T> {
    fn new(n_shuffles: usize, starts: &[f64], _: f64) -> Self {
        let starts: Vec<Column<T>> =
            starts.iter().map(|&start| [T::nearest(start); ROWS]).collect();
        let is_added = vec![false; n_shuffles + 1];
        Self { sums: starts.repeat(n_shuffles + 1), own_values: starts, is_added, rerouted: vec![] }
    }

    #[inline(always)]
    fn begin_tree(&mut self, tree: &BinnedTree, own_leaves: impl Iterator<Item = usize> + Clone) {
        look_up(&mut self.own_values, |at| T::nearest(tree.values[at]), tree.width, own_leaves);
    }

    #[inline(always)]
    fn reroute(&mut self, tree: &BinnedTree, shuffle: usize, row: usize, leaf: usize) {
        for output in 0..tree.width {
            let column = shuffle * self.own_values.len() + tree.first_output + output;
            self.rerouted.push((
                column,
                row,
                self.sums[column][row] + T::nearest(tree.values[leaf * tree.width + output]),
            ));
        }
    }

    #[inline(always)]
    fn reroute_all(&mut self, tree: &BinnedTree, shuffle: usize, leaves: &Column<u16>) {
        let sums =
            &mut self.sums[shuffle * self.own_values.len() + tree.first_output..][..tree.width];
        for (output, sums) in sums.iter_mut().enumerate() {
            for (sum, &leaf) in sums.iter_mut().zip(leaves) {
                *sum += T::nearest(tree.values[usize::from(leaf) * tree.width + output]);
            }
        }
        self.is_added[shuffle] = true;
    }

    #[inline(always)]
    fn end_tree(&mut self, tree: &BinnedTree) {
        for (sums, is_added) in
            self.sums.chunks_exact_mut(self.own_values.len()).zip(&mut self.is_added)
        {
            if !std::mem::take(is_added) {
                for (sums, values) in
                    sums[tree.first_output..].iter_mut().zip(&self.own_values[..tree.width])
                {
                    crate::add_to(sums, values);
                }
            }
        }
        for (column, row, sum) in self.rerouted.drain(..) {
            self.sums[column][row] = sum;
        }
    }

    fn read(&self, shuffle: Option<usize>, output: usize) -> Column<f64> {
        self.sums[shuffle.unwrap_or(self.is_added.len() - 1) * self.own_values.len() + output]
            .map(T::into)
    }
}
