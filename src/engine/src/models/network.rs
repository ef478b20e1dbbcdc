//! Networks with one hidden layer of logistic units, as nnet fits them.
//!
//! The first layer is a sum of terms. Its sums are kept with their rounding errors, so a permuted
//! group changes only its own terms, and equal rows get equal bits.

use std::f64::consts::LOG2_E;
use std::sync::Arc;

use rayon::prelude::*;

use super::additive::{Additive, AdditivePredictor, LazyAnswers, CHUNK};
use super::link::{Link, Response, NNET_LIMIT};
use super::predictor::{Answers, Classes, Predictor};
use super::Model;
use crate::data::Table;
use crate::error::readable_if;
use crate::kernel::exp2;
use crate::plan::Batch;
use crate::{Cancel, Result};

/// Roughly the nanoseconds that one unit adds to a permuted cell.
const COST_PER_UNIT: f64 = 5.0;

crate::vectorised! {
    fn activate(sums: &[f64], units: &mut [f64]) {
        for (unit, &sum) in units.iter_mut().zip(sums) {
            let inside = 1.0 / (1.0 + exp2(-LOG2_E * sum));
            let unless_low = if sum < -NNET_LIMIT { 0.0 } else { inside };
            *unit = if sum > NNET_LIMIT { 1.0 } else { unless_low };
        }
    }
}

#[derive(Debug, Clone)]
pub struct Network {
    /// The sums of the hidden units and then, if there is a skip layer, of the outputs.
    first: Arc<Additive>,
    biases: Response,
    /// For each output, the weights of the hidden units.
    weights: Vec<f64>,
    n_hidden: usize,
}

impl Network {
    /// There is a bias for each sum of `first`.
    pub fn new(
        first: Additive,
        biases: Vec<f64>,
        weights: Vec<f64>,
        n_outputs: usize,
    ) -> Result<Self> {
        let n_hidden = weights.len().checked_div(n_outputs).unwrap_or(0);
        readable_if(
            n_hidden > 0
                && weights.len() == n_hidden * n_outputs
                && weights.iter().all(|weight| weight.is_finite())
                && biases.len() == first.n_outputs()
                && [n_hidden, n_hidden + n_outputs].contains(&biases.len()),
            "the network's weights are missing or infinite, or do not match its layers",
        )?;
        let biases = Response::new(biases, 1.0, Link::Identity)?;
        Ok(Self { first: Arc::new(first), biases, weights, n_hidden })
    }

    fn predictor(
        &self,
        response: Response,
        features: &Table,
        groups: Vec<Vec<usize>>,
    ) -> NetworkPredictor {
        let first =
            AdditivePredictor::new(self.first.clone(), self.biases.clone(), features, groups);
        NetworkPredictor { network: self.clone(), first, response }
    }
}

impl Model for Network {
    fn used_features(&self) -> &[bool] {
        self.first.used_features()
    }

    fn n_outputs(&self) -> usize {
        self.weights.len() / self.n_hidden
    }

    fn predict(&self, response: &Response, features: &Table, cancel: &Cancel) -> Result<Vec<f64>> {
        let predictor = self.predictor(response.clone(), features, vec![]);
        let rows: Vec<u32> = (0..features.n_rows() as u32).collect();
        let predict = |rows: &[u32]| {
            let mut values = vec![];
            cancel.check()?;
            predictor.predict(None, rows, rows, &mut values);
            Ok(values)
        };
        Ok(rows.par_chunks(CHUNK).map(predict).collect::<Result<Vec<_>>>()?.concat())
    }

    fn bind(
        self: Arc<Self>,
        response: Response,
        features: &Table,
        groups: Vec<Vec<usize>>,
        _: bool,
        _: &Cancel,
    ) -> Result<Box<dyn Predictor>> {
        Ok(Box::new(self.predictor(response, features, groups)))
    }

    fn cost(&self) -> f64 {
        COST_PER_UNIT * (self.first.n_outputs() + self.n_outputs()) as f64
    }

    fn family(&self) -> &'static str {
        "network"
    }
}

struct NetworkPredictor {
    network: Network,
    first: AdditivePredictor,
    response: Response,
}

impl NetworkPredictor {
    /// Predicts the rows `own` with `group`'s features taken from `donors`.
    fn predict(&self, group: Option<usize>, own: &[u32], donors: &[u32], out: &mut Vec<f64>) {
        let Network { first, weights, n_hidden, .. } = &self.network;
        let (n_sums, n_outputs) = (first.n_outputs(), self.network.n_outputs());
        let (mut sums, mut units) = (vec![], vec![0.0; CHUNK.min(own.len()) * n_sums]);
        out.resize(own.len() * n_outputs, 0.0);
        let rows = own.chunks(CHUNK).zip(donors.chunks(CHUNK));
        for ((own, donors), out) in rows.zip(out.chunks_mut(CHUNK * n_outputs)) {
            self.first.predict(group, own, donors, &mut sums);
            activate(&sums, &mut units);
            for (output, weights) in weights.chunks_exact(*n_hidden).enumerate() {
                let layers = sums.chunks_exact(n_sums).zip(units.chunks_exact(n_sums));
                for (out, (sums, units)) in out.chunks_exact_mut(n_outputs).zip(layers) {
                    let skipped = sums.get(n_hidden + output).copied().unwrap_or(0.0);
                    let inputs = weights.iter().zip(units);
                    out[output] = inputs.fold(skipped, |sum, (weight, unit)| sum + weight * unit);
                }
            }
        }
        self.response.apply(out);
    }
}

