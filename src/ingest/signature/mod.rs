//! Finds the one line that best names why a call failed, and words it the same for every session and machine.

mod causes;
mod general;
mod quoted;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

pub(crate) use self::quoted::without_arguments;
use crate::base::{secrets, text};

/// Of a long output, so much is read at each end.
const END_BYTES: usize = 48 * 1024;
/// A runner's summary comes last.
const SUMMARY_BYTES: usize = 4096;
const MAX_LINE_BYTES: usize = 2048;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Why a call failed, from a command's output or a tool's error. `None` if no line says why.
pub(crate) fn of_failure(text: &str, cwd: Option<&str>) -> Option<String> {
    let text = text.trim_start();
    if let Some(error) = text.strip_prefix("<tool_use_error>") {
        return general::form(&tool_error(error.split("</tool_use_error>").next()?), cwd);
    }
    let output = both_ends(text);
    let cause = if causes::is_tool_error(&output) { Some(tool_error(&output)) } else { causes::best(&lines(&output)) };
    let cause = cause
        .or_else(|| causes::failed_summary(tail(&output, SUMMARY_BYTES)).filter(|summary| summary != "FAIL"))
        .or_else(|| causes::is_lone_sentence(&output).then(|| tool_error(&output)))?;
    general::form(&cause, cwd)
}

/// Why a command failed although it exited with 0, if the summary of a test runner, linter or build says that it did.
pub(crate) fn of_passed(text: &str, cwd: Option<&str>) -> Option<String> {
    let end = without_escapes(tail(text, SUMMARY_BYTES));
    let summary = causes::failed_summary(&end)?;
    general::form(&causes::best(&lines(&both_ends(text))).unwrap_or(summary), cwd)
}

/// What is still to be kept of a signature that an earlier release has stored.
pub(crate) fn of_stored(signature: &str) -> Option<String> {
    let kept = without_arguments(signature);
    kept.contains(char::is_alphabetic).then(|| text::cap(&kept, general::MAX_SIGNATURE_CHARS).into_owned())
}

/// What may be stored of an error's text: no secrets, and no arguments of the commands that it quotes.
pub(crate) fn stored_error(error: &str) -> String {
    secrets::mask(&without_arguments(error)).into_owned()
}

/// The start and the end of an output, without colours.
fn both_ends(text: &str) -> Cow<'_, str> {
    let (head, rest) = text.split_at(text.floor_char_boundary(END_BYTES));
    if rest.len() <= END_BYTES {
        return without_escapes(text);
    }
    without_escapes(&format!("{head}\n{}", tail(rest, END_BYTES))).into_owned().into()
}

/// The whole lines among the last bytes.
fn tail(text: &str, bytes: usize) -> &str {
    match text.len().checked_sub(bytes) {
        Some(start) => text[text.ceil_char_boundary(start)..].split_once('\n').map_or("", |(_, lines)| lines),
        None => text,
    }
}

fn without_escapes(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-Z0-9])"));
    if text.contains('\x1b') { ESCAPE.replace_all(text, "") } else { Cow::Borrowed(text) }
}

/// The lines that are not blank, without the labels and times that runners put before them.
fn lines(output: &str) -> Vec<&str> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:\[[a-z][a-z0-9:_./-]*\] |[@a-z][a-z0-9/_-]*:(?:build|test|lint|typecheck)[a-z:-]*: |#[0-9]+ [0-9.]+ ",
            r"|Rebasing \([0-9/]+\)|(?:[^\t]+\t[^\t]+\t)?[0-9-]{10}T[0-9:.]+Z (?:##\[error\])?)+",
        ))
    });
    let lines = output.split(['\n', '\r']).map(|line| &line[..line.floor_char_boundary(MAX_LINE_BYTES)]);
    let unlabelled = lines.map(|line| LABEL.find(line).map_or(line, |label| &line[label.end()..]));
    unlabelled.map(str::trim_end).filter(|line| !line.is_empty()).collect()
}

/// The first sentence of a tool's own error. What follows is advice, or quotes the input or a file.
fn tool_error(text: &str) -> String {
    let text = without_escapes(text);
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    if first.starts_with("InputValidationError") && first.ends_with(':') {
        return format!("InputValidationError: {}", lines.next().unwrap_or_default());
    }
    let quoting = ["String: ", " context '", " is not a valid hunk", ", '", "\\n"]
        .iter()
        .filter_map(|start| first.find(start))
        .min();
    let first = &first[..quoting.unwrap_or(first.len())];
    let first = if first.contains("invalid hunk") { first.split('\'').next().unwrap_or(first) } else { first };
    first.split(". ").next().unwrap_or(first).to_owned()
}
