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
    let program = workspace::program_without_codecs(sh)?;
    let clippy = ["--package", "h5wire-wasm", "--features", "full", "--", "-D", "warnings"];
    WASM.cargo(sh, "clippy")?.args(clippy).run()?;
    let _crate = sh.push_dir(sources());
    tool(sh, "eslint").args(["--max-warnings", "0"]).run()?;
    tool(sh, "prettier").args(["--check", "**/*.{js,ts}"]).run()?;
    // The page imports the package from its folder `h5wire`.
    let types = sh.create_dir(workspace::scratch(sh, "page-types")?.join("h5wire"))?;
    copy_files(sh, &workspace::root().join("target/npm/full"), &types, &["ts"])?;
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
    let full = sh.create_dir(package.join("full"))?;
    compile(sh, &package, "")?;
    compile(sh, &full, "full")?;

    // Both entries are the same JavaScript, each beside its own module.
    let shared = workspace::scratch(sh, "npm-types")?;
    tool(sh, "tsc").arg("--project").arg(&sources).arg("--outDir").arg(&shared).run()?;
    for from in [shared, sources.join("package")] {
        copy_files(sh, &from, &package, &["js", "json", "ts"])?;
        copy_files(sh, &from, &full, &["js", "ts"])?;
        copy_files(sh, &from.join("full"), &full, &["js", "ts"])?;
    }
    let linked = ["docs/validating.md", "docs/findings.md", "docs/remote.md", "docs/page.png"];
    for path in ["LICENSE-APACHE", "LICENSE-MIT"].iter().chain(&linked) {
        sh.copy_file(path, &package)?;
    }
    sh.copy_file("docs/web.md", package.join("README.md"))?;

    let page = assemble_page(sh, &full)?;
    let _package = sh.push_dir(&package);
    cmd!(sh, "npm pkg set").arg(concat!("version=", env!("CARGO_PKG_VERSION"))).run()?;
    println!("the package is in {}, and the page in {}", package.display(), page.display());
    Ok(page)
}

fn assemble_page(sh: &Shell, full: &Path) -> Result<PathBuf> {
    let page = workspace::scratch(sh, "page")?;
    let library = sh.create_dir(page.join("h5wire"))?;
    copy_files(sh, full, &library, &["js", "wasm"])?;
    for unused in ["node.js", "index-node.js", "bundled.js", "index-bundled.js", "embedded.js"] {
        sh.remove_path(library.join(unused))?;
    }
    for folder in ["page", "page/worker"] {
        copy_files(sh, &sources().join(folder), &page, &["html", "css", "js"])?;
    }
    sh.copy_file("fixtures/example.h5", &page)?;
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

/// Leaves a module in `folder`, with its bindings and its copy for bundlers.
fn compile(sh: &Shell, folder: &Path, features: &str) -> Result<()> {
    // One `memory.copy` for each copied value compresses far better than its loads and stores.
    // The other passes that are off here spend code on speed.
    let flags = [
        "--",
        "-Cllvm-args=-max-store-memcpy=1 -enable-pre=false -enable-load-pre=false -disable-lsr",
    ];
    WASM.cargo(sh, "rustc")?
        .args(["--package", "h5wire-wasm", "--profile", "wasm", "--features", features])
        .args(flags)
        .run()?;
    let module = WASM.artifacts("wasm").join("h5wire_wasm.wasm");
    cmd!(sh, "cargo run --package xtask --features bindgen --bin bindgen -- {module} {folder}")
        .run()?;
    sh.remove_path(folder.join("bindings_bg.wasm.d.ts"))?;
    let module = folder.join("bindings_bg.wasm");
    let optimize = |passes: &[&str]| {
        tool(sh, "wasm-opt").args(passes).arg(&module).arg("-o").arg(&module).run()
    };
    // The passes that are skipped save bytes that gzip would have saved more of.
    let skipped = ["merge-similar-functions", "local-cse", "code-folding"];
    let skipped = skipped.map(|pass| format!("--skip-pass={pass}"));
    let passes = ["--zero-filled-memory", "-Oz", "--strip-debug"];
    optimize(&[&skipped.each_ref().map(String::as_str)[..], &passes].concat())?;
    cmd!(sh, "node").arg(sources().join("order.js")).arg(&module).run()?;
    optimize(&["--reorder-functions-by-name", "--strip-debug", "--strip-target-features"])?;
    let (script, embedded) = (sources().join("embed.js"), folder.join("embedded.js"));
    Ok(cmd!(sh, "node {script} {module} {embedded}").run()?)
}

fn copy_files(sh: &Shell, from: &Path, to: &Path, extensions: &[&str]) -> Result<()> {
    for path in sh.read_dir(from)? {
        if extensions.iter().any(|wanted| path.extension() == Some(wanted.as_ref())) {
            sh.copy_file(path, to)?;
        }
    }
    Ok(())
}
