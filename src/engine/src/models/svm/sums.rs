//! Weighted sums of kernels, for a row and its variants.
//!
//! The terms of a squared distance or a dot product are added in a fixed binary tree. A variant
//! redoes only the paths from its changed terms to the root, which gives the very bits that its
//! values would give from scratch. Taking a term out of a total would not.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use crate::kernel::{array_of, exp2, grow, keep_outer_loop};
use crate::models::points::Change;

/// SIMD lanes: enough independent values to hide the latency of vector instructions.
pub(super) const LANES: usize = 32;

/// The lanes of a running sum.
const SUM_LANES: usize = LANES / 4;

/// One number for each of some support vectors.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Tile(pub [f64; LANES]);

impl Tile {
    #[inline(always)]
    fn map(mut self, change: impl Fn(f64) -> f64) -> Self {
        for x in &mut self.0 {
            *x = change(*x);
        }
        self
    }

    #[inline(always)]
    fn plus(&self, other: &Self) -> Self {
        Self(array_of(|lane| self.0[lane] + other.0[lane]))
    }

    #[inline(always)]
    fn times(&self, other: &Self) -> Self {
        Self(array_of(|lane| self.0[lane] * other.0[lane]))
    }
}

/// Below, `d` is the distance between a row and a support vector, and `p` their dot product.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kernel {
    /// `p`
    Linear,
    /// `(gamma p + offset)^degree`
    Polynomial { gamma: f64, offset: f64, degree: u32 },
    /// `tanh(gamma p + offset)`
    Tanh { gamma: f64, offset: f64 },
    /// `exp(-gamma d^2)`
    Radial { gamma: f64 },
    /// `exp(-gamma d)`, with `d^2` rounded to nine decimals as kernlab does.
    Laplace { gamma: f64 },
}

impl Kernel {
    #[inline(always)]
    fn apply(self, tile: Tile) -> Tile {
        match self {
            Self::Linear => tile,
            Self::Polynomial { gamma, offset, mut degree } => {
                let (mut base, mut power) = (tile.map(|x| gamma * x + offset), Tile([1.0; LANES]));
                while degree > 0 {
                    if degree % 2 == 1 {
                        power = power.times(&base);
                    }
                    (base, degree) = (base.times(&base), degree / 2);
                }
                power
            }
            Self::Tanh { gamma, offset } => {
                tile.map(|x| 1.0 - 2.0 / (exp2(2.0 * LOG2_E * (gamma * x + offset)) + 1.0))
            }
            Self::Radial { gamma } => tile.map(|x| exp2(-gamma * LOG2_E * x)),
            Self::Laplace { gamma } => {
                tile.map(|x| exp2(-gamma * LOG2_E * ((x * 1e9).round_ties_even() * 1e-9).sqrt()))
            }
        }
    }
}

/// A tile's worth of support vectors.
#[derive(Debug)]
pub(super) struct Block {
    pub features: Vec<Tile>,
    /// For each decision that any of them enters.
    pub weights: Vec<(usize, Tile)>,
}

/// One changed term, and the way up from it.
struct Climb {
    change: Change,
    /// The part of [`Scratch::siblings`] to add.
    siblings: Range<usize>,
    /// The spare node that keeps the result for a later climb, unless this one reaches the root.
    parks_at: Option<usize>,
}

#[derive(Default)]
pub(super) struct Scratch {
    nodes: Vec<Tile>,
    climbs: Vec<Climb>,
    siblings: Vec<usize>,
    sums: Vec<[f64; SUM_LANES]>,
}

/// The nodes are the terms, then the inner nodes by where they split, then some spare ones.
#[derive(Debug)]
pub(super) struct SumTree {
    kernel: Kernel,
    n_features: usize,
    n_decisions: usize,
    /// Each inner node and its children, from the bottom up.
    merges: Vec<[usize; 3]>,
}

fn halves(features: &Range<usize>) -> [Range<usize>; 2] {
    let middle = (features.start + features.end) / 2;
    [features.start..middle, middle..features.end]
}

impl SumTree {
    pub fn new(kernel: Kernel, n_features: usize, n_decisions: usize) -> Self {
        let mut tree = Self { kernel, n_features, n_decisions, merges: vec![] };
        tree.list_merges(0..n_features);
        tree
    }

    fn node(&self, features: &Range<usize>) -> usize {
        match features.len() {
            1 => features.start,
            _ => self.n_features + halves(features)[1].start,
        }
    }

    fn list_merges(&mut self, features: Range<usize>) {
        if features.len() > 1 {
            let [left, right] = halves(&features);
            let merge = [&features, &left, &right].map(|part| self.node(part));
            self.list_merges(left);
            self.list_merges(right);
            self.merges.push(merge);
        }
    }

