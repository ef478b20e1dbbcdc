use rand::Rng;

use super::{scan, Neighbours, Targets};
use crate::models::link::{Link, Response};
use crate::models::Model;
use crate::plan::keyed::Stream;
use crate::testing::{assert_close, for_cases, Case};
use crate::{Cancel, FittedModel};

/// Points on the cases' grid, or near it, so that there are exact ties, near ties or none.
fn neighbours(case: &Case, stream: &mut Stream, has_classes: bool) -> Neighbours {
    let (width, n_points) = (case.columns.len(), stream.random_range(1..700_usize));
    let noise = [0.0, 1e-15, 1e-4, 1.0][stream.random_range(0..4_usize)];
    let value = |_| f64::from(stream.random_range(1..7)) + noise * stream.random_range(-1.0..1.0);
    let mut points: Vec<f64> = (0..n_points * width).map(value).collect();
    // A far point leaves the screen few digits for the others.
    points[0] *= [1.0, 1e4, 1e9, 1e40][stream.random_range(0..4_usize)];
    let targets = if has_classes {
        let of_point = (0..n_points).map(|_| stream.random_range(0..3)).collect();
        Targets::Classes { of_point, count: 3 }
    } else {
        Targets::Numbers((0..n_points).map(|_| stream.random()).collect())
    };
    let k = [1, 2, 5, 16, 17, 70][stream.random_range(0..6_usize)];
    Neighbours::new(points, width, targets, n_points.min(k)).unwrap()
}

fn fitted(model: Neighbours) -> FittedModel {
    let response = Response::new(vec![0.0; model.n_outputs()], 1.0, Link::Identity).unwrap();
    FittedModel::new(model, response).unwrap()
}

#[test]
fn pruning_finds_the_neighbours_of_a_full_scan() {
    for_cases(80, |case, stream| {
        let (case, model) = (case.without_gaps(), neighbours(case, stream, false));
        let Targets::Numbers(targets) = &model.targets else { unreachable!() };
        let mean = |row: usize| {
            let row: Vec<f64> = case.columns.iter().map(|column| column[row]).collect();
            let mut found = vec![];
            scan(model.n_points, |point, _| model.distance(&row, point), model.k, &mut found);
            found.iter().map(|found| targets[found.1]).sum::<f64>() / found.len() as f64
        };
        let expected: Vec<f64> = (0..case.n_rows).map(mean).collect();
        let found = fitted(model).predict(&case.table(), 0, &Cancel::default()).unwrap();
        assert_close(&found, &expected);
    });
}

#[test]
fn updates_give_the_bits_of_predicting_from_scratch() {
    for_cases(40, |case, stream| {
        let has_classes = stream.random();
        let model = fitted(neighbours(case, stream, has_classes));
        let predictor =
            model.bind(&case.table(), case.groups.clone(), true, &Cancel::default()).unwrap();
        case.check_answers(&model, predictor.as_ref());
        case.check_profiles(&model, predictor.as_ref());
        case.check_stacked(&model, stream);
        case.check_bits(&model, predictor.as_ref(), stream);
    });
}

#[test]
fn near_ties_need_a_place_and_exact_ties_make_one() {
    let points = |distances: &[f64], k: usize| {
        let mut found = vec![];
        scan(distances.len(), |point, _| distances[point], k, &mut found);
        found.iter().map(|found| found.1).collect::<Vec<_>>()
    };
    assert_eq!(points(&[1.0, 1.00001], 1), [0]);
    assert_eq!(points(&[1.0, 1.0, 2.0], 1), [0, 1]);
    assert_eq!(points(&[2.0, 2.0, 1.0, 1.00001], 1), [2, 3]);
    assert_eq!(points(&[1.00002, 1.00001, 1.0, 0.5], 2), [3, 2, 1]);
}
