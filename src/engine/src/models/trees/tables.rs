//! The side that each of a block's rows takes at a node, as a look-up.

use super::binned::{BinnedTree, Node};
use super::bins::Bins;
use super::block::Block;
use super::flat::{FlatTree, Toggle};
use super::row_set::{RowSet, ROWS};

/// For each input and bin, the rows of a block whose own, and whose donor's, bin is above it.
#[derive(Default)]
pub(super) struct Tables {
    all: RowSet,
    /// Bins that no row has share a set. The current tree's toggled tests follow the `n_sets`.
    sets: Vec<RowSet>,
    n_sets: usize,
    /// By input and bin: where those two sets are. The toggled tests follow the `n_places`.
    places: Vec<[u32; 2]>,
    n_places: usize,
}

impl Tables {
    pub fn load(&mut self, bins: &Bins, block: &Block) {
        assert!(block.n_rows <= ROWS);
        self.all = RowSet::EMPTY;
        (0..block.n_rows).for_each(|row| self.all.insert(row));
        self.sets.clear();
        self.places.clear();
        for (input, of_rows) in bins.inputs.iter().zip(block.bins.chunks_exact(2 * block.n_rows)) {
            let first = self.places.len();
            self.places.resize(first + input.n_bins(), [0; 2]);
            let places = &mut self.places[first..];
            let (own, donors) = of_rows.split_at(block.n_rows);
            add_sets(own, 0, places, self.all, &mut self.sets);
            if donors == own {
                places.iter_mut().for_each(|places| places[1] = places[0]);
            } else {
                add_sets(donors, 1, places, self.all, &mut self.sets);
            }
        }
        self.places.push([self.sets.len() as u32; 2]);
        self.sets.push(self.all);
        (self.n_sets, self.n_places) = (self.sets.len(), self.places.len());
    }

    pub fn all(&self) -> RowSet {
        self.all
    }

    /// Works out the tests of a tree that are no single cut.
    #[inline(always)]
    pub fn load_toggled(&mut self, tree: &FlatTree) {
        self.sets.truncate(self.n_sets);
        self.sets.resize(self.n_sets + 2 * tree.n_toggled_tests, RowSet::EMPTY);
        let known = self.places.len() - self.n_places;
        let firsts = (known..tree.n_toggled_tests).map(|test| (self.n_sets + 2 * test) as u32);
        self.places.extend(firsts.map(|first| [first, first + 1]));
        let (sets, tests) = self.sets.split_at_mut(self.n_sets);
        for &Toggle { test, bin } in &tree.toggles {
            let [own, donor] = self.places[bin as usize].map(|place| sets[place as usize]);
            let test = &mut tests[2 * test as usize..][..2];
            (test[0], test[1]) = (test[0] ^ own, test[1] ^ donor);
        }
    }

    /// The rows above a bin that is counted through all inputs: by their own, and by their donors'.
    #[inline(always)]
    pub fn above(&self, bin: usize) -> [&RowSet; 2] {
        let [own, donor] = self.places[bin];
        [&self.sets[own as usize], &self.sets[donor as usize]]
    }

    /// The rows that go right by their own values.
    #[inline(always)]
    pub fn going_right(&self, tree: &BinnedTree, node: &Node, bins: &Bins) -> RowSet {
        let mut right = RowSet::EMPTY;
        match node.cut() {
            Some(bin) => right = *self.above(bins.first_bins[node.input as usize] + bin)[0],
            None => tree.toggles(node, bins, |bin| right = right ^ *self.above(bin)[0]),
        }
        right
    }
}

crate::vectorised! {
    /// Appends the rows above each bin of one input, and notes on one `side` where they are.
    fn add_sets(bins: &[u32], side: usize, places: &mut [[u32; 2]], all: RowSet, sets: &mut Vec<RowSet>) {
        // With few bins, finding those that no row has costs more than their sets.
        if places.len() <= bins.len() / 4 {
            places.iter_mut().skip(1).for_each(|places| places[side] = 1);
        } else {
            bins.iter().for_each(|&bin| places[bin as usize][side] = 1);
        }
        let start = sets.len();
        let last = places.iter_mut().fold(start as u32, |place, places| {
            places[side] += place;
            places[side]
        });
        sets.resize(last as usize + 1, RowSet::EMPTY);
        let sets = sets.as_mut_slice();
        RowSet::insert_each(sets, bins, |bin| places[bin as usize][side] as usize);
        let mut above = all;
        for set in &mut sets[start..] {
            above = above ^ *set;
            *set = above;
        }
    }
}
