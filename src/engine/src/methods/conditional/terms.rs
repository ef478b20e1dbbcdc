//! The terms from which a column is predicted: shapes of the other columns, and their products.

use std::cell::OnceCell;

use super::Variable;
use crate::vectorised;

/// Hinges bend at these shares of the rows.
const KNOTS: [f64; 9] = [0.04, 0.12, 0.24, 0.37, 0.5, 0.63, 0.76, 0.88, 0.96];
/// So many of the leading columns are multiplied in pairs, and so many in threes.
const PAIRED: usize = 16;
const TRIPLED: usize = 6;
/// A column with more levels than this is not multiplied with others.
const MAX_PAIRED_LEVELS: usize = 6;

/// A variable on some rows, centred. A missing number counts as the mean.
pub(super) struct Shapes {
    pub codes: Vec<u8>,
    pub line: Vec<f64>,
    /// Both are empty unless the variable is positive.
    log: Vec<f64>,
    inverse: Vec<f64>,
}

impl Shapes {
    pub fn new(variable: &Variable, rows: &[usize]) -> Self {
        let shape = |is_defined: bool, transform: fn(f64) -> f64| -> Vec<f64> {
            if !is_defined {
                return vec![];
            }
            let centre = transform(variable.mean);
            let centred = |&row: &usize| transform(variable.values.get(row)) - centre;
            rows.iter().map(centred).map(|x| if x.is_finite() { x } else { 0.0 }).collect()
        };
        Self {
            codes: rows.iter().map(|&row| variable.coded.codes[row]).collect(),
            line: shape(variable.coded.is_numeric(), |x| x),
            log: shape(variable.is_positive, libm::log),
            inverse: shape(variable.is_positive, f64::recip),
        }
    }

    #[inline(always)]
    fn multiply(&self, shape: Shape, product: &mut [f64]) {
        let mut by = |values: &[f64]| product.iter_mut().zip(values).for_each(|(p, x)| *p *= x);
        match shape {
            Shape::Line => by(&self.line),
            Shape::Log => by(&self.log),
            Shape::Inverse => by(&self.inverse),
            Shape::Hinge(knot) => {
                product.iter_mut().zip(&self.line).for_each(|(p, x)| *p *= (x - knot).max(0.0));
            }
            Shape::Level(level) => {
                product.iter_mut().zip(&self.codes).for_each(|(p, &x)| *p *= f64::from(x == level));
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Line,
    Log,
    Inverse,
    Hinge(f64),
    Level(u8),
}

/// A product of shapes, each with its variable's index.
pub(super) type Term = Vec<(usize, Shape)>;

/// The variables on some rows. Those whose shapes are not at hand get them when first used.
pub(super) struct Sample<'a> {
    variables: &'a [Variable],
    rows: &'a [usize],
    at_hand: &'a [Shapes],
    made: Vec<OnceCell<Box<Shapes>>>,
}

impl<'a> Sample<'a> {
    /// `at_hand` is empty, or has every variable on rows that start with `rows`.
    pub fn new(variables: &'a [Variable], rows: &'a [usize], at_hand: &'a [Shapes]) -> Self {
        let made = variables[at_hand.len()..].iter().map(|_| OnceCell::new()).collect();
        Self { variables, rows, at_hand, made }
    }

    /// Replaces `out` by `start` times the values of `term`.
    pub fn evaluate(&self, term: &Term, start: &[f64], out: &mut [f64]) {
        out.copy_from_slice(start);
        for &(at, shape) in term {
            let make = || Box::new(Shapes::new(&self.variables[at], self.rows));
            multiply(
                self.at_hand.get(at).unwrap_or_else(|| self.made[at].get_or_init(make)),
                shape,
                out,
            );
        }
    }
}

vectorised! {
    fn multiply(shapes: &Shapes, shape: Shape, product: &mut [f64]) {
        shapes.multiply(shape, product);
    }
}

/// An indicator for each code of a categorical variable.
pub(super) fn levels(variable: &Variable) -> Vec<Shape> {
    let counts = variable.coded.counts.iter().enumerate();
    counts.filter(|(_, &count)| count > 0.0).map(|(code, _)| Shape::Level(code as u8)).collect()
}

/// The shapes of a numeric variable other than its line.
fn curves(variable: &Variable) -> Vec<Shape> {
    let (coded, ranks) = (&variable.coded, variable.coded.ranks());
    let hinge = |share: &f64| {
        let code = (1..ranks.len()).find(|&code| ranks[code] >= *share)?;
        Some(Shape::Hinge(coded.means[code] - variable.mean))
    };
    let mut curves: Vec<Shape> = KNOTS.iter().filter_map(hinge).collect();
    curves.dedup();
    curves.extend([Shape::Log, Shape::Inverse].iter().filter(|_| variable.is_positive));
    curves.extend((coded.counts[0] > 0.0).then_some(Shape::Level(0)));
    curves
}

/// The shapes by which the `leading` variables multiply other terms.
pub(super) fn multipliers(variables: &[Variable], leading: &[usize]) -> Vec<(usize, Shape)> {
    let shapes = |variable: &Variable| match (variable.coded.is_numeric(), variable.is_positive) {
        (true, true) => vec![Shape::Line, Shape::Inverse],
        (true, false) => vec![Shape::Line],
        _ if variable.coded.counts.len() > 1 + MAX_PAIRED_LEVELS => vec![],
        _ => levels(variable),
    };
    let of_variable = |&at: &usize| shapes(&variables[at]).into_iter().map(move |one| (at, one));
    leading.iter().take(PAIRED).flat_map(of_variable).collect()
}

/// The curves, products and ratios of the `leading` variables.
pub(super) fn nonlinear(variables: &[Variable], leading: &[usize]) -> Vec<Term> {
    let numeric: Vec<usize> =
        leading.iter().copied().filter(|&at| variables[at].coded.is_numeric()).collect();
    let mut terms: Vec<Term> = vec![];
    for &at in &numeric {
        terms.extend(curves(&variables[at]).into_iter().map(|shape| vec![(at, shape)]));
    }
    let factors = multipliers(variables, leading);
    for (at, &first) in factors.iter().enumerate() {
        terms.extend(factors[at..].iter().map(|&second| vec![first, second]));
    }
    let lines: Term = numeric.iter().take(TRIPLED).map(|&at| (at, Shape::Line)).collect();
    for third in 0..lines.len() {
        for second in 0..third {
            terms.extend((0..second).map(|first| vec![lines[first], lines[second], lines[third]]));
        }
    }
    terms
}
