//! Trees stored as parallel vectors with one entry for each node, as R packages keep them.

use rayon::prelude::*;

use super::{entry, just_below, truncated, MAX_FEATURES, MAX_OUTPUTS};
use crate::data::Column;
use crate::error::{readable_if, sound_if};
use crate::kernel::totals_before;
use crate::models::link::Response;
use crate::models::trees::{Ensemble, Rule, Side, StoredNode, Test, Tree};
use crate::{Error, FittedModel, Result};

/// What a leaf's entry in [`Nodes::value`] means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leaves {
    /// One number for each node. The trees feed the outputs in turn.
    Numbers,
    /// The class, from 1, that the node votes for.
    Votes,
    /// One number for each output, stored for the leaves only and in their order.
    Shares,
}

/// What the threshold means when the feature is categorical.
#[derive(Debug, Clone)]
pub enum LevelSets {
    /// Bit `code - 1` is set for the levels that take this side.
    Bits(Side),
    /// An index, from 0, into these lists of a side for each code.
    Listed(Vec<Vec<Side>>),
}

/// One tree. A node is a leaf if its left child is not positive.
#[derive(Debug, Clone)]
pub struct Nodes<C> {
    pub feature: C,
    pub threshold: C,
    pub left: C,
    pub right: C,
    /// The child for missing values, where positive. Otherwise they go left.
    pub missing: Option<C>,
    pub value: C,
    pub cover: Option<C>,
    /// Non-zero where the values below the threshold go right.
    pub reversed: Option<C>,
    /// Where positive, the next entry that stands in when this one's test is undecided.
    pub surrogate: Option<C>,
}

impl Nodes<Column<'_>> {
    /// The walk over a tree jumps about, so it is faster on a copy that was just read in order.
    fn copied(&self) -> Nodes<Vec<f64>> {
        let copy = |column: &Column| column.map(|value| value).into_values();
        Nodes {
            feature: copy(&self.feature),
            threshold: copy(&self.threshold),
            left: copy(&self.left),
            right: copy(&self.right),
            missing: self.missing.as_ref().map(copy),
            value: copy(&self.value),
            cover: self.cover.as_ref().map(copy),
            reversed: self.reversed.as_ref().map(copy),
            surrogate: self.surrogate.as_ref().map(copy),
        }
    }
}

impl Nodes<Vec<f64>> {
    /// A third child has what the other two leave. gbm gives an unused one its parent's weight.
    fn covers(&self, first_id: usize) -> Option<Vec<f64>> {
        let stored = self.cover.as_ref()?;
        let mut covers = stored.clone();
        let at = |id: f64| (id as usize).wrapping_sub(first_id);
        let cover = |id: f64| stored.get(at(id)).copied().unwrap_or(f64::NAN);
        let children = self.left.iter().zip(&self.right).zip(self.missing.iter().flatten());
        for (((&left, &right), &third), parent) in children.zip(stored) {
            let is_own = left > 0.0 && third > 0.0 && third != left && third != right;
            if let Some(third) = covers.get_mut(at(third)).filter(|_| is_own) {
                let rest = parent - cover(left) - cover(right);
                *third = if rest > 1e-9 * parent { rest } else { 0.0 };
            }
        }
        Some(covers)
    }
}

#[derive(Debug, Clone)]
pub struct NodeTable<'a> {
    pub trees: Vec<Nodes<Column<'a>>>,
    /// The id of the first node and the first feature: 0 or 1.
    pub first_id: usize,
    /// Whether a value equal to the threshold counts as above it.
    pub strict: bool,
    pub is_categorical: Vec<bool>,
    pub level_sets: LevelSets,
    pub leaves: Leaves,
}

fn optional(column: &Option<Vec<f64>>, node: usize) -> Result<Option<f64>> {
    column.as_ref().map(|column| entry(column, node)).transpose()
}

#[inline]
fn index(value: f64, first: usize) -> Result<usize> {
    let whole = value as u32;
    let index = (f64::from(whole) == value).then(|| (whole as usize).checked_sub(first));
    index
        .flatten()
        .ok_or(Error::Corrupt("a tree refers to a node, column or class that does not exist"))
}

