//! From decision values to numbers, labels or probabilities.
//!
//! Both couplings minimise `p'Qp` over `p` that sum to one: the second method of Wu, Lin and Weng
//! (2004), "Probability estimates for multi-class classification by pairwise coupling".

/// libsvm keeps each pairwise probability this far from 0 and 1.
const LIBSVM_MARGIN: f64 = 1e-7;

/// libsvm stops when the gradient is level to within this, over the number of classes.
const LIBSVM_TOLERANCE: f64 = 0.005;
const LIBSVM_SWEEPS: usize = 100;

/// Platt's scaling of a decision value `f`: `1 / (1 + exp(slope f + intercept))`.
#[derive(Debug, Clone, Copy)]
pub struct Sigmoid {
    pub slope: f64,
    pub intercept: f64,
}

impl Sigmoid {
    fn at(self, decision: f64) -> f64 {
        let exponent = decision * self.slope + self.intercept;
        let small = (-exponent.abs()).exp();
        (if exponent >= 0.0 { small } else { 1.0 }) / (1.0 + small)
    }
}

/// Whose conventions turn pairs of classes into one answer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Coupling {
    /// A positive decision is for the pair's first class, and any other for the second.
    Libsvm,
    /// A negative decision is for the first class, and a positive one for the second.
    Kernlab,
}

#[derive(Debug, Clone)]
pub enum Output {
    /// The only decision value, times `scale`, plus `centre`.
    Number {
        centre: f64,
        scale: f64,
    },
    /// The label of the first class with the most votes.
    Label {
        coupling: Coupling,
        labels: Vec<f64>,
    },
    Probabilities {
        coupling: Coupling,
        n_classes: usize,
        sigmoids: Vec<Sigmoid>,
    },
}

fn pairs(n_classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n_classes).flat_map(move |first| (first + 1..n_classes).map(move |second| (first, second)))
}

impl Output {
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Probabilities { n_classes, .. } => *n_classes,
            _ => 1,
        }
    }

    pub(super) fn takes(&self, n_decisions: usize) -> bool {
        let is_paired = |n: usize| n.checked_mul(n.saturating_sub(1)) == Some(2 * n_decisions);
        match self {
            Self::Number { .. } => n_decisions == 1,
            Self::Label { labels, .. } => is_paired(labels.len()),
            Self::Probabilities { n_classes, sigmoids, .. } => {
                is_paired(*n_classes) && sigmoids.len() == n_decisions
            }
        }
    }

    pub(super) fn append(&self, decisions: &mut [f64], work: &mut Vec<f64>, out: &mut Vec<f64>) {
        let start = out.len();
        out.resize(start + self.width(), f64::NAN);
        if decisions.iter().any(|decision| decision.is_nan()) {
            return;
        }
        let out = &mut out[start..];
        work.clear();
        match self {
            Self::Number { centre, scale } => out[0] = decisions[0] * scale + centre,
            Self::Label { coupling, labels } => {
                work.resize(labels.len(), 0.0);
                out[0] = labels[elect(*coupling, decisions, work)];
            }
            Self::Probabilities { coupling, sigmoids, .. } => {
                decisions.iter_mut().zip(sigmoids).for_each(|(f, sigmoid)| *f = sigmoid.at(*f));
                match coupling {
                    Coupling::Libsvm => couple_by_descent(decisions, work, out),
                    Coupling::Kernlab => couple_by_solving(decisions, work, out),
                }
            }
        }
    }
}

fn elect(coupling: Coupling, decisions: &[f64], votes: &mut [f64]) -> usize {
    for ((first, second), &decision) in pairs(votes.len()).zip(decisions) {
        match coupling {
            Coupling::Libsvm => votes[if decision > 0.0 { first } else { second }] += 1.0,
            Coupling::Kernlab if decision == 0.0 => {}
            Coupling::Kernlab => votes[if decision < 0.0 { first } else { second }] += 1.0,
        }
    }
    (0..votes.len()).fold(0, |best, class| if votes[class] > votes[best] { class } else { best })
}

fn normalise(shares: &mut [f64]) {
    let total: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
}

