//! The links of a whole file.
