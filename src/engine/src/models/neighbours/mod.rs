//! Nearest neighbours, with ties as caret treats them.
//!
//! A screen finds the few points that can be neighbours, and only their distances are taken exactly.

mod screen;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::screen::{list_within, Distances, Screen, MAX_FEATURES};
use super::link::Response;
use super::points::{self, Change, PointModel, Variants};
use super::predictor::Predictor;
use super::Model;
use crate::data::Table;
use crate::error::{readable_if, sound_if};
use crate::{Cancel, Result};

/// A squared distance up to this multiple of the `k`-th ties with it.
const TIE_RATIO: f64 = 1.0 + 1e-4;

/// What each point says.
#[derive(Debug, Clone)]
pub enum Targets {
    /// The prediction is the neighbours' mean.
    Numbers(Vec<f64>),
    /// The prediction is each class's share of the neighbours.
    Classes { of_point: Vec<usize>, count: usize },
}

#[derive(Debug)]
pub struct Neighbours {
    k: usize,
    /// Row by row.
    points: Vec<f64>,
    n_points: usize,
    screen: Screen,
    targets: Targets,
    used_features: Vec<bool>,
}

/// A squared distance, and its point.
type Found = (f64, usize);

#[derive(Default)]
pub(super) struct Scratch {
    rough: Distances,
    mixed: Vec<f64>,
    candidates: Vec<usize>,
    found: Vec<Found>,
}

/// The nearest points in order, as caret lists them in one pass. Its list has `2k - 1` places, and
/// gains one whenever a point that ties exactly with the `k`-th so far would drop out.
///
/// `distance` takes a point and a limit, beyond which it need not be exact.
fn scan(n_points: usize, distance: impl Fn(usize, f64) -> f64, k: usize, found: &mut Vec<Found>) {
    let mut places = 2 * k - 1;
    found.clear();
    for point in 0..n_points {
        let limit = found.get(k - 1).map_or(f64::INFINITY, |kth| kth.0 * TIE_RATIO);
        let distance = distance(point, limit);
        if distance > limit {
            continue;
        }
        found.insert(found.partition_point(|other| other.0 <= distance), (distance, point));
        if found.len() > places && found[places].0 <= found[k - 1].0 {
            places += 1;
        }
        found.truncate(places);
    }
    keep_neighbours(found, k);
}

fn keep_neighbours(found: &mut Vec<Found>, k: usize) {
    let limit = found[k - 1].0 * TIE_RATIO;
    found.truncate(found.partition_point(|other| other.0 <= limit));
}

impl Neighbours {
    /// `points` has `n_features` values for each target in turn.
    pub fn new(points: Vec<f64>, n_features: usize, targets: Targets, k: usize) -> Result<Self> {
        let (n_points, are_known) = match &targets {
            Targets::Numbers(values) => (values.len(), true),
            Targets::Classes { of_point, count } => {
                (of_point.len(), of_point.iter().all(|class| class < count))
            }
        };
        readable_if(
            are_known && n_features > 0 && points.iter().all(|value| value.is_finite()),
            "its training data have missing or infinite values",
        )?;
        sound_if(
            points.len() == n_points * n_features,
            "its training data and their target differ in their number of rows",
        )?;
        readable_if(
            (1..=n_points).contains(&k),
            "`k` is not between 1 and the number of training rows",
        )?;
        readable_if(n_features <= MAX_FEATURES, "it has too many columns")?;
        let (screen, used_features) = (Screen::new(&points, n_features), vec![true; n_features]);
        Ok(Self { k, points, n_points, screen, targets, used_features })
    }

    /// Adds the features in order, as caret does, since exact ties matter.
    fn distance(&self, row: &[f64], point: usize) -> f64 {
        let point = &self.points[point * row.len()..][..row.len()];
        row.iter().zip(point).fold(0.0, |sum, (a, b)| sum + (a - b) * (a - b))
    }

    /// Leaves a variant's neighbours in `found`, nearest first, or none if it has a gap.
    fn search(&self, row: &[f64], changes: &[Change], scratch: &mut Scratch) {
        let Scratch { rough, mixed, candidates, found } = scratch;
        row.clone_into(mixed);
        changes.iter().for_each(|change| mixed[change.feature] = change.value);
        let bound = self.screen.vary(row, changes, self.k, rough);
        let cutoff = self.screen.cutoff(bound * TIE_RATIO, rough);
        found.clear();
        if cutoff.is_finite() {
            candidates.clear();
            list_within(rough, cutoff, candidates);
            found.extend(candidates.iter().map(|&point| (self.distance(mixed, point), point)));
            found.sort_unstable_by_key(|&(distance, point)| (distance.to_bits(), point));
            keep_neighbours(found, self.k);
            // Otherwise the order of the points decides which near ties have a place.
            if found.len() < 2 * self.k || found[found.len() - 1].0 == found[self.k - 1].0 {
                return;
            }
        }
        found.clear();
        if mixed.iter().all(|value| value.is_finite()) {
            let distance = |point: usize, limit: f64| {
                if rough.exceeds(point, self.screen.cutoff(limit, rough)) {
                    f64::INFINITY
                } else {
                    self.distance(mixed, point)
                }
            };
            scan(self.n_points, distance, self.k, found);
        }
    }
}

impl PointModel for Neighbours {
    type Scratch = Scratch;

    fn score(&self, row: &[f64], variants: &Variants, scratch: &mut Scratch, out: &mut Vec<f64>) {
        self.screen.measure(row, &mut scratch.rough);
        for variant in 0..variants.len() {
            self.search(row, variants.get(variant), scratch);
            let start = out.len();
            out.resize(start + self.n_outputs(), 0.0);
            for &(_, point) in &scratch.found {
                match &self.targets {
                    Targets::Numbers(values) => out[start] += values[point],
                    Targets::Classes { of_point, .. } => out[start + of_point[point]] += 1.0,
                }
            }
            out[start..].iter_mut().for_each(|total| *total /= scratch.found.len() as f64);
        }
    }
}

impl Model for Neighbours {
    fn used_features(&self) -> &[bool] {
        &self.used_features
    }

    fn n_outputs(&self) -> usize {
        match self.targets {
            Targets::Numbers(_) => 1,
            Targets::Classes { count, .. } => count,
        }
    }

    fn predict(&self, response: &Response, features: &Table, cancel: &Cancel) -> Result<Vec<f64>> {
        points::predict(self, response, features, cancel)
    }

    fn bind(
        self: Arc<Self>,
        response: Response,
        features: &Table,
        groups: Vec<Vec<usize>>,
        _last_bits_matter: bool,
        _cancel: &Cancel,
    ) -> Result<Box<dyn Predictor>> {
        Ok(points::bind(self, response, features, groups))
    }

    fn cost(&self) -> f64 {
        0.1 * self.n_points as f64 + (self.k * (30 + self.used_features.len())) as f64
    }

    fn batch_rows(&self) -> usize {
        points::BATCH_ROWS
    }

    fn family(&self) -> &'static str {
        "neighbours"
    }
}
