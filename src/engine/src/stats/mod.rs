//! Statistics that know nothing of models.

pub mod agreement;
pub mod association;
pub mod coded;
pub mod inference;
pub mod spread;
