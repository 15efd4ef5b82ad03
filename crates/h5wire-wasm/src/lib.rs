//! The WebAssembly half of the npm package. `package/h5wire.js` is the only caller, and checks
//! every argument.
// The standard library's allocator and panic messages would add kilobytes.
#![cfg_attr(target_family = "wasm", no_std)]

extern crate alloc;

#[cfg(feature = "full")]
pub mod full;
mod remote;

use alloc::string::String;

use h5wire_check::internal::PolicyChanges;
use h5wire_check::{FilterId, Options, Policy, Validator};
use h5wire_reader::{PageCache, Source};
use serde::Serialize;
use wasm_bindgen::prelude::wasm_bindgen;

#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: rlsf::GlobalTlsf = rlsf::GlobalTlsf::new();

/// Only a lack of memory gets here. JavaScript sees the trap, and replaces the instance.
#[cfg(target_family = "wasm")]
#[panic_handler]
fn trap(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}

#[wasm_bindgen]
extern "C" {
    /// A file that JavaScript holds.
    pub type Input;

    #[wasm_bindgen(method, getter, js_name = size)]
    fn len(this: &Input) -> u64;

    /// Never throws: the input keeps the cause of a failure.
    #[wasm_bindgen(method)]
    fn fill(this: &Input, offset: u64, buf: &mut [u8]) -> bool;
}

struct Device<'a> {
    input: &'a Input,
    size: u64,
}

impl Source for Device<'_> {
    type Error = ();

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), ()> {
        self.input.fill(offset, buf).then_some(()).ok_or(())
    }
}

/// Most reads are of a few bytes, and this spares them the call into JavaScript.
fn cached(input: &Input) -> PageCache<Device<'_>, 1024, 8> {
    PageCache::new(Device { input, size: input.len() })
}

fn json(outcome: Result<impl Serialize, ()>) -> Option<String> {
    serde_json::to_string(&outcome.ok()?).ok()
}

/// The report as JSON, or nothing if a read failed. See [`PolicyChanges`] for the limits.
#[wasm_bindgen]
#[expect(clippy::too_many_arguments, reason = "numbers cross the boundary with no decoder")]
pub fn check(
    input: &Input,
    is_untrusted: bool,
    deep: bool,
    byte_map: bool,
    allow_external: Option<bool>,
    allow_plugins: Option<bool>,
    max_load_bytes: Option<u64>,
    max_expansion_ratio: Option<u64>,
    expansion_floor: Option<u64>,
    max_objects: Option<u64>,
    max_data_chunk_bytes: Option<u64>,
    max_work: Option<u64>,
    allowed_filters: &[u16],
) -> Option<String> {
    let policy = if is_untrusted { Policy::UNTRUSTED } else { Policy::INTEGRITY };
    let changes = PolicyChanges {
        allow_external,
        allow_plugins,
        max_load_bytes,
        max_expansion_ratio,
        expansion_floor,
        max_objects,
        max_data_chunk_bytes,
        max_work,
    };
    let mut options = Options::new(changes.apply(policy));
    (options.deep, options.byte_map) = (deep, byte_map);
    let filters = allowed_filters.iter().map(|&id| FilterId(id));
    let validator = Validator::new(options).allow_filters(filters);
    json(match remote::sparse(input) {
        Some(sparse) => validator.check(&sparse).map_err(drop),
        None => validator.check(&cached(input)),
    })
}

/// The listing as JSON, or nothing if a read failed.
#[wasm_bindgen]
pub fn list(input: &Input, max_links: usize) -> Option<String> {
    match remote::sparse(input) {
        Some(sparse) => json(h5wire_check::list(&sparse, max_links).map_err(drop)),
        None => json(h5wire_check::list(&cached(input), max_links)),
    }
}
