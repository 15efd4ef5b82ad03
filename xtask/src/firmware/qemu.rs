//! Runs the firmware, and is its block device.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use h5wire::message::FilterId;
use h5wire::selection::Axis;
use h5wire::{Feature, Reason};

use super::protocol::{DIMENSION, DONE, FAILED, MEMORY, Message, NONE, READ, SELECT};

const OPTIONS: &str = "-machine mps2-an386 -display none -monitor none -serial none -nic none \
                       -semihosting-config enable=on,target=native -kernel";

pub struct Figures {
    pub crc32: u64,
    pub flash: u64,
    pub stack: u64,
    /// The stack, the statics, the scratch and as much of the window as was used.
    pub ram: u64,
}

pub fn digest(image: &Path, file: &Path, dataset: &[u8], slices: Option<&str>) -> Result<Figures> {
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
    let figures = serve(file, dataset, slices, input, output);
    let exit = qemu.wait_with_output()?;
    // An error of the host's own, as for a wrong slice, stops the firmware too.
    if exit.status.success() || figures.as_ref().is_err_and(|error| !error.is::<io::Error>()) {
        return figures;
    }
    let complaint = String::from_utf8_lossy(&exit.stderr);
    figures.with_context(|| format!("the firmware stopped early ({})\n{complaint}", exit.status))
}

fn serve(
    mut file: File,
    dataset: &[u8],
    slices: Option<&str>,
    mut input: impl Write,
    mut output: impl Read,
) -> Result<Figures> {
    let job = [file.metadata()?.len(), address(dataset)?.unwrap_or(NONE), dataset.len() as u64, 0];
    input.write_all(job.map(u64::to_le_bytes).as_flattened())?;
    input.write_all(dataset)?;
    let (mut shape, mut buffers) = (Vec::new(), 0);
    loop {
        let mut message = Message::default();
        output.read_exact(message.as_flattened_mut())?;
        match message.map(u64::from_le_bytes) {
            [READ, offset, len, _] => {
                file.seek(SeekFrom::Start(offset))?;
                let sent = io::copy(&mut (&file).take(len), &mut input)?;
                ensure!(sent == len, "the file has shrunk");
            }
            [DIMENSION, size, ..] => shape.push(size),
            [SELECT, ..] => {
                for axis in axes(slices, &shape)? {
                    let [count, block] = [axis.count(), axis.block()].map(|it| it.unwrap_or(NONE));
                    let fields = [axis.start(), axis.stride(), count, block];
                    input.write_all(fields.map(u64::to_le_bytes).as_flattened())?;
                }
            }
            [MEMORY, statics, scratch, window] => buffers = statics + scratch + window,
            [DONE, crc32, flash, stack] => {
                return Ok(Figures { crc32, flash, stack, ram: stack + buffers });
            }
            [FAILED, reason, offset, detail] => {
                let reason = *Reason::ALL.get(reason as usize).context("an unknown reason")?;
                bail!("at byte {offset}: {reason}{}", describe(reason, detail));
            }
            other => bail!("the firmware sent {other:?}"),
        }
    }
}

fn axes(slices: Option<&str>, shape: &[u64]) -> Result<Vec<Axis>> {
    let Some(slices) = slices else { return Ok(vec![Axis::ALL; shape.len()]) };
    h5wire_file::internal::ascending_axes(slices, shape).map_err(anyhow::Error::msg)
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
        Reason::BufferTooSmall => format!(" ({detail} bytes needed)"),
        Reason::LeftOut if let Some(feature) = Feature::ALL.get(detail as usize) => {
            format!(" ({feature})")
        }
        _ => format!(" ({detail})"),
    }
}
