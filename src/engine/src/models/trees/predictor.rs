//! Answers a batch by sending blocks of its rows through the kernels.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::arithmetic::Arithmetic;
use super::binned::BinnedTree;
use super::bins::Bins;
use super::block::{Block, Layer};
use super::flat::FlatTree;
use super::forks::Forks;
use super::ordered_sums::OrderedSums;
use super::row_set::ROWS;
use super::slices::Slices;
use super::step_answers::{self, StepAnswers, StepScratch};
use super::step_profile::StepProfile;
use super::sums::{FixedSums, Sums};
use super::Ensemble;
use crate::buffer_pool::BufferPool;
use crate::data::Table;
use crate::models::link::{Link, Response};
use crate::models::predictor::{Answers, Classes, Predictor, Profile};
use crate::plan::{parts, Batch};
use crate::{Cancel, Result};

/// Bounds a block's tables at 32 MB.
const MAX_SETS: usize = 1 << 17;

pub(super) struct TreePredictor {
    pub(super) bins: Bins,
    pub(super) trees: Vec<BinnedTree>,
    uses_slices: bool,
    /// The next batch usually has the same layer.
    last_pass: Mutex<Option<Arc<Pass>>>,
    pub(super) arithmetic: Arithmetic,
    /// For each output, what its sums start from.
    pub(super) starts: Vec<f64>,
    scratch: BufferPool<Scratch>,
    pub(super) step_scratch: BufferPool<StepScratch>,
    /// The inputs that each group moves.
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
        arithmetic: Arithmetic,
        cancel: &Cancel,
    ) -> Result<Self> {
        let bins = Bins::new(ensemble, features, cancel)?;
        let outputs = needed_outputs(&mut response);
        let scale = fixed_point_scale(ensemble);
        let trees: Vec<BinnedTree> = (ensemble.trees.par_iter())
            .filter(|tree| tree.feeds(&outputs))
            .map(|tree| cancel.check().map(|()| BinnedTree::new(tree, &bins, &outputs, scale)))
            .collect::<Result<_>>()?;
        let inputs = |group: &Vec<usize>| {
            group.iter().map(|&feature| bins.input_of_feature[feature]).collect()
        };
        let groups = groups.iter().map(inputs).collect();
        let (uses_slices, scratch) = (suits_slices(&bins, trees.len()), BufferPool::default());
        let starts = arithmetic.take_starts(&mut response);
        Ok(Self {
            bins,
            trees,
            uses_slices,
            last_pass: Mutex::default(),
            arithmetic,
            starts,
            scratch,
            step_scratch: BufferPool::default(),
            groups,
            unit: scale.recip(),
            response,
        })
    }

    /// Sends the batch's rows `range`, counted through its rounds, down every tree.
    fn block_sums<S: Sums>(
        &self,
        batch: &Batch,
        pass: &Pass,
        range: Range<usize>,
        Scratch { block, forks, slices }: &mut Scratch,
        cancel: &Cancel,
    ) -> Result<S> {
        let Pass { layer, flat_trees } = pass;
        let mut sums = S::new(layer.shuffles.len(), &self.starts, self.unit);
        block.load(&self.bins, layer, range.len(), &|shuffle, rows| {
            batch.sources(shuffle, range.clone(), rows)
        });
        if flat_trees.iter().any(Option::is_some) {
            slices.load(&self.bins, block);
        }
        for (tree, flat_tree) in self.trees.iter().zip(flat_trees) {
            cancel.check()?;
            match flat_tree {
                Some(flat_tree) => slices.add_tree(tree, flat_tree, &mut sums),
                None => forks.add_tree(tree, layer, block, &mut sums),
            }
        }
        sums.finish();
        Ok(sums)
    }

    /// The answers from each row's steps, if the batch allows it and its blocks' size `pays`.
    pub(super) fn answer_by_steps(
        &self,
        batch: &Batch,
        pays: impl Fn(&[BinnedTree], &Batch, usize) -> bool,
        cancel: &Cancel,
    ) -> Option<Result<StepAnswers<'_>>> {
        let groups: Vec<_> = batch.groups.iter().map(|&group| &self.groups[group][..]).collect();
        let block_rows = step_answers::block_rows(&self.bins, batch, &groups).filter(|&rows| {
            self.arithmetic == Arithmetic::Exact && pays(&self.trees, batch, rows)
        })?;
        let (layers, _) = Layer::split(groups.into_iter(), self.bins.inputs.len());
        let pass = <[Layer; 1]>::try_from(layers).ok().map(|[layer]| self.pass_for(layer))?;
        let flat_trees: Vec<_> =
            pass.flat_trees.iter().map(Option::as_ref).collect::<Option<_>>()?;
        Some(StepAnswers::new(self, batch, &pass.layer, &flat_trees, block_rows, cancel))
    }

    fn pass_for(&self, layer: Layer) -> Arc<Pass> {
        let last = || self.last_pass.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pass) = last().clone().filter(|pass| pass.layer == layer) {
            return pass;
        }
        let flatten = |tree| self.uses_slices.then(|| FlatTree::new(tree, &self.bins, &layer))?;
        let flat_trees = self.trees.par_iter().map(flatten).collect();
        last().insert(Arc::new(Pass { layer, flat_trees })).clone()
    }

    fn answer_with<S: Sums>(&self, batch: &Batch, cancel: &Cancel) -> Result<BlockAnswers<'_, S>> {
        let groups = batch.groups.iter().map(|&group| self.groups[group].as_slice());
        let (layers, homes) = Layer::split(groups, self.bins.inputs.len());
        let n_rows = batch.rounds.len() * batch.sample_size();
        let of_layer = |layer: Layer| {
            let (pass, starts) = (self.pass_for(layer), (0..n_rows).into_par_iter().step_by(ROWS));
            starts
                .with_max_len(1)
                .map(|start| {
                    self.scratch.with(|scratch| {
                        self.block_sums(
                            batch,
                            &pass,
                            start..n_rows.min(start + ROWS),
                            scratch,
                            cancel,
                        )
                    })
                })
                .collect()
        };
        let sums = layers.into_iter().map(of_layer).collect::<Result<_>>()?;
        Ok(BlockAnswers { response: &self.response, sums, homes, sample_size: batch.sample_size() })
    }

    #[cfg(test)]
    pub(super) fn with_kernel(self, uses_slices: bool) -> Self {
        Self { uses_slices, ..self }
    }
}

