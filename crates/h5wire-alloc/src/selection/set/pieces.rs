//! Walks a section in ascending order.

use super::exact::Exact;
use super::pattern::Pattern;
use super::tree::{Span, seek};

/// A span of up to this many blocks is given a block at a time. In a list, any two blocks of one
/// size form a span, and stepping over them costs less than finding their period. That holds in
/// the last dimension alone: in the others, the work for each block would multiply.
const FEW_BLOCKS: u64 = 8;

/// A whole span, or one block of a short one.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub(super) pattern: Pattern,
    pub(super) span: &'a Span,
    /// The spans that follow.
    pub(super) rest: &'a [Span],
}

impl<'a> Piece<'a> {
    #[inline(always)]
    pub(super) fn first(spans: &'a [Span]) -> Option<Self> {
        let (span, rest) = spans.split_first()?;
        let Pattern { start, end, stride, block } = span.pattern;
        let is_short = span.inner.is_element() && (end - start).0 / FEW_BLOCKS <= stride.0;
        let pattern = if is_short { Pattern::single(start..start + block) } else { span.pattern };
        Some(Self { pattern, span, rest })
    }

    /// The first piece that ends after `at`.
    #[inline(always)]
    pub(super) fn after(mut self, at: Exact) -> Option<Self> {
        if self.span.pattern.end <= at {
            self = Self::first(seek(self.rest, at))?;
        }
        while self.pattern.end <= at {
            self.pattern.start += self.span.pattern.stride;
            self.pattern.end += self.span.pattern.stride;
        }
        Some(self)
    }
}
