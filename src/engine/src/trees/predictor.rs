//! Answers a batch by sending blocks of its rows through the kernels.

use std::ops::Range;

use rayon::prelude::*;

use super::binned::BinnedTree;
use super::bins::Bins;
use super::block::{Block, Layer};
use super::forks::Forks;
use super::masks::Masks;
use super::steps::StepProfile;
use super::Ensemble;
use crate::data::Table;
use crate::link::{Link, Response};
use crate::plan::Batch;
use crate::predictor::{Answers, Predictor, Profile};
use crate::{Cancel, Result};

/// The masks of all trees together.
const MASK_BYTES: usize = 64 << 20;
/// A block should stay in the second-level cache beside one tree.
const BLOCK_BYTES: usize = 512 << 10;
/// Bounds on a block's rows times draws.
const BLOCK_DRAWS: Range<usize> = 64..2048;

pub(crate) struct TreePredictor {
    pub(super) bins: Bins,
    pub(super) trees: Vec<BinnedTree>,
    masks: Vec<Option<Masks>>,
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
        let (trees, masks) = (ensemble.trees.par_iter())
            .filter(|tree| {
                tree.first_output < outputs.end && outputs.start < tree.first_output + tree.width
            })
            .map(|tree| {
                let binned = BinnedTree::new(tree, &bins, &outputs, scale);
                let masks = Masks::new(&binned, &bins, MASK_BYTES / ensemble.n_trees());
                cancel.check().map(|()| (binned, masks))
            })
            .collect::<Result<_>>()?;
        let lanes = |group: &Vec<usize>| {
            group.iter().map(|&feature| bins.lane_of_feature[feature]).collect()
        };
        let groups = groups.iter().map(lanes).collect();
        Ok(Self { bins, trees, masks, groups, unit: scale.recip(), response })
    }

    /// Cuts the rows into blocks whose rows were all drawn equally often.
    fn blocks<'a>(&self, drawn: &'a Drawn, n_groups: usize) -> Vec<&'a [u32]> {
        let draw_bytes = 4 * self.bins.lanes.len() + 8 * (n_groups + 1) * self.response.n_outputs();
        let for_balance = drawn.places.len() / (8 * rayon::current_num_threads());
        let block_draws =
            (BLOCK_BYTES / draw_bytes).min(for_balance).clamp(BLOCK_DRAWS.start, BLOCK_DRAWS.end);
        (drawn.rows.chunk_by(|&a, &b| drawn.of(a).len() == drawn.of(b).len()))
            .flat_map(|rows| rows.chunks(block_draws.div_ceil(drawn.of(rows[0]).len())))
            .collect()
    }

    fn add_trees(
        &self,
        layer: &Layer,
        block: &mut Block,
        forks: &mut Forks,
        cancel: &Cancel,
    ) -> Result<()> {
        for (tree, masks) in self.trees.iter().zip(&self.masks) {
            cancel.check()?;
            match masks {
                Some(masks) if !layer.has_wide_groups => masks.add_tree(tree, layer, block),
                _ => forks.add_tree(tree, layer, block),
            }
        }
        Ok(())
    }

    /// Writes a block's sums by slot, row, draw and output. The unpermuted sums are the last slot.
    fn unload(&self, block: &Block, layer: &Layer, sums: &mut [f64]) {
        let row_len = block.draws * block.n_outputs;
        let slot_len = block.n_rows * row_len;
        let slots = layer.slots.iter().copied().chain([sums.len() / slot_len - 1]);
        for (group, slot) in slots.enumerate() {
            for (row, sums) in
                sums[slot * slot_len..][..slot_len].chunks_exact_mut(row_len).enumerate()
            {
                let changes = &block.changes[(row * block.n_groups + group) * row_len..][..row_len];
                let own = block.sums[row * block.n_outputs..][..block.n_outputs].iter().cycle();
                for ((sum, change), own) in sums.iter_mut().zip(changes).zip(own) {
                    *sum = (own + change) as f64 * self.unit;
                }
            }
        }
    }
}

/// Where each frame row occurs in a batch.
struct Drawn {
    /// The rows that occur, the most frequent first.
    rows: Vec<u32>,
    /// Round and position, grouped by frame row.
    places: Vec<(u32, u32)>,
    starts: Vec<usize>,
}

