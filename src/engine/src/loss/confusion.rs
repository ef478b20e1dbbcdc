//! Losses that compare predicted classes with the observed ones, class by class.

use super::{predicted_class, Predicted, Target};

/// The weight of the rows that have a class, are given it, and both.
#[derive(Clone, Copy, Default)]
struct Counts {
    observed: f64,
    predicted: f64,
    correct: f64,
}

/// One minus the mean of a score over the classes that occur, or NaN unless two do.
///
/// `score` gives a class's score and its derivatives by the three counts. Only the `positive` class
/// counts, if there is one.
fn one_minus_mean(
    target: &Target,
    (predicted, cutoff): (Predicted, f64),
    positive: Option<usize>,
    score: impl Fn(Counts) -> (f64, Counts),
    influence: &mut [f64],
) -> f64 {
    let mut counts = vec![Counts::default(); predicted.width.max(2)];
    let classes = predicted.values.chunks_exact(predicted.width);
    let rows = target.y.iter().zip(&target.weights);
    // Until it is known, a row's influence holds its predicted class.
    for (((&y, weight), values), kept) in rows.clone().zip(classes).zip(influence.iter_mut()) {
        let class = predicted_class(values, cutoff);
        counts[y as usize].observed += weight;
        counts[class].predicted += weight;
        counts[class].correct += weight * f64::from(class == y as usize);
        *kept = class as f64;
    }
    let occurring = (0..counts.len()).filter(|&class| counts[class].observed > 0.0);
    if occurring.clone().count() < 2 {
        influence.fill(f64::NAN);
        return f64::NAN;
    }
    let scored = positive.map_or_else(|| occurring.collect(), |class| vec![class]);
    let (mut total, mut slopes) = (0.0, vec![Counts::default(); counts.len()]);
    for &class in &scored {
        let (value, slope) = score(counts[class]);
        (total, slopes[class]) = (total + value, slope);
    }
    let n_scored = scored.len() as f64;
    for ((&y, weight), influence) in rows.zip(influence) {
        let (own, given) = (slopes[y as usize], slopes[*influence as usize]);
        let slope = own.observed + given.predicted + own.correct * f64::from(*influence == y);
        *influence = -weight * slope / n_scored;
    }
    1.0 - total / n_scored
}

/// From the positive class's F1 or, with more classes, the mean of theirs.
pub(super) fn one_minus_f1(
    target: &Target,
    predicted: Predicted,
    cutoff: f64,
    influence: &mut [f64],
) -> f64 {
    let f1 = |Counts { observed, predicted, correct }| {
        let size = observed + predicted;
        let f1 = 2.0 * correct / size;
        (f1, Counts { observed: -f1 / size, predicted: -f1 / size, correct: 2.0 / size })
    };
    one_minus_mean(target, (predicted, cutoff), (predicted.width == 1).then_some(1), f1, influence)
}

pub(super) fn one_minus_balanced_accuracy(
    target: &Target,
    predicted: Predicted,
    cutoff: f64,
    influence: &mut [f64],
) -> f64 {
    let recall = |Counts { observed, correct, .. }| {
        let recall = correct / observed;
        (recall, Counts { observed: -recall / observed, predicted: 0.0, correct: 1.0 / observed })
    };
    one_minus_mean(target, (predicted, cutoff), None, recall, influence)
}
