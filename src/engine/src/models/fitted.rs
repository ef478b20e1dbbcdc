//! A fitted model that the engine can evaluate.

use std::sync::Arc;

use crate::data::Table;
use crate::error::{readable_if, valid_if};
use crate::models::additive::{Additive, AdditivePredictor};
use crate::models::link::Response;
use crate::models::predictor::Predictor;
use crate::models::stacked;
use crate::models::trees::{Arithmetic, Ensemble, TreePredictor};
use crate::plan::Batch;
use crate::{Cancel, Result};

/// From about this many rows on, lowering the trees pays for itself.
const BULK_ROWS: usize = 500;

#[derive(Debug, Clone)]
pub enum Structure {
    Trees(Arc<Ensemble>),
    Additive(Arc<Additive>),
}

/// A sum over trees or terms, followed by a link.
#[derive(Debug, Clone)]
pub struct FittedModel {
    pub(crate) structure: Structure,
    pub(crate) response: Response,
}

impl FittedModel {
    pub(crate) fn of_trees(ensemble: Ensemble, response: Response) -> Result<Self> {
        readable_if(ensemble.n_outputs() == response.n_outputs(), "the class counts disagree")?;
        Ok(Self { structure: Structure::Trees(Arc::new(ensemble)), response })
    }

    pub fn of_terms(additive: Additive, response: Response) -> Result<Self> {
        readable_if(additive.n_outputs() == response.n_outputs(), "the class counts disagree")?;
        Ok(Self { structure: Structure::Additive(Arc::new(additive)), response })
    }

    pub fn structure(&self) -> &Structure {
        &self.structure
    }

    pub fn response(&self) -> &Response {
        &self.response
    }

    /// For each feature, whether any prediction can depend on it.
    pub fn used_features(&self) -> &[bool] {
        match &self.structure {
            Structure::Trees(ensemble) => ensemble.used_features(),
            Structure::Additive(additive) => additive.used_features(),
        }
    }

    /// Features and values at which a misread model is likeliest to show.
    pub fn boundaries(&self) -> Vec<(usize, f64)> {
        match &self.structure {
            Structure::Trees(ensemble) => ensemble.boundaries(),
            Structure::Additive(_) => vec![],
        }
    }

    /// The same model, predicting only `columns`, or one minus them.
    pub fn select(&self, columns: Vec<usize>, complement: bool) -> Result<Self> {
        let known = |&column: &usize| column < self.response.n_outputs();
        valid_if(!columns.is_empty() && columns.iter().all(known), "no such output")?;
        let response = Response { columns, complement, ..self.response.clone() };
        Ok(Self { structure: self.structure.clone(), response })
    }

    /// The same model, predicting its sums plus their offsets.
    pub fn without_link(&self) -> Self {
        Self { structure: self.structure.clone(), response: self.response.without_link() }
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
        if features.n_rows() < BULK_ROWS || matches!(self.structure, Structure::Additive(_)) {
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

    /// Predicts with no preparation and no shortcuts.
    pub(crate) fn predict_row_by_row(&self, features: &Table, cancel: &Cancel) -> Result<Vec<f64>> {
        self.check_features(features)?;
        match &self.structure {
            Structure::Trees(ensemble) => ensemble.predict(self.response.clone(), features, cancel),
            Structure::Additive(additive) => {
                let mut values = additive.sums(features);
                self.response.apply(&mut values);
                Ok(values)
            }
        }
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
        valid_if(groups.iter().flatten().all(|&feature| feature < used.len()), "no such feature")?;
        for group in &mut groups {
            group.retain(|&feature| used[feature]);
            group.sort_unstable();
            group.dedup();
        }
        let response = self.response.clone();
        Ok(match &self.structure {
            Structure::Trees(ensemble) => Box::new(TreePredictor::new(
                ensemble,
                response,
                features,
                groups,
                Arithmetic::choose(ensemble, &self.response, last_bits_matter),
                cancel,
            )?),
            Structure::Additive(additive) => {
                Box::new(AdditivePredictor::new(additive.clone(), response, features, groups))
            }
        })
    }
}