impl Drawn {
    fn new(batch: &Batch) -> Self {
        let mut starts = vec![0; batch.frame.len() + 1];
        for &row in batch.rounds.iter().flat_map(|round| round.members.iter()) {
            starts[row as usize] += 1;
        }
        let mut rows: Vec<u32> =
            (0..batch.frame.len() as u32).filter(|&row| starts[row as usize] > 0).collect();
        rows.sort_by_key(|&row| std::cmp::Reverse(starts[row as usize]));
        for row in 1..starts.len() {
            starts[row] += starts[row - 1];
        }
        let mut places = vec![(0, 0); batch.rounds.len() * batch.sample_size()];
        for (index, round) in batch.rounds.iter().enumerate() {
            for (position, &row) in round.members.iter().enumerate() {
                starts[row as usize] -= 1;
                places[starts[row as usize]] = (index as u32, position as u32);
            }
        }
        Self { rows, places, starts }
    }

    #[inline]
    fn of(&self, row: u32) -> &[(u32, u32)] {
        &self.places[self.starts[row as usize]..self.starts[row as usize + 1]]
    }
}

impl Predictor for TreePredictor {
    fn answer<'a>(&'a self, batch: &'a Batch, cancel: &Cancel) -> Result<Box<dyn Answers + 'a>> {
        let (n_outputs, n_slots) = (self.response.n_outputs(), batch.groups.len() + 1);
        let groups = batch.groups.iter().map(|&group| self.groups[group].as_slice());
        let layers = Layer::split(groups, self.bins.lanes.len());
        let drawn = Drawn::new(batch);
        let blocks = self.blocks(&drawn, batch.groups.len());
        let sums = (blocks.par_iter().with_max_len(1))
            .map_init(<(Block, Forks)>::default, |(block, forks), rows| {
                let places: Vec<(u32, u32)> =
                    rows.iter().flat_map(|&row| drawn.of(row)).copied().collect();
                let draws = places.len() / rows.len();
                let mut sums = vec![0.0; n_slots * places.len() * n_outputs];
                for layer in &layers {
                    block.load(&self.bins, layer, rows, (draws, n_outputs), |slot, row, draw| {
                        let (round, position) = places[row * draws + draw];
                        batch.rounds[round as usize].donor_row(slot, position as usize)
                    });
                    self.add_trees(layer, block, forks, cancel)?;
                    self.unload(block, layer, &mut sums);
                }
                Ok(sums)
            })
            .collect::<Result<_>>()?;
        let mut homes = vec![vec![(0, 0); batch.sample_size()]; batch.rounds.len()];
        for (block, rows) in blocks.iter().enumerate() {
            for (at, &(round, position)) in rows.iter().flat_map(|&row| drawn.of(row)).enumerate() {
                homes[round as usize][position as usize] = (block as u32, at as u32);
            }
        }
        Ok(Box::new(BlockAnswers { sums, homes, n_slots, response: &self.response }))
    }

    fn profile(&self, group: usize) -> Box<dyn Profile + '_> {
        Box::new(StepProfile::new(self, &self.groups[group]))
    }
}

struct BlockAnswers<'a> {
    /// For each block, as [`TreePredictor::unload`] wrote them.
    sums: Vec<Vec<f64>>,
    /// For each round and position, the block and the place in each of its slots.
    homes: Vec<Vec<(u32, u32)>>,
    n_slots: usize,
    response: &'a Response,
}

impl Answers for BlockAnswers<'_> {
    fn width(&self) -> usize {
        self.response.width()
    }

    fn fill(&self, round: usize, slot: Option<usize>, out: &mut Vec<f64>) {
        let (slot, n_outputs) = (slot.unwrap_or(self.n_slots - 1), self.response.n_outputs());
        let slots: Vec<&[f64]> =
            self.sums.iter().map(|sums| &sums[slot * (sums.len() / self.n_slots)..]).collect();
        let homes = &self.homes[round];
        out.resize(homes.len() * n_outputs, 0.0);
        for output in 0..n_outputs {
            for (sum, &(block, at)) in out[output..].iter_mut().step_by(n_outputs).zip(homes) {
                *sum = slots[block as usize][at as usize * n_outputs + output];
            }
        }
        self.response.apply(out);
    }
}
