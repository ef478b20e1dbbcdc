//! A tree lowered to binary nodes over bins.

use std::ops::Range;

use super::bins::{Bins, MISSING_BIN};
use super::tree::{is_leaf, leaf_index, LEAF};
use super::{Rule, Side, Test, Tree};

/// The `set` of a node that tests an interval.
const NO_SET: u32 = 0;

/// With no more distinct leaves than this, as when they hold votes, equal ones share a number.
pub(super) const FEW_LEAVES: usize = 4;

/// A row goes left if its bin is in `low..=low + span` and not flagged in the node's set.
#[derive(Debug, Clone, Copy)]
pub(super) struct Node {
    pub input: u32,
    pub low: u32,
    pub span: u32,
    /// Where the node's flags, one for each bin, start in [`BinnedTree::sets`].
    pub set: u32,
    pub children: [u32; 2],
}

impl Node {
    pub fn has_set(&self) -> bool {
        self.set != NO_SET
    }

    /// The last bin that goes left, if all those below it do too.
    #[inline(always)]
    pub fn cut(&self) -> Option<usize> {
        (self.low == 0 && !self.has_set()).then_some(self.span as usize)
    }

    #[inline(always)]
    pub fn is_outside(&self, bin: u32) -> bool {
        bin.wrapping_sub(self.low) > self.span
    }

    /// Where the flag for `bin` is. Without a set, that is a flag that is never raised.
    #[inline(always)]
    pub fn flag(&self, bin: u32) -> usize {
        (self.set + bin * u32::from(self.has_set())) as usize
    }
}

/// Holds only branches that some row of the frame can take, in post-order. Surrogate splits share
/// their children with the split that they stand in for.
pub(super) struct BinnedTree {
    pub root: u32,
    pub nodes: Vec<Node>,
    pub sets: Vec<bool>,
    pub n_leaves: usize,
    /// By output and leaf.
    values: Vec<f64>,
    /// The same in fixed point, whose sums are exact in any order.
    fixed_values: Vec<i64>,
    pub width: usize,
    pub first_output: usize,
}

impl BinnedTree {
    /// Keeps the `outputs` that the tree feeds, numbered from the start of that range.
    pub fn new(tree: &Tree, bins: &Bins, outputs: &Range<usize>, scale: f64) -> Self {
        let first = tree.first_output.max(outputs.start);
        let end = (tree.first_output + tree.width).min(outputs.end);
        let kept = first - tree.first_output..end - tree.first_output;
        let (leaves, shared_numbers) = few_leaves(tree, &kept)
            .unwrap_or_else(|| (Vec::with_capacity(tree.n_leaves()), vec![]));
        let mut lowering = Lowering {
            tree,
            bins,
            cuts: tree.splits.iter().map(|split| bins.cut(&split.test)).collect(),
            shared_numbers,
            leaves,
            nodes: Vec::with_capacity(tree.splits.len()),
            sets: vec![false],
        };
        let root = lowering.node(tree.root);
        let Lowering { leaves, nodes, sets, .. } = lowering;
        let mut values = Vec::with_capacity(kept.len() * leaves.len());
        for at in kept {
            values.extend(leaves.iter().map(|&leaf| tree.values[leaf * tree.width + at]));
        }
        Self {
            root,
            nodes,
            sets,
            n_leaves: leaves.len(),
            fixed_values: values.iter().map(|value| (value * scale) as i64).collect(),
            values,
            width: end - first,
            first_output: first - outputs.start,
        }
    }

    /// Whether a node has several parents, as one under a surrogate split has.
    pub fn shares_nodes(&self) -> bool {
        let children = self.nodes.iter().flat_map(|node| node.children);
        children.filter(|&child| !is_leaf(child)).count() + 1 > self.nodes.len().max(1)
    }

    /// Each leaf's value for the tree's output `at`.
    #[inline(always)]
    pub fn values(&self, at: usize) -> &[f64] {
        &self.values[at * self.n_leaves..][..self.n_leaves]
    }

    #[inline(always)]
    pub fn fixed_values(&self, at: usize) -> &[i64] {
        &self.fixed_values[at * self.n_leaves..][..self.n_leaves]
    }

    /// Gives `toggle` each bin, counted through all inputs, above which `node` changes sides. The
    /// rows that go right are those that are above an odd number of them.
    #[inline(always)]
    pub fn toggles(&self, node: &Node, bins: &Bins, mut toggle: impl FnMut(usize)) {
        let first = bins.first_bins[node.input as usize];
        if self.goes_right(node, MISSING_BIN) {
            toggle(bins.below_all());
        }
        if node.has_set() {
            let flags =
                &self.sets[node.set as usize..][..bins.inputs[node.input as usize].n_bins()];
            let changes = (first..).zip(flags.windows(2)).filter(|(_, pair)| pair[0] != pair[1]);
            return changes.for_each(|(bin, _)| toggle(bin));
        }
        if node.low > 0 {
            toggle(first + node.low as usize - 1);
        }
        toggle(first + (node.low + node.span) as usize);
    }

    #[inline(always)]
    pub fn goes_right(&self, node: &Node, bin: u32) -> bool {
        node.is_outside(bin) | self.sets[node.flag(bin)]
    }
}

