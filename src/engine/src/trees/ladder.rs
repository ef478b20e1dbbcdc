//! A tree as the steps that the `slices` kernel takes.

use super::binned::BinnedTree;
use super::block::{Layer, UNMOVED};
use super::tree::{is_leaf, leaf_index};

/// In a larger tree, too few of a block's rows reach each node.
const MAX_LEAVES: usize = 2560;

/// A node, as the leaves `low..high` under it, of which those from `middle` on are to its right.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rung {
    pub low: u16,
    pub middle: u16,
    pub high: u16,
    /// Which running sum takes the rung's rows: see [`bank`].
    pub bank: u8,
}

/// Leaf numbers are read from their Gray codes, whose bit `j` flips at the numbers with `j`
/// trailing zeros. The lowest bits flip so often that their sums are split, or each would wait for
/// the last.
fn bank(middle: u16) -> u8 {
    if middle % 8 == 0 {
        5 + middle.trailing_zeros() as u8
    } else {
        (middle % 8) as u8
    }
}

/// One rung for each node of a tree that has no shared nodes, in the same order.
pub(super) struct Ladder {
    pub rungs: Vec<Rung>,
}

impl Ladder {
    /// `None` if the tree does not suit the kernel.
    pub fn new(tree: &BinnedTree) -> Option<Self> {
        if tree.n_leaves() != tree.nodes.len() + 1 || tree.n_leaves() > MAX_LEAVES {
            return None;
        }
        let mut rungs: Vec<Rung> = Vec::with_capacity(tree.nodes.len());
        for node in &tree.nodes {
            let [left, right] = node.children.map(|child| match leaf_index(child) as u16 {
                leaf if is_leaf(child) => leaf..leaf + 1,
                node => rungs[usize::from(node)].low..rungs[usize::from(node)].high,
            });
            if left.end != right.start {
                return None;
            }
            rungs.push(Rung {
                low: left.start,
                middle: left.end,
                high: right.end,
                bank: bank(left.end),
            });
        }
        Some(Self { rungs })
    }

    /// The first of the nodes under `node`, which run up to it.
    #[inline(always)]
    pub fn first_under(&self, node: usize) -> usize {
        node + 2 - usize::from(self.rungs[node].high - self.rungs[node].low)
    }

    /// The nodes that are the first on their path to test a slot's lanes, by slot. Only under them
    /// can that slot's donors make a difference.
    pub fn entries(&self, tree: &BinnedTree, layer: &Layer) -> Vec<Entry> {
        // For each slot, the first node under its latest entry.
        let mut covered_from = vec![usize::MAX; layer.slots.len()];
        let mut entries = vec![];
        for (node, &slot) in
            tree.nodes.iter().map(|node| &layer.slot_of_lane[node.lane as usize]).enumerate().rev()
        {
            if slot != UNMOVED && node < covered_from[slot as usize] {
                covered_from[slot as usize] = self.first_under(node);
                entries.push(Entry { slot, node: node as u32 });
            }
        }
        entries.sort_unstable();
        entries
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    pub slot: u32,
    pub node: u32,
}
