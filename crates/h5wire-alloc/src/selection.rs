//! Owned selections.
