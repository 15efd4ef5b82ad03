//! Runs the firmware, and is its block device.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use h5wire::Reason;
use h5wire::message::FilterId;

use super::protocol::{DONE, FAILED, Message, NONE, READ};

const OPTIONS: &str = "-machine mps2-an386 -display none -monitor none -serial none -nic none \
                       -semihosting-config enable=on,target=native -kernel";

pub struct Figures {
    pub crc32: u64,
    pub flash: u64,
    pub stack: u64,
}

pub fn digest(image: &Path, file: &Path, dataset: &[u8]) -> Result<Figures> {
    let file = File::open(file).with_context(|| format!("cannot open {}", file.display()))?;
    let mut qemu = Command::new("qemu-system-arm")
        .args(OPTIONS.split_whitespace())
        .arg(image)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot run qemu-system-arm: install the package of that name")?;
    let (input, output) = qemu.stdin.take().zip(qemu.stdout.take()).context("no pipes")?;
    // The pipes close behind this call, and the firmware ends when they do.
    let figures = serve(file, dataset, input, output);
    let exit = qemu.wait_with_output()?;
    if exit.status.success() {
        return figures;
    }
    let complaint = String::from_utf8_lossy(&exit.stderr);
    figures.with_context(|| format!("the firmware stopped early ({})\n{complaint}", exit.status))
}

fn serve(
    mut file: File,
    dataset: &[u8],
    mut input: impl Write,
    mut output: impl Read,
) -> Result<Figures> {
    let job = [file.metadata()?.len(), address(dataset)?.unwrap_or(NONE), dataset.len() as u64, 0];
    input.write_all(job.map(u64::to_le_bytes).as_flattened())?;
    input.write_all(dataset)?;
    loop {
        let mut message = Message::default();
        output.read_exact(message.as_flattened_mut())?;
        match message.map(u64::from_le_bytes) {
            [READ, offset, len, _] => {
                file.seek(SeekFrom::Start(offset))?;
                let sent = io::copy(&mut (&file).take(len), &mut input)?;
                ensure!(sent == len, "the file has shrunk");
            }
            [DONE, crc32, flash, stack] => return Ok(Figures { crc32, flash, stack }),
            [FAILED, reason, offset, detail] => {
                let reason = *Reason::ALL.get(reason as usize).context("an unknown reason")?;
                bail!("at byte {offset}: {reason}{}", describe(reason, detail));
            }
            other => bail!("the firmware sent {other:?}"),
        }
    }
}

fn address(dataset: &[u8]) -> Result<Option<u64>> {
    let text = String::from_utf8_lossy(dataset).trim().to_lowercase();
    let Some(number) = text.strip_prefix('@') else { return Ok(None) };
    let address =
        number.strip_prefix("0x").map_or(number.parse(), |hex| u64::from_str_radix(hex, 16));
    Ok(Some(address.context("expected a number behind @; start a name like that with /")?))
}

fn describe(reason: Reason, detail: u64) -> String {
    match reason {
        _ if detail == NONE => String::new(),
        Reason::MissingFilter => {
            format!(" (filter {detail}, {})", FilterId(detail as u16).name().unwrap_or("a plug-in"))
        }
        Reason::BufferTooSmall => format!(" ({detail} bytes needed, and the board has 16 MiB)"),
        _ => format!(" ({detail})"),
    }
}
