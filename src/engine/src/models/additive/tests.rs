//! Every shortcut over terms must equal predicting from scratch, on random models.

use rand::Rng;

use super::*;
use crate::models::link::{Link, Response};
use crate::plan::keyed::Stream;
use crate::testing::{self, assert_close, Case};
use crate::{Cancel, FittedModel};

fn random_model(case: &Case, link: Link, stream: &mut Stream) -> FittedModel {
    let (n_features, n_outputs) = (case.columns.len(), stream.random_range(1..3));
    let term = |_| {
        let features = (0..n_features).filter(|_| stream.random_bool(0.4));
        let (factors, numeric): (Vec<usize>, Vec<usize>) =
            features.partition(|feature| feature % 3 == 0);
        let coefficients =
            (0..6usize.pow(factors.len() as u32)).map(|_| stream.random_range(-0.1..0.1)).collect();
        let factors = factors.into_iter().map(|feature| Factor { feature, n_levels: 6 }).collect();
        Term { output: stream.random_range(0..n_outputs), numeric, factors, coefficients }
    };
    let additive = Additive::new((0..5).map(term).collect(), n_features, n_outputs).unwrap();
    FittedModel::new(additive, Response::new(vec![0.5; n_outputs], 1.0, link).unwrap()).unwrap()
}

#[test]
fn updating_terms_equals_predicting_from_scratch() {
    testing::for_cases(80, |case, stream| {
        let case = &case.without_gaps();
        let model = random_model(case, Link::GlmLogit, stream);
        let predictor =
            model.bind(&case.table(), case.groups.clone(), false, &Cancel::default()).unwrap();
        case.check_answers(&model, predictor.as_ref());
        case.check_profiles(&model, predictor.as_ref());
    });
}

#[test]
fn stacked_blocks_with_gaps_equal_predicting_from_scratch() {
    testing::for_cases(100, |case, stream| {
        case.check_stacked(&random_model(case, Link::Identity, stream), stream);
    });
}

#[test]
fn a_model_without_its_link_predicts_the_margins() {
    testing::for_cases(20, |case, stream| {
        let predict =
            |model: FittedModel| model.predict(&case.table(), 0, &Cancel::default()).unwrap();
        let margins = predict(random_model(case, Link::Identity, &mut stream.clone()));
        assert_close(&predict(random_model(case, Link::Softmax, stream).without_link()), &margins);
    });
}

#[test]
fn averages_over_the_background_equal_brute_force() {
    testing::for_cases(40, |case, stream| {
        let case = &case.without_gaps();
        case.check_averages(&random_model(case, Link::Identity, stream), stream);
    });
}
