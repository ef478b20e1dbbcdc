//! Answers by replacing only the terms that a permuted group touches.
//!
//! A row whose own prediction is missing stays missing, whatever its donor. Runs leave such rows
//! out.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Additive, Factor, Term};
use crate::data::{Stored, Table};
use crate::models::link::Response;
use crate::models::predictor::{Answers, Classes, Predictor, Profile};
use crate::plan::{Batch, Round};
use crate::{Cancel, Result};

/// Rows that are updated together, so that their scratch values stay in the first-level cache.
pub const CHUNK: usize = 512;

/// Sums that keep their rounding errors. Taking a term out and putting another in then gives the
/// same bits as any other route to the same terms, so ties between predictions survive.
#[derive(Clone, Default)]
struct ExactSums {
    rounded: Vec<f64>,
    errors: Vec<f64>,
}

crate::vectorised! {
    /// Knuth's two-sum.
    fn add_exactly(rounded: &mut [f64], errors: &mut [f64], values: &[f64], sign: f64) {
        for ((rounded, error), value) in rounded.iter_mut().zip(errors).zip(values) {
            let value = sign * value;
            let sum = *rounded + value;
            let from_value = sum - *rounded;
            *error += (*rounded - (sum - from_value)) + (value - from_value);
            *rounded = sum;
        }
    }
}

/// A term with its features' columns at hand.
struct BoundTerm<'a> {
    term: &'a Term,
    /// For each of [`Term::features`], its values and whether they come from the donor.
    columns: Vec<(Cow<'a, [f64]>, bool)>,
}

impl BoundTerm<'_> {
    /// [`Term::value`] for each row of `own`, with the moved features taken from `donors`.
    fn evaluate(&self, own: &[u32], donors: &[u32], out: &mut [f64]) {
        let Term { numeric, factors, coefficients, .. } = self.term;
        let values = |at: usize| {
            let (column, moved) = &self.columns[at];
            let column: &[f64] = column;
            (if *moved { donors } else { own }).iter().map(move |&row| column[row as usize])
        };
        let level = |code: f64| (code as u32 as usize).wrapping_sub(1);
        let coefficient = |cell: usize| *coefficients.get(cell).unwrap_or(&f64::NAN);
        match (numeric.len(), factors.len()) {
            (1, 0) => out.iter_mut().zip(values(0)).for_each(|(out, x)| *out = x * coefficients[0]),
            (0, 1) => {
                out.iter_mut().zip(values(0)).for_each(|(out, x)| *out = coefficient(level(x)))
            }
            (n_numeric, _) => {
                out.fill(1.0);
                for at in 0..n_numeric {
                    out.iter_mut().zip(values(at)).for_each(|(out, x)| *out *= x);
                }
                let mut cells = vec![0usize; out.len()];
                for (at, &Factor { n_levels, .. }) in factors.iter().enumerate().rev() {
                    for (cell, level) in cells.iter_mut().zip(values(n_numeric + at).map(level)) {
                        // An unknown level puts the cell out of range for good.
                        let within = if level < n_levels { level } else { usize::MAX };
                        *cell = cell.saturating_mul(n_levels).saturating_add(within);
                    }
                }
                out.iter_mut().zip(cells).for_each(|(out, cell)| *out *= coefficient(cell));
            }
        }
    }
}

struct Group {
    features: Vec<usize>,
    terms: Vec<usize>,
}

pub struct AdditivePredictor {
    model: Arc<Additive>,
    response: Response,
    n_rows: usize,
    /// Empty for a feature that is not used.
    columns: Vec<Stored<f64>>,
    groups: Vec<Group>,
    /// For each output, the sums of the rows as given.
    sums: Vec<ExactSums>,
}

impl AdditivePredictor {
    pub fn new(
        model: Arc<Additive>,
        response: Response,
        features: &Table,
        groups: Vec<Vec<usize>>,
    ) -> Self {
        let n_rows = features.n_rows();
        let columns = (features.columns().par_iter().zip(&model.used_features))
            .map(
                |(column, &used)| {
                    if used {
                        column.map(|value| value)
                    } else {
                        Stored::Dense(vec![])
                    }
                },
            )
            .collect();
        let mut terms_of_feature = vec![vec![]; model.used_features.len()];
        for (at, term) in model.terms.iter().enumerate() {
            term.features().for_each(|feature| terms_of_feature[feature].push(at));
        }
        let with_terms = |features: Vec<usize>| {
            let mut terms: Vec<usize> =
                features.iter().flat_map(|&feature| &terms_of_feature[feature]).copied().collect();
            terms.sort_unstable();
            terms.dedup();
            Group { features, terms }
        };
        let groups = groups.into_iter().map(with_terms).collect();
        let mut predictor = Self { model, response, n_rows, columns, groups, sums: vec![] };
        predictor.sums = predictor.own_sums();
        predictor
    }

    fn bind<'a>(&'a self, term: &'a Term, moved: &[usize]) -> BoundTerm<'a> {
        let column = |feature: usize| {
            (self.columns[feature].dense(self.n_rows), moved.binary_search(&feature).is_ok())
        };
        BoundTerm { term, columns: term.features().map(column).collect() }
    }

