//! JSON that is written as it is found, so that no list has to fit in memory.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;
use serde_json::{Serializer, Value, json};

use crate::text::is_control;

/// Also escapes what JSON allows and terminals act on.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        let mut done = 0;
        for (at, control) in fragment.char_indices().filter(|&(_, c)| is_control(c)) {
            write!(out, "{}\\u{:04x}", &fragment[done..at], u32::from(control))?;
            done = at + control.len_utf8();
        }
        out.write_all(&fragment.as_bytes()[done..])
    }
}

pub fn write(out: &mut impl Write, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, TerminalSafe))?)
}

pub fn line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write(out, value)?;
    writeln!(out)
}

/// An error, with its code and offset if the file is at fault.
pub fn error(error: &anyhow::Error) -> Value {
    let fault = error.downcast_ref().and_then(h5wire_file::Error::fault);
    json!({
        "code": fault.map(|fault| fault.reason().code()),
        "offset": fault.map(|fault| fault.offset()),
        "message": format!("{error:#}"),
    })
}
