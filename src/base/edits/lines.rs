//! Adds and removes whole lines, keeping a text's line ends and its lack of a last one.

use std::ops::Range;

use super::splice::Splice;

/// The line end in use at an offset: that of the line before, or else of the first line.
pub(super) fn ending(text: &str, at: usize) -> &'static str {
    let newline = text[..at].rfind('\n').or_else(|| text.find('\n'));
    if newline.is_some_and(|newline| text[..newline].ends_with('\r')) { "\r\n" } else { "\n" }
}

/// Where the line that holds an offset starts.
pub(super) fn start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Where the line after the one that holds an offset starts.
pub(super) fn next(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |newline| at + newline + 1)
}

/// The whole lines that a range touches.
pub(super) fn around(text: &str, range: &Range<usize>) -> Range<usize> {
    start(text, range.start)..next(text, range.end)
}

/// Each line with its end, and where it stands.
pub(super) fn of(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len()..*end, line))
    })
}

/// The blanks that open the line which holds an offset.
pub(super) fn indent(text: &str, at: usize) -> &str {
    let line = &text[start(text, at)..at];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Whether only blanks stand before an offset on its line.
pub(super) fn is_first(text: &str, at: usize) -> bool {
    start(text, at) + indent(text, at).len() == at
}

pub(super) fn without_ending(text: &str) -> &str {
    text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text)
}

/// Inserts lines, which `\n` separates, at the start of a line or at the end of the text.
pub(super) fn insert(text: &str, at: usize, lines: &str) -> Splice {
    let ending = ending(text, at);
    let lines = lines.replace('\n', ending);
    Splice::insert(at, if start(text, at) == at { lines + ending } else { format!("{ending}{lines}") })
}

/// Removes ranges of whole lines, which are in order.
pub(super) fn remove(text: &str, ranges: &[Range<usize>]) -> String {
    let mut rest = text.to_owned();
    ranges.iter().rev().for_each(|range| rest.replace_range(range.clone(), ""));
    if text.ends_with('\n') { rest } else { without_ending(&rest).to_owned() }
}
