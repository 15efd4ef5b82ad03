//! The wheel beside h5py, hidefix and kerchunk. Each runs tools/bench_python.py in a process of its own.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::race::{ONE_THREAD, Outcome, Track, Who};

struct Worker(Child);

impl Worker {
    fn start(job: &str, library: &str, track: &Track) -> Result<Self> {
        let mut command = Command::new(crate::python());
        command.args(["-m", "tools.bench_python", job]).args(library.split(' ')).arg(&track.path);
        command.current_dir(crate::root()).stdin(Stdio::piped()).stdout(Stdio::piped());
        Ok(Self(command.spawn().context(crate::NO_PYTHON)?))
    }

    /// Sends a line, and takes the number that comes back.
    fn ask(&mut self, question: &str) -> Result<u64> {
        writeln!(self.0.stdin.as_mut().context("no pipe")?, "{question}")?;
        let mut answer = String::new();
        BufReader::new(self.0.stdout.as_mut().context("no pipe")?).read_line(&mut answer)?;
        answer.trim().parse().context("Python gave no answer")
    }
}

impl Drop for Worker {
    /// This closes its input, which ends it.
    fn drop(&mut self) {
        self.0.wait().ok();
    }
}

fn race(track: &Track, job: &str, others: &[(Who, &str)]) -> Result<Vec<Outcome>> {
    let mut race = track.race();
    for &(who, library) in [(Who::H5wire, "h5wire")].iter().chain(others) {
        let mut worker = Worker::start(job, library, track)?;
        let answer = worker.ask("digest").context(library.to_owned())?;
        race.enter_timed(who, answer, move |times| {
            Duration::from_nanos(worker.ask(&times.to_string()).expect("the first run succeeded"))
        })?;
    }
    race.run()
}

const H5PY: (Who, &str) = (Who::Libhdf5, "h5py");
const ALONE: (Who, &str) = (ONE_THREAD, "h5wire --one-thread");

pub fn whole(track: &Track) -> Result<Vec<Outcome>> {
    race(track, "whole", &[(Who::Peer("hidefix"), "hidefix"), H5PY, ALONE])
}

/// hidefix lacks these filters.
pub fn filtered(track: &Track) -> Result<Vec<Outcome>> {
    race(track, "whole", &[H5PY, ALONE])
}

pub fn strings(track: &Track) -> Result<Vec<Outcome>> {
    race(track, "strings", &[H5PY])
}

pub fn walk(track: &Track) -> Result<Vec<Outcome>> {
    race(track, "walk", &[H5PY])
}

pub fn manifest(track: &Track) -> Result<Vec<Outcome>> {
    race(track, "manifest", &[(Who::Peer("kerchunk"), "kerchunk")])
}

/// The program writes JSON to a pipe, and so kerchunk makes JSON too.
pub fn manifest_json(track: &Track) -> Result<Vec<Outcome>> {
    race(track, "manifest_json", &[(Who::Peer("kerchunk"), "kerchunk")])
}
