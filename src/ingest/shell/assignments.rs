//! Masks what a command assigns to a name, unless that is a number, a path or a well-known variable's usual value.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::paths;
use super::roles::Role;
use crate::base::secrets::MASK;
use crate::base::text::pattern;

/// These are the usual values of any switch.
const SWITCHES: &str = "true false yes no on off none null auto always never";
const UNITS: &str = "ms s m h d k kb mb gb g mi gi b x";

/// The words by which well-known variables are told, and their usual values.
const USUAL_VALUES: &[(&str, &str)] = &[
    ("log loglevel level verbosity", "trace debug info warn warning error fatal quiet silent verbose"),
    (
        "env environment stage profile mode type",
        "development dev test testing ci staging production prod local debug release",
    ),
    ("backtrace", "full short"),
    ("goos os platform", "linux darwin macos windows freebsd js wasip1"),
    ("goarch arch", "amd64 arm64 arm x86_64 aarch64 x64 wasm"),
    ("gotoolchain toolchain goproxy", "local direct stable beta nightly"),
    ("pager editor visual", "cat less more vi vim nvim nano emacs code"),
    ("term", "dumb xterm xterm-256color screen screen-256color tmux-256color vt100"),
    ("shell", "sh bash zsh fish"),
    ("cc cxx wrapper", "cc gcc g++ clang clang++ sccache ccache"),
    ("frontend", "noninteractive"),
    ("lang language lc pythonioencoding", "c posix c.utf-8 en_us.utf-8 en_gb.utf-8 utf-8 utf8"),
    ("tz", "utc gmt"),
    ("host hostname", "localhost"),
    ("branch defaultbranch", "main master"),
];

/// A variable, or the output of a command. The default in `${NAME:-default}` is a value of its own.
static REFERENCE: LazyLock<Regex> = pattern!(r"\$(?:\{[0-9A-Za-z_]+:?[-=+]([^}]*)\}|\{[^}]*\}|[0-9A-Za-z_]+|[?!#@*$])");
/// An assignment inside a longer argument, as in `'export X=y'`, `'s/X=a/X=b/'` or `${X:-y}`.
static INNER: LazyLock<Regex> = pattern!(
    r#"((?:[ \t\n;]|\\n)([A-Za-z_][0-9A-Za-z_]*)=|[/|^,]([A-Z][0-9A-Z_]*)=|\$\{([0-9A-Za-z_]+):[-=])(["']?)(\$\{[^}]*\}|[~.]*/[^ \t\n"';,|}\\]*|[^ \t\n"';,|/}\\]+)"#
);

/// An argument without the values in it that may be secrets. `is_literal` says that a `$` in it expands nothing.
pub(super) fn masked(word: &str, is_literal: bool) -> Cow<'_, str> {
    if let Some((name, value)) = split(word) {
        let is_kept = is_harmless(name, value) && !(is_literal && value.starts_with('$'));
        return if is_kept { word.into() } else { format!("{}{MASK}", &word[..word.len() - value.len()]).into() };
    }
    if !word.contains('=') && !word.contains(":-") {
        return word.into();
    }
    INNER.replace_all(word, |found: &Captures| {
        let name = (2..=4).find_map(|group| found.get(group)).map_or("", |name| name.as_str());
        let is_kept = found[6].starts_with('=') || is_harmless(name, &found[6]);
        if is_kept { found[0].to_owned() } else { format!("{}{}{MASK}", &found[1], &found[5]) }
    })
}

/// The name and the value of `NAME=value`, which may touch a flag, as in `-DNAME=value` and `--env=NAME=value`.
pub(super) fn split(word: &str) -> Option<(&str, &str)> {
    let assignment = match word.as_bytes() {
        [b'-', b'D' | b'P', ..] | [b'-', b'e', b'A'..=b'Z', ..] => &word[2..],
        [b'-', ..] => word.split_once('=')?.1,
        [b'$', ..] => word[1..].trim_start_matches("env:"),
        _ => word,
    };
    let (name, value) = assignment.split_once('=')?;
    let name = name.trim_end_matches(['+', ':', '?']);
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-[]".contains(c));
    (is_name && !value.starts_with('=')).then_some((name, value))
}

/// The name that the next word is assigned to, in PowerShell, fish, csh or Windows' `setx`.
pub(super) fn awaiting_value(before: &[String]) -> Option<&str> {
    match before {
        [name, sign] if sign == "=" => name.strip_prefix('$').map(|name| name.trim_start_matches("env:")),
        [program, name] if matches!(program.as_str(), "setenv" | "setx") => Some(name),
        [program, flag, name] if program == "set" && matches!(flag.as_str(), "-x" | "-gx" | "-Ux" | "-lx") => {
            Some(name)
        }
        _ => None,
    }
}

pub(super) fn is_harmless(name: &str, value: &str) -> bool {
    let literal = if value.contains('$') { REFERENCE.replace_all(value, "$1") } else { value.into() };
    let has_word = |words: &str| name.split(['_', '.', '-']).any(|word| is_among(word, words));
    let is_usual = |item: &str| {
        is_among(item, SWITCHES) || USUAL_VALUES.iter().any(|(names, usual)| is_among(item, usual) && has_word(names))
    };
    let takes_flags = ["FLAGS", "OPTS", "OPTIONS", "ARGS"].iter().any(|ending| name.ends_with(ending));
    let is_harmless_item = |item: &str| {
        !item.contains(char::is_alphanumeric)
            || item == "\\n"
            || is_number(item)
            || paths::is_bare(item)
            || is_usual(item)
            || takes_flags && item.starts_with('-')
            // A log's level may be given for one module.
            || has_word("log") && item.rsplit_once('=').is_some_and(|(_, level)| is_usual(level))
    };
    !literal.contains("://") && literal.split([' ', '\n', ':', ',']).all(is_harmless_item)
        || value.get(1..3) == Some(":\\") && paths::is_bare(&value[2..])
        || value.contains(' ') && paths::is_spaced(value, Role::Message)
}

/// A count, a size, a duration or a version.
fn is_number(value: &str) -> bool {
    let digits = value.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = &value[digits.len()..];
    (unit.is_empty() || is_among(unit, UNITS))
        && digits.contains(|c: char| c.is_ascii_digit())
        && digits.trim_start_matches('v').chars().all(|c| c.is_ascii_digit() || "._+-%".contains(c))
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}
