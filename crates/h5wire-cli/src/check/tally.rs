//! The summary of many checks.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use h5wire_check::Report;
use serde::Serialize;

use super::summary::verdict_name;
use crate::text::counted;

/// What the summary needs of one file.
pub struct Mark {
    verdict: &'static str,
    codes: BTreeSet<&'static str>,
}

impl Mark {
    pub const UNREADABLE: Self = Self { verdict: "unreadable", codes: BTreeSet::new() };

    pub fn of(report: &Report) -> Self {
        Self {
            verdict: verdict_name(report.verdict),
            codes: report.findings.iter().map(|it| it.code).collect(),
        }
    }
}

#[derive(Default, Serialize)]
pub struct Tally {
    pub files: u64,
    /// The other files in the folders.
    pub skipped: u64,
    /// How many files have each verdict, and each finding.
    verdicts: BTreeMap<&'static str, u64>,
    codes: BTreeMap<&'static str, u64>,
}

impl Tally {
    pub fn add(&mut self, mark: Mark) {
        self.files += 1;
        *self.verdicts.entry(mark.verdict).or_default() += 1;
        mark.codes.into_iter().for_each(|code| *self.codes.entry(code).or_default() += 1);
    }

    pub fn print(&self, out: &mut impl Write) -> io::Result<()> {
        write!(out, "\nchecked {}", counted(self.files, "file"))?;
        for (index, (verdict, count)) in self.verdicts.iter().rev().enumerate() {
            write!(out, "{} {count} {verdict}", if index == 0 { ":" } else { "," })?;
        }
        match self.skipped {
            0 => writeln!(out)?,
            count => writeln!(out, "; skipped {}", counted(count, "other file"))?,
        }
        self.codes
            .iter()
            .try_for_each(|(code, &count)| writeln!(out, "  {code}: {}", counted(count, "file")))
    }
}
