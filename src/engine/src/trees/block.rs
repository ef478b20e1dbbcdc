//! The rows that go through the trees together, and their running sums.

use super::bins::Bins;

/// Groups without a lane in common, which one pass over the trees can serve.
pub(super) struct Layer {
    /// Each group's slot in the batch.
    pub slots: Vec<usize>,
    /// For each lane, an index into `slots`, or `slots.len()` if no group moves it.
    pub group_of_lane: Vec<u32>,
    pub has_wide_groups: bool,
}

impl Layer {
    /// Sorts groups, given by their lanes, into as few layers as a greedy pass finds.
    pub fn split<'a>(groups: impl Iterator<Item = &'a [u32]>, n_lanes: usize) -> Vec<Self> {
        const UNMOVED: u32 = u32::MAX;
        let mut layers: Vec<Self> = vec![];
        let empty = || Self {
            slots: vec![],
            group_of_lane: vec![UNMOVED; n_lanes],
            has_wide_groups: false,
        };
        layers.push(empty());
        for (slot, lanes) in groups.enumerate() {
            let has_room = |layer: &Self| {
                lanes.iter().all(|&lane| layer.group_of_lane[lane as usize] == UNMOVED)
            };
            let at = layers.iter().position(has_room).unwrap_or_else(|| {
                layers.push(empty());
                layers.len() - 1
            });
            let layer = &mut layers[at];
            for &lane in lanes {
                layer.group_of_lane[lane as usize] = layer.slots.len() as u32;
            }
            layer.has_wide_groups |= lanes.len() > 1;
            layer.slots.push(slot);
        }
        for layer in &mut layers {
            let unmoved = layer.slots.len() as u32;
            layer.group_of_lane.iter_mut().for_each(|group| *group = unmoved.min(*group));
        }
        layers
    }
}

/// Distinct rows that the batch's rounds drew equally often, so they share their own paths.
///
/// The kernels rely on the lengths that [`Block::load`] gives these vectors, and on every bin
/// being one of its lane's.
#[derive(Default)]
pub(super) struct Block {
    pub n_rows: usize,
    /// The number of rounds that drew each row.
    pub draws: usize,
    pub n_lanes: usize,
    /// One more than the layer has: the last takes the zeros of lanes that no group moves.
    pub n_groups: usize,
    pub n_outputs: usize,
    /// By row and lane: the row's own bin.
    pub own: Vec<u32>,
    /// By row and lane: the row's own bin, then its donor's in each draw.
    pub cells: Vec<u32>,
    /// By row and output: the sum of the row's own leaves.
    pub sums: Vec<i64>,
    /// By row, group, draw and output: what the donor's values add to that sum.
    pub changes: Vec<i64>,
}

fn reset<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) {
    buffer.clear();
    buffer.resize(len, T::default());
}

impl Block {
    /// `donor(slot, row, draw)` is the frame row that gives the block's `row` its values.
    pub fn load(
        &mut self,
        bins: &Bins,
        layer: &Layer,
        rows: &[u32],
        (draws, n_outputs): (usize, usize),
        donor: impl Fn(usize, usize, usize) -> usize,
    ) {
        (self.n_rows, self.draws, self.n_outputs) = (rows.len(), draws, n_outputs);
        (self.n_lanes, self.n_groups) = (bins.lanes.len(), layer.slots.len() + 1);
        let n_cells = self.n_rows * self.n_lanes * (1 + draws);
        let n_changes = self.n_rows * self.n_groups * draws * n_outputs;
        assert!(n_cells.max(n_changes) < 1 << 31 && self.n_rows.max(draws) < 1 << 16);
        self.own.resize(self.n_rows * self.n_lanes, 0);
        self.cells.resize(n_cells, 0);
        reset(&mut self.sums, self.n_rows * n_outputs);
        reset(&mut self.changes, n_changes);
        for (lane, feature) in bins.lanes.iter().enumerate() {
            let slot = layer.slots.get(layer.group_of_lane[lane] as usize);
            for (row, &frame_row) in rows.iter().enumerate() {
                let own = feature.of_row.get(frame_row as usize);
                self.own[row * self.n_lanes + lane] = own;
                let cells = &mut self.cells[(row * self.n_lanes + lane) * (1 + draws)..][..=draws];
                cells[0] = own;
                for (draw, cell) in cells[1..].iter_mut().enumerate() {
                    *cell = slot.map_or(own, |&slot| feature.of_row.get(donor(slot, row, draw)));
                }
            }
        }
    }
}
