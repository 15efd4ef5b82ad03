//! `h5wire ls --recursive` against `h5ls -r`, as whole processes.

use std::ffi::OsStr;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::race::{Outcome, Race, Track, Who};

fn enter<'a>(race: &mut Race<'a>, who: Who, mut command: Command) -> Result<()> {
    let work = move || command.output().with_context(|| format!("could not run {command:?}"));
    race.enter_with(who, work, |output| {
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let listing = String::from_utf8(output.stdout)?;
        Ok(listing.lines().filter(|line| line.contains("/dataset")).count() as u64)
    })
}

pub fn list(track: &Track) -> Result<Vec<Outcome>> {
    let command = |program: &OsStr, arguments: &[&str]| {
        let mut command = Command::new(program);
        command.args(arguments).arg(&track.path);
        command
    };
    let h5wire = crate::root().join("target/release/h5wire");
    let mut race = track.race();
    enter(&mut race, Who::H5wire, command(h5wire.as_ref(), &["ls", "--recursive"]))?;
    if track.libhdf5.is_some() {
        enter(&mut race, Who::Libhdf5, command("h5ls".as_ref(), &["-r"]))?;
    }
    race.run()
}