    /// Lists the climbs that give the sum over `features`, which hold all the `changes`.
    fn plan(&self, features: Range<usize>, changes: &[Change], spare: usize, to: &mut Scratch) {
        if features.len() == 1 {
            let siblings = to.siblings.len()..to.siblings.len();
            return to.climbs.push(Climb { change: changes[0], siblings, parks_at: None });
        }
        let [left, right] = halves(&features);
        let (in_left, in_right) =
            changes.split_at(changes.partition_point(|change| change.feature < left.end));
        let sibling = if in_right.is_empty() {
            self.plan(left, changes, spare, to);
            self.node(&right)
        } else if in_left.is_empty() {
            self.plan(right, changes, spare, to);
            self.node(&left)
        } else {
            self.plan(left, in_left, spare, to);
            let last = to.climbs.len() - 1;
            to.climbs[last].parks_at = Some(spare);
            self.plan(right, in_right, spare + 1, to);
            spare
        };
        to.siblings.push(sibling);
        let last = to.climbs.len() - 1;
        to.climbs[last].siblings.end += 1;
    }

    /// Replaces `out` by each variant's weighted sum for each decision.
    pub fn weigh<'a>(
        &self,
        blocks: &[Block],
        row: &[f64],
        variants: impl Iterator<Item = &'a [Change]>,
        scratch: &mut Scratch,
        out: &mut Vec<f64>,
    ) {
        scratch.climbs.clear();
        scratch.siblings.clear();
        scratch.sums.clear();
        let (first_spare, no_change) =
            (2 * self.n_features, [Change { feature: 0, value: row[0] }]);
        grow(&mut scratch.nodes, first_spare + self.n_features.ilog2() as usize + 1);
        for changes in variants {
            let changes = if changes.is_empty() { &no_change } else { changes };
            self.plan(0..self.n_features, changes, first_spare, scratch);
            scratch.sums.resize(scratch.sums.len() + self.n_decisions, [0.0; SUM_LANES]);
        }
        add_blocks(self, blocks, row, scratch);
        out.clear();
        out.extend(scratch.sums.iter().map(|lanes| lanes.iter().sum::<f64>()));
    }
}

#[inline(always)]
fn terms<const IS_DISTANCE: bool>(value: f64, vectors: &Tile) -> Tile {
    vectors.map(|x| if IS_DISTANCE { (value - x) * (value - x) } else { value * x })
}

#[inline(always)]
fn add_block<const IS_DISTANCE: bool>(
    tree: &SumTree,
    kernel: Kernel,
    block: &Block,
    row: &[f64],
    Scratch { nodes, climbs, siblings, sums }: &mut Scratch,
) {
    let (nodes, features, sums) = (&mut nodes[..], &block.features[..], &mut sums[..]);
    for (feature, &value) in row.iter().enumerate() {
        keep_outer_loop();
        nodes[feature] = terms::<IS_DISTANCE>(value, &features[feature]);
    }
    for &[parent, left, right] in &tree.merges {
        nodes[parent] = nodes[left].plus(&nodes[right]);
    }
    let mut first_sum = 0;
    for Climb { change, siblings: way, parks_at } in climbs.iter() {
        let mut total = terms::<IS_DISTANCE>(change.value, &features[change.feature]);
        for &sibling in &siblings[way.clone()] {
            total = total.plus(&nodes[sibling]);
        }
        if let Some(spare) = *parks_at {
            nodes[spare] = total;
            continue;
        }
        let kernels = kernel.apply(total);
        for (decision, weights) in &block.weights {
            let (Tile(terms), sum) = (kernels.times(weights), &mut sums[first_sum + decision]);
            let half: [f64; LANES / 2] = array_of(|lane| terms[lane] + terms[lane + LANES / 2]);
            *sum = array_of(|lane| sum[lane] + (half[lane] + half[lane + SUM_LANES]));
        }
        first_sum += tree.n_decisions;
    }
}

crate::vectorised! {
    fn add_blocks(tree: &SumTree, blocks: &[Block], row: &[f64], scratch: &mut Scratch) {
        for block in blocks {
            match tree.kernel {
                // The usual kernel gets a loop of its own.
                Kernel::Radial { gamma } => {
                    add_block::<true>(tree, Kernel::Radial { gamma }, block, row, scratch)
                }
                Kernel::Laplace { .. } => add_block::<true>(tree, tree.kernel, block, row, scratch),
                _ => add_block::<false>(tree, tree.kernel, block, row, scratch),
            }
        }
    }
}
