//! Datatypes as text.
