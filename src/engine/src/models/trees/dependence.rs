//! Partial dependence on all rows, at a cost that is linear in them.
//!
//! A leaf counts for the rows that meet its known conditions, by the share of the background that
//! meets the others. One pass over the background counts those shares as bits, and one pass over
//! the rows adds what each known split changes.

use ndarray::Array2;
use rayon::prelude::*;

use super::binned::BinnedTree;
use super::bins::Bins;
use super::block::Block;
use super::row_set::{row_at, RowList, RowSet, ROWS};
use super::tables::Tables;
use super::tree::{is_leaf, leaf_index};
use super::Ensemble;
use crate::error::readable_if;
use crate::models::attribution::{Game, Known};
use crate::{Cancel, Result};

/// Bounds the numbers that the questions in progress keep for the nodes.
const MAX_NODE_VALUES: usize = 1 << 23;

/// A tree, with a mark for each node of the inputs that are tested in its subtree.
struct MarkedTree {
    tree: BinnedTree,
    marks: Vec<u64>,
}

/// Inputs may share a mark.
fn mark_of(input: usize) -> u64 {
    1 << (input % 64)
}

impl MarkedTree {
    fn new(tree: BinnedTree) -> Self {
        let mut marks: Vec<u64> = Vec::with_capacity(tree.nodes.len());
        for node in &tree.nodes {
            let below = node.children.map(|child| marks.get(child as usize).copied().unwrap_or(0));
            marks.push(below[0] | below[1] | mark_of(node.input as usize));
        }
        Self { tree, marks }
    }

    fn n_values(&self) -> usize {
        self.tree.nodes.len() * self.tree.width
    }
}

/// One group, with the trees that test it.
struct Question<'a> {
    /// For each input.
    is_known: Vec<bool>,
    /// Each tree with, for its nodes, the background's share that goes right. For known nodes
    /// that later gives way to the change from left to right in each output.
    trees: Vec<(&'a MarkedTree, Vec<f64>)>,
    /// By output and row.
    sums: Array2<f64>,
}

/// Those of a question's inputs that are known, or those that are not.
struct Inputs {
    holds: Vec<bool>,
    marks: u64,
}

impl Inputs {
    fn new(question: &Question, are_known: bool) -> Self {
        let holds: Vec<bool> = question.is_known.iter().map(|&x| x == are_known).collect();
        let marks = (0..holds.len()).filter(|&at| holds[at]).fold(0, |all, at| all | mark_of(at));
        Self { holds, marks }
    }
}

/// A block of rows on its way through the trees.
struct Pass<'a> {
    bins: &'a Bins,
    tables: &'a Tables,
    first_row: usize,
}

impl Pass<'_> {
    /// Parts the rows at the nodes of some `inputs`, and gives `visit` each with its right side.
    #[inline(always)]
    fn walk(
        &self,
        MarkedTree { tree, marks }: &MarkedTree,
        inputs: &Inputs,
        stack: &mut Vec<(u32, RowSet)>,
        mut visit: impl FnMut(usize, RowSet),
    ) {
        let has_inputs = |id: u32| marks.get(id as usize).is_some_and(|x| x & inputs.marks != 0);
        stack.push((tree.root, self.tables.all()));
        while let Some((mut id, mut rows)) = stack.pop() {
            while has_inputs(id) {
                let node = &tree.nodes[id as usize];
                let mut right = rows;
                if inputs.holds[node.input as usize] {
                    right = self.tables.going_right(tree, node, self.bins) & rows;
                    rows = rows ^ right;
                    if !right.is_empty() {
                        visit(id as usize, right);
                    }
                }
                if has_inputs(node.children[0]) && !rows.is_empty() {
                    stack.push((node.children[0], rows));
                }
                if right.is_empty() {
                    break;
                }
                // The right child is stored next to its parent, so memory is read in order.
                (id, rows) = (node.children[1], right);
            }
        }
    }
}

crate::vectorised! {
    fn count_background(question: &mut Question, pass: &Pass, shares: &[f64]) {
        let unknown = Inputs::new(question, false);
        let shares = &shares[pass.first_row..shares.len().min(pass.first_row + ROWS)];
        let is_even = shares.iter().all(|&share| share == shares[0]);
        let (mut stack, mut list): (_, RowList) = (vec![], [0; ROWS + 64]);
        for (marked, values) in &mut question.trees {
            pass.walk(marked, &unknown, &mut stack, |node, right| {
                values[node * marked.tree.width] += if is_even {
                    right.len() as f64 * shares[0]
                } else {
                    right.list(&mut list).iter().map(|&row| shares[usize::from(row)]).sum()
                };
            });
        }
    }
}

