//! Text for a terminal. Whatever comes from a file goes through here, or is a `Text`.

use std::path::Path;

pub use h5wire_file::internal::{Escaped, Quoted, counted};

/// A file's name, which whoever uploaded the file may have chosen.
pub fn file_name(path: &Path) -> String {
    Escaped(path.as_os_str().as_encoded_bytes()).to_string()
}

/// Whether a terminal acts on the character, or it breaks a line or turns text around.
pub fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
