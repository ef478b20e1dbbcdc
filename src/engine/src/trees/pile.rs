//! A list of row sets, and a fast walk over the rows in them.

use super::row_set::{RowSet, WORDS};
use super::sums::{Moves, Visitor};

/// Whose rows a set holds, and the leaf that it has reached, if it has.
#[derive(Clone, Copy, Default)]
pub(super) struct Tag {
    pub slot: u32,
    pub leaf: u32,
}

/// The vectors have one length, which is beyond `len`.
#[derive(Default)]
pub(super) struct Pile {
    sets: Vec<RowSet>,
    tags: Vec<Tag>,
    /// For each set, a bit for each word that is not zero.
    occupied: Vec<u8>,
    pub len: usize,
}

impl Pile {
    /// Makes room for `more` sets, and gives access to them without checks.
    #[inline(always)]
    pub fn cursor(&mut self, more: usize) -> Cursor {
        if self.sets.len() < self.len + more {
            self.grow(2 * (self.len + more));
        }
        let (sets, tags) = (self.sets.as_mut_ptr(), self.tags.as_mut_ptr());
        Cursor { sets, tags, occupied: self.occupied.as_mut_ptr(), len: self.len }
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.sets.resize(len, RowSet::EMPTY);
        self.tags.resize(len, Tag::default());
        self.occupied.resize(len, 0);
    }

    /// The rows of all sets. `words` is scratch space.
    #[inline(always)]
    pub fn rows<'a>(&'a mut self, words: &'a mut Vec<Word>) -> Rows<'a> {
        self.cursor(8);
        self.occupied[self.len..self.len + 8].fill(0);
        crate::grow(words, self.len * WORDS);
        Rows { pile: self, words }
    }
}

/// Valid until its pile is next used.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    sets: *mut RowSet,
    tags: *mut Tag,
    occupied: *mut u8,
    pub len: usize,
}

impl Cursor {
    /// # Safety
    /// `at` must be within the room that the cursor was given.
    #[inline(always)]
    pub unsafe fn get(&self, at: usize) -> (RowSet, u32) {
        // SAFETY: the pile's vectors all reach that far.
        unsafe { (*self.sets.add(at), (*self.tags.add(at)).slot) }
    }

    /// Appends the set if `keep`, without a branch.
    ///
    /// # Safety
    /// `len` must be within the room that the cursor was given.
    #[inline(always)]
    pub unsafe fn push(&mut self, set: RowSet, tag: Tag, occupied: u8, keep: bool) {
        // SAFETY: the pile's vectors all reach that far.
        unsafe {
            *self.sets.add(self.len) = set;
            *self.tags.add(self.len) = tag;
            *self.occupied.add(self.len) = occupied;
        }
        self.len += usize::from(keep);
    }
}

/// What is left of a word of a set, and its index among all the pile's words.
#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    bits: u64,
    index: usize,
}

pub(super) struct Rows<'a> {
    pile: &'a Pile,
    words: &'a mut [Word],
}

impl Rows<'_> {
    /// Visits the word's first row, and stores the rest at `kept` if there is any.
    ///
    /// # Safety
    /// The word must be one of the pile's, and `kept` below the number of those.
    #[inline(always)]
    unsafe fn take_row(
        &mut self,
        Word { bits, index }: Word,
        kept: &mut usize,
        visitor: &mut impl Visitor,
    ) {
        let rest = bits & bits.wrapping_sub(1);
        // SAFETY: the pile has a tag for each set, and `words` has room for all their words.
        let Tag { slot, leaf } = unsafe {
            *self.words.get_unchecked_mut(*kept) = Word { bits: rest, index };
            *self.pile.tags.get_unchecked(index / WORDS)
        };
        *kept += usize::from(rest != 0);
        visitor.visit(
            slot as usize,
            index % WORDS * 64 + bits.trailing_zeros() as usize,
            leaf as usize,
        );
    }
}

impl Moves for Rows<'_> {
    /// Takes one row from every word in turn. Emptying each word in a loop of its own would cost a
    /// mispredicted branch for every two or three rows.
    #[inline(always)]
    fn for_each(mut self, mut visitor: impl Visitor) {
        let Pile { sets, occupied, len, .. } = self.pile;
        let mut kept = 0;
        for (eight, occupied) in occupied[..len.next_multiple_of(8)].chunks_exact(8).enumerate() {
            let mut occupied = u64::from_le_bytes(crate::lanes(|at| occupied[at]));
            while occupied != 0 {
                let index = 64 * eight + occupied.trailing_zeros() as usize;
                // SAFETY: only sets below `len` are occupied, and each word is kept at most once.
                unsafe {
                    let bits = sets.get_unchecked(index / WORDS).0[index % WORDS];
                    self.take_row(Word { bits, index }, &mut kept, &mut visitor);
                }
                occupied &= occupied - 1;
            }
        }
        while kept > 0 {
            for at in 0..std::mem::take(&mut kept) {
                // SAFETY: the last pass kept these words, and `kept <= at`.
                unsafe { self.take_row(*self.words.get_unchecked(at), &mut kept, &mut visitor) };
            }
        }
    }
}
