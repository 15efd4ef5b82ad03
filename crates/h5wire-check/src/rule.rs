//! The findings that are the validator's own. All others are the parsers' reasons.

use crate::Severity;

#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub(crate) code: &'static str,
    pub(crate) severity: Severity,
}

impl Rule {
    /// The field of the policy that lifts a refusal.
    pub(crate) fn option(self) -> Option<&'static str> {
        OPTIONS.iter().find(|(code, _)| *code == self.code).map(|&(_, option)| option)
    }
}

macro_rules! rules {
    ($($name:ident $code:literal $severity:ident $($option:literal)?,)*) => {
        $(pub(crate) const $name: Rule = Rule { code: $code, severity: Severity::$severity };)*

        const OPTIONS: &[(&str, &str)] = &[$($(($code, $option),)?)*];
    };
}

rules! {
    DUPLICATE_NAME "duplicate-name" Error,
    VIRTUAL_SOURCE "bad-virtual-source" Error,
    REACHES_OUTSIDE "reaches-outside" Refusal "allow_external",
    NEEDS_PLUGIN "needs-plugin" Refusal "allow_plugins",
    LOAD_SIZE_LIMIT "load-size-limit" Refusal "max_load_bytes",
    EXPANSION_LIMIT "expansion-limit" Refusal "max_expansion_ratio",
    UNKNOWN_LOAD_SIZE "unknown-load-size" Refusal,
    OBJECT_LIMIT "object-limit" Refusal "max_objects",
    DATA_CHUNK_LIMIT "data-chunk-limit" Refusal "max_data_chunk_bytes",
    WORK_LIMIT "work-limit" Refusal "max_work",
    BAD_TARGET "bad-target" Error,
    ABSENT_STORAGE "absent-storage" Refusal,
    UNCHECKED_TARGET "unchecked-target" Refusal,
    ABSENT_TARGET "absent-target" Warning,
    LINK_COUNT "link-count" Warning,
    UNKNOWN_MESSAGE "unknown-message" Warning,
    DANGLING_REFERENCE "dangling-reference" Warning,
    TRAILING_BYTES "trailing-bytes" Warning,
}
