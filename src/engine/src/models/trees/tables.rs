//! The side that each of a block's rows takes at a node, as a look-up.

use super::binned::{BinnedTree, Node};
use super::bins::Bins;
use super::block::Block;
use super::row_set::{RowSet, ROWS};

/// For each input and bin, the rows of a block whose own, and whose donor's, bin is above it.
#[derive(Default)]
pub(super) struct Tables {
    all: RowSet,
    /// Bins that no row has share a set.
    sets: Vec<RowSet>,
    /// By input and bin: where those two sets are.
    places: Vec<[u32; 2]>,
    first_place: Vec<usize>,
}

impl Tables {
    pub fn load(&mut self, bins: &Bins, block: &Block) {
        assert!(block.n_rows <= ROWS);
        self.all = RowSet::EMPTY;
        (0..block.n_rows).for_each(|row| self.all.insert(row));
        self.sets.clear();
        self.places.clear();
        self.first_place.clone_from(&bins.first_bins);
        for (input, of_rows) in bins.inputs.iter().zip(block.bins.chunks_exact(2 * block.n_rows)) {
            let first = self.places.len();
            self.places.resize(first + input.n_bins(), [0; 2]);
            let places = &mut self.places[first..];
            for (side, of_rows) in of_rows.chunks_exact(block.n_rows).enumerate() {
                of_rows.iter().for_each(|&bin| places[bin as usize][side] = 1);
                let start = self.sets.len();
                let last = places.iter_mut().fold(start as u32, |place, places| {
                    places[side] += place;
                    places[side]
                });
                self.sets.resize(last as usize + 1, RowSet::EMPTY);
                for (row, &bin) in of_rows.iter().enumerate() {
                    self.sets[places[bin as usize][side] as usize].insert(row);
                }
                self.sets[start..].iter_mut().fold(self.all, |above, set| {
                    *set = *set ^ above;
                    *set
                });
            }
        }
    }

    pub fn all(&self) -> RowSet {
        self.all
    }

    /// The rows above a bin that is counted through all inputs: by their own, and by their donors'.
    #[inline(always)]
    pub fn above(&self, bin: usize, rows: &mut [RowSet; 2]) {
        let [own, donor] = self.places[bin];
        rows[0] = self.sets[own as usize];
        rows[1] = self.sets[donor as usize];
    }

    /// The rows that go right by their own values, and by their donors'.
    #[inline(always)]
    pub fn going_right(&self, tree: &BinnedTree, node: &Node, right: &mut [RowSet; 2]) {
        let first = self.first_place[node.input as usize];
        if let Some(cut) = node.cut() {
            return self.above(first + cut, right);
        }
        let above = |bin: usize, side: usize| self.sets[self.places[first + bin][side] as usize];
        // Each change of side between two bins toggles the rows above it.
        let goes_right = |bin: usize| tree.goes_right(node, bin as u32);
        *right = [if goes_right(0) { self.all } else { RowSet::EMPTY }; 2];
        let mut toggle =
            |bin: usize| *right = crate::array_of(|side| right[side] ^ above(bin, side));
        if node.has_set() {
            for bin in 1..self.first_place[node.input as usize + 1] - first {
                if goes_right(bin - 1) != goes_right(bin) {
                    toggle(bin - 1);
                }
            }
        } else {
            toggle(node.low as usize - 1);
            toggle((node.low + node.span) as usize);
        }
    }
}
