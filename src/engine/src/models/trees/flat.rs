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
pub(super) struct FlatNode {
    pub low: u16,
    pub middle: u16,
    pub high: u16,
    /// The edge that leads to the node. Edges are numbered by level and side, so those of the
    /// current path differ, and a walk needs room for few.
    pub edge: u16,
    /// The last bin that goes left, counted through all inputs, or [`NO_CUT`].
    pub cut: u32,
}

/// The edge to the left child of the node that `edge` leads to. The next is to the right child.
#[inline(always)]
pub(super) fn left_edge(edge: u16) -> u16 {
    (edge + 1) | 1
}

impl FlatNode {
    fn holds(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }
}

/// A tree that has no shared nodes. Its nodes are in reverse order, from the root down, because
/// memory is read faster forwards.
pub(super) struct FlatTree {
    pub flat_nodes: Vec<FlatNode>,
    pub n_edges: usize,
}

impl FlatTree {
    /// `None` if the tree does not suit the kernel.
    pub fn new(tree: &BinnedTree, bins: &Bins) -> Option<Self> {
        if tree.n_leaves() != tree.nodes.len() + 1 || tree.n_leaves() > MAX_LEAVES {
            return None;
        }
        // The leaves and the nodes share one list, which spares a branch that cannot be predicted.
        let leaf =
            |low: u16| FlatNode { low, middle: low, high: low + 1, edge: ROOT_EDGE, cut: NO_CUT };
        let mut flat_nodes: Vec<FlatNode> = Vec::with_capacity(tree.nodes.len() + tree.n_leaves());
        flat_nodes.resize(tree.nodes.len(), leaf(0));
        flat_nodes.extend((0..tree.n_leaves() as u16).map(leaf));
        let place = |child: u32| leaf_index(child) + usize::from(is_leaf(child)) * tree.nodes.len();
        for (at, node) in tree.nodes.iter().enumerate() {
            let [left, right] = node.children.map(|child| flat_nodes[place(child)]);
            if left.high != right.low {
                return None;
            }
            let cut = node
                .cut()
                .and_then(|bin| (bins.first_bins[node.input as usize] + bin).try_into().ok());
            flat_nodes[at] = FlatNode {
                middle: left.high,
                high: right.high,
                cut: cut.unwrap_or(NO_CUT),
                ..left
            };
        }
        let mut last_edge = ROOT_EDGE;
        for (at, node) in tree.nodes.iter().enumerate().rev() {
            let edge = left_edge(flat_nodes[at].edge);
            flat_nodes[place(node.children[0])].edge = edge;
            flat_nodes[place(node.children[1])].edge = edge + 1;
            last_edge = last_edge.max(edge + 1);
        }
        let flat_nodes = flat_nodes[..tree.nodes.len()].iter().rev().copied().collect();
        Some(Self { flat_nodes, n_edges: usize::from(last_edge) + 1 })
    }

    pub fn shuffles(&self, tree: &BinnedTree, layer: &Layer) -> TreeShuffles {
        const NONE: usize = usize::MAX;
        let mut tree_shuffles = TreeShuffles {
            shuffles: vec![],
            of_node: vec![NodeShuffle::default(); self.flat_nodes.len()],
        };
        // By shuffle, its place and its latest node; by node, the next above of its shuffle.
        let (mut met, mut above) = (FxHashMap::default(), vec![NONE; self.flat_nodes.len()]);
        for (at, (node, &flat_node)) in tree.nodes.iter().rev().zip(&self.flat_nodes).enumerate() {
            let shuffle = layer.shuffle_of_input[node.input as usize];
            let (place, latest) = met.entry(shuffle).or_insert_with(|| {
                tree_shuffles.shuffles.push(shuffle);
                (tree_shuffles.shuffles.len() as u16 - 1, NONE)
            });
            let mut last = std::mem::replace(latest, at);
            while last != NONE && !self.flat_nodes[last].holds(flat_node) {
                last = above[last];
            }
            above[at] = last;
            let edge_under =
                |last: &FlatNode| left_edge(last.edge) + u16::from(flat_node.low >= last.middle);
            let last_edge = self.flat_nodes.get(last).map_or(ROOT_EDGE, edge_under);
            tree_shuffles.of_node[at] = NodeShuffle { place: *place, last_edge };
        }
        tree_shuffles
    }
}

/// Which of a layer's shuffles move the inputs that a tree tests.
#[derive(Default)]
pub(super) struct TreeShuffles {
    /// Includes `UNMOVED` if the tree tests an input that no shuffle moves.
    pub shuffles: Vec<u32>,
    pub of_node: Vec<NodeShuffle>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct NodeShuffle {
    /// Where the node's shuffle is in [`TreeShuffles::shuffles`].
    pub place: u16,
    /// The edge by which the path left the last node of the same shuffle, or [`ROOT_EDGE`].
    pub last_edge: u16,
}
