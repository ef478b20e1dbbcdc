//! Shuffles that keep a group's dependence on the other columns.

/// The rows among which a group's values move.
#[derive(Debug, Clone)]
pub struct Neighbourhoods {
    /// For each row, its leaf. Leaves with close numbers are close in their tree.
    pub leaves: Vec<u32>,
    pub shift: Option<Shift>,
}

/// One numeric column, of which only the residual around a trend is to move.
#[derive(Debug, Clone)]
pub struct Shift {
    pub values: Vec<f64>,
    pub trend: Vec<f64>,
}

impl Neighbourhoods {
    /// Turns a shuffle of the positions of `rows` into their donors and, if those are others, their
    /// partners.
    pub(crate) fn restrict(&self, rows: &[u32], shuffle: Vec<u32>) -> (Vec<u32>, Option<Vec<u32>>) {
        let partners = self.partners(rows, shuffle);
        match &self.shift {
            Some(shift) => (shift.donors(rows, &partners), Some(partners)),
            None => (partners, None),
        }
    }

    /// Turns a shuffle of the positions of `rows` into one that stays within the leaves.
    pub(crate) fn partners(&self, rows: &[u32], mut shuffle: Vec<u32>) -> Vec<u32> {
        let leaf = |position: &u32| self.leaves[rows[*position as usize] as usize];
        shuffle.sort_by_key(leaf);
        let mut partners = vec![0; rows.len()];
        let mut start = 0;
        for end in 1..=shuffle.len() {
            // A row that is alone in its leaf joins the next leaf, or the last one.
            let ends_leaf = end + 2 <= shuffle.len()
                && end >= start + 2
                && leaf(&shuffle[end - 1]) != leaf(&shuffle[end]);
            if ends_leaf || end == shuffle.len() {
                // A cycle leaves no row its own value, which in a small leaf would be a large bias.
                let cycle = &shuffle[start..end];
                for (&position, &partner) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
                    partners[position as usize] = partner;
                }
                start = end;
            }
        }
        partners
    }
}

impl Shift {
    /// Each position wants its own trend plus its partner's residual. Dealing out the real values
    /// in the order of those wishes keeps this a permutation, with no value that never occurs.
    fn donors(&self, rows: &[u32], partners: &[u32]) -> Vec<u32> {
        let (mut wishes, mut offers) = (vec![], vec![]);
        for (position, (&row, &partner)) in rows.iter().zip(partners).enumerate() {
            let other = rows[partner as usize] as usize;
            let wish = self.values[other] + (self.trend[row as usize] - self.trend[other]);
            // A missing value moves as it is.
            if wish.is_finite() {
                wishes.push((wish, position));
                offers.push((self.values[other], partner));
            }
        }
        wishes.sort_by(|a, b| a.0.total_cmp(&b.0));
        offers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut donors = partners.to_vec();
        wishes.iter().zip(offers).for_each(|(&(_, position), (_, donor))| donors[position] = donor);
        donors
    }
}
