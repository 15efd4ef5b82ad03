//! The results as Markdown.

use crate::LARGE;
use crate::jobs::Job;
use crate::race::{Memory, Outcome, Who};

/// How many times longer a job may take on an input of `LARGE` times the size.
const GROWTH_LIMIT: f64 = 20.0;

pub struct Row<'a> {
    pub job: &'a Job,
    pub scale: u32,
    pub results: Vec<Outcome>,
}

impl Row<'_> {
    fn fastest(&self, among: impl Fn(Who) -> bool) -> Option<&Outcome> {
        let results = self.results.iter().filter(|outcome| among(outcome.who));
        results.min_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }

    fn ours(&self) -> &Outcome {
        self.fastest(|who| who == Who::H5wire).expect("h5wire runs every job")
    }

    fn peer(&self) -> Option<&Outcome> {
        self.fastest(|who| matches!(who, Who::Peer(_)))
    }

    fn libhdf5(&self) -> Option<&Outcome> {
        self.fastest(|who| who == Who::Libhdf5)
    }

    fn ratio(&self, other: Option<&Outcome>, target: Option<f64>) -> String {
        let Some(ratio) = other.map(|other| other.seconds / self.ours().seconds) else {
            return String::new();
        };
        match target {
            Some(target) => format!("{} ({target}x{})", times(ratio), missed(ratio < target)),
            None => times(ratio),
        }
    }

    fn speeds(&self) -> Vec<String> {
        vec![
            self.job.title.to_owned(),
            time(self.ours()),
            self.peer().map(named_time).unwrap_or_default(),
            self.ratio(self.peer(), self.job.over_peers),
            self.libhdf5().map(time).unwrap_or_default(),
            self.ratio(self.libhdf5(), self.job.over_libhdf5),
        ]
    }

    fn details(&self) -> Vec<String> {
        let shown = [Some(self.ours()), self.peer(), self.libhdf5()].map(|o| o.map(|o| o.who));
        let others = self.results.iter().filter(|outcome| !shown.contains(&Some(outcome.who)));
        vec![
            format!("{}{}", self.job.title, if self.scale == 1 { "" } else { ", tenfold" }),
            memory(self.ours()),
            self.peer().or(self.libhdf5()).map(memory).unwrap_or_default(),
            others.map(named_time).collect::<Vec<_>>().join("; "),
        ]
    }
}

fn missed(is_missed: bool) -> &'static str {
    if is_missed { ", **missed**" } else { "" }
}

fn times(ratio: f64) -> String {
    format!("{ratio:.*}x", if ratio < 10.0 { 2 } else { 0 })
}

/// Three digits, in units that each are a thousand of the one before.
fn scaled(value: f64, units: [&str; 4]) -> String {
    let step = ((value.log10() / 3.0) as usize).min(units.len() - 1);
    let value = value / 1e3f64.powi(step as i32);
    format!("{value:.*} {}", 2usize.saturating_sub(value.log10() as usize), units[step])
}

fn time(outcome: &Outcome) -> String {
    scaled(outcome.seconds * 1e9, ["ns", "µs", "ms", "s"])
}

fn named_time(outcome: &Outcome) -> String {
    format!("{} {}", outcome.who.name(), time(outcome))
}

fn memory(outcome: &Outcome) -> String {
    let size = |bytes| scaled(bytes, ["B", "kB", "MB", "GB"]);
    match outcome.memory {
        Memory::Heap(heap) if heap.count == 0 => "0".to_owned(),
        Memory::Heap(heap) => format!("{}; {}", heap.count, size(heap.peak_bytes as f64)),
        Memory::Resident(kib) => format!("{} resident", size(kib as f64 * 1024.0)),
        Memory::Unknown => String::new(),
    }
}

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let body: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {} |\n|{}\n{body}\n", headings.join(" | "), "---|".repeat(headings.len()))
}

pub fn markdown(rows: &[Row]) -> String {
    let at = |scale| rows.iter().filter(move |row| row.scale == scale);
    let speeds =
        ["Job", "h5wire", "Fastest peer", "Ratio (target)", "libhdf5 or h5py", "Ratio (target)"];
    let mut text = table(&speeds, at(1).map(Row::speeds));

    if at(LARGE).next().is_some() {
        let small = at(1).filter(|row| row.job.input.scales);
        let grown = small.zip(at(LARGE)).map(|(small, large)| {
            let growth = large.ours().seconds / small.ours().seconds;
            let growth = format!("{}{}", times(growth), missed(growth > GROWTH_LIMIT));
            [large.speeds(), vec![growth]].concat()
        });
        text += "At ten times the size:\n\n";
        text += &table(&[&speeds[..], &["h5wire's growth"]].concat(), grown);
    }

    let details = ["Job", "h5wire", "Fastest peer, or `h5ls`", "Other contenders' times"];
    text += "Allocations and peak memory of one run:\n\n";
    text + &table(&details, rows.iter().map(Row::details))
}
