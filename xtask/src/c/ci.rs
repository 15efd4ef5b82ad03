//! The checks of the C library: on this machine, on a Cortex-M4, and for kernels.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::{ARCHIVE, CRATE, HEADER, WARNINGS, build, build_for, header, host_target_dir};
use crate::cross::{self, CORTEX_M4, Target};
use crate::firmware::{Case, cases};
use crate::workspace;

const X86_64: Target = Target::bare("x86_64-unknown-none");
/// It has no compare-and-swap, which gives the page cache another lock.
const RISCV32: Target = Target::bare("riscv32imc-unknown-none-elf");

/// The most stack that any call may take, as docs/c.md promises.
const CORTEX_M4_STACK: u64 = 11 << 10;
const X86_64_STACK: u64 = 13 << 10;

/// libhdf5's own but SZIP, then LZO, LZF, LZ4 and the three quantizers.
const FILTERS: [u64; 11] = [1, 2, 3, 5, 6, 305, 32000, 32004, 32022, 32023, 32032];
/// Cache images and filtered heaps need an allocator, so the library refuses these files' datasets.
const OVERLAID: [&str; 2] = ["fixtures/codecs/cache_image.h5", "fixtures/codecs/filtered_heaps.h5"];
const UNSUPPORTED: i32 = 4;
/// All that the library may ask of the program that links it.
const IMPORTS: [&str; 6] = ["bcmp", "memcmp", "memcpy", "memmove", "memset", "strlen"];
const QEMU: &str = "-machine mps2-an386 -display none -monitor none -serial none -nic none";

/// Relative, since newlib takes a command line of only 255 bytes.
fn fixtures(sh: &Shell) -> Result<Vec<PathBuf>> {
    let files = [sh.read_dir("fixtures")?, sh.read_dir("fixtures/codecs")?].concat().into_iter();
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "h5"));
    files.map(|file| Ok(file.strip_prefix(workspace::root())?.to_owned())).collect()
}

/// Holds `digest` against h5py on every dataset of `files` whose filters the library has.
fn digests<'a>(sh: &Shell, files: &[PathBuf], digest: impl Fn(&Case) -> Cmd<'a>) -> Result<()> {
    let mut count = 0;
    for file in files {
        let readable = |case: &Case| case.filters.iter().all(|id| FILTERS.contains(id));
        for case in cases(sh, file)?.into_iter().filter(readable) {
            if OVERLAID.iter().any(|name| file.ends_with(name)) {
                let status = digest(&case).ignore_status().output()?.status;
                ensure!(status.code() == Some(UNSUPPORTED), "{file:?}: {status}");
                continue;
            }
            let (crc32, name) = (digest(&case).read()?, format!("{} of {file:?}", case.path));
            ensure!(crc32 == case.crc32.to_string(), "{name}: the CRC-32 differs from h5py's");
            count += 1;
        }
    }
    ensure!(count > 0, "no dataset was digested");
    println!("{count} datasets have h5py's CRC-32");
    Ok(())
}

/// Builds the project that uses the CMake file, and gives its folder.
fn cmake(sh: &Shell, name: &str, settings: &[String]) -> Result<PathBuf> {
    let folder = workspace::scratch(sh, &format!("ci/c/{name}"))?;
    cmd!(sh, "cmake --log-level=WARNING -S {CRATE}/tests/project -B {folder} {settings...}")
        .run()?;
    cmd!(sh, "cmake --build {folder}").run()?;
    Ok(folder)
}

/// Prints the deepest stack of each function, from the lines of `walk --stack`.
fn check_stack(target: Target, lines: &str, budget: u64) -> Result<()> {
    let mut deepest = std::collections::BTreeMap::new();
    for line in lines.lines() {
        let (function, depth) = line.split_once(' ').context("expected a name and a depth")?;
        let entry = deepest.entry(function).or_insert(0);
        *entry = depth.parse::<u64>()?.max(*entry);
    }
    println!("bytes of stack on {}: {deepest:#?}", target.triple);
    let most = *deepest.values().max().context("no function was measured")?;
    ensure!(most <= budget, "the budget is {budget} bytes of stack");
    Ok(())
}

fn on_host(sh: &Shell, files: &[PathBuf]) -> Result<()> {
    let digest = build(sh)?.join("digest");
    let sparse = workspace::scratch(sh, "ci/c/sparse")?.join("sparse.h5");
    cmd!(sh, "python3 -m tools.sparse_file {sparse}").run()?;
    let all = [files, std::slice::from_ref(&sparse)].concat();
    digests(sh, &all, |Case { file, path, .. }| cmd!(sh, "{digest} {file} {path}"))?;
    sh.remove_path(sparse)?;

    let target = format!("-DH5WIRE_CARGO_TARGET_DIR={}", host_target_dir().display());
    let folder = cmake(sh, "host", &[target, "-DCMAKE_BUILD_TYPE=RelWithDebInfo".to_owned()])?;
    let known = format!("--suppressions={CRATE}/tests/project/valgrind.supp");
    let valgrind = || cmd!(sh, "valgrind --quiet --error-exitcode=9 --leak-check=full {known}");
    valgrind().arg(folder.join("walk")).args(files).quiet().run()?;
    digests(sh, &["fixtures/example.h5".into()], |case| {
        valgrind().arg(folder.join("h5wire/digest")).arg(&case.file).arg(&case.path)
    })
}

