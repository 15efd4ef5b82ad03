//! `h5wire ls --recursive` against `h5ls -r`, as whole processes.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::race::{Memory, Outcome, Track, Who};

fn listing(track: &Track, who: Who) -> Command {
    let (program, arguments): (_, &[&str]) = match who {
        Who::H5wire => (crate::root().join("target/release/h5wire"), &["ls", "--recursive"]),
        _ => ("h5ls".into(), &["-r"]),
    };
    let mut command = Command::new(program);
    command.args(arguments).arg(&track.path);
    command
}

/// Asks GNU time, since a child of this large process would inherit its peak.
fn peak_kib(command: &Command) -> Option<u64> {
    let mut timed = Command::new("time");
    timed.arg("--format=%M").arg(command.get_program()).args(command.get_args());
    String::from_utf8(timed.stdout(Stdio::null()).output().ok()?.stderr).ok()?.trim().parse().ok()
}

pub fn list(track: &Track) -> Result<Vec<Outcome>> {
    let mut race = track.race();
    for who in [Who::H5wire].into_iter().chain(track.libhdf5.map(|_| Who::Libhdf5)) {
        let mut command = listing(track, who);
        let work = move || command.output().with_context(|| format!("could not run {command:?}"));
        race.enter_with(who, work, |output| {
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let listing = String::from_utf8(output.stdout)?;
            Ok(listing.lines().filter(|line| line.contains("/dataset")).count() as u64)
        })?;
    }
    let mut outcomes = race.run()?;
    for outcome in &mut outcomes {
        let peak = peak_kib(&listing(track, outcome.who));
        outcome.memory = peak.map_or(Memory::Unknown, Memory::Resident);
    }
    Ok(outcomes)
}
