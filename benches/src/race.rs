//! Checks that contenders agree, and times them in turn.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use criterion::{Criterion, SamplingMode};

use crate::allocations::{self, Allocations};
use crate::libhdf5::Libhdf5;

/// Criterion runs a job at least eleven times. One that is slower than this runs once a round.
const SLOWEST_SAMPLED: Duration = Duration::from_millis(60);
/// A job that is slower than this runs in the first round only.
const SLOWEST_REPEATED: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub enum Who {
    H5wire,
    Peer(&'static str),
    Libhdf5,
    /// Shown for scale, and part of no ratio.
    Aside(&'static str),
}

pub const ONE_THREAD: Who = Who::Aside("h5wire on one thread");
pub const RUST_HDF5: Who = Who::Peer("rust-hdf5");
pub const RUSTYHDF5: Who = Who::Peer("rustyhdf5");
pub const HDF5_PURE: Who = Who::Peer("hdf5-pure");
pub const HDF5_READER: Who = Who::Peer("hdf5-reader");

impl Who {
    pub fn name(self) -> &'static str {
        match self {
            Self::H5wire => "h5wire",
            Self::Libhdf5 => "libhdf5",
            Self::Peer(name) | Self::Aside(name) => name,
        }
    }
}

pub struct Outcome {
    pub who: Who,
    /// The lowest time of one run.
    pub seconds: f64,
    pub memory: Memory,
}

pub enum Memory {
    Heap(Allocations),
    /// The peak resident size of a whole process, in KiB.
    Resident(u64),
    /// libhdf5 and Python do not use this allocator.
    Unknown,
}

#[derive(Clone, Copy)]
pub enum Mode {
    Compare { rounds: u32 },
    Profile { times: u64 },
}

/// What one job runs on.
pub struct Track<'a> {
    pub title: String,
    pub mode: Mode,
    pub path: PathBuf,
    /// The content of the file at `path`.
    pub image: Vec<u8>,
    pub libhdf5: Option<&'a Libhdf5>,
}

impl Track<'_> {
    pub fn race(&self) -> Race<'_> {
        Race { track: self, answer: None, contenders: Vec::new() }
    }
}

struct Contender<'a> {
    outcome: Outcome,
    /// Times a number of runs. The loop is inside, so a run pays for no dynamic call.
    repeat: Box<dyn FnMut(u64) -> Duration + 'a>,
}

pub struct Race<'a> {
    track: &'a Track<'a>,
    answer: Option<u64>,
    contenders: Vec<Contender<'a>>,
}

impl<'a> Race<'a> {
    /// Enters work that returns a digest of all that it read.
    pub fn enter(&mut self, who: Who, work: impl FnMut() -> Result<u64> + 'a) -> Result<()> {
        self.enter_with(who, work, Ok)
    }

    /// Enters work whose output is digested off the clock. Every digest in a race must be equal.
    pub fn enter_with<T>(
        &mut self,
        who: Who,
        mut work: impl FnMut() -> Result<T> + 'a,
        digest: impl FnOnce(T) -> Result<u64>,
    ) -> Result<()> {
        if matches!(self.track.mode, Mode::Profile { .. }) && who != Who::H5wire {
            return Ok(());
        }
        let start = Instant::now();
        let (output, allocations) = allocations::measure(&mut work);
        let seconds = start.elapsed().as_secs_f64();
        let memory = if who == Who::Libhdf5 { Memory::Unknown } else { Memory::Heap(allocations) };
        let outcome = Outcome { who, seconds, memory };
        self.check(who, output.and_then(digest).context(who.name())?)?;

        let repeat = Box::new(move |times| {
            let start = Instant::now();
            for _ in 0..times {
                black_box(work().expect("the first run succeeded"));
            }
            start.elapsed()
        });
        self.contenders.push(Contender { outcome, repeat });
        Ok(())
    }

    /// Enters work that another process does and times.
    pub fn enter_timed(
        &mut self,
        who: Who,
        answer: u64,
        mut repeat: impl FnMut(u64) -> Duration + 'a,
    ) -> Result<()> {
        self.check(who, answer)?;
        let outcome = Outcome { who, seconds: repeat(1).as_secs_f64(), memory: Memory::Unknown };
        self.contenders.push(Contender { outcome, repeat: Box::new(repeat) });
        Ok(())
    }

    fn check(&mut self, who: Who, answer: u64) -> Result<()> {
        let agreed = *self.answer.get_or_insert(answer);
        ensure!(answer == agreed, "{} answers {answer}, and those before it {agreed}", who.name());
        Ok(())
    }

    pub fn run(mut self) -> Result<Vec<Outcome>> {
        match self.track.mode {
            Mode::Profile { times } => {
                for contender in &mut self.contenders {
                    let each = contender.sample(times).div_f64(times as f64);
                    println!("{}: {each:.1?}", self.track.title);
                }
            }
            Mode::Compare { rounds } => (1..=rounds).for_each(|round| self.round(round)),
        }
        Ok(self.contenders.into_iter().map(|contender| contender.outcome).collect())
    }

    fn round(&mut self, round: u32) {
        let mut criterion = Criterion::default()
            .output_directory(&crate::output_folder().join("criterion"))
            .warm_up_time(Duration::from_millis(30))
            .nresamples(1001);
        let mut group = criterion.benchmark_group(format!("{}, round {round}", self.track.title));
        group.sampling_mode(SamplingMode::Flat).sample_size(10);
        for contender in &mut self.contenders {
            let one_run = Duration::from_secs_f64(contender.outcome.seconds);
            if one_run > SLOWEST_SAMPLED {
                if round == 1 || one_run <= SLOWEST_REPEATED {
                    contender.sample(1);
                }
                continue;
            }
            group.measurement_time(Duration::from_millis(200).max(one_run * 15));
            group.bench_function(contender.outcome.who.name(), |bencher| {
                bencher.iter_custom(|times| contender.sample(times));
            });
        }
        group.finish();
    }
}

impl Contender<'_> {
    fn sample(&mut self, times: u64) -> Duration {
        let elapsed = (self.repeat)(times);
        self.outcome.seconds = self.outcome.seconds.min(elapsed.as_secs_f64() / times as f64);
        elapsed
    }
}
