//! Writes one value for CSV or JSON, so that text from a log stays text.

use std::fmt::Write;

use crate::base::rows::Kind;
use crate::base::text::is_unprintable;

/// Empty text is quoted, which sets it apart from NULL.
pub(super) fn csv(line: &mut String, cell: &str, kind: Kind) {
    if matches!(kind, Kind::Number | Kind::Boolean | Kind::Timestamp | Kind::Plain) {
        return line.push_str(cell);
    }
    let quote = if cell.is_empty() || cell.contains([',', '"', '\n']) { "\"" } else { "" };
    line.push_str(quote);
    if is_formula(cell) {
        line.push('\'');
    }
    for (at, c) in cell.char_indices() {
        match c {
            '"' => line.push_str("\"\""),
            '\r' if cell[at..].starts_with("\r\n") => line.push(c),
            '\n' | '\t' => line.push(c),
            c if is_unprintable(c) => line.extend(c.escape_unicode()),
            c => line.push(c),
        }
    }
    line.push_str(quote);
}

/// Whether a spreadsheet would compute this text.
fn is_formula(cell: &str) -> bool {
    cell.starts_with(['\t', '\r'])
        || (cell.trim_start().starts_with(['=', '+', '-', '@']) && !cell.parse::<f64>().is_ok_and(f64::is_finite))
}

pub(super) fn json(line: &mut String, cell: Option<&str>, kind: Kind) {
    match (cell, kind) {
        (None, _) => line.push_str("null"),
        (Some(cell), Kind::Number | Kind::Boolean | Kind::Json | Kind::Nested) => strict_json(line, cell),
        (Some(cell), Kind::Timestamp) if let Some(time) = rfc_3339(cell) => line.extend(["\"", &time, "\""]),
        (Some(cell), _) => {
            line.push('"');
            for c in cell.chars() {
                if matches!(c, '"' | '\\') {
                    line.push('\\');
                }
                push_in_string(line, c);
            }
            line.push('"');
        }
    }
}

fn push_in_string(line: &mut String, c: char) {
    match c {
        '\n' => line.push_str("\\n"),
        c if is_unprintable(c) => drop(write!(line, "\\u{:04x}", u32::from(c))),
        c => line.push(c),
    }
}

/// Copies DuckDB's JSON onto one line. DuckDB allows what JSON does not: a comma before a closing
/// bracket, a fraction without its zero, and NaN and infinity, which become null.
fn strict_json(line: &mut String, json: &str) {
    let mut chars = json.chars().peekable();
    while let Some(c) = chars.next() {
        let is_in_number = line.ends_with(|last: char| last.is_ascii_digit());
        match c {
            '"' => {
                line.push('"');
                while let Some(c) = chars.next().filter(|c| *c != '"') {
                    push_in_string(line, c);
                    line.extend((c == '\\').then(|| chars.next()).flatten());
                }
                line.push('"');
            }
            c if c.is_whitespace() => {}
            '.' if !is_in_number => line.push_str("0."),
            ']' | '}' => {
                line.truncate(line.trim_end_matches(',').len());
                line.push(c);
            }
            c if c.is_ascii_alphabetic() && !is_in_number => {
                while chars.next_if(char::is_ascii_alphabetic).is_some() {}
                line.truncate(line.trim_end_matches('-').len());
                line.push_str(match c {
                    't' => "true",
                    'f' => "false",
                    _ => "null",
                });
            }
            c => line.push(c),
        }
    }
}

/// `2026-12-21 10:00:00+01` becomes `2026-12-21T10:00:00+01:00`; `None` for infinity or a year BC.
fn rfc_3339(timestamp: &str) -> Option<String> {
    let (day, time) = timestamp.split_once(' ').filter(|(_, time)| !time.contains(' '))?;
    Some(match time.find(['+', '-']).map(|at| time.split_at(at)) {
        Some((time, "+00")) => format!("{day}T{time}Z"),
        Some((_, offset)) if !offset.contains(':') => format!("{day}T{time}:00"),
        _ => format!("{day}T{time}"),
    })
}

/// A float for people: two decimals, or three significant digits if it is below one.
pub(crate) fn rounded(number: &str) -> String {
    match number.parse::<f64>() {
        Ok(value) if (1e-7..1e15).contains(&value.abs()) => {
            let decimals = if value.abs() >= 1.0 { 2 } else { 2 + -value.abs().log10().floor() as usize };
            let text = format!("{value:.decimals$}");
            let needed = text.trim_end_matches('0').len();
            text[..needed.max(text.len() - decimals + 2)].to_owned()
        }
        Ok(0.0) => "0.00".into(),
        _ => number.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_keeps_its_cents_and_a_small_one_its_digits() {
        let numbers = ["838.6612345", "-2.0", "0.5", "0.00045678", "0.9999", "0.0", "1e+300", "nan"];
        assert_eq!(numbers.map(rounded), ["838.66", "-2.00", "0.50", "0.000457", "1.00", "0.00", "1e+300", "nan"]);
    }

    fn as_json(cell: &str, kind: Kind) -> String {
        let mut line = String::new();
        json(&mut line, Some(cell), kind);
        line
    }

    #[test]
    fn a_formula_is_defused_and_a_negative_number_is_not() {
        let as_csv = |cell| {
            let mut line = String::new();
            csv(&mut line, cell, Kind::Text);
            line
        };
        assert_eq!(
            ["=1+1", " @x", "-2+3", "-2.5", "", "a\"b\r\nc", "\x1b[2J\r"].map(as_csv),
            ["'=1+1", "' @x", "'-2+3", "-2.5", "\"\"", "\"a\"\"b\r\nc\"", "\\u{1b}[2J\\u{d}"]
        );
    }

    #[test]
    fn what_duckdb_tolerates_becomes_strict_json() {
        assert_eq!(
            as_json("{\"a b\\\"\": [NaN, -inf, 1e+30,\n true, ], }", Kind::Json),
            r#"{"a b\"":[null,null,1e+30,true]}"#
        );
        assert_eq!(as_json("-.5", Kind::Number), "-0.5");
        assert_eq!(as_json("2026-12-21 10:00:00-08", Kind::Timestamp), "\"2026-12-21T10:00:00-08:00\"");
        assert_eq!(as_json("2026-12-21 10:00:00.5+05:30", Kind::Timestamp), "\"2026-12-21T10:00:00.5+05:30\"");
        assert_eq!(as_json("infinity", Kind::Timestamp), "\"infinity\"");
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            ..Default::default()
        })]
        #[test]
        fn any_text_survives_json_without_a_control_character(text in "(?s).{0,20}") {
            for line in [as_json(&text, Kind::Text), as_json(&serde_json::to_string(&text).unwrap(), Kind::Json)] {
                proptest::prop_assert!(!line.contains(is_unprintable));
                proptest::prop_assert_eq!(&serde_json::from_str::<String>(&line).unwrap(), &text);
            }
        }
    }
}
