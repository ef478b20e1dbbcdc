//! What a kind of model must offer, and what it may offer to be faster.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use ndarray::Array2;

use super::attribution::{Attribution, Game, Known, Part, Players};
use super::from_scratch::FromScratch;
use super::link::Response;
use super::predictor::Predictor;
use crate::data::Table;
use crate::{Cancel, Error, Result};

/// A guess at the nanoseconds that one feature adds to a prediction.
const COST_PER_FEATURE: f64 = 10.0;

/// Only the first three methods are required. Every table has one column for each feature.
pub trait Model: AsAny + Debug + Send + Sync {
    /// For each feature, whether any prediction can depend on it.
    fn used_features(&self) -> &[bool];

    /// The number of sums for each row.
    fn n_outputs(&self) -> usize;

    /// Computes each row's sums with no shortcuts, and gives them to [`Response::apply`].
    fn predict(&self, response: &Response, features: &Table, cancel: &Cancel) -> Result<Vec<f64>>;

    /// Prepares to answer questions about `features`. Each group lists used features, ascending.
    ///
    /// The default predicts every mixed row in full.
    fn bind(
        self: Arc<Self>,
        response: Response,
        features: &Table,
        groups: Vec<Vec<usize>>,
        _last_bits_matter: bool,
        _cancel: &Cancel,
    ) -> Result<Box<dyn Predictor>> {
        let predict = move |response: &Response, features: &Table, cancel: &Cancel| {
            self.predict(response, features, cancel)
        };
        Ok(Box::new(FromScratch::new(predict, response, features, groups)))
    }

    /// The exact Shapley values of the sums, with unknown features taken from the background.
    fn shapley_values(&self, _: &Game, _: &Players, _: Part, _: &Cancel) -> Result<Attribution> {
        Err(Error::unreadable("exact Shapley values are not available for this kind of model"))
    }

    /// The same, with unknown features following the training rows down the trees.
    fn path_shapley_values(
        &self,
        _: &Game,
        _: &Players,
        _: Part,
        _: &Cancel,
    ) -> Result<Attribution> {
        Err(Error::unreadable("the model is not made of trees"))
    }

    /// For each group of features, the mean sums by output and row when only some are known.
    ///
    /// Parts of the model that do not use the group are left out. The background is all the rows.
    fn partial_dependence(
        &self,
        _: &Game,
        _: &[(Vec<usize>, Known)],
        _: &Cancel,
    ) -> Result<Vec<Array2<f64>>> {
        Err(Error::unreadable("partial dependence needs predictions for this kind of model"))
    }

    /// The number of splits or terms.
    fn size(&self) -> usize {
        1
    }

    /// Features and values at which a misread model is likeliest to show.
    fn boundaries(&self) -> Vec<(usize, f64)> {
        vec![]
    }

    /// Roughly the nanoseconds that one thread takes for one permuted cell.
    fn cost(&self) -> f64 {
        COST_PER_FEATURE * self.used_features().iter().filter(|&&used| used).count().max(1) as f64
    }

    /// The rows that a batch should hold for each thread, or 0 if many rows together gain nothing.
    fn batch_rows(&self) -> usize {
        0
    }

    /// What R calls this kind of model.
    fn family(&self) -> &'static str {
        "other"
    }
}

/// Stands in for casting a trait object to `Any`, which needs Rust 1.86.
pub trait AsAny: Any {
    fn as_any(&self) -> &dyn Any;
}

impl<T: Any> AsAny for T {
    fn as_any(&self) -> &dyn Any {
        self
    }
}
