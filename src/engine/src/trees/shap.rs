//! Path-dependent TreeSHAP by Gauss–Legendre quadrature.
//!
//! For a leaf of value `v`, let `oₖ` be 1 if the row meets all of player `k`'s conditions on the
//! path, and `zₖ` the product of their cover fractions. The leaf gives player `i`
//! `v (oᵢ - zᵢ) ∫₀¹ ∏ₖ≠ᵢ (t oₖ + (1 - t) zₖ) dt`. The product is carried down the tree at the
//! quadrature points, and the leaves' sums are carried back up, for many rows side by side.

use ndarray::Array3;
use rayon::prelude::*;

use super::tree::{is_leaf, leaf_index, Rule};
use super::{Ensemble, Tree};
use crate::data::Table;
use crate::shapley::{Attribution, Players};
use crate::{Cancel, Result};

/// Rows that are carried side by side.
const LANES: usize = 32;
/// Rows that go through one tree while it is in cache.
const MAX_TASK_ROWS: usize = 16 * LANES;
/// Bounds the memory for edges, which are made for some trees at a time.
const LEAVES_PER_WAVE: usize = 1 << 18;

type Lanes = [f64; LANES];

/// The points and weights on (0, 1) that integrate polynomials of degree `2 n - 1` exactly.
fn quadrature(n: usize) -> Vec<(f64, f64)> {
    // Newton's method on the Legendre polynomial. The crates for this bring in all of nalgebra.
    let legendre = |x: f64| {
        let (value, previous) =
            (1..=n).map(|k| k as f64).fold((1.0, 0.0), |(value, previous), k| {
                (((2.0 * k - 1.0) * x * value - (k - 1.0) * previous) / k, value)
            });
        (value, n as f64 * (x * value - previous) / (x * x - 1.0))
    };
    let point = |at: usize| {
        let guess = (std::f64::consts::PI * (at as f64 + 0.75) / (n as f64 + 0.5)).cos();
        let root = (0..8).fold(guess, |x, _| x - legendre(x).0 / legendre(x).1);
        ((root + 1.0) / 2.0, 1.0 / ((1.0 - root * root) * legendre(root).1.powi(2)))
    };
    (0..n).map(point).collect()
}

/// The step from a split to one of its children.
struct Edge {
    split: u32,
    child: u32,
    player: usize,
    /// The level of the last edge above with the same player, or 0.
    previous: usize,
    /// This edge's cover fraction, and the product of those of the player's edges above.
    fraction: f64,
    fraction_above: f64,
}

/// A walk over a tree, as the edges entered and left in turn.
enum Move {
    Down(Edge),
    Up,
}

struct Tour<'a> {
    tree: &'a Tree,
    moves: Vec<Move>,
    depth: usize,
    /// The most players on any path.
    order: usize,
    /// The mean of the leaves, weighted by cover.
    expected: Vec<f64>,
}

