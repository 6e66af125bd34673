//! Small wording helpers, and the escapes that keep text from logs as text.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value as Json;

/// A pattern that is compiled when it is first used.
macro_rules! pattern {
    ($pattern:literal) => {
        std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"))
    };
}
pub(crate) use pattern;

/// Cuts to at most `max_chars` characters, the last of which is then an ellipsis.
pub(crate) fn cap(text: &str, max_chars: usize) -> Cow<'_, str> {
    if text.len() <= max_chars || text.chars().nth(max_chars).is_none() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.chars().take(max_chars.saturating_sub(1)).chain(['…']).collect())
}

/// Control characters, line separators, and the marks that reorder text around them.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Makes one line that cannot steer a terminal: breaks become spaces, other controls are spelled out.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => line.push(' '),
            c if is_unprintable(c) => line.extend(c.escape_unicode()),
            c => line.push(c),
        }
    }
    Cow::Owned(line)
}

/// Like [`printable`], but line breaks stay.
pub(crate) fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Applies `change` to every string in a value, and leaves its shape as it is.
pub(crate) fn change_strings(value: &mut Json, change: &impl Fn(&mut String)) {
    match value {
        Json::String(text) => change(text),
        Json::Array(items) => items.iter_mut().for_each(|item| change_strings(item, change)),
        Json::Object(entries) => entries.values_mut().for_each(|entry| change_strings(entry, change)),
        _ => {}
    }
}

/// A value as indented JSON with a line end, for every output that a terminal may show.
pub(crate) fn json_document(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(printable_json(serde_json::to_string_pretty(value)?) + "\n")
}

/// Like [`json_document`], on one line.
pub(crate) fn json_line(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(printable_json(serde_json::to_string(value)?) + "\n")
}

/// Escapes what JSON allows in a string but a terminal would obey, such as U+009B and U+202E.
pub(crate) fn printable_json(json: String) -> String {
    let is_raw = |c: char| c >= '\u{7f}' && is_unprintable(c);
    if !json.contains(is_raw) {
        return json;
    }
    json.chars().map(|c| if is_raw(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

/// Makes one line that Markdown shows as written, in a paragraph or a table cell.
pub(crate) fn markdown(text: &str) -> String {
    let chars: Vec<char> = printable(text).chars().collect();
    let mut escaped = String::with_capacity(text.len());
    for (at, &c) in chars.iter().enumerate() {
        let before = at.checked_sub(1).map(|at| chars[at]);
        let after = chars.get(at + 1).copied();
        let needs_backslash = match c {
            '\\' | '`' | '*' | '[' | ']' | '|' => true,
            '_' => !(before.is_some_and(char::is_alphanumeric) && after.is_some_and(char::is_alphanumeric)),
            '~' => after != Some('/'),
            '#' => before.is_none(),
            '&' => after.is_some_and(|c| c.is_alphabetic() || c == '#'),
            _ => false,
        };
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            c if needs_backslash => escaped.extend(['\\', c]),
            c => escaped.push(c),
        }
    }
    escaped
}

/// Quotes a word for a shell, if it needs it.
pub(crate) fn shell_word(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "~/._-".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// Writes a whole number with thousands separators.
pub(crate) fn grouped(number: impl Into<i128>) -> String {
    let number = number.into();
    let digits = number.unsigned_abs().to_string();
    let mut text = String::from(if number < 0 { "-" } else { "" });
    for (at, digit) in digits.chars().enumerate() {
        if at > 0 && (digits.len() - at).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Writes "1 dispatch" or "1,200 dispatches".
pub(crate) fn counted(count: impl TryInto<i128>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(i128::MAX);
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped(count))
}

/// Writes "a", "a or b", or "a, b or c".
pub(crate) fn listed(items: &[impl AsRef<str>], conjunction: &str) -> String {
    match &items.iter().map(AsRef::as_ref).collect::<Vec<_>>()[..] {
        [others @ .., last] if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        few => few.concat(),
    }
}

/// Suggests the likeliest of `known` for a misspelt name, as a clause to append to an error.
pub(crate) fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    known
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(name, candidate), candidate))
        .filter(|(likeness, _)| *likeness > 0.85)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| format!(" (did you mean {candidate}?)"))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        assert_eq!(printable("a\x1b[31m\nb"), "a\\u{1b}[31m b");
        assert_eq!(
            markdown("<b>a|b</b> [x](y) snake_case _it_"),
            r"&lt;b&gt;a\|b&lt;/b&gt; \[x\](y) snake_case \_it\_"
        );
    }

    #[test]
    fn numbers_read_well() {
        assert_eq!(counted(1, "dispatch"), "1 dispatch");
        assert_eq!(counted(1_234_567, "dispatch"), "1,234,567 dispatches");
        assert_eq!(cap("héllo", 4), "hél…");
    }
}
