//! A model with its link: the one door through which the methods reach any model.

use std::sync::Arc;

use rayon::prelude::*;

use super::attribution::Players;
use super::link::Response;
use super::predictor::Predictor;
use super::{stacked, Model};
use crate::data::{Stored, Table};
use crate::error::{readable_if, valid_if};
use crate::plan::Batch;
use crate::{Cancel, Result};

/// From about this many rows on, binding a model pays for itself.
const BULK_ROWS: usize = 500;

#[derive(Debug, Clone)]
pub struct FittedModel {
    pub(crate) model: Arc<dyn Model>,
    pub(crate) response: Response,
}

impl FittedModel {
    pub fn new(model: impl Model, response: Response) -> Result<Self> {
        readable_if(
            model.n_outputs() == response.n_outputs(),
            "its parts disagree on the number of classes or outcomes",
        )?;
        Ok(Self { model: Arc::new(model), response })
    }

    pub fn model(&self) -> &dyn Model {
        self.model.as_ref()
    }

    /// The model if it is an `M`, for a measure that is particular to that kind.
    pub fn as_kind<M: Model>(&self) -> Option<&M> {
        self.model().as_any().downcast_ref()
    }

    pub fn response(&self) -> &Response {
        &self.response
    }

    /// For each feature, whether any prediction can depend on it.
    pub fn used_features(&self) -> &[bool] {
        self.model.used_features()
    }

    /// The same model, predicting only `columns`, or one minus them.
    pub fn select(&self, columns: Vec<usize>, complement: bool) -> Result<Self> {
        let known = |&column: &usize| column < self.response.n_outputs();
        valid_if(
            !columns.is_empty() && columns.iter().all(known),
            "the model does not predict the class or outcome that was asked for",
        )?;
        let response = Response { columns, complement, ..self.response.clone() };
        Ok(Self { model: self.model.clone(), response })
    }

    /// The same model, predicting its sums plus their offsets.
    pub fn without_link(&self) -> Self {
        Self { model: self.model.clone(), response: self.response.without_link() }
    }

    /// The same model, predicting what its inverse link is given.
    pub fn before_link(&self) -> Self {
        let response = Response { link_divides: false, ..self.response.clone() }.without_link();
        Self { model: self.model.clone(), response }
    }

    pub(crate) fn check_features(&self, features: &Table) -> Result<()> {
        readable_if(
            features.columns().len() == self.used_features().len(),
            "the data and the model differ in their number of columns",
        )
    }

    /// `block_rows` is 0, or a hint that later blocks of so many rows mostly repeat the first.
    pub fn predict(
        &self,
        features: &Table,
        block_rows: usize,
        cancel: &Cancel,
    ) -> Result<Vec<f64>> {
        if features.n_rows() >= BULK_ROWS {
            if let Some(values) = stacked::predict(self, features, block_rows, cancel)? {
                return Ok(values);
            }
        }
        if features.n_rows() < BULK_ROWS || self.model.batch_rows() == 0 {
            return self.predict_row_by_row(features, cancel);
        }
        let (batch, mut values) = (Batch::unpermuted(features.n_rows()), vec![]);
        self.bind(features, vec![], true, cancel)?.answer(&batch, cancel)?.fill(
            0,
            None,
            &mut values,
        );
        Ok(values)
    }

    /// Predicts rows whose features come from several rows of a table. `sources` lists those rows
    /// for each of the `players`.
    pub fn predict_mixed(
        &self,
        features: &Table,
        players: &Players,
        sources: &[Vec<usize>],
        cancel: &Cancel,
    ) -> Result<Vec<f64>> {
        self.check_players(features, players)?;
        let is_known = |rows: &Vec<usize>| rows.iter().all(|&row| row < features.n_rows());
        valid_if(
            sources.len() == players.count && sources.iter().all(is_known),
            "a row number is missing or outside the data",
        )?;
        let mix = |(feature, &used): (usize, &bool)| match used {
            true => features.columns()[feature].take(&sources[players.of_feature[feature]]),
            false => Stored::UNUSED,
        };
        let columns: Vec<_> = self.used_features().par_iter().enumerate().map(mix).collect();
        let n_rows = sources.first().map_or(0, Vec::len);
        self.predict(&Table::new(n_rows, columns.iter().map(Stored::column).collect())?, 0, cancel)
    }

    pub(crate) fn check_players(&self, features: &Table, players: &Players) -> Result<()> {
        self.check_features(features)?;
        let is_known = players.of_feature.iter().all(|&player| player < players.count);
        valid_if(
            is_known && players.of_feature.len() == features.columns().len(),
            "each column must belong to one of the variables to explain",
        )
    }

    /// Predicts with no preparation and no shortcuts.
    pub(crate) fn predict_row_by_row(&self, features: &Table, cancel: &Cancel) -> Result<Vec<f64>> {
        self.check_features(features)?;
        self.model.predict(&self.response, features, cancel)
    }

    /// Prepares to answer questions about `features`. Each group lists the features it moves.
    ///
    /// The `last_bits_matter` to a loss that ranks the predictions or cuts them.
    pub fn bind(
        &self,
        features: &Table,
        mut groups: Vec<Vec<usize>>,
        last_bits_matter: bool,
        cancel: &Cancel,
    ) -> Result<Box<dyn Predictor>> {
        self.check_features(features)?;
        let used = self.used_features();
        valid_if(
            groups.iter().flatten().all(|&feature| feature < used.len()),
            "a column number is outside the data",
        )?;
        for group in &mut groups {
            group.retain(|&feature| used[feature]);
            group.sort_unstable();
            group.dedup();
        }
        self.model.clone().bind(self.response.clone(), features, groups, last_bits_matter, cancel)
    }
}