/// Whether the trees' work outweighs the tables that `slices` makes for each block.
fn suits_slices(bins: &Bins, n_trees: usize) -> bool {
    let n_sets: usize = bins.inputs.iter().map(|input| input.n_bins().min(ROWS)).sum();
    bins.below_all() <= 8 * ROWS * n_trees && n_sets <= MAX_SETS
}

/// One layer's way through the trees.
struct Pass {
    layer: Layer,
    /// For each tree that the `slices` kernel takes.
    flat_trees: Vec<Option<FlatTree>>,
}

#[derive(Default)]
struct Scratch {
    block: Block,
    forks: Forks,
    slices: Slices,
}

impl Predictor for TreePredictor {
    fn answer<'a>(&'a self, batch: &'a Batch, cancel: &Cancel) -> Result<Box<dyn Answers + 'a>> {
        if let Some(answers) = self.answer_by_steps(batch, step_answers::pays, cancel) {
            return Ok(Box::new(answers?));
        }
        Ok(match self.arithmetic {
            Arithmetic::Exact => Box::new(self.answer_with::<FixedSums>(batch, cancel)?),
            Arithmetic::Double => Box::new(self.answer_with::<OrderedSums<f64>>(batch, cancel)?),
            Arithmetic::Single => Box::new(self.answer_with::<OrderedSums<f32>>(batch, cancel)?),
        })
    }

    fn donors(&self, group: usize) -> Classes {
        Classes::by_key::<Vec<u32>>(self.bins.n_rows, |row| {
            let bin = |&input: &u32| self.bins.inputs[input as usize].of_row.get(row);
            self.groups[group].iter().map(bin).collect()
        })
    }

    fn profile(&self, group: usize, donors: Classes) -> Box<dyn Profile + '_> {
        Box::new(StepProfile::new(self, &self.groups[group], donors))
    }
}

struct BlockAnswers<'a, S> {
    response: &'a Response,
    /// By layer and block.
    sums: Vec<Vec<S>>,
    /// For each shuffle of the batch, its layer and its index there.
    homes: Vec<(usize, usize)>,
    sample_size: usize,
}

impl<S: Sums> Answers for BlockAnswers<'_, S> {
    fn width(&self) -> usize {
        self.response.width()
    }

    fn fill(&self, round: usize, shuffle: Option<usize>, out: &mut Vec<f64>) {
        let (layer, shuffle) = shuffle.map(|shuffle| self.homes[shuffle]).unzip();
        let n_outputs = self.response.n_outputs();
        out.resize(self.sample_size * n_outputs, 0.0);
        let mut unfilled = out.as_mut_slice();
        for (block, rows) in parts(round * self.sample_size..(round + 1) * self.sample_size, ROWS) {
            let part;
            (part, unfilled) = unfilled.split_at_mut(rows.len() * n_outputs);
            for output in 0..n_outputs {
                let sums = self.sums[layer.unwrap_or(0)][block].read(shuffle, output);
                part.chunks_exact_mut(n_outputs)
                    .zip(&sums[rows.clone()])
                    .for_each(|(out, &sum)| out[output] = sum);
            }
        }
        self.response.apply(out);
    }
}
