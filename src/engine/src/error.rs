//! Everything that can go wrong in the engine.

/// A fault in the input, or a run that was asked to stop.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The model contradicts itself. Its own package might crash or hang on it.
    #[error("{0}")]
    Corrupt(&'static str),
    /// The model is sound, but uses something that cannot be reproduced exactly.
    #[error("{0}")]
    Unreadable(String),
    /// The input breaks a precondition.
    #[error("{0}")]
    Invalid(String),
    /// `group` is the permuted group, or `None` for the rows as given.
    #[error("a prediction is missing")]
    MissingPrediction { group: Option<usize> },
    #[error("the loss needs {needs}")]
    OutOfRange { group: Option<usize>, value: f64, needs: &'static str },
    #[error("the system would not give {} MB more", bytes.div_ceil(1 << 20))]
    OutOfMemory { bytes: usize },
    /// `reason` is the system's.
    #[error("{reason}")]
    NoThreads { count: usize, reason: String },
    #[error("interrupted")]
    Cancelled,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn unreadable(reason: impl Into<String>) -> Self {
        Self::Unreadable(reason.into())
    }
}

/// Fails with [`Error::Corrupt`] unless `holds`.
pub(crate) fn sound_if(holds: bool, fault: &'static str) -> Result<()> {
    holds.then_some(()).ok_or(Error::Corrupt(fault))
}

/// Fails with [`Error::Unreadable`] unless `holds`.
pub(crate) fn readable_if(holds: bool, reason: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| Error::unreadable(reason))
}

/// Fails with [`Error::Invalid`] unless `holds`.
pub(crate) fn valid_if(holds: bool, reason: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| Error::Invalid(reason.into()))
}
