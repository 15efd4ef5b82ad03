//! BloscLZ. It is LZF, except that a long match's length goes on while its bytes are 255, and that
//! the largest distance says that two more bytes are to be added.

use crate::Result;
use crate::bytes::Input;
use crate::window::Window;

const FAR: usize = (1 << 13) - 1;

pub(super) fn decode(input: &[u8], output: &mut [u8]) -> Result<usize> {
    let (mut input, mut window) = (Input(input), Window::new(output));
    // The first step is always literals, and its top bits are a version.
    let first = usize::from(input.byte()? & 31);
    window.literals(&mut input, first.wrapping_add(1))?;
    while let Ok(control) = input.byte() {
        let (len, low) = (input.lz_length(control >> 5, 7)?, usize::from(control & 31));
        if len == 0 {
            window.literals(&mut input, low.wrapping_add(1))?;
            continue;
        }
        let distance = match low << 8 | usize::from(input.byte()?) {
            FAR => FAR.wrapping_add(u16::from_be_bytes(input.array()?).into()),
            near => near,
        };
        window.repeat(distance.wrapping_add(1), len.saturating_add(2))?;
    }
    Ok(window.len())
}
