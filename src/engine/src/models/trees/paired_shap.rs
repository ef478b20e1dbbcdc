//! Shapley values from each pair of an explained and a background row, for when either are few.
//!
//! The values are linear in the trees, so each tree may also draw a background of its own. That is
//! unbiased, still adds up, and shows its variance in how each tree's draws differ.

use ndarray::{s, Array2, Array3, ArrayView3, Axis, Zip};
use rand::distr::weighted::WeightedIndex;
use rand::distr::Distribution;

use super::partings::Partings;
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

/// What a run of trees has come to so far.
struct TreeSums {
    total: Attribution,
    /// By output and row: each tree's mean square of a pair's value for a player.
    squares: Array2<f64>,
    partings: Partings,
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
        let mut sums = TreeSums {
            total: Attribution::zeros(shape),
            squares: Array2::zeros((shape.0, shape.2)),
            partings: Partings::default(),
        };
        sums.total.variances = game.sampling.map(|_| Array3::zeros(shape));
        for place in run.map(|at| places.start + at) {
            let tree = &ensemble.trees[place];
            if tree.feeds(&game.outputs) {
                let drawn =
                    game.sampling.map(|sampling| Background::drawn(&weights, sampling, place));
                let background = drawn.as_ref().unwrap_or(&all);
                add_tree(&mut sums, tree, background, game, players, cancel)?;
            }
        }
        // A rare value may be in no draw, so each variance allows for one more of the usual size.
        if let (Some(variances), Some(Sampling { size, .. })) =
            (&mut sums.total.variances, game.sampling)
        {
            let n_squares = (size * size * ensemble.trees.len()) as f64;
            *variances += &(sums.squares / n_squares).insert_axis(Axis(1));
        }
        Ok(sums.total)
    })
}

fn add_tree(
    TreeSums { total, squares: all_squares, partings }: &mut TreeSums,
    tree: &Tree,
    background: &Background,
    game: &Game,
    players: &Players,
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

    if let Some(of_players) = squares.mean_axis(Axis(1)) {
        all_squares.slice_mut(s![outputs.clone(), ..]).scaled_add(1.0, &of_players);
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
