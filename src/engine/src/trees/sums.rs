//! A block's running sums of leaves, in the two ways of adding.

use super::binned::BinnedTree;

/// The places where a donor leads to another leaf of one tree.
pub(super) trait Moves {
    fn for_each(self, visitor: impl Visitor);
}

/// A closure would do, but the compiler cannot be made to inline one.
pub(super) trait Visitor {
    fn visit(&mut self, slot: usize, row: usize, leaf: usize);
}

/// Notes each row's leaf.
impl Visitor for &mut [u32] {
    #[inline(always)]
    fn visit(&mut self, _: usize, row: usize, leaf: usize) {
        self[row] = leaf as u32;
    }
}

/// How many rows, slots and outputs a block has. Cells go by slot, output and row.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    pub n_rows: usize,
    pub n_slots: usize,
    pub n_outputs: usize,
}

impl Shape {
    #[inline(always)]
    fn cell(&self, slot: usize, output: usize, row: usize) -> usize {
        (slot * self.n_outputs + output) * self.n_rows + row
    }
}

pub(super) trait Sums: Send + Sync {
    fn new(shape: Shape, unit: f64) -> Self;

    /// Adds one tree, given the index of each row's own leaf.
    fn add(&mut self, tree: &BinnedTree, own_leaves: &[u32], moves: impl Moves);

    /// The sums of one output from `row` on, with a slot's donors or with the rows' own values.
    fn read(&self, slot: Option<usize>, output: usize, row: usize) -> impl Iterator<Item = f64>;
}

/// Sums in fixed point, so that a slot needs only its changes, and equal leaves give equal bits.
#[derive(PartialEq)]
pub(super) struct FixedSums {
    own: Vec<i64>,
    changes: Vec<i64>,
    n_rows: usize,
    unit: f64,
}

struct AddChange<'a> {
    changes: &'a mut [i64],
    values: &'a [i64],
    own_leaves: &'a [u32],
    slot_len: usize,
    width: usize,
}

impl Visitor for AddChange<'_> {
    #[inline(always)]
    fn visit(&mut self, slot: usize, row: usize, leaf: usize) {
        let own_leaf = self.own_leaves[row] as usize;
        for output in 0..self.width {
            self.changes[slot * self.slot_len + output * self.own_leaves.len() + row] += self
                .values[leaf * self.width + output]
                - self.values[own_leaf * self.width + output];
        }
    }
}

impl FixedSums {
    #[inline(always)]
    fn add_with_width(
        &mut self,
        tree: &BinnedTree,
        own_leaves: &[u32],
        moves: impl Moves,
        width: usize,
    ) {
        let first = tree.first_output * self.n_rows;
        for (output, own) in self.own[first..].chunks_exact_mut(self.n_rows).take(width).enumerate()
        {
            for (sum, &leaf) in own.iter_mut().zip(own_leaves) {
                *sum += tree.fixed_values[leaf as usize * width + output];
            }
        }
        let changes = self.changes.get_mut(first..).unwrap_or(&mut []);
        moves.for_each(AddChange {
            changes,
            values: &tree.fixed_values,
            own_leaves,
            slot_len: self.own.len(),
            width,
        });
    }
}

impl Sums for FixedSums {
    fn new(shape: Shape, unit: f64) -> Self {
        let (own, changes) =
            (vec![0; shape.cell(1, 0, 0)], vec![0; shape.cell(shape.n_slots, 0, 0)]);
        Self { own, changes, n_rows: shape.n_rows, unit }
    }

    #[inline(always)]
    fn add(&mut self, tree: &BinnedTree, own_leaves: &[u32], moves: impl Moves) {
        // Passing a constant lets the compiler drop the loops over outputs.
        match tree.width {
            1 => self.add_with_width(tree, own_leaves, moves, 1),
            width => self.add_with_width(tree, own_leaves, moves, width),
        }
    }

    fn read(&self, slot: Option<usize>, output: usize, row: usize) -> impl Iterator<Item = f64> {
        let first = output * self.n_rows + row;
        let (changes, counts) = slot.map_or((&self.own[first..], 0), |slot| {
            (&self.changes[slot * self.own.len() + first..], 1)
        });
        self.own[first..]
            .iter()
            .zip(changes)
            .map(move |(own, change)| (own + counts * change) as f64 * self.unit)
    }
}

/// Sums as the model's own package makes them: in floating point, tree after tree.
///
/// A forest's shares, such as thirds, often add up to equal numbers in different ways. Rounding then
/// decides whether two rows tie, or a row reaches a cutoff, and only the same rounding gives the
/// same loss. The price is an addition for every slot, changed or not.
pub(super) struct OrderedSums {
    shape: Shape,
    /// The rows' own sums are the last slot.
    sums: Vec<f64>,
    own_values: Vec<f64>,
    /// Cells, with what they hold after the current tree.
    moved: Vec<(usize, f64)>,
}

impl Visitor for (&mut OrderedSums, &BinnedTree) {
    #[inline(always)]
    fn visit(&mut self, slot: usize, row: usize, leaf: usize) {
        let (OrderedSums { shape, sums, moved, .. }, tree) = self;
        for output in 0..tree.width {
            let cell = shape.cell(slot, tree.first_output + output, row);
            moved.push((cell, sums[cell] + tree.values[leaf * tree.width + output]));
        }
    }
}

impl Sums for OrderedSums {
    fn new(shape: Shape, _: f64) -> Self {
        Self {
            shape,
            sums: vec![0.0; shape.cell(shape.n_slots + 1, 0, 0)],
            own_values: vec![],
            moved: vec![],
        }
    }

    #[inline(always)]
    fn add(&mut self, tree: &BinnedTree, own_leaves: &[u32], moves: impl Moves) {
        moves.for_each((&mut *self, tree));
        for output in 0..tree.width {
            self.own_values.clear();
            self.own_values.extend(
                own_leaves.iter().map(|&leaf| tree.values[leaf as usize * tree.width + output]),
            );
            for slot in 0..=self.shape.n_slots {
                crate::add_to(
                    &mut self.sums[self.shape.cell(slot, tree.first_output + output, 0)..],
                    &self.own_values,
                );
            }
        }
        for (cell, sum) in self.moved.drain(..) {
            self.sums[cell] = sum;
        }
    }

    fn read(&self, slot: Option<usize>, output: usize, row: usize) -> impl Iterator<Item = f64> {
        self.sums[self.shape.cell(slot.unwrap_or(self.shape.n_slots), output, row)..]
            .iter()
            .copied()
    }
}