/// Links some of the library's functions with nothing else, and prints what they take.
fn print_flash(sh: &Shell, folder: &Path) -> Result<()> {
    let library = CORTEX_M4.artifacts("c").join(ARCHIVE);
    for (name, last) in [("raw", "h5wire_read"), ("numbers", "h5wire_read_numbers")] {
        let (image, roots) = (folder.join(name), ["h5wire_find", "h5wire_dataset_info", last]);
        let roots = roots.map(|function| format!("--undefined={function}"));
        let link = cmd!(sh, "arm-none-eabi-ld --gc-sections -z noexecstack --entry=h5wire_open");
        link.args(roots).arg(&library).arg("-o").arg(&image).quiet().run()?;
        cmd!(sh, "arm-none-eabi-size {image}").quiet().run()?;
    }
    Ok(())
}

fn on_cortex_m(sh: &Shell, files: &[PathBuf]) -> Result<()> {
    let build_std = CORTEX_M4.build_std(sh)?;
    let _unstable = build_std.is_some().then(|| sh.push_env("RUSTC_BOOTSTRAP", "1"));
    let settings = [
        format!("--toolchain={}/{CRATE}/tests/project/cortex_m.cmake", sh.current_dir().display()),
        format!("-DH5WIRE_CARGO_TARGET_DIR={}", cross::target_dir().display()),
        format!("-DH5WIRE_CARGO_FLAGS={}", build_std.unwrap_or_default()),
        "-DCMAKE_BUILD_TYPE=MinSizeRel".to_owned(),
    ];
    let folder = cmake(sh, "cortex-m4", &settings)?;
    let (digest, walk) = (folder.join("h5wire/digest"), folder.join("walk"));
    print_flash(sh, &folder)?;

    let emulate = |image: &Path, arguments: String| {
        let host = format!("enable=on,target=native,arg=program {}", arguments.replace(',', ",,"));
        cmd!(sh, "qemu-system-arm -semihosting-config {host} -kernel {image}").args(QEMU.split(' '))
    };
    digests(sh, &["fixtures/example.h5".into(), "fixtures/filters_v2.h5".into()], |case| {
        emulate(&digest, format!("{} \"{}\"", case.file.display(), case.path))
    })?;
    let mut lines = String::new();
    for some in files.chunks(5) {
        let names: Vec<_> = some.iter().map(|file| file.to_string_lossy()).collect();
        lines += &(emulate(&walk, format!("--stack {}", names.join(" "))).read()? + "\n");
    }
    check_stack(CORTEX_M4, &lines, CORTEX_M4_STACK)
}

pub fn ci(sh: &Shell) -> Result<()> {
    ensure!(
        sh.read_file(HEADER)? == header(sh)?,
        "{HEADER} is stale: run `cargo xtask c --header`"
    );
    cmd!(sh, "c++ -fsyntax-only -Wall -Wextra -Wpedantic -Werror -x c++ {HEADER}").run()?;
    let files = fixtures(sh)?;
    on_host(sh, &files)?;
    on_cortex_m(sh, &files)
}

/// The library's own object file has no writable data, and calls nothing but `IMPORTS` and the
/// compiler's helpers, which the archive holds.
fn check_symbols(sh: &Shell, library: &Path) -> Result<()> {
    let symbols = cmd!(sh, "nm --print-file-name {library}").ignore_stderr().read()?;
    let own: Vec<_> = symbols.lines().filter(|line| line.contains(":h5wire_c-")).collect();
    ensure!(own.iter().any(|line| line.ends_with(" T h5wire_open")), "h5wire_open is missing");
    for line in own {
        let mut words = line.split_whitespace().rev();
        let (name, kind) = words.next().zip(words.next()).context("expected a symbol")?;
        let is_allowed = match kind {
            "U" => IMPORTS.contains(&name) || name.starts_with("__") && !name.contains("rust"),
            "T" => name.starts_with("h5wire_"),
            // Tables of pointers, which only the loader writes.
            "d" => name.starts_with(".L") || name.starts_with("anon."),
            _ => !"bBCDgGsS".contains(kind),
        };
        ensure!(is_allowed, "the library must not have this symbol: {line}");
    }
    Ok(())
}

/// The C library is built from the core and the reader, so this builds all three.
pub fn kernels(sh: &Shell) -> Result<()> {
    check_symbols(sh, &build_for(sh, RISCV32)?.join("libh5wire.a"))?;
    let folder = build_for(sh, X86_64)?;
    let library = folder.join("libh5wire.a");
    check_symbols(sh, &library)?;
    if cfg!(all(target_arch = "x86_64", target_os = "linux")) {
        // No float crosses the interface, so a kernel's code runs in a process too.
        let (walk, source) = (folder.join("walk"), format!("{CRATE}/tests/project/walk.c"));
        let link = "-Wl,-z,now";
        cmd!(sh, "cc -O2 {WARNINGS...} {link} -I {folder} -o {walk} {source} {library}").run()?;
        let lines = cmd!(sh, "{walk} --stack").args(fixtures(sh)?).read()?;
        check_stack(X86_64, &lines, X86_64_STACK)?;
    }
    Ok(())
}