impl<'a> Tour<'a> {
    fn new(tree: &'a Tree, background: &Table, players: &Players) -> Self {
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

/// [`LANES`] rows, and their Shapley values so far.
struct RowSet {
    /// By feature.
    features: Vec<Lanes>,
    /// By output and player.
    values: Vec<Lanes>,
}

/// What each level of the current path holds for one set of rows.
struct Stack {
    /// 1 where the row meets the conditions of the edge's player so far.
    met: Vec<Lanes>,
    /// By quadrature point: the product of the factors.
    products: Vec<Lanes>,
    /// By output and quadrature point: the sum over the leaves below of value times product.
    sums: Vec<Lanes>,
}

#[inline(always)]
fn follows(tree: &Tree, edge: &Edge, features: &[Lanes]) -> Lanes {
    let split = &tree.splits[edge.split as usize];
    let values = &features[split.test.feature];
    match split.test.rule {
        Rule::AtMost(threshold) if tree.surrogates(edge.split).is_empty() => {
            let [left, right, missing] = split.children.map(|child| f64::from(child == edge.child));
            crate::lanes(|lane| {
                let present = if values[lane] <= threshold { left } else { right };
                if values[lane].is_nan() {
                    missing
                } else {
                    present
                }
            })
        }
        _ => crate::lanes(|lane| {
            f64::from(tree.child(edge.split, |feature| features[feature][lane]) == edge.child)
        }),
    }
}

crate::vectorised! {
    fn add_tour(tour: &Tour, points: &[(f64, f64)], sets: &mut [RowSet], n_players: usize) {
        let (tree, n_points, levels) = (tour.tree, points.len(), tour.depth + 1);
        let per_level = tree.width * n_points;
        let mut stacks: Vec<Stack> = (sets.iter())
            .map(|_| Stack {
                met: vec![[1.0; LANES]; levels],
                products: vec![[1.0; LANES]; levels * n_points],
                sums: vec![[0.0; LANES]; levels * per_level],
            })
            .collect();
        let mut path: Vec<&Edge> = vec![];
        let mut constants = vec![[0.0; 2]; n_points];
        for step in &tour.moves {
            match step {
                Move::Down(edge) => {
                    path.push(edge);
                    let level = path.len();
                    // The new factor over the old one, for a row that stays and one that leaves here.
                    for (ratios, &(t, _)) in constants.iter_mut().zip(points) {
                        let above = (1.0 - t) * edge.fraction_above;
                        *ratios = [t + above * edge.fraction, above * edge.fraction].map(|new| new / (t + above));
                    }
                    for (set, stack) in sets.iter().zip(&mut stacks) {
                        let (before, follows) = (stack.met[edge.previous], follows(tree, edge, &set.features));
                        let met: Lanes = crate::lanes(|lane| before[lane] * follows[lane]);
                        stack.met[level] = met;
                        for (point, &[stays, leaves]) in constants.iter().enumerate() {
                            let above = &stack.products[(level - 1) * n_points + point];
                            let product: Lanes = crate::lanes(|lane| {
                                let unmet = if before[lane] > 0.0 { leaves } else { edge.fraction };
                                above[lane] * if met[lane] > 0.0 { stays } else { unmet }
                            });
                            stack.products[level * n_points + point] = product;
                            for output in 0..tree.width {
                                let value = if is_leaf(edge.child) { tree.leaf_values(leaf_index(edge.child))[output] } else { 0.0 };
                                stack.sums[level * per_level + output * n_points + point] = crate::lanes(|lane| value * product[lane]);
                            }
                        }
                    }
                }
                Move::Up => {
                    let level = path.len();
                    let Some(edge) = path.pop() else { return };
                    // How (o - z) over the player's factor changes at this edge, for the same two rows.
                    for (changes, &(t, weight)) in constants.iter_mut().zip(points) {
                        let slope = |z: f64| (1.0 - z) / (t + (1.0 - t) * z);
                        let new = [slope(edge.fraction_above * edge.fraction), -1.0 / (1.0 - t)];
                        *changes = new.map(|new| weight * (new - slope(edge.fraction_above)));
                    }
                    for (set, stack) in sets.iter_mut().zip(&mut stacks) {
                        let (before, met) = (stack.met[edge.previous], stack.met[level]);
                        for output in 0..tree.width {
                            let mut credit = [0.0; LANES];
                            for (point, &[stays, leaves]) in constants.iter().enumerate() {
                                let at = level * per_level + output * n_points + point;
                                let sum = stack.sums[at];
                                credit = crate::lanes(|lane| credit[lane] + sum[lane] * if met[lane] > 0.0 { stays } else { leaves });
                                crate::add_to(&mut stack.sums[at - per_level], &sum);
                            }
                            let values = &mut set.values[(tree.first_output + output) * n_players + edge.player];
                            *values = crate::lanes(|lane| values[lane] + before[lane] * credit[lane]);
                        }
                    }
                }
            }
        }
    }
}

/// Covers are the model's own where it keeps them, and otherwise counted in `background`.
pub(crate) fn attribute(
    ensemble: &Ensemble,
    rows: &Table,
    background: &Table,
    players: &Players,
    cancel: &Cancel,
) -> Result<Attribution> {
    let (n_rows, n_outputs) = (rows.n_rows(), ensemble.n_outputs);
    let task_rows = n_rows
        .div_ceil(rayon::current_num_threads())
        .next_multiple_of(LANES)
        .clamp(LANES, MAX_TASK_ROWS);
    let mut values = Array3::zeros((n_outputs, players.count, n_rows));
    let mut baseline = vec![0.0; n_outputs];
    let largest = ensemble.trees.iter().map(Tree::n_leaves).max().unwrap_or(1);
    for trees in ensemble.trees.chunks(LEAVES_PER_WAVE.div_ceil(largest)) {
        let tours = (trees.par_iter())
            .map(|tree| cancel.check().map(|()| Tour::new(tree, background, players)))
            .collect::<Result<Vec<Tour>>>()?;
        let most_points = tours.iter().map(|tour| tour.order.div_ceil(2)).max().unwrap_or(0);
        let rules: Vec<_> = (0..=most_points).map(quadrature).collect();
        for tour in &tours {
            crate::add_to(&mut baseline[tour.tree.first_output..], &tour.expected);
        }
        let tasks: Vec<_> = values.axis_chunks_iter_mut(ndarray::Axis(2), task_rows).collect();
        tasks.into_par_iter().enumerate().with_max_len(1).try_for_each(|(task, mut values)| {
            let starts = (task * task_rows..n_rows).take(task_rows).step_by(LANES);
            let mut sets: Vec<RowSet> =
                starts.map(|start| RowSet::new(rows, start, n_outputs * players.count)).collect();
            for tour in &tours {
                cancel.check()?;
                add_tour(tour, &rules[tour.order.div_ceil(2)], &mut sets, players.count);
            }
            for ((output, player, row), value) in values.indexed_iter_mut() {
                *value += sets[row / LANES].values[output * players.count + player][row % LANES];
            }
            Ok(())
        })?;
    }
    Ok(Attribution { values, baseline })
}

impl RowSet {
    /// Lanes past the last row repeat it.
    fn new(rows: &Table, start: usize, n_values: usize) -> Self {
        let lanes = |column: &crate::data::Column| {
            crate::lanes(|lane| column.get((start + lane).min(rows.n_rows() - 1)))
        };
        Self {
            features: rows.columns().iter().map(lanes).collect(),
            values: vec![[0.0; LANES]; n_values],
        }
    }
}
