//! Selections: against libhdf5's vectors, against brute force, and on bad input.
#![allow(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    clippy::indexing_slicing,
    clippy::unwrap_used
)]

mod algebra;
mod bad_input;
mod closed_forms;
mod properties;
mod vector;

#[test]
fn agrees_with_libhdf5() {
    let vectors = include_str!("../../../../fixtures/selections.jsonl");
    assert!(vectors.lines().count() > 20);
    for line in vectors.lines() {
        let vector: vector::Vector = serde_json::from_str(line).unwrap();
        vector.check().map_err(|error| format!("{error:#}: {line}")).unwrap();
    }
}
