//! Finds where a value ends, and tells whether it is evidently harmless.

use super::names::{Name, is_among};
use super::{Span, shapes};

/// Every word of a text may open a value. These limits keep that from taking quadratic time.
const MAX_JOINED_STRINGS: usize = 16;
const MAX_SPACED_BYTES: usize = 128;

/// These switch something on or off, or name a type, whatever they are given to.
const KEYWORDS: &[&str] =
    &["true", "false", "yes", "no", "on", "off", "none", "null", "nil", "undefined", "0", "1", "str", "string"];

/// Longer words that are commonly written with a number.
const NUMBERED_WORDS: &[&str] =
    &["python", "sqlite", "postgres", "ubuntu", "debian", "alpine", "aarch", "riscv", "clang"];

/// A value as it is written, and what it says without its quotes.
pub(super) struct Value<'a> {
    pub(super) span: Span,
    pub(super) text: &'a str,
    pub(super) quote: Option<u8>,
}

impl<'a> Value<'a> {
    /// The shell word, or the string of JSON or code, that begins at `start`.
    pub(super) fn at(text: &'a str, start: usize) -> Self {
        let bytes = text.as_bytes();
        let (quote, opened) = match bytes[start..] {
            [quote @ (b'"' | b'\''), ..] => (quote, start + 1),
            [b'\\' | b'$', quote @ (b'"' | b'\''), ..] => (quote, start + 2),
            _ => return Self::bare(text, start..bare_end(bytes, start)),
        };
        // In `grep "TOKEN=" file` the quote closes a string.
        let looks_closing = bytes.get(opened).is_none_or(|byte| b" \n)|;,".contains(byte));
        if looks_closing
            && bytes[start.saturating_sub(256)..start].iter().filter(|byte| **byte == quote).count() % 2 == 1
        {
            return Self::bare(text, start..start);
        }
        let is_escaped = bytes[start] == b'\\';
        let closed = if is_escaped {
            memchr::memmem::find(&bytes[opened..], &[b'\\', quote]).map_or(bytes.len(), |at| opened + at)
        } else {
            closing_quote(bytes, opened, quote)
        };
        let mut end = (closed + 1 + usize::from(is_escaped)).min(bytes.len());
        // A shell joins what touches, as in `'it'\''s'`.
        for _ in 0..MAX_JOINED_STRINGS {
            end = match bytes[end..] {
                [b'\\', b'\'', ..] if !is_escaped => end + 2,
                [quote @ (b'"' | b'\''), next, ..] if !is_escaped && !b" \n)|;,}".contains(&next) => {
                    (closing_quote(bytes, end + 1, quote) + 1).min(bytes.len())
                }
                [next, ..] if next.is_ascii_alphanumeric() => bare_end(bytes, end),
                _ => break,
            };
        }
        Self { span: start..end, text: &text[opened..closed], quote: Some(quote) }
    }

    pub(super) fn bare(text: &'a str, span: Span) -> Self {
        Self { text: &text[span.clone()], span, quote: None }
    }

    /// Whether it is more than a reference to a secret that is kept elsewhere.
    pub(super) fn is_literal(&self) -> bool {
        let text = self.text;
        if let Some(command) = text.strip_prefix("$(").or(text.strip_prefix('`')) {
            return command.starts_with("echo ") || command.starts_with("printf ");
        }
        let is_variable = |name: &str| {
            let is_in = |is_case: fn(&u8) -> bool| name.bytes().all(|byte| is_case(&byte) || byte == b'_');
            let name_part = name.split('/').next().unwrap_or_default();
            is_in(u8::is_ascii_lowercase)
                || name_part.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
        };
        let is_reference = text.strip_prefix('$').is_some_and(is_variable)
            || ["${", "{{", "#{", "$env:", "process.env.", "os.environ"].iter().any(|start| text.starts_with(start))
            || text.starts_with('<') && text.ends_with('>');
        !text.is_empty() && !is_reference && !is_among(text, KEYWORDS)
    }

    /// Whether it is to be masked when it is given to `name`, in a place that often holds secrets.
    pub(super) fn is_secret_for(&self, name: Name) -> bool {
        match name {
            Name::Secret => self.is_literal() && !is_path(self.text),
            Name::Vague => self.is_literal() && !is_path(self.text) && !is_plain(self.text),
            Name::Unknown => self.is_literal() && !is_harmless(self.text),
            Name::Descriptive => false,
        }
    }

