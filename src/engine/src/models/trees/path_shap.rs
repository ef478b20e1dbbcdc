//! Path-dependent TreeSHAP by Gauss–Legendre quadrature.
//!
//! For a leaf of value `v`, let `oₖ` be 1 if the row meets all of player `k`'s conditions on the
//! path, and `zₖ` the product of their cover fractions. The leaf gives player `i`
//! `v (oᵢ - zᵢ) ∫₀¹ ∏ₖ≠ᵢ (t oₖ + (1 - t) zₖ) dt`. The product is carried down the tree at the
//! quadrature points, and the leaves' sums are carried back up, for many rows side by side.

use ndarray::Array3;
use rayon::prelude::*;

use super::tour::{Edge, Move, Tour};
use super::tree::{is_leaf, leaf_index, Rule};
use super::{Ensemble, Tree};
use crate::data::Column;
use crate::models::attribution::{Attribution, Game, Part, Players};
use crate::{Cancel, Result};

/// Rows that are carried side by side.
const ROWS_PER_SET: usize = 32;
/// Rows that go through one tree while it is in cache.
const MAX_TASK_ROWS: usize = 16 * ROWS_PER_SET;
/// Bounds the memory for edges, which are made for some trees at a time.
const LEAVES_PER_WAVE: usize = 1 << 18;

type PerRow = [f64; ROWS_PER_SET];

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

/// [`ROWS_PER_SET`] rows, and their Shapley values so far.
struct Rows {
    /// By feature, for those in use.
    features: Vec<Option<Box<PerRow>>>,
    /// By output and player.
    values: Vec<Vec<PerRow>>,
}

/// What each level of the current path holds for one set of rows.
struct Stack {
    /// 1 where the row meets the conditions of the edge's player so far.
    met: Vec<PerRow>,
    /// By quadrature point: the product of the factors.
    products: Vec<PerRow>,
    /// By output and quadrature point: the sum over the leaves below of value times product.
    sums: Vec<PerRow>,
}

#[inline(always)]
fn follows(tree: &Tree, edge: &Edge, features: &[Option<Box<PerRow>>]) -> PerRow {
    let of_feature = |at: usize| features[at].as_deref().expect("a tested feature is used");
    let split = &tree.splits[edge.split as usize];
    let values = of_feature(split.test.feature);
    match split.test.rule {
        Rule::AtMost(threshold) if tree.surrogates(edge.split).is_empty() => {
            let [left, right, missing] = split.children.map(|child| f64::from(child == edge.child));
            crate::array_of(|row| {
                let present = if values[row] <= threshold { left } else { right };
                if values[row].is_nan() {
                    missing
                } else {
                    present
                }
            })
        }
        _ => crate::array_of(|row| f64::from(edge.is_taken(tree, |at| of_feature(at)[row]))),
    }
}

/// What is the same for every row on one edge.
struct Step<'a> {
    tree: &'a Tree,
    edge: &'a Edge,
    level: usize,
    /// By quadrature point: for a row that still meets the player's conditions, and for one that
    /// first fails them here.
    constants: &'a [[f64; 2]],
}

impl Edge {
    /// The player's new factor over its old one.
    fn ratios(&self, t: f64) -> [f64; 2] {
        let above = (1.0 - t) * self.fraction_above;
        [t + above * self.fraction, above * self.fraction].map(|new| new / (t + above))
    }

    /// The change in `o - z` over the player's factor.
    fn changes(&self, t: f64) -> [f64; 2] {
        let slope = |z: f64| (1.0 - z) / (t + (1.0 - t) * z);
        let new = [slope(self.fraction_above * self.fraction), -1.0 / (1.0 - t)];
        new.map(|new| new - slope(self.fraction_above))
    }
}

impl Stack {
    fn new(tour: &Tour, n_points: usize) -> Self {
        let levels = tour.depth + 1;
        Self {
            met: vec![[1.0; ROWS_PER_SET]; levels],
            products: vec![[1.0; ROWS_PER_SET]; levels * n_points],
            sums: vec![[0.0; ROWS_PER_SET]; levels * tour.tree.width * n_points],
        }
    }

    #[inline(always)]
    fn descend(&mut self, &Step { tree, edge, level, constants }: &Step, set: &Rows) {
        let n_points = constants.len();
        let (before, follows) = (self.met[edge.previous], follows(tree, edge, &set.features));
        let met: PerRow = crate::array_of(|row| before[row] * follows[row]);
        self.met[level] = met;
        let values = is_leaf(edge.child).then(|| tree.leaf_values(leaf_index(edge.child)));
        for (point, &[stays, fails]) in constants.iter().enumerate() {
            let above = &self.products[(level - 1) * n_points + point];
            let product: PerRow = crate::array_of(|row| {
                let unmet = if before[row] > 0.0 { fails } else { edge.fraction };
                above[row] * if met[row] > 0.0 { stays } else { unmet }
            });
            self.products[level * n_points + point] = product;
            for output in 0..tree.width {
                let value = values.map_or(0.0, |values| values[output]);
                self.sums[(level * tree.width + output) * n_points + point] =
                    crate::array_of(|row| value * product[row]);
            }
        }
    }

