//! Each row's prediction with every donor of one group, as a step function of the donor.
//!
//! All rows have the same steps, so a walk takes a set of rows and a range of donors down a tree
//! together. That serves any group, tree and arithmetic, but takes a walk for each group.

use std::ops::Range;

use rayon::prelude::*;

use super::arithmetic::Arithmetic;
use super::binned::{BinnedTree, Node};
use super::block::Block;
use super::row_set::{RowList, RowSet, ROWS};
use super::tables::Tables;
use super::tree::{is_leaf, leaf_index};
use super::TreePredictor;
use crate::kernel::accumulate;
use crate::models::predictor::{Classes, Profile};
use crate::{Cancel, Result};

/// Bounds the steps of one block.
const MAX_STEPS: usize = 1 << 20;

/// Up to this many rows, visiting them beats listing them.
const FEW_ROWS: usize = 16;
/// Additions of neighbouring `f32` sums that take about as long as one step of a walk.
const ADDITIONS_PER_STEP: f64 = 32.0;

pub(super) struct StepProfile<'a> {
    predictor: &'a TreePredictor,
    /// In the order of their bins, so a threshold on the first moved input cuts them in two.
    donors: Classes,
    /// For each input that the group moves, each donor class's bin. Empty for the others.
    donor_bins: Vec<Vec<u32>>,
    /// The input along which the classes ascend.
    leading_input: Option<u32>,
    has_one_input: bool,
}

impl<'a> StepProfile<'a> {
    pub fn new(predictor: &'a TreePredictor, moved: &[u32], donors: Classes) -> Self {
        let inputs = &predictor.bins.inputs;
        let bin = |input: u32, row: usize| inputs[input as usize].of_row.get(row);
        let mut donor_bins = vec![vec![]; inputs.len()];
        for &input in moved {
            donor_bins[input as usize] =
                donors.examples.iter().map(|&row| bin(input, row as usize)).collect();
        }
        Self {
            predictor,
            donors,
            donor_bins,
            leading_input: moved.first().copied(),
            has_one_input: moved.len() < 2,
        }
    }

    /// The end of the first run of `classes` that all take one side of `node`.
    #[inline]
    fn run_end(&self, tree: &BinnedTree, node: &Node, classes: &Range<usize>) -> usize {
        let bins = &self.donor_bins[node.input as usize][classes.clone()];
        let first = bins[0];
        let length = if Some(node.input) == self.leading_input && !node.has_set() {
            match node.low + node.span {
                _ if first < node.low => bins.partition_point(|&bin| bin < node.low),
                cut if first > cut || bins[bins.len() - 1] <= cut => bins.len(),
                // Alone, an input has one class for each bin.
                cut if self.has_one_input && bins.get((cut - first) as usize) == Some(&cut) => {
                    (cut - first) as usize + 1
                }
                cut => bins.partition_point(|&bin| bin <= cut),
            }
        } else {
            let side = tree.goes_right(node, first);
            bins.iter().take_while(|&&bin| tree.goes_right(node, bin) == side).count()
        };
        classes.start + length
    }

    /// Adds each leaf that `rows` reach with some of `classes`.
    fn walk(
        &self,
        builder: &mut StepBuilder,
        tree: &BinnedTree,
        id: u32,
        rows: RowSet,
        mut classes: Range<usize>,
    ) {
        if rows.is_empty() {
            return;
        }
        if is_leaf(id) {
            return add_leaf(builder, tree, leaf_index(id), &rows, classes);
        }
        let node = &tree.nodes[id as usize];
        let donor_bins = &self.donor_bins[node.input as usize];
        if donor_bins.is_empty() {
            let right = builder.tables.going_right(tree, node, &self.predictor.bins) & rows;
            self.walk(builder, tree, node.children[0], rows ^ right, classes.clone());
            return self.walk(builder, tree, node.children[1], right, classes);
        }
        while !classes.is_empty() {
            let end = self.run_end(tree, node, &classes);
            let child =
                node.children[usize::from(tree.goes_right(node, donor_bins[classes.start]))];
            self.walk(builder, tree, child, rows, classes.start..end);
            classes.start = end;
        }
    }
}

/// The leaves so far, for each row and class of donors.
enum Totals {
    /// By class, output and row: how much the sum is above that of the class before.
    Steps(Vec<i64>),
    /// By output, row and class: the sum itself, because its rounding depends on all of it.
    Single(Vec<f32>),
}

/// The step functions of one block of rows, over the trees so far.
struct StepBuilder<'a> {
    tables: &'a Tables,
    totals: Totals,
    n_rows: usize,
    n_classes: usize,
    n_outputs: usize,
    scratch: RowList,
}

