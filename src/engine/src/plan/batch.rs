//! The questions that a plan asks at one time.

use std::sync::Arc;

/// One round's share of a batch. A *position* is an index into `rows`.
#[derive(Debug, Clone)]
pub struct Round {
    pub index: usize,
    /// The data row at each position.
    pub rows: Arc<[u32]>,
    /// The row of the batch's frame at each position.
    pub members: Arc<[u32]>,
    /// Whether every position is its own data row and frame row.
    pub uses_all_rows: bool,
    /// Whether this is the first batch that holds the round.
    pub opens: bool,
    /// For each position, the position whose target it takes in the baseline.
    pub baseline: Option<Vec<u32>>,
    /// For each of the batch's groups and each position, the position that gives its values.
    pub donors: Vec<Vec<u32>>,
}

impl Round {
    /// The frame row that gives its values to `position` in the batch's `slot`-th group.
    #[inline]
    pub fn donor_row(&self, slot: usize, position: usize) -> usize {
        let donor = self.donors[slot][position] as usize;
        if self.uses_all_rows {
            donor
        } else {
            self.members[donor] as usize
        }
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
    pub fn sample_size(&self) -> usize {
        self.rounds[0].rows.len()
    }
}