    #[inline(always)]
    fn ascend(&mut self, &Step { tree, edge, level, constants }: &Step, set: &mut Rows) {
        let (n_points, before, met) = (constants.len(), self.met[edge.previous], self.met[level]);
        for output in 0..tree.width {
            let mut credit = [0.0; ROWS_PER_SET];
            for (point, &[stays, fails]) in constants.iter().enumerate() {
                let at = (level * tree.width + output) * n_points + point;
                let sum = self.sums[at];
                credit = crate::array_of(|row| {
                    credit[row] + sum[row] * if met[row] > 0.0 { stays } else { fails }
                });
                crate::add_to(&mut self.sums[at - tree.width * n_points], &sum);
            }
            let values = &mut set.values[tree.first_output + output][edge.player];
            *values = crate::array_of(|row| values[row] + before[row] * credit[row]);
        }
    }
}

crate::vectorised! {
    fn add_tour(tour: &Tour, points: &[(f64, f64)], sets: &mut [Rows]) {
        let mut stacks: Vec<Stack> = sets.iter().map(|_| Stack::new(tour, points.len())).collect();
        let (tree, mut path, mut constants) = (tour.tree, vec![], vec![]);
        for next in &tour.moves {
            constants.clear();
            if let Move::Down(edge) = next {
                path.push(edge);
                constants.extend(points.iter().map(|&(t, _)| edge.ratios(t)));
                let step = Step { tree, edge, level: path.len(), constants: &constants };
                for (set, stack) in sets.iter().zip(&mut stacks) {
                    stack.descend(&step, set);
                }
            } else if let Some(edge) = path.pop() {
                let weighted = |&(t, weight): &(f64, f64)| edge.changes(t).map(|x| weight * x);
                constants.extend(points.iter().map(weighted));
                let step = Step { tree, edge, level: path.len() + 1, constants: &constants };
                for (set, stack) in sets.iter_mut().zip(&mut stacks) {
                    stack.ascend(&step, set);
                }
            }
        }
    }
}

/// Covers are the model's own where it keeps them, and otherwise counted in the background.
pub(super) fn attribute(
    ensemble: &Ensemble,
    game: &Game,
    players: &Players,
    part: Part,
    cancel: &Cancel,
) -> Result<Attribution> {
    let (n_rows, n_outputs) = (game.rows.len(), ensemble.n_outputs);
    let task_rows = n_rows
        .div_ceil(rayon::current_num_threads())
        .next_multiple_of(ROWS_PER_SET)
        .clamp(ROWS_PER_SET, MAX_TASK_ROWS);
    let mut values = Array3::zeros((n_outputs, players.count, n_rows));
    let mut baseline = vec![0.0; n_outputs];
    let largest = ensemble.trees.iter().map(Tree::n_leaves).max().unwrap_or(1);
    for trees in part.of(&ensemble.trees).chunks(LEAVES_PER_WAVE.div_ceil(largest)) {
        let tours = (trees.par_iter())
            .map(|tree| cancel.check().and_then(|()| Tour::new(tree, game, players)))
            .collect::<Result<Vec<Tour>>>()?;
        let most_points = tours.iter().map(|tour| tour.order.div_ceil(2)).max().unwrap_or(0);
        let rules: Vec<_> = (0..=most_points).map(quadrature).collect();
        for tour in &tours {
            crate::add_to(&mut baseline[tour.tree.first_output..], &tour.expected);
        }
        let tasks: Vec<_> = values.axis_chunks_iter_mut(ndarray::Axis(2), task_rows).collect();
        tasks.into_par_iter().enumerate().with_max_len(1).try_for_each(|(task, mut values)| {
            let starts = (task * task_rows..n_rows).take(task_rows).step_by(ROWS_PER_SET);
            let mut sets: Vec<Rows> =
                starts.map(|start| Rows::new(ensemble, game, start, players.count)).collect();
            for tour in &tours {
                cancel.check()?;
                add_tour(tour, &rules[tour.order.div_ceil(2)], &mut sets);
            }
            for ((output, player, row), value) in values.indexed_iter_mut() {
                *value += sets[row / ROWS_PER_SET].values[output][player][row % ROWS_PER_SET];
            }
            Ok(())
        })?;
    }
    values.slice_axis_inplace(ndarray::Axis(0), game.outputs.clone().into());
    Ok(Attribution::exact(values, baseline[game.outputs.clone()].to_vec()))
}

impl Rows {
    /// Places past the last row repeat it.
    fn new(ensemble: &Ensemble, game: &Game, start: usize, n_players: usize) -> Self {
        let of_column = |(column, &used): (&Column, &bool)| {
            let row = |at: usize| (game.rows.start + start + at).min(game.rows.end - 1);
            used.then(|| Box::new(crate::array_of(|at| column.get(row(at)))))
        };
        let features = game.features.columns().iter().zip(&ensemble.used_features).map(of_column);
        Self {
            features: features.collect(),
            values: vec![vec![[0.0; ROWS_PER_SET]; n_players]; ensemble.n_outputs],
        }
    }
}
