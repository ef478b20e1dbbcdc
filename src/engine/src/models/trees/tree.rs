//! One decision tree, in a form that covers every package, and its validation.

use crate::error::{readable_if, sound_if};
use crate::{Error, Result};

/// Deeper trees are refused, because the walks over a tree recurse.
pub const MAX_DEPTH: usize = 2_000;

/// Marks a node id as a leaf. The other bits index the leaves.
pub(crate) const LEAF: u32 = 1 << 31;

#[inline(always)]
pub(crate) fn is_leaf(node: u32) -> bool {
    node & LEAF != 0
}

#[inline(always)]
pub(crate) fn leaf_index(node: u32) -> usize {
    (node & !LEAF) as usize
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Left = 0,
    Right = 1,
    /// The value is missing, or a level that the split has not seen.
    Undecided = 2,
}

/// The side for each level code, from zero.
#[derive(Debug, Clone)]
pub struct LevelSides {
    pub sides: Vec<Side>,
    pub others: Side,
}

/// Which values go left.
#[derive(Debug, Clone)]
pub enum Rule {
    AtMost(f64),
    Above(f64),
    Levels(Box<LevelSides>),
}

impl Rule {
    pub fn levels(sides: Vec<Side>, others: Side) -> Self {
        Self::Levels(Box::new(LevelSides { sides, others }))
    }

