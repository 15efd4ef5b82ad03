//! The memory that memory.x lays out, and how much of it the program uses.

use cortex_m_rt::STACK_PAINT_VALUE;

unsafe extern "C" {
    static _stack_start: u32;
    static _stack_end: u32;
    static _flash_size: u8;
    static _statics_size: u8;
    static mut _buffers_start: u8;
    static _buffers_end: u8;
}

/// The vector table must have one interrupt, though the program takes none.
#[unsafe(link_section = ".vector_table.interrupts")]
#[unsafe(no_mangle)]
static __INTERRUPTS: [usize; 1] = [0];

pub fn statics_size() -> u64 {
    (&raw const _statics_size).addr() as u64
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

/// The RAM for scratch and the window, zeroed.
///
/// # Safety
///
/// Call it once.
pub unsafe fn buffers() -> &'static mut [u8] {
    let start = &raw mut _buffers_start;
    let len = (&raw const _buffers_end).addr() - start.addr();
    // SAFETY: the linker puts nothing else in this region.
    unsafe {
        start.write_bytes(0, len);
        core::slice::from_raw_parts_mut(start, len)
    }
}
