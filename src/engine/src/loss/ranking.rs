//! Losses that depend only on the order of the scores.

use super::Target;
use crate::data::order_key;

/// Rows in ascending order of their scores.
pub(super) fn ascending(scores: &[f64]) -> Vec<u32> {
    // Sorting one word, with the row in the score's last bits, is about twice as fast as sorting
    // pairs. Scores that differ only in those bits are rare, and are put right afterwards.
    let row_bits = (scores.len() as u64).next_power_of_two() - 1;
    let mut keys: Vec<u64> =
        (0..).zip(scores).map(|(row, &score)| order_key(score) & !row_bits | row).collect();
    keys.sort_unstable();
    let exact = |key: &u64| order_key(scores[(key & row_bits) as usize]);
    if !keys.is_sorted_by_key(exact) {
        for close in keys.chunk_by_mut(|a, b| a ^ b <= row_bits).filter(|close| close.len() > 1) {
            close.sort_unstable_by_key(exact);
        }
    }
    keys.into_iter().map(|key| (key & row_bits) as u32).collect()
}

/// Scores that agree to 15 significant digits tie, as in DALEX: closer gaps are rounding noise.
#[inline]
fn ties(low: f64, high: f64) -> bool {
    #[cold]
    fn print_alike(low: f64, high: f64) -> bool {
        format!("{low:.14e}") == format!("{high:.14e}")
    }
    // One test, which is nearly always false, leaves exact ties without a branch.
    let is_close = (low != high) & (high - low < 1e-14 * high.abs());
    if is_close {
        print_alike(low, high)
    } else {
        low == high
    }
}

/// Each row's place among the distinct scores, from 0, and the number of those.
pub(super) fn dense_ranks(scores: &[f64]) -> (Vec<u32>, usize) {
    let (order, mut ranks, mut rank) = (ascending(scores), vec![0; scores.len()], 0);
    for pair in order.windows(2) {
        rank += u32::from(!ties(scores[pair[0] as usize], scores[pair[1] as usize]));
        ranks[pair[1] as usize] = rank;
    }
    (ranks, rank as usize + 1)
}

/// The weight of the negatives and of the positives at each rank, and in all.
fn class_weights(target: &Target, ranks: &[u32], n_ranks: usize) -> (Vec<[f64; 2]>, [f64; 2]) {
    let (mut at_rank, mut totals) = (vec![[0.0; 2]; n_ranks], [0.0; 2]);
    for ((&rank, y), weight) in ranks.iter().zip(&target.y).zip(&target.weights) {
        let weights = [(1.0 - y) * weight, y * weight];
        crate::add_to(&mut at_rank[rank as usize], &weights);
        crate::add_to(&mut totals, &weights);
    }
    (at_rank, totals)
}

/// The influences are DeLong's placement values.
pub(super) fn one_minus_auc(target: &Target, scores: &[f64], influence: &mut [f64]) -> f64 {
    let (ranks, n_ranks) = dense_ranks(scores);
    let (mut at_rank, [negatives, positives]) = class_weights(target, &ranks, n_ranks);
    let (mut negatives_below, mut positives_below, mut misordered) = (0.0, 0.0, 0.0);
    for weights in &mut at_rank {
        let [negative, positive] = *weights;
        // From here on: the weight with which a negative, and a positive, is in the wrong order.
        *weights = [positives_below + positive / 2.0, negatives - negatives_below - negative / 2.0];
        misordered += negative * weights[0];
        negatives_below += negative;
        positives_below += positive;
    }
    let (loss, pair_share) =
        (misordered / (negatives * positives), (negatives * positives).recip());
    for (((influence, &rank), &y), weight) in
        influence.iter_mut().zip(&ranks).zip(&target.y).zip(&target.weights)
    {
        let class = usize::from(y > 0.0);
        *influence = (at_rank[rank as usize][class] - loss * [positives, negatives][class])
            * weight
            * pair_share;
    }
    loss
}

/// The area is by the trapezoid rule, starting at a precision of 1.
pub(super) fn one_minus_pr_auc(target: &Target, scores: &[f64], influence: &mut [f64]) -> f64 {
    let (ranks, n_ranks) = dense_ranks(scores);
    let (mut at_rank, [negatives, positives]) = class_weights(target, &ranks, n_ranks);
    // For each rank: the precision down to it, and the reciprocal of the weight down to it.
    let mut curve = vec![[1.0, 0.0]; n_ranks + 1];
    let (mut false_found, mut found, mut area) = (0.0, 0.0, 0.0);
    for (rank, [negative, positive]) in at_rank.iter().enumerate().rev() {
        false_found += negative;
        found += positive;
        if found + false_found > 0.0 {
            curve[rank] = [found / (found + false_found), (found + false_found).recip()];
            area += positive * (curve[rank][0] + curve[rank + 1][0]) / 2.0;
        }
    }
    // A row moves the precision at its own rank and at all below.
    let (mut slopes, mut positive_below) = ([0.0; 2], 0.0);
    for (rank, weights) in at_rank.iter_mut().enumerate() {
        let [precision, share] = curve[rank];
        let width = (weights[1] + positive_below) / 2.0 * share;
        crate::add_to(&mut slopes, &[-precision * width, (1.0 - precision) * width]);
        positive_below = weights[1];
        let own_height = (precision + curve[rank + 1][0]) / 2.0;
        *weights = [slopes[0], slopes[1] + own_height - area / positives];
    }
    for (((influence, &rank), &y), weight) in
        influence.iter_mut().zip(&ranks).zip(&target.y).zip(&target.weights)
    {
        *influence = -at_rank[rank as usize][usize::from(y > 0.0)] * weight / positives;
    }
    if negatives > 0.0 {
        1.0 - area / positives
    } else {
        f64::NAN
    }
}
