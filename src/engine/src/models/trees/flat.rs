//! A tree as the lists of steps that the `slices` kernel takes. They leave it nothing to decide.

use super::binned::BinnedTree;
use super::bins::Bins;
use super::block::Layer;
use super::tree::{is_leaf, leaf_index};

/// The most bits in a leaf's number. In a larger tree, too few of a block's rows reach each node.
pub(super) const MAX_PLANES: usize = 13;

/// Edges are numbered by level and side, so those of the current path differ, and a walk needs room
/// for few.
pub(super) const N_EDGES: usize = 1 << u8::BITS;
const MAX_LEVELS: usize = N_EDGES / 2 - 1;

/// The edge that leads to the root.
pub(super) const ROOT_EDGE: u8 = 0;

/// The planes that hold no rows and all rows. Those of the edges follow.
pub(super) const CONSTANT_PLANES: usize = 2;

/// The edge to the left child of the node that `edge` leads to. The next is to the right child.
#[inline(always)]
pub(super) fn left_edge(edge: u8) -> u8 {
    edge.wrapping_add(1) | 1
}

/// A node on the way down.
#[derive(Debug, Clone, Copy)]
pub(super) struct Descent {
    /// The last bin that goes left, counted through all inputs, or a test that [`Toggle`]s make.
    pub cut: u32,
    /// The edge that leads to the node.
    pub edge: u8,
    /// The edge by which the path left the last node of the same shuffle, or [`ROOT_EDGE`].
    pub last_edge: u8,
}

/// One bit of the leaves under a node, on the way up.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Merge {
    /// The node's place among the descents.
    pub node: u16,
    /// The planes that hold the bit under each child, and under the node.
    pub children: [u16; 2],
    pub merged: u16,
    /// The plane of the bit among those of the node's shuffle.
    pub flips: u16,
}

/// One change of sides in a test that is no single cut. See [`BinnedTree::toggles`].
#[derive(Debug, Clone, Copy)]
pub(super) struct Toggle {
    pub test: u32,
    pub bin: u32,
}

/// A tree that has no shared nodes, for one layer.
#[derive(Default)]
pub(super) struct FlatTree {
    /// From the root down.
    pub descents: Vec<Descent>,
    /// From the leaves up.
    pub merges: Vec<Merge>,
    pub toggles: Vec<Toggle>,
    pub n_toggled_tests: usize,
    /// Those that move the tree's inputs, with `UNMOVED` if it tests one that none moves.
    pub shuffles: Vec<u32>,
    /// The bits in a leaf's number, and the plane that holds each in the end.
    pub n_planes: usize,
    pub root_planes: [u16; MAX_PLANES],
}

/// What the leaves under an edge have in common. Their numbers are in the Gray code, in which
/// neighbours differ in one bit, so that a small subtree has few bits to merge.
#[derive(Clone, Copy, Default)]
struct Codes {
    first: u16,
    varying: u16,
}

impl Codes {
    fn of_leaf(leaf: usize) -> Self {
        Self { first: (leaf ^ leaf >> 1) as u16, varying: 0 }
    }

    /// Where the kernel holds a bit of the leaves that the rows reach under `edge`.
    #[inline(always)]
    fn plane(self, edge: u8, bit: u32) -> u16 {
        let own = (CONSTANT_PLANES + usize::from(edge) * MAX_PLANES) as u16 + bit as u16;
        let varies = (self.varying >> bit & 1).wrapping_neg();
        own & varies | self.first >> bit & 1 & !varies
    }
}

impl FlatTree {
    /// `None` if the tree does not suit the kernel.
    pub fn new(tree: &BinnedTree, bins: &Bins, layer: &Layer) -> Option<Self> {
        if tree.shares_nodes() || tree.nodes.len() >= 1 << MAX_PLANES {
            return None;
        }
        u32::try_from(bins.below_all() + tree.nodes.len()).ok()?;
        let n_planes = tree.n_leaves.max(2).next_power_of_two().ilog2() as usize;
        let mut flat = Self { n_planes, ..Self::default() };
        let places = flat.plan_descents(tree, bins, layer)?;
        u16::try_from(flat.shuffles.len() * n_planes).ok()?;
        flat.plan_merges(tree, &places);
        Some(flat)
    }

