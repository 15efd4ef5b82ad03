//! The program among signals, pipes, modes and files that change.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::{Scratch, command, message_offset, ok, run};

/// `/run/temperature` with this many rows, nearly all unwritten.
fn with_rows(scratch: &Scratch, rows: u64) -> String {
    let dims = message_offset("example.h5", "run/temperature", "dataspace") + 8;
    scratch.edited("example.h5", |bytes| {
        for at in [dims, dims + 16] {
            bytes[at..at + 8].copy_from_slice(&rows.to_le_bytes());
        }
    })
}

#[test]
fn a_signal_leaves_no_part_of_an_output() {
    let scratch = Scratch::new();
    let (input, output) = (with_rows(&scratch, 1 << 26), scratch.path("out.npy"));
    let mut child =
        command(&["read", "--npy", &output, &input, "run/temperature"]).spawn().unwrap();
    let is_writing = |pid: u32| {
        let open = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
        open.flat_map(|it| fs::metadata(it.path())).any(|it| it.is_file() && it.len() > 1 << 20)
    };
    while !is_writing(child.id()) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(scratch.file_count(), 1);
}

#[test]
fn a_replaced_file_keeps_its_mode() {
    let scratch = Scratch::new();
    let output = scratch.file("secret.npy", b"");
    fs::set_permissions(&output, fs::Permissions::from_mode(0o600)).unwrap();
    ok(&["read", "--force", "--npy", &output, "example.h5/run/time"]);
    assert_eq!(fs::metadata(&output).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_named_pipe_is_refused_at_once() {
    let scratch = Scratch::new();
    assert!(Command::new("mkfifo").arg(scratch.path("pipe")).status().unwrap().success());
    for name in ["ls", "check"] {
        run(&[name, &scratch.path("pipe")]).fails(2, "from a pipe");
    }
}

#[test]
fn an_input_that_shrinks_is_reported_once() {
    let scratch = Scratch::new();
    let input = scratch.edited("example.h5", |_| ());
    // Contiguous data is read a window at a time, and the full pipe holds the program between two.
    let layout = message_offset("example.h5", "run/time", "layout");
    let dims = message_offset("example.h5", "run/time", "dataspace") + 8;
    let mut bytes = fs::read(&input).unwrap();
    for (at, value) in
        [(dims, 1u64 << 17), (dims + 8, 1 << 17), (layout + 10, 1 << 20), (40, 2 << 20)]
    {
        bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
    }
    bytes.resize(2 << 20, 0);
    fs::write(&input, bytes).unwrap();
    let mut read = command(&["read", "--raw", "--window", "64KiB", &input, "run/time"]);
    let mut child = read.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    fs::write(&input, b"").unwrap();
    let errors = child.wait_with_output().unwrap().stderr;
    assert_eq!(errors, b"h5wire: /run/time: the file shrank while it was read\n");
}

#[test]
fn a_digest_of_centuries_is_refused_at_once() {
    let scratch = Scratch::new();
    run(&["digest", &with_rows(&scratch, 1 << 56), "run/temperature"]).fails(3, "--max-bytes");
}

#[test]
fn controls_are_escaped_in_usage_errors_and_in_json() {
    let errors = run(&["ls", "--\x1b[2J\u{202e}"]).exits(2).errors;
    assert!(errors.contains(r"\u{1b}[2J\u{202e}"), "{errors}");
    let scratch = Scratch::new();
    let file = scratch.file("a\u{202e}b.h5", b"");
    assert!(run(&["check", "--json", &file]).text().contains(r"a\u202eb.h5"));
}
