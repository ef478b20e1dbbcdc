//! A block's running sums of leaves, and the way of adding them in fixed point.

use super::binned::{BinnedTree, FEW_LEAVES};
use super::row_set::ROWS;

/// One number for each row that a block can have.
pub(super) type Column<T> = [T; ROWS];

/// A vector that straddles two cache lines takes twice as long to load.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Aligned<T>(pub Column<T>);

/// Gives `put` each cell, and the `convert`ed value of its leaf.
#[inline(always)]
pub(super) fn look_up<V: Copy, T: Copy + Default, C>(
    values: &[V],
    convert: impl Fn(V) -> T,
    cells: impl Iterator<Item = (C, usize)>,
    put: impl Fn(C, T),
) {
    if values.len() > FEW_LEAVES {
        for (cell, leaf) in cells {
            put(cell, convert(values[leaf]));
        }
        return;
    }
    // A choice among a few values becomes vector instructions, which a load for each row does not.
    // Left to itself, the compiler chooses first and converts for each row.
    let [first, second, third, fourth]: [T; FEW_LEAVES] =
        std::hint::black_box(crate::array_of(|leaf| convert(values[leaf.min(values.len() - 1)])));
    for (cell, leaf) in cells {
        let low = if leaf & 1 == 0 { first } else { second };
        let high = if leaf & 1 == 0 { third } else { fourth };
        put(cell, if leaf & 2 == 0 { low } else { high });
    }
}

/// Each of some rows, in a form that needs no check of bounds, with its leaf.
#[inline(always)]
pub(super) fn listed<'a>(
    rows: &'a [u16],
    leaves: &'a [u16],
) -> impl Iterator<Item = (usize, usize)> + 'a {
    rows.iter().zip(leaves).map(|(&row, &leaf)| (usize::from(row) % ROWS, usize::from(leaf)))
}

/// A shuffle, a row, and the leaf to which the row's donor leads.
pub(super) type Route = (usize, usize, usize);

/// A tree is added as the rows' own leaves, and then the places where a donor leads to another.
pub(super) trait Sums: Send + Sync {
    /// `starts` has a value for each output.
    fn new(n_shuffles: usize, starts: &[f64], unit: f64) -> Self;

    fn begin_tree(&mut self, tree: &BinnedTree, own_leaves: impl Iterator<Item = usize> + Clone);

    /// Takes all of a tree's routes, in any order.
    fn reroute_each(&mut self, tree: &BinnedTree, routes: impl Iterator<Item = Route> + Clone);

    fn reroute_some(&mut self, tree: &BinnedTree, shuffle: usize, rows: &[u16], leaves: &[u16]);

    fn reroute_all(&mut self, tree: &BinnedTree, shuffle: usize, leaves: &Column<u16>);

    /// Comes after the last tree.
    fn finish(&mut self) {}

    /// The sums of one output, with a shuffle's donors or with the rows' own values.
    fn read(&self, shuffle: Option<usize>, output: usize) -> Column<f64>;
}

/// Sums in fixed point, so that a shuffle needs only its changes, and equal leaves give equal bits.
pub(super) struct FixedSums {
    /// By output.
    own: Vec<Aligned<i64>>,
    /// By shuffle and output.
    changes: Vec<Aligned<i64>>,
    /// By output of the current tree.
    own_values: Vec<Aligned<i64>>,
    unit: f64,
}

impl FixedSums {
    /// For the tree's output `at`: a shuffle's changes, the rows' own values, and the leaves'.
    #[inline(always)]
    fn columns<'a>(
        &'a mut self,
        tree: &'a BinnedTree,
        shuffle: usize,
        at: usize,
    ) -> (&'a mut Column<i64>, &'a Column<i64>, &'a [i64]) {
        let changes = &mut self.changes[shuffle * self.own.len() + tree.first_output + at];
        (&mut changes.0, &self.own_values[at].0, tree.fixed_values(at))
    }
}

impl Sums for FixedSums {
    fn new(n_shuffles: usize, starts: &[f64], unit: f64) -> Self {
        debug_assert!(starts.iter().all(|&start| start == 0.0));
        let n_outputs = starts.len();
        let zeros = |len: usize| vec![Aligned([0; ROWS]); len];
        Self {
            own: zeros(n_outputs),
            changes: zeros(n_shuffles * n_outputs),
            own_values: zeros(n_outputs),
            unit,
        }
    }

    #[inline(always)]
    fn begin_tree(&mut self, tree: &BinnedTree, own_leaves: impl Iterator<Item = usize> + Clone) {
        for at in 0..tree.width {
            let values = &mut self.own_values[at].0;
            let cells = values.iter_mut().zip(own_leaves.clone());
            look_up(tree.fixed_values(at), |value| value, cells, |own, value| *own = value);
            crate::add_to(&mut self.own[tree.first_output + at].0, values);
        }
    }

    #[inline(always)]
    fn reroute_each(&mut self, tree: &BinnedTree, routes: impl Iterator<Item = Route> + Clone) {
        for at in 0..tree.width {
            for (shuffle, row, leaf) in routes.clone() {
                let (changes, own, values) = self.columns(tree, shuffle, at);
                changes[row] += values[leaf] - own[row];
            }
        }
    }

    #[inline(always)]
    fn reroute_some(&mut self, tree: &BinnedTree, shuffle: usize, rows: &[u16], leaves: &[u16]) {
        for at in 0..tree.width {
            let (changes, own, values) = self.columns(tree, shuffle, at);
            for (row, leaf) in listed(rows, leaves) {
                changes[row] += values[leaf] - own[row];
            }
        }
    }

    #[inline(always)]
    fn reroute_all(&mut self, tree: &BinnedTree, shuffle: usize, leaves: &Column<u16>) {
        for at in 0..tree.width {
            let (changes, own, values) = self.columns(tree, shuffle, at);
            let cells = changes.iter_mut().zip(own).zip(leaves.iter().map(|&leaf| leaf.into()));
            look_up(values, |value| value, cells, |(change, own), value| *change += value - own);
        }
    }

    fn finish(&mut self) {
        self.own_values = vec![];
    }

    fn read(&self, shuffle: Option<usize>, output: usize) -> Column<f64> {
        let changes = shuffle.map(|shuffle| &self.changes[shuffle * self.own.len() + output].0);
        in_units(&self.own[output].0, changes.unwrap_or(&[0; ROWS]), self.unit)
    }
}

crate::vectorised! {
    fn in_units(own: &Column<i64>, changes: &Column<i64>, unit: f64) -> Column<f64> {
        crate::array_of(|row| (own[row] + changes[row]) as f64 * unit)
    }
}
