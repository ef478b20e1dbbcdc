//! How far two sets of importances agree.

use crate::data::order_key;

/// Kendall's correlation, with each pair weighted by the product of its two gaps. NaN if either
/// side is constant.
pub fn rank_agreement(a: &[f64], b: &[f64]) -> f64 {
    let opposite: Vec<f64> = b.iter().map(|value| -value).collect();
    let (agreeing, disagreeing) = (concordant_weight(a, b), concordant_weight(a, &opposite));
    (agreeing - disagreeing) / (agreeing + disagreeing)
}

/// The weight of the pairs in which `a` and `b` both rise.
fn concordant_weight(a: &[f64], b: &[f64]) -> f64 {
    let mut points: Vec<(f64, f64)> = a.iter().copied().zip(b.iter().copied()).collect();
    points.sort_unstable_by_key(|&(a, b)| (order_key(a), !order_key(b)));
    let mut sorted = b.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    // Values far from zero would cancel in the sums.
    let Some(&(middle, _)) = points.get(points.len() / 2) else { return 0.0 };
    let middle = (middle, sorted[sorted.len() / 2]);
    // A Fenwick tree over the ranks of `b`, with the sums of 1, a, b and ab of the points so far.
    let (mut tree, mut weight) = (vec![[0.0; 4]; points.len() + 1], 0.0);
    for (a, b) in points {
        let n_below = sorted.partition_point(|&other| other < b);
        let (a, b) = (a - middle.0, b - middle.1);
        let (mut sums, mut at) = ([0.0; 4], n_below);
        while at > 0 {
            crate::add_to(&mut sums, &tree[at]);
            at &= at - 1;
        }
        weight += (a * (b * sums[0] - sums[2]) - (b * sums[1] - sums[3])).max(0.0);
        at = n_below + 1;
        while at < tree.len() {
            crate::add_to(&mut tree[at], &[1.0, a, b, a * b]);
            at += at & at.wrapping_neg();
        }
    }
    weight
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, for_cases};

    #[test]
    fn agreement_equals_the_sum_over_all_pairs() {
        for_cases(60, |case, _| {
            let columns = case.without_gaps().columns;
            let (a, b) = (&columns[0], &columns[columns.len() - 1]);
            let pairs = (0..a.len()).flat_map(|i| (0..i).map(move |k| (i, k)));
            let products = pairs.map(|(i, k)| (a[i] - a[k]) * (b[i] - b[k]));
            let expected = products.clone().sum::<f64>() / products.map(f64::abs).sum::<f64>();
            assert_close(&[rank_agreement(a, b)], &[expected]);
        });
        assert!(rank_agreement(&[0.1; 3], &[0.1, 0.2, 0.7]).is_nan());
    }
}
