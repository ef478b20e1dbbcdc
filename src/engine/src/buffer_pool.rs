//! Buffers that tasks borrow, because fresh memory costs a page fault for every 4 kB.

use std::sync::{Mutex, PoisonError};

#[derive(Default)]
pub(crate) struct BufferPool<T>(Mutex<Vec<T>>);

impl<T: Default> BufferPool<T> {
    pub fn with<R>(&self, task: impl FnOnce(&mut T) -> R) -> R {
        let free = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut buffer = free().pop().unwrap_or_default();
        let outcome = task(&mut buffer);
        free().push(buffer);
        outcome
    }
}
