//! Answers a batch by sending blocks of its rows through the kernels.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::binned::BinnedTree;
use super::bins::Bins;
use super::block::{Block, Layer, Sums};
use super::forks::{self, Forks};
use super::row_set;
use super::slices::Slices;
use super::steps::StepProfile;
use super::Ensemble;
use crate::data::Table;
use crate::link::{Link, Response};
use crate::plan::{parts, Batch};
use crate::predictor::{Answers, Predictor, Profile};
use crate::{Cancel, Result};

/// In larger trees, on average, the rows of a block have too few nodes in common.
const MAX_SLICED_NODES: usize = 20_000;
/// Bounds a block's tables at 16 MB.
const MAX_SETS: usize = 1 << 17;

pub(crate) struct TreePredictor {
    pub(super) bins: Bins,
    pub(super) trees: Vec<BinnedTree>,
    uses_slices: bool,
    /// Buffers that no thread is using.
    scratch: Mutex<Vec<Scratch>>,
    /// The lanes that each group moves.
    groups: Vec<Vec<u32>>,
    /// What one unit of the fixed-point sums is worth.
    pub(super) unit: f64,
    pub(super) response: Response,
}

/// Narrows `response` to the outputs that its predictions need, and returns those.
fn needed_outputs(response: &mut Response) -> Range<usize> {
    match response.columns[..] {
        [column] if response.link != Link::Softmax => {
            (response.offsets, response.columns) = (vec![response.offsets[column]], vec![0]);
            column..column + 1
        }
        _ => 0..response.n_outputs(),
    }
}

/// The largest power of two by which no sum or difference of sums overflows.
fn fixed_point_scale(ensemble: &Ensemble) -> f64 {
    let largest =
        |values: &[f64]| values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let bound: f64 = ensemble.trees.iter().map(|tree| largest(&tree.values)).sum();
    2f64.powi(61 - bound.log2().ceil().clamp(-900.0, 1100.0) as i32)
}

impl TreePredictor {
    pub fn new(
        ensemble: &Ensemble,
        mut response: Response,
        features: &Table,
        groups: Vec<Vec<usize>>,
        cancel: &Cancel,
    ) -> Result<Self> {
        let bins = Bins::new(ensemble, features, cancel)?;
        let outputs = needed_outputs(&mut response);
        let scale = fixed_point_scale(ensemble);
        let trees: Vec<BinnedTree> = (ensemble.trees.par_iter())
            .filter(|tree| {
                tree.first_output < outputs.end && outputs.start < tree.first_output + tree.width
            })
            .map(|tree| cancel.check().map(|()| BinnedTree::new(tree, &bins, &outputs, scale)))
            .collect::<Result<_>>()?;
        let lanes = |group: &Vec<usize>| {
            group.iter().map(|&feature| bins.lane_of_feature[feature]).collect()
        };
        let groups = groups.iter().map(lanes).collect();
        let (uses_slices, scratch) = (suits_slices(&bins, &trees), Mutex::default());
        Ok(Self { bins, trees, uses_slices, scratch, groups, unit: scale.recip(), response })
    }

    /// Sends the batch's rows `range`, counted through its rounds, down every tree.
    fn block_sums(
        &self,
        batch: &Batch,
        layers: &[Layer],
        range: Range<usize>,
        scratch: &mut Scratch,
        cancel: &Cancel,
    ) -> Result<Sums> {
        let Scratch { block, forks, slices } = scratch;
        let mut sums = Sums::new(range.len(), batch.groups.len(), self.response.n_outputs());
        for layer in layers {
            sums.own.fill(0);
            block.load(&self.bins, layer, range.len(), &|slot, rows| {
                batch.sources(slot, range.clone(), rows)
            });
            if self.uses_slices {
                slices.load(&self.bins, block);
            }
            for tree in &self.trees {
                cancel.check()?;
                if self.uses_slices {
                    slices.add_tree(tree, layer, &mut sums);
                } else {
                    forks.add_tree(tree, layer, block, &mut sums);
                }
            }
        }
        Ok(sums)
    }

