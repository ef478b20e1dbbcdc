//! The kernel for small trees.
//!
//! For each lane and bin, a bit mask holds the leaves that this value rules out. A row's leaf is
//! the one that none of its values rules out. The leaves that only one lane rules out are the same
//! for all of that lane's donors, so a donor costs a look-up, an AND and a bit search.

use std::ops::Range;

use super::binned::BinnedTree;
use super::bins::{Bins, MISSING_BIN};
use super::block::{Block, Layer};
use super::tree::{is_leaf, leaf_index};

/// A bit for each leaf.
type Mask<const WORDS: usize> = [u64; WORDS];

#[inline(always)]
fn combine<const WORDS: usize>(
    a: Mask<WORDS>,
    b: Mask<WORDS>,
    op: impl Fn(u64, u64) -> u64,
) -> Mask<WORDS> {
    crate::lanes(|word| op(a[word], b[word]))
}

#[inline(always)]
fn union<const WORDS: usize>(a: Mask<WORDS>, b: Mask<WORDS>) -> Mask<WORDS> {
    combine(a, b, |a, b| a | b)
}

fn mask_of<const WORDS: usize>(leaves: &Range<usize>) -> Mask<WORDS> {
    let below =
        |leaf: usize, word: usize| ((1u128 << leaf.saturating_sub(64 * word).min(64)) - 1) as u64;
    crate::lanes(|word| below(leaves.end, word) & !below(leaves.start, word))
}

/// The one leaf that is in neither mask.
#[inline(always)]
fn survivor<const WORDS: usize>(a: &Mask<WORDS>, b: &Mask<WORDS>) -> usize {
    if WORDS == 1 {
        return (a[0] | b[0]).trailing_ones() as usize;
    }
    let open_words =
        (0..WORDS).fold(0u32, |open, word| open | u32::from(a[word] | b[word] != u64::MAX) << word);
    let word = open_words.trailing_zeros() as usize % WORDS;
    64 * word + (a[word] | b[word]).trailing_ones() as usize
}

/// A lane that the tree tests, and where its masks start.
#[derive(Clone, Copy, PartialEq)]
struct Tested {
    lane: u32,
    masks: u32,
}

/// For any bins of the tested lanes, exactly one leaf is ruled out by none of their masks. Bits
/// past the last leaf are ruled out by all.
pub(super) struct SizedMasks<const WORDS: usize> {
    tested: Vec<Tested>,
    ruled_out: Vec<Mask<WORDS>>,
    /// The lanes on each leaf's path. Only their donors can move a row to another leaf.
    path_lanes: Vec<Tested>,
    paths: Vec<Range<u32>>,
}

impl<const WORDS: usize> SizedMasks<WORDS> {
    fn new(tree: &BinnedTree, bins: &Bins, lanes: &[u32]) -> Self {
        let mut n_masks = 0;
        let tested = (lanes.iter())
            .map(|&lane| {
                let masks = n_masks;
                n_masks += bins.lanes[lane as usize].n_bins() as u32;
                Tested { lane, masks }
            })
            .collect();
        let padding = mask_of(&(tree.n_leaves()..64 * WORDS));
        let ruled_out = vec![padding; n_masks as usize];
        let mut masks =
            Self { tested, ruled_out, path_lanes: vec![], paths: vec![0..0; tree.n_leaves()] };
        // Thresholds mark only the bins beside the cut; the sweeps below carry the marks outwards.
        let mut downwards = vec![[0; WORDS]; n_masks as usize];
        let mut upwards = downwards.clone();
        masks.mark(tree, bins, tree.root, &mut vec![], &mut [&mut downwards, &mut upwards]);
        for &Tested { lane, masks: start } in &masks.tested {
            let value_bins =
                start as usize + 1..start as usize + bins.lanes[lane as usize].n_bins();
            let mut sweep = |marks: &[Mask<WORDS>], order: &mut dyn Iterator<Item = usize>| {
                order.fold([0; WORDS], |carried, bin| {
                    let carried = union(carried, marks[bin]);
                    masks.ruled_out[bin] = union(masks.ruled_out[bin], carried);
                    carried
                });
            };
            sweep(&upwards, &mut value_bins.clone());
            sweep(&downwards, &mut value_bins.rev());
        }
        masks
    }

    /// Records the nodes under `id`, and returns the leaves under it.
    fn mark(
        &mut self,
        tree: &BinnedTree,
        bins: &Bins,
        id: u32,
        path: &mut Vec<Tested>,
        marks: &mut [&mut [Mask<WORDS>]; 2],
    ) -> Mask<WORDS> {
        if is_leaf(id) {
            let start = self.path_lanes.len() as u32;
            self.path_lanes.extend_from_slice(path);
            self.paths[leaf_index(id)] = start..self.path_lanes.len() as u32;
            return mask_of(&(leaf_index(id)..leaf_index(id) + 1));
        }
        let node = &tree.nodes[id as usize];
        let tested = self.tested[self.tested.partition_point(|other| other.lane < node.lane)];
        let depth = path.len();
        if !path.contains(&tested) {
            path.push(tested);
        }
        let under = node.children.map(|child| self.mark(tree, bins, child, path, marks));
        path.truncate(depth);
        let (start, n_bins) = (tested.masks as usize, bins.lanes[node.lane as usize].n_bins());
        let add = |masks: &mut [Mask<WORDS>], bin: usize, side: usize| {
            masks[start + bin] = union(masks[start + bin], under[side]);
        };
        let direct_bins = if node.has_set() { n_bins } else { MISSING_BIN as usize + 1 };
        for bin in 0..direct_bins {
            add(&mut self.ruled_out, bin, usize::from(!tree.goes_right(node, bin as u32)));
        }
        if !node.has_set() {
            let cut = (node.low + node.span) as usize;
            add(marks[0], cut, 1);
            add(marks[1], cut + 1, 0);
        }
        union(under[0], under[1])
    }

