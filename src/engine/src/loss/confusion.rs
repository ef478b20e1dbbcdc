//! Losses that compare predicted classes with the observed ones, class by class.

use super::{predicted_class, Predicted, Target};

/// For each class, the weight of the rows that have it, are given it, and both.
pub(super) struct Counts {
    observed: Vec<f64>,
    predicted: Vec<f64>,
    correct: Vec<f64>,
    is_binary: bool,
}

impl Counts {
    pub fn new(target: &Target, predicted: Predicted, cutoff: f64) -> Self {
        let zeros = vec![0.0; predicted.width.max(2)];
        let is_binary = predicted.width == 1;
        let mut counts =
            Self { observed: zeros.clone(), predicted: zeros.clone(), correct: zeros, is_binary };
        let rows = target.y.iter().zip(&target.weights);
        for ((&y, weight), values) in rows.zip(predicted.values.chunks_exact(predicted.width)) {
            let class = predicted_class(values, cutoff);
            counts.observed[y as usize] += weight;
            counts.predicted[class] += weight;
            counts.correct[class] += weight * f64::from(class == y as usize);
        }
        counts
    }

    /// The mean of `score` over the classes that occur. NaN unless two do.
    fn class_mean(&self, score: impl Fn(usize) -> f64) -> f64 {
        let scores: Vec<f64> = (0..self.observed.len())
            .filter(|&class| self.observed[class] > 0.0)
            .map(score)
            .collect();
        if scores.len() < 2 {
            return f64::NAN;
        }
        scores.iter().sum::<f64>() / scores.len() as f64
    }

    /// The positive class's F1 or, with more classes, the mean of theirs.
    pub fn f1(&self) -> f64 {
        let f1 = |class: usize| {
            2.0 * self.correct[class] / (self.observed[class] + self.predicted[class])
        };
        self.class_mean(|class| f1(if self.is_binary { 1 } else { class }))
    }

    pub fn balanced_accuracy(&self) -> f64 {
        self.class_mean(|class| self.correct[class] / self.observed[class])
    }
}
