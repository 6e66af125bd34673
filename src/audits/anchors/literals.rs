//! Literal values, compared by what they mean rather than how they are typed.

use std::fmt;
use std::sync::LazyLock;

use crate::base::text::pattern;
use regex::Regex;

static NUMBER: LazyLock<Regex> = pattern!(
    r"^(-?[0-9][0-9_]*(?:,[0-9]{3})*(?:\.[0-9_]+)?(?:[eE]-?[0-9]+)?)(?:[iuf](?:8|16|32|64|128|size)|[LlfFn])?$"
);

/// The longest literal that a finding would quote.
const MAX_BYTES: usize = 120;

#[derive(Clone, Debug)]
pub(crate) struct Literal {
    written: String,
    meaning: Meaning,
}

#[derive(Clone, Debug, PartialEq)]
enum Meaning {
    Number(f64),
    Text(String),
    /// The items of a list or set, without spaces and quotes.
    Items(String),
}

impl Literal {
    /// `None` for an expression, and for a value that is cut short or stands for others.
    pub(super) fn parse(written: &str) -> Option<Self> {
        let written = written.trim();
        if written.len() > MAX_BYTES || written.contains("...") || written.contains(['…', '<', '$']) {
            return None;
        }
        let between = |open: char, close: char| written.strip_prefix(open)?.strip_suffix(close);
        let quoted = ['"', '\''].iter().find_map(|&quote| between(quote, quote).filter(|text| !text.contains(quote)));
        let meaning = if let Some(number) = number(quoted.unwrap_or(written)).filter(|_| !quoted.is_some_and(has_point))
        {
            Meaning::Number(number)
        } else if let Some(text) = quoted {
            Meaning::Text(text.to_owned())
        } else if let Some(items) = between('[', ']').or_else(|| between('{', '}')) {
            Meaning::Items(items.replace([' ', '"', '\''], "").trim_end_matches(',').to_owned())
        } else if ["true", "false"].iter().any(|word| written.eq_ignore_ascii_case(word)) {
            Meaning::Text(written.to_lowercase())
        } else if written.starts_with(|c: char| c.is_ascii_digit())
            && written.split('.').all(|part| part.parse::<u32>().is_ok())
        {
            Meaning::Text(written.to_owned())
        } else {
            return None;
        };
        Some(Self { written: written.to_owned(), meaning })
    }

    pub(super) fn as_number(&self) -> Option<f64> {
        match self.meaning {
            Meaning::Number(number) => Some(number),
            _ => None,
        }
    }
}

/// In quotes, "1.10" is a version and differs from "1.1".
fn has_point(text: &str) -> bool {
    text.contains('.')
}

fn number(text: &str) -> Option<f64> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(&digits.replace('_', ""), 16).ok().map(f64::from),
        None => NUMBER.captures(text)?[1].replace(['_', ','], "").parse().ok(),
    }
}

impl PartialEq for Literal {
    fn eq(&self, other: &Self) -> bool {
        self.meaning == other.meaning
            || self.written.trim_matches(['"', '\'']) == other.written.trim_matches(['"', '\''])
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_does_not_count() {
        let literal = |text| Literal::parse(text).unwrap();
        for (a, b) in [("40_000", "40,000"), ("8", "8.0f32"), ("'a'", "\"a\""), ("{'a','b'}", "{ \"a\", \"b\", }")] {
            assert_eq!(literal(a), literal(b));
        }
        assert_ne!(literal("'1.10'"), literal("'1.1'"));
        assert!(["5 * 60", "30s", "[a, ...]", "'a' + 'b'"].iter().all(|text| Literal::parse(text).is_none()));
    }
}
