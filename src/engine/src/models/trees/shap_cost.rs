//! Choosing how to find the Shapley values of trees, from the sizes alone.

use super::{Ensemble, Tree};
use crate::models::Model;

/// Exact values that take no longer than this, in nanoseconds of one thread, are always found.
const CHEAP: f64 = 4e8;
/// A sample grows for as long as it takes no more than this.
const UNNOTICED: f64 = 5e7;
/// A forest's trees each err more than the forest, but their errors average out. So many draws in
/// all beat a hundred rows that all the trees share.
const FOREST_DRAWS: f64 = 1500.0;
/// A sum of trees may hinge on any one of them.
const BOOSTER_DRAWS: f64 = 100.0;
const MOST_DRAWS: usize = 200;
/// Each listed row of a pair has a number for every feature of a tree.
const MAX_LISTED: usize = 4096;

/// Rough nanoseconds of one thread.
impl Ensemble {
    /// For one pass of all the rows through every node.
    fn cost_by_nodes(&self, n_background: usize, n_rows: usize) -> f64 {
        // Rows fail the longer paths of large trees in more ways.
        let variety = (1.0 + self.size() as f64 / self.trees.len() as f64 / 1000.0).min(3.0);
        self.size() as f64 * variety * (150.0 + 0.75 * n_background as f64 + 3.0 * n_rows as f64)
    }

    /// A pair reaches a share of a tree's nodes that falls with its size.
    fn cost_by_pairs(&self, n_background: usize, n_rows: usize) -> f64 {
        let n_trees = self.trees.len() as f64;
        let (short, long) = (n_background.min(n_rows) as f64, n_background.max(n_rows) as f64);
        4.0 * n_trees * (self.size() as f64 / n_trees).powf(0.7) * short * (long + 45.0)
    }

    pub(super) fn takes_pairs(&self) -> bool {
        !self.trees.iter().any(Tree::has_surrogates)
    }

    pub(super) fn is_quicker_by_pairs(&self, n_background: usize, n_rows: usize) -> bool {
        n_background.max(n_rows) <= MAX_LISTED
            && self.cost_by_pairs(n_background, n_rows) < self.cost_by_nodes(n_background, n_rows)
    }

    /// The time for exact values, or for so many `draws` for each tree.
    pub fn shapley_cost(&self, n_background: usize, n_rows: usize, draws: Option<usize>) -> f64 {
        match draws {
            None if !self.is_quicker_by_pairs(n_background, n_rows) => {
                self.cost_by_nodes(n_background, n_rows)
            }
            _ => self.cost_by_pairs(draws.unwrap_or(n_background), n_rows),
        }
    }

    /// The background rows that each tree should draw, or `None` if exact values cost little more.
    pub fn shapley_draws(
        &self,
        is_mean: bool,
        n_background: usize,
        n_rows: usize,
    ) -> Option<usize> {
        let least = match is_mean {
            true => (FOREST_DRAWS / self.trees.len() as f64).clamp(3.0, BOOSTER_DRAWS),
            false => BOOSTER_DRAWS,
        };
        let (least, affordable) = (least.ceil() as usize, |draws: &usize| {
            self.cost_by_pairs(*draws, n_rows) <= UNNOTICED
        });
        let draws = (least..=MOST_DRAWS).take_while(affordable).last().unwrap_or(least);
        let exact = self.shapley_cost(n_background, n_rows, None);
        let pays = exact > CHEAP.max(2.0 * self.cost_by_pairs(draws, n_rows));
        (pays && self.takes_pairs()).then_some(draws)
    }
}
