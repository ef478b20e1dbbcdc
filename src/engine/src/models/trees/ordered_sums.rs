//! Sums as the model's own package makes them: in floating point, tree after tree.
//!
//! A forest's shares, such as thirds, often add up to equal numbers in different ways. Rounding
//! then decides whether two rows tie, or a row reaches a cutoff, and only the same rounding gives
//! the same loss. The price is an addition for every shuffle, changed or not. So a shuffle that
//! the trees do not touch falls behind, and catches up on several of them in one pass.

use super::arithmetic::Float;
use super::binned::BinnedTree;
use super::row_set::ROWS;
use super::sums::{listed, look_up, Aligned, Column, Route, Sums};

/// The most trees by which a shuffle falls behind. Their values must stay in the nearest cache.
const MAX_LAG: usize = 8;

/// Rows whose sums stay in registers while they catch up.
const HELD_ROWS: usize = 64;

crate::vectorised! {
    #[inline(never)]
    fn add_in_order<T: Float>(sums: &mut Aligned<T>, trees: &[Aligned<T>]) {
        for start in (0..ROWS).step_by(HELD_ROWS) {
            let mut held: [T; HELD_ROWS] = crate::array_of(|row| sums.0[start + row]);
            for values in trees {
                crate::add_to(&mut held, &values.0[start..start + HELD_ROWS]);
            }
            sums.0[start..start + HELD_ROWS].copy_from_slice(&held);
        }
    }
}

/// The sums of one output.
struct Output<T> {
    /// By shuffle. The rows' own sums are the last.
    sums: Vec<Aligned<T>>,
    /// The rows' own values in the latest `n_recent` trees.
    recent: Vec<Aligned<T>>,
    n_recent: usize,
    /// For each shuffle, how many of those trees it has.
    n_added: Vec<usize>,
}

impl<T: Float> Output<T> {
    /// Brings a shuffle up to the first `end` of the recent trees.
    #[inline(always)]
    fn catch_up(&mut self, shuffle: usize, end: usize) {
        let start = std::mem::replace(&mut self.n_added[shuffle], end);
        if start < end {
            add_in_order(&mut self.sums[shuffle], &self.recent[start..end]);
        }
    }

    #[inline(always)]
    fn catch_up_all(&mut self) {
        for shuffle in 0..self.sums.len() {
            self.catch_up(shuffle, self.n_recent);
        }
        self.n_added.fill(0);
        self.n_recent = 0;
    }

    /// Makes room for one more tree's own values.
    #[inline(always)]
    fn next_values(&mut self, tree: &BinnedTree) -> &mut Column<T> {
        // A large tree touches most shuffles, so older values would only crowd the cache.
        if self.n_recent == MAX_LAG || tree.nodes.len() >= 4 * self.sums.len() {
            self.catch_up_all();
        }
        if self.n_recent == self.recent.len() {
            self.recent.push(Aligned([T::default(); ROWS]));
        }
        self.n_recent += 1;
        &mut self.recent[self.n_recent - 1].0
    }
}

pub(super) struct OrderedSums<T> {
    outputs: Vec<Output<T>>,
    /// What the rerouted rows hold after the current tree, while all rows get their own values.
    rerouted: Vec<T>,
}

impl<T> OrderedSums<T> {
    #[inline(always)]
    fn fed_by(&mut self, tree: &BinnedTree) -> &mut [Output<T>] {
        &mut self.outputs[tree.first_output..][..tree.width]
    }
}

impl<T: Float> Sums for OrderedSums<T> {
    fn new(n_shuffles: usize, starts: &[f64], _: f64) -> Self {
        let output = |&start: &f64| Output {
            sums: vec![Aligned([T::nearest(start); ROWS]); n_shuffles + 1],
            recent: Vec::with_capacity(MAX_LAG),
            n_recent: 0,
            n_added: vec![0; n_shuffles + 1],
        };
        Self { outputs: starts.iter().map(output).collect(), rerouted: vec![] }
    }

    #[inline(always)]
    fn begin_tree(&mut self, tree: &BinnedTree, own_leaves: impl Iterator<Item = usize> + Clone) {
        for (at, output) in self.fed_by(tree).iter_mut().enumerate() {
            let cells = output.next_values(tree).iter_mut().zip(own_leaves.clone());
            look_up(tree.values(at), T::nearest, cells, |own, value| *own = value);
        }
    }

    #[inline(always)]
    fn reroute_each(&mut self, tree: &BinnedTree, routes: impl Iterator<Item = Route> + Clone) {
        for at in 0..tree.width {
            let output = &mut self.outputs[tree.first_output + at];
            for shuffle in 0..output.sums.len() {
                output.catch_up(shuffle, output.n_recent - 1);
            }
            self.rerouted.clear();
            self.rerouted.extend(routes.clone().map(|(shuffle, row, leaf)| {
                output.sums[shuffle].0[row] + T::nearest(tree.values(at)[leaf])
            }));
            output.catch_up_all();
            for ((shuffle, row, _), &sum) in routes.clone().zip(&self.rerouted) {
                output.sums[shuffle].0[row] = sum;
            }
        }
    }

    #[inline(always)]
    fn reroute_some(&mut self, tree: &BinnedTree, shuffle: usize, rows: &[u16], leaves: &[u16]) {
        crate::grow(&mut self.rerouted, ROWS);
        for at in 0..tree.width {
            let output = &mut self.outputs[tree.first_output + at];
            let values = tree.values(at);
            output.catch_up(shuffle, output.n_recent - 1);
            let sums = &output.sums[shuffle].0;
            for (sum, (row, leaf)) in self.rerouted.iter_mut().zip(listed(rows, leaves)) {
                *sum = sums[row] + T::nearest(values[leaf]);
            }
            output.catch_up(shuffle, output.n_recent);
            let sums = &mut output.sums[shuffle].0;
            for (&sum, (row, _)) in self.rerouted.iter().zip(listed(rows, leaves)) {
                sums[row] = sum;
            }
        }
    }

    #[inline(always)]
    fn reroute_all(&mut self, tree: &BinnedTree, shuffle: usize, leaves: &Column<u16>) {
        for (at, output) in self.fed_by(tree).iter_mut().enumerate() {
            output.catch_up(shuffle, output.n_recent - 1);
            let cells =
                output.sums[shuffle].0.iter_mut().zip(leaves.iter().map(|&leaf| leaf.into()));
            look_up(tree.values(at), T::nearest, cells, |sum, value| *sum += value);
            output.n_added[shuffle] += 1;
        }
    }

    fn finish(&mut self) {
        // Every block's sums live until the batch is scored, so they give their buffers back.
        for output in &mut self.outputs {
            output.catch_up_all();
            output.recent = vec![];
        }
        self.rerouted = vec![];
    }

    fn read(&self, shuffle: Option<usize>, output: usize) -> Column<f64> {
        let sums = &self.outputs[output].sums;
        sums[shuffle.unwrap_or(sums.len() - 1)].0.map(T::into)
    }
}