crate::vectorised! {
    fn add_changes(question: &mut Question, pass: &Pass) {
        let (mut stack, mut changes) = (vec![], vec![[0.0; ROWS]; question.sums.nrows()]);
        let known = Inputs::new(question, true);
        for (marked, values) in &question.trees {
            let tree = &marked.tree;
            pass.walk(marked, &known, &mut stack, |node, right| {
                let values = &values[node * tree.width..][..tree.width];
                for (changes, &value) in changes[tree.first_output..].iter_mut().zip(values) {
                    right.add_to(changes, value);
                }
            });
        }
        for (mut sums, changes) in question.sums.rows_mut().into_iter().zip(changes) {
            for (bit, change) in changes.into_iter().enumerate() {
                if let Some(sum) = sums.get_mut(pass.first_row + row_at(bit)) {
                    *sum += change;
                }
            }
        }
    }
}

/// Turns shares into changes. Returns what the subtree gives a row that goes left wherever it can.
fn settle(tree: &BinnedTree, is_known: &[bool], values: &mut [f64]) -> Vec<f64> {
    let (width, n_nodes) = (tree.width, tree.nodes.len());
    let mut shares = vec![[1.0; 2]; n_nodes];
    for (at, node) in tree.nodes.iter().enumerate().rev() {
        if !is_known[node.input as usize] {
            shares[at] = [shares[at][0] - values[at * width], values[at * width]];
        }
        for (child, share) in node.children.into_iter().zip(shares[at]) {
            if !is_leaf(child) {
                shares[child as usize] = [share; 2];
            }
        }
    }
    let mut totals = vec![0.0; n_nodes];
    let of_output = |output: usize| {
        let total = |totals: &[f64], id: u32, share: f64| match is_leaf(id) {
            true => share * tree.values(output)[leaf_index(id)],
            false => totals[id as usize],
        };
        for (at, node) in tree.nodes.iter().enumerate() {
            let [left, right] =
                [0, 1].map(|side| total(&totals, node.children[side], shares[at][side]));
            values[at * width + output] = right - left;
            totals[at] = if is_known[node.input as usize] { left } else { left + right };
        }
        total(&totals, tree.root, 1.0)
    };
    (0..width).map(of_output).collect()
}

/// The background must be all the rows.
pub(super) fn partial(
    ensemble: &Ensemble,
    game: &Game,
    questions: &[(Vec<usize>, Known)],
    cancel: &Cancel,
) -> Result<Vec<Array2<f64>>> {
    let bins = Bins::new(ensemble, game.features, cancel)?;
    let trees: Vec<MarkedTree> = (ensemble.trees.par_iter())
        .filter(|tree| tree.feeds(&game.outputs))
        .map(|tree| MarkedTree::new(BinnedTree::new(tree, &bins, &game.outputs, 1.0)))
        .collect();
    readable_if(!trees.iter().any(|x| x.tree.shares_nodes()), "its trees have surrogate splits")?;

    let new_question = |(group, known): &(Vec<usize>, Known)| {
        let mut is_in_group = vec![false; bins.inputs.len()];
        for &feature in group.iter().filter(|&&feature| ensemble.used_features[feature]) {
            is_in_group[bins.input_of_feature[feature] as usize] = true;
        }
        let tests_group =
            |marked: &&MarkedTree| marked.tree.nodes.iter().any(|x| is_in_group[x.input as usize]);
        Question {
            trees: (trees.iter().filter(tests_group))
                .map(|marked| (marked, vec![0.0; marked.n_values()]))
                .collect(),
            is_known: is_in_group.iter().map(|&is_in| known.holds(is_in)).collect(),
            sums: Array2::zeros((game.outputs.len(), bins.n_rows)),
        }
    };
    let (mut block, mut tables) = (Block::default(), Tables::default());
    let mut for_blocks = |open: &mut [Question], job: &(dyn Fn(&mut Question, &Pass) + Sync)| {
        (0..bins.n_rows).step_by(ROWS).try_for_each(|first_row| {
            block.load_own(&bins, first_row..bins.n_rows.min(first_row + ROWS));
            tables.load(&bins, &block);
            let pass = Pass { bins: &bins, tables: &tables, first_row };
            (open.par_iter_mut().with_max_len(1))
                .try_for_each(|question| cancel.check().map(|()| job(question, &pass)))
        })
    };
    let n_values: usize = trees.iter().map(MarkedTree::n_values).sum();
    let mut answers = vec![];
    for questions in questions.chunks((MAX_NODE_VALUES / n_values.max(1)).max(2)) {
        let mut open: Vec<Question> = questions.par_iter().map(new_question).collect();
        for_blocks(&mut open, &|question, pass| count_background(question, pass, game.shares))?;
        open.par_iter_mut().for_each(|Question { is_known, trees, sums }| {
            let mut starts = vec![0.0; sums.nrows()];
            for (MarkedTree { tree, .. }, values) in trees {
                crate::add_to(&mut starts[tree.first_output..], &settle(tree, is_known, values));
            }
            *sums += &ndarray::aview1(&starts).insert_axis(ndarray::Axis(1));
        });
        for_blocks(&mut open, &add_changes)?;
        answers.extend(open.into_iter().map(|question| question.sums));
    }
    Ok(answers)
}