    /// Returns, for each descent, where its shuffle is in `shuffles`.
    fn plan_descents(&mut self, tree: &BinnedTree, bins: &Bins, layer: &Layer) -> Option<Vec<u16>> {
        const UNMET: u16 = u16::MAX;
        let n_nodes = tree.nodes.len();
        let mut place_of_shuffle = vec![UNMET; layer.shuffles.len() + 1];
        // The edges to the nodes, and one for all leaves, which spares a branch.
        let (mut edges, mut places) = (vec![ROOT_EDGE; n_nodes + 1], Vec::with_capacity(n_nodes));
        // The current path: each level's edge and place, and each place's levels as bits.
        let (mut path, mut levels) = ([(ROOT_EDGE, 0); MAX_LEVELS], vec![]);
        self.descents.reserve_exact(n_nodes);
        for (at, node) in tree.nodes.iter().enumerate().rev() {
            let shuffle = layer.shuffle_of_input[node.input as usize];
            let place = &mut place_of_shuffle[layer.shuffles.len().min(shuffle as usize)];
            if *place == UNMET {
                *place = self.shuffles.len() as u16;
                self.shuffles.push(shuffle);
                levels.push(0u128);
            }
            let (edge, place) = (edges[at], usize::from(*place));
            let level = usize::from(edge).div_ceil(2);
            let (_, replaced) = std::mem::replace(path.get_mut(level)?, (edge, place));
            levels[replaced] &= !(1 << level);
            levels[place] |= 1 << level;
            let under_last = u128::BITS - (levels[place] & ((1 << level) - 1)).leading_zeros();
            let cut = match node.cut() {
                Some(bin) => bins.first_bins[node.input as usize] + bin,
                None => {
                    let test = self.n_toggled_tests as u32;
                    tree.toggles(node, bins, |bin| {
                        self.toggles.push(Toggle { test, bin: bin as u32 })
                    });
                    self.n_toggled_tests += 1;
                    bins.below_all() + self.n_toggled_tests
                }
            };
            let last_edge = path[under_last as usize].0;
            self.descents.push(Descent { cut: cut as u32, edge, last_edge });
            places.push(place as u16);
            for (side, child) in (0..).zip(node.children) {
                edges[n_nodes.min(child as usize)] = left_edge(edge) + side;
            }
        }
        Some(places)
    }

    fn plan_merges(&mut self, tree: &BinnedTree, places: &[u16]) {
        // The nodes and the leaves share one list, which spares a branch that cannot be predicted.
        let n_nodes = tree.nodes.len();
        let mut codes = vec![Codes::default(); n_nodes];
        codes.extend((0..tree.n_leaves).map(Codes::of_leaf));
        let entry = |child: u32| leaf_index(child) + usize::from(is_leaf(child)) * n_nodes;
        for (at, node) in tree.nodes.iter().enumerate() {
            let [left, right] = node.children.map(|child| codes[entry(child)]);
            codes[at] =
                Codes { varying: left.varying | right.varying | left.first ^ right.first, ..left };
        }
        let n_merges = codes[..n_nodes].iter().map(|codes| codes.varying.count_ones() as usize);
        self.merges.reserve_exact(n_merges.sum());
        for (at, node) in tree.nodes.iter().enumerate() {
            let descent = n_nodes - 1 - at;
            let (edge, mut bits) = (self.descents[descent].edge, codes[at].varying);
            let [left, right] = node.children.map(|child| codes[entry(child)]);
            while bits != 0 {
                let bit = bits.trailing_zeros();
                bits &= bits - 1;
                self.merges.push(Merge {
                    node: descent as u16,
                    children: [
                        left.plane(left_edge(edge), bit),
                        right.plane(left_edge(edge) + 1, bit),
                    ],
                    merged: codes[at].plane(edge, bit),
                    flips: places[descent] * self.n_planes as u16 + bit as u16,
                });
            }
        }
        let root = codes[entry(tree.root)];
        self.root_planes = crate::array_of(|bit| root.plane(ROOT_EDGE, bit as u32));
    }
}
