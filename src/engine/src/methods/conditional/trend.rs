//! Predicts a column from the others, by forward selection among [terms](super::terms).
//!
//! The fit is not cross-fitted, on purpose. Its own residuals are orthogonal to its terms, so the
//! error in its slopes gives a useless column no importance; that of a held-out fit would.

use super::least_squares::{products, LeastSquares, COLLINEAR, TOGETHER};
use super::screen::Lines;
use super::terms::{self, Sample, Shape, Term};
use super::Given;
use crate::{array_of, dot, Cancel, Result};

/// So many variables, those that look most related, may enter other than by a line.
const MAX_LEADING: usize = 24;
const MAX_STEPS: usize = 100;
pub(super) const MAX_TERMS: usize = 400;
const MAX_FACTORS: usize = 3;
/// Once so many of a family's terms are chosen, the others are unlikely to be useless.
const TELLING_MEMBERS: usize = 4;
const MIN_ROBUST_STATISTIC: f64 = 5.0;
/// In a step, so many of the screened lines may become candidates.
const MAX_PROMOTED: usize = 16;
/// The index of the family of all lines.
const LINES: usize = 0;
/// From so many rows on, the terms that passed the last full sweep are tried before the next one.
const MIN_SHORTLISTED_ROWS: usize = 1_000;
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
    /// `response` is for the first sampled rows, and is predicted from the ascending `others`.
    pub fn new(response: &[f64], given: &Given, others: &[usize], cancel: &Cancel) -> Result<Self> {
        let mut search = Search::new(response, given);
        let centred = search.fit.residuals.clone();
        let is_numeric = |at: &usize| given.variables[*at].coded.is_numeric();
        let mut numeric: Vec<usize> = others.iter().copied().filter(is_numeric).collect();
        if let Some(screen) = &given.screen {
            search.screened = screen.lines(&std::mem::take(&mut numeric), &search.fit);
        }
        search.offer_family(numeric.into_iter().map(line).collect(), others.len());
        // A dependence too weak to be chosen still biases a test, if the target shares it.
        for term in given.of_target.iter().filter(|term| others.binary_search(&term[0].0).is_ok()) {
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
        search.offer(terms::nonlinear(&given.variables, &leading), None);
        search.run(&terms::multipliers(&given.variables, &leading), cancel)?;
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
        for (part, fitted) in fitted.chunks_mut(ROWS_AT_A_TIME).enumerate() {
            let rows: Vec<usize> = (part * ROWS_AT_A_TIME..).take(fitted.len()).collect();
            let sample = Sample::new(&given.variables, &rows, &[]);
            let (ones, mut values) = (vec![1.0; rows.len()], vec![0.0; rows.len()]);
            for (term, slope) in self.terms.iter().zip(self.coefficients.iter().skip(1)) {
                sample.evaluate(term, &ones, &mut values);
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
    sample: Sample<'a>,
    fit: LeastSquares,
    terms: Vec<Term>,
    candidates: Vec<Candidate>,
    /// Members of the family of lines that are no candidates yet.
    screened: Lines<'a>,
    families: Vec<Family>,
    /// With less noise than this, the fit is exact.
    rounding: f64,
    left_out: f64,
    values: [Vec<f64>; TOGETHER],
}

fn line(variable: usize) -> Term {
    vec![(variable, Shape::Line)]
}

fn chance_among(count: usize) -> f64 {
    2.0 * libm::log(count.max(1) as f64)
}

impl<'a> Search<'a> {
    fn new(response: &[f64], given: &'a Given) -> Self {
        let fit = LeastSquares::new(response);
        Self {
            sample: Sample::new(&given.variables, &given.rows[..response.len()], &given.shapes),
            rounding: 1e-18 * fit.noise(),
            fit,
            terms: vec![],
            candidates: vec![],
            screened: Lines::default(),
            families: vec![],
            left_out: 0.0,
            values: [(); TOGETHER].map(|()| vec![0.0; response.len()]),
        }
    }

    fn offer(&mut self, terms: Vec<Term>, family: Option<usize>) {
        let n_rivals = self.screened.variables().len() + self.candidates.len() + terms.len();
        self.offer_against(terms, family, chance_among(n_rivals) + 3.0);
    }

    fn offer_against(&mut self, terms: Vec<Term>, family: Option<usize>, chance: f64) {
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
        self.sample.evaluate(&term, &self.fit.is_known, &mut self.values[0]);
        let direction = self.fit.direction(&self.values[0]).filter(|direction| {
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
            let mut best = None;
            if self.fit.residuals.len() >= MIN_SHORTLISTED_ROWS {
                self.update_gains(|candidate| candidate.gain > candidate.chance);
                best = self.add_best();
            }
            if best.is_none() {
                self.promote_lines();
                self.update_gains(|_| true);
                best = self.add_best();
            }
            match best {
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

    /// Makes candidates of the screened lines that may gain more than chance.
    fn promote_lines(&mut self) {
        let chance = self.families[LINES].chance + 3.0;
        let best = self.screened.take_best(&self.fit, chance / 2.0, MAX_PROMOTED);
        self.offer_against(best.into_iter().map(line).collect(), Some(LINES), chance);
    }

    /// Brings up to date the candidates of which `is_wanted` holds.
    fn update_gains(&mut self, is_wanted: impl Fn(&Candidate) -> bool) {
        let (fit, noise) = (&self.fit, self.fit.noise());
        let stale = self.candidates.iter_mut().filter(|one| one.n_seen < fit.basis.len());
        let mut stale: Vec<&mut Candidate> = stale.filter(|one| is_wanted(one)).collect();
        stale.sort_by_key(|candidate| candidate.n_seen);
        let runs = stale.chunk_by_mut(|a, b| a.n_seen == b.n_seen);
        for some in runs.flat_map(|run| run.chunks_mut(TOGETHER)) {
            for (candidate, values) in some.iter_mut().zip(&mut self.values) {
                self.sample.evaluate(&candidate.term, &fit.is_known, values);
                if candidate.n_seen == 0 {
                    candidate.whole = dot(values, values);
                    candidate.rest = candidate.whole;
                }
            }
            let others = fit.basis[some[0].n_seen..].iter().chain([&fit.residuals]);
            let others: Vec<&[f64]> = others.map(Vec::as_slice).collect();
            let found = products(array_of(|at| &self.values[at][..]), &others);
            let (of_basis, of_residuals) = found.split_at(others.len() - 1);
            for (at, (candidate, product)) in some.iter_mut().zip(of_residuals[0]).enumerate() {
                of_basis.iter().for_each(|along| candidate.rest -= along[at].powi(2));
                candidate.n_seen = fit.basis.len();
                candidate.gain = product * product / candidate.rest / noise;
            }
        }
        self.candidates.retain(|one| one.n_seen == 0 || one.rest > COLLINEAR * one.whole);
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
        let none = Lines::default();
        let screened = if family == LINES { &self.screened } else { &none };
        let size = (members().count() + screened.variables().len()) as f64;
        let gain = members().map(|one| one.gain).sum::<f64>() + screened.total_gain();
        let Family { chance, n_chosen } = self.families[family];
        let is_significant = gain > size + 2.5 * (2.0 * size).sqrt() + chance;
        let is_dense = n_chosen >= TELLING_MEMBERS && size <= 5.0 * n_chosen as f64;
        if size > self.room() as f64 {
            self.left_out += f64::from(is_significant) * (gain - size) / self.fit.n_known;
            return false;
        }
        if !is_significant && !is_dense {
            return false;
        }
        let terms = members().map(|one| one.term.clone()).chain(screened.variables().map(line));
        let (terms, n_before) = (terms.collect::<Vec<_>>(), self.terms.len());
        if family == LINES {
            self.screened = Lines::default();
        }
        for term in terms {
            self.add(term, 0.0);
        }
        self.terms.len() > n_before
    }
}
