//! An additive model's mean when only some features are known, term by term.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{aview1, s, Array1, Array2, Array3};
use rayon::prelude::*;

use super::{Additive, Term};
use crate::error::readable_if;
use crate::models::attribution::{Attribution, Game, Known, Players};
use crate::{Cancel, Result};

/// A term's coalitions are enumerated.
const MAX_ORDER: usize = 12;

/// For each row, the term's mean when the features outside a coalition come from the background.
fn coalition_values(term: &Term, is_inside: impl Fn(usize) -> bool, game: &Game) -> Array1<f64> {
    let products = |mut values: Array1<f64>, rows: Range<usize>, inside: bool| {
        for &feature in term.numeric.iter().filter(|&&feature| is_inside(feature) == inside) {
            values *= &aview1(&game.features.dense(feature)[rows.clone()]);
        }
        values
    };
    let own = products(Array1::ones(game.rows.len()), game.rows.clone(), true);
    let others = products(aview1(game.shares).to_owned(), 0..game.shares.len(), false);
    if term.factors.is_empty() {
        return own * (others.sum() * term.coefficients[0]);
    }
    let index = |row: usize, inside: bool| {
        term.index(|at| (is_inside(at) == inside).then(|| game.features.get(row, at)))
    };
    // Background rows with the same levels pick the same coefficient, so they are summed first.
    let mut by_levels = BTreeMap::new();
    for (row, product) in others.iter().enumerate() {
        *by_levels.entry(index(row, false)).or_insert(0.0) += product;
    }
    let value = |(row, product): (usize, f64)| {
        let own_index = index(row, true);
        let coefficient = |index: Option<usize>| {
            own_index.zip(index).map_or(f64::NAN, |(a, b)| term.coefficients[a + b])
        };
        product * by_levels.iter().map(|(&index, share)| coefficient(index) * share).sum::<f64>()
    };
    game.rows.clone().zip(own).map(value).collect()
}

/// The weight of a coalition of `size` others in the Shapley value of one of `order` players.
fn weight(size: usize, order: usize) -> f64 {
    1.0 / (order as f64 * statrs::function::factorial::binomial(order as u64 - 1, size as u64))
}

pub(super) fn attribute(
    terms: &[Term],
    game: &Game,
    players: &Players,
    cancel: &Cancel,
) -> Result<Attribution> {
    let mut values = Array3::zeros((game.outputs.len(), players.count, game.rows.len()));
    let mut baseline = vec![0.0; game.outputs.len()];
    for term in terms.iter().filter(|term| game.outputs.contains(&term.output)) {
        let output = term.output - game.outputs.start;
        let mut members: Vec<usize> =
            term.features().map(|feature| players.of_feature[feature]).collect();
        members.sort_unstable();
        members.dedup();
        readable_if(members.len() <= MAX_ORDER, "an interaction has too many variables")?;
        for coalition in 0..1usize << members.len() {
            cancel.check()?;
            let has = |member: usize| coalition >> member & 1 == 1;
            let is_inside =
                |feature: usize| members.binary_search(&players.of_feature[feature]).is_ok_and(has);
            let worth = coalition_values(term, is_inside, game);
            let size = coalition.count_ones() as usize;
            if size == 0 {
                baseline[output] += worth.first().copied().unwrap_or(f64::NAN);
            }
            for (member, &player) in members.iter().enumerate() {
                let share = if has(member) {
                    weight(size - 1, members.len())
                } else {
                    -weight(size, members.len())
                };
                values.slice_mut(s![output, player, ..]).scaled_add(share, &worth);
            }
        }
    }
    Ok(Attribution::exact(values, baseline))
}

pub(super) fn partial(
    model: &Additive,
    game: &Game,
    questions: &[(Vec<usize>, Known)],
    cancel: &Cancel,
) -> Result<Vec<Array2<f64>>> {
    let mut terms_of_feature = vec![vec![]; model.used_features.len()];
    for (at, term) in model.terms.iter().enumerate() {
        term.features().for_each(|feature| terms_of_feature[feature].push(at));
    }
    let answer = |(group, known): &(Vec<usize>, Known)| {
        let mut terms: Vec<_> = group.iter().flat_map(|&at| &terms_of_feature[at]).collect();
        terms.sort_unstable();
        terms.dedup();
        let mut sums = Array2::zeros((game.outputs.len(), game.rows.len()));
        let is_inside = |feature: usize| known.holds(group.contains(&feature));
        for term in terms.into_iter().map(|&at| &model.terms[at]) {
            if game.outputs.contains(&term.output) {
                let mut sums = sums.row_mut(term.output - game.outputs.start);
                sums += &coalition_values(term, is_inside, game);
            }
        }
        cancel.check().map(|()| sums)
    };
    questions.par_iter().map(answer).collect()
}
