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
}

impl Target {
    pub fn new(y: Vec<f64>, weights: Option<Vec<f64>>, events: Vec<bool>) -> Result<Self> {
        let weights = weights.unwrap_or_else(|| vec![1.0; y.len()]);
        let fits = weights.len() == y.len() && (events.is_empty() || events.len() == y.len());
        valid_if(fits, "the target and its weights differ in length")?;
        Ok(Self { total_weight: weights.iter().sum(), y, weights, events })
    }

    pub fn len(&self) -> usize {
        self.y.len()
    }

    pub fn is_empty(&self) -> bool {
        self.y.is_empty()
    }

    pub(crate) fn subset(&self, rows: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().map(|&row| values[row as usize]).collect()
        }
        let events = if self.events.is_empty() { vec![] } else { pick(&self.events, rows) };
        let weights = pick(&self.weights, rows);
        Self { y: pick(&self.y, rows), total_weight: weights.iter().sum(), weights, events }
    }

    /// The weighted mean of one value for each row.
    pub(crate) fn mean(&self, values: &[f64]) -> f64 {
        crate::dot(values, &self.weights) / self.total_weight
    }
}
