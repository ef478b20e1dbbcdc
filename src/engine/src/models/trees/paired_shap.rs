//! Shapley values from each pair of an explained and a background row, for when either are few.
//!
//! The values are linear in the trees, so each tree may also draw a background of its own. That is
//! unbiased, still adds up, and shows its variance in how each tree's draws differ.

use ndarray::{s, Array3, ArrayView3, Axis, Zip};
use rand::distr::weighted::WeightedIndex;
use rand::distr::Distribution;
use rustc_hash::FxHashMap;

use super::partings::Partings;
use super::tree::{is_leaf, leaf_index};
use super::{sum_runs, Ensemble, Tree};
use crate::models::attribution::{Attribution, Game, Part, Players, Sampling};
use crate::plan::keyed;
use crate::{Cancel, Error, Result};

/// The rows that stand in for what is unknown in one tree, and their weights.
struct Background {
    rows: Vec<usize>,
    shares: Vec<f64>,
}

impl Background {
    fn drawn(weights: &WeightedIndex<f64>, Sampling { size, seed }: Sampling, tree: usize) -> Self {
        let stream = keyed::stream(seed, tree, "background");
        Self {
            rows: weights.sample_iter(stream).take(size).collect(),
            shares: vec![(size as f64).recip(); size],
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
    let shape = (game.outputs.len(), players.count, game.rows.len());
    let weights = WeightedIndex::new(game.shares)
        .map_err(|_| Error::unreadable("the background has no weight"))?;
    let all = Background { rows: (0..game.shares.len()).collect(), shares: game.shares.to_vec() };
    let places = part.range(ensemble.trees.len());
    sum_runs(places.len(), |run| {
        let (mut total, mut partings) = (Attribution::zeros(shape), Partings::default());
        total.variances = game.sampling.map(|_| Array3::zeros(shape));
        for place in run.map(|at| places.start + at) {
            let tree = &ensemble.trees[place];
            if tree.feeds(&game.outputs) {
                let drawn =
                    game.sampling.map(|sampling| Background::drawn(&weights, sampling, place));
                let background = drawn.as_ref().unwrap_or(&all);
                add_tree(&mut total, tree, background, game, players, &mut partings, cancel)?;
                if let Some(variances) = &mut total.variances {
                    let n_squares = background.rows.len().pow(2) * ensemble.trees.len();
                    allow_for_rare_values(variances, tree, game, players, n_squares as f64);
                }
            }
        }
        Ok(total)
    })
}

fn add_tree(
    total: &mut Attribution,
    tree: &Tree,
    background: &Background,
    game: &Game,
    players: &Players,
    partings: &mut Partings,
    cancel: &Cancel,
) -> Result<()> {
    let first = tree.first_output.max(game.outputs.start);
    let end = tree.outputs().end.min(game.outputs.end);
    let kept = first - tree.first_output..end - tree.first_output;
    let outputs = first - game.outputs.start..end - game.outputs.start;
    for (&row, share) in background.rows.iter().zip(&background.shares) {
        let leaf = tree.leaf(|feature| game.features.columns()[feature].get(row));
        let values = &tree.leaf_values(leaf)[kept.clone()];
        for (baseline, value) in total.baseline[outputs.clone()].iter_mut().zip(values) {
            *baseline += share * value;
        }
    }

    // The longer side is the list. Swapping a pair's roles only changes its values' signs.
    let explained: Vec<usize> = game.rows.clone().collect();
    let is_swapped = explained.len() < background.rows.len();
    let [list, anchors] = match is_swapped {
        true => [&background.rows, &explained],
        false => [&explained, &background.rows],
    };
    partings.load(tree, &players.of_feature, players.count, game.features, list)?;
    let n_players = partings.players().len();
    let mut means = Array3::<f64>::zeros((kept.len(), n_players, explained.len()));
    let mut squares = means.clone();
    for (at, &anchor) in anchors.iter().enumerate() {
        cancel.check()?;
        let values = partings.against(tree, kept.clone(), game.features, anchor);
        let values = ArrayView3::from_shape((kept.len(), n_players, list.len()), values);
        let values = values.expect("there is a value for each output, player and row");
        if is_swapped {
            Zip::from(means.index_axis_mut(Axis(2), at))
                .and(squares.index_axis_mut(Axis(2), at))
                .and(values.rows())
                .for_each(|mean, square, values| {
                    for (value, share) in values.iter().zip(&background.shares) {
                        *mean -= share * value;
                        *square += share * value * value;
                    }
                });
        } else {
            let share = background.shares[at];
            Zip::from(&mut means).and(&mut squares).and(values).for_each(|mean, square, value| {
                *mean += share * value;
                *square += share * value * value;
            });
        }
    }

    let freedom = background.rows.len() as f64 - 1.0;
    for (at, &player) in partings.players().iter().enumerate() {
        let (place, means) = (s![outputs.clone(), player, ..], means.index_axis(Axis(1), at));
        total.values.slice_mut(place).scaled_add(1.0, &means);
        if let Some(variances) = &mut total.variances {
            Zip::from(variances.slice_mut(place))
                .and(squares.index_axis(Axis(1), at))
                .and(means)
                .for_each(|sum, square, mean| *sum += (square - mean * mean).max(0.0) / freedom);
        }
    }
    Ok(())
}

/// A rare value may be in no draw. So the variances allow for one more draw in the whole ensemble,
/// as large as the player's greatest step in a tree.
fn allow_for_rare_values(
    variances: &mut Array3<f64>,
    tree: &Tree,
    game: &Game,
    players: &Players,
    n_squares: f64,
) {
    for output in tree.outputs().filter(|output| game.outputs.contains(output)) {
        let mut steps = FxHashMap::<usize, f64>::default();
        // Halfway between the values of each split's two sides.
        let mut middles: Vec<f64> = Vec::with_capacity(tree.splits.len());
        for split in &tree.splits {
            let [left, right, third] = split.children.map(|child| match is_leaf(child) {
                true => tree.leaf_values(leaf_index(child))[output - tree.first_output],
                false => middles[child as usize],
            });
            let step = steps.entry(players.of_feature[split.test.feature]).or_default();
            *step = step.max(left.max(right).max(third) - left.min(right).min(third));
            middles.push((left + right) / 2.0);
        }
        for (player, step) in steps {
            let mut of_rows = variances.slice_mut(s![output - game.outputs.start, player, ..]);
            of_rows += step * step / n_squares;
        }
    }
}
