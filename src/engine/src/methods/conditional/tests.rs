//! A sampler must find the trend that the data were made with.

use rand::Rng;

use super::*;
use crate::testing::table_of;

const N_ROWS: usize = 600;

/// The sampler for `make` of three uniform columns and a uniform noise.
fn sampler_for(make: fn([f64; 4]) -> f64) -> (Sampler, Vec<f64>) {
    let stream = &mut keyed::stream(1, 0, "conditional");
    let draws: Vec<[f64; 4]> =
        (0..N_ROWS).map(|_| [(); 4].map(|()| stream.random_range(-1.0..1.0))).collect();
    let mut columns: Vec<Vec<f64>> =
        (0..3).map(|at| draws.iter().map(|row| row[at]).collect()).collect();
    columns.push(draws.iter().map(|&row| make(row)).collect());
    (sampler_of_last(&columns), draws.iter().map(|&[a, b, c, _]| make([a, b, c, 0.0])).collect())
}

fn sampler_of_last(columns: &[Vec<f64>]) -> Sampler {
    let (table, cancel) = (table_of(columns), &Cancel::default());
    let variable = |at: usize| Variable::new(&table, at, Coded::numeric(&columns[at]));
    let variables = (0..columns.len()).map(variable).collect();
    let given = Given::new(variables, &Coded::numeric(&columns[0]), cancel).unwrap();
    samplers(&given, &[vec![columns.len() - 1]], N_ROWS, || true, cancel).unwrap().remove(0)
}

/// The sampler for `make` of many columns plus noise, and the share of `make` that its trend misses.
/// Columns from the 100th on are mostly zero, and the 41st is nearly the 40th.
fn wide_sampler(n_columns: usize, has_gaps: bool, make: fn(&[f64]) -> f64) -> (Sampler, f64) {
    let stream = &mut keyed::stream(1, 0, "wide");
    let (mut columns, mut truth) = (vec![vec![]; n_columns + 1], vec![]);
    for at in 0..2 * N_ROWS {
        let mut draw =
            |share: f64| f64::from(stream.random_bool(share)) * stream.random_range(-1.0..1.0);
        let mut row: Vec<f64> =
            (0..n_columns).map(|at| draw(if at < 100 { 1.0 } else { 0.05 })).collect();
        row[41] = row[40] + 0.1 * row[41];
        truth.push(make(&row));
        row.push(if has_gaps && at % 3 == 0 { f64::NAN } else { make(&row) + 0.1 * draw(1.0) });
        columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }
    let sampler = sampler_of_last(&columns);
    let trend = &sampler.neighbourhoods.shift.as_ref().unwrap().trend;
    let errors: f64 = trend.iter().zip(&truth).map(|(found, truth)| (found - truth).powi(2)).sum();
    (sampler, errors / crate::dot(&truth, &truth))
}

#[test]
fn the_screen_passes_lines_curves_products_and_pairs_that_only_matter_together() {
    let cases: [fn(&[f64]) -> f64; 5] = [
        |x| x[7] - x[90] + 3.0 * x[500],
        |x| x[70] * x[70],
        |x| x[30] * x[80],
        |x| 10.0 * (x[41] - x[40]) + 2.0 * x[40],
        |x| x[..90].iter().sum::<f64>() / 5.0,
    ];
    for (at, make) in cases.into_iter().enumerate() {
        for has_gaps in [false, true] {
            let missed = wide_sampler(if at == 4 { 150 } else { 600 }, has_gaps, make).1;
            assert!(missed < 0.01, "case {at} misses {missed}");
        }
    }
}

#[test]
fn a_dependence_on_too_many_columns_to_fit_is_reported() {
    assert!(wide_sampler(700, false, |x| 5.0 * x[100..].iter().sum::<f64>()).0.mismatch > 0.1);
    assert!(wide_sampler(700, false, |_| 0.0).0.mismatch < 0.01);
}

#[test]
fn trends_follow_sums_and_products() {
    let cases: [fn([f64; 4]) -> f64; 3] = [
        |[a, b, c, noise]| a - 2.0 * b + c + 0.1 * noise,
        |[a, b, _, noise]| a * b + 0.1 * noise,
        |[a, b, c, noise]| a * b * c + 0.1 * noise,
    ];
    for make in cases {
        let (sampler, truth) = sampler_for(make);
        let trend = sampler.neighbourhoods.shift.unwrap().trend;
        assert!(trend.iter().zip(truth).all(|(found, truth)| (found - truth).abs() < 0.05));
        assert!(sampler.mismatch < 0.01);
    }
}

#[test]
fn a_column_that_the_others_fix_keeps_its_values() {
    let (sampler, _) = sampler_for(|[a, b, _, _]| a * b - a);
    let rows: Vec<u32> = (0..N_ROWS as u32).collect();
    let shuffle = keyed::sample(&mut keyed::stream(1, 0, "shuffle"), N_ROWS, N_ROWS);
    assert_eq!(sampler.neighbourhoods.restrict(&rows, shuffle).0, rows);
}

#[test]
fn a_dependence_that_is_missed_is_reported() {
    let (sampler, _) = sampler_for(|[a, b, c, _]| (6.0 * (a + b + c)).sin());
    assert!(sampler.mismatch > 0.2);
}
