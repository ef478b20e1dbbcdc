//! Sorted numbers with an index, so that most searches take a few steps that do not branch.

use std::ops::Deref;

use crate::data::order_key;

/// The values that a search compares at once.
const WINDOW: usize = 4;
const BUCKETS_PER_VALUE: usize = 2;

/// Distinct numbers, none of them NaN, in ascending order.
pub(super) struct Sorted {
    values: Vec<f64>,
    /// For each of some buckets of equal width, and for the end, the values in the earlier ones.
    before: Vec<u32>,
    origin: f64,
    buckets_per_unit: f64,
}

impl Sorted {
    pub fn new(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by_key(|&value| order_key(value));
        values.dedup();
        values.shrink_to_fit();
        let mut finite = values.iter().copied().filter(|value| value.is_finite());
        let origin = finite.next().unwrap_or(0.0);
        let n_buckets = BUCKETS_PER_VALUE * values.len() + 1;
        let width = finite.next_back().map_or(1.0, |last| last - origin);
        let buckets_per_unit = (n_buckets as f64 / width).clamp(f64::MIN_POSITIVE, f64::MAX);
        let mut sorted = Self { values, before: vec![0; n_buckets + 1], origin, buckets_per_unit };
        let mut counts = sorted.before.clone();
        sorted.values.iter().for_each(|&value| counts[sorted.bucket(value)] += 1);
        sorted.before = crate::kernel::totals_before(counts.into_iter());
        sorted
    }

    /// It never falls as `value` rises, however it is rounded.
    #[inline(always)]
    fn bucket(&self, value: f64) -> usize {
        (((value - self.origin) * self.buckets_per_unit) as u32 as usize).min(self.before.len() - 2)
    }

    #[inline(always)]
    fn count(&self, value: f64, counts: impl Fn(&f64) -> bool) -> usize {
        let bucket = self.bucket(value);
        let (start, end) = (self.before[bucket] as usize, self.before[bucket + 1] as usize);
        let window = start.min(self.values.len().saturating_sub(WINDOW));
        match self.values[window..].first_chunk::<WINDOW>() {
            Some(values) if end <= start + WINDOW => {
                window + values.iter().map(|value| usize::from(counts(value))).sum::<usize>()
            }
            _ => start + self.values[start..end].partition_point(counts),
        }
    }

    /// 0 for NaN.
    #[inline(always)]
    pub fn count_at_most(&self, value: f64) -> usize {
        self.count(value, |&other| other <= value)
    }

    #[inline(always)]
    pub fn count_below(&self, value: f64) -> usize {
        self.count(value, |&other| other < value)
    }
}

impl Deref for Sorted {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.values
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn counts_equal_those_of_a_plain_pass() {
        let stream = &mut crate::plan::keyed::stream(1, 0, "sorted");
        let odd = [f64::NEG_INFINITY, f64::MIN, -0.0, 0.0, 5e-324, f64::MAX, f64::INFINITY];
        for case in 0..400 {
            let mut draw = |_| match stream.random_range(0..20) {
                at if at < odd.len() && case % 3 == 0 => odd[at],
                _ => stream.random_range(-9.0..9.0f64).powi(1 + 2 * (case % 4)),
            };
            let values: Vec<f64> = (0..case % 70).map(&mut draw).collect();
            let sorted = Sorted::new(values.clone());
            for value in (0..30).map(draw).chain(values).chain(odd).chain([f64::NAN]) {
                let at_most = sorted.iter().filter(|&&other| other <= value).count();
                let below = sorted.iter().filter(|&&other| other < value).count();
                assert_eq!(
                    (sorted.count_at_most(value), sorted.count_below(value)),
                    (at_most, below)
                );
            }
        }
    }
}
