//! Builds JavaScript values on a stack: items first, and then the list or the record of them.

use alloc::string::ToString;

use h5wire_file::{Error, ErrorKind};
use serde_json::{Value, json};
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    /// The class of `package/full/output.js`.
    #[derive(Clone)]
    pub type Output;

    /// Notes what a salvaging read had to fill in.
    #[wasm_bindgen(method)]
    pub(super) fn lose(this: &Output, message: &str);

    #[wasm_bindgen(method)]
    pub(super) fn depth(this: &Output) -> u32;

    /// Drops all that lies above `depth`.
    #[wasm_bindgen(method)]
    pub(super) fn discard(this: &Output, depth: u32);

    #[wasm_bindgen(method, js_name = endList)]
    pub(super) fn end_list(this: &Output, depth: u32);

    /// Names and values take turns above `depth`.
    #[wasm_bindgen(method, js_name = endRecord)]
    pub(super) fn end_record(this: &Output, depth: u32);

    /// `null`, `false` or `true`.
    #[wasm_bindgen(method, js_name = push)]
    pub(super) fn constant(this: &Output, value: Option<bool>);

    #[wasm_bindgen(method, js_name = push)]
    pub(super) fn number(this: &Output, value: f64);

    #[wasm_bindgen(method, js_name = push)]
    pub(super) fn signed(this: &Output, value: i128);

    #[wasm_bindgen(method, js_name = push)]
    pub(super) fn unsigned(this: &Output, value: u128);

    #[wasm_bindgen(method)]
    pub(super) fn text(this: &Output, bytes: &[u8]);

    /// A typed array.
    #[wasm_bindgen(method)]
    pub(super) fn numbers(this: &Output, class: u8, size: usize, bytes: &[u8]);
}

impl Output {
    pub(super) fn list<T>(
        &self,
        mut items: impl Iterator<Item = T>,
        each: impl FnMut(T) -> Result,
    ) -> Result {
        let start = self.depth();
        items.try_for_each(each)?;
        self.end_list(start);
        Ok(())
    }

    pub(super) fn answer(&self, value: &Value) -> Result {
        self.json(value);
        Ok(())
    }

    pub(super) fn json(&self, value: &Value) {
        let start = self.depth();
        match value {
            Value::Null | Value::Bool(_) => self.constant(value.as_bool()),
            Value::Number(number) => self.number(number.as_f64().unwrap_or(f64::NAN)),
            Value::String(text) => self.text(text.as_bytes()),
            Value::Array(items) => {
                items.iter().for_each(|item| self.json(item));
                self.end_list(start);
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    self.text(name.as_bytes());
                    self.json(field);
                }
                self.end_record(start);
            }
        }
    }
}

pub(super) type Result<T = (), E = Failure> = core::result::Result<T, E>;

pub(super) enum Failure {
    File(Error),
    /// The values would take more of JavaScript's memory than the limit.
    TooMany,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::File(error)
    }
}

impl Failure {
    pub(super) fn json(&self) -> Value {
        let Self::File(error) = self else {
            let message = "the values need more than the memory limit; read a part, or raise it";
            return json!({ "kind": "limit-exceeded", "message": message });
        };
        let kind = match error.kind() {
            ErrorKind::Corrupt | ErrorKind::Refused => "corrupt",
            ErrorKind::NeedsResolver => "other-file",
            ErrorKind::Unsupported => "unsupported",
            ErrorKind::LimitExceeded => "limit-exceeded",
            ErrorKind::NotFound => "not-found",
            _ => "invalid-request",
        };
        let (code, offset) = error.fault().map(|it| (it.reason().code(), it.offset())).unzip();
        json!({ "kind": kind, "message": error.to_string(), "code": code, "offset": offset })
    }
}
