//! Statistics that know nothing of models.

pub mod association;
pub mod coded;
pub mod inference;
pub mod spread;
