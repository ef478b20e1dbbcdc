//! Exact Shapley values against background rows.
//!
//! A tree is the value of one leaf plus, for each node, a step that is taken by the rows that reach
//! its smaller child. Each step is one path for [`patterns`].

use ndarray::{Array3, ArrayViewMut3};

use super::binned::{BinnedTree, Node};
use super::bins::{Bins, RowBins};
use super::patterns::{self, Ledger, Path, Pattern, MAX_PLAYERS};
use super::tree::{is_leaf, leaf_index};
use super::{sum_runs, Ensemble};
use crate::data::{Stored, Table};
use crate::error::readable_if;
use crate::models::attribution::{Attribution, Game, Part, Players};
use crate::{Cancel, Result};

/// Surrogate splits share nodes, so that a tree can have far more paths than nodes.
const MAX_EXTRA_PATHS: usize = 1 << 20;

/// What a node's subtree adds up to.
struct Subtrees {
    sizes: Vec<usize>,
    /// By node and output: the leaf that is reached by always taking the larger child.
    bases: Vec<f64>,
}

impl Subtrees {
    fn new(tree: &BinnedTree) -> Self {
        let mut subtrees = Self { sizes: vec![], bases: vec![] };
        for node in &tree.nodes {
            let larger = node.children[1 - subtrees.smaller_side(node)];
            for output in 0..tree.width {
                subtrees.bases.push(subtrees.base(tree, larger, output));
            }
            let [left, right] = node.children.map(|child| subtrees.size(child));
            subtrees.sizes.push(left.saturating_add(right).saturating_add(1));
        }
        subtrees
    }

    fn size(&self, id: u32) -> usize {
        self.sizes.get(id as usize).copied().unwrap_or(0)
    }

    fn smaller_side(&self, node: &Node) -> usize {
        usize::from(self.size(node.children[1]) <= self.size(node.children[0]))
    }

    fn base(&self, tree: &BinnedTree, id: u32, output: usize) -> f64 {
        if is_leaf(id) {
            tree.values(output)[leaf_index(id)]
        } else {
            self.bases[id as usize * tree.width + output]
        }
    }
}

/// The condition for taking one side of a node.
struct Branch<'a> {
    tree: &'a BinnedTree,
    node: &'a Node,
    is_right: bool,
    /// The bit of the node's player.
    bit: Pattern,
}

impl Branch<'_> {
    #[inline(always)]
    fn mark<T: Copy + Into<u32>>(&self, bins: &Stored<T>, patterns: &mut [Pattern]) {
        let (bins, node) = (bins.dense(patterns.len()), *self.node);
        let rows = patterns.iter_mut().zip(bins.iter().map(|&bin| bin.into()));
        let bit = |goes_right: bool| if goes_right == self.is_right { 0 } else { self.bit };
        if node.has_set() {
            rows.for_each(|(pattern, bin)| *pattern |= bit(self.tree.goes_right(&node, bin)));
        } else {
            rows.for_each(|(pattern, bin)| *pattern |= bit(node.is_outside(bin)));
        }
    }
}

crate::vectorised! {
    /// Notes the rows that fail a branch. Returns whether some row still passes each player.
    fn mark_failing(branch: &Branch, bins: &RowBins, patterns: &mut [Pattern]) -> bool {
        match bins {
            RowBins::Byte(bins) => branch.mark(bins, patterns),
            RowBins::Short(bins) => branch.mark(bins, patterns),
            RowBins::Long(bins) => branch.mark(bins, patterns),
        }
        patterns.iter().fold(branch.bit, |all, pattern| all & pattern) == 0
    }
}

/// The Shapley values of one run of trees so far, and the current path through the latest.
struct ShapleySums<'a> {
    bins: &'a Bins,
    shares: &'a [f64],
    player_of_input: &'a [usize],
    cancel: &'a Cancel,
    values: ArrayViewMut3<'a, f64>,
    baseline: Vec<f64>,
    ledger: Ledger,
    /// The players on the current path.
    players: Vec<usize>,
    spare_patterns: Vec<Vec<Pattern>>,
    steps: Vec<f64>,
    paths_left: usize,
}

