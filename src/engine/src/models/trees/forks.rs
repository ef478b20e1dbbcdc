//! The kernel for huge trees, and for those with surrogate splits.
//!
//! Each row walks its own path once. Where a donor's value first goes the other way, a fork walks
//! the rest. All walkers advance one level at a time and without branches, so that the processor
//! overlaps their loads.

use super::binned::BinnedTree;
use super::block::{Block, Layer, UNMOVED};
use super::sums::Sums;
use super::tree::{is_leaf, leaf_index};

/// A row on its own path, or with the donor of one shuffle.
#[derive(Clone, Copy, Default)]
struct Walker {
    node: u32,
    row: u32,
    shuffle: u32,
}

/// Buffers that are reused from tree to tree.
#[derive(Default)]
pub(super) struct Forks {
    walking: Vec<Walker>,
    arrived: Vec<Walker>,
    forks: Vec<Walker>,
    own_leaves: Vec<u32>,
    /// By row, a bit for each shuffle that has forked. All clear between trees.
    forked: Vec<u64>,
}

/// Moves the walkers at leaves to the start of `arrived`, and the others to the start of `walking`.
/// Returns the number still walking.
#[inline(always)]
fn retire(walking: &mut [Walker], arrived: &mut [Walker]) -> usize {
    let mut kept = 0;
    for at in 0..walking.len() {
        let walker = walking[at];
        (walking[kept], arrived[at - kept]) = (walker, walker);
        kept += usize::from(!is_leaf(walker.node));
    }
    kept
}

impl Forks {
    pub fn add_tree(
        &mut self,
        tree: &BinnedTree,
        layer: &Layer,
        block: &Block,
        sums: &mut impl Sums,
    ) {
        let n_disagreements = self.walk_own_paths(tree, layer, block);
        let n_forks = self.keep_first_forks(n_disagreements, block.n_rows, layer.shuffles.len());
        self.walk_forks(tree, layer, block, n_forks);
        sums.begin_tree(tree, self.own_leaves.iter().map(|&leaf| leaf as usize));
        let route =
            |fork: &Walker| (fork.shuffle as usize, fork.row as usize, leaf_index(fork.node));
        sums.reroute_each(tree, self.arrived[..n_forks].iter().map(route));
    }

    /// Finds each row's own leaf, and lists every node on the way at which a donor disagrees.
    fn walk_own_paths(&mut self, tree: &BinnedTree, layer: &Layer, block: &Block) -> usize {
        let Self { walking, arrived, forks, own_leaves, .. } = self;
        walking.clear();
        walking.extend((0..block.n_rows as u32).map(|row| Walker {
            node: tree.root,
            row,
            shuffle: UNMOVED,
        }));
        crate::grow(arrived, block.n_rows);
        let (mut live, mut n_forks) = (block.n_rows, 0);
        while live > 0 {
            live = retire(&mut walking[..live], &mut arrived[block.n_rows - live..]);
            crate::grow(forks, n_forks + live);
            let forks = forks.as_mut_slice();
            for walker in &mut walking[..live] {
                let node = &tree.nodes[walker.node as usize];
                let [own, donor] = [false, true]
                    .map(|moved| tree.goes_right(node, block.bin(node.input, moved, walker.row)));
                let shuffle = layer.shuffle_of_input[node.input as usize];
                forks[n_forks] =
                    Walker { node: node.children[usize::from(donor)], row: walker.row, shuffle };
                n_forks += usize::from(own != donor);
                walker.node = node.children[usize::from(own)];
            }
        }
        own_leaves.resize(block.n_rows, 0);
        for walker in &arrived[..block.n_rows] {
            own_leaves[walker.row as usize] = leaf_index(walker.node) as u32;
        }
        n_forks
    }

    /// A donor leaves the path at its first disagreement, so later ones never happen.
    fn keep_first_forks(
        &mut self,
        n_disagreements: usize,
        n_rows: usize,
        n_shuffles: usize,
    ) -> usize {
        let words = n_shuffles.div_ceil(64);
        crate::grow(&mut self.forked, n_rows * words);
        let (forks, forked) = (&mut self.forks[..n_disagreements], self.forked.as_mut_slice());
        let word_of = |fork: &Walker| fork.row as usize * words + fork.shuffle as usize / 64;
        let mut kept = 0;
        for at in 0..forks.len() {
            let fork = forks[at];
            let (word, bit) = (&mut forked[word_of(&fork)], 1 << (fork.shuffle % 64));
            forks[kept] = fork;
            kept += usize::from(*word & bit == 0);
            *word |= bit;
        }
        forks[..kept].iter().for_each(|fork| forked[word_of(fork)] = 0);
        kept
    }

    fn walk_forks(&mut self, tree: &BinnedTree, layer: &Layer, block: &Block, n_forks: usize) {
        crate::grow(&mut self.arrived, n_forks);
        let mut live = n_forks;
        while live > 0 {
            live = retire(&mut self.forks[..live], &mut self.arrived[n_forks - live..]);
            for fork in &mut self.forks[..live] {
                let node = &tree.nodes[fork.node as usize];
                let moved = layer.shuffle_of_input[node.input as usize] == fork.shuffle;
                fork.node = node.children
                    [usize::from(tree.goes_right(node, block.bin(node.input, moved, fork.row)))];
            }
        }
    }
}