impl NodeTable<'_> {
    pub fn read(&self, response: Response) -> Result<FittedModel> {
        let (n_features, n_outputs) = (self.is_categorical.len(), response.n_outputs());
        readable_if(
            n_features <= MAX_FEATURES && n_outputs <= MAX_OUTPUTS,
            "the model has too many columns, classes or outcomes",
        )?;
        let trees = (self.trees.par_iter().enumerate())
            .map(|(at, nodes)| self.tree(&nodes.copied(), at % n_outputs, n_outputs))
            .collect::<Result<_>>()?;
        FittedModel::new(Ensemble::new(trees, n_features, n_outputs)?, response)
    }

    fn tree(&self, nodes: &Nodes<Vec<f64>>, turn: usize, n_outputs: usize) -> Result<Tree> {
        let is_split = |node: usize| nodes.left[node] > 0.0;
        let n_nodes = nodes.left.len();
        let n_counted = if self.leaves == Leaves::Shares { n_nodes } else { 0 };
        let leaves_before = totals_before((0..n_counted).map(|node| usize::from(!is_split(node))));
        let outputs = if self.leaves == Leaves::Numbers { turn..turn + 1 } else { 0..n_outputs };
        let covers = nodes.covers(self.first_id);
        Tree::read(n_nodes, outputs, |node, values| {
            if is_split(node) {
                return self.split(nodes, node);
            }
            match self.leaves {
                Leaves::Numbers => values.push(entry(&nodes.value, node)?),
                Leaves::Votes => {
                    let class = index(entry(&nodes.value, node)?, 1)?;
                    sound_if(class < n_outputs, "a leaf votes for an unknown class")?;
                    values.extend((0..n_outputs).map(|output| f64::from(output == class)));
                }
                Leaves::Shares => {
                    for output in 0..n_outputs {
                        values.push(entry(&nodes.value, leaves_before[node] * n_outputs + output)?);
                    }
                }
            }
            Ok(StoredNode::Leaf { cover: optional(&covers, node)? })
        })
    }

    fn split(&self, nodes: &Nodes<Vec<f64>>, node: usize) -> Result<StoredNode> {
        let link = |column: &Option<Vec<f64>>, node: usize| {
            let id = optional(column, node)?.filter(|&id| id > 0.0);
            id.map(|id| index(id, self.first_id)).transpose()
        };
        let left = index(entry(&nodes.left, node)?, self.first_id)?;
        let right = index(entry(&nodes.right, node)?, self.first_id)?;
        let children = [left, right, link(&nodes.missing, node)?.unwrap_or(left)];
        let (mut surrogates, mut last) = (vec![], node);
        while let Some(next) = link(&nodes.surrogate, last)? {
            sound_if(next > last, "a tree's surrogate splits refer to each other in a loop")?;
            surrogates.push(self.test(nodes, next)?);
            last = next;
        }
        Ok(StoredNode::Split { test: self.test(nodes, node)?, children, surrogates })
    }

    fn test(&self, nodes: &Nodes<Vec<f64>>, node: usize) -> Result<Test> {
        let feature = index(entry(&nodes.feature, node)?, self.first_id)?;
        let threshold = entry(&nodes.threshold, node)?;
        if self.is_categorical.get(feature) == Some(&true) {
            return Ok(Test { feature, rule: self.level_sets.rule(threshold)? });
        }
        let threshold = if self.strict { just_below(threshold) } else { threshold };
        let reversed = optional(&nodes.reversed, node)?.is_some_and(|flag| flag != 0.0);
        Ok(Test {
            feature,
            rule: if reversed { Rule::Above(threshold) } else { Rule::AtMost(threshold) },
        })
    }
}

impl LevelSets {
    /// Codes count from 1, as in R's factors.
    fn rule(&self, stored: f64) -> Result<Rule> {
        Ok(match self {
            Self::Bits(side) => {
                let other = if *side == Side::Left { Side::Right } else { Side::Left };
                let by_code = u128::from(stored as u64) << 1;
                let codes = 0..(u128::BITS - by_code.leading_zeros()).max(1);
                let sides = codes.map(|code| [other, *side][(by_code >> code & 1) as usize]);
                Rule::levels(sides.collect(), other)
            }
            Self::Listed(lists) => {
                let by_code = lists.get(index(stored, 0)?).ok_or_else(truncated)?;
                Rule::levels([&[Side::Undecided], &by_code[..]].concat(), Side::Undecided)
            }
        })
    }
}
