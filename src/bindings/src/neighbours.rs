//! Reading nearest neighbours.

use extendr_api::prelude::*;
use modelparts_engine::models::link::{Link, Response};
use modelparts_engine::models::neighbours::{Neighbours, Targets};
use modelparts_engine::models::Model;
use modelparts_engine::FittedModel;

use crate::convert::value;
use crate::fault::reply;
use crate::models::describe;

/// `targets` are numbers if `n_classes` is 0, and otherwise the codes of classes.
#[extendr]
fn read_neighbours(points: Robj, targets: Robj, n_classes: usize, k: Robj) -> Robj {
    reply(|| {
        let (points, n_features) = value(&points).rows()?;
        let targets = match n_classes {
            0 => Targets::Numbers(value(&targets).numbers()?),
            count => Targets::Classes { of_point: value(&targets).indices()?, count },
        };
        let model = Neighbours::new(points, n_features, targets, value(&k).count()?)?;
        let response = Response::new(vec![0.0; model.n_outputs()], 1.0, Link::Identity)?;
        FittedModel::new(model, response).map(describe)
    })
}

extendr_module! {
    mod neighbours;
    fn read_neighbours;
}
