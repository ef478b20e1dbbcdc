//! Shapley values of an additive model against background rows, term by term.

use std::collections::BTreeMap;

use ndarray::Array3;

use super::{Additive, Term};
use crate::data::Table;
use crate::error::readable_if;
use crate::models::attribution::{Attribution, Players};
use crate::{Cancel, Result};

/// A term's coalitions are enumerated.
const MAX_ORDER: usize = 12;

/// For each row, the term's mean when the features outside a coalition come from the background.
fn coalition_values(
    term: &Term,
    is_inside: impl Fn(usize) -> bool,
    rows: &Table,
    background: &Table,
) -> Vec<f64> {
    // Background rows with the same levels pick the same coefficient, so they are summed first.
    let mut by_levels = BTreeMap::new();
    for row in 0..background.n_rows() {
        let (product, index) =
            term.parts(|feature| (!is_inside(feature)).then(|| background.get(row, feature)));
        *by_levels.entry(index).or_insert(0.0) += product / background.n_rows() as f64;
    }
    let value = |row: usize| {
        let (product, own_index) =
            term.parts(|feature| is_inside(feature).then(|| rows.get(row, feature)));
        let coefficient = |index: Option<usize>| {
            own_index.zip(index).map_or(f64::NAN, |(a, b)| term.coefficients[a + b])
        };
        product * by_levels.iter().map(|(&index, share)| coefficient(index) * share).sum::<f64>()
    };
    (0..rows.n_rows()).map(value).collect()
}

/// The weight of a coalition of `size` others in the Shapley value of one of `order` players.
fn weight(size: usize, order: usize) -> f64 {
    1.0 / (order as f64 * statrs::function::factorial::binomial(order as u64 - 1, size as u64))
}

pub(super) fn attribute(
    model: &Additive,
    rows: &Table,
    background: &Table,
    players: &Players,
    cancel: &Cancel,
) -> Result<Attribution> {
    let mut values = Array3::zeros((model.n_outputs, players.count, rows.n_rows()));
    let mut baseline = vec![0.0; model.n_outputs];
    for term in &model.terms {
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
            let worth = ndarray::Array1::from(coalition_values(term, is_inside, rows, background));
            let size = coalition.count_ones() as usize;
            if size == 0 {
                baseline[term.output] += worth.first().copied().unwrap_or(f64::NAN);
            }
            for (member, &player) in members.iter().enumerate() {
                let share = if has(member) {
                    weight(size - 1, members.len())
                } else {
                    -weight(size, members.len())
                };
                values.slice_mut(ndarray::s![term.output, player, ..]).scaled_add(share, &worth);
            }
        }
    }
    Ok(Attribution { values, baseline })
}
