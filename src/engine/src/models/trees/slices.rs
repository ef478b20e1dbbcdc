//! The kernel for all but huge trees. It sends 1,024 rows through a node at once, as bits.
//!
//! A donor can lead a row into a subtree off its own path only from the one node at which the two
//! part, and that node's shuffle is the one that moves. So each row takes each node in at most one
//! way, and two passes serve all shuffles. The pass down finds that way, and the rows that leave
//! their own paths. The pass up finds the bits of the leaf that each row reaches from each node.

use super::binned::BinnedTree;
use super::bins::Bins;
use super::block::Block;
use super::flat::{left_edge, FlatNode, FlatTree, NodeShuffle, TreeShuffles, NO_CUT, ROOT_EDGE};
use super::row_set::{spread, RowSet, ROWS, WORDS};
use super::sums::Sums;
use super::tables::Tables;

/// With more changed rows than this, a plain pass over all rows is faster.
const SPARSE_ROWS: usize = ROWS / 4;

/// Nodes that are looked up together, so that their cache misses overlap.
const LOOK_AHEAD: usize = 32;

/// Buffers that are reused from tree to tree.
#[derive(Default)]
pub(super) struct Slices {
    tables: Tables,
    /// By edge.
    paths: Vec<Path>,
    /// For each node, the rows that go right, and those that a donor takes off their own path.
    turns: Vec<[RowSet; 2]>,
    /// No rows, all rows, and then by edge and bit: the leaf that each row reaches under the edge.
    leaves: Vec<RowSet>,
    /// By place and bit: where the shuffle's leaf differs from the row's own. Clear between trees.
    flips: Vec<RowSet>,
}

/// The rows at an edge of the current path. The shuffle is that of the node above.
#[derive(Clone, Copy, Default)]
struct Path {
    /// Those whose own path this is.
    own: RowSet,
    /// Those whose own values pass all the shuffle's tests so far. Any other came by its donor.
    passing: RowSet,
    /// Those whose donors agree with them in all of those tests.
    agreeing: RowSet,
}

crate::vectorised! {
    /// Takes one node on the way down. `turn` comes as the rows that go right by their own values
    /// and by their donors'. `last` is the edge under the last node of the same shuffle.
    #[inline(never)]
    fn take_turn(turn: &mut [RowSet; 2], above: &Path, last: &Path, below: &mut [Path; 2]) {
        // Written on whole sets and inlined, this is too long for the compiler to vectorise well.
        for word in 0..WORDS {
            let (by_own, by_donor) = (turn[0].0[word], turn[1].0[word]);
            let (own, passing) = (above.own.0[word], last.passing.0[word]);
            let parting = last.agreeing.0[word] & (by_own ^ by_donor);
            turn[0].0[word] = passing & by_own | !passing & by_donor;
            turn[1].0[word] = own & parting;
            for (path, side) in below.iter_mut().zip([!by_own, by_own]) {
                path.own.0[word] = own & side;
                path.passing.0[word] = passing & side;
                path.agreeing.0[word] = last.agreeing.0[word] ^ parting;
            }
        }
    }
}

/// One tree's work on a block.
#[derive(Clone, Copy)]
pub(super) struct TreeWork<'a> {
    pub tree: &'a BinnedTree,
    pub flat_tree: &'a FlatTree,
    pub tree_shuffles: &'a TreeShuffles,
}

/// The bits of each row's leaf number, which is below `2 ^ PLANES`.
#[derive(Clone, Copy)]
struct Planes<const PLANES: usize>([RowSet; PLANES]);

impl<const PLANES: usize> Planes<PLANES> {
    #[inline(always)]
    fn write(&self, leaves: &mut [u16; ROWS]) {
        let mut bytes = [[0; ROWS]; 2];
        for (half, bytes) in bytes.iter_mut().enumerate().take(PLANES.div_ceil(8)) {
            spread(
                &crate::array_of(|plane| self.0.get(8 * half + plane).copied().unwrap_or_default()),
                bytes,
            );
        }
        for ((leaf, &low), &high) in leaves.iter_mut().zip(&bytes[0]).zip(&bytes[1]) {
            *leaf = u16::from(low) | if PLANES > 8 { u16::from(high) << 8 } else { 0 };
        }
    }
}

/// The leaves `low..high` under an edge.
#[derive(Clone, Copy)]
struct Branch {
    low: u16,
    /// How many of the lowest bits differ among them.
    n_planes: usize,
    first_plane: usize,
}

impl Branch {
    #[inline(always)]
    fn new<const PLANES: usize>(edge: u16, low: u16, high: u16) -> Self {
        let n_planes = (u16::BITS - (low ^ (high - 1)).leading_zeros()) as usize;
        Self { low, n_planes, first_plane: 2 + usize::from(edge) * PLANES }
    }

    /// Where a bit of the rows' leaves is in [`Slices::leaves`].
    #[inline(always)]
    fn plane(self, bit: usize) -> usize {
        let varies = usize::from(bit < self.n_planes).wrapping_neg();
        (self.first_plane + bit) & varies | usize::from(self.low) >> bit & 1 & !varies
    }
}

impl Slices {
    pub fn load(&mut self, bins: &Bins, block: &Block) {
        self.tables.load(bins, block);
    }