    #[cfg(test)]
    pub(super) fn with_slices(self, uses_slices: bool) -> Self {
        Self { uses_slices, ..self }
    }
}

/// Whether slices beat forks: the trees are not huge, and their work outweighs a block's tables.
fn suits_slices(bins: &Bins, trees: &[BinnedTree]) -> bool {
    let n_nodes: usize = trees.iter().map(|tree| tree.nodes.len()).sum();
    let n_bins: usize = bins.lanes.iter().map(|lane| lane.n_bins()).sum();
    let n_sets: usize = bins.lanes.iter().map(|lane| lane.n_bins().min(row_set::ROWS)).sum();
    n_nodes <= MAX_SLICED_NODES * trees.len()
        && n_bins <= 4 * row_set::ROWS * trees.len()
        && n_sets <= MAX_SETS
}

#[derive(Default)]
struct Scratch {
    block: Block,
    forks: Forks,
    slices: Slices,
}

impl Predictor for TreePredictor {
    fn answer<'a>(&'a self, batch: &'a Batch, cancel: &Cancel) -> Result<Box<dyn Answers + 'a>> {
        let groups = batch.groups.iter().map(|&group| self.groups[group].as_slice());
        let layers = Layer::split(groups, self.bins.lanes.len());
        let n_rows = batch.rounds.len() * batch.sample_size();
        let most = if self.uses_slices { row_set::ROWS } else { forks::ROWS };
        let block_rows =
            n_rows.div_ceil(n_rows.div_ceil(most).next_multiple_of(rayon::current_num_threads()));
        let blocks =
            (0..n_rows.div_ceil(block_rows)).into_par_iter().with_max_len(1).map(|block| {
                let range = block * block_rows..n_rows.min((block + 1) * block_rows);
                let spares = || self.scratch.lock().unwrap_or_else(PoisonError::into_inner);
                let mut scratch = spares().pop().unwrap_or_default();
                let sums = self.block_sums(batch, &layers, range, &mut scratch, cancel);
                spares().push(scratch);
                sums
            });
        let blocks = blocks.collect::<Result<_>>()?;
        Ok(Box::new(BlockAnswers {
            predictor: self,
            blocks,
            block_rows,
            sample_size: batch.sample_size(),
        }))
    }

    fn profile(&self, group: usize) -> Box<dyn Profile + '_> {
        Box::new(StepProfile::new(self, &self.groups[group]))
    }
}

struct BlockAnswers<'a> {
    predictor: &'a TreePredictor,
    blocks: Vec<Sums>,
    block_rows: usize,
    sample_size: usize,
}

impl Answers for BlockAnswers<'_> {
    fn width(&self) -> usize {
        self.predictor.response.width()
    }

    fn fill(&self, round: usize, slot: Option<usize>, out: &mut Vec<f64>) {
        let TreePredictor { response, unit, .. } = self.predictor;
        let n_outputs = response.n_outputs();
        out.resize(self.sample_size * n_outputs, 0.0);
        let mut filled = 0;
        for (block, rows) in
            parts(round * self.sample_size..(round + 1) * self.sample_size, self.block_rows)
        {
            let Sums { own, changes, n_rows } = &self.blocks[block];
            for output in 0..n_outputs {
                let first = output * n_rows + rows.start;
                let cells =
                    out[filled..].chunks_exact_mut(n_outputs).zip(&own[first..][..rows.len()]);
                match slot.map(|slot| &changes[slot * own.len() + first..]) {
                    None => cells.for_each(|(out, &sum)| out[output] = sum as f64 * unit),
                    Some(changes) => cells.zip(changes).for_each(|((out, sum), change)| {
                        out[output] = (sum + change) as f64 * unit
                    }),
                }
            }
            filled += rows.len() * n_outputs;
        }
        response.apply(out);
    }
}