impl Predictor for NetworkPredictor {
    fn answer<'a>(&'a self, batch: &'a Batch, _: &Cancel) -> Result<Box<dyn Answers + 'a>> {
        let predict = |group, own: &[u32], donors: &[u32], out: &mut Vec<f64>| {
            self.predict(group, own, donors, out)
        };
        Ok(Box::new(LazyAnswers { predict, width: self.response.width(), batch }))
    }

    fn donors(&self, group: usize) -> Classes {
        self.first.donors(group)
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::models::additive::Term;
    use crate::plan::keyed::Stream;
    use crate::testing::{assert_close, for_cases, Case};
    use crate::FittedModel;

    /// A network whose units are often clamped.
    fn random_network(case: &Case, stream: &mut Stream) -> Network {
        let (n_hidden, n_outputs) = (stream.random_range(1..7), stream.random_range(1..4));
        let n_sums = n_hidden + if stream.random() { n_outputs } else { 0 };
        let mut draw = |count| (0..count).map(|_| stream.random_range(-3.0..3.0)).collect();
        let n_features = case.columns.len();
        let term = |at| Term {
            output: at / n_features,
            numeric: vec![at % n_features],
            factors: vec![],
            coefficients: draw(1),
        };
        let first = Additive::new((0..n_sums * n_features).map(term).collect(), n_features, n_sums);
        Network::new(first.unwrap(), draw(n_sums), draw(n_hidden * n_outputs), n_outputs).unwrap()
    }

    fn fitted(network: Network, link: Link) -> FittedModel {
        let response = Response::new(vec![0.5; network.n_outputs()], 1.0, link).unwrap();
        FittedModel::new(network, response).unwrap()
    }

    #[test]
    fn predictions_equal_a_plain_forward_pass() {
        for_cases(60, |case, stream| {
            let (network, cancel) = (random_network(case, stream), Cancel::default());
            let sums = network.first.predict(&network.biases, &case.table(), &cancel).unwrap();
            let unit =
                |x: f64| if x.abs() > 15.0 { f64::from(x > 0.0) } else { 1.0 / (1.0 + (-x).exp()) };
            let mut expected = vec![];
            for sums in sums.chunks(network.first.n_outputs()) {
                for (output, weights) in network.weights.chunks(network.n_hidden).enumerate() {
                    let hidden: f64 = weights.iter().zip(sums).map(|(w, &x)| w * unit(x)).sum();
                    expected
                        .push(0.5 + hidden + sums.get(network.n_hidden + output).unwrap_or(&0.0));
                }
            }
            let found = fitted(network, Link::Identity).predict(&case.table(), 0, &cancel).unwrap();
            assert_close(&found, &expected);
        });
    }

    #[test]
    fn updating_sums_equals_predicting_from_scratch() {
        for_cases(40, |case, stream| {
            let link = [Link::Identity, Link::NnetLogit, Link::Softmax][stream.random_range(0..3)];
            let model = fitted(random_network(case, stream), link);
            case.check_stacked(&model, stream);
            let case = &case.without_gaps();
            let predictor =
                model.bind(&case.table(), case.groups.clone(), false, &Cancel::default()).unwrap();
            case.check_answers(&model, predictor.as_ref());
            case.check_profiles(&model, predictor.as_ref());
        });
    }

    #[test]
    fn equal_rows_get_equal_bits() {
        for_cases(40, |case, stream| {
            let case = &case.without_gaps();
            let network = random_network(case, stream);
            let model = fitted(network.clone(), Link::NnetLogit);
            let predictor =
                network.predictor(model.response().clone(), &case.table(), case.groups.clone());
            let own: Vec<u32> = (0..case.n_rows as u32).collect();
            let donors: Vec<u32> =
                own.iter().map(|_| stream.random_range(0..case.n_rows as u32)).collect();
            let pairs: Vec<_> = own.iter().copied().zip(donors.iter().copied()).collect();
            for (group, features) in case.groups.iter().enumerate() {
                let mut found = vec![];
                predictor.predict(Some(group), &own, &donors, &mut found);
                assert_eq!(found, case.predict_mixed(&model, features, &pairs));
            }
        });
    }
}
