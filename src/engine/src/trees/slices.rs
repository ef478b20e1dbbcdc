//! The kernel for all but huge trees. It sends 1,024 rows through a node at once, as bits.
//!
//! With the leaves numbered from left to right, let `from[i]` be the set of rows that end in leaf
//! `i` or a later one. A node then chooses `from[middle]` between `from[low]` and `from[high]`, by
//! which rows go right. XORs of those sets are the bits of each row's leaf number. For a slot, only
//! the nodes under its entries are taken again, and only the rows whose bits change are added.

use super::binned::BinnedTree;
use super::bins::Bins;
use super::block::{Block, Layer};
use super::ladder::{Entry, Ladder};
use super::row_set::{spread, RowSet, ROWS};
use super::sums::Sums;
use super::tables::Tables;

/// With more changed rows than this, a plain pass over all rows is faster.
const SPARSE_ROWS: usize = ROWS / 4;

/// Buffers that are reused from tree to tree.
#[derive(Default)]
pub(super) struct Slices {
    tables: Tables,
    /// For each node, the rows that go right by their own values, and by their donors'.
    going_right: Vec<[RowSet; 2]>,
    /// For each node, the slot that moves its lane.
    slots: Vec<u32>,
    own_from: Vec<RowSet>,
    from: Vec<RowSet>,
    /// The nodes to take again for the current slot.
    retaken: Vec<u16>,
}

/// One tree's work on a block.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub tree: &'a BinnedTree,
    pub ladder: &'a Ladder,
    pub entries: &'a [Entry],
    pub layer: &'a Layer,
}

/// The bits of each row's leaf number, which is below `2 ^ PLANES`.
#[derive(Clone, Copy)]
struct Planes<const PLANES: usize>([RowSet; PLANES]);

impl<const PLANES: usize> Planes<PLANES> {
    /// From the XORs in the rungs' banks, which it clears.
    #[inline(always)]
    fn take(banks: &mut [RowSet; 32]) -> Self {
        let mut take = |bank: usize| std::mem::take(&mut banks[bank]);
        let mut planes = [RowSet::EMPTY; PLANES];
        let mut higher = RowSet::EMPTY;
        for plane in (0..PLANES).rev() {
            let gray = match plane {
                0 => take(1) ^ take(3) ^ take(5) ^ take(7),
                1 => take(2) ^ take(6),
                2 => take(4),
                _ => take(5 + plane),
            };
            higher = higher ^ gray;
            planes[plane] = higher;
        }
        Self(planes)
    }

    #[inline(always)]
    fn write(&self, leaves: &mut [u16; ROWS]) {
        let mut bytes = [[0; ROWS]; 2];
        for (half, bytes) in bytes.iter_mut().enumerate().take(PLANES.div_ceil(8)) {
            spread(
                &crate::lanes(|plane| self.0.get(8 * half + plane).copied().unwrap_or_default()),
                bytes,
            );
        }
        for ((leaf, &low), &high) in leaves.iter_mut().zip(&bytes[0]).zip(&bytes[1]) {
            *leaf = u16::from(low) | if PLANES > 8 { u16::from(high) << 8 } else { 0 };
        }
    }
}

impl Slices {
    pub fn load(&mut self, bins: &Bins, block: &Block) {
        self.tables.load(bins, block);
    }

    pub fn add_tree(&mut self, task: Task, sums: &mut impl Sums) {
        add_tree_vectorised(self, task, sums);
    }

    /// The kernel, compiled for whatever instructions its caller may use.
    #[inline(always)]
    pub fn add_tree_inline(&mut self, task: Task, sums: &mut impl Sums) {
        match task.tree.n_leaves() {
            0..=64 => self.add::<6>(task, sums),
            65..=256 => self.add::<8>(task, sums),
            _ => self.add::<12>(task, sums),
        }
    }

