//! Dataspace selections.
