//! Tree ensembles.
//!
//! [`Ensemble`] is the model as it was read. To score permutations, `TreePredictor` replaces
//! values by bins, lowers each tree to binary nodes over those bins, and runs a kernel on blocks
//! of rows: `detours` for many rounds on the same rows, `forks` for huge trees and `slices` for the
//! rest.

mod arithmetic;
mod binned;
mod bins;
mod block;
mod dependence;
mod detours;
mod flat;
mod forks;
mod marginal_shap;
pub mod oob;
mod ordered_sums;
mod paired_shap;
mod partings;
mod path_shap;
mod patterns;
mod predictor;
mod row_numbers;
mod row_set;
mod shap_cost;
mod slices;
mod sorted;
mod step_answers;
mod step_profile;
mod sums;
mod tables;
#[cfg(test)]
mod tests;
mod tour;
mod tree;
mod walk;

use std::ops::Range;
use std::sync::Arc;

use ndarray::Array2;
use rayon::prelude::*;

pub use tree::{Rule, Side, StoredNode, Test, Tree, MAX_DEPTH};

use arithmetic::Arithmetic;
use predictor::TreePredictor;

use crate::data::Table;
use crate::error::{readable_if, sound_if};
use crate::models::attribution::{Attribution, Game, Known, Part, Players};
use crate::models::link::Response;
use crate::models::predictor::Predictor;
use crate::models::Model;
use crate::{Cancel, Result};

/// The trees whose roots give a probe its values on thresholds.
const PROBED_TREES: usize = 6;

/// Trees whose features and outputs are all in range.
#[derive(Debug, Clone)]
pub struct Ensemble {
    trees: Vec<Tree>,
    n_outputs: usize,
    used_features: Vec<bool>,
}

/// Gives each thread a run of some trees, and returns their results in order.
fn for_each_thread<R: Send>(trees: &[Tree], work: impl Fn(&[Tree]) -> R + Sync + Send) -> Vec<R> {
    trees.par_chunks(trees.len().div_ceil(rayon::current_num_threads()).max(1)).map(work).collect()
}

/// Adds up runs of trees. They are the same whatever the threads, and so is the rounding.
fn sum_runs(
    n_trees: usize,
    of_run: impl Fn(Range<usize>) -> Result<Attribution> + Sync,
) -> Result<Attribution> {
    const RUNS: usize = 8;
    let runs = (0..RUNS).into_par_iter().with_max_len(1);
    let runs = runs.map(|index| of_run(Part { index, count: RUNS }.range(n_trees)));
    let runs = runs.collect::<Result<Vec<_>>>()?;
    Ok(runs.into_iter().reduce(Attribution::plus).expect("there are some runs"))
}

impl Ensemble {
    pub fn new(trees: Vec<Tree>, n_features: usize, n_outputs: usize) -> Result<Self> {
        readable_if(!trees.is_empty(), "the model has no trees")?;
        let check = |trees: &[Tree]| {
            let mut used = vec![false; n_features];
            for tree in trees {
                sound_if(
                    tree.outputs().end <= n_outputs,
                    "a tree predicts a class or outcome that the model does not have",
                )?;
                for Test { feature, rule } in tree.tests() {
                    sound_if(
                        *feature < n_features,
                        "a tree splits on a column that the model does not have",
                    )?;
                    let is_nan = matches!(rule, Rule::AtMost(at) | Rule::Above(at) if at.is_nan());
                    readable_if(!is_nan, "a tree has a split whose threshold is missing")?;
                    used[*feature] = true;
                }
            }
            Ok(used)
        };
        let mut used_features = vec![false; n_features];
        for used in for_each_thread(&trees, check) {
            used_features.iter_mut().zip(used?).for_each(|(any, used)| *any |= used);
        }
        Ok(Self { trees, n_outputs, used_features })
    }

    pub fn n_trees(&self) -> usize {
        self.trees.len()
    }

