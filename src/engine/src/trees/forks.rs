//! The kernel for trees of any size.
//!
//! Each row walks its own path once. Where a donor's value first goes the other way, a fork walks
//! the rest. All walkers advance one level at a time and without branches, so that the processor
//! overlaps their loads.

use super::binned::{BinnedTree, Node};
use super::block::{Block, Layer};
use super::tree::{is_leaf, leaf_index};

/// A row on its own path, or with one draw of one group's donor.
#[derive(Clone, Copy, Default)]
struct Walker {
    node: u32,
    /// Where the row starts in the block's cells.
    cells: u32,
    group: u32,
    row: u16,
    /// Counts from 1, as in the block's cells.
    draw: u16,
}

/// Buffers that are reused from tree to tree.
#[derive(Default)]
pub(super) struct Forks {
    walking: Vec<Walker>,
    arrived: Vec<Walker>,
    forks: Vec<Walker>,
    own_leaves: Vec<u32>,
    /// By row and draw, a bit for each group that has forked. All clear between trees.
    forked: Vec<u64>,
}

fn grow<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) {
    if buffer.len() < len {
        buffer.resize(len, T::default());
    }
}

/// Moves the walkers at leaves to the start of `arrived`, and the others to the start of `walking`.
/// Returns the number still walking.
#[inline(always)]
fn retire(walking: &mut [Walker], arrived: &mut [Walker]) -> usize {
    assert!(arrived.len() >= walking.len());
    let mut kept = 0;
    for at in 0..walking.len() {
        let walker = walking[at];
        // SAFETY: `kept <= at`, and both slices are longer than `at`.
        unsafe {
            *walking.get_unchecked_mut(kept) = walker;
            *arrived.get_unchecked_mut(at - kept) = walker;
        }
        kept += usize::from(!is_leaf(walker.node));
    }
    kept
}

/// Unchecked look-ups in a tree and a block that were made from the same bins.
struct View<'a, const SETS: bool> {
    tree: &'a BinnedTree,
    cells: &'a [u32],
    group_of_lane: &'a [u32],
    stride: usize,
}

impl<const SETS: bool> View<'_, SETS> {
    /// # Safety
    /// The walker must be at a node of the tree that is no leaf.
    #[inline(always)]
    unsafe fn node(&self, walker: &Walker) -> (&Node, u32) {
        // SAFETY: such a node indexes `nodes`, and its lane is one of the bins'.
        unsafe {
            let node = self.tree.nodes.get_unchecked(walker.node as usize);
            (node, *self.group_of_lane.get_unchecked(node.lane as usize))
        }
    }

    /// # Safety
    /// `node` must be the tree's, the walker's row the block's, and `draw` below the stride.
    #[inline(always)]
    unsafe fn goes_right(&self, node: &Node, walker: &Walker, draw: usize) -> bool {
        let cell = walker.cells as usize + node.lane as usize * self.stride + draw;
        // SAFETY: the block has `stride` cells for each row and lane, and a set has a flag for
        // every bin of its lane.
        unsafe {
            let bin = *self.cells.get_unchecked(cell);
            node.is_outside(bin) | (SETS && *self.tree.sets.get_unchecked(node.flag(bin)))
        }
    }
}

impl Forks {
    /// `tree`, `layer` and `block` must come from the same bins.
    pub fn add_tree(&mut self, tree: &BinnedTree, layer: &Layer, block: &mut Block) {
        assert_eq!(layer.group_of_lane.len(), block.n_lanes);
        // Passing the constant lets the compiler drop the loop over draws.
        match (tree.sets.len() > 1, block.draws) {
            (false, 1) => self.add::<false>(tree, layer, block, 1),
            (false, draws) => self.add::<false>(tree, layer, block, draws),
            (true, draws) => self.add::<true>(tree, layer, block, draws),
        }
    }

    #[inline(always)]
    fn add<const SETS: bool>(
        &mut self,
        tree: &BinnedTree,
        layer: &Layer,
        block: &mut Block,
        draws: usize,
    ) {
        let view = View::<SETS> {
            tree,
            cells: &block.cells,
            group_of_lane: &layer.group_of_lane,
            stride: 1 + draws,
        };
        let n_disagreements = self.walk_own_paths(&view, block);
        let n_forks = self.keep_first_forks(n_disagreements, block);
        self.walk_forks(&view, n_forks);
        if tree.width == 1 && block.n_outputs == 1 {
            self.add_leaves(tree, block, n_forks, (1, 1));
        } else {
            self.add_leaves(tree, block, n_forks, (tree.width, block.n_outputs));
        }
    }

