//! `cargo xtask package`: the release check.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::{wasm, wheel, workspace};

const LIBRARIES: [&str; 7] = [
    "h5wire",
    "h5wire-alloc",
    "h5wire-reader",
    "h5wire-codecs",
    "h5wire-file",
    "h5wire-check",
    "h5wire-fuzzkit",
];
const PROGRAM: &str = "h5wire-cli";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Leaves all that is published in `target/dist`. Each was installed and tested as a user gets it.
pub fn run(sh: &Shell) -> Result<()> {
    let dist = workspace::scratch(sh, "dist")?;
    crates(sh, &dist)?;
    wasm::ci(sh)?;
    cmd!(sh, "npm pack --silent --pack-destination {dist} ./target/npm").run()?;
    wheel::ci(sh)?;
    sh.read_dir("target/wheels")?.iter().try_for_each(|wheel| sh.copy_file(wheel, &dist))?;
    println!("the crates, the npm tarball and the wheel are in {}", dist.display());
    Ok(())
}

/// The npm package and the wheel have steps of their own.
pub fn ci(sh: &Shell) -> Result<()> {
    crates(sh, &workspace::scratch(sh, "ci/crates")?)
}

/// Packages the crates, then installs the program outside the checkout in two ways, and the wheel.
fn crates(sh: &Shell, dist: &Path) -> Result<()> {
    let (root, outside) = (workspace::root(), tempfile::tempdir()?);
    // Cargo takes a package's content as fixed by its version, so no earlier build may be reused.
    let target = outside.path().join("target");
    let _target = sh.push_env("CARGO_TARGET_DIR", &target);
    let _build = sh.push_env("CARGO_BUILD_BUILD_DIR", &target);

    let crates = [&LIBRARIES[..], &[PROGRAM]].concat();
    let selected = crates.iter().flat_map(|name| ["--package", name]);
    cmd!(sh, "cargo package --locked --allow-dirty {selected...}").run()?;

    let _outside = sh.push_dir(outside.path());
    for name in crates {
        let archive = target.join(format!("package/{name}-{VERSION}.crate"));
        sh.copy_file(&archive, dist)?;
        cmd!(sh, "tar -xzf {archive}").run()?;
        for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
            ensure!(sh.path_exists(format!("{name}-{VERSION}/{file}")), "{name} lacks {file}");
        }
    }
    let mut packages = vec![format!("--path={PROGRAM}-{VERSION}")];
    for name in LIBRARIES {
        packages.push(format!("--config=patch.crates-io.{name}.path='{name}-{VERSION}'"));
    }
    install_and_read(sh, "from-packages", &packages)?;

    let url = format!("file://{}", root.display());
    install_and_read(sh, "from-git", &["--locked", "--git", &url, PROGRAM].map(String::from))?;
    wheel::install_from_git(sh, outside.path())
}

fn install_and_read(sh: &Shell, prefix: &str, source: &[String]) -> Result<()> {
    cmd!(sh, "cargo install --debug --root {prefix} {source...}").run()?;
    let h5wire = sh.current_dir().join(prefix).join("bin/h5wire");
    let file = workspace::root().join("fixtures/example.h5");
    let first = cmd!(sh, "{h5wire} read --raw --select 0,0 {file} /run/temperature").output()?;
    ensure!(first.stdout == 295f32.to_le_bytes(), "the installed program read {:?}", first.stdout);
    println!("installed {prefix}, the program reads {}", file.display());
    Ok(())
}