    #[inline(always)]
    fn add<const PLANES: usize>(
        &mut self,
        Task { tree, ladder, entries, layer }: Task,
        sums: &mut impl Sums,
    ) {
        let Self { tables, going_right, slots, own_from, from, retaken } = self;
        let (n_nodes, n_leaves, rungs) =
            (tree.nodes.len(), tree.n_leaves(), ladder.rungs.as_slice());
        crate::grow(going_right, n_nodes);
        crate::grow(own_from, n_leaves + 1);
        crate::grow(from, n_leaves + 1);
        crate::grow(retaken, n_nodes + 16);
        let (going_right, own_from, from) =
            (&mut going_right[..n_nodes], &mut own_from[..=n_leaves], &mut from[..=n_leaves]);
        // Looking all nodes up at once lets their cache misses overlap.
        for (right, node) in going_right.iter_mut().zip(&tree.nodes) {
            tables.going_right(tree, node, right);
        }
        slots.clear();
        slots.extend(tree.nodes.iter().map(|node| layer.slot_of_lane[node.lane as usize]));
        let (slots, retaken) = (&slots[..n_nodes], retaken.as_mut_slice());
        let (mut banks, mut leaves, mut rows) = ([RowSet::EMPTY; 32], [0; ROWS], [0; ROWS + 8]);
        (own_from[0], own_from[n_leaves]) = (tables.all(), RowSet::EMPTY);
        for (rung, right) in rungs.iter().zip(going_right.iter()).rev() {
            let middle =
                right[0].choose(own_from[usize::from(rung.low)], own_from[usize::from(rung.high)]);
            own_from[usize::from(rung.middle)] = middle;
            banks[usize::from(rung.bank % 32)] = banks[usize::from(rung.bank % 32)] ^ middle;
        }
        let own = Planes::<PLANES>::take(&mut banks);
        own.write(&mut leaves);
        sums.begin_tree(tree, leaves.iter().map(|&leaf| usize::from(leaf)));
        for of_slot in entries.chunk_by(|a, b| a.slot == b.slot) {
            let (slot, mut n_retaken) = (of_slot[0].slot, 0);
            for entry in of_slot {
                let top = rungs[entry.node as usize];
                for edge in [top.low, top.high].map(usize::from) {
                    from[edge] = own_from[edge];
                }
                let (mut at, mut node) = (n_retaken, entry.node as u16);
                n_retaken += usize::from(top.high - top.low) - 1;
                loop {
                    retaken[at..at + 16].copy_from_slice(&crate::lanes::<u16, 16>(|step| {
                        node.wrapping_sub(step as u16)
                    }));
                    (at, node) = (at + 16, node.wrapping_sub(16));
                    if at >= n_retaken {
                        break;
                    }
                }
            }
            for &node in &retaken[..n_retaken] {
                let (rung, is_moved) = (rungs[usize::from(node)], slots[usize::from(node)] == slot);
                let right = going_right[usize::from(node)][usize::from(is_moved)];
                let middle =
                    right.choose(from[usize::from(rung.low)], from[usize::from(rung.high)]);
                from[usize::from(rung.middle)] = middle;
                let bank = &mut banks[usize::from(rung.bank % 32)];
                *bank = *bank ^ middle ^ own_from[usize::from(rung.middle)];
            }
            let flips = Planes::<PLANES>::take(&mut banks);
            let changed = flips.0.iter().fold(RowSet::EMPTY, |changed, &flips| changed | flips);
            Planes::<PLANES>(crate::lanes(|plane| own.0[plane] ^ flips.0[plane]))
                .write(&mut leaves);
            if changed.len() > SPARSE_ROWS {
                sums.reroute_all(tree, slot as usize, &leaves);
                continue;
            }
            for row in changed.list(&mut rows) {
                sums.reroute(tree, slot as usize, row, usize::from(leaves[row]));
            }
        }
        sums.end_tree(tree);
    }
}

crate::vectorised! {
    fn add_tree_vectorised<S: Sums>(slices: &mut Slices, task: Task, sums: &mut S) {
        slices.add_tree_inline(task, sums);
    }
}
