//! A model that implements only what it must gets right answers from the defaults.

use super::attribution::{Part, Players};
use super::link::{Link, Response};
use super::Model;
use crate::data::Table;
use crate::methods::shapley::{Averaged, Method};
use crate::testing::{for_cases, Case};
use crate::{Cancel, Error, FittedModel, Result};

/// Predicts the length of a row, and its first value.
#[derive(Debug)]
struct Length(Vec<bool>);

impl Model for Length {
    fn used_features(&self) -> &[bool] {
        &self.0
    }

    fn n_outputs(&self) -> usize {
        2
    }

    fn predict(&self, response: &Response, features: &Table, _: &Cancel) -> Result<Vec<f64>> {
        let of_row = |row: usize| {
            let values = features.columns().iter().map(|column| column.get(row));
            [values.fold(0.0, f64::hypot), features.get(row, 0)]
        };
        let mut values = (0..features.n_rows()).flat_map(of_row).collect();
        response.apply(&mut values);
        Ok(values)
    }
}

fn fitted(case: &Case) -> FittedModel {
    let response = Response::new(vec![0.5, -1.0], 4.0, Link::Exp).unwrap();
    FittedModel::new(Length(vec![true; case.columns.len()]), response).unwrap()
}

#[test]
fn the_default_predictor_equals_predicting_from_scratch() {
    for_cases(40, |case, stream| {
        let model = fitted(case);
        let predictor =
            model.bind(&case.table(), case.groups.clone(), false, &Cancel::default()).unwrap();
        case.check_answers(&model, predictor.as_ref());
        case.check_profiles(&model, predictor.as_ref());
        case.check_stacked(&model, stream);
    });
}

#[test]
fn a_plain_model_claims_nothing_more() {
    for_cases(1, |case, _| {
        let (fitted, table) = (fitted(case), case.table());
        let players = Players { of_feature: vec![0; case.columns.len()], count: 1 };
        let averaged = Averaged::new(&fitted, &table, &[1.0], 0..1).unwrap();
        let found =
            averaged.shapley_values(Method::Marginal, &players, Part::WHOLE, &Cancel::default());
        assert!(matches!(found, Err(Error::Unreadable(_))));
        let model = fitted.model();
        assert!(model.boundaries().is_empty() && model.cost() > 0.0 && model.batch_rows() == 0);
        assert!(fitted.as_kind::<Length>().is_some());
        assert!(fitted.as_kind::<super::trees::Ensemble>().is_none());
    });
}
