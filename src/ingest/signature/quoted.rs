//! Masks the arguments of the commands that an error quotes, as those of Python, Node and Codex do.
//!
//! Such a command has often lost its quotes or its end, so only the name of its task is kept.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;
use crate::base::secrets::MASK;
use crate::ingest::shell::Command;

/// A text without one of these quotes no command, and is spared the patterns.
const CUES: &[&str] =
    &["ommand", "Rejected(", "cmd", "args", "subprocess.", "Error(", "Expired(", ": `", "' returned", "]' timed"];

/// How far a command that an error quotes reaches.
#[derive(Clone, Copy)]
enum Extent {
    /// To Python's words for how it ended.
    Python,
    /// To the reason that Codex gives.
    Codex,
    /// To the end of its line, or of a later one if a string in it has several.
    Line,
    /// To the end of the string whose opening quote stands before it.
    String,
    /// To the end of a list that holds only arguments.
    List,
}

/// What stands before a quoted command.
const OPENINGS: &[(Extent, &str)] = &[
    (Extent::Python, r"Command '"),
    (Extent::Codex, r#"exec_command failed for `|Rejected\(\\*"`"#),
    (Extent::Line, r"Command failed(?: with (?:exit code [0-9N-]+|E[A-Z]+))?(?: \([^)\n]*\))?: "),
    (Extent::Line, r"Command (?:timed out after [0-9N]+ milliseconds|was killed with [A-Z]+(?: \([^)\n]*\))?): "),
    (Extent::Line, r"npm (?:ERR!|error) command (?:sh|bash) -c |sh: (?:-c|eval): line [0-9]+: `"),
    (Extent::String, r#"(?m:^ +|[{,] )(?:cmd|command|escapedCommand): ['"`]|"cmd": ?"|CompletedProcess\(args=['"]"#),
    (Extent::List, r#"spawnargs"?: ?\[|CompletedProcess\(args=\[|subprocess\.[A-Za-z_]+\(\["#),
    (Extent::List, r"CalledProcessError\([0-9N-]+, \[|TimeoutExpired\(\["),
];

static CUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&CUES.iter().copied().map(regex::escape).collect::<Vec<_>>().join("|")));
static OPENING: LazyLock<Regex> =
    LazyLock::new(|| pattern(&OPENINGS.iter().map(|(_, source)| format!("({source})")).collect::<Vec<_>>().join("|")));
static PYTHON_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"' (?:returned non-zero|timed out after|died with)"));
static CODEX_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"`(?:: CreateProcess|: [A-Z][A-Za-z]+ \{| rejected[: ])"));

/// The text with `***` for the arguments of each command that it quotes.
pub(crate) fn without_arguments(text: &str) -> Cow<'_, str> {
    if !CUE.is_match(text) {
        return text.into();
    }
    let mut done = headless_length(text);
    let mut kept = if done > 0 { format!("…{MASK}") } else { String::new() };
    while let Some(found) = OPENING.captures_at(text, done) {
        let extent = OPENINGS[found.iter().skip(1).position(|group| group.is_some()).unwrap_or(0)].0;
        let (before, rest) = text.split_at(found.get_match().end());
        let command = &rest[..length(extent, before, rest)];
        kept += &before[done..];
        kept += &match extent {
            _ if !command.contains(char::is_alphanumeric) => command.to_owned(),
            Extent::List => MASK.to_owned(),
            _ => named(command),
        };
        done = before.len() + command.len();
    }
    Cow::Owned(kept + &text[done..])
}

/// The end of an output may begin in the middle of a command that Python quotes. This is the length of that part.
fn headless_length(text: &str) -> usize {
    let is_pythons = |end: &regex::Match| end.as_str().contains("non-zero") || text[..end.start()].ends_with("']");
    let end = PYTHON_END.find(text).filter(is_pythons).map_or(0, |end| end.start());
    if text[..end].contains("Command '") { 0 } else { end }
}

/// The length of the command that `rest` begins with. It is 0 if the text there is no command after all.
fn length(extent: Extent, before: &str, rest: &str) -> usize {
    match extent {
        Extent::Python => {
            // A shell says "Command 'jq' not found".
            let is_name = rest.split_once('\'').is_some_and(|(name, _)| !name.contains([' ', '[', '(']));
            if is_name { 0 } else { PYTHON_END.find(rest).map_or(rest.len(), |end| end.start()) }
        }
        Extent::Codex => CODEX_END.find(rest).map_or(rest.len(), |end| end.start()),
        Extent::Line if rest.starts_with("exit status ") || rest.starts_with("exit code ") => 0,
        Extent::Line => unquoted(rest, '\n'),
        Extent::String => unquoted(rest, before.chars().next_back().unwrap_or('\'')),
        Extent::List => unquoted(rest, ']'),
    }
}

/// The offset of the first `end` that is neither escaped nor inside a string, or else the length of the text.
fn unquoted(text: &str, end: char) -> usize {
    let (mut chars, mut quote) = (text.char_indices(), None);
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            _ if quote == Some(c) => quote = None,
            _ if quote.is_some() => {}
            _ if c == end => return at,
            '"' | '\'' if matches!(end, '\n' | ']') => quote = Some(c),
            _ => {}
        }
    }
    text.len()
}

/// The name of a command's task, and a mask if the command has more than that.
fn named(command: &str) -> String {
    let script = match command.strip_prefix(['[', '(']) {
        Some(items) => items.trim_end_matches([']', ')']).replace("', ", "' ").replace("\", ", "\" "),
        None => command.to_owned(),
    };
    match Command::of(Some(&script)).task {
        Some(task) if task == script.replace('\'', "") => command.to_owned(),
        Some(task) => format!("{task} {MASK}"),
        None => MASK.to_owned(),
    }
}
