//! The sums of a block's rows as step functions of their donors, which answer every round by a
//! look-up. A row has a step only for each bin that one of its donors has.
//!
//! Unlike [`super::step_profile`], one walk of a tree serves all groups. For that, each group must
//! move one input at most, no tree may share nodes, and the sums must be in fixed point.

use std::ops::Range;

use rayon::prelude::*;

use super::binned::BinnedTree;
use super::bins::Bins;
use super::block::{Block, Layer};
use super::detours::{Detour, Detours, MAX_SHUFFLES};
use super::flat::FlatTree;
use super::row_set::ROWS;
use super::slices::Slices;
use super::sums::Column;
use super::TreePredictor;
use crate::kernel::{accumulate, totals_before};
use crate::models::link::Response;
use crate::models::predictor::Answers;
use crate::plan::Batch;
use crate::{Cancel, Result};

/// A row's steps are numbered by a byte.
const MAX_ROUNDS: usize = u8::MAX as usize;

/// Bounds the bytes that all threads spend on those numbers.
const MAX_NUMBERS: usize = 1 << 26;

/// In rounds of a full block through the other kernels: the cost of walking the trees once, and
/// that of adding a full block's detours.
const WALK_COST: usize = 5;
const DETOURS_COST: usize = 8;

/// The nodes that a block goes through in the time that it takes to look up one shuffle's sums.
const LOOK_UP_NODES: usize = 500;

#[derive(Default)]
pub(super) struct RowSteps {
    n_rows: usize,
    /// By shuffle: its first step. One more step than it needs takes the end of its last bin.
    first_steps: Vec<usize>,
    n_steps: usize,
    /// By bin and row: how many of the row's steps for that shuffle are for lower bins. Each input
    /// has one bin more, so a bin is at its number through all inputs plus its `input_of` shuffle.
    numbers: Vec<u8>,
    input_of: Vec<usize>,
    /// By output, row and step: how much the sum is above that of the step before.
    rises: Vec<i64>,
    /// By output: the rows' own sums.
    own: Vec<Column<i64>>,
    changes: Vec<Change>,
}

/// In a range of a row's steps, the second leaf takes the place of the first.
#[derive(Clone, Copy, Default)]
struct Change {
    steps: [u32; 2],
    leaves: [u16; 2],
}

/// The input that a shuffle moves, and its donors' bins by round and row.
type Donors = Option<(usize, Vec<u32>)>;

impl RowSteps {
    fn load(&mut self, bins: &Bins, donors: &[Donors], n_rows: usize, n_outputs: usize) {
        let n_steps = |donors: &Donors| match donors {
            Some((input, of_rows)) => 1 + bins.inputs[*input].n_bins().min(of_rows.len() / n_rows),
            None => 0,
        };
        self.first_steps = totals_before(donors.iter().map(n_steps));
        self.input_of =
            donors.iter().map(|donors| donors.as_ref().map_or(0, |donors| donors.0)).collect();
        (self.n_rows, self.n_steps) = (n_rows, donors.iter().map(n_steps).sum());
        fill(&mut self.numbers, (bins.below_all() + bins.inputs.len()) * n_rows, 0);
        fill(&mut self.rises, n_outputs * n_rows * self.n_steps, 0);
        fill(&mut self.own, n_outputs, [0; ROWS]);
        for (input, of_rows) in donors.iter().flatten() {
            let numbers = &mut self.numbers[(bins.first_bins[*input] + input) * n_rows..];
            for (row, &bin) in of_rows.chunks_exact(n_rows).flat_map(|bins| bins.iter().enumerate())
            {
                numbers[(bin as usize + 1) * n_rows + row] = 1;
            }
            accumulate(&mut numbers[..(bins.inputs[*input].n_bins() + 1) * n_rows], n_rows);
        }
    }

