//! The host, and the block device that it plays.

use core::cell::Cell;

use cortex_m_semihosting::{debug, nr, syscall};
use h5wire_reader::{Axis, Source};

use crate::protocol::{self, Message};

/// The host has closed the console.
#[derive(Clone, Copy)]
pub struct Disconnected;

/// The two ends of the semihosting console.
#[derive(Clone, Copy)]
pub struct Host {
    input: usize,
    output: usize,
}

/// The dataset to digest: the one at `address`, or else at `path`.
pub struct Job<'a> {
    pub file_size: u64,
    pub address: Option<u64>,
    pub path: &'a [u8],
}

impl Host {
    pub fn connect() -> Option<Self> {
        let open = |mode| {
            let name = c":tt";
            // SAFETY: the call only reads the name.
            let handle = unsafe { syscall!(OPEN, name.as_ptr(), mode, name.count_bytes()) };
            (handle != usize::MAX).then_some(handle)
        };
        Some(Self { input: open(nr::open::R)?, output: open(nr::open::W_TRUNC)? })
    }

    pub fn job(self, buf: &mut [u8]) -> Result<Job<'_>, Disconnected> {
        let [file_size, address, path_len, _] = self.message()?;
        let path = buf.get_mut(..path_len as usize).ok_or(Disconnected)?;
        self.receive(path)?;
        Ok(Job { file_size, address: (address != protocol::NONE).then_some(address), path })
    }

    /// Tells the host a dataset's shape, and gets the axis to read of each dimension.
    pub fn axes<'a>(self, shape: &[u64], buf: &'a mut [Axis]) -> Result<&'a [Axis], Disconnected> {
        for &size in shape {
            self.send([protocol::DIMENSION, size, 0, 0])?;
        }
        self.send([protocol::SELECT, 0, 0, 0])?;
        let axes = buf.get_mut(..shape.len()).ok_or(Disconnected)?;
        for axis in &mut *axes {
            let [start, stride, count, block] = self.message()?;
            *axis = Axis::new(start, stride, count, block);
        }
        Ok(axes)
    }

    fn message(self) -> Result<[u64; 4], Disconnected> {
        let mut message = Message::default();
        self.receive(message.as_flattened_mut())?;
        Ok(message.map(u64::from_le_bytes))
    }

    pub fn send(self, numbers: [u64; 4]) -> Result<(), Disconnected> {
        let message: Message = numbers.map(u64::to_le_bytes);
        // SAFETY: the call only reads the message.
        let left = unsafe { syscall!(WRITE, self.output, message.as_ptr(), size_of::<Message>()) };
        if left == 0 { Ok(()) } else { Err(Disconnected) }
    }

    fn receive(self, mut buf: &mut [u8]) -> Result<(), Disconnected> {
        while !buf.is_empty() {
            // SAFETY: the call writes inside the buffer.
            let left = unsafe { syscall!(READ, self.input, buf.as_mut_ptr(), buf.len()) };
            let received = buf.len().checked_sub(left).filter(|&received| received > 0);
            buf = received.and_then(|received| buf.get_mut(received..)).ok_or(Disconnected)?;
        }
        Ok(())
    }
}

/// Ends the emulator.
pub fn exit(is_success: bool) -> ! {
    loop {
        debug::exit(if is_success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}

/// Stands where an SD card's driver would.
pub struct Card {
    host: Cell<Host>,
    size: Cell<u64>,
}

impl Card {
    /// An empty slot.
    pub const fn new() -> Self {
        Self { host: Cell::new(Host { input: 0, output: 0 }), size: Cell::new(0) }
    }

    pub fn insert(&self, host: Host, size: u64) {
        self.host.set(host);
        self.size.set(size);
    }
}

impl Source for Card {
    type Error = Disconnected;

    fn size(&self) -> u64 {
        self.size.get()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), Disconnected> {
        self.host.get().send([protocol::READ, offset, buf.len() as u64, 0])?;
        self.host.get().receive(buf)
    }
}
