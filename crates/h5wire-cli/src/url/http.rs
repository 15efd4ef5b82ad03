//! Range requests, with what servers get wrong.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use oxiri::{Iri, IriRef};
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode, Uri, header};
use ureq::{Agent, Body};

pub const OWN_HEADERS: [HeaderName; 2] = [header::RANGE, header::ACCEPT_ENCODING];
const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const PASSING_STATUSES: [u16; 6] = [408, 429, 500, 502, 503, 504];
const MAX_REDIRECTS: usize = 10;
/// How long a server may send nothing.
const TIMEOUT: Option<Duration> = Some(Duration::from_secs(30));
/// The largest file that is saved from a server that ignores ranges.
const MAX_DOWNLOAD: u64 = 64 << 30;
/// What people leave unescaped in a URL.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'|');

enum Failure {
    /// Another attempt may succeed.
    Passing(io::Error),
    Lasting(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Passing(error)
    }
}

fn lasting(message: impl ToString) -> Failure {
    Failure::Lasting(io::Error::other(message.to_string()))
}

/// What tells one state of a file from another.
struct Version {
    size: u64,
    tag: Option<HeaderValue>,
    date: Option<HeaderValue>,
}

pub struct Client {
    agent: Agent,
    url: Uri,
    headers: Vec<(HeaderName, HeaderValue)>,
    first: OnceLock<Version>,
    /// A temporary copy, once the server has ignored a range.
    whole: Mutex<Option<File>>,
}

