//! Holds the libraries' public API against that of the last release.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::workspace;

/// The commit of 0.1.0, and its libraries.
const RELEASE: &str = "7d9b028";
const LIBRARIES: [&str; 5] =
    ["h5wire", "h5wire-alloc", "h5wire-reader", "h5wire-check", "h5wire-fuzzkit"];

const RUSTDOC_JSON: &str = "-Zunstable-options --output-format=json --document-private-items \
                            --document-hidden-items --cap-lints=allow";

pub fn run(sh: &Shell) -> Result<()> {
    let released = workspace::scratch(sh, "semver/source")?;
    let archive = cmd!(sh, "git archive {RELEASE}").output();
    let archive = archive.context("this step needs the history: run `git fetch --unshallow`")?;
    cmd!(sh, "tar --extract --directory {released}").stdin(archive.stdout).run()?;

    let before = document(sh, &released, "released")?;
    let now = document(sh, workspace::root(), "current")?;
    let mut broken = Vec::new();
    for library in LIBRARIES {
        let name = format!("{}.json", library.replace('-', "_"));
        let (before, now) = (before.join(&name), now.join(&name));
        let check = cmd!(sh, "cargo semver-checks --release-type minor")
            .args(["--baseline-rustdoc".as_ref(), before.as_os_str()])
            .args(["--current-rustdoc".as_ref(), now.as_os_str()]);
        if check.run().is_err() {
            broken.push(library);
        }
    }
    ensure!(broken.is_empty(), "cargo-semver-checks is missing, or refuses {}", broken.join(", "));

    // Given the documentation alone, the tool cannot see the manifests.
    let now = features(sh, workspace::root())?;
    for (library, before) in features(sh, &released)? {
        let lost: Vec<_> = before.difference(&now[&library]).collect();
        ensure!(lost.is_empty(), "{library} has lost the features {lost:?}");
    }
    Ok(())
}

/// Gives the folder of the libraries' documentation as JSON. Left to itself, the tool would build
/// the dependencies once for each library and version.
fn document(sh: &Shell, source: &Path, name: &str) -> Result<PathBuf> {
    // Apart from other builds, whose build scripts would run again for RUSTC_BOOTSTRAP.
    let builds = sh.var_os("CARGO_BUILD_BUILD_DIR").map(PathBuf::from);
    let target = builds.unwrap_or(workspace::root().join("target")).join("semver").join(name);
    let packages = LIBRARIES.iter().flat_map(|library| ["--package", library]);
    cmd!(sh, "cargo doc --quiet --locked --lib --no-deps --all-features {packages...}")
        .args(["--manifest-path".as_ref(), source.join("Cargo.toml").as_os_str()])
        .args(["--target-dir".as_ref(), target.as_os_str()])
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .envs([("RUSTC_BOOTSTRAP", "1"), ("RUSTDOCFLAGS", RUSTDOC_JSON)])
        .run()?;
    Ok(target.join("doc"))
}

fn features(sh: &Shell, source: &Path) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let manifest = source.join("Cargo.toml");
    let metadata =
        cmd!(sh, "cargo metadata --no-deps --format-version 1 --manifest-path {manifest}");
    let metadata: Value = serde_json::from_str(&metadata.read()?)?;
    let of_library = |package: &Value| {
        let name = package["name"].as_str().filter(|name| LIBRARIES.contains(name))?;
        Some((name.to_owned(), package["features"].as_object()?.keys().cloned().collect()))
    };
    Ok(metadata["packages"].as_array().into_iter().flatten().filter_map(of_library).collect())
}
