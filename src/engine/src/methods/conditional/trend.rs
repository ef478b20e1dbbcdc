//! Predicts a column from the others, by forward selection among [terms](super::terms).
//!
//! The fit is not cross-fitted, on purpose. Its own residuals are orthogonal to its terms, so the
//! error in its slopes gives a useless column no importance; that of a held-out fit would.

use super::least_squares::{LeastSquares, COLLINEAR};
use super::terms::{self, Shape, Shapes, Term};
use super::Given;
use crate::{dot, Cancel, Result};

/// So many variables, those that look most related, may enter other than by a line.
const MAX_LEADING: usize = 24;
const MAX_STEPS: usize = 100;
const MAX_TERMS: usize = 400;
const MAX_FACTORS: usize = 3;
/// Once so many of a family's terms are chosen, the others are unlikely to be useless.
const TELLING_MEMBERS: usize = 4;
const MIN_ROBUST_STATISTIC: f64 = 5.0;
const ROWS_AT_A_TIME: usize = 4096;

pub(super) struct Trend {
    terms: Vec<Term>,
    coefficients: Vec<f64>,
    /// The variance of the residuals.
    pub noise: f64,
    /// Whether any term was chosen on its merit.
    pub is_found: bool,
    /// The share of the residuals' variance that a family explains which had no room in the fit.
    pub left_out: f64,
    /// The variables that look most related, in that order.
    pub leading: Vec<usize>,
}

impl Trend {
    /// `response` is for the sampled rows, and `others` lists the variables to predict it from.
    pub fn new(response: &[f64], given: &Given, others: &[usize], cancel: &Cancel) -> Result<Self> {
        let mut search = Search::new(response, given);
        let centred = search.fit.residuals.clone();
        let numeric = others.iter().filter(|&&at| given.variables[at].coded.is_numeric());
        search.offer_family(numeric.map(|&at| vec![(at, Shape::Line)]).collect(), others.len());
        // A dependence too weak to be chosen still biases a test, if the target shares it.
        for term in given.of_target.iter().filter(|term| others.contains(&term[0].0)) {
            search.add(term.clone(), 0.0);
        }
        let n_forced = search.terms.len();
        search.run(&[], cancel)?;

        let sizes: Vec<f64> = search.fit.residuals.iter().map(|residual| residual.abs()).collect();
        let mut leading = given.by_relation(others, &[&centred, &search.fit.residuals, &sizes]);
        leading.truncate(MAX_LEADING);
        for &at in leading.iter().filter(|&&at| !given.variables[at].coded.is_numeric()) {
            let levels = terms::levels(&given.variables[at]).into_iter();
            search.offer_family(levels.map(|level| vec![(at, level)]).collect(), others.len());
        }
        search.offer(terms::nonlinear(given.variables, &leading), None);
        search.run(&terms::multipliers(given.variables, &leading), cancel)?;
        Ok(Self {
            coefficients: search.fit.coefficients(),
            noise: search.fit.noise(),
            is_found: search.terms.len() > n_forced,
            left_out: search.left_out,
            terms: search.terms,
            leading,
        })
    }

    pub fn n_terms(&self) -> usize {
        self.terms.len()
    }

    /// The variables that enter by a curve or a product.
    pub fn curved(&self) -> Vec<usize> {
        let is_curved = |term: &&Term| !matches!(term[..], [(_, Shape::Line | Shape::Level(_))]);
        let is_in = |at: &usize| self.terms.iter().filter(is_curved).flatten().any(|x| x.0 == *at);
        self.leading.iter().copied().filter(is_in).collect()
    }

    /// The prediction for every row.
    pub fn fitted(&self, given: &Given) -> Vec<f64> {
        let mut fitted = vec![self.coefficients.first().copied().unwrap_or(0.0); given.n_rows()];
        let is_used = |at: usize| self.terms.iter().flatten().any(|factor| factor.0 == at);
        for (part, fitted) in fitted.chunks_mut(ROWS_AT_A_TIME).enumerate() {
            let rows: Vec<usize> = (part * ROWS_AT_A_TIME..).take(fitted.len()).collect();
            let shapes: Vec<Shapes> = (given.variables.iter().enumerate())
                .map(|(at, variable)| Shapes::new(variable, if is_used(at) { &rows } else { &[] }))
                .collect();
            let mut values = vec![0.0; rows.len()];
            for (term, slope) in self.terms.iter().zip(self.coefficients.iter().skip(1)) {
                terms::evaluate(term, &shapes, &mut values);
                fitted.iter_mut().zip(&values).for_each(|(sum, value)| *sum += slope * value);
            }
        }
        fitted
    }
}

struct Candidate {
    term: Term,
    family: Option<usize>,
    /// The gain that the best of its kind reaches by chance.
    chance: f64,
    /// Its sum of squares, and the part of that outside the first `n_seen` of the basis.
    whole: f64,
    rest: f64,
    n_seen: usize,
    /// The squared error that it would remove, in units of the noise.
    gain: f64,
    is_refused: bool,
}

/// Terms that may matter together though none stands out: all lines, or one variable's levels.
struct Family {
    chance: f64,
    n_chosen: usize,
}

