//! The findings that are the validator's own. All others are the parsers' reasons.

use crate::Severity;

#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub(crate) code: &'static str,
    pub(crate) severity: Severity,
}

macro_rules! rules {
    ($($name:ident $code:literal $severity:ident,)*) => {
        $(pub(crate) const $name: Rule = Rule { code: $code, severity: Severity::$severity };)*
    };
}

rules! {
    DUPLICATE_NAME "duplicate-name" Error,
    REACHES_OUTSIDE "reaches-outside" Refusal,
    NEEDS_PLUGIN "needs-plugin" Refusal,
    LOAD_SIZE_LIMIT "load-size-limit" Refusal,
    EXPANSION_LIMIT "expansion-limit" Refusal,
    UNKNOWN_LOAD_SIZE "unknown-load-size" Refusal,
    OBJECT_LIMIT "object-limit" Refusal,
    DATA_CHUNK_LIMIT "data-chunk-limit" Refusal,
    WORK_LIMIT "work-limit" Refusal,
    LINK_COUNT "link-count" Warning,
    UNKNOWN_MESSAGE "unknown-message" Warning,
    DANGLING_REFERENCE "dangling-reference" Warning,
    TRAILING_BYTES "trailing-bytes" Warning,
}
