//! A tree as the walk that TreeSHAP takes over it, with each edge's share of the cover.

use super::tree::{is_leaf, leaf_index};
use super::Tree;
use crate::data::Table;
use crate::models::attribution::Players;

/// The step from a split to one of its children.
pub(super) struct Edge {
    pub split: u32,
    pub child: u32,
    pub player: usize,
    /// The level of the last edge above with the same player, or 0.
    pub previous: usize,
    /// This edge's cover fraction, and the product of those of the player's edges above.
    pub fraction: f64,
    pub fraction_above: f64,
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

impl<'a> Tour<'a> {
    pub fn new(tree: &'a Tree, background: &Table, players: &Players) -> Self {
        let mut leaf_covers = tree.covers.clone();
        if leaf_covers.is_empty() {
            leaf_covers.resize(tree.n_leaves(), 0.0);
            (0..background.n_rows()).for_each(|row| {
                leaf_covers[tree.leaf(|feature| background.get(row, feature))] += 1.0
            });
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
        tour.visit(tree.root, 1.0, &mut vec![], players, &|node| cover(&covers, node));
        tour
    }

    /// `path` holds each edge's player, the player's fraction so far, and the count of players.
    fn visit(
        &mut self,
        node: u32,
        share: f64,
        path: &mut Vec<(usize, f64, usize)>,
        players: &Players,
        cover: &dyn Fn(u32) -> f64,
    ) {
        let order = path.last().map_or(0, |edge| edge.2);
        if is_leaf(node) {
            let values = self.tree.leaf_values(leaf_index(node));
            self.expected.iter_mut().zip(values).for_each(|(mean, value)| *mean += share * value);
            (self.depth, self.order) = (self.depth.max(path.len()), self.order.max(order));
            return;
        }
        let split = &self.tree.splits[node as usize];
        let player = players.of_feature[split.test.feature];
        let last = path.iter().rposition(|edge| edge.0 == player);
        let (previous, fraction_above) = last.map_or((0, 1.0), |at| (at + 1, path[at].1));
        for &child in split.branches() {
            let even = (split.branches().len() as f64).recip();
            let fraction = if cover(node) > 0.0 { cover(child) / cover(node) } else { even };
            self.moves.push(Move::Down(Edge {
                split: node,
                child,
                player,
                previous,
                fraction,
                fraction_above,
            }));
            path.push((player, fraction_above * fraction, order + usize::from(last.is_none())));
            self.visit(child, share * fraction, path, players, cover);
            path.pop();
            self.moves.push(Move::Up);
        }
    }
}