struct Search<'a> {
    shapes: &'a [Shapes],
    fit: LeastSquares,
    terms: Vec<Term>,
    candidates: Vec<Candidate>,
    families: Vec<Family>,
    /// With less noise than this, the fit is exact.
    rounding: f64,
    left_out: f64,
    values: Vec<f64>,
}

fn chance_among(count: usize) -> f64 {
    2.0 * libm::log(count.max(1) as f64)
}

impl<'a> Search<'a> {
    fn new(response: &[f64], given: &'a Given) -> Self {
        let fit = LeastSquares::new(response);
        Self {
            shapes: &given.shapes,
            rounding: 1e-18 * fit.noise(),
            fit,
            terms: vec![],
            candidates: vec![],
            families: vec![],
            left_out: 0.0,
            values: vec![0.0; response.len()],
        }
    }

    fn offer(&mut self, terms: Vec<Term>, family: Option<usize>) {
        let chance = chance_among(self.candidates.len() + terms.len()) + 3.0;
        self.candidates.extend(terms.into_iter().map(|term| Candidate {
            term,
            family,
            chance,
            whole: 0.0,
            rest: 0.0,
            n_seen: 0,
            gain: 0.0,
            is_refused: false,
        }));
    }

    fn offer_family(&mut self, terms: Vec<Term>, n_rivals: usize) {
        self.offer(terms, Some(self.families.len()));
        self.families.push(Family { chance: chance_among(n_rivals), n_chosen: 0 });
    }

    fn room(&self) -> usize {
        MAX_TERMS.min(self.fit.n_known as usize / 2).saturating_sub(self.terms.len())
    }

    /// Adds `term` if it is new and its robust statistic is not below `least`.
    fn add(&mut self, term: Term, least: f64) -> bool {
        terms::evaluate(&term, self.shapes, &mut self.values);
        let direction = self.fit.direction(&self.values).filter(|direction| {
            self.room() > 0 && (least == 0.0 || self.fit.robust_statistic(direction) >= least)
        });
        let Some(direction) = direction else { return false };
        self.fit.add(direction);
        self.terms.push(term);
        true
    }

    /// Adds terms while any gains more than chance, and offers their products with `multipliers`.
    fn run(&mut self, multipliers: &[(usize, Shape)], cancel: &Cancel) -> Result<()> {
        for _ in 0..MAX_STEPS {
            cancel.check()?;
            self.left_out = 0.0;
            if self.fit.noise() <= self.rounding {
                break;
            }
            self.update_gains();
            match self.add_best() {
                Some(term) if term.len() < MAX_FACTORS => {
                    let products = multipliers.iter().map(|&by| [&term[..], &[by]].concat());
                    self.offer(products.collect(), None);
                }
                Some(_) => {}
                None if (0..self.families.len()).any(|family| self.add_family(family)) => {}
                None => break,
            }
        }
        Ok(())
    }

    fn update_gains(&mut self) {
        let (fit, values, noise) = (&self.fit, &mut self.values, self.fit.noise());
        self.candidates.retain_mut(|candidate| {
            values.copy_from_slice(&fit.is_known);
            candidate.term.iter().for_each(|&(at, shape)| self.shapes[at].multiply(shape, values));
            if candidate.n_seen == 0 {
                candidate.whole = dot(values, values);
                candidate.rest = candidate.whole;
            }
            for unit in &fit.basis[candidate.n_seen..] {
                candidate.rest -= dot(values, unit).powi(2);
            }
            candidate.n_seen = fit.basis.len();
            candidate.gain = dot(values, &fit.residuals).powi(2) / candidate.rest / noise;
            candidate.rest > COLLINEAR * candidate.whole
        });
    }

    fn add_best(&mut self) -> Option<Term> {
        let merit = |candidate: &Candidate| candidate.gain - candidate.chance;
        loop {
            let open = self.candidates.iter_mut().filter(|x| !x.is_refused && merit(x) > 0.0);
            let best = open.max_by(|a, b| merit(a).total_cmp(&merit(b)))?;
            best.is_refused = true;
            let (term, family) = (best.term.clone(), best.family);
            if self.add(term.clone(), MIN_ROBUST_STATISTIC) {
                family.into_iter().for_each(|family| self.families[family].n_chosen += 1);
                return Some(term);
            }
        }
    }

    /// Adds all of a family's terms, if there is a sign that they matter and room for them.
    fn add_family(&mut self, family: usize) -> bool {
        let members = || self.candidates.iter().filter(|one| one.family == Some(family));
        let (size, gain) = (members().count() as f64, members().map(|one| one.gain).sum::<f64>());
        let Family { chance, n_chosen } = self.families[family];
        let is_significant = gain > size + 2.5 * (2.0 * size).sqrt() + chance;
        let is_dense = n_chosen >= TELLING_MEMBERS && size <= 5.0 * n_chosen as f64;
        if size > self.room() as f64 {
            self.left_out += f64::from(is_significant) * (gain - size) / self.fit.n_known;
            return false;
        }
        let terms = members().filter(|_| is_significant || is_dense).map(|one| one.term.clone());
        let n_before = self.terms.len();
        for term in terms.collect::<Vec<_>>() {
            self.add(term, 0.0);
        }
        self.terms.len() > n_before
    }
}
