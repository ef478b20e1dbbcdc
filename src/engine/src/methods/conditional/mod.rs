//! Conditional permutation: a group's values move only among rows that are alike in the others.
//!
//! "Alike" means sharing a leaf of a tree that predicts the group's columns. A tree alone follows
//! a dependence on many columns poorly, so it may also split on an additive fit of each column.

mod additive_fit;
mod partition;

use rayon::prelude::*;

use crate::stats::coded::Coded;
use crate::{Cancel, Result};

/// For each row, its leaf. Leaves with close numbers are close in the tree.
#[derive(Debug, Clone)]
pub struct Neighbourhoods {
    leaves: Vec<u32>,
}

/// A wide group is summarised by this many of its columns' fits.
const MAX_FITS: usize = 8;

impl Neighbourhoods {
    /// `groups` lists each group's columns, and `given` the columns that may be conditioned on.
    pub fn for_groups(
        columns: &[Coded],
        groups: &[Vec<usize>],
        given: &[usize],
        cancel: &Cancel,
    ) -> Result<Vec<Self>> {
        let for_group = |group: &Vec<usize>| {
            let mut others: Vec<&Coded> = given
                .iter()
                .filter(|column| !group.contains(column))
                .map(|&column| &columns[column])
                .collect();
            let responses: Vec<Vec<Vec<f32>>> =
                group.iter().map(|&column| columns[column].responses()).collect();
            let fits = (group.iter().zip(&responses).take(MAX_FITS))
                .flat_map(|(&column, responses)| {
                    &responses[..columns[column].n_means().min(responses.len())]
                })
                .take(MAX_FITS)
                .filter_map(|response| additive_fit::fit(response, &others, cancel).transpose())
                .collect::<Result<Vec<Coded>>>()?;
            others.extend(&fits);
            let leaves = partition::leaves(columns[0].len(), &responses.concat(), &others, cancel)?;
            Ok(Self { leaves })
        };
        groups.par_iter().map(for_group).collect()
    }

    /// Turns a shuffle of the positions of `rows` into one that stays within neighbourhoods.
    pub(crate) fn restrict(&self, rows: &[u32], mut shuffle: Vec<u32>) -> Vec<u32> {
        let leaf = |position: &u32| self.leaves[rows[*position as usize] as usize];
        shuffle.sort_by_key(leaf);
        let mut donors = vec![0; rows.len()];
        let mut start = 0;
        for end in 1..=shuffle.len() {
            // A row that is alone in its leaf joins the next leaf, or the last one.
            let ends_leaf = end + 2 <= shuffle.len()
                && end >= start + 2
                && leaf(&shuffle[end - 1]) != leaf(&shuffle[end]);
            if ends_leaf || end == shuffle.len() {
                // A cycle leaves no row its own value, which in a small leaf would be a large bias.
                let cycle = &shuffle[start..end];
                for (&position, &donor) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
                    donors[position as usize] = donor;
                }
                start = end;
            }
        }
        donors
    }
}