    /// Its loops are short and do not branch, so that their many cache misses overlap.
    fn add_tree(&mut self, tree: &BinnedTree, own_leaves: &Column<u16>, detours: &[Detour]) {
        let (n_rows, n_steps) = (self.n_rows, self.n_steps);
        crate::grow(&mut self.changes, detours.len());
        let (changes, numbers, mut kept) = (&mut self.changes[..], &self.numbers[..], 0);
        for &Detour { row, shuffle, leaf, bins: [start, end] } in detours {
            let (row, shuffle) = (usize::from(row) % ROWS, usize::from(shuffle));
            let (first, input) =
                (row * n_steps + self.first_steps[shuffle], self.input_of[shuffle]);
            let step =
                |bin: u32| first as u32 + u32::from(numbers[(bin as usize + input) * n_rows + row]);
            let change =
                Change { steps: [step(start), step(end)], leaves: [own_leaves[row], leaf] };
            changes[kept] = change;
            kept += usize::from((change.steps[0] != change.steps[1]) & (leaf != own_leaves[row]));
        }
        for (at, output) in (0..tree.width).zip(tree.first_output..) {
            let (values, rises) =
                (tree.fixed_values(at), &mut self.rises[output * n_rows * n_steps..]);
            for (sum, &leaf) in self.own[output].iter_mut().zip(own_leaves) {
                *sum += values[usize::from(leaf)];
            }
            for &Change { steps: [up, down], leaves: [own, other] } in &changes[..kept] {
                let change = values[usize::from(other)] - values[usize::from(own)];
                // A rise may overflow, but the sums that it leads to do not.
                rises[up as usize] = rises[up as usize].wrapping_add(change);
                rises[down as usize] = rises[down as usize].wrapping_sub(change);
            }
        }
    }

    /// The sums by row and output: the rows' own, and then those for each shuffle and round.
    fn sums(&mut self, bins: &Bins, donors: &[Donors], n_rounds: usize, unit: f64) -> Vec<f64> {
        let (n_rows, n_steps, n_outputs) = (self.n_rows, self.n_steps, self.own.len());
        // Each shuffle's rises cancel, so one running total serves all.
        self.rises.iter_mut().fold(0, |before, rise| {
            *rise = rise.wrapping_add(before);
            *rise
        });
        let mut sums = vec![0.0; (1 + donors.len() * n_rounds) * n_rows * n_outputs];
        for (output, own) in self.own.iter().enumerate() {
            let rises = &self.rises[output * n_rows * n_steps..];
            let mut put = |column: usize, row: usize, change: i64| {
                sums[(column * n_rows + row) * n_outputs + output] =
                    (own[row] + change) as f64 * unit;
            };
            (0..n_rows).for_each(|row| put(0, row, 0));
            for (shuffle, donors) in donors.iter().enumerate() {
                for (round, row) in
                    (0..n_rounds).flat_map(|round| (0..n_rows).map(move |row| (round, row)))
                {
                    let change = donors.as_ref().map_or(0, |(input, of_rows)| {
                        let bin = bins.first_bins[*input]
                            + input
                            + of_rows[round * n_rows + row] as usize;
                        let number = usize::from(self.numbers[bin * n_rows + row]);
                        rises[row * n_steps + self.first_steps[shuffle] + number]
                    });
                    put(1 + shuffle * n_rounds + round, row, change);
                }
            }
        }
        sums
    }
}

fn fill<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) {
    buffer.clear();
    buffer.resize(len, value);
}

