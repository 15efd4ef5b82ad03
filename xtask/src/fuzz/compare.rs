//! `cargo xtask fuzz --compare`: the structure-aware mutator against plain bytes.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::{Args, PLAIN, Target, in_name_order};

const RUNS: u32 = 3;

/// Both mutators are in one program, so they count the same edges.
pub(super) fn run(
    sh: &Shell,
    target: Target,
    programs: &Path,
    seeds: &Path,
    args: &Args,
) -> Result<()> {
    let (name, (seed_folder, max_len)) = (target.name(), target.inputs());
    let artifacts = sh.create_dir(format!("fuzz/artifacts/{name}"))?;
    let (program, seeds) = (programs.join(&name), in_name_order(sh, &seeds.join(seed_folder))?);
    let mut totals = [0, 0];
    for seed in 1..=RUNS {
        for (is_plain, total) in [false, true].into_iter().zip(&mut totals) {
            let options = [
                format!("-seed={seed}"),
                format!("-max_len={max_len}"),
                format!("-artifact_prefix={}/", artifacts.display()),
            ];
            // libFuzzer's own limit is of wall-clock time, which a busy machine would skew.
            let limited = format!("ulimit -t {} && exec \"$@\"", args.seconds);
            let fuzzer = cmd!(sh, "sh -c {limited} sh {program} {options...} {seeds}");
            let done = fuzzer.envs(is_plain.then_some(PLAIN)).ignore_status().output()?;
            let log = String::from_utf8_lossy(&done.stderr);
            let mut lines = log.lines().filter_map(progress);
            let (first, last) =
                (log.lines().find(|line| line.contains("INITED")), lines.next_back());
            ensure!(done.status.code().is_none(), "{name}: {}\n{log}", done.status);
            let ((_, before), (inputs, after)) =
                first.and_then(progress).zip(last).context("the seeds alone took longer")?;
            let mutator = if is_plain { "plain bytes" } else { "structure-aware" };
            println!("{name}, {mutator}: {inputs} inputs, {before} + {} edges", after - before);
            *total += after - before;
        }
    }
    let [aware, plain] = totals.map(f64::from);
    println!("{name}: {:.2} times the new edges of plain bytes", aware / plain);
    Ok(())
}

/// The inputs and the edges so far, from a line such as `#250 NEW cov: 4211 ft: ...`.
fn progress(line: &str) -> Option<(u32, u32)> {
    let number = |text: &str| text.split_whitespace().next()?.parse().ok();
    number(line.strip_prefix('#')?).zip(number(line.split_once(" cov: ")?.1))
}
