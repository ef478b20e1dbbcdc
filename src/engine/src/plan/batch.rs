//! The questions that a plan asks at one time.

use std::ops::Range;
use std::sync::Arc;

/// One round's share of a batch. A *position* is an index into `rows`.
#[derive(Debug, Clone)]
pub struct Round {
    pub index: usize,
    /// The data row at each position.
    pub rows: Arc<[u32]>,
    /// The row of the batch's frame at each position.
    pub members: Arc<[u32]>,
    /// Whether `donors` are rows of the frame as they stand, as when the round uses all the data.
    pub uses_all_rows: bool,
    /// Whether this is the first batch that holds the round.
    pub opens: bool,
    /// For each position, the position whose target it takes in the baseline.
    pub baseline: Option<Vec<u32>>,
    /// For each of the batch's groups and each position, the position that gives its values.
    pub donors: Vec<Vec<u32>>,
    /// The same for the position that gives its residual, for a group of which only that moves.
    pub residual_donors: Vec<Option<Vec<u32>>>,
}

impl Round {
    /// A round before any shuffle, whose frame is the whole data.
    pub(super) fn opening(index: usize, rows: Arc<[u32]>, uses_all_rows: bool) -> Self {
        Self {
            index,
            members: rows.clone(),
            rows,
            uses_all_rows,
            opens: true,
            baseline: None,
            donors: vec![],
            residual_donors: vec![],
        }
    }

    /// For each position, the other one on whose row its result in `shuffle` depends.
    pub fn partners(&self, shuffle: usize) -> &[u32] {
        self.residual_donors.get(shuffle).and_then(Option::as_ref).unwrap_or(&self.donors[shuffle])
    }
}

/// Some groups in some rounds: either whole rounds, or a part of one.
#[derive(Debug, Clone)]
pub struct Batch {
    /// The data rows that a predictor must hold to answer, ascending.
    pub frame: Arc<[u32]>,
    pub groups: Vec<usize>,
    pub rounds: Vec<Round>,
    /// The share of the plan that is done after this batch.
    pub progress: f64,
}

impl Batch {
    /// One round of all rows, with nothing permuted.
    pub(crate) fn unpermuted(n_rows: usize) -> Self {
        Self::of_frame_rows(n_rows, (0..n_rows as u32).collect(), vec![])
    }

    /// One round for a predictor alone: any `rows` of its frame, and for some groups the frame row
    /// that gives each its values.
    pub(crate) fn of_frame_rows(
        n_frame_rows: usize,
        rows: Vec<u32>,
        donors: Vec<(usize, Vec<u32>)>,
    ) -> Self {
        let (groups, donors) = donors.into_iter().unzip();
        let round = Round { donors, ..Round::opening(0, rows.into(), true) };
        let frame = (0..n_frame_rows as u32).collect();
        Self { frame, groups, rounds: vec![round], progress: 1.0 }
    }

    pub fn sample_size(&self) -> usize {
        self.rounds[0].rows.len()
    }

    /// Replaces `out` by the frame rows that give `shuffle`'s values or, without one, by the rows'
    /// own. `range` counts positions through the rounds.
    pub fn sources(&self, shuffle: Option<usize>, range: Range<usize>, out: &mut Vec<u32>) {
        out.clear();
        for (round, positions) in parts(range, self.sample_size()) {
            let Round { members, donors, uses_all_rows, .. } = &self.rounds[round];
            match shuffle.map(|shuffle| &donors[shuffle][positions.clone()]) {
                None => out.extend(&members[positions]),
                Some(donors) if *uses_all_rows => out.extend(donors),
                Some(donors) => out.extend(donors.iter().map(|&donor| members[donor as usize])),
            }
        }
    }
}

/// Where `range` lies in a sequence that is stored in parts of `size`: each part, and the range in
/// it.
pub(crate) fn parts(
    range: Range<usize>,
    size: usize,
) -> impl Iterator<Item = (usize, Range<usize>)> {
    (range.start / size..range.end.div_ceil(size)).map(move |part| {
        (part, range.start.saturating_sub(part * size)..size.min(range.end - part * size))
    })
}
