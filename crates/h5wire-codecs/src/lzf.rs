//! LZF, as h5py stores it: the bare stream. Each step starts with one of these:
//!
//! ```text
//! 000LLLLL                    L + 1 literals follow
//! LLLDDDDD DDDDDDDD           repeat L + 2 bytes from D + 1 back
//! 111DDDDD LLLLLLLL DDDDDDDD  repeat L + 9 bytes from D + 1 back
//! ```

use crate::Result;
use crate::bytes::Input;
use crate::window::Window;

pub(crate) fn decode(input: &[u8], output: &mut [u8]) -> Result<usize> {
    let (mut input, mut window) = (Input(input), Window::new(output));
    while let Ok(control) = input.byte() {
        let (len, low) = (usize::from(control >> 5), usize::from(control & 31));
        if len == 0 {
            window.literals(&mut input, low.wrapping_add(1))?;
            continue;
        }
        let more = if len == 7 { input.byte()? } else { 0 };
        let distance = low << 8 | usize::from(input.byte()?);
        window.repeat(distance.wrapping_add(1), len.wrapping_add(more.into()).wrapping_add(2))?;
    }
    Ok(window.len())
}
