//! Columns reduced to at most 256 codes, for measuring how they depend on each other.

use crate::data::order_key;

/// The code of a missing value. The others ascend with the value, or descend with a level's count.
const MISSING: u8 = 0;
const MAX_CODES: usize = 255;
/// A categorical response is summarised by its most frequent levels.
const MAX_RESPONSE_LEVELS: usize = 12;

#[derive(Debug, Clone)]
pub struct Coded {
    pub(crate) codes: Vec<u8>,
    /// For each code, its number of rows.
    pub(crate) counts: Vec<f64>,
    /// For each code, the mean of its values. Empty for a categorical column.
    pub(crate) means: Vec<f64>,
}

impl Coded {
    /// Cuts `values` at their quantiles. Equal values share a code.
    pub fn numeric(values: &[f64]) -> Self {
        let mut present: Vec<u32> =
            (0..values.len() as u32).filter(|&row| !values[row as usize].is_nan()).collect();
        present.sort_unstable_by_key(|&row| order_key(values[row as usize]));
        let runs: Vec<&[u32]> =
            present.chunk_by(|&a, &b| values[a as usize] == values[b as usize]).collect();
        let quota = if runs.len() <= MAX_CODES { 1 } else { present.len().div_ceil(MAX_CODES - 1) };
        let mut coded = Self::all_missing(values.len());
        let mut sums = vec![0.0];
        for run in runs {
            if sums.len() == 1 || coded.counts[sums.len() - 1] >= quota as f64 {
                sums.push(0.0);
            }
            let code = sums.len() - 1;
            coded.assign(run, code);
            sums[code] += values[run[0] as usize].clamp(-1e150, 1e150) * run.len() as f64;
        }
        let mean = sums.iter().sum::<f64>() / present.len().max(1) as f64;
        coded.means = sums.iter().zip(&coded.counts).map(|(sum, count)| sum / count).collect();
        coded.means[usize::from(MISSING)] = mean;
        coded
    }

    /// Gives each level a code. The rarest levels of a column with too many share the last.
    pub fn categorical(levels: &[f64]) -> Self {
        let mut present: Vec<u32> =
            (0..levels.len() as u32).filter(|&row| !levels[row as usize].is_nan()).collect();
        present.sort_unstable_by_key(|&row| order_key(levels[row as usize]));
        let mut runs: Vec<&[u32]> =
            present.chunk_by(|&a, &b| levels[a as usize] == levels[b as usize]).collect();
        // Ties go by first row, so that the codes do not depend on how the levels are numbered.
        runs.sort_by_cached_key(|run| (std::cmp::Reverse(run.len()), run.iter().min().copied()));
        let mut coded = Self::all_missing(levels.len());
        for (code, run) in (1..).zip(runs) {
            coded.assign(run, MAX_CODES.min(code));
        }
        coded
    }

    fn all_missing(n_rows: usize) -> Self {
        Self { codes: vec![MISSING; n_rows], counts: vec![n_rows as f64], means: vec![] }
    }

    fn assign(&mut self, rows: &[u32], code: usize) {
        rows.iter().for_each(|&row| self.codes[row as usize] = code as u8);
        self.counts.resize(code + 1, 0.0);
        self.counts[code] += rows.len() as f64;
        self.counts[usize::from(MISSING)] -= rows.len() as f64;
    }

    pub(crate) fn len(&self) -> usize {
        self.codes.len()
    }

    pub(crate) fn is_numeric(&self) -> bool {
        !self.means.is_empty()
    }

    /// For each code, the share of the present rows that lie below its middle.
    pub(crate) fn ranks(&self) -> Vec<f64> {
        let present: f64 = self.counts[1..].iter().sum();
        let middles = self.counts[1..].iter().scan(0.0, |below, count| {
            *below += count;
            Some((*below - count / 2.0) / present)
        });
        std::iter::once(0.5).chain(middles).collect()
    }

    /// `scores`, one for each code, shifted and scaled to mean 0 and variance 1. `None` if
    /// constant.
    pub(crate) fn standardise(&self, mut scores: Vec<f64>) -> Option<Vec<f64>> {
        let mut occurring = scores
            .iter()
            .zip(&self.counts)
            .filter(|(_, &count)| count > 0.0)
            .map(|(score, _)| score);
        let first = occurring.next()?;
        occurring.any(|score| score != first).then_some(())?;
        let mean = crate::dot(&scores, &self.counts) / self.len() as f64;
        scores.iter_mut().for_each(|score| *score -= mean);
        let squares: f64 =
            scores.iter().zip(&self.counts).map(|(score, count)| score * score * count).sum();
        let deviation = (squares / self.len() as f64).sqrt();
        deviation.is_normal().then(|| scores.iter().map(|score| score / deviation).collect())
    }

    /// For each row, the score of its code.
    pub(crate) fn expand(&self, scores: &[f64]) -> Vec<f32> {
        self.codes.iter().map(|&code| scores[usize::from(code)] as f32).collect()
    }

    /// Standardised quantities whose means describe the column's distribution: its value, rank
    /// and spread, or its levels; and whether it is missing.
    pub(crate) fn responses(&self) -> Vec<Vec<f32>> {
        let indicator =
            |level: usize| (0..self.counts.len()).map(|code| f64::from(code == level)).collect();
        let mut scores: Vec<Vec<f64>> = if self.is_numeric() {
            let spread = self.ranks().iter().map(|rank| (rank - 0.5).abs()).collect();
            vec![self.means.clone(), self.ranks(), spread]
        } else {
            (1..self.counts.len().min(1 + MAX_RESPONSE_LEVELS)).map(indicator).collect()
        };
        scores.push(indicator(usize::from(MISSING)));
        scores
            .into_iter()
            .filter_map(|scores| self.standardise(scores))
            .map(|scores| self.expand(&scores))
            .collect()
    }

    /// Arbitrary standardised scores that tell apart the levels which [`Coded::responses`] omits.
    pub(crate) fn level_scores(&self) -> Vec<Vec<f32>> {
        let is_needed = !self.is_numeric() && self.counts.len() > 1 + MAX_RESPONSE_LEVELS;
        let scores =
            |step: usize| (0..self.counts.len()).map(|x| (x * step % 257) as f64).collect();
        let steps = [98, 159, 71].into_iter().filter(|_| is_needed);
        steps.filter_map(|step| self.standardise(scores(step))).map(|x| self.expand(&x)).collect()
    }

    /// How many of the leading [responses](Coded::responses) together give the column's mean.
    pub(crate) fn n_means(&self) -> usize {
        if self.is_numeric() {
            1
        } else {
            self.counts.len().saturating_sub(2)
        }
    }
}
