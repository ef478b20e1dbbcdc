//! The rows that go through the trees together.

use super::bins::Bins;

/// The `slot_of_lane` of a lane that no group of the layer moves.
pub(super) const UNMOVED: u32 = u32::MAX;

/// Groups without a lane in common, which one pass over the trees can serve.
pub(super) struct Layer {
    /// For each lane, the index among the layer's `slots` of the group that moves it.
    pub slot_of_lane: Vec<u32>,
    /// Each group's slot in the batch.
    pub slots: Vec<usize>,
}

impl Layer {
    /// Sorts groups, given by their lanes, into as few layers as a greedy pass finds.
    /// Also returns each group's layer and its index there.
    pub fn split<'a>(
        groups: impl Iterator<Item = &'a [u32]>,
        n_lanes: usize,
    ) -> (Vec<Self>, Vec<(usize, usize)>) {
        let empty = || Self { slot_of_lane: vec![UNMOVED; n_lanes], slots: vec![] };
        let (mut layers, mut homes) = (vec![empty()], vec![]);
        for (slot, lanes) in groups.enumerate() {
            let has_room = |layer: &Self| {
                lanes.iter().all(|&lane| layer.slot_of_lane[lane as usize] == UNMOVED)
            };
            let at = layers.iter().position(has_room).unwrap_or_else(|| {
                layers.push(empty());
                layers.len() - 1
            });
            let Self { slot_of_lane, slots } = &mut layers[at];
            lanes.iter().for_each(|&lane| slot_of_lane[lane as usize] = slots.len() as u32);
            homes.push((at, slots.len()));
            slots.push(slot);
        }
        (layers, homes)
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
            sources(layer.slots.get(slot as usize).copied(), &mut donors);
            lane.of_row.gather(&own, &mut self.bins);
            lane.of_row.gather(&donors, &mut self.bins);
        }
    }

    #[inline(always)]
    pub fn bin(&self, lane: u32, is_donor: bool, row: u32) -> u32 {
        self.bins[(2 * lane as usize + usize::from(is_donor)) * self.n_rows + row as usize]
    }
}
