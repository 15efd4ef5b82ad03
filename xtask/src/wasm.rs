//! `cargo xtask wasm`: the npm package and the validator page.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use crate::cross::WASM;
use crate::workspace;

#[derive(clap::Args)]
pub struct Args {
    /// Then serve the page on 127.0.0.1
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "8080")]
    serve: Option<u16>,
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let page = build(sh)?;
    let Some(port) = args.serve.map(|port| port.to_string()) else { return Ok(()) };
    Ok(tool(sh, "sirv").arg(page).args(["--dev", "--host", "127.0.0.1", "--port", &port]).run()?)
}

pub fn ci(sh: &Shell) -> Result<()> {
    build(sh)?;
    // The allocator and the panic handler exist only on this target.
    WASM.cargo(sh, "clippy")?.args(["--package", "h5wire-wasm", "--", "-D", "warnings"]).run()?;
    let program = workspace::program(sh)?;
    let _crate = sh.push_dir(sources());
    tool(sh, "eslint").args(["--max-warnings", "0"]).run()?;
    tool(sh, "prettier").args(["--check", "**/*.{js,ts}"]).run()?;
    for project in [".", "page", "page/worker"] {
        tool(sh, "tsc").args(["--noEmit", "--project", project]).run()?;
    }
    let tests = sh.read_dir("tests")?.into_iter();
    let tests = tests.filter(|path| path.to_string_lossy().ends_with(".test.js"));
    let node = cmd!(sh, "node --test --test-reporter spec {tests...}");
    Ok(node.env("H5WIRE_PROGRAM", program).run()?)
}

fn sources() -> PathBuf {
    workspace::root().join("crates/h5wire-wasm")
}

fn tool<'a>(sh: &'a Shell, name: &str) -> Cmd<'a> {
    sh.cmd(sources().join("node_modules/.bin").join(name))
}

/// Leaves the package in `target/npm`, and returns the folder of the page.
fn build(sh: &Shell) -> Result<PathBuf> {
    let sources = sources();
    install_tools(sh, &sources)?;
    let package = workspace::scratch(sh, "npm")?;
    compile(sh, &package)?;
    copy_files(sh, &sources.join("package"), &package, &["js", "json", "ts"])?;

    let page = workspace::scratch(sh, "page")?;
    copy_files(sh, &package, &page, &["js", "wasm"])?;
    sh.remove_path(page.join("node.js"))?;
    for folder in ["page", "page/worker"] {
        copy_files(sh, &sources.join(folder), &page, &["html", "css", "js"])?;
    }

    tool(sh, "tsc").arg("--project").arg(&sources).arg("--outDir").arg(&package).run()?;
    let linked = ["docs/validating.md", "docs/findings.md", "docs/page.png"];
    for path in ["LICENSE-APACHE", "LICENSE-MIT"].iter().chain(&linked) {
        sh.copy_file(path, &package)?;
    }
    sh.copy_file("docs/web.md", package.join("README.md"))?;
    let _package = sh.push_dir(&package);
    cmd!(sh, "npm pkg set").arg(concat!("version=", env!("CARGO_PKG_VERSION"))).run()?;
    println!("the package is in {}, and the page in {}", package.display(), page.display());
    Ok(page)
}

/// Runs `npm ci`, unless that was done for this lock file.
fn install_tools(sh: &Shell, sources: &Path) -> Result<()> {
    let _crate = sh.push_dir(sources);
    let (lock, installed) = (sh.read_file("package-lock.json")?, "node_modules/.installed");
    if sh.read_file(installed).ok().as_ref() != Some(&lock) {
        let install = cmd!(sh, "npm ci --no-audit --no-fund --ignore-scripts").run();
        install.context("the build needs Node.js 20 or later, with npm")?;
        sh.write_file(installed, lock)?;
    }
    Ok(())
}

fn compile(sh: &Shell, package: &Path) -> Result<()> {
    // One `memory.copy` for each copied value compresses far better than its loads and stores.
    // The other passes that are off here spend code on speed.
    let flags = [
        "--",
        "-Cllvm-args=-max-store-memcpy=1 -enable-pre=false -enable-load-pre=false -disable-lsr",
    ];
    WASM.cargo(sh, "rustc")?
        .args(["--package", "h5wire-wasm", "--profile", "wasm"])
        .args(flags)
        .run()?;
    let module = WASM.artifacts("wasm").join("h5wire_wasm.wasm");
    cmd!(sh, "cargo run --package xtask --features bindgen --bin bindgen -- {module} {package}")
        .run()?;
    sh.remove_path(package.join("bindings_bg.wasm.d.ts"))?;
    let module = package.join("bindings_bg.wasm");
    let passes = ["-Oz", "--strip-debug", "--strip-target-features"];
    Ok(tool(sh, "wasm-opt").args(passes).arg(&module).arg("-o").arg(&module).run()?)
}

fn copy_files(sh: &Shell, from: &Path, to: &Path, extensions: &[&str]) -> Result<()> {
    for path in sh.read_dir(from)? {
        if extensions.iter().any(|wanted| path.extension() == Some(wanted.as_ref())) {
            sh.copy_file(path, to)?;
        }
    }
    Ok(())
}
