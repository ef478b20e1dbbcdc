//! Exact Shapley values and partial dependence, of a model's outputs before the link.

use std::ops::Range;

use ndarray::{Array2, Axis};

use crate::data::Table;
use crate::error::{readable_if, valid_if};
use crate::models::attribution::{Attribution, Game, Known, Part, Players, Sampling};
use crate::models::link::Link;
use crate::{Cancel, FittedModel, Result};

/// What stands in for a feature that is unknown.
#[derive(Debug, Clone, Copy)]
pub enum Method {
    /// The background's values.
    Marginal,
    /// The training rows that reached each split.
    TreePath,
}

/// A model's chosen outputs, on some rows against a background.
pub struct Averaged<'a> {
    fitted: &'a FittedModel,
    game: Game<'a>,
}

impl<'a> Averaged<'a> {
    /// The background is the first rows, with `shares` as their weights.
    pub fn new(
        fitted: &'a FittedModel,
        features: &'a Table<'a>,
        shares: &'a [f64],
        rows: Range<usize>,
    ) -> Result<Self> {
        fitted.check_features(features)?;
        let is_within = |rows: Range<usize>| !rows.is_empty() && rows.end <= features.n_rows();
        valid_if(
            is_within(0..shares.len()) && is_within(rows.clone()),
            "a row number is missing or outside the data",
        )?;
        let response = &fitted.response;
        readable_if(
            !matches!(response.link, Link::Ordered(_)),
            "an ordinal model has no separate score for each class",
        )?;
        let outputs = match response.columns[..] {
            [column] => column..column + 1,
            _ => 0..response.n_outputs(),
        };
        Ok(Self { fitted, game: Game { features, shares, rows, outputs, sampling: None } })
    }

    /// Lets each tree draw its own background for marginal values.
    pub fn sampled(mut self, sampling: Sampling) -> Result<Self> {
        valid_if(sampling.size >= 2, "a standard error needs two background rows")?;
        self.game.sampling = Some(sampling);
        Ok(self)
    }

    /// Where each chosen output is among the game's.
    fn chosen(&self) -> Vec<usize> {
        self.fitted.response.columns.iter().map(|at| at - self.game.outputs.start).collect()
    }

    /// What a sum is multiplied by.
    fn slope(&self) -> f64 {
        let response = &self.fitted.response;
        (if response.complement { -1.0 } else { 1.0 }) / response.divisor
    }

    pub fn shapley_values(
        &self,
        method: Method,
        players: &Players,
        part: Part,
        cancel: &Cancel,
    ) -> Result<Attribution> {
        let (Self { fitted, game }, response) = (self, &self.fitted.response);
        fitted.check_players(game.features, players)?;
        let sums = match method {
            Method::Marginal => fitted.model.shapley_values(game, players, part, cancel),
            Method::TreePath => fitted.model.path_shapley_values(game, players, part, cancel),
        }?;
        let start = |output: usize| match (part.index, response.complement) {
            (0, false) => response.offsets[output],
            (0, true) => 1.0 - response.offsets[output],
            _ => 0.0,
        };
        let baseline = (self.chosen().into_iter().zip(&response.columns))
            .map(|(at, &output)| start(output) + self.slope() * sums.baseline[at])
            .collect();
        let values = sums.values.select(Axis(0), &self.chosen()) * self.slope();
        let variances = (sums.variances)
            .map(|variances| variances.select(Axis(0), &self.chosen()) * self.slope().powi(2));
        Ok(Attribution { values, baseline, variances })
    }

    /// As [`Model::partial_dependence`](crate::models::Model::partial_dependence).
    pub fn partial_dependence(
        &self,
        questions: &[(Vec<usize>, Known)],
        cancel: &Cancel,
    ) -> Result<Vec<Array2<f64>>> {
        let Game { features, shares, ref rows, .. } = self.game;
        valid_if(
            *rows == (0..features.n_rows()) && shares.len() == rows.len(),
            "a row number is missing or outside the data",
        )?;
        let mut asked = questions.iter().flat_map(|question| &question.0);
        valid_if(
            asked.all(|&at| at < features.columns().len()),
            "a column number is outside the data",
        )?;
        let sums = self.fitted.model.partial_dependence(&self.game, questions, cancel)?;
        Ok(sums
            .into_iter()
            .map(|sums| sums.select(Axis(0), &self.chosen()) * self.slope())
            .collect())
    }
}
