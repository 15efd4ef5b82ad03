//! The verdict, the inventory and the byte map, for people.

use std::io::{self, Write};

use h5wire_check::{ByteMap, Inventory, Region, Report, Severity, Verdict};
use h5wire_file::internal::Size;

use crate::text::{Escaped, Quoted, counted};

/// How many entries of each of the inventory's lists are shown. The JSON has them all.
const MAX_ENTRIES: usize = 20;

pub fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Valid => "valid",
        Verdict::Unsupported => "unsupported",
        Verdict::Refused => "refused",
        _ => "corrupt",
    }
}

/// The first line of the summary.
pub fn verdict(out: &mut impl Write, name: &str, report: &Report) -> io::Result<()> {
    let verdict = verdict_name(report.verdict);
    write!(out, "{name}: {verdict}")?;
    let count = |severity| report.findings.iter().filter(|it| it.severity == severity).count();
    for (count, noun) in [
        (count(Severity::Error) as u64, "error"),
        (count(Severity::Refusal) as u64, "refusal"),
        (count(Severity::Unsupported) as u64, "unsupported feature"),
        (count(Severity::Warning) as u64, "warning"),
        (report.omitted_findings, "omitted finding"),
    ] {
        if count > 0 {
            write!(out, ", {}", counted(count, noun))?;
        }
    }
    writeln!(out)
}

pub fn print(out: &mut impl Write, name: &str, report: &Report) -> io::Result<()> {
    verdict(out, name, report)?;
    if report.inventory.objects > 0 {
        inventory(out, report.file_bytes, &report.inventory)?;
        coverage(out, report)?;
    }
    report.byte_map.as_ref().map_or(Ok(()), |map| byte_map(out, map))
}

fn inventory(out: &mut impl Write, file_bytes: u64, all: &Inventory) -> io::Result<()> {
    let objects = counted(all.objects, "object");
    let datasets = counted(all.datasets.len() as u64, "dataset");
    let [file, declared, stored, load] =
        [file_bytes, all.declared_bytes, all.stored_bytes, all.load_bytes].map(Size);
    writeln!(out, "  {objects} in {file}")?;
    writeln!(out, "  {datasets}: {declared} declared, {stored} stored, {load} to load")?;
    if let [_, _, ..] = all.datasets[..]
        && let Some(largest) = all.datasets.iter().max_by_key(|dataset| dataset.declared_bytes)
    {
        let size = Size(largest.declared_bytes);
        writeln!(out, "  largest dataset: {}, {size}", Escaped(largest.path.as_bytes()))?;
    }
    for (label, targets) in [
        ("external link", &all.external_links),
        ("external storage", &all.external_storage),
        ("virtual source", &all.virtual_sources),
        ("external reference", &all.external_references),
    ] {
        let lines = targets.iter().map(|target| {
            let object = target.target.as_ref().map(|it| format!("{} in ", Escaped(it.as_bytes())));
            let (path, file) = (Escaped(target.path.as_bytes()), Quoted(target.file.as_bytes()));
            format!("{path} -> {}{file}", object.unwrap_or_default())
        });
        entries(out, label, lines)?;
    }
    for (label, plugins) in [("plugin filter", &all.plugin_filters), ("user link", &all.user_links)]
    {
        let lines = plugins.iter().map(|plugin| {
            let (path, name) = (Escaped(plugin.path.as_bytes()), Escaped(plugin.name.as_bytes()));
            format!("{path} needs {} {name}", plugin.id)
        });
        entries(out, label, lines)?;
    }
    Ok(())
}

fn coverage(out: &mut impl Write, Report { coverage, inventory, .. }: &Report) -> io::Result<()> {
    for (tally, label, remark) in [
        (coverage.verified, "verified by its checksums", ""),
        (coverage.damaged, "damaged", ""),
        (coverage.no_checksum, "without a checksum", "; changed values would not show"),
        (coverage.not_decoded, "that could not be decoded", ""),
        (coverage.not_read, "not looked at", "; only --deep reads data, and only in this file"),
    ] {
        if tally.datasets > 0 {
            let (datasets, size) = (counted(tally.datasets, "dataset"), Size(tally.bytes));
            writeln!(out, "  data {label}: {datasets}, {size}{remark}")?;
        }
    }
    let cause = match coverage.not_followed.datasets {
        _ if !inventory.partial => return Ok(()),
        0 => "a part of the file could not be checked".to_owned(),
        count => format!(
            "references or variable-length values were not followed in {}",
            counted(count, "dataset")
        ),
    };
    writeln!(out, "  the inventory is partial: {cause}")
}

fn entries(
    out: &mut impl Write,
    label: &str,
    lines: impl ExactSizeIterator<Item = String>,
) -> io::Result<()> {
    let more = lines.len().saturating_sub(MAX_ENTRIES);
    for line in lines.take(MAX_ENTRIES) {
        writeln!(out, "  {label}: {}", line.trim_end())?;
    }
    if more > 0 {
        writeln!(out, "  {label}: and {more} more, which --json lists")?;
    }
    Ok(())
}

fn byte_map(out: &mut impl Write, map: &ByteMap) -> io::Result<()> {
    writeln!(out, "  {:>12} {:>12}  structure", "offset", "size")?;
    for Region { offset, size, structure, object_address: object, .. } in &map.regions {
        let owner = object.map(|address| format!(" of @{address}")).unwrap_or_default();
        writeln!(out, "  {offset:>12} {size:>12}  {structure}{owner}")?;
    }
    Ok(())
}