    /// Finds each row's own leaf, and lists every node on the way at which a donor disagrees.
    #[inline(always)]
    fn walk_own_paths<const SETS: bool>(&mut self, view: &View<SETS>, block: &Block) -> usize {
        let Self { walking, arrived, forks, own_leaves, .. } = self;
        walking.clear();
        walking.extend((0..block.n_rows).map(|row| Walker {
            node: view.tree.root,
            cells: (row * block.n_lanes * view.stride) as u32,
            row: row as u16,
            ..Walker::default()
        }));
        grow(arrived, block.n_rows);
        let (mut live, mut n_forks) = (block.n_rows, 0);
        loop {
            live = retire(&mut walking[..live], &mut arrived[block.n_rows - live..]);
            if live == 0 {
                break;
            }
            grow(forks, n_forks + live * view.stride);
            let forks = forks.as_mut_slice();
            for walker in &mut walking[..live] {
                // SAFETY: `retire` left no walker at a leaf, each row is the block's, and `forks`
                // has room for every draw of every walker.
                unsafe {
                    let (node, group) = view.node(walker);
                    let own_side = view.goes_right(node, walker, 0);
                    let fork =
                        Walker { node: node.children[usize::from(!own_side)], group, ..*walker };
                    for draw in 1..view.stride {
                        *forks.get_unchecked_mut(n_forks) = Walker { draw: draw as u16, ..fork };
                        n_forks += usize::from(view.goes_right(node, walker, draw) != own_side);
                    }
                    walker.node = node.children[usize::from(own_side)];
                }
            }
        }
        grow(own_leaves, block.n_rows);
        for walker in &arrived[..block.n_rows] {
            own_leaves[usize::from(walker.row)] = walker.node;
        }
        n_forks
    }

    /// A donor leaves the path at its first disagreement, so later ones never happen.
    #[inline(always)]
    fn keep_first_forks(&mut self, n_disagreements: usize, block: &Block) -> usize {
        let words = block.n_groups.div_ceil(64);
        grow(&mut self.forked, block.n_rows * (1 + block.draws) * words);
        let (forks, forked) = (&mut self.forks[..n_disagreements], self.forked.as_mut_slice());
        let word_of = |fork: &Walker| {
            let draw = usize::from(fork.row) * (1 + block.draws) + usize::from(fork.draw);
            draw * words + fork.group as usize / 64
        };
        let mut kept = 0;
        for at in 0..forks.len() {
            let fork = forks[at];
            let (word, bit) = (&mut forked[word_of(&fork)], 1 << (fork.group % 64));
            forks[kept] = fork;
            kept += usize::from(*word & bit == 0);
            *word |= bit;
        }
        if words == 1 {
            forked.fill(0);
        } else {
            forks[..kept].iter().for_each(|fork| forked[word_of(fork)] = 0);
        }
        kept
    }

    #[inline(always)]
    fn walk_forks<const SETS: bool>(&mut self, view: &View<SETS>, n_forks: usize) {
        grow(&mut self.arrived, n_forks);
        let mut live = n_forks;
        while live > 0 {
            live = retire(&mut self.forks[..live], &mut self.arrived[n_forks - live..]);
            for fork in &mut self.forks[..live] {
                // SAFETY: `retire` left no fork at a leaf; rows and draws are the block's.
                unsafe {
                    let (node, group) = view.node(fork);
                    let draw = usize::from(fork.draw) * usize::from(group == fork.group);
                    fork.node = node.children[usize::from(view.goes_right(node, fork, draw))];
                }
            }
        }
    }

    #[inline(always)]
    fn add_leaves(
        &self,
        tree: &BinnedTree,
        block: &mut Block,
        n_forks: usize,
        (width, n_outputs): (usize, usize),
    ) {
        let values = |leaf: u32| &tree.values[leaf_index(leaf) * width..][..width];
        for (sums, &leaf) in block.sums.chunks_exact_mut(n_outputs).zip(&self.own_leaves) {
            crate::add_to(&mut sums[tree.first_output..], values(leaf));
        }
        let changes = &mut block.changes[tree.first_output..];
        for fork in &self.arrived[..n_forks] {
            let row = usize::from(fork.row);
            let cell = (row * block.n_groups + fork.group as usize) * block.draws
                + usize::from(fork.draw)
                - 1;
            let (new, old) = (values(fork.node), values(self.own_leaves[row]));
            for (output, change) in changes[cell * n_outputs..][..width].iter_mut().enumerate() {
                *change += new[output] - old[output];
            }
        }
    }
}
