//! A tree as the walk that TreeSHAP takes over it, with each edge's share of the cover.
//!
//! A split with surrogates becomes a chain of tests. Where one is undecided, an edge without cover
//! leads to the next, so that the surrogate that decides gets its credit.

use super::tree::{is_leaf, leaf_index};
use super::{Side, Test, Tree};
use crate::error::readable_if;
use crate::models::attribution::{Game, Players};
use crate::Result;

/// Each chain repeats the subtrees below it.
const MAX_MOVES_WITH_SURROGATES: usize = 1 << 21;

/// The step from one of a split's tests to a child or, as the split itself, to its next test.
#[derive(Clone)]
pub(super) struct Edge {
    pub split: u32,
    /// The test's place in the chain.
    test: usize,
    pub child: u32,
    pub player: usize,
    /// The level of the last edge above with the same player, or 0.
    pub previous: usize,
    /// This edge's cover fraction, and the product of those of the player's edges above.
    pub fraction: f64,
    pub fraction_above: f64,
}

fn test_at(tree: &Tree, split: u32, place: usize) -> &Test {
    let surrogate = place.checked_sub(1).map(|at| &tree.surrogates(split)[at]);
    surrogate.unwrap_or(&tree.splits[split as usize].test)
}

impl Edge {
    /// Whether a row takes the edge, given its value of each feature.
    pub fn is_taken(&self, tree: &Tree, value: impl Fn(usize) -> f64) -> bool {
        let Test { feature, rule } = test_at(tree, self.split, self.test);
        match rule.side(value(*feature)) {
            Side::Undecided if self.test < tree.surrogates(self.split).len() => {
                self.child == self.split
            }
            side => self.child == tree.splits[self.split as usize].children[side as usize],
        }
    }
}

/// A walk over a tree, as the edges entered and left in turn.
pub(super) enum Move {
    Down(Edge),
    Up,
}

pub(super) struct Tour<'a> {
    pub tree: &'a Tree,
    pub moves: Vec<Move>,
    pub depth: usize,
    /// The most players on any path.
    pub order: usize,
    /// The mean of the leaves, weighted by cover.
    pub expected: Vec<f64>,
}

/// What planning a tour needs.
struct Planner<'a> {
    game: &'a Game<'a>,
    players: &'a Players,
    cover: &'a dyn Fn(u32) -> f64,
    has_surrogates: bool,
    path: Vec<Edge>,
}

impl Planner<'_> {
    /// A player without cover must be known for the path to count, so some row must take its edges.
    fn is_open(&self, tree: &Tree) -> bool {
        let lacks_cover = |edge: &&Edge| {
            self.path.iter().any(|other| other.player == edge.player && other.fraction == 0.0)
        };
        let needed: Vec<&Edge> = self.path.iter().filter(lacks_cover).collect();
        self.game.rows.clone().any(|row| {
            needed.iter().all(|edge| edge.is_taken(tree, |at| self.game.features.get(row, at)))
        })
    }
}

impl<'a> Tour<'a> {
    pub fn new(tree: &'a Tree, game: &Game, players: &Players) -> Result<Self> {
        let mut leaf_covers = tree.covers.clone();
        if leaf_covers.is_empty() {
            leaf_covers.resize(tree.n_leaves(), 0.0);
            for (row, share) in game.shares.iter().enumerate() {
                leaf_covers[tree.leaf(|feature| game.features.get(row, feature))] += share;
            }
        }
        let cover = |covers: &[f64], node: u32| {
            if is_leaf(node) {
                leaf_covers[leaf_index(node)]
            } else {
                covers[node as usize]
            }
        };
        let mut covers = vec![];
        for split in &tree.splits {
            covers.push(split.branches().iter().map(|&child| cover(&covers, child)).sum());
        }
        let mut tour =
            Self { tree, moves: vec![], depth: 0, order: 0, expected: vec![0.0; tree.width] };
        let has_surrogates = tree.tests().count() > tree.splits.len();
        let cover = &|node| cover(&covers, node);
        let mut planner = Planner { game, players, cover, has_surrogates, path: vec![] };
        tour.visit(&mut planner, tree.root, 0, 1.0)?;
        Ok(tour)
    }

    fn visit(&mut self, planner: &mut Planner, node: u32, test: usize, share: f64) -> Result<()> {
        let (tree, path, cover) = (self.tree, &planner.path, planner.cover);
        self.depth = self.depth.max(path.len());
        self.order = self.order.max(path.iter().filter(|edge| edge.previous == 0).count());
        if is_leaf(node) {
            let values = tree.leaf_values(leaf_index(node));
            self.expected.iter_mut().zip(values).for_each(|(mean, value)| *mean += share * value);
            return Ok(());
        }
        readable_if(
            !planner.has_surrogates || self.moves.len() < MAX_MOVES_WITH_SURROGATES,
            "its surrogate splits give these rows too many ways through a tree",
        )?;
        let player = planner.players.of_feature[test_at(tree, node, test).feature];
        let last = path.iter().rposition(|edge| edge.player == player);
        let (previous, fraction_above) =
            last.map_or((0, 1.0), |at| (at + 1, path[at].fraction_above * path[at].fraction));
        let branches = tree.splits[node as usize].branches();
        let next_test = (test < tree.surrogates(node).len()).then_some(node);
        for child in branches.iter().copied().chain(next_test) {
            let fraction = match child == node {
                true => 0.0,
                false if cover(node) > 0.0 => cover(child) / cover(node),
                false => (branches.len() as f64).recip(),
            };
            let edge =
                Edge { split: node, test, child, player, previous, fraction, fraction_above };
            planner.path.push(edge.clone());
            if fraction * fraction_above > 0.0 || !planner.has_surrogates || planner.is_open(tree) {
                self.moves.push(Move::Down(edge));
                let test = if child == node { test + 1 } else { 0 };
                self.visit(planner, child, test, share * fraction)?;
                self.moves.push(Move::Up);
            }
            planner.path.pop();
        }
        Ok(())
    }
}
