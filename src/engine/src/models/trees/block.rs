//! The rows that go through the trees together.

use std::ops::Range;

use super::bins::Bins;

/// The `shuffle_of_input` of an input that no group of the layer moves.
pub(super) const UNMOVED: u32 = u32::MAX;

/// Groups without an input in common, which one pass over the trees can serve.
#[derive(PartialEq)]
pub(super) struct Layer {
    /// For each input, the index among the layer's `shuffles` of the group that moves it.
    pub shuffle_of_input: Vec<u32>,
    /// Each group's index in the batch.
    pub shuffles: Vec<usize>,
}

impl Layer {
    /// Sorts groups, given by their inputs, into as few layers as a greedy pass finds.
    /// Also returns each group's layer and its index there.
    pub fn split<'a>(
        groups: impl Iterator<Item = &'a [u32]>,
        n_inputs: usize,
    ) -> (Vec<Self>, Vec<(usize, usize)>) {
        let empty = || Self { shuffle_of_input: vec![UNMOVED; n_inputs], shuffles: vec![] };
        let (mut layers, mut homes) = (vec![empty()], vec![]);
        for (shuffle, inputs) in groups.enumerate() {
            let has_room = |layer: &Self| {
                inputs.iter().all(|&input| layer.shuffle_of_input[input as usize] == UNMOVED)
            };
            let at = layers.iter().position(has_room).unwrap_or_else(|| {
                layers.push(empty());
                layers.len() - 1
            });
            let Self { shuffle_of_input, shuffles } = &mut layers[at];
            inputs
                .iter()
                .for_each(|&input| shuffle_of_input[input as usize] = shuffles.len() as u32);
            homes.push((at, shuffles.len()));
            shuffles.push(shuffle);
        }
        (layers, homes)
    }
}

/// The bins of some rows and of their donors.
#[derive(Default)]
pub(super) struct Block {
    pub n_rows: usize,
    /// By input: each row's own bin, and then each row's donor's.
    pub bins: Vec<u32>,
}

impl Block {
    /// `sources` lists the frame rows that give a shuffle's values or, without one, the rows' own.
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
        for (input, &shuffle) in bins.inputs.iter().zip(&layer.shuffle_of_input) {
            input.of_row.gather(&own, &mut self.bins);
            match layer.shuffles.get(shuffle as usize) {
                Some(&shuffle) => {
                    sources(Some(shuffle), &mut donors);
                    input.of_row.gather(&donors, &mut self.bins);
                }
                None => self.bins.extend_from_within(self.bins.len() - n_rows..),
            }
        }
    }

    /// Some of the frame's rows, with nothing moved.
    pub fn load_own(&mut self, bins: &Bins, rows: Range<usize>) {
        let (layers, _) = Layer::split(std::iter::empty(), bins.inputs.len());
        self.load(bins, &layers[0], rows.len(), &|_, own| {
            *own = (rows.start as u32..rows.end as u32).collect()
        });
    }

    #[inline(always)]
    pub fn bin(&self, input: u32, is_donor: bool, row: u32) -> u32 {
        self.bins[(2 * input as usize + usize::from(is_donor)) * self.n_rows + row as usize]
    }
}
