//! The kernel for all but huge trees.
//!
//! A set of rows is a vector of bits, so one AND sends 512 rows through a node. One walk of the tree
//! carries the rows that get to each node with their own values and, for each slot in which that is
//! another set, the rows that get there with their donors'. Only the rows that end in a leaf other
//! than their own are then handled one by one.

use super::binned::BinnedTree;
use super::bins::Bins;
use super::block::{Block, Layer, UNMOVED};
use super::pile::{Cursor, Pile, Tag, Word};
use super::row_set::{run_fastest, Kernel, RowSet};
use super::sums::{Moves, Sums};
use super::tables::Tables;
use super::tree::{is_leaf, leaf_index};

/// A node that is yet to be visited, and its range of travelling sets. The first is the rows' own.
#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    start: usize,
    end: usize,
}

/// Buffers that are reused from tree to tree.
#[derive(Default)]
pub(super) struct Slices {
    tables: Tables,
    /// For each node, the rows that go right by their own values, and by their donors'.
    going_right: Vec<[RowSet; 2]>,
    visits: Vec<Visit>,
    travelling: Pile,
    arrived: Pile,
    arrived_own: Pile,
    words: Vec<Word>,
    own_leaves: Vec<u32>,
}

pub(super) struct AddTree<'a, S> {
    slices: &'a mut Slices,
    tree: &'a BinnedTree,
    layer: &'a Layer,
    sums: &'a mut S,
}

impl<S: Sums> Kernel for AddTree<'_, S> {
    #[inline(always)]
    fn run(self, occupied: impl Fn(&RowSet) -> u8) {
        let Self { slices, tree, layer, sums } = self;
        (slices.travelling.len, slices.arrived.len, slices.arrived_own.len) = (0, 0, 0);
        if is_leaf(tree.root) {
            slices.own_leaves.fill(leaf_index(tree.root) as u32);
        } else {
            slices.walk(tree, layer, &occupied);
        }
        let Slices { arrived, arrived_own, words, own_leaves, .. } = slices;
        arrived_own.rows(words).for_each(own_leaves.as_mut_slice());
        sums.add(tree, own_leaves, arrived.rows(words));
    }
}

/// The step from a node to one child.
struct Step {
    from: Cursor,
    visit: Visit,
    /// The slot that moves the node's lane.
    slot: u32,
    leaf: u32,
    /// The rows that take this side by their own values, and by their donors'.
    taken: [RowSet; 2],
}

impl Step {
    /// Appends the sets that differ from `own` at the child; at a leaf, their rows outside `own`.
    ///
    /// # Safety
    /// `from` must hold the visit's sets, and `to` must have room for as many.
    #[inline(always)]
    unsafe fn send<const TO_LEAF: bool>(
        &self,
        own: RowSet,
        to: &mut Cursor,
        occupied: &impl Fn(&RowSet) -> u8,
    ) {
        let mut push = |set: RowSet, slot: u32, is_wanted: bool| {
            let set = if TO_LEAF { set ^ (set & own) } else { set };
            let occupied = occupied(&if TO_LEAF { set } else { set ^ own });
            // SAFETY: one set is pushed for each of the visit's.
            unsafe {
                to.push(set, Tag { slot, leaf: self.leaf }, occupied, is_wanted & (occupied != 0))
            };
        };
        // A slot without a set of its own has followed the rows' own paths so far.
        let mut moved = self.visit.start;
        for at in self.visit.start + 1..self.visit.end {
            // SAFETY: `at` is one of the visit's sets.
            let (set, slot) = unsafe { self.from.get(at) };
            push(set & self.taken[0], slot, slot != self.slot);
            moved = if slot == self.slot { at } else { moved };
        }
        // SAFETY: so is `moved`.
        push(unsafe { self.from.get(moved) }.0 & self.taken[1], self.slot, true);
    }
}

impl Slices {
    pub fn load(&mut self, bins: &Bins, block: &Block) {
        self.tables.load(bins, block);
        self.own_leaves.resize(block.n_rows, 0);
    }

    pub fn add_tree(&mut self, tree: &BinnedTree, layer: &Layer, sums: &mut impl Sums) {
        run_fastest(self.kernel(tree, layer, sums));
    }

    pub fn kernel<'a, S>(
        &'a mut self,
        tree: &'a BinnedTree,
        layer: &'a Layer,
        sums: &'a mut S,
    ) -> AddTree<'a, S> {
        AddTree { slices: self, tree, layer, sums }
    }

    #[inline(always)]
    fn walk(&mut self, tree: &BinnedTree, layer: &Layer, occupied: &impl Fn(&RowSet) -> u8) {
        let Self { tables, going_right, visits, travelling, arrived, arrived_own, .. } = self;
        // Looking all nodes up at once lets their cache misses overlap.
        crate::grow(going_right, tree.nodes.len());
        for (sides, node) in going_right.iter_mut().zip(&tree.nodes) {
            *sides = tables.going_right(tree, node);
        }
        let own_tag = |leaf: u32| Tag { slot: UNMOVED, leaf };
        // SAFETY: the cursor has room for one set.
        unsafe { travelling.cursor(1).push(tables.all, own_tag(0), 0, true) };
        visits.push(Visit { node: tree.root, start: 0, end: 1 });
        while let Some(visit) = visits.pop() {
            let (node, right) =
                (&tree.nodes[visit.node as usize], going_right[visit.node as usize]);
            let (slot, n_sets) = (layer.slot_of_lane[node.lane as usize], visit.end - visit.start);
            // The sets past the visit's belonged to nodes that are done.
            travelling.len = visit.end;
            let mut onward = travelling.cursor(2 * (n_sets + 1));
            let (mut arriving, mut arriving_own) =
                (arrived.cursor(2 * n_sets), arrived_own.cursor(2));
            for (child, taken) in [
                (node.children[0], [right[0] ^ tables.all, right[1] ^ tables.all]),
                (node.children[1], right),
            ] {
                let step =
                    Step { from: onward, visit, slot, leaf: leaf_index(child) as u32, taken };
                // SAFETY: the visit's sets lie below `onward.len`, and each cursor has room for what
                // two children add: their own set, and one for each of the visit's.
                unsafe {
                    let own = onward.get(visit.start).0 & taken[0];
                    let has_own = occupied(&own);
                    if is_leaf(child) {
                        arriving_own.push(own, own_tag(step.leaf), has_own, has_own != 0);
                        step.send::<true>(own, &mut arriving, occupied);
                    } else {
                        let start = onward.len;
                        onward.push(own, own_tag(0), 0, true);
                        step.send::<false>(own, &mut onward, occupied);
                        if (has_own != 0) | (onward.len > start + 1) {
                            visits.push(Visit { node: child, start, end: onward.len });
                        }
                    }
                }
            }
            (arrived.len, arrived_own.len) = (arriving.len, arriving_own.len);
        }
    }
}
