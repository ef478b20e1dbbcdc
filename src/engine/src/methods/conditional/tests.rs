//! A sampler must find the trend that the data were made with.

use rand::Rng;

use super::*;
use crate::data::Column;

const N_ROWS: usize = 600;

/// The sampler for `make` of three uniform columns and a uniform noise.
fn sampler_for(make: fn([f64; 4]) -> f64) -> (Sampler, Vec<f64>) {
    let stream = &mut keyed::stream(1, 0, "conditional");
    let draws: Vec<[f64; 4]> =
        (0..N_ROWS).map(|_| [(); 4].map(|()| stream.random_range(-1.0..1.0))).collect();
    let mut columns: Vec<Vec<f64>> =
        (0..3).map(|at| draws.iter().map(|row| row[at]).collect()).collect();
    columns.push(draws.iter().map(|&row| make(row)).collect());
    let variables: Vec<Variable> =
        columns.iter().map(|x| Variable::new(Column::Real(x), Coded::numeric(x))).collect();
    let target = Coded::numeric(&columns[0]);
    let mut found = samplers(&variables, &[vec![3]], &target, N_ROWS, &Cancel::default()).unwrap();
    (found.remove(0), draws.iter().map(|&[a, b, c, _]| make([a, b, c, 0.0])).collect())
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
