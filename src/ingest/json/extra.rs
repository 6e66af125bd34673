//! Collects the keys of a line that have no column of their own, masked and capped.

use std::cell::RefCell;

use serde_json::Value as Json;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Entries, Raw};
use crate::base::{secrets, text};
use crate::ingest::shell::{self, Command};
use crate::ingest::signature::without_arguments;

const MAX_KEY_CHARS: usize = 80;
const MAX_STRING_CHARS: usize = 200;
/// A longer list or object is kept as the start of its text.
const MAX_NESTED_BYTES: usize = 1000;
/// Once the object is this long, further keys are only counted.
const FULL_BYTES: usize = 4000;

/// A JSON object that is being put together.
#[derive(Debug, Default)]
pub(crate) struct Extra {
    json: String,
    keys_left_out: usize,
}

impl Extra {
    /// What is still to be kept of an object that an earlier release has stored.
    pub(crate) fn of_stored(json: &str) -> Option<String> {
        let mut extra = Self::default();
        Entries::parse(json.as_bytes()).ok()?.0.iter().for_each(|(key, value)| extra.keep(key, *value));
        extra.finish()
    }

    /// Keeps a value as it was written, unless it is long or holds a credential.
    pub(crate) fn keep(&mut self, key: &str, value: Raw) {
        let Some(json) = value.storable_json() else { return };
        if self.json.len() >= FULL_BYTES {
            self.keys_left_out += 1;
            return;
        }
        let is_short_and_plain =
            json.len() <= MAX_STRING_CHARS && !json.starts_with(['{', '[']) && !json.contains('\\');
        if is_short_and_plain && is_harmless(key, &json) {
            return self.push(key, &json);
        }
        // A number that is out of range does not parse, and its text is kept instead.
        let mut value = serde_json::from_str(&json).unwrap_or_else(|_| Json::from(&*json));
        clean(key, &mut value);
        let json = value.to_string();
        if json.len() > MAX_NESTED_BYTES && !value.is_string() {
            self.push(key, &Json::from(text::cap(&json, MAX_STRING_CHARS)).to_string());
        } else {
            self.push(key, &json);
        }
    }

    fn push(&mut self, key: &str, json: &str) {
        if self.json.is_empty() {
            self.json.reserve(160);
        }
        self.json.push(if self.json.is_empty() { '{' } else { ',' });
        if key.len() < 24 && key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
            self.json.extend(["\"", key, "\":", json]);
        } else {
            self.json.extend([&Json::from(secrets::mask_and_cap(key, MAX_KEY_CHARS)).to_string(), ":", json]);
        }
    }

    pub(crate) fn finish(mut self) -> Option<String> {
        if self.keys_left_out > 0 {
            self.push("keys_left_out", &self.keys_left_out.to_string());
        }
        (!self.json.is_empty()).then(|| self.json + "}")
    }
}

/// Whether a value can be kept as it is. A log repeats a few pairs on most lines, so recent ones are not searched again.
fn is_harmless(key: &str, json: &str) -> bool {
    const SLOTS: usize = 64;
    thread_local! {
        static RECENT: RefCell<[(String, String); SLOTS]> = const { RefCell::new([const { (String::new(), String::new()) }; SLOTS]) };
    }
    RECENT.with_borrow_mut(|recent| {
        let (last_key, last_json) = &mut recent[xxh3_64_with_seed(json.as_bytes(), key.len() as u64) as usize % SLOTS];
        if last_key == key && last_json == json {
            return true;
        }
        let is_harmless = !names_command(key)
            && without_arguments(json) == json
            && !holds_secret(key, json.trim_matches('"'), json.starts_with('"'));
        if is_harmless {
            key.clone_into(last_key);
            json.clone_into(last_json);
        }
        is_harmless
    })
}

/// A number is a secret only by its name, and is then long enough to be a PIN.
fn holds_secret(key: &str, value: &str, is_string: bool) -> bool {
    is_string && secrets::may_hold_one(value) || (is_string || value.len() >= 4) && secrets::is_secret_pair(key, value)
}

/// Whether a key is like `cmd`, `argv` or `last_command`.
fn names_command(key: &str) -> bool {
    ["cmd", "command", "Command", "commands", "cmdline", "command_line", "command_preview", "argv", "args"]
        .iter()
        .any(|ending| key.ends_with(ending))
}

fn shape(script: &str) -> String {
    text::cap(&Command::of_stored(script).text.unwrap_or_default(), MAX_STRING_CHARS).into_owned()
}

fn clean(key: &str, value: &mut Json) {
    match value {
        Json::String(text) if secrets::is_secret_pair(key, text) => *value = secrets::MASK.into(),
        Json::String(text) if names_command(key) => *text = shape(text),
        Json::String(text) => *text = secrets::mask_and_cap(&without_arguments(text), MAX_STRING_CHARS),
        Json::Array(items)
            if names_command(key)
                && !key.ends_with("commands")
                && !items.is_empty()
                && items.iter().all(Json::is_string) =>
        {
            *value = shape(&shell::script_of(&items.iter().filter_map(Json::as_str).collect::<Vec<_>>())).into();
        }
        Json::Number(number) if holds_secret(key, &number.to_string(), false) => *value = secrets::MASK.into(),
        Json::Array(items) => items.iter_mut().for_each(|item| clean(key, item)),
        Json::Object(entries) => {
            entries.iter_mut().for_each(|(key, value)| clean(key, value));
            let masked = |(key, value): (String, Json)| (secrets::mask_and_cap(&key, MAX_KEY_CHARS), value);
            *entries = std::mem::take(entries).into_iter().map(masked).collect();
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_by_their_key_or_shape_and_the_rest_stays_as_written() {
        let line = r#"{"n":1.50,"input_tokens":12345,"api_key":"abc","env":{"DB_PW":["abc"],"os":"linux"},"log":"a\nTOKEN=abc"}"#;
        let kept = r#"{"n":1.50,"input_tokens":12345,"api_key":"***","env":{"DB_PW":["***"],"os":"linux"},"log":"a\nTOKEN=***"}"#;
        assert_eq!(Extra::of_stored(line).unwrap(), kept);
    }

    #[test]
    fn a_value_that_was_harmless_under_one_key_is_still_masked_under_another() {
        let line = r#"{"comments":"abc","password":"abc"}"#;
        let kept = r#"{"comments":"abc","password":"***"}"#;
        assert_eq!([line, line].map(|json| Extra::of_stored(json).unwrap()), [kept, kept]);
    }

    #[test]
    fn a_command_under_any_key_keeps_only_its_shape() {
        let line = r#"{"cmd":"X=abc claude -p 'fix the login'","argv":["git","commit","-m","fix the login"],"why":"Command failed: say a b"}"#;
        let kept = r#"{"cmd":"X=*** claude -p '…'","argv":"git commit -m '…'","why":"Command failed: say ***"}"#;
        assert_eq!([line, kept].map(|json| Extra::of_stored(json).unwrap()), [kept, kept]);
    }

    #[test]
    fn no_shape_of_line_makes_a_large_object() {
        let many_keys: serde_json::Map<_, _> = (0..5000).map(|number| (format!("k{number}"), number.into())).collect();
        let long = "word ".repeat(20_000);
        for line in [many_keys.into(), serde_json::json!({"a": long, &long: 1, "b": vec![1; 5000]})] {
            let kept = Extra::of_stored(&Json::to_string(&line)).unwrap();
            assert!(kept.len() < 5500 && serde_json::from_str::<Json>(&kept).is_ok());
        }
    }
}
