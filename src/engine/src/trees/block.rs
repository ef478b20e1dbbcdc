//! The rows that go through the trees together, and their running sums.

use super::binned::BinnedTree;
use super::bins::Bins;

/// The `slot_of_lane` of a lane that no group of the layer moves.
pub(super) const UNMOVED: u32 = u32::MAX;

/// Groups without a lane in common, which one pass over the trees can serve.
pub(super) struct Layer {
    /// For each lane, the batch's slot of the group that moves it.
    pub slot_of_lane: Vec<u32>,
}

impl Layer {
    /// Sorts groups, given by their lanes, into as few layers as a greedy pass finds.
    pub fn split<'a>(groups: impl Iterator<Item = &'a [u32]>, n_lanes: usize) -> Vec<Self> {
        let empty = || Self { slot_of_lane: vec![UNMOVED; n_lanes] };
        let mut layers = vec![empty()];
        for (slot, lanes) in (0..).zip(groups) {
            let has_room = |layer: &Self| {
                lanes.iter().all(|&lane| layer.slot_of_lane[lane as usize] == UNMOVED)
            };
            let at = layers.iter().position(has_room).unwrap_or_else(|| {
                layers.push(empty());
                layers.len() - 1
            });
            lanes.iter().for_each(|&lane| layers[at].slot_of_lane[lane as usize] = slot);
        }
        layers
    }
}

/// The bins of some rows and of their donors.
#[derive(Default)]
pub(super) struct Block {
    pub n_rows: usize,
    /// By lane: each row's own bin, and then each row's donor's.
    pub bins: Vec<u32>,
}

impl Block {
    /// `sources` lists the frame rows that give a slot's values or, without one, the rows' own.
    pub fn load(
        &mut self,
        bins: &Bins,
        layer: &Layer,
        n_rows: usize,
        sources: &impl Fn(Option<usize>, &mut Vec<u32>),
    ) {
        self.n_rows = n_rows;
        self.bins.clear();
        let (mut own, mut donors) = (vec![], vec![]);
        sources(None, &mut own);
        for (lane, &slot) in bins.lanes.iter().zip(&layer.slot_of_lane) {
            sources((slot != UNMOVED).then_some(slot as usize), &mut donors);
            lane.of_row.gather(&own, &mut self.bins);
            lane.of_row.gather(&donors, &mut self.bins);
        }
    }

    #[inline(always)]
    pub fn bin(&self, lane: u32, is_donor: bool, row: u32) -> u32 {
        self.bins[(2 * lane as usize + usize::from(is_donor)) * self.n_rows + row as usize]
    }
}

/// A block's sums of leaves.
pub(super) struct Sums {
    pub n_rows: usize,
    /// By output and row.
    pub own: Vec<i64>,
    /// By slot, output and row: what the donor's values add to the row's own sum.
    pub changes: Vec<i64>,
}

impl Sums {
    pub fn new(n_rows: usize, n_slots: usize, n_outputs: usize) -> Self {
        let (own, changes) = (vec![0; n_rows * n_outputs], vec![0; n_slots * n_rows * n_outputs]);
        Self { n_rows, own, changes }
    }

    pub fn n_slots(&self) -> usize {
        self.changes.len() / self.own.len()
    }

    /// Adds one tree, given the index of each row's own leaf.
    #[inline(always)]
    pub fn add(&mut self, tree: &BinnedTree, own_leaves: &[u32], moves: impl Moves) {
        // Passing constants lets the compiler drop the loops over outputs.
        match tree.width {
            1 => self.add_with_width(tree, own_leaves, moves, 1),
            width => self.add_with_width(tree, own_leaves, moves, width),
        }
    }

    #[inline(always)]
    fn add_with_width(
        &mut self,
        tree: &BinnedTree,
        own_leaves: &[u32],
        moves: impl Moves,
        width: usize,
    ) {
        let n_rows = self.n_rows;
        for output in 0..width {
            let own = &mut self.own[(tree.first_output + output) * n_rows..][..n_rows];
            for (sum, &leaf) in own.iter_mut().zip(own_leaves) {
                *sum += tree.values[leaf as usize * width + output];
            }
        }
        moves.for_each(AddChange {
            slot_len: self.own.len(),
            changes: self.changes.get_mut(tree.first_output * n_rows..).unwrap_or(&mut []),
            values: &tree.values,
            own_leaves,
            n_rows,
            width,
        });
    }
}

/// The places where a donor leads to another leaf of one tree.
pub(super) trait Moves {
    fn for_each(self, visitor: impl Visitor);
}

/// A closure would do, but the compiler cannot be made to inline one.
pub(super) trait Visitor {
    fn visit(&mut self, slot: usize, row: usize, leaf: usize);
}

struct AddChange<'a> {
    changes: &'a mut [i64],
    values: &'a [i64],
    own_leaves: &'a [u32],
    slot_len: usize,
    n_rows: usize,
    width: usize,
}

impl Visitor for AddChange<'_> {
    #[inline(always)]
    fn visit(&mut self, slot: usize, row: usize, leaf: usize) {
        let own_leaf = self.own_leaves[row] as usize;
        for output in 0..self.width {
            self.changes[slot * self.slot_len + output * self.n_rows + row] += self.values
                [leaf * self.width + output]
                - self.values[own_leaf * self.width + output];
        }
    }
}

/// Notes each row's leaf.
impl Visitor for &mut [u32] {
    #[inline(always)]
    fn visit(&mut self, _: usize, row: usize, leaf: usize) {
        self[row] = leaf as u32;
    }
}
