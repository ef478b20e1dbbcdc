//! A tree that splits for as long as the responses depend on the columns by more than chance.

use crate::stats::coded::Coded;
use crate::{Cancel, Result};

const MIN_LEAF: f64 = 4.0;
/// A split is chosen on at most this many of a node's rows.
const MAX_ROWS: usize = 5_000;

struct Cut {
    column: usize,
    goes_left: [bool; 256],
    merit: f64,
}

/// The sampled rows of a node, and its responses standardised among them.
struct NodeSample {
    rows: Vec<u32>,
    responses: Vec<Vec<f32>>,
}

impl NodeSample {
    fn new(rows: &[u32], responses: &[Vec<f32>]) -> Self {
        let rows: Vec<u32> = rows.iter().step_by(rows.len().div_ceil(MAX_ROWS)).copied().collect();
        let standardise = |response: &Vec<f32>| {
            let values = || rows.iter().map(|&row| f64::from(response[row as usize]));
            let mean = values().sum::<f64>() / rows.len() as f64;
            let deviation = (values().map(|value| (value - mean).powi(2)).sum::<f64>()
                / rows.len() as f64)
                .sqrt();
            (deviation > 1e-6)
                .then(|| values().map(|value| ((value - mean) / deviation) as f32).collect())
        };
        let responses = responses.iter().filter_map(standardise).collect();
        Self { rows, responses }
    }

    /// The cut of `column` with the largest chi-squared statistic for any response.
    fn best_cut(&self, at: usize, column: &Coded) -> Option<Cut> {
        let codes: Vec<u8> = self.rows.iter().map(|&row| column.codes[row as usize]).collect();
        let mut counts = [0.0f64; 256];
        codes.iter().for_each(|&code| counts[usize::from(code)] += 1.0);
        let mut order: Vec<usize> =
            (0..column.counts.len()).filter(|&code| counts[code] > 0.0).collect();
        // Ordering levels by their own means gains about this much by chance.
        let chance = if column.is_numeric() { 0.0 } else { order.len().saturating_sub(2) as f64 };
        let (n, mut best) = (self.rows.len() as f64, None::<Cut>);
        for response in &self.responses {
            let mut sums = [0.0f64; 256];
            codes
                .iter()
                .zip(response)
                .for_each(|(&code, &value)| sums[usize::from(code)] += f64::from(value));
            if !column.is_numeric() {
                order.sort_by(|&a, &b| (sums[a] / counts[a]).total_cmp(&(sums[b] / counts[b])));
            }
            let (mut left, mut sum, mut top) = (0.0, 0.0, (0.0, 0));
            for (length, &code) in (1..).zip(&order) {
                left += counts[code];
                sum += sums[code];
                if left.min(n - left) >= MIN_LEAF && sum * sum * n > top.0 * left * (n - left) {
                    top = (sum * sum * n / (left * (n - left)), length);
                }
            }
            if top.0 - chance > best.as_ref().map_or(0.0, |best| best.merit) {
                let mut goes_left = [false; 256];
                order[..top.1].iter().for_each(|&code| goes_left[code] = true);
                if column.is_numeric() {
                    goes_left[..order[top.1 - 1]].fill(true);
                }
                best = Some(Cut { column: at, goes_left, merit: top.0 - chance });
            }
        }
        best
    }
}

/// A numeric column in which the rows of a leaf should be close.
#[derive(Clone, Copy)]
pub(super) struct Guide<'a> {
    pub column: &'a Coded,
    pub weight: f64,
}

impl<'a> Guide<'a> {
    pub fn new(column: &'a Coded) -> Self {
        Self { column, weight: 1.0 }
    }
}

/// Halves `rows` along whichever of `guides` they spread most in, unless that leaves too few.
fn halve(rows: &[u32], guides: &[Guide]) -> Option<(Vec<u32>, Vec<u32>)> {
    let sorted_codes = |column: &Coded| {
        let mut codes: Vec<u8> = rows.iter().map(|&row| column.codes[row as usize]).collect();
        codes.sort_unstable();
        codes
    };
    let halves = |&Guide { column, weight }: &Guide| {
        let codes = sorted_codes(column);
        let [low, middle, high] = [1, 4, 7].map(|eighths| codes[codes.len() * eighths / 8]);
        let last_left = if middle == high { middle.checked_sub(1)? } else { middle };
        let (left, right): (Vec<u32>, Vec<u32>) =
            rows.iter().partition(|&&row| column.codes[row as usize] <= last_left);
        let spread = weight * f64::from(high - low) / column.counts.len() as f64;
        (left.len().min(right.len()) as f64 >= MIN_LEAF).then_some((spread, (left, right)))
    };
    guides.iter().filter_map(halves).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, halves)| halves)
}

/// A node that is yet to be split.
struct Open<'a> {
    rows: Vec<u32>,
    /// The given guides, and the numeric columns that were cut on the way here.
    relevant: Vec<Guide<'a>>,
    is_tested: bool,
}

/// Each row's leaf, numbered from left to right.
///
/// Cuts that are chosen by the responses stop while some dependence is left, or they would fit
/// noise. Below them, halving along the columns that proved relevant removes the rest: it does not
/// look at the responses, so it cannot overfit.
pub(super) fn leaves<'a>(
    n_rows: usize,
    responses: &[Vec<f32>],
    columns: &[&'a Coded],
    guides: Vec<Guide<'a>>,
    cancel: &Cancel,
) -> Result<Vec<u32>> {
    // The best of this many useless cuts reaches about this statistic by chance.
    let chance = 2.0 * ((columns.len() * responses.len()).max(1) as f64).ln() + 9.0;
    let (mut leaves, mut n_leaves) = (vec![0; n_rows], 0);
    let mut open =
        vec![Open { rows: (0..n_rows as u32).collect(), relevant: guides, is_tested: true }];
    while let Some(Open { rows, mut relevant, is_tested }) = open.pop() {
        cancel.check()?;
        let cut = is_tested.then(|| NodeSample::new(&rows, responses)).and_then(|sample| {
            let cuts =
                columns.iter().enumerate().filter_map(|(at, column)| sample.best_cut(at, column));
            cuts.max_by(|a, b| a.merit.total_cmp(&b.merit)).filter(|cut| cut.merit > chance)
        });
        let parts = match &cut {
            Some(Cut { column, goes_left, .. }) => {
                let column = columns[*column];
                if column.is_numeric() && !relevant.iter().any(|x| std::ptr::eq(x.column, column)) {
                    relevant.push(Guide::new(column));
                }
                Some(
                    rows.iter()
                        .partition(|&&row| goes_left[usize::from(column.codes[row as usize])]),
                )
            }
            None => halve(&rows, &relevant),
        };
        if let Some((left, right)) = parts {
            open.extend([right, left].map(|rows| Open {
                rows,
                relevant: relevant.clone(),
                is_tested: cut.is_some(),
            }));
        } else {
            rows.iter().for_each(|&row| leaves[row as usize] = n_leaves);
            n_leaves += 1;
        }
    }
    Ok(leaves)
}
