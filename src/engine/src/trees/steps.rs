//! A row's prediction as a step function of its donor, from one walk of each tree.

use std::ops::Range;

use super::binned::{BinnedTree, Node};
use super::tree::{is_leaf, leaf_index};
use super::TreePredictor;
use crate::predictor::{Classes, Profile};

pub(super) struct StepProfile<'a> {
    predictor: &'a TreePredictor,
    /// In the order of their bins, so a threshold on the first moved lane cuts them in two.
    donors: Classes,
    /// For each lane that the group moves, each donor class's bin. Empty for the others.
    donor_bins: Vec<Vec<u32>>,
    /// The lane along which the classes ascend.
    leading_lane: Option<u32>,
    has_one_lane: bool,
}

impl<'a> StepProfile<'a> {
    pub fn new(predictor: &'a TreePredictor, moved: &[u32]) -> Self {
        let lanes = &predictor.bins.lanes;
        let bin = |lane: u32, row: usize| lanes[lane as usize].of_row.get(row);
        let donors = Classes::by_key(predictor.bins.n_rows, |row| {
            moved.iter().map(|&lane| bin(lane, row)).collect::<Vec<_>>()
        });
        let mut donor_bins = vec![vec![]; lanes.len()];
        for &lane in moved {
            donor_bins[lane as usize] =
                donors.examples.iter().map(|&row| bin(lane, row as usize)).collect();
        }
        Self {
            predictor,
            donors,
            donor_bins,
            leading_lane: moved.first().copied(),
            has_one_lane: moved.len() < 2,
        }
    }

    /// The end of the first run of `classes` that all take one side of `node`.
    #[inline]
    fn run_end(&self, tree: &BinnedTree, node: &Node, classes: &Range<usize>) -> usize {
        let bins = &self.donor_bins[node.lane as usize][classes.clone()];
        let first = bins[0];
        let length = if Some(node.lane) == self.leading_lane && !node.has_set() {
            match node.low + node.span {
                _ if first < node.low => bins.partition_point(|&bin| bin < node.low),
                cut if first > cut || bins[bins.len() - 1] <= cut => bins.len(),
                // Alone, a lane has one class for each bin.
                cut if self.has_one_lane && bins.get((cut - first) as usize) == Some(&cut) => {
                    (cut - first) as usize + 1
                }
                cut => bins.partition_point(|&bin| bin <= cut),
            }
        } else {
            let side = tree.goes_right(node, first);
            bins.iter().take_while(|&&bin| tree.goes_right(node, bin) == side).count()
        };
        classes.start + length
    }

    /// Adds each leaf that the row reaches with some of `classes` as a step up and a step down.
    fn walk(
        &self,
        tree: &BinnedTree,
        own: &[u32],
        mut id: u32,
        mut classes: Range<usize>,
        steps: &mut [i64],
    ) {
        while !is_leaf(id) {
            let node = &tree.nodes[id as usize];
            let donor_bins = &self.donor_bins[node.lane as usize];
            let child = |bin: u32| node.children[usize::from(tree.goes_right(node, bin))];
            if donor_bins.is_empty() {
                id = child(own[node.lane as usize]);
                continue;
            }
            loop {
                let end = self.run_end(tree, node, &classes);
                id = child(donor_bins[classes.start]);
                if end == classes.end {
                    break;
                }
                self.walk(tree, own, id, classes.start..end, steps);
                classes.start = end;
            }
        }
        let n_outputs = self.predictor.response.n_outputs();
        for (output, value) in (tree.first_output..).zip(tree.leaf_values(leaf_index(id))) {
            steps[classes.start * n_outputs + output] += value;
            steps[classes.end * n_outputs + output] -= value;
        }
    }
}

impl Profile for StepProfile<'_> {
    fn donors(&self) -> &Classes {
        &self.donors
    }

    fn cost(&self) -> f64 {
        let (classes, trees) = (self.donors.len() as f64, self.predictor.trees.len() as f64);
        if self.has_one_lane {
            classes + trees
        } else {
            classes * trees
        }
    }

    fn predict(&self, rows: Range<usize>) -> Vec<f64> {
        let TreePredictor { bins, trees, response, unit, .. } = self.predictor;
        let (n_classes, n_outputs) = (self.donors.len(), response.n_outputs());
        let own: Vec<Vec<u32>> =
            rows.map(|row| bins.lanes.iter().map(|lane| lane.of_row.get(row)).collect()).collect();
        let mut steps = vec![vec![0; (n_classes + 1) * n_outputs]; own.len()];
        for tree in trees {
            for (own, steps) in own.iter().zip(&mut steps) {
                self.walk(tree, own, tree.root, 0..n_classes, steps);
            }
        }
        let mut sums = Vec::with_capacity(own.len() * n_classes * n_outputs);
        for steps in &mut steps {
            for at in 0..n_classes * n_outputs {
                steps[at + n_outputs] += steps[at];
                sums.push(steps[at] as f64 * unit);
            }
        }
        response.apply(&mut sums);
        sums
    }
}
