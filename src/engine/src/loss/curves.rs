//! The Brier score of survival curves, weighted for censoring and averaged over time.

use super::{Aggregate, Predicted, Target};

/// Each time's share of the trapezoids' area.
fn time_shares(times: &[f64]) -> Vec<f64> {
    let last = times.len() - 1;
    let around = |at: usize| times[last.min(at + 1)] - times[at.saturating_sub(1)];
    (0..=last).map(|at| around(at) / (2.0 * (times[last] - times[0]))).collect()
}

/// A chance of zero is only met by rows of no weight, which must not make the mean NaN.
fn over_chance(value: f64, chance: f64) -> f64 {
    if chance > 0.0 {
        value / chance
    } else {
        0.0
    }
}

/// The influences take the censoring distribution as known.
pub(super) fn integrated_brier(target: &Target, curves: Predicted, influence: &mut [f64]) -> f64 {
    let shares = time_shares(&target.times);
    let alive_shares: Vec<f64> = (shares.iter().zip(&target.censoring_at))
        .map(|(&share, &chance)| over_chance(share, chance))
        .collect();
    let squares = |curve: &[f64], shares: &[f64], truth: f64| -> f64 {
        curve.iter().zip(shares).map(|(value, share)| share * (truth - value).powi(2)).sum()
    };
    for (row, curve) in curves.values.chunks_exact(curves.width).enumerate() {
        let n_alive = target.times.partition_point(|&time| time < target.y[row]);
        let (before, after) = curve.split_at(n_alive);
        influence[row] = squares(before, &alive_shares, 1.0);
        if target.is_event(row) {
            influence[row] +=
                over_chance(squares(after, &shares[n_alive..], 0.0), target.censoring[row]);
        }
    }
    Aggregate::Mean.of_rows(target, influence)
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::loss::Loss;
    use crate::testing::{assert_close, for_cases};

    #[test]
    fn any_rows_score_as_the_definition_says() {
        for_cases(60, |case, stream| {
            let (n, times) = (case.n_rows, [1.0, 2.0, 4.5, 7.0]);
            let y: Vec<f64> = (0..n).map(|_| stream.random_range(0..9).into()).collect();
            let events: Vec<bool> = (0..n).map(|_| stream.random()).collect();
            let rows: Vec<u32> = (0..n / 2).map(|_| stream.random_range(0..n as u32)).collect();
            let [weights, own, at, values] = [n, n, 4, 4 * rows.len()]
                .map(|len| (0..len).map(|_| stream.random_range(0.1..1.0)).collect::<Vec<f64>>());
            let target = Target::new(y.clone(), Some(weights.clone()), events.clone()).unwrap();
            let target = target.with_curves(times.into(), own.clone(), at.clone()).unwrap();

            let of_row = |(&row, curve): (&u32, &[f64])| {
                let row = row as usize;
                let loss = |k: usize| match (y[row] > times[k], events[row]) {
                    (true, _) => (1.0 - curve[k]).powi(2) / at[k],
                    (false, true) => curve[k].powi(2) / own[row],
                    (false, false) => 0.0,
                };
                let area = |k: usize| (loss(k - 1) + loss(k)) / 2.0 * (times[k] - times[k - 1]);
                ((1..4).map(area).sum::<f64>() / 6.0, weights[row])
            };
            let losses = || rows.iter().zip(values.chunks(4)).map(of_row);
            let total: f64 = losses().map(|(_, weight)| weight).sum();
            let mean: f64 = losses().map(|(loss, weight)| loss * weight / total).sum();
            let expected: Vec<f64> =
                losses().map(|(loss, weight)| (loss - mean) * weight / total).collect();

            let (curves, mut influence) = (Predicted { values: &values, width: 4 }, vec![]);
            let found = Loss::IntegratedBrier.score(&target.subset(&rows), curves, &mut influence);
            assert_close(&[found], &[mean]);
            assert_close(&influence, &expected);
        });
    }

    #[test]
    fn curves_must_be_probabilities_at_the_targets_times() {
        let loss = Loss::from_name("integrated_brier", f64::NAN).unwrap();
        let plain = Target::new(vec![1.0], None, vec![]).unwrap();
        let with = |times: &[f64]| {
            plain.clone().with_curves(times.into(), vec![1.0], vec![1.0; times.len()])
        };
        assert!(with(&[1.0]).is_err() && with(&[1.0, 1.0]).is_err());
        let target = with(&[1.0, 2.0]).unwrap();
        assert!(loss.check_shape(&target, 2).is_ok() && loss.check_shape(&target, 3).is_err());
        assert!(loss.check_shape(&plain, 1).is_err());
        assert!(loss.check(&[0.0, 1.0], None).is_ok() && loss.check(&[1.1], None).is_err());
    }
}
