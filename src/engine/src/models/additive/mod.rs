//! Linear models: a sum of terms, each a product of features and a coefficient.

mod coalitions;
mod predictor;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use ndarray::Array2;

pub(super) use predictor::{AdditivePredictor, LazyAnswers, CHUNK};

use crate::data::Table;
use crate::error::readable_if;
use crate::models::attribution::{Attribution, Game, Known, Part, Players};
use crate::models::link::Response;
use crate::models::predictor::Predictor;
use crate::models::Model;
use crate::{Cancel, Result};

/// A categorical feature, whose values are level codes from 1.
#[derive(Debug, Clone, Copy)]
pub struct Factor {
    pub feature: usize,
    pub n_levels: usize,
}

#[derive(Debug, Clone)]
pub struct Term {
    pub output: usize,
    /// Features whose values multiply the coefficient.
    pub numeric: Vec<usize>,
    pub factors: Vec<Factor>,
    /// One for each combination of the factors' levels, the first factor varying fastest.
    pub coefficients: Vec<f64>,
}

impl Term {
    pub fn features(&self) -> impl Iterator<Item = usize> + '_ {
        self.numeric.iter().copied().chain(self.factors.iter().map(|factor| factor.feature))
    }

    /// The coefficient's index, counting only the factors for which `value` gives one. `None` if a
    /// level is unknown.
    #[inline]
    fn index(&self, value: impl Fn(usize) -> Option<f64>) -> Option<usize> {
        self.factors.iter().rev().try_fold(0, |index, factor| {
            let level = value(factor.feature).map_or(0, |code| (code as usize).wrapping_sub(1));
            (level < factor.n_levels).then(|| index * factor.n_levels + level)
        })
    }

    /// NaN if a value is missing.
    #[inline]
    fn value(&self, value: impl Fn(usize) -> f64) -> f64 {
        let product: f64 = self.numeric.iter().map(|&feature| value(feature)).product();
        let index = self.index(|feature| Some(value(feature)));
        index.map_or(f64::NAN, |index| product * self.coefficients[index])
    }
}

/// Terms whose features, outputs and coefficients are all in range.
#[derive(Debug, Clone)]
pub struct Additive {
    terms: Vec<Term>,
    n_outputs: usize,
    used_features: Vec<bool>,
}

impl Additive {
    pub fn new(terms: Vec<Term>, n_features: usize, n_outputs: usize) -> Result<Self> {
        let mut used_features = vec![false; n_features];
        for term in &terms {
            let n_cells = term
                .factors
                .iter()
                .try_fold(1usize, |cells, factor| cells.checked_mul(factor.n_levels));
            readable_if(
                term.output < n_outputs
                    && n_cells == Some(term.coefficients.len())
                    && term.coefficients.iter().all(|coefficient| coefficient.is_finite())
                    && term.features().all(|feature| feature < n_features),
                "its coefficients are missing or infinite, or do not match its terms",
            )?;
            term.features().for_each(|feature| used_features[feature] = true);
        }
        Ok(Self { terms, n_outputs, used_features })
    }
}

impl Model for Additive {
    fn n_outputs(&self) -> usize {
        self.n_outputs
    }

    fn used_features(&self) -> &[bool] {
        &self.used_features
    }

    fn predict(&self, response: &Response, features: &Table, _: &Cancel) -> Result<Vec<f64>> {
        let mut values = vec![0.0; features.n_rows() * self.n_outputs];
        for term in &self.terms {
            for (row, sums) in values.chunks_exact_mut(self.n_outputs).enumerate() {
                sums[term.output] += term.value(|feature| features.get(row, feature));
            }
        }
        response.apply(&mut values);
        Ok(values)
    }

    fn bind(
        self: Arc<Self>,
        response: Response,
        features: &Table,
        groups: Vec<Vec<usize>>,
        _: bool,
        _: &Cancel,
    ) -> Result<Box<dyn Predictor>> {
        Ok(Box::new(AdditivePredictor::new(self, response, features, groups)))
    }

    fn shapley_values(
        &self,
        game: &Game,
        players: &Players,
        part: Part,
        cancel: &Cancel,
    ) -> Result<Attribution> {
        coalitions::attribute(part.of(&self.terms), game, players, cancel)
    }

    fn partial_dependence(
        &self,
        game: &Game,
        questions: &[(Vec<usize>, Known)],
        cancel: &Cancel,
    ) -> Result<Vec<Array2<f64>>> {
        coalitions::partial(self, game, questions, cancel)
    }

    fn size(&self) -> usize {
        self.terms.len()
    }

    fn cost(&self) -> f64 {
        10.0
    }

    fn family(&self) -> &'static str {
        "terms"
    }
}
