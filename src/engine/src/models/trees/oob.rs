//! A forest's trees one by one: Breiman's out-of-bag importance, and the leaves that rows reach.

use ndarray::Array2;
use rayon::prelude::*;

use super::tree::{is_leaf, leaf_index, Tree};
use super::Ensemble;
use crate::data::Table;
use crate::error::valid_if;
use crate::models::attribution::{Part, Players};
use crate::plan::keyed;
use crate::{Cancel, Result};

/// The rows on which a forest was grown.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    /// The model's inputs.
    pub features: &'a Table<'a>,
    /// The target or, for a classifier, its output indices.
    pub y: &'a [f64],
    /// How often each row was drawn, with one column for each tree.
    pub in_bag: &'a Table<'a>,
}

/// The rises in mean squared error, by tree and player. For a classifier, the error is one minus
/// the share of the true class. A tree without out-of-bag rows gives NaN.
pub fn rises(
    ensemble: &Ensemble,
    Training { features, y, in_bag }: Training,
    players: &Players,
    seed: u64,
    part: Part,
    cancel: &Cancel,
) -> Result<Array2<f64>> {
    let is_classifier = ensemble.n_outputs > 1;
    check_bags(ensemble, features, in_bag)?;
    let is_known = |&class: &f64| !is_classifier || (class as usize) < ensemble.n_outputs;
    valid_if(
        y.len() == features.n_rows() && y.iter().all(is_known),
        "the target does not match the rows of the data or the forest's classes",
    )?;
    let trees: Vec<_> = ensemble.trees.iter().enumerate().collect();
    let by_tree = part.of(&trees).par_iter().map(|&(at, tree)| {
        cancel.check()?;
        let rows: Vec<usize> = (0..y.len()).filter(|&row| in_bag.get(row, at) == 0.0).collect();
        let error = |leaf: usize, row: usize| match tree.leaf_values(leaf) {
            shares if is_classifier => (1.0 - shares[y[row] as usize]).powi(2),
            values => (values[0] - y[row]).powi(2),
        };
        let mut stream = keyed::stream(seed, at, "out of bag");
        let mut shuffles = vec![vec![]; players.count];
        let (mut rises, mut on_path) = (vec![0.0; players.count], Vec::<(usize, u32)>::new());
        for (position, &row) in rows.iter().enumerate() {
            // A player matters only from the first node on the row's path that tests it.
            on_path.clear();
            let mut node = tree.root;
            while !is_leaf(node) {
                let player = players.of_feature[tree.splits[node as usize].test.feature];
                if on_path.iter().all(|seen| seen.0 != player) {
                    on_path.push((player, node));
                }
                node = tree.child(node, |feature| features.get(row, feature));
            }
            let own_error = error(leaf_index(node), row);
            for &(player, start) in &on_path {
                if shuffles[player].is_empty() {
                    shuffles[player] = keyed::sample(&mut stream, rows.len(), rows.len());
                }
                let donor = rows[shuffles[player][position] as usize];
                let value = |feature: usize| {
                    features.get(
                        if players.of_feature[feature] == player { donor } else { row },
                        feature,
                    )
                };
                rises[player] += error(tree.leaf_from(start, value), row) - own_error;
            }
        }
        Ok(rises.into_iter().map(|rise| rise / rows.len() as f64).collect())
    });
    let by_tree = by_tree.collect::<Result<Vec<Vec<f64>>>>()?;
    Ok(Array2::from_shape_fn((by_tree.len(), players.count), |(tree, player)| {
        by_tree[tree][player]
    }))
}

/// Each row's mean output over the trees that left it out, or NaN if there is none.
pub fn predictions(ensemble: &Ensemble, features: &Table, in_bag: &Table) -> Result<Vec<f64>> {
    check_bags(ensemble, features, in_bag)?;
    let of_row = |row: usize| {
        let (mut sums, mut count) = (vec![0.0; ensemble.n_outputs], 0.0);
        for (_, tree) in
            ensemble.trees.iter().enumerate().filter(|(at, _)| in_bag.get(row, *at) == 0.0)
        {
            crate::add_to(
                &mut sums,
                tree.leaf_values(tree.leaf(|feature| features.get(row, feature))),
            );
            count += 1.0;
        }
        sums.into_iter().map(move |sum| sum / count)
    };
    Ok((0..features.n_rows()).flat_map(of_row).collect())
}

fn check_bags(ensemble: &Ensemble, features: &Table, in_bag: &Table) -> Result<()> {
    valid_if(
        in_bag.columns().len() == ensemble.n_trees()
            && in_bag.n_rows() >= features.n_rows()
            && features.columns().len() == ensemble.used_features.len()
            && ensemble.trees.iter().all(|tree| tree.width == ensemble.n_outputs),
        "the forest's record of each tree's training rows does not match the data",
    )
}

/// The value of one output in each row's leaf of the first trees, by row and tree.
pub fn leaf_values(
    ensemble: &Ensemble,
    features: &Table,
    outputs: &[usize],
    n_trees: usize,
) -> Result<Array2<f64>> {
    let trees = &ensemble.trees[..n_trees.min(ensemble.n_trees())];
    valid_if(
        outputs.len() == features.n_rows()
            && features.columns().len() == ensemble.used_features.len()
            && trees.iter().all(|tree| outputs.iter().all(|&output| output < tree.width)),
        "the data do not match the forest's columns or classes",
    )?;
    let of_tree = |tree: &Tree| -> Vec<f64> {
        let leaf = |row: usize| tree.leaf(|feature| features.get(row, feature));
        outputs.iter().enumerate().map(|(row, &at)| tree.leaf_values(leaf(row))[at]).collect()
    };
    let by_tree: Vec<Vec<f64>> = trees.par_iter().map(of_tree).collect();
    Ok(Array2::from_shape_fn((outputs.len(), trees.len()), |(row, tree)| by_tree[tree][row]))
}
