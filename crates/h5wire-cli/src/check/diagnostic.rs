//! A finding in the manner of a compiler, with the bytes at fault marked.

use std::io::{self, Write};
use std::ops::Range;

use h5wire::{Reason, Structure};
use h5wire_check::{Finding, Severity};
use h5wire_reader::Source;

use crate::text::{Escaped, counted};

const ROW: u64 = 16;
const MAX_MARKED_ROWS: u64 = 4;

pub fn print(
    out: &mut impl Write,
    name: &str,
    source: &impl Source<Error = io::Error>,
    finding: &Finding,
) -> io::Result<()> {
    let Finding { code, structure, offset, size, .. } = *finding;
    let severity = match finding.severity {
        Severity::Warning => "warning",
        Severity::Unsupported => "unsupported",
        Severity::Refusal => "refusal",
        _ => "error",
    };
    writeln!(out, "{severity}[{code}]: {}", Escaped(finding.message.as_bytes()))?;
    write!(out, "  --> {name}, byte {offset} ({offset:#x}): {structure}")?;
    if let Some(path) = &finding.path {
        write!(out, " of {}", Escaped(path.as_bytes()))?;
    }
    writeln!(out)?;
    match source.size() {
        0 => {}
        end if offset == end && code == Reason::FileTruncated.code() => {
            hex_view(out, source, end..end + 1)?;
        }
        size if offset >= size => writeln!(out, "   = the file ends at byte {size}")?,
        // A limit on the whole file, or a fault in another, is that of no byte.
        _ if offset == 0
            && (finding.severity == Severity::Refusal || code.ends_with("-target")) => {}
        end => hex_view(out, source, offset..offset.saturating_add(size.max(1)).min(end))?,
    }
    if let Some(option) = finding.option {
        writeln!(out, "   = help: {}", help(option, structure))?;
    }
    writeln!(out)
}

/// How to lift a refusal. Each of the policy's fields has a flag of its name.
fn help(option: &str, structure: Structure) -> String {
    let flag = format!("--{}", option.replace('_', "-"));
    match structure {
        _ if option.starts_with("max") => format!("{flag} raises this limit, and `none` lifts it"),
        Structure::FilterPipeline => {
            format!("--allow-filter with its name or number accepts this filter, and {flag} all")
        }
        _ => format!("{flag} accepts this"),
    }
}

/// The first rows of `marked`, behind one row that leads up to them.
fn hex_view(
    out: &mut impl Write,
    source: &impl Source<Error = io::Error>,
    marked: Range<u64>,
) -> io::Result<()> {
    let first = marked.start / ROW * ROW;
    let end = marked.end.min(first + MAX_MARKED_ROWS * ROW);
    let width = format!("{end:08x}").len();
    for start in (first.saturating_sub(ROW)..end).step_by(ROW as usize) {
        let mut bytes = vec![0; ROW.min(source.size() - start) as usize];
        source.read_at(start, &mut bytes)?;
        let hex: String = bytes.iter().map(|byte| format!(" {byte:02x}")).collect();
        let shown = |&byte: &u8| if byte.is_ascii_graphic() { char::from(byte) } else { '.' };
        let text: String = bytes.iter().map(shown).collect();
        writeln!(out, "  {start:0width$x} |{hex:<48}  {text}")?;
        if start >= first {
            let mark = |at| if marked.contains(&at) { " ^^" } else { "   " };
            let marks: String = (start..end.min(start + ROW)).map(mark).collect();
            writeln!(out, "  {:width$} |{marks}", "")?;
        }
    }
    if end < marked.end {
        writeln!(out, "  {:width$} = and {}", "", counted(marked.end - end, "more byte"))?;
    }
    Ok(())
}
