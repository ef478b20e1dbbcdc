//! Support vector machines.

mod outputs;
mod sums;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::outputs::{Coupling, Output, Sigmoid};
pub use self::sums::Kernel;
use self::sums::{Block, SumTree, Tile, LANES};
use super::link::Response;
use super::points::{self, PointModel, Variants};
use super::predictor::Predictor;
use super::Model;
use crate::data::{order_key, Table};
use crate::error::{readable_if, sound_if};
use crate::{Cancel, Result};

/// Bounds the running sums of one thread, which grow with the square of the number of classes.
const SUMS_AT_A_TIME: usize = 4096;

/// What one support vector adds to one decision value.
#[derive(Debug, Clone, Copy)]
pub struct Weight {
    pub vector: usize,
    pub decision: usize,
    pub value: f64,
}

/// A machine as its package keeps it. A decision value is a weighted sum of kernels less its
/// threshold. There is one for each pair of classes, in the order (0, 1), (0, 2), ..., (1, 2), ...
#[derive(Debug, Clone)]
pub struct Machine {
    pub kernel: Kernel,
    /// A feature is compared as `(value - centre) / scale`.
    pub centres: Vec<f64>,
    pub scales: Vec<f64>,
    /// The support vectors on that scale, row by row.
    pub vectors: Vec<f64>,
    pub weights: Vec<Weight>,
    pub thresholds: Vec<f64>,
    pub output: Output,
}

impl Machine {
    fn check(&self) -> Result<()> {
        let (width, n_decisions) = (self.centres.len(), self.thresholds.len());
        readable_if(width > 0 && !self.weights.is_empty(), "it has no support vectors")?;
        let is_known = |weight: &Weight| {
            weight.vector < self.vectors.len() / width && weight.decision < n_decisions
        };
        sound_if(
            self.scales.len() == width
                && self.vectors.len() % width == 0
                && self.weights.iter().all(is_known)
                && self.output.takes(n_decisions),
            "its support vectors, coefficients and classes do not fit together",
        )?;
        let mut numbers = (self.vectors.iter().chain(&self.centres).chain(&self.thresholds))
            .chain(self.weights.iter().map(|weight| &weight.value));
        readable_if(
            numbers.all(|x| x.is_finite()) && self.scales.iter().all(|x| x.is_normal()),
            "some of its coefficients are missing or infinite",
        )
    }

    /// With a linear kernel, one vector for each decision does the work of all.
    fn collapse(&mut self) {
        let width = self.centres.len();
        let mut normals = vec![0.0; self.thresholds.len() * width];
        for weight in &self.weights {
            let vector = &self.vectors[weight.vector * width..][..width];
            for (sum, value) in normals[weight.decision * width..].iter_mut().zip(vector) {
                *sum += weight.value * value;
            }
        }
        let own = |decision| Weight { vector: decision, decision, value: 1.0 };
        (self.vectors, self.weights) = (normals, (0..self.thresholds.len()).map(own).collect());
    }

    /// Holds each distinct vector once.
    fn blocks(&self) -> Vec<Block> {
        let (width, mut blocks, mut known) = (self.centres.len(), vec![], FxHashMap::default());
        let mut place = |vector: &[f64]| {
            let next = known.len();
            let key: Vec<u64> = vector.iter().map(|&value| order_key(value)).collect();
            let at = *known.entry(key).or_insert(next);
            if at == blocks.len() * LANES {
                blocks.push(Block { features: vec![Tile::default(); width], weights: vec![] });
            }
            for (tile, &value) in blocks[at / LANES].features.iter_mut().zip(vector) {
                tile.0[at % LANES] = value;
            }
            at
        };
        let places: Vec<usize> = self.vectors.chunks_exact(width).map(&mut place).collect();
        for &Weight { vector, decision, value } in &self.weights {
            let weights = &mut blocks[places[vector] / LANES].weights;
            let at = weights.iter().position(|known| known.0 == decision).unwrap_or_else(|| {
                weights.push((decision, Tile::default()));
                weights.len() - 1
            });
            weights[at].1 .0[places[vector] % LANES] += value;
        }
        blocks
    }
}

#[derive(Debug)]
pub struct Svm {
    tree: SumTree,
    blocks: Vec<Block>,
    centres: Vec<f64>,
    scales: Vec<f64>,
    thresholds: Vec<f64>,
    output: Output,
    used_features: Vec<bool>,
}

impl Svm {
    pub fn new(mut machine: Machine) -> Result<Self> {
        machine.check()?;
        if machine.kernel == Kernel::Linear {
            machine.collapse();
        }
        let blocks = machine.blocks();
        let Machine { kernel, centres, scales, thresholds, output, .. } = machine;
        let tree = SumTree::new(kernel, centres.len(), thresholds.len());
        let used_features = vec![true; centres.len()];
        Ok(Self { tree, blocks, centres, scales, thresholds, output, used_features })
    }
}

#[derive(Default)]
pub(super) struct Scratch {
    sums: sums::Scratch,
    decisions: Vec<f64>,
    coupling: Vec<f64>,
}

impl PointModel for Svm {
    type Scratch = Scratch;

    fn rescale(&self, feature: usize, value: f64) -> f64 {
        (value - self.centres[feature]) / self.scales[feature]
    }

    fn score(&self, row: &[f64], variants: &Variants, scratch: &mut Scratch, out: &mut Vec<f64>) {
        let Scratch { sums, decisions, coupling } = scratch;
        let at_a_time = SUMS_AT_A_TIME.div_ceil(self.thresholds.len());
        for first in (0..variants.len()).step_by(at_a_time) {
            let some = (first..variants.len()).take(at_a_time).map(|at| variants.get(at));
            self.tree.weigh(&self.blocks, row, some, sums, decisions);
            for decisions in decisions.chunks_exact_mut(self.thresholds.len()) {
                decisions.iter_mut().zip(&self.thresholds).for_each(|(sum, less)| *sum -= less);
                self.output.append(decisions, coupling, out);
            }
        }
    }
}

impl Model for Svm {
    fn used_features(&self) -> &[bool] {
        &self.used_features
    }

    fn n_outputs(&self) -> usize {
        self.output.width()
    }

    fn predict(&self, response: &Response, features: &Table, cancel: &Cancel) -> Result<Vec<f64>> {
        points::predict(self, response, features, cancel)
    }

    fn bind(
        self: Arc<Self>,
        response: Response,
        features: &Table,
        groups: Vec<Vec<usize>>,
        _last_bits_matter: bool,
        _cancel: &Cancel,
    ) -> Result<Box<dyn Predictor>> {
        Ok(points::bind(self, response, features, groups))
    }

    fn cost(&self) -> f64 {
        0.35 * (self.blocks.len() * LANES) as f64 + 50.0 * self.thresholds.len() as f64
    }

    fn batch_rows(&self) -> usize {
        points::BATCH_ROWS
    }
}
