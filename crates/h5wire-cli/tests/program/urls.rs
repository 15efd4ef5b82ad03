//! URLs, against servers of the tests' own on the loopback interface.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use crate::{Scratch, fixtures, ok, run};

/// Larger than the first request.
const FIXTURE: &str = "chunks_large_indexes.h5";

struct Request {
    number: usize,
    /// In lower case.
    head: String,
    first: usize,
    last: usize,
}

struct Server {
    url: String,
    heads: Arc<Mutex<Vec<String>>>,
}

fn reply(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
    );
    [head.as_bytes(), body].concat()
}

fn file() -> Vec<u8> {
    std::fs::read(fixtures().join(FIXTURE)).unwrap()
}

fn part(first: usize, last: usize, tag: &str) -> Vec<u8> {
    let file = file();
    let (last, size) = (last.min(file.len() - 1), file.len());
    let headers = format!("Content-Range: bytes {first}-{last}/{size}\r\nETag: \"{tag}\"\r\n");
    reply(206, &headers, &file[first..=last])
}

fn proper(request: &Request) -> Vec<u8> {
    part(request.first, request.last, "a")
}

fn serve(answer: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/some file.h5", listener.local_addr().unwrap());
    let server = Server { url, heads: Arc::default() };
    let heads = server.heads.clone();
    std::thread::spawn(move || {
        for (number, stream) in listener.incoming().flatten().enumerate() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let head = lines.join("\n").to_lowercase();
            let range = head.lines().find_map(|line| line.strip_prefix("range: bytes="));
            let (first, last) = range.unwrap().split_once('-').unwrap();
            let (first, last) = (first.parse().unwrap(), last.parse().unwrap());
            heads.lock().unwrap().push(head.clone());
            (&stream).write_all(&answer(&Request { number, head, first, last })).ok();
        }
    });
    server
}

#[track_caller]
fn gives_the_report(server: &Server, flags: &[&str]) {
    let report = |file| ok(&[&["check", "--json", "--deep", "--byte-map", file], flags].concat());
    let (mut local, remote) = (report(FIXTURE).json(), report(&server.url).json());
    local["file"] = server.url.as_str().into();
    assert_eq!(remote, local);
}

#[track_caller]
fn gives_no_verdict(server: &Server, cause: &str) {
    let report = run(&["check", "--json", &server.url]).fails(2, cause).json();
    assert!(report.get("verdict").is_none() && report["findings"] == serde_json::json!([]));
}

#[test]
fn every_command_prints_what_it_does_for_the_file() {
    let server = serve(proper);
    gives_the_report(&server, &[]);
    let listing = ok(&["ls", "-r", "--json", FIXTURE]).json_lines();
    let dataset = listing.iter().rfind(|entry| entry["kind"] == "dataset").unwrap();
    let dataset = dataset["path"].as_str().unwrap();
    for command in ["ls", "dump", "header", "ranges", "read", "digest"] {
        let object = if matches!(command, "ls" | "dump") { "/" } else { dataset };
        assert_eq!(
            ok(&[command, &server.url, object]).bytes,
            ok(&[command, FIXTURE, object]).bytes
        );
    }
    assert_eq!(
        ok(&["manifest", &server.url]).bytes,
        ok(&["manifest", "--url", &server.url, FIXTURE]).bytes
    );
    let scratch = Scratch::new();
    ok(&["repair", &server.url.replace("http", " HTTP"), &scratch.path("copy.h5")]);
    assert_eq!(std::fs::read(scratch.path("copy.h5")).unwrap(), file());
}

#[test]
fn a_server_that_ignores_ranges_is_asked_once() {
    let server = serve(|_| reply(200, "", &file()));
    gives_the_report(&server, &[]);
    assert_eq!(server.heads.lock().unwrap().len(), 1);
}

#[test]
fn short_replies_and_passing_failures_are_made_up_for() {
    gives_the_report(&serve(|it| part(it.first, it.last.min(it.first + 9999), "a")), &[]);
    gives_the_report(&serve(|it| proper(it).into_iter().take(10_000).collect()), &[]);
    let flaky = serve(|request| match request.number {
        0 => reply(503, "", b"busy"),
        2 => Vec::new(),
        _ => proper(request),
    });
    gives_the_report(&flaky, &[]);
}

#[test]
fn lasting_failures_are_never_a_verdict() {
    let later = |answer: fn(&Request) -> Vec<u8>| {
        serve(move |request| if request.number == 0 { proper(request) } else { answer(request) })
    };
    gives_no_verdict(&serve(|_| reply(404, "", b"<html>")), "answered 404");
    gives_no_verdict(&later(|_| reply(500, "", b"")), "answered 500");
    gives_no_verdict(&later(|it| part(it.first, it.last, "b")), "the file changed");
    gives_no_verdict(&later(|_| reply(416, "", b"")), "the file changed");
    gives_no_verdict(&later(|_| reply(200, "", b"<html>")), "the file changed");
    gives_no_verdict(&later(|it| part(it.first - 1, it.last - 1, "a")), "other bytes");
    gives_no_verdict(&serve(|_| reply(200, "", &file())[..9000].into()), "some file.h5");
    gives_no_verdict(&serve(|_| reply(302, "Location: again\r\n", b"")), "too many redirects");
    let (changing, scratch) = (later(|it| part(it.first, it.last, "b")), Scratch::new());
    run(&["repair", &changing.url, &scratch.path("copy.h5")]).fails(2, "the file changed");
    assert_eq!(scratch.file_count(), 0);
}

#[test]
fn headers_follow_a_redirect_only_within_their_origin() {
    let other = serve(proper);
    let elsewhere = format!("Location: {}\r\n", other.url);
    let own = serve(move |request| match request.head.starts_with("get /moved ") {
        true => reply(307, &elsewhere, b""),
        false => reply(302, "Location: moved\r\n", b""),
    });
    gives_the_report(&own, &["--header", " X-Key:  secret "]);
    assert!(own.heads.lock().unwrap().iter().all(|head| head.contains("x-key: secret")));
    assert!(other.heads.lock().unwrap().iter().all(|head| !head.contains("secret")));
    run(&["ls", "--header", "secret", &own.url]).fails(2, "NAME: VALUE");
}