    /// How many splits test each feature, surrogates aside.
    pub fn split_counts(&self) -> Vec<f64> {
        let mut counts = vec![0.0; self.used_features.len()];
        for split in self.trees.iter().flat_map(|tree| &tree.splits) {
            counts[split.test.feature] += 1.0;
        }
        counts
    }

    /// For each feature, how many level codes its splits tell apart from the rest.
    pub fn level_counts(&self) -> Vec<f64> {
        let mut counts = vec![0.0; self.used_features.len()];
        for test in self.trees.iter().flat_map(Tree::tests) {
            if let Rule::Levels(levels) = &test.rule {
                counts[test.feature] = f64::max(counts[test.feature], levels.sides.len() as f64);
            }
        }
        counts
    }
}

impl Model for Ensemble {
    fn n_outputs(&self) -> usize {
        self.n_outputs
    }

    fn used_features(&self) -> &[bool] {
        &self.used_features
    }

    /// Predicts as the model's own package does, with the leaves added in the stored order.
    fn predict(&self, response: &Response, features: &Table, cancel: &Cancel) -> Result<Vec<f64>> {
        let mut response = response.clone();
        let arithmetic =
            if response.single_precision { Arithmetic::Single } else { Arithmetic::Double };
        let starts = arithmetic.take_starts(&mut response);
        let mut values = match arithmetic {
            Arithmetic::Single => walk::sums::<f32>(self, &starts, features, cancel)?,
            _ => walk::sums::<f64>(self, &starts, features, cancel)?,
        };
        response.apply(&mut values);
        Ok(values)
    }

    fn bind(
        self: Arc<Self>,
        response: Response,
        features: &Table,
        groups: Vec<Vec<usize>>,
        last_bits_matter: bool,
        cancel: &Cancel,
    ) -> Result<Box<dyn Predictor>> {
        let arithmetic = Arithmetic::choose(&self, &response, last_bits_matter);
        Ok(Box::new(TreePredictor::new(&self, response, features, groups, arithmetic, cancel)?))
    }

    fn shapley_values(
        &self,
        game: &Game,
        players: &Players,
        part: Part,
        cancel: &Cancel,
    ) -> Result<Attribution> {
        let is_quicker = self.is_quicker_by_pairs(game.shares.len(), game.rows.len());
        if (game.sampling.is_some() || is_quicker) && self.takes_pairs() {
            paired_shap::attribute(self, game, players, part, cancel)
        } else {
            marginal_shap::attribute(self, game, players, part, cancel)
        }
    }

    fn path_shapley_values(
        &self,
        game: &Game,
        players: &Players,
        part: Part,
        cancel: &Cancel,
    ) -> Result<Attribution> {
        path_shap::attribute(self, game, players, part, cancel)
    }

    fn partial_dependence(
        &self,
        game: &Game,
        questions: &[(Vec<usize>, Known)],
        cancel: &Cancel,
    ) -> Result<Vec<Array2<f64>>> {
        dependence::partial(self, game, questions, cancel)
    }

    fn size(&self) -> usize {
        self.trees.iter().map(|tree| tree.splits.len()).sum()
    }

    /// Features and values on either side of the first trees' root thresholds.
    fn boundaries(&self) -> Vec<(usize, f64)> {
        let of_root = |tree: &Tree| {
            let Test { feature, rule } = &tree.splits.get(tree.root as usize)?.test;
            let (Rule::AtMost(low) | Rule::Above(low)) = *rule else { return None };
            let high = libm::nextafter(low, f64::INFINITY);
            (low.is_finite() && high.is_finite()).then_some([(*feature, low), (*feature, high)])
        };
        self.trees.iter().take(PROBED_TREES).filter_map(of_root).flatten().collect()
    }

    fn cost(&self) -> f64 {
        10.0 + self.trees.len() as f64 / 5.0
    }

    fn batch_rows(&self) -> usize {
        8 * row_set::ROWS
    }

    fn family(&self) -> &'static str {
        "trees"
    }
}