/// The leaves that differ in the `kept` outputs, and each leaf's place among them, if they are few.
fn few_leaves(tree: &Tree, kept: &Range<usize>) -> Option<(Vec<usize>, Vec<u8>)> {
    let (mut distinct, mut places) = (vec![], Vec::with_capacity(tree.n_leaves()));
    for leaf in 0..tree.n_leaves() {
        // Which one it equals cannot be predicted, so all are compared.
        let equals = |other: usize| {
            let [values, others] = [leaf, other].map(|leaf| &tree.leaf_values(leaf)[kept.clone()]);
            values.iter().zip(others).fold(true, |all, (value, other)| all & (value == other))
        };
        let matches =
            (distinct.iter().enumerate()).map(|(at, &other)| u8::from(equals(other)) << at);
        let place = (matches.sum::<u8>() | 1 << distinct.len()).trailing_zeros() as usize;
        if place == FEW_LEAVES {
            return None;
        } else if place == distinct.len() {
            distinct.push(leaf);
        }
        places.push(place as u8);
    }
    Some((distinct, places))
}

struct Lowering<'a> {
    tree: &'a Tree,
    bins: &'a Bins,
    /// By split. One pass in order finds them faster than the walk would.
    cuts: Vec<u32>,
    /// For each of the tree's leaves, its lowered one. Empty unless few are distinct.
    shared_numbers: Vec<u8>,
    /// For each lowered leaf, one of the tree's that has its values.
    leaves: Vec<usize>,
    nodes: Vec<Node>,
    sets: Vec<bool>,
}

impl Lowering<'_> {
    #[inline(always)]
    fn leaf(&mut self, leaf: usize) -> u32 {
        if let Some(&number) = self.shared_numbers.get(leaf) {
            return LEAF | u32::from(number);
        }
        self.leaves.push(leaf);
        LEAF | (self.leaves.len() - 1) as u32
    }

    #[inline(always)]
    fn node(&mut self, node: u32) -> u32 {
        if is_leaf(node) {
            return self.leaf(leaf_index(node));
        }
        let (tree, cut) = (self.tree, self.cuts[node as usize]);
        self.test(
            &tree.splits[node as usize].test,
            cut,
            tree.surrogates(node),
            node,
            &mut [None; 3],
        )
    }

    /// Lowers a child of `split` when it is first needed.
    #[inline(always)]
    fn child(&mut self, split: u32, side: Side, done: &mut [Option<u32>; 3]) -> u32 {
        let children = self.tree.splits[split as usize].children;
        let child = children[side as usize];
        let first_equal =
            children.iter().position(|&other| other == child).unwrap_or(side as usize);
        let lowered = done[first_equal].unwrap_or_else(|| self.node(child));
        done[first_equal] = Some(lowered);
        lowered
    }

    fn test(
        &mut self,
        test: &Test,
        cut: u32,
        surrogates: &[Test],
        split: u32,
        done: &mut [Option<u32>; 3],
    ) -> u32 {
        let input = self.bins.input_of_feature[test.feature];
        let feature = &self.bins.inputs[input as usize];
        let last_bin = feature.lowest.len() as u32;
        let mut sides = vec![];
        let (low_side, high_side) = match test.rule {
            Rule::AtMost(_) => (Side::Left, Side::Right),
            Rule::Above(_) => (Side::Right, Side::Left),
            Rule::Levels(_) => {
                sides.push(Side::Undecided);
                sides.extend(feature.lowest.iter().map(|&value| test.rule.side(value)));
                (Side::Left, Side::Right)
            }
        };
        let [reaches_low, reaches_high, reaches_third] = match sides.get(1..) {
            Some(sides) => [low_side, high_side, Side::Undecided].map(|side| sides.contains(&side)),
            None => [cut > 0, cut < last_bin, false],
        };
        let low = reaches_low.then(|| self.child(split, low_side, done));
        let high = reaches_high.then(|| self.child(split, high_side, done));
        let has_third = reaches_third || feature.has_missing || last_bin == 0;
        let children = self.tree.splits[split as usize].children;
        let joins_high = has_third
            && reaches_high
            && surrogates.is_empty()
            && children[Side::Undecided as usize] == children[high_side as usize];
        let decided = match (low, high) {
            (Some(low), Some(high)) if sides.is_empty() => {
                let first = MISSING_BIN + u32::from(joins_high);
                Some(self.interval(input, first, cut, [low, high]))
            }
            (Some(low), Some(high)) => {
                let goes_right =
                    |&side: &Side| side == Side::Right || joins_high && side != Side::Left;
                Some(self.set(input, sides.iter().map(goes_right), [low, high]))
            }
            _ => low.or(high),
        };
        let third = (has_third && !joins_high).then(|| match surrogates.split_first() {
            Some((surrogate, rest)) => {
                self.test(surrogate, self.bins.cut(surrogate), rest, split, done)
            }
            None => self.child(split, Side::Undecided, done),
        });
        match (third.filter(|_| third != low), decided) {
            (Some(third), Some(decided)) if sides.is_empty() => {
                self.interval(input, MISSING_BIN + 1, last_bin, [decided, third])
            }
            (Some(third), Some(decided)) => {
                self.set(input, sides.iter().map(|&side| side == Side::Undecided), [decided, third])
            }
            (third, decided) => third.or(decided).expect("every bin takes some side"),
        }
    }

    fn interval(&mut self, input: u32, first: u32, last: u32, children: [u32; 2]) -> u32 {
        self.push(Node { input, low: first, span: last - first, set: NO_SET, children })
    }

    fn set(
        &mut self,
        input: u32,
        goes_right: impl Iterator<Item = bool>,
        children: [u32; 2],
    ) -> u32 {
        let set = u32::try_from(self.sets.len()).expect("a tree's level sets fit in 4 GB");
        self.sets.extend(goes_right);
        self.push(Node { input, low: 0, span: u32::MAX, set, children })
    }

    fn push(&mut self, node: Node) -> u32 {
        if node.children[0] == node.children[1] {
            return node.children[0];
        }
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }
}
