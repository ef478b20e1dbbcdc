//! The kernel for all but huge trees. It sends 1,024 rows through a node at once, as bits.
//!
//! A donor can lead a row into a subtree off its own path only from the one node at which the two
//! part, and that node's shuffle is the one that moves. So each row takes each node in at most one
//! way, and two passes serve all shuffles. The pass down finds that way, and the rows that leave
//! their own paths. The pass up finds the bits of the leaf that each row reaches from each node.

use super::binned::{BinnedTree, FEW_LEAVES};
use super::bins::Bins;
use super::block::Block;
use super::flat::{
    left_edge, Descent, FlatTree, Merge, CONSTANT_PLANES, MAX_PLANES, N_EDGES, ROOT_EDGE,
};
use super::row_numbers::{lists_quickly, RowNumbers};
use super::row_set::{RowSet, ROWS};
use super::sums::{Column, Sums};
use super::tables::Tables;

/// Buffers that are reused from tree to tree.
#[derive(Default)]
pub(super) struct Slices {
    pub tables: Tables,
    /// By edge.
    paths: Vec<Path>,
    /// By node.
    turns: Vec<Turn>,
    /// No rows, all rows, and then by edge and bit: the leaf that each row reaches under the edge.
    planes: Vec<RowSet>,
    /// By shuffle and bit: where its leaf differs from the row's own. Clear between trees.
    flips: Vec<RowSet>,
    leaves: Box<RowNumbers>,
}

/// The rows at an edge of the current path.
#[derive(Clone, Copy, Default)]
struct Path {
    /// Those whose own path this is.
    own: RowSet,
    /// Those whose own values pass all tests so far of the shuffle of the node above. Any other
    /// came by its donor.
    passing: RowSet,
}

/// The rows at a node.
#[derive(Clone, Copy, Default)]
struct Turn {
    right: RowSet,
    /// Those on their own path whose donor goes the other way.
    parting: RowSet,
}

crate::vectorised! {
    #[inline(never)]
    fn pass_down(descents: &[Descent], tables: &Tables, paths: &mut [Path], turns: &mut [Turn]) {
        let paths = &mut paths[..=N_EDGES];
        paths[usize::from(ROOT_EDGE)] = Path { own: tables.all(), passing: tables.all() };
        for (&Descent { cut, edge, last_edge }, turn) in descents.iter().zip(turns) {
            let [&by_own, &by_donor] = tables.above(cut as usize);
            let (own, passing) = (paths[usize::from(edge)].own, paths[usize::from(last_edge)].passing);
            turn.right = passing.choose(by_own, by_donor);
            turn.parting = own & (by_own ^ by_donor);
            let left = usize::from(left_edge(edge));
            paths[left] = Path { own: own & !by_own, passing: passing & !by_own };
            paths[left + 1] = Path { own: own & by_own, passing: passing & by_own };
        }
    }
}

crate::vectorised! {
    #[inline(never)]
    fn pass_up(merges: &[Merge], turns: &[Turn], planes: &mut [RowSet], flips: &mut [RowSet]) {
        for merge in merges {
            let Turn { right, parting } = turns[usize::from(merge.node)];
            let if_left = planes[usize::from(merge.children[0])];
            let if_right = planes[usize::from(merge.children[1])];
            planes[usize::from(merge.merged)] = right.choose(if_right, if_left);
            // A donor leaves at the highest node at which it parts, and that comes last.
            let flips = &mut flips[usize::from(merge.flips)];
            *flips = parting.choose(if_left ^ if_right, *flips);
        }
    }
}

/// With more changed rows than this, a plain pass over all rows is faster.
fn most_listed_rows(tree: &BinnedTree) -> usize {
    match (tree.n_leaves <= FEW_LEAVES, lists_quickly()) {
        (true, _) => ROWS / 8,
        (false, false) => ROWS / 4,
        (false, true) => ROWS * 3 / 4,
    }
}

crate::vectorised! {
    fn add_tree<S: Sums>(slices: &mut Slices, tree: &BinnedTree, flat: &FlatTree, sums: &mut S) {
        let own = slices.run_passes(flat);
        let (Slices { flips, leaves, .. }, mut changed) = (slices, RowSet::EMPTY);
        sums.begin_tree(tree, leaves.all().iter().map(|&leaf| usize::from(leaf)));
        let most_listed = most_listed_rows(tree);
        for (&shuffle, flips) in flat.shuffles.iter().zip(flips.chunks_exact_mut(flat.n_planes)) {
            leaves.load(&own, flips, &mut changed);
            let n_changed = changed.len();
            if n_changed > most_listed {
                sums.reroute_all(tree, shuffle as usize, leaves.all());
            } else if n_changed > 0 {
                let (rows, leaves) = leaves.list(&changed);
                sums.reroute_some(tree, shuffle as usize, rows, leaves);
            }
        }
    }
}

impl Slices {
    pub fn load(&mut self, bins: &Bins, block: &Block) {
        self.tables.load(bins, block);
        crate::grow(&mut self.paths, N_EDGES + 1);
        crate::grow(&mut self.planes, CONSTANT_PLANES + N_EDGES * MAX_PLANES);
        self.planes[1] = RowSet::FULL;
    }

    /// Sets `flips`, and gives `leaves` the rows' own. Returns the bits of those.
    #[inline(always)]
    fn run_passes(&mut self, flat: &FlatTree) -> [RowSet; MAX_PLANES] {
        let Self { tables, paths, turns, planes, flips, leaves } = self;
        let n_flips = flat.shuffles.len() * flat.n_planes;
        crate::grow(turns, flat.descents.len());
        crate::grow(flips, n_flips + flat.n_planes);
        tables.load_toggled(flat);
        pass_down(&flat.descents, tables, paths, turns);
        pass_up(&flat.merges, turns, planes, flips);
        let own = crate::array_of(|bit| planes[usize::from(flat.root_planes[bit])]);
        leaves.load(&own, &mut flips[n_flips..][..flat.n_planes], &mut RowSet::default());
        own
    }

    /// The rows' leaves, in a block in which nothing moves.
    pub fn own_leaves(&mut self, flat: &FlatTree) -> &Column<u16> {
        self.run_passes(flat);
        self.leaves.all()
    }

    pub fn add_tree(&mut self, tree: &BinnedTree, flat: &FlatTree, sums: &mut impl Sums) {
        add_tree(self, tree, flat, sums);
    }
}
