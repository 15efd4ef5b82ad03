//! Checks selections against libhdf5's answers, given as JSON lines on standard input.
//!
//! `cargo run -p h5wire-alloc --example check_selection_vectors < fixtures/selections.jsonl`
#![allow(clippy::arithmetic_side_effects, clippy::indexing_slicing, clippy::unwrap_used)]

#[path = "../tests/selection/vector.rs"]
mod vector;

use anyhow::{Context, Result, ensure};

fn main() -> Result<()> {
    let mut checked = 0;
    for line in std::io::stdin().lines() {
        let line = line?;
        let vector: vector::Vector = serde_json::from_str(&line)?;
        checked += 1;
        vector.check().with_context(|| format!("vector {checked}: {line}"))?;
    }
    ensure!(checked > 0, "no vectors on standard input");
    println!("{checked} selections agree with libhdf5");
    Ok(())
}