crate::vectorised! {
    fn add_leaf(
        builder: &mut StepBuilder,
        tree: &BinnedTree,
        leaf: usize,
        rows: &RowSet,
        classes: Range<usize>,
    ) {
        let StepBuilder { n_rows, n_classes, n_outputs, .. } = *builder;
        for (output, at) in (tree.first_output..).zip(0..tree.width) {
            match &mut builder.totals {
                Totals::Steps(steps) => {
                    let column = |class: usize| (class * n_outputs + output) * n_rows;
                    let (up, down) = steps.split_at_mut(column(classes.end));
                    let (up, value) = (&mut up[column(classes.start)..], tree.fixed_values(at)[leaf]);
                    let mut add = |row: usize| {
                        up[row] += value;
                        down[row] -= value;
                    };
                    if rows.len() <= FEW_ROWS {
                        rows.for_each(add);
                    } else {
                        rows.list(&mut builder.scratch).iter().for_each(|&row| add(row.into()));
                    }
                }
                Totals::Single(sums) => {
                    let value = tree.values(at)[leaf] as f32;
                    for &row in rows.list(&mut builder.scratch) {
                        let sums = &mut sums[(output * n_rows + usize::from(row)) * n_classes..];
                        sums[classes.clone()].iter_mut().for_each(|sum| *sum += value);
                    }
                }
            }
        }
    }
}

impl StepBuilder<'_> {
    fn joined(mut self, other: Self) -> Self {
        if let (Totals::Steps(steps), Totals::Steps(others)) = (&mut self.totals, &other.totals) {
            crate::add_to(steps, others);
        }
        self
    }

    /// The sums by row, class and output.
    fn into_sums(self, unit: f64) -> Vec<f64> {
        let Self { n_rows, n_classes, n_outputs, .. } = self;
        let per_class = n_outputs * n_rows;
        match self.totals {
            Totals::Steps(mut steps) => {
                steps.truncate(n_classes * per_class);
                accumulate(&mut steps, per_class);
                transposed(&steps, n_rows, |sum| sum as f64 * unit)
            }
            Totals::Single(sums) => transposed(&sums, n_rows * n_classes, f64::from),
        }
    }
}

fn transposed<T: Copy>(values: &[T], width: usize, convert: impl Fn(T) -> f64) -> Vec<f64> {
    let matrix = ndarray::aview1(values).into_shape_with_order((values.len() / width, width));
    matrix.expect("the width divides the length").t().iter().map(|&value| convert(value)).collect()
}

impl Profile for StepProfile<'_> {
    fn donors(&self) -> &Classes {
        &self.donors
    }

    fn cost(&self) -> f64 {
        let (classes, trees) = (self.donors.len() as f64, self.predictor.trees.len() as f64);
        match self.predictor.arithmetic {
            _ if !self.has_one_input => classes * trees,
            Arithmetic::Single => classes + trees * (1.0 + classes / ADDITIONS_PER_STEP),
            _ => classes + trees,
        }
    }

    fn rows_at_a_time(&self) -> usize {
        (MAX_STEPS / (self.donors.len() * self.predictor.response.n_outputs())).clamp(1, ROWS)
    }

    fn predict(&self, rows: Range<usize>, _: &Cancel) -> Result<Vec<f64>> {
        let TreePredictor { bins, trees, response, unit, arithmetic, starts, .. } = self.predictor;
        let (n_rows, n_classes, n_outputs) = (rows.len(), self.donors.len(), response.n_outputs());
        let (mut block, mut tables) = (Block::default(), Tables::default());
        block.load_own(bins, rows);
        tables.load(bins, &block);
        let all = tables.all();
        let n_steps = (n_classes + 1) * n_outputs * n_rows;
        let walk_trees = |trees: &[BinnedTree]| {
            let totals = if *arithmetic == Arithmetic::Single {
                let of_output =
                    |&start: &f64| std::iter::repeat_n(start as f32, n_rows * n_classes);
                Totals::Single(starts.iter().flat_map(of_output).collect())
            } else {
                Totals::Steps(vec![0; n_steps])
            };
            let (tables, scratch) = (&tables, [0; ROWS + 64]);
            let mut builder = StepBuilder { tables, totals, n_rows, n_classes, n_outputs, scratch };
            trees
                .iter()
                .for_each(|tree| self.walk(&mut builder, tree, tree.root, all, 0..n_classes));
            builder
        };
        // Steps add up exactly in any order, so threads can share many nodes with few steps.
        let n_nodes: usize = trees.iter().map(|tree| tree.nodes.len()).sum();
        let n_parts = if *arithmetic == Arithmetic::Single { 1 } else { n_nodes / n_steps };
        let size = trees.len().div_ceil(n_parts.clamp(1, rayon::current_num_threads())).max(1);
        let builder = trees.par_chunks(size).map(walk_trees).reduce_with(StepBuilder::joined);
        let mut sums = builder.unwrap_or_else(|| walk_trees(&[])).into_sums(*unit);
        response.apply(&mut sums);
        Ok(sums)
    }
}
