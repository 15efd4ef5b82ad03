//! The mapping block of a virtual dataset.
