//! The memory that memory.x lays out, and how much of it the program uses.

use cortex_m_rt::STACK_PAINT_VALUE;

unsafe extern "C" {
    static _stack_start: u32;
    static _stack_end: u32;
    static _flash_size: u8;
    static _psram_size: u8;
    static mut _psram_start: u8;
}

pub fn flash_size() -> u64 {
    (&raw const _flash_size).addr() as u64
}

/// The stack's high-water mark: the start-up code painted it, and this finds the last paint.
pub fn deepest_stack() -> u64 {
    let (top, mut word) = (&raw const _stack_start, &raw const _stack_end);
    // SAFETY: the word is inside the stack's region, all of which was written.
    while word < top && unsafe { word.read_volatile() } == STACK_PAINT_VALUE {
        word = word.wrapping_add(1);
    }
    (top.addr() - word.addr()) as u64
}

/// The external RAM, zeroed.
///
/// # Safety
///
/// Call it once.
pub unsafe fn external_ram() -> &'static mut [u8] {
    let (start, len) = (&raw mut _psram_start, (&raw const _psram_size).addr());
    // SAFETY: the linker puts nothing else in this region.
    unsafe {
        start.write_bytes(0, len);
        core::slice::from_raw_parts_mut(start, len)
    }
}
