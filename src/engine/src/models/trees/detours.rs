//! The kernel for many rounds on the same rows. One walk of a tree finds every leaf that a row
//! reaches when any one input takes any other bin.

use std::ops::Range;

use super::binned::{BinnedTree, Node};
use super::bins::Bins;
use super::block::{Layer, UNMOVED};
use super::row_numbers::RowNumbers;
use super::row_set::RowSet;
use super::tables::Tables;
use super::tree::{is_leaf, leaf_index};

/// A shuffle's index must fit in a byte.
pub(super) const MAX_SHUFFLES: usize = 1 << u8::BITS;

/// A row reaches the leaf if the shuffle gives it a bin in a range, counted through all inputs.
#[derive(Clone, Copy)]
pub(super) struct Detour {
    pub row: u16,
    pub shuffle: u16,
    pub leaf: u16,
    pub bins: [u32; 2],
}

/// The state of the walks, for a layer whose shuffles each move one input at most.
pub(super) struct Detours<'a> {
    bins: &'a Bins,
    layer: &'a Layer,
    /// By shuffle: the rows whose own values pass all its tests on the current path.
    passing: Vec<RowSet>,
    /// By shuffle: where in `runs` the bins are that pass those tests.
    runs_of: Vec<Range<usize>>,
    /// Bins are counted through all inputs.
    runs: Vec<Range<u32>>,
    /// For each row that is on a detour, the shuffle that took it there.
    taken_by: RowNumbers,
}

/// The search of one tree for a block's detours.
struct TreeSearch<'a> {
    tree: &'a BinnedTree,
    tables: &'a Tables,
    found: &'a mut Vec<Detour>,
}

/// The rows at a node.
#[derive(Clone, Copy)]
struct Arrivals {
    own: RowSet,
    /// Those that fail the tests of just one shuffle.
    detoured: RowSet,
}

impl<'a> Detours<'a> {
    pub fn new(bins: &'a Bins, layer: &'a Layer) -> Self {
        let n_shuffles = layer.shuffles.len();
        let mut runs = vec![0..0; n_shuffles];
        for (ends, &shuffle) in bins.first_bins.windows(2).zip(&layer.shuffle_of_input) {
            if let Some(run) = runs.get_mut(shuffle as usize) {
                *run = ends[0] as u32..ends[1] as u32;
            }
        }
        Self {
            bins,
            layer,
            passing: vec![RowSet::FULL; n_shuffles],
            runs_of: (0..n_shuffles).map(|shuffle| shuffle..shuffle + 1).collect(),
            runs,
            taken_by: RowNumbers::default(),
        }
    }

    pub fn find(&mut self, tree: &BinnedTree, tables: &Tables, found: &mut Vec<Detour>) {
        found.clear();
        let rows = Arrivals { own: tables.all(), detoured: RowSet::EMPTY };
        if !is_leaf(tree.root) {
            visit(self, &mut TreeSearch { tree, tables, found }, tree.root, &rows);
        }
    }

    /// Appends the parts of the runs `within` that take one side of `node`.
    #[inline(always)]
    fn narrow(&mut self, within: &Range<usize>, tree: &BinnedTree, node: &Node, to_right: bool) {
        let (bins, mut start, mut is_kept) = (self.bins, 0, !to_right);
        let mut end_run = |end: u32| {
            if is_kept {
                for at in within.clone() {
                    let part = self.runs[at].start.max(start)..self.runs[at].end.min(end);
                    if !part.is_empty() {
                        self.runs.push(part);
                    }
                }
            }
            (start, is_kept) = (end, !is_kept);
        };
        tree.toggles(node, bins, |bin| {
            end_run(if bin == bins.below_all() { 0 } else { bin as u32 + 1 })
        });
        end_run(u32::MAX);
    }

    #[inline(always)]
    fn enter(&mut self, search: &mut TreeSearch, id: u32, rows: &Arrivals) {
        if is_leaf(id) {
            let (rows, shuffles) = self.taken_by.list(&rows.detoured);
            for (&row, &shuffle) in rows.iter().zip(shuffles) {
                for run in &self.runs[self.runs_of[usize::from(shuffle)].clone()] {
                    let (leaf, bins) = (leaf_index(id) as u16, [run.start, run.end]);
                    search.found.push(Detour { row, shuffle, leaf, bins });
                }
            }
        } else if !(rows.own | rows.detoured).is_empty() {
            visit(self, search, id, rows);
        }
    }
}

crate::vectorised! {
    fn visit(state: &mut Detours, search: &mut TreeSearch, id: u32, rows: &Arrivals) {
        let node = &search.tree.nodes[id as usize];
        let right = search.tables.going_right(search.tree, node, state.bins);
        let shuffle = state.layer.shuffle_of_input[node.input as usize];
        if shuffle == UNMOVED {
            for (child, going) in node.children.into_iter().zip([!right, right]) {
                let below = Arrivals { own: rows.own & going, detoured: rows.detoured & going };
                state.enter(search, child, &below);
            }
            return;
        }
        let (at, n_runs) = (shuffle as usize, state.runs.len());
        let (passing, runs) = (state.passing[at], state.runs_of[at].clone());
        // Two copies of this code make its branches easier to predict than a loop would.
        macro_rules! take {
            ($side:literal, $going:expr) => {
                let leaving = rows.own & !$going;
                let detoured = rows.detoured & ($going | !passing) | leaving;
                state.taken_by.set(&leaving, shuffle as u8);
                state.narrow(&runs, search.tree, node, $side == 1);
                (state.passing[at], state.runs_of[at]) = (passing & $going, n_runs..state.runs.len());
                state.enter(search, node.children[$side], &Arrivals { own: rows.own & $going, detoured });
                state.runs.truncate(n_runs);
            };
        }
        take!(0, !right);
        take!(1, right);
        (state.passing[at], state.runs_of[at]) = (passing, runs);
    }
}
