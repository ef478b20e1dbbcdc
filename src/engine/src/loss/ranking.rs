//! Losses that depend only on the order of the scores.

use super::Target;
use crate::data::order_key;

/// Rows in ascending order of their scores.
pub(super) fn ascending(scores: &[f64]) -> Vec<u32> {
    // Sorting one word, with the row in the score's last bits, is about twice as fast as sorting
    // pairs. Scores that differ only in those bits are put right afterwards.
    let row_bits = (scores.len() as u64).next_power_of_two() - 1;
    let mut keys: Vec<u64> =
        (0..).zip(scores).map(|(row, &score)| order_key(score) & !row_bits | row).collect();
    keys.sort_unstable();
    for close in keys.chunk_by_mut(|a, b| a ^ b <= row_bits).filter(|close| close.len() > 1) {
        close.sort_unstable_by_key(|key| order_key(scores[(key & row_bits) as usize]));
    }
    keys.into_iter().map(|key| (key & row_bits) as u32).collect()
}

/// Scores that agree to 15 significant digits tie, as in DALEX: closer gaps are rounding noise.
#[inline]
fn ties(low: f64, high: f64) -> bool {
    low == high
        || high - low < 1e-14 * high.abs() && format!("{low:.14e}") == format!("{high:.14e}")
}

/// Cuts `order` into runs of tied rows.
pub(super) fn tied_runs<'a>(
    order: &'a [u32],
    scores: &'a [f64],
) -> impl DoubleEndedIterator<Item = &'a [u32]> {
    order.chunk_by(|&a, &b| ties(scores[a as usize], scores[b as usize]))
}

/// The weight of the negatives and of the positives among `rows`.
#[inline]
fn class_weights(target: &Target, rows: &[u32]) -> (f64, f64) {
    rows.iter().fold((0.0, 0.0), |(negative, positive), &row| {
        let (y, weight) = (target.y[row as usize], target.weights[row as usize]);
        (negative + (1.0 - y) * weight, positive + y * weight)
    })
}

fn class_totals(target: &Target) -> (f64, f64) {
    let negative = target.y.iter().zip(&target.weights).map(|(y, weight)| (1.0 - y) * weight).sum();
    (negative, crate::dot(&target.y, &target.weights))
}

/// The influences are DeLong's placement values.
pub(super) fn one_minus_auc(target: &Target, scores: &[f64], influence: &mut [f64]) -> f64 {
    let (negatives, positives) = class_totals(target);
    let (mut negatives_below, mut positives_below, mut misordered) = (0.0, 0.0, 0.0);
    for run in tied_runs(&ascending(scores), scores) {
        let (negative, positive) = class_weights(target, run);
        let against =
            [positives_below + positive / 2.0, negatives - negatives_below - negative / 2.0];
        for &row in run {
            influence[row as usize] = against[usize::from(target.y[row as usize] > 0.0)];
        }
        misordered += negative * against[0];
        negatives_below += negative;
        positives_below += positive;
    }
    let pair_share = (negatives * positives).recip();
    let loss = misordered / (negatives * positives);
    for ((against, y), weight) in influence.iter_mut().zip(&target.y).zip(&target.weights) {
        let other_class = y * negatives + (1.0 - y) * positives;
        *against = (*against - loss * other_class) * weight * pair_share;
    }
    loss
}

/// The area is by the trapezoid rule, starting at a precision of 1.
pub(super) fn one_minus_pr_auc(target: &Target, scores: &[f64]) -> f64 {
    let (negatives, positives) = class_totals(target);
    let (mut false_found, mut found, mut last_precision, mut area) = (0.0, 0.0, 1.0, 0.0);
    for run in tied_runs(&ascending(scores), scores).rev() {
        let (negative, positive) = class_weights(target, run);
        false_found += negative;
        found += positive;
        if found + false_found > 0.0 {
            let precision = found / (found + false_found);
            area += positive * (precision + last_precision) / 2.0;
            last_precision = precision;
        }
    }
    if negatives > 0.0 {
        1.0 - area / positives
    } else {
        f64::NAN
    }
}