    #[inline(always)]
    fn add_rows(
        &self,
        tree: &BinnedTree,
        layer: &Layer,
        block: &mut Block,
        shape: (usize, usize, usize),
    ) {
        let (draws, width, n_outputs) = shape;
        let changes = &mut block.changes[tree.first_output..];
        for row in 0..block.n_rows {
            // SAFETY: the masks and the block come from the same bins, so lanes and bins are in
            // range; `survivor` is a leaf by the invariant of this type; and the block has `draws`
            // cells and changes for each row and each lane or group.
            unsafe {
                let ruled_out =
                    |at: &Tested, bin: u32| self.ruled_out.get_unchecked((at.masks + bin) as usize);
                let value =
                    |leaf: usize, output: usize| *tree.values.get_unchecked(leaf * width + output);
                let (mut once, mut twice) = ([0; WORDS], [0; WORDS]);
                for at in &self.tested {
                    let own = *ruled_out(
                        at,
                        *block.own.get_unchecked(row * block.n_lanes + at.lane as usize),
                    );
                    twice = union(twice, combine(once, own, |a, b| a & b));
                    once = union(once, own);
                }
                let own_leaf = survivor(&once, &once);
                for output in 0..width {
                    *block.sums.get_unchecked_mut(row * n_outputs + tree.first_output + output) +=
                        value(own_leaf, output);
                }
                let path = self.paths.get_unchecked(own_leaf);
                for at in self.path_lanes.get_unchecked(path.start as usize..path.end as usize) {
                    let cells = (row * block.n_lanes + at.lane as usize) * (1 + draws);
                    let group = *layer.group_of_lane.get_unchecked(at.lane as usize) as usize;
                    let first_change = (row * block.n_groups + group) * draws;
                    let own = *ruled_out(at, *block.cells.get_unchecked(cells));
                    let by_others = union(twice, combine(once, own, |any, own| any & !own));
                    for draw in 0..draws {
                        let donor = ruled_out(at, *block.cells.get_unchecked(cells + 1 + draw));
                        let leaf = survivor(&by_others, donor);
                        for output in 0..width {
                            *changes
                                .get_unchecked_mut((first_change + draw) * n_outputs + output) +=
                                value(leaf, output) - value(own_leaf, output);
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn add_tree(&self, tree: &BinnedTree, layer: &Layer, block: &mut Block) {
        assert!(tree.first_output + tree.width <= block.n_outputs);
        // Passing constants lets the compiler drop loops.
        match (block.draws, tree.width, block.n_outputs) {
            (1, 1, 1) => self.add_rows(tree, layer, block, (1, 1, 1)),
            (draws, 1, 1) => self.add_rows(tree, layer, block, (draws, 1, 1)),
            (draws, 1, n_outputs) => self.add_rows(tree, layer, block, (draws, 1, n_outputs)),
            shape => self.add_rows(tree, layer, block, shape),
        }
    }
}

pub(super) enum Masks {
    Of64(SizedMasks<1>),
    Of256(SizedMasks<4>),
    Of512(SizedMasks<8>),
    Of1024(SizedMasks<16>),
}

impl Masks {
    /// `None` if the tree does not suit this kernel, or its masks would exceed `max_bytes`.
    pub fn new(tree: &BinnedTree, bins: &Bins, max_bytes: usize) -> Option<Self> {
        let words = [1, 4, 8, 16].into_iter().find(|words| tree.n_leaves() <= 64 * words)?;
        let mut is_tested = vec![false; bins.lanes.len()];
        tree.nodes.iter().for_each(|node| is_tested[node.lane as usize] = true);
        let lanes: Vec<u32> =
            (0..is_tested.len() as u32).filter(|&lane| is_tested[lane as usize]).collect();
        let n_masks: usize = lanes.iter().map(|&lane| bins.lanes[lane as usize].n_bins()).sum();
        if tree.has_shared_nodes || lanes.is_empty() || n_masks * words * 8 > max_bytes {
            return None;
        }
        Some(match words {
            1 => Self::Of64(SizedMasks::new(tree, bins, &lanes)),
            4 => Self::Of256(SizedMasks::new(tree, bins, &lanes)),
            8 => Self::Of512(SizedMasks::new(tree, bins, &lanes)),
            _ => Self::Of1024(SizedMasks::new(tree, bins, &lanes)),
        })
    }

    /// Everything must come from the same tree and bins, and no group may move several lanes.
    pub fn add_tree(&self, tree: &BinnedTree, layer: &Layer, block: &mut Block) {
        assert!(!layer.has_wide_groups && layer.group_of_lane.len() == block.n_lanes);
        add_tree_vectorised(self, tree, layer, block);
    }

    /// The kernel, compiled for whatever instructions its caller may use.
    #[inline(always)]
    pub fn add_tree_inline(&self, tree: &BinnedTree, layer: &Layer, block: &mut Block) {
        match self {
            Self::Of64(masks) => masks.add_tree(tree, layer, block),
            Self::Of256(masks) => masks.add_tree(tree, layer, block),
            Self::Of512(masks) => masks.add_tree(tree, layer, block),
            Self::Of1024(masks) => masks.add_tree(tree, layer, block),
        }
    }
}

crate::vectorised! {
    fn add_tree_vectorised(masks: &Masks, tree: &BinnedTree, layer: &Layer, block: &mut Block) {
        masks.add_tree_inline(tree, layer, block);
    }
}
