//! Snappy's raw format: the size of the data, and then steps that each start with one of these:
//!
//! ```text
//! LLLLLL00  L + 1 literals follow; from 60 on, L says that the real L follows in 1 to 4 bytes
//! DDDLLL01  repeat L + 4 bytes; the distance's low byte follows
//! LLLLLL10  repeat L + 1 bytes; the distance follows in 2 bytes
//! LLLLLL11  the same with 4 bytes
//! ```

use crate::Result;
use crate::bytes::{Input, ensure, size};
use crate::window::Window;

const LONGEST_INLINE: u8 = 59;

pub(super) fn decode(input: &[u8], output: &mut [u8]) -> Result<usize> {
    let (mut input, mut window) = (Input(input), Window::new(output));
    let mut stated = 0;
    for shift in (0..u32::BITS).step_by(7) {
        let byte = input.byte()?;
        stated |= u64::from(byte & 127) << shift;
        if byte < 128 {
            break;
        }
    }
    while let Ok(tag) = input.byte() {
        let len = tag >> 2;
        let (distance, len) = match (tag & 3, len.saturating_sub(LONGEST_INLINE)) {
            (0, width) => {
                let len = if width == 0 { len.into() } else { input.le_uint(width)? };
                window.literals(&mut input, size(len.wrapping_add(1))?)?;
                continue;
            }
            (1, _) => (u64::from(tag >> 5) << 8 | input.le_uint(1)?, (len & 7).wrapping_add(4)),
            (2, _) => (input.le_uint(2)?, len.wrapping_add(1)),
            _ => (input.le_uint(4)?, len.wrapping_add(1)),
        };
        window.repeat(size(distance)?, len.into())?;
    }
    ensure(stated == window.len() as u64).map(|()| window.len())
}
