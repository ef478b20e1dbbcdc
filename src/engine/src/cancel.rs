//! Cooperative cancellation.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// A flag that one thread raises and long computations poll.
#[derive(Debug, Default)]
pub struct Cancel(AtomicBool);

impl Cancel {
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }
}