/// `firsts` has the probability of each pair's first class. libsvm stops well short of the
/// minimum, so its start, order and stopping rule all show in the answer.
fn couple_by_descent(firsts: &mut [f64], q: &mut Vec<f64>, shares: &mut [f64]) {
    firsts.iter_mut().for_each(|first| *first = first.clamp(LIBSVM_MARGIN, 1.0 - LIBSVM_MARGIN));
    if let [first] = *firsts {
        return shares.copy_from_slice(&[first, 1.0 - first]);
    }
    let n = shares.len();
    q.resize(n * n + n, 0.0);
    let (q, gradient) = q.split_at_mut(n * n);
    for ((i, j), &first) in pairs(n).zip(&*firsts) {
        let second = 1.0 - first;
        q[i * n + i] += second * second;
        q[j * n + j] += first * first;
        (q[i * n + j], q[j * n + i]) = (-first * second, -first * second);
    }
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    shares.fill(1.0 / n as f64);
    for (slope, row) in gradient.iter_mut().zip(q.chunks_exact(n)) {
        *slope = dot(row, shares);
    }
    for _ in 0..LIBSVM_SWEEPS.max(n) {
        let level = dot(shares, gradient);
        if gradient.iter().all(|slope| (slope - level).abs() < LIBSVM_TOLERANCE / n as f64) {
            break;
        }
        for (class, row) in q.chunks_exact(n).enumerate() {
            let step = (dot(shares, gradient) - gradient[class]) / row[class];
            let shrink = 1.0 / (1.0 + step);
            shares[class] += step;
            for ((share, slope), entry) in shares.iter_mut().zip(&mut *gradient).zip(row) {
                *share *= shrink;
                *slope = (*slope + step * entry) * shrink;
            }
        }
    }
}

/// `seconds` has the probability of each pair's second class. kernlab lays the pairs into both
/// triangles of `Q` column by column, so from four classes on `Q` is not symmetric.
fn couple_by_solving(seconds: &[f64], system: &mut Vec<f64>, shares: &mut [f64]) {
    if let [second] = *seconds {
        let first = 1.0 - second;
        return shares.copy_from_slice(&[first, 1.0 - first]);
    }
    let n = shares.len();
    // The constraint adds an equation and an unknown, and the right side a column.
    let width = n + 2;
    system.resize((n + 1) * width, 0.0);
    let above = (0..n).flat_map(|column| (0..column).map(move |row| (row, column)));
    let below = pairs(n).map(|(column, row)| (row, column));
    for ((above, below), second) in above.zip(below).zip(seconds) {
        let first = 1.0 - second;
        for ((row, column), share) in [(above, first), (below, 1.0 - first)] {
            system[row * width + column] = -first * (1.0 - first);
            system[column * width + column] += share * share;
        }
    }
    for class in 0..n {
        (system[class * width + n], system[n * width + class]) = (1.0, 1.0);
    }
    system[n * width + n + 1] = 1.0;
    solve(system, n + 1);
    for (share, row) in shares.iter_mut().zip(system.chunks_exact(width)) {
        // While `Q` is symmetric, only rounding can make a share negative.
        *share = if n == 3 { row[n + 1].max(0.0) } else { row[n + 1] };
    }
    normalise(shares);
}

/// Gaussian elimination with partial pivoting. The solution replaces each row's last entry.
fn solve(system: &mut [f64], n: usize) {
    let at = |row: usize, column: usize| row * (n + 1) + column;
    for step in 0..n {
        let size = |row: usize| system[at(row, step)].abs();
        let pivot =
            (step..n).fold(step, |best, row| if size(row) > size(best) { row } else { best });
        (step..=n).for_each(|column| system.swap(at(step, column), at(pivot, column)));
        let inverse = system[at(step, step)].recip();
        for row in step + 1..n {
            let factor = system[at(row, step)] * inverse;
            for column in step + 1..=n {
                system[at(row, column)] -= factor * system[at(step, column)];
            }
        }
    }
    for step in (0..n).rev() {
        system[at(step, n)] /= system[at(step, step)];
        for row in 0..step {
            system[at(row, n)] -= system[at(step, n)] * system[at(row, step)];
        }
    }
}
