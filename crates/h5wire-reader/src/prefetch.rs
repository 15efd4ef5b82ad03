//! What a source for which each read is a round trip is told ahead of time.

use crate::overlay::Extent;

/// How the decoding of a data chunk ended.
#[derive(Clone, Copy, Debug)]
pub struct Decoded {
    /// The work that the job had left after it.
    pub work_left: u64,
    /// The size that the decoder's scratch had grown to.
    pub scratch: u64,
    /// What is wrong with the chunk.
    pub fault: Option<h5wire::Error>,
    /// Whether the chunk held only its rows in the extent.
    pub is_short: bool,
}

/// See [`Source::prefetch`](crate::Source::prefetch).
pub trait Prefetch {
    /// Notes that the range is about to be read, and says whether that is worth trying now.
    fn want(&self, range: Extent) -> bool;

    /// Whether a miss makes the job start over. Otherwise a read waits for its bytes.
    fn starts_over(&self) -> bool {
        false
    }

    /// Whether the job has missed bytes, so that it will be run again and its outcome is void.
    fn has_missed(&self) -> bool {
        false
    }

    /// Runs `decode`, which reads `stored`, in only one of a job's passes, and repeats its outcome
    /// in the later ones. So the chunk's bytes need not be kept. Gives nothing while they are missing.
    fn once(&self, stored: Extent, decode: &mut dyn FnMut() -> Option<Decoded>) -> Option<Decoded> {
        self.want(stored).then(decode)?
    }
}