    pub fn add_tree(&mut self, work: TreeWork, sums: &mut impl Sums) {
        add_tree_vectorised(self, work, sums);
    }

    /// The kernel, compiled for the instruction set of the code around it.
    #[inline(always)]
    pub fn add_tree_inline(&mut self, work: TreeWork, sums: &mut impl Sums) {
        self.pass_down(work);
        match work.tree.n_leaves() {
            0..=64 => self.add::<6>(work, sums),
            65..=256 => self.add::<8>(work, sums),
            _ => self.add::<13>(work, sums),
        }
    }

    #[inline(always)]
    fn pass_down(&mut self, TreeWork { tree, flat_tree, tree_shuffles }: TreeWork) {
        crate::grow(&mut self.turns, tree.nodes.len());
        crate::grow(&mut self.paths, flat_tree.n_edges);
        let (paths, all) = (self.paths.as_mut_slice(), self.tables.all());
        paths[usize::from(ROOT_EDGE)] = Path { own: all, passing: all, agreeing: all };
        for start in (0..tree.nodes.len()).step_by(LOOK_AHEAD) {
            let part = start..tree.nodes.len().min(start + LOOK_AHEAD);
            let (turns, flat_nodes) =
                (&mut self.turns[part.clone()], &flat_tree.flat_nodes[part.clone()]);
            for ((right, flat_node), at) in turns.iter_mut().zip(flat_nodes).zip(part.clone()) {
                match flat_node.cut {
                    NO_CUT => {
                        self.tables.going_right(tree, &tree.nodes[tree.nodes.len() - 1 - at], right)
                    }
                    cut => self.tables.above(cut as usize, right),
                }
            }
            for ((turn, &FlatNode { edge, .. }), &NodeShuffle { last_edge, .. }) in
                turns.iter_mut().zip(flat_nodes).zip(&tree_shuffles.of_node[part])
            {
                let (above, below) = paths.split_at_mut(usize::from(left_edge(edge)));
                let below = below.first_chunk_mut().expect("every node has two edges");
                take_turn(turn, &above[usize::from(edge)], &above[usize::from(last_edge)], below);
            }
        }
    }

    /// Returns the rows' own leaves.
    #[inline(always)]
    fn pass_up<const PLANES: usize>(&mut self, work: TreeWork) -> Planes<PLANES> {
        let TreeWork { tree, flat_tree, tree_shuffles } = work;
        crate::grow(&mut self.leaves, 2 + flat_tree.n_edges * PLANES);
        crate::grow(&mut self.flips, tree_shuffles.shuffles.len() * PLANES);
        let (leaves, flips) = (self.leaves.as_mut_slice(), self.flips.as_mut_slice());
        leaves[1] = RowSet::FULL;
        for ((flat_node, step), &[right, leaving]) in
            flat_tree.flat_nodes.iter().zip(&tree_shuffles.of_node).zip(&self.turns).rev()
        {
            let FlatNode { low, middle, high, edge, .. } = *flat_node;
            let whole = Branch::new::<PLANES>(edge, low, high);
            let on_left = Branch::new::<PLANES>(left_edge(edge), low, middle);
            let on_right = Branch::new::<PLANES>(left_edge(edge) + 1, middle, high);
            let flips = &mut flips[usize::from(step.place) * PLANES..][..whole.n_planes];
            for (bit, flips) in flips.iter_mut().enumerate() {
                let if_left = leaves[on_left.plane(bit)];
                let differing = if_left ^ leaves[on_right.plane(bit)];
                leaves[whole.first_plane + bit] = if_left ^ (differing & right);
                *flips = *flips ^ (differing & leaving);
            }
        }
        let root = Branch::new::<PLANES>(ROOT_EDGE, 0, tree.n_leaves() as u16);
        Planes(crate::array_of(|bit| leaves[root.plane(bit)]))
    }

    #[inline(always)]
    fn add<const PLANES: usize>(&mut self, work: TreeWork, sums: &mut impl Sums) {
        let (tree, own) = (work.tree, self.pass_up::<PLANES>(work));
        let (mut leaves, mut rows) = ([0; ROWS], [0; ROWS + 8]);
        own.write(&mut leaves);
        sums.begin_tree(tree, leaves.iter().map(|&leaf| usize::from(leaf)));
        for (&shuffle, flips) in
            work.tree_shuffles.shuffles.iter().zip(self.flips.chunks_exact_mut(PLANES))
        {
            let changed = flips.iter().fold(RowSet::EMPTY, |changed, &flips| changed | flips);
            let n_changed = changed.len();
            if n_changed == 0 {
                continue;
            }
            Planes::<PLANES>(crate::array_of(|plane| own.0[plane] ^ flips[plane]))
                .write(&mut leaves);
            flips.fill(RowSet::EMPTY);
            if n_changed > SPARSE_ROWS {
                sums.reroute_all(tree, shuffle as usize, &leaves);
                continue;
            }
            sums.reroute_some(tree, shuffle as usize, changed.list(&mut rows), &leaves);
        }
    }
}

crate::vectorised! {
    fn add_tree_vectorised<S: Sums>(slices: &mut Slices, work: TreeWork, sums: &mut S) {
        slices.add_tree_inline(work, sums);
    }
}
