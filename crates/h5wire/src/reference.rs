//! References to objects, regions and attributes.