    fn own_sums(&self) -> Vec<ExactSums> {
        let zeros = ExactSums { rounded: vec![0.0; self.n_rows], errors: vec![0.0; self.n_rows] };
        let mut sums = vec![zeros; self.model.n_outputs];
        let rows: Vec<u32> = (0..self.n_rows as u32).collect();
        let mut values = vec![0.0; self.n_rows];
        for term in &self.model.terms {
            self.bind(term, &[]).evaluate(&rows, &rows, &mut values);
            let ExactSums { rounded, errors } = &mut sums[term.output];
            add_exactly(rounded, errors, &values, 1.0);
        }
        sums
    }

    /// Predicts the rows `own` with `group`'s features taken from `donors`.
    pub fn predict(&self, group: Option<usize>, own: &[u32], donors: &[u32], out: &mut Vec<f64>) {
        let n_outputs = self.model.n_outputs;
        out.resize(own.len() * n_outputs, 0.0);
        let (mut rounded, mut errors, mut values) = ([0.0; CHUNK], [0.0; CHUNK], [0.0; CHUNK]);
        for (output, sums) in self.sums.iter().enumerate() {
            let terms: Vec<BoundTerm> = (group.iter().map(|&group| &self.groups[group]))
                .flat_map(|group| {
                    group.terms.iter().map(move |&term| (&self.model.terms[term], group))
                })
                .filter(|(term, _)| term.output == output)
                .map(|(term, group)| self.bind(term, &group.features))
                .collect();
            for ((own, donors), out) in
                own.chunks(CHUNK).zip(donors.chunks(CHUNK)).zip(out.chunks_mut(CHUNK * n_outputs))
            {
                let values = &mut values[..own.len()];
                for ((rounded, error), &row) in rounded.iter_mut().zip(&mut errors).zip(own) {
                    (*rounded, *error) = (sums.rounded[row as usize], sums.errors[row as usize]);
                }
                for term in &terms {
                    for (rows, sign) in [(own, -1.0), (donors, 1.0)] {
                        term.evaluate(own, rows, values);
                        add_exactly(&mut rounded, &mut errors, values, sign);
                    }
                }
                for ((out, rounded), error) in
                    out.chunks_exact_mut(n_outputs).zip(&rounded).zip(&errors)
                {
                    out[output] = rounded + error;
                }
            }
        }
        self.response.apply(out);
    }
}

impl Predictor for AdditivePredictor {
    fn answer<'a>(&'a self, batch: &'a Batch, _: &Cancel) -> Result<Box<dyn Answers + 'a>> {
        let predict = |group, own: &[u32], donors: &[u32], out: &mut Vec<f64>| {
            self.predict(group, own, donors, out)
        };
        Ok(Box::new(LazyAnswers { predict, width: self.response.width(), batch }))
    }

    fn donors(&self, group: usize) -> Classes {
        Classes::by_values(self.n_rows, &self.columns, &self.groups[group].features)
    }

    fn profile(&self, group: usize, donors: Classes) -> Box<dyn Profile + '_> {
        Box::new(TermProfile { predictor: self, group, donors })
    }
}

/// An update is so cheap that storing its result would cost more.
pub struct LazyAnswers<'a, F> {
    /// As [`AdditivePredictor::predict`].
    pub predict: F,
    pub width: usize,
    pub batch: &'a Batch,
}

impl<F: Fn(Option<usize>, &[u32], &[u32], &mut Vec<f64>) + Sync> Answers for LazyAnswers<'_, F> {
    fn width(&self) -> usize {
        self.width
    }

    fn fill(&self, round: usize, shuffle: Option<usize>, out: &mut Vec<f64>) {
        let Round { members, donors, uses_all_rows, .. } = &self.batch.rounds[round];
        let mut listed = vec![];
        let donors: &[u32] = match shuffle {
            None => members,
            Some(shuffle) if *uses_all_rows => &donors[shuffle],
            _ => {
                self.batch.sources(
                    shuffle,
                    round * members.len()..(round + 1) * members.len(),
                    &mut listed,
                );
                &listed
            }
        };
        (self.predict)(shuffle.map(|shuffle| self.batch.groups[shuffle]), members, donors, out);
    }
}

struct TermProfile<'a> {
    predictor: &'a AdditivePredictor,
    group: usize,
    donors: Classes,
}

impl Profile for TermProfile<'_> {
    fn donors(&self) -> &Classes {
        &self.donors
    }

    fn predict(&self, rows: Range<usize>, _: &Cancel) -> Result<Vec<f64>> {
        let (own, donors) = self.donors.pairs(rows);
        let mut out = vec![];
        self.predictor.predict(Some(self.group), &own, &donors, &mut out);
        Ok(out)
    }

    fn additive_part(&self) -> Option<Vec<f64>> {
        let AdditivePredictor { model, response, groups, columns, n_rows, .. } = self.predictor;
        let group = &groups[self.group];
        let terms = || group.terms.iter().map(|&term| &model.terms[term]);
        let stands_alone =
            terms().flat_map(Term::features).all(|feature| group.features.contains(&feature));
        let is_plain = response.is_linear() && model.n_outputs == 1 && !response.complement;
        let part =
            |row: usize| terms().map(|term| term.value(|feature| columns[feature].get(row))).sum();
        (stands_alone && is_plain).then(|| (0..*n_rows).map(part).collect())
    }
}
