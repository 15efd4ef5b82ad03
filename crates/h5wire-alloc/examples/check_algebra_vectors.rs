//! Checks the algebra of selections against libhdf5's results, given as JSON lines on standard input.
//!
//! `python -m tools.algebra_vectors 1 100 | cargo run -p h5wire-alloc --example check_algebra_vectors`

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use h5wire_alloc::Selection;

#[derive(serde::Deserialize)]
struct Vector {
    dims: Vec<u64>,
    onto_dims: Vec<u64>,
    /// Two selections in `dims`, and one in `onto_dims`.
    operands: [String; 3],
    results: BTreeMap<String, String>,
    start: Vec<u64>,
    count: Vec<u64>,
    touches: bool,
}

fn decode(image: &str) -> Result<Selection> {
    Ok(Selection::decode(&hex::decode(image)?)?.0)
}

fn check(vector: &Vector) -> Result<()> {
    let Vector { dims, onto_dims, operands: [a, b, onto], .. } = vector;
    let (a, b, onto) = (decode(a)?, decode(b)?, decode(onto)?);
    for (name, ours) in [
        ("union", a.union(&b, dims)?),
        ("intersection", a.intersection(&b, dims)?),
        ("difference", a.difference(&b, dims)?),
        ("symmetric_difference", a.symmetric_difference(&b, dims)?),
        ("projection", a.project_intersection(&b, dims, &onto, onto_dims)?),
    ] {
        let theirs = decode(vector.results.get(name).context(name)?)?;
        ensure!(
            ours == *theirs.canonical()?,
            "{name} of {a:?} and {b:?} is {theirs:?}, not {ours:?}"
        );
    }
    ensure!(a.as_view()?.touches(&vector.start, &vector.count)? == vector.touches, "touches");
    Ok(())
}

fn main() -> Result<()> {
    let lines = std::io::stdin().lines().collect::<Result<Vec<_>, _>>()?;
    ensure!(!lines.is_empty(), "no vectors on standard input");
    for line in &lines {
        check(&serde_json::from_str(line)?).with_context(|| line.clone())?;
    }
    println!("the algebra agrees with libhdf5 on {} pairs of selections", lines.len());
    Ok(())
}
