//! Encoders of the three kinds of heap. Each collects objects, and is then encoded whole.

mod fractal;
mod global;
mod local;
mod table;

pub use fractal::FractalHeap;
pub use global::GlobalHeap;
pub use local::LocalHeap;
pub use table::FractalHeapParameters;
