//! What the predictions are scored against.

use crate::error::valid_if;
use crate::Result;

#[derive(Debug, Clone)]
pub struct Target {
    /// A number, a class index from 0, or a survival time.
    pub(crate) y: Vec<f64>,
    pub(crate) weights: Vec<f64>,
    pub(crate) total_weight: f64,
    /// For survival times, whether each is an event and not a censoring. Otherwise empty.
    pub(crate) events: Vec<bool>,
    /// The time after which each row is at risk. Empty if all are from the outset.
    pub(crate) starts: Vec<f64>,
    /// Only rows with the same code are compared. Empty if all are.
    pub(crate) strata: Vec<f64>,
    /// The times at which survival curves are predicted, if they are.
    pub(crate) times: Vec<f64>,
    /// The chance of being uncensored just before each row's time.
    pub(crate) censoring: Vec<f64>,
    /// The chance of being uncensored at each of `times`.
    pub(crate) censoring_at: Vec<f64>,
}

impl Target {
    pub fn new(y: Vec<f64>, weights: Option<Vec<f64>>, events: Vec<bool>) -> Result<Self> {
        let weights = weights.unwrap_or_else(|| vec![1.0; y.len()]);
        let fits = weights.len() == y.len() && (events.is_empty() || events.len() == y.len());
        valid_if(fits, "the target and its weights differ in length")?;
        Ok(Self {
            total_weight: weights.iter().sum(),
            y,
            weights,
            events,
            starts: vec![],
            strata: vec![],
            times: vec![],
            censoring: vec![],
            censoring_at: vec![],
        })
    }

    pub fn with_starts(self, starts: Vec<f64>) -> Result<Self> {
        let fits = starts.len() == self.len()
            && starts.iter().zip(&self.y).all(|(start, stop)| start < stop);
        valid_if(fits, "each row needs a start before its stop time")?;
        Ok(Self { starts, ..self })
    }

    pub fn with_strata(self, strata: Vec<f64>) -> Result<Self> {
        let fits = strata.len() == self.len() && !strata.iter().any(|code| code.is_nan());
        valid_if(fits, "each row needs a stratum")?;
        Ok(Self { strata, ..self })
    }

    pub fn with_curves(
        self,
        times: Vec<f64>,
        censoring: Vec<f64>,
        censoring_at: Vec<f64>,
    ) -> Result<Self> {
        let ascends = times.is_sorted_by(|a, b| a < b) && times.iter().all(|time| time.is_finite());
        valid_if(
            times.len() >= 2 && ascends,
            "survival curves need two or more times, in increasing order",
        )?;
        let fits = censoring.len() == self.len() && censoring_at.len() == times.len();
        let are_chances =
            censoring.iter().chain(&censoring_at).all(|chance| (0.0..=1.0).contains(chance));
        valid_if(
            fits && are_chances,
            "each row and each time needs a probability of not being censored",
        )?;
        Ok(Self { times, censoring, censoring_at, ..self })
    }

    pub fn len(&self) -> usize {
        self.y.len()
    }

    pub fn is_empty(&self) -> bool {
        self.y.is_empty()
    }

    pub(crate) fn subset(&self, rows: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
            if values.is_empty() {
                return vec![];
            }
            rows.iter().map(|&row| values[row as usize]).collect()
        }
        let weights = pick(&self.weights, rows);
        Self {
            y: pick(&self.y, rows),
            total_weight: weights.iter().sum(),
            weights,
            events: pick(&self.events, rows),
            starts: pick(&self.starts, rows),
            strata: pick(&self.strata, rows),
            times: self.times.clone(),
            censoring: pick(&self.censoring, rows),
            censoring_at: self.censoring_at.clone(),
        }
    }

    pub(crate) fn is_event(&self, row: usize) -> bool {
        self.events.get(row).copied().unwrap_or(true)
    }

    /// The weighted mean of one value for each row.
    pub(crate) fn mean(&self, values: &[f64]) -> f64 {
        crate::dot(values, &self.weights) / self.total_weight
    }
}
