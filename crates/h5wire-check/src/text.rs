//! Text from the file, for a report.

use alloc::string::String;

use h5wire_file::internal::Graph;

use crate::limits::MAX_TEXT_BYTES;

pub(crate) fn text(bytes: &[u8]) -> String {
    let mut text =
        String::from_utf8_lossy(bytes.get(..MAX_TEXT_BYTES).unwrap_or(bytes)).into_owned();
    if bytes.len() > MAX_TEXT_BYTES {
        text.push('…');
    }
    text
}

/// The path of an object, or of its link `name`. Only its last name can be longer than the limit.
pub(crate) fn path(graph: &Graph, node: usize, name: Option<&[u8]>) -> String {
    let path = graph.path(node, name, MAX_TEXT_BYTES);
    let start = path.iter().rposition(|&byte| byte == b'/').map_or(0, |at| at.saturating_add(1));
    let (groups, name) = path.split_at_checked(start).unwrap_or_default();
    let mut path = String::from_utf8_lossy(groups).into_owned();
    path.push_str(&text(name));
    path
}
