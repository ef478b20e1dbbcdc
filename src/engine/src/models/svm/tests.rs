use rand::Rng;

use super::{Coupling, Kernel, Machine, Output, Sigmoid, Svm, Weight};
use crate::models::link::{Link, Response};
use crate::models::Model;
use crate::plan::keyed::Stream;
use crate::testing::{assert_close, for_cases, Case};
use crate::{Cancel, Error, FittedModel};

fn numbers(stream: &mut Stream, count: usize, low: f64, high: f64) -> Vec<f64> {
    (0..count).map(|_| stream.random_range(low..high)).collect()
}

fn machine(case: &Case, stream: &mut Stream, n_classes: usize) -> Machine {
    let (width, n_vectors) = (case.columns.len(), stream.random_range(1..80));
    let (gamma, offset) = (stream.random_range(0.02..0.2), stream.random_range(-1.0..1.0));
    let kernel = match stream.random_range(0..5) {
        0 => Kernel::Linear,
        1 => Kernel::Polynomial { gamma, offset, degree: stream.random_range(1..5) },
        2 => Kernel::Tanh { gamma, offset },
        3 => Kernel::Radial { gamma },
        _ => Kernel::Laplace { gamma },
    };
    let n_decisions = (n_classes * (n_classes - 1) / 2).max(1);
    let coupling = if stream.random() { Coupling::Libsvm } else { Coupling::Kernlab };
    let output = if n_classes == 1 {
        Output::Number { centre: 3.0, scale: 2.0 }
    } else if stream.random() {
        Output::Label { coupling, labels: numbers(stream, n_classes, 0.0, 9.0) }
    } else {
        let sigmoids = vec![Sigmoid { slope: -0.1, intercept: offset }; n_decisions];
        Output::Probabilities { coupling, n_classes, sigmoids }
    };
    // Some vectors occur twice.
    let vectors = numbers(stream, n_vectors * width, -1.0, 1.0).repeat(2);
    let weight = |_| Weight {
        vector: stream.random_range(0..2 * n_vectors),
        decision: stream.random_range(0..n_decisions),
        value: stream.random_range(-1.0..1.0),
    };
    let weights = (0..2 * n_vectors).map(weight).collect();
    let (centres, scales) = (numbers(stream, width, 2.0, 4.0), numbers(stream, width, 1.0, 3.0));
    let thresholds = numbers(stream, n_decisions, -1.0, 1.0);
    Machine { kernel, centres, scales, vectors, weights, thresholds, output }
}

fn fitted(machine: Machine) -> FittedModel {
    let svm = Svm::new(machine).unwrap();
    let response = Response::new(vec![0.0; svm.n_outputs()], 1.0, Link::Identity).unwrap();
    FittedModel::new(svm, response).unwrap()
}

fn plain_decision(machine: &Machine, case: &Case, row: usize) -> f64 {
    let width = case.columns.len();
    let own = |at: usize| (case.columns[at][row] - machine.centres[at]) / machine.scales[at];
    let term = |weight: &Weight| {
        let pairs = || (0..width).map(own).zip(&machine.vectors[weight.vector * width..]);
        let dot: f64 = pairs().map(|(a, b)| a * b).sum();
        let square: f64 = pairs().map(|(a, b)| (a - b).powi(2)).sum();
        let kernel = match machine.kernel {
            Kernel::Linear => dot,
            Kernel::Polynomial { gamma, offset, degree } => {
                (gamma * dot + offset).powi(degree as _)
            }
            Kernel::Tanh { gamma, offset } => (gamma * dot + offset).tanh(),
            Kernel::Radial { gamma } => (-gamma * square).exp(),
            Kernel::Laplace { gamma } => (-gamma * ((square * 1e9).round() / 1e9).sqrt()).exp(),
        };
        weight.value * kernel
    };
    machine.weights.iter().map(term).sum::<f64>() - machine.thresholds[0]
}

#[test]
fn every_kernel_follows_its_formula() {
    for_cases(60, |case, stream| {
        let machine = machine(case, stream, 1);
        let expected: Vec<f64> =
            (0..case.n_rows).map(|row| 3.0 + 2.0 * plain_decision(&machine, case, row)).collect();
        let found = fitted(machine).predict(&case.table(), 0, &Cancel::default()).unwrap();
        assert_close(&found, &expected);
    });
}

#[test]
fn updates_give_the_bits_of_predicting_from_scratch() {
    for_cases(60, |case, stream| {
        let n_classes = stream.random_range(1..6);
        let model = fitted(machine(case, stream, n_classes));
        let predictor =
            model.bind(&case.table(), case.groups.clone(), true, &Cancel::default()).unwrap();
        case.check_answers(&model, predictor.as_ref());
        case.check_profiles(&model, predictor.as_ref());
        case.check_stacked(&model, stream);
        case.check_bits(&model, predictor.as_ref(), stream);
    });
}

#[test]
fn coupling_recovers_shares_that_the_pairs_agree_on() {
    let shares = [0.5_f64, 0.3, 0.2];
    for (coupling, slope, tolerance) in
        [(Coupling::Libsvm, -1.0, 5e-3), (Coupling::Kernlab, 1.0, 1e-14)]
    {
        let sigmoids = vec![Sigmoid { slope, intercept: 0.0 }; 3];
        let mut decisions = [(0, 1), (0, 2), (1, 2)].map(|(i, j)| (shares[i] / shares[j]).ln());
        let mut found = vec![];
        let output = Output::Probabilities { coupling, n_classes: 3, sigmoids };
        output.append(&mut decisions, &mut vec![], &mut found);
        assert!(found.iter().zip(shares).all(|(found, share)| (found - share).abs() < tolerance));
    }
}

#[test]
fn a_machine_that_contradicts_itself_is_corrupt() {
    for_cases(1, |case, stream| {
        let (mut short, mut stray) = (machine(case, stream, 3), machine(case, stream, 1));
        short.thresholds.pop();
        stray.weights[0].vector = usize::MAX;
        for machine in [short, stray] {
            assert!(matches!(Svm::new(machine), Err(Error::Corrupt(_))));
        }
    });
}