/// The rows in each block, if steps can answer `batch`, whose shuffles move the `groups` of inputs.
pub(super) fn block_rows(bins: &Bins, batch: &Batch, groups: &[&[u32]]) -> Option<usize> {
    let is_possible = groups.len() <= MAX_SHUFFLES
        && groups.iter().all(|inputs| inputs.len() <= 1)
        && batch.rounds.len() <= MAX_ROUNDS
        && batch.rounds.iter().all(|round| *round.members == *batch.frame)
        && batch.frame.len() == bins.n_rows
        && batch.frame.last() == Some(&(bins.n_rows as u32 - 1));
    is_possible.then(|| {
        let threads = rayon::current_num_threads();
        let most =
            (MAX_NUMBERS / threads / (bins.below_all() + bins.inputs.len() + 1)).clamp(1, ROWS);
        bins.n_rows.div_ceil(bins.n_rows.div_ceil(most).next_multiple_of(threads))
    })
}

/// Whether steps are faster than sending each round through the trees. The sums are the same.
pub(super) fn pays(trees: &[BinnedTree], batch: &Batch, block_rows: usize) -> bool {
    let n_nodes = || trees.iter().map(|tree| tree.nodes.len()).sum::<usize>();
    batch.rounds.len() > WALK_COST * ROWS / block_rows + DETOURS_COST
        && n_nodes() > LOOK_UP_NODES * batch.groups.len()
}

#[derive(Default)]
pub(super) struct StepScratch {
    block: Block,
    slices: Slices,
    steps: RowSteps,
}

pub(super) struct StepAnswers<'a> {
    response: &'a Response,
    /// For each block, its number of rows and its [`RowSteps::sums`].
    blocks: Vec<(usize, Vec<f64>)>,
    n_rounds: usize,
}

impl<'a> StepAnswers<'a> {
    /// `layer` must hold all the batch's shuffles.
    pub fn new(
        predictor: &'a TreePredictor,
        batch: &Batch,
        layer: &Layer,
        flat_trees: &[&FlatTree],
        block_rows: usize,
        cancel: &Cancel,
    ) -> Result<Self> {
        let TreePredictor { bins, trees, response, unit, step_scratch, .. } = predictor;
        let answer = |rows: Range<usize>,
                      StepScratch { block, slices, steps }: &mut StepScratch| {
            let mut donors: Vec<Donors> = vec![None; layer.shuffles.len()];
            for (input, &shuffle) in layer.shuffle_of_input.iter().enumerate() {
                let Some(donors) = donors.get_mut(shuffle as usize) else { continue };
                let (_, of_rows) = donors.insert((input, vec![]));
                for round in &batch.rounds {
                    bins.inputs[input]
                        .of_row
                        .gather(&round.donors[shuffle as usize][rows.clone()], of_rows);
                }
            }
            block.load_own(bins, rows.clone());
            slices.load(bins, block);
            steps.load(bins, &donors, rows.len(), response.n_outputs());
            let (mut detours, mut found) = (Detours::new(bins, layer), vec![]);
            for (tree, flat_tree) in trees.iter().zip(flat_trees) {
                cancel.check()?;
                let own_leaves = *slices.own_leaves(flat_tree);
                detours.find(tree, &slices.tables, &mut found);
                steps.add_tree(tree, &own_leaves, &found);
            }
            Ok((rows.len(), steps.sums(bins, &donors, batch.rounds.len(), *unit)))
        };
        let starts = (0..bins.n_rows).into_par_iter().step_by(block_rows).with_max_len(1);
        let blocks = starts.map(|start| {
            step_scratch.with(|scratch| answer(start..bins.n_rows.min(start + block_rows), scratch))
        });
        Ok(Self { response, blocks: blocks.collect::<Result<_>>()?, n_rounds: batch.rounds.len() })
    }
}

impl Answers for StepAnswers<'_> {
    fn width(&self) -> usize {
        self.response.width()
    }

    fn fill(&self, round: usize, shuffle: Option<usize>, out: &mut Vec<f64>) {
        let at = shuffle.map_or(0, |shuffle| 1 + shuffle * self.n_rounds + round);
        out.clear();
        for (n_rows, sums) in &self.blocks {
            let len = n_rows * self.response.n_outputs();
            out.extend(&sums[at * len..][..len]);
        }
        self.response.apply(out);
    }
}
