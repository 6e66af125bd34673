//! Finds the secrets that are given to a name: `NAME=value`, `name: value`, `"name": "value"` and `<name>value<`.

use super::Span;
use super::names::{Name, is_among, is_secret_name};
use super::values::{Value, closing_quote};

const MAX_NAME_BYTES: usize = 80;

/// These stand before the credential in an `Authorization` header.
const SCHEMES: &[&str] = &["bearer", "basic", "token", "digest", "negotiate", "apikey", "key", "bot", "oauth", "ssws"];

pub(super) fn find(text: &str, found: &mut Vec<Span>) {
    let (mut done, mut judged) = (0, 0);
    for at in memchr::memchr3_iter(b'=', b':', b'>', text.as_bytes()) {
        let Some(assignment) = (at >= done).then(|| Assignment::around(text, at)).flatten() else { continue };
        // Values nest, as in `a=b=c`. Judging only so many times the text keeps the time linear.
        if judged > text.len() * 16 + 4096 {
            return found.push(assignment.value_start..text.len());
        }
        let value = assignment.value();
        judged += value.span.len();
        if assignment.is_secret(&value) {
            done = value.span.end;
            found.push(value.span);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `NAME=value`, as in a shell, a flag or a connection string.
    Tight,
    /// `name = value`, as in code or a config file.
    Spaced,
    /// `name: value`, as in a header, YAML, JSON or prose.
    Colon,
    /// `${NAME:-value}`
    Default,
    /// `<name>value</name>`
    Element,
}

struct Assignment<'a> {
    text: &'a str,
    /// All that stands before the name.
    before: &'a str,
    name: &'a str,
    is_name_quoted: bool,
    form: Form,
    value_start: usize,
}

impl<'a> Assignment<'a> {
    fn around(text: &'a str, operator: usize) -> Option<Self> {
        let unspaced = text[..operator].trim_end_matches(' ');
        let head = unspaced.trim_end_matches(['"', '\'', '\\', ']']);
        let (mut form, length) = match text.as_bytes()[operator..] {
            [b':', b':', ..] | [b':', b'/', b'/', ..] => return None,
            [b':', b'=', ..] | [b'=', b'=' | b'>', ..] => (Form::Spaced, 2),
            [b':', ..] => (Form::Colon, 1),
            [b'=', ..] => (if unspaced.len() < operator { Form::Spaced } else { Form::Tight }, 1),
            _ => (Form::Element, 1),
        };
        // With a colon, a dot is more likely that of a file: `token.go:12`.
        let is_in_name =
            |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte) || *byte == b'.' && form != Form::Colon;
        let (before, name) =
            head.split_at(head.len() - head.bytes().rev().take(MAX_NAME_BYTES).take_while(is_in_name).count());
        if !name.contains(|c: char| c.is_ascii_alphabetic()) || form == Form::Element && !before.ends_with('<') {
            return None;
        }
        // The user info of an address ends at its `@`, and has a finder of its own.
        if form == Form::Colon
            && before.ends_with("://")
            && text[operator..].bytes().take(256).take_while(u8::is_ascii_graphic).any(|byte| byte == b'@')
        {
            return None;
        }
        let mut value_start = operator + length;
        if before.ends_with("${") && text[operator..].starts_with(':') {
            (form, value_start) = (Form::Default, text.ceil_char_boundary(operator + 2));
        } else if form != Form::Tight {
            value_start += text[value_start..].bytes().take_while(|byte| b" \t".contains(byte)).count();
        }
        Some(Self { text, before, name, is_name_quoted: head.len() < unspaced.len(), form, value_start })
    }

    /// The quote that opens just before the name and is still open, as in `-H 'Name: a b'`.
    fn open_quote(&self) -> Option<u8> {
        self.before.bytes().last().filter(|byte| b"\"'".contains(byte) && !self.is_name_quoted)
    }

    /// The word before the name, such as `-H`.
    fn introduction(&self) -> &str {
        let before = self.before.trim_end_matches(['"', '\'', '\\', ' ', '=']);
        let length = before.bytes().rev().take(16).take_while(|byte| byte.is_ascii_graphic()).count();
        &before[before.len() - length..]
    }

    fn is_header(&self) -> bool {
        self.form == Form::Colon
            && (matches!(self.introduction(), "-H" | "--header")
                || is_among(self.name, &["authorization", "proxy-authorization", "cookie", "set-cookie"]))
    }

    fn is_environment(&self) -> bool {
        self.form == Form::Tight
            && !self.name.starts_with('-')
            && (!self.name.contains(char::is_lowercase) || matches!(self.introduction(), "export" | "-e" | "--env"))
    }

    fn value(&self) -> Value<'a> {
        let (text, mut start) = (self.text, self.value_start);
        let until = |start: usize, stops: &[char]| {
            Value::bare(text, start..text[start..].find(stops).map_or(text.len(), |length| start + length))
        };
        match self.form {
            Form::Default => return until(start, &['}', '\n']),
            Form::Element => return until(start, &['<', '\n']),
            _ => {}
        }
        let mut value = Value::at(text, start);
        if value.quote.is_none() && is_among(value.text, SCHEMES) && text[value.span.end..].starts_with(' ') {
            start = value.span.end + 1;
            value = Value::at(text, start);
        }
        let fills_quotes = self.is_header()
            || self.is_environment() && self.introduction() == "echo"
            || self.form == Form::Tight
                && matches!(self.introduction(), "-e" | "--env" | "-var" | "--set" | "--build-arg" | "--from-literal");
        match self.open_quote() {
            _ if value.quote.is_some() => value,
            Some(quote) if self.before[..self.before.len() - 1].ends_with('\\') && fills_quotes => {
                until(start, &['\\', char::from(quote)])
            }
            Some(quote) if fills_quotes => Value::bare(text, start..closing_quote(text.as_bytes(), start, quote)),
            _ if self.is_header() && text[value.span.end..].starts_with("; ") => until(start, &['\n', '"', '\'']),
            _ => value,
        }
    }

    fn is_secret(&self, value: &Value) -> bool {
        // Most colons are those of prose, and this spares them the longer list of names.
        if self.form != Form::Tight && !is_secret_name(self.name) && !self.is_header() {
            return false;
        }
        let name = if self.introduction() == "--from-literal" { Name::Secret } else { Name::of(self.name) };
        if self.is_environment() || self.is_header() {
            let is_bare_word = name == Name::Vague && !self.name.contains(['_', '-']) && self.name != "TOKENS";
            let is_negotiated = self.is_header() && is_among(self.name, &["accept", "content-type", "if-none-match"]);
            return !is_negotiated && value.is_secret_for(if is_bare_word { Name::Secret } else { name });
        }
        let is_code = value.quote.is_none() && self.form != Form::Default && is_expression(value.text);
        match name {
            _ if is_code => false,
            Name::Descriptive => false,
            Name::Unknown => self.form == Form::Tight && !self.name.starts_with('-') && value.looks_like_password(),
            _ if self.form == Form::Colon && value.quote.is_none() && !self.is_name_quoted => {
                self.is_secret_in_prose(name, value)
            }
            Name::Vague if is_among(self.name.trim_start_matches('-'), &["pass", "pin"]) => {
                value.is_secret_for(Name::Secret)
            }
            _ => value.is_secret_for(name),
        }
    }

    /// A colon also ends a label, as in `cannot read the token: file not found` or `PASS: TestLogin2`.
    fn is_secret_in_prose(&self, name: Name, value: &Value) -> bool {
        if self.name == "PASS" && value.text.to_ascii_lowercase().starts_with("test") {
            return false;
        }
        let goes_on = matches!(self.text.as_bytes()[value.span.end..], [b' ', b'a'..=b'z' | b'/' | b'.', ..]);
        let is_label = goes_on && !self.name.to_ascii_lowercase().contains("passw")
            || self.before.ends_with('/')
            || self.name.starts_with("Test")
            || self.text[..self.value_start].ends_with(':') && self.name.ends_with('s');
        value.is_secret_for(if is_label { Name::Vague } else { name })
    }
}

/// Whether a value without quotes is a call, a list or an object, and so holds no secret itself.
fn is_expression(value: &str) -> bool {
    let is_callee = |callee: &str| callee.bytes().all(|byte| byte.is_ascii_alphabetic() || b"._:".contains(&byte));
    value.starts_with(['{', '[', '=']) || value.split_once(['(', '[']).is_some_and(|(callee, _)| is_callee(callee))
}