    /// Whether it looks like a password even in a place that mostly holds something else.
    pub(super) fn looks_like_password(&self) -> bool {
        let is_usual = |byte: u8| byte.is_ascii_alphanumeric() || b"_-!@#$%^&*+=?".contains(&byte);
        self.text.len() >= 6
            && self.text.bytes().all(is_usual)
            && self.text.contains(|c: char| c.is_ascii_digit())
            && self.is_secret_for(Name::Unknown)
    }
}

/// The offset of the quote that ends a string, or the end of a text that was cut short.
pub(super) fn closing_quote(bytes: &[u8], mut at: usize, quote: u8) -> usize {
    while at < bytes.len() && bytes[at] != quote {
        at += if bytes[at] == b'\\' && quote == b'"' { 2 } else { 1 };
    }
    at.min(bytes.len())
}

fn bare_end(bytes: &[u8], start: usize) -> usize {
    let (mut at, mut depth) = (start, 0);
    while at < bytes.len() {
        match bytes[at..] {
            [b'\n', ..] => break,
            [b' ', ..] | [b'\\', b' ', ..] if at - start > MAX_SPACED_BYTES => break,
            [b'\\', b' ' | b'&' | b';' | b'|' | b'(' | b')', ..] => at += 1,
            [b'$', b'(', ..] => (at, depth) = (at + 1, depth + 1),
            [b')', ..] if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            [b'`', ..] if at == start => {}
            [b' ' | b'\t' | b'\r' | b'"' | b'\'' | b'`' | b';' | b'&' | b'|', ..] | [b'\\', b'"' | b'\n', ..] => break,
            [b',' | b')' | b'}' | b']'] | [b',' | b')' | b'}' | b']', b' ' | b'\n' | b'"' | b'\'' | b';', ..] => break,
            _ => {}
        }
        at += 1;
    }
    at
}

/// Whether a value is like `client.pem` or `logs/2026.txt`.
pub(super) fn is_file_name(value: &str) -> bool {
    value.rsplit_once('.').is_some_and(|(stem, ending)| {
        (2..=4).contains(&ending.len())
            && ending.bytes().all(|byte| byte.is_ascii_lowercase())
            && stem.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"/._-".contains(&byte))
    })
}

fn is_path(value: &str) -> bool {
    let has_word = || value.split(['/', '.']).any(|name| name.len() >= 3 && is_plain(name));
    ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || value.starts_with('/') && value[1..].contains('/') && !value.contains(['+', '=']) && has_word()
        || value.get(1..3) == Some(":\\")
}

/// Whether a value under a name that says nothing is a path, an address, a commit, an id or ordinary words.
fn is_harmless(value: &str) -> bool {
    let is_hex = |piece: &str| piece.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_commit = matches!(value.len(), 7..=12 | 40) && is_hex(value) && !value.contains(char::is_uppercase);
    let is_uuid = value.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && value.split('-').all(is_hex);
    let is_relative_path = value.contains('/') && !value.contains(['+', '=']) && shapes::oddness(value) < 0.35;
    is_commit
        || is_uuid
        || value.starts_with('-')
        || value.contains("://")
        || is_path(value)
        || is_relative_path
        || is_file_name(value)
        || value.strip_prefix("Test").is_some_and(|name| name.starts_with(char::is_uppercase))
        || is_plain(value)
}

/// Whether a value is made of words and numbers, such as `debug`, `en_US.UTF-8` or `linux/amd64`.
pub(super) fn is_plain(value: &str) -> bool {
    // People put these into passwords, and hardly into settings.
    let has_symbol = !value.contains(' ') && value.trim_start_matches(['!', '#']).contains(['!', '#', '&']);
    !has_symbol && value.split(|c: char| !c.is_ascii_alphanumeric()).all(is_plain_piece)
}

fn is_plain_piece(piece: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let letters = piece.trim_matches(is_digit);
    if letters.is_empty() || piece.len() <= 5 {
        piece.len() <= 13
    } else if letters.len() < piece.len() || letters.contains(is_digit) {
        let is_time = piece.bytes().filter(|byte| !byte.is_ascii_digit()).all(|byte| b"TZhms".contains(&byte));
        is_time || piece.len() <= 6 && !letters.contains(is_digit) || is_among(letters, NUMBERED_WORDS)
    } else {
        // A long run in one case is a passphrase, while a long name has a capital for each word.
        let is_run_on = piece.len() > 15 && piece.split(char::is_uppercase).any(|word| word.len() > 15);
        !is_run_on && shapes::oddness(piece) < if piece.len() < 10 { 0.55 } else { 0.4 }
    }
}