impl Client {
    pub fn new(url: &str, headers: Vec<(HeaderName, HeaderValue)>) -> io::Result<Self> {
        #[cfg(feature = "https")]
        #[expect(deprecated, reason = "the other provider takes minutes to build")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let config = Agent::config_builder()
            .user_agent(concat!("h5wire/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(super::MAX_REQUESTS)
            .max_idle_connections_per_host(super::MAX_REQUESTS)
            .timeout_connect(TIMEOUT)
            .timeout_per_read(TIMEOUT)
            .timeout_per_write(TIMEOUT);
        let url = percent_encode(url.as_bytes(), UNSAFE).to_string().parse();
        let url = url.map_err(|cause| io::Error::other(format!("not a URL: {cause}")))?;
        let (first, whole) = Default::default();
        Ok(Self { agent: config.build().into(), url, headers, first, whole })
    }

    /// The size of the file, and the bytes of the range that lie inside it.
    pub fn read(&self, range: Range<u64>) -> io::Result<(u64, Vec<u8>)> {
        let (mut bytes, mut failures) = (Vec::new(), 0);
        loop {
            let (size, had) = (self.first.get().map(|first| first.size), bytes.len());
            let rest = range.start + had as u64..range.end.min(size.unwrap_or(u64::MAX));
            if let Some(size) = size.filter(|_| rest.is_empty()) {
                return Ok((size, bytes));
            }
            match self.append(rest, &mut bytes) {
                Ok(()) => {}
                // A reply that was cut short is taken up where it ended.
                Err(Failure::Passing(_)) if bytes.len() > had => {}
                Err(Failure::Passing(_)) if failures + 1 < ATTEMPTS => {
                    std::thread::sleep(FIRST_PAUSE * 3u32.pow(failures));
                    failures += 1;
                }
                Err(Failure::Passing(error) | Failure::Lasting(error)) => return Err(error),
            }
        }
    }

    /// Adds the start of `range` to `bytes`, or saves the whole file.
    fn append(&self, range: Range<u64>, bytes: &mut Vec<u8>) -> Result<(), Failure> {
        let whole = || self.whole.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = &mut *whole() {
            file.seek(SeekFrom::Start(range.start))?;
            return Ok(file.take(range.end - range.start).read_to_end(bytes).map(drop)?);
        }
        let (head, body) = self.request(&range)?.into_parts();
        let (status, headers) = (head.status, &head.headers);
        let is_encoded = headers.get(header::CONTENT_ENCODING).is_some_and(|it| it != "identity");
        match status {
            // No range of an empty file can be satisfied, nor can one of a file that has shrunk.
            StatusCode::RANGE_NOT_SATISFIABLE => self.expect_same(headers, 0),
            StatusCode::OK | StatusCode::PARTIAL_CONTENT if is_encoded => {
                Err(lasting("the server compressed its reply unasked"))
            }
            StatusCode::OK if !headers.contains_key(header::CONTENT_RANGE) => {
                let whole = &mut *whole();
                if whole.is_none() {
                    *whole = Some(self.download(headers, body)?);
                }
                Ok(())
            }
            StatusCode::OK | StatusCode::PARTIAL_CONTENT => {
                let (start, last, size) = content_range(headers)
                    .ok_or_else(|| lasting("the reply has no Content-Range with a size"))?;
                self.expect_same(headers, size)?;
                if start != range.start || !range.contains(&last) {
                    return Err(lasting("the server sent other bytes than were asked for"));
                }
                let mut reader = body.into_reader();
                if reader.by_ref().take(last - start + 1).read_to_end(bytes)? == 0 {
                    return Err(io::Error::other("the reply was empty").into());
                }
                // Only a reply that was read to its end leaves the connection for the next.
                match reader.read(&mut [0])? {
                    0 => Ok(()),
                    _ => Err(lasting("the server sent other bytes than were asked for")),
                }
            }
            _ => {
                let error = io::Error::other(format!("the server answered {status}"));
                let passes = PASSING_STATUSES.contains(&status.as_u16());
                Err(if passes { Failure::Passing(error) } else { Failure::Lasting(error) })
            }
        }
    }

    /// Follows redirects here, since the agent would carry most headers to any host.
    fn request(&self, range: &Range<u64>) -> Result<Response<Body>, Failure> {
        let (mut url, mut headers) = (self.url.clone(), &*self.headers);
        for _ in 0..=MAX_REDIRECTS {
            let mut request = (self.agent.get(&url))
                .header(header::RANGE, format!("bytes={}-{}", range.start, range.end - 1))
                .header(header::ACCEPT_ENCODING, "identity");
            for (name, value) in headers {
                request = request.header(name, value);
            }
            let response = request.call().map_err(ureq::Error::into_io)?;
            let location = response.headers().get(header::LOCATION);
            let Some(location) = location.filter(|_| response.status().is_redirection()) else {
                return Ok(response);
            };
            let location = percent_encode(location.as_bytes(), UNSAFE).to_string();
            let location = IriRef::parse_unchecked(location);
            let next = Iri::parse_unchecked(url.to_string()).resolve_unchecked(&location);
            url = next.as_str().parse().map_err(|_| lasting("a redirect names no URL"))?;
            if (url.scheme(), url.authority()) != (self.url.scheme(), self.url.authority()) {
                headers = &[];
            }
        }
        Err(lasting("too many redirects"))
    }

    fn download(&self, headers: &HeaderMap, body: Body) -> Result<File, Failure> {
        // A file that was cut on its way would be called corrupt.
        if body.content_length().is_none() && !headers.contains_key(header::TRANSFER_ENCODING) {
            return Err(lasting("the server ignores ranges, and does not say where the file ends"));
        }
        let mut file = tempfile::tempfile()?;
        let size = match body.content_length() {
            Some(size) if size > MAX_DOWNLOAD => size,
            _ => io::copy(&mut body.into_reader().take(MAX_DOWNLOAD + 1), &mut file)?,
        };
        if size > MAX_DOWNLOAD {
            return Err(lasting("the server ignores ranges, and the file has over 64 GiB"));
        }
        self.expect_same(headers, size).map(|()| file)
    }

    fn expect_same(&self, headers: &HeaderMap, size: u64) -> Result<(), Failure> {
        let (tag, date) = (headers.get(header::ETAG), headers.get(header::LAST_MODIFIED));
        let first =
            self.first.get_or_init(|| Version { size, tag: tag.cloned(), date: date.cloned() });
        let marks = first.tag.as_ref().zip(tag).or(first.date.as_ref().zip(date));
        match first.size == size && marks.is_none_or(|(then, now)| then == now) {
            true => Ok(()),
            false => Err(lasting("the file changed while it was being read")),
        }
    }
}

/// The first byte, the last byte and the file's size, from `bytes 0-99/1000`.
fn content_range(headers: &HeaderMap) -> Option<(u64, u64, u64)> {
    let (_unit, numbers) = headers.get(header::CONTENT_RANGE)?.to_str().ok()?.split_once(' ')?;
    let mut numbers = numbers.split(['-', '/']).map(|number| number.parse().ok());
    Some((numbers.next()??, numbers.next()??, numbers.next()??))
}