impl ShapleySums<'_> {
    fn add_tree(&mut self, tree: &BinnedTree) -> Result<()> {
        let subtrees = Subtrees::new(tree);
        for output in 0..tree.width {
            self.baseline[tree.first_output + output] += subtrees.base(tree, tree.root, output);
        }
        self.paths_left = tree.nodes.len() + MAX_EXTRA_PATHS;
        self.visit(tree, &subtrees, tree.root, &mut vec![0; self.bins.n_rows])
    }

    fn visit(
        &mut self,
        tree: &BinnedTree,
        subtrees: &Subtrees,
        id: u32,
        patterns: &mut [Pattern],
    ) -> Result<()> {
        let Some(node) = tree.nodes.get(id as usize) else { return Ok(()) };
        self.cancel.check()?;
        let (player, n_above) = (self.player_of_input[node.input as usize], self.players.len());
        let place = self.players.iter().position(|&other| other == player).unwrap_or(n_above);
        readable_if(
            place < MAX_PLAYERS && self.paths_left > 0,
            "a tree has too many variables on one branch, or too many surrogate splits",
        )?;
        self.paths_left -= 1;
        self.players.extend((place == n_above).then_some(player));

        let side = subtrees.smaller_side(node);
        let [smaller, larger] = [side, 1 - side].map(|side| node.children[side]);
        let branch = |side: usize| Branch { tree, node, is_right: side == 1, bit: 1 << place };
        let bins = &self.bins.inputs[node.input as usize].of_row;
        let mut aside = self.spare_patterns.pop().unwrap_or_default();
        patterns.clone_into(&mut aside);
        if mark_failing(&branch(side), bins, &mut aside) {
            let step = |at| subtrees.base(tree, smaller, at) - subtrees.base(tree, larger, at);
            self.steps.clear();
            self.steps.extend((0..tree.width).map(step));
            self.add_step(tree, &aside);
            self.visit(tree, subtrees, smaller, &mut aside)?;
        }
        self.spare_patterns.push(aside);
        if !is_leaf(larger) && mark_failing(&branch(1 - side), bins, patterns) {
            self.visit(tree, subtrees, larger, patterns)?;
        }

        for output in (0..tree.width).filter(|_| place == n_above) {
            let mut values =
                self.values.slice_mut(ndarray::s![tree.first_output + output, player, ..]);
            let values = values.as_slice_mut().expect("the rows are the last axis");
            self.ledger.pay(place, output, tree.width, values);
        }
        self.players.truncate(n_above);
        Ok(())
    }

    fn add_step(&mut self, tree: &BinnedTree, patterns: &[Pattern]) {
        if self.steps.iter().all(|&step| step == 0.0) {
            return;
        }
        let (background, explained) = patterns.split_at(self.shares.len());
        let (shares, n_players, values) = (self.shares, self.players.len(), &self.steps);
        let path = Path { background, shares, explained, n_players, values };
        let reaching = patterns::add_path(&mut self.ledger, &path);
        for (baseline, step) in self.baseline[tree.first_output..].iter_mut().zip(values) {
            *baseline += reaching * step;
        }
    }
}

pub(super) fn attribute(
    ensemble: &Ensemble,
    game: &Game,
    players: &Players,
    part: Part,
    cancel: &Cancel,
) -> Result<Attribution> {
    let rows: Vec<usize> = (0..game.shares.len()).chain(game.rows.clone()).collect();
    let columns = game.features.take_rows(&rows, &ensemble.used_features);
    let table = Table::new(rows.len(), columns.iter().map(Stored::column).collect())?;
    let trees = part.of(&ensemble.trees);
    let bins = Bins::of_trees(trees, &ensemble.used_features, &table, cancel)?;
    let used = players.of_feature.iter().zip(&ensemble.used_features).filter(|x| *x.1);
    let player_of_input: Vec<usize> = used.map(|x| *x.0).collect();

    let shape = (game.outputs.len(), players.count, game.rows.len());
    sum_runs(trees.len(), |run| {
        let mut values = Array3::zeros(shape);
        let mut sums = ShapleySums {
            bins: &bins,
            shares: game.shares,
            player_of_input: &player_of_input,
            cancel,
            values: values.view_mut(),
            baseline: vec![0.0; shape.0],
            ledger: Ledger::default(),
            players: vec![],
            spare_patterns: vec![],
            steps: vec![],
            paths_left: 0,
        };
        for tree in &trees[run] {
            if tree.feeds(&game.outputs) {
                sums.add_tree(&BinnedTree::new(tree, &bins, &game.outputs, 1.0))?;
            }
        }
        let baseline = sums.baseline;
        Ok(Attribution::exact(values, baseline))
    })
}