    #[inline(always)]
    pub fn side(&self, value: f64) -> Side {
        let either = |left: bool| if left { Side::Left } else { Side::Right };
        match self {
            _ if value.is_nan() => Side::Undecided,
            Self::AtMost(threshold) => either(value <= *threshold),
            Self::Above(threshold) => either(value > *threshold),
            Self::Levels(levels) if value <= -1.0 => levels.others,
            Self::Levels(levels) => *levels.sides.get(value as usize).unwrap_or(&levels.others),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Test {
    pub feature: usize,
    pub rule: Rule,
}

#[derive(Debug, Clone)]
pub(crate) struct Split {
    pub test: Test,
    /// Indexed by [`Side`]. The third is one of the first two, or a subtree of its own.
    pub children: [u32; 3],
}

impl Split {
    /// The distinct children.
    pub fn branches(&self) -> &[u32] {
        let has_third = !self.children[..2].contains(&self.children[2]);
        &self.children[..2 + usize::from(has_third)]
    }
}

/// A node as a model package stores it, with that package's node ids.
pub enum StoredNode {
    Leaf {
        /// The training weight that reached the leaf, if the package keeps it.
        cover: Option<f64>,
    },
    Split {
        test: Test,
        children: [usize; 3],
        /// Tried in turn when the test is undecided, before the third child is taken.
        surrogates: Vec<Test>,
    },
}

/// A finite tree without shared nodes. Children come before their parent.
#[derive(Debug, Clone, Default)]
pub struct Tree {
    pub(crate) root: u32,
    pub(crate) splits: Vec<Split>,
    /// For each split, as far as any has one.
    surrogates: Vec<Vec<Test>>,
    /// `width` values for each leaf, which feed the outputs from `first_output` on.
    pub(crate) values: Vec<f64>,
    pub(crate) width: usize,
    pub(crate) first_output: usize,
    /// For each leaf, or empty.
    pub(crate) covers: Vec<f64>,
}

impl Tree {
    /// Reads the nodes that node 0 reaches. For a leaf, `read` appends its values to its argument.
    pub fn read(
        n_nodes: usize,
        outputs: std::ops::Range<usize>,
        mut read: impl FnMut(usize, &mut Vec<f64>) -> Result<StoredNode>,
    ) -> Result<Self> {
        sound_if(
            n_nodes < LEAF as usize && !outputs.is_empty(),
            "a tree has too many nodes, or predicts nothing",
        )?;
        let mut tree =
            Self { width: outputs.len(), first_output: outputs.start, ..Self::default() };
        tree.splits.reserve(n_nodes / 2);
        tree.values.reserve(n_nodes.div_ceil(2));
        tree.root = tree.add(0, 0, &mut vec![false; n_nodes], &mut read)?;
        readable_if(
            tree.values.iter().all(|value| value.is_finite()),
            "a tree predicts a missing or infinite value",
        )?;
        let is_weight = |cover: &f64| cover.is_finite() && *cover >= 0.0;
        if tree.covers.len() != tree.n_leaves() || !tree.covers.iter().all(is_weight) {
            tree.covers.clear();
        }
        Ok(tree)
    }

    fn add(
        &mut self,
        id: usize,
        depth: usize,
        seen: &mut [bool],
        read: &mut impl FnMut(usize, &mut Vec<f64>) -> Result<StoredNode>,
    ) -> Result<u32> {
        let seen_before = seen.get_mut(id).map(|seen| std::mem::replace(seen, true));
        sound_if(seen_before.is_some(), "a split leads to a node that does not exist")?;
        sound_if(seen_before == Some(false), "a tree's branches loop back or join")?;
        if depth > MAX_DEPTH {
            return Err(Error::unreadable(format!("a tree is deeper than {MAX_DEPTH} levels")));
        }
        let n_values = self.values.len();
        match read(id, &mut self.values)? {
            StoredNode::Leaf { cover } => {
                sound_if(self.values.len() == n_values + self.width, "a leaf lacks a prediction")?;
                self.covers.extend(cover);
                Ok(LEAF | (n_values / self.width) as u32)
            }
            StoredNode::Split { test, children: [left_id, right_id, third_id], surrogates } => {
                let left = self.add(left_id, depth + 1, seen, read)?;
                let right = self.add(right_id, depth + 1, seen, read)?;
                let third = match third_id {
                    id if id == left_id => left,
                    id if id == right_id => right,
                    id => self.add(id, depth + 1, seen, read)?,
                };
                if !surrogates.is_empty() {
                    self.surrogates.resize(self.splits.len(), vec![]);
                    self.surrogates.push(surrogates);
                }
                self.splits.push(Split { test, children: [left, right, third] });
                Ok(self.splits.len() as u32 - 1)
            }
        }
    }

    pub(crate) fn outputs(&self) -> std::ops::Range<usize> {
        self.first_output..self.first_output + self.width
    }

    pub(crate) fn feeds(&self, outputs: &std::ops::Range<usize>) -> bool {
        self.first_output < outputs.end && outputs.start < self.outputs().end
    }

    pub(crate) fn n_leaves(&self) -> usize {
        self.values.len() / self.width
    }

    pub(crate) fn depth(&self) -> usize {
        let mut depths: Vec<usize> = Vec::with_capacity(self.splits.len());
        for split in &self.splits {
            let below = split.children.map(|child| depths.get(child as usize).copied());
            depths.push(1 + below.into_iter().flatten().max().unwrap_or(0));
        }
        depths.last().copied().unwrap_or(0)
    }

    pub(crate) fn has_surrogates(&self) -> bool {
        !self.surrogates.is_empty()
    }

    pub(crate) fn leaf_values(&self, leaf: usize) -> &[f64] {
        &self.values[leaf * self.width..][..self.width]
    }

    pub(crate) fn surrogates(&self, split: u32) -> &[Test] {
        self.surrogates.get(split as usize).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn tests(&self) -> impl Iterator<Item = &Test> {
        self.splits.iter().map(|split| &split.test).chain(self.surrogates.iter().flatten())
    }

    /// The child of `split` that a row takes, given its value of each feature.
    #[inline(always)]
    pub(crate) fn child(&self, split: u32, value: impl Fn(usize) -> f64) -> u32 {
        let Split { test, children } = &self.splits[split as usize];
        let decide = |test: &Test| test.rule.side(value(test.feature));
        let mut side = decide(test);
        if side == Side::Undecided {
            let mut sides = self.surrogates(split).iter().map(decide);
            side = sides.find(|&side| side != Side::Undecided).unwrap_or(side);
        }
        children[side as usize]
    }

    /// The leaf that a row reaches.
    #[inline]
    pub(crate) fn leaf(&self, value: impl Fn(usize) -> f64) -> usize {
        self.leaf_from(self.root, value)
    }

    #[inline]
    pub(crate) fn leaf_from(&self, mut node: u32, value: impl Fn(usize) -> f64) -> usize {
        while !is_leaf(node) {
            node = self.child(node, &value);
        }
        leaf_index(node)
    }
}
