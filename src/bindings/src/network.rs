//! Reading networks.

use extendr_api::prelude::*;
use modelparts_engine::models::network::Network;
use modelparts_engine::FittedModel;

use crate::convert::value;
use crate::fault::reply;
use crate::models::{additive, describe, response};

/// The terms are those of the first layer. `weights` has a row for each hidden unit, and a column
/// for each output.
#[extendr]
fn read_network(spec: Robj) -> Robj {
    reply(|| {
        let spec = value(&spec).record(&[
            "features",
            "coefficients",
            "outputs",
            "n_levels",
            "biases",
            "weights",
            "offsets",
            "divisor",
            "link",
        ])?;
        let (response, biases) = (response(&spec)?, spec.get("biases")?.numbers()?);
        let (first, weights) = (additive(&spec, biases.len())?, spec.get("weights")?.numbers()?);
        let network = Network::new(first, biases, weights, response.n_outputs())?;
        FittedModel::new(network, response).map(describe)
    })
}

extendr_module! {
    mod network;
    fn read_network;
}
