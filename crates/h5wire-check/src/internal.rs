//! What this crate shares with the front ends. Not part of the stable API.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use h5wire_file::internal::parse_integer;

use crate::{FilterId, Policy, WorkLimit};

/// A user's changes to a [`Policy`], field by field. `None` keeps what the policy has, and
/// `u64::MAX` lifts a limit.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "`Policy` describes the fields")]
pub struct PolicyChanges {
    pub allow_external: Option<bool>,
    pub allow_plugins: Option<bool>,
    pub max_load_bytes: Option<u64>,
    pub max_expansion_ratio: Option<u64>,
    pub expansion_floor: Option<u64>,
    pub max_objects: Option<u64>,
    pub max_data_chunk_bytes: Option<u64>,
    pub max_work: Option<u64>,
}

impl PolicyChanges {
    /// The policy with these changes.
    #[inline]
    pub fn apply(self, policy: Policy) -> Policy {
        let limit = |given: Option<u64>, of_policy| {
            given.map_or(of_policy, |most| (most < u64::MAX).then_some(most))
        };
        // A ratio that was asked for must not be voided by a floor that was not.
        let floor = self.expansion_floor.or(self.max_expansion_ratio.map(|_| 0));
        Policy {
            allow_external: self.allow_external.unwrap_or(policy.allow_external),
            allow_plugins: self.allow_plugins.unwrap_or(policy.allow_plugins),
            max_load_bytes: limit(self.max_load_bytes, policy.max_load_bytes),
            max_expansion_ratio: limit(self.max_expansion_ratio, policy.max_expansion_ratio),
            expansion_floor: floor.unwrap_or(policy.expansion_floor),
            max_objects: limit(self.max_objects, policy.max_objects),
            max_data_chunk_bytes: limit(self.max_data_chunk_bytes, policy.max_data_chunk_bytes),
            max_work: self.max_work.map_or(policy.max_work, WorkLimit::Fixed),
        }
    }
}

/// A filter by its name or number, or a message that lists the plugins' names.
pub fn parse_filter(typed: &str) -> Result<FilterId, String> {
    let known = (0..=u16::MAX).filter_map(|id| Some((FilterId(id), FilterId(id).name()?)));
    let named = known.clone().find(|(_, name)| name.eq_ignore_ascii_case(typed.trim()));
    let numbered = || parse_integer(typed).ok()?.try_into().ok().map(FilterId);
    named.map(|(id, _)| id).or_else(numbered).ok_or_else(|| {
        let plugins: Vec<_> = known.filter(|(id, _)| !id.is_built_in()).map(|it| it.1).collect();
        format!("expected a filter's number, or one of {}", plugins.join(", "))
    })
}
