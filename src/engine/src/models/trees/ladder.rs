//! A tree as the steps that the `slices` kernel takes.

use rustc_hash::FxHashMap;

use super::binned::BinnedTree;
use super::bins::Bins;
use super::block::Layer;
use super::tree::{is_leaf, leaf_index};

/// In a larger tree, too few of a block's rows reach each node.
const MAX_LEAVES: usize = 1 << 13;

/// The edge that leads to the root.
pub(super) const ROOT_EDGE: u16 = 0;

/// The `cut` of a node whose bins change sides more than once.
pub(super) const NO_CUT: u32 = u32::MAX;

/// A node, as the leaves `low..high` under it, of which those from `middle` on are to its right.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rung {
    pub low: u16,
    pub middle: u16,
    pub high: u16,
    /// The edge that leads to the node. Edges are numbered by level and side, so those of the
    /// current path differ, and a walk needs room for few.
    pub edge: u16,
    /// The last bin that goes left, counted through all lanes, or [`NO_CUT`].
    pub cut: u32,
}

/// The edge to the left child of the node that `edge` leads to. The next is to the right child.
#[inline(always)]
pub(super) fn left_edge(edge: u16) -> u16 {
    (edge + 1) | 1
}

impl Rung {
    fn holds(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }
}

/// One rung for each node of a tree that has no shared nodes. They are in reverse order, from the
/// root down, because memory is read faster forwards.
pub(super) struct Ladder {
    pub rungs: Vec<Rung>,
    pub n_edges: usize,
}

impl Ladder {
    /// `None` if the tree does not suit the kernel.
    pub fn new(tree: &BinnedTree, bins: &Bins) -> Option<Self> {
        if tree.n_leaves() != tree.nodes.len() + 1 || tree.n_leaves() > MAX_LEAVES {
            return None;
        }
        // The leaves and the nodes share one list, which spares a branch that cannot be predicted.
        let leaf =
            |low: u16| Rung { low, middle: low, high: low + 1, edge: ROOT_EDGE, cut: NO_CUT };
        let mut rungs: Vec<Rung> = Vec::with_capacity(tree.nodes.len() + tree.n_leaves());
        rungs.resize(tree.nodes.len(), leaf(0));
        rungs.extend((0..tree.n_leaves() as u16).map(leaf));
        let place = |child: u32| leaf_index(child) + usize::from(is_leaf(child)) * tree.nodes.len();
        for (at, node) in tree.nodes.iter().enumerate() {
            let [left, right] = node.children.map(|child| rungs[place(child)]);
            if left.high != right.low {
                return None;
            }
            let cut = node
                .cut()
                .and_then(|bin| (bins.first_bins[node.lane as usize] + bin).try_into().ok());
            rungs[at] =
                Rung { middle: left.high, high: right.high, cut: cut.unwrap_or(NO_CUT), ..left };
        }
        let mut last_edge = ROOT_EDGE;
        for (at, node) in tree.nodes.iter().enumerate().rev() {
            let edge = left_edge(rungs[at].edge);
            rungs[place(node.children[0])].edge = edge;
            rungs[place(node.children[1])].edge = edge + 1;
            last_edge = last_edge.max(edge + 1);
        }
        let rungs = rungs[..tree.nodes.len()].iter().rev().copied().collect();
        Some(Self { rungs, n_edges: usize::from(last_edge) + 1 })
    }

    pub fn moves(&self, tree: &BinnedTree, layer: &Layer) -> Moves {
        const NONE: usize = usize::MAX;
        let mut moves = Moves { slots: vec![], of_rung: vec![Move::default(); self.rungs.len()] };
        // For each slot, its place and its latest node; for each node, the next above of its slot.
        let (mut met, mut above) = (FxHashMap::default(), vec![NONE; self.rungs.len()]);
        for (at, (node, &rung)) in tree.nodes.iter().rev().zip(&self.rungs).enumerate() {
            let slot = layer.slot_of_lane[node.lane as usize];
            let (place, latest) = met.entry(slot).or_insert_with(|| {
                moves.slots.push(slot);
                (moves.slots.len() as u16 - 1, NONE)
            });
            let mut last = std::mem::replace(latest, at);
            while last != NONE && !self.rungs[last].holds(rung) {
                last = above[last];
            }
            above[at] = last;
            let edge_under =
                |last: &Rung| left_edge(last.edge) + u16::from(rung.low >= last.middle);
            let last_edge = self.rungs.get(last).map_or(ROOT_EDGE, edge_under);
            moves.of_rung[at] = Move { place: *place, last_edge };
        }
        moves
    }
}

/// Which of a layer's slots move the lanes that a tree tests.
#[derive(Default)]
pub(super) struct Moves {
    /// Includes `UNMOVED` if the tree tests a lane that no slot moves.
    pub slots: Vec<u32>,
    pub of_rung: Vec<Move>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Move {
    /// Where the node's slot is in [`Moves::slots`].
    pub place: u16,
    /// The edge by which the path left the last node of the same slot, or [`ROOT_EDGE`].
    pub last_edge: u16,
}
