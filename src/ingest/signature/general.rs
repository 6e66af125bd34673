//! Takes out of a line what is particular to one run, one machine or one person.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{pattern, without_arguments};
use crate::base::{secrets, text};

pub(super) const MAX_SIGNATURE_CHARS: usize = 160;

/// Accounts with these names are no person's, and the words are common in errors.
const COMMON_ACCOUNTS: &[&str] = &["user", "node", "runner", "admin", "test", "build", "agent", "shared", "app", "dev"];

/// What changes from run to run, and what stands for it. `\b` is that of ASCII.
const VARYING: &[(&str, &str)] = &[
    // Each shell has its own way to say where it is, and that a program is missing.
    (r"^(?:\(eval\)|-?(?:[a-z/]*/)?(?:ba|z|da)?sh):(?:(cd:)|(?: -c:| eval:)?(?: line)? ?)(?:[0-9]+:)? ", "$1 "),
    (r"^ *([^ ]+): (?:command )?not found$", "command not found: $1"),
    (r"(\.[a-z]+)(?::[0-9]+(?:[:-][0-9]+)?|\([0-9]+,[0-9]+\))", "$1"),
    (r"^\./", ""),
    // One linter quotes a string of the file, however long it is.
    (r": string `[^`]*`?", ": string `…`"),
    (r"[a-zA-Z0-9._+-]+@[a-zA-Z][a-zA-Z0-9-]*\.[a-zA-Z.]{2,}([^:a-zA-Z.]|$)", "<email>$1"),
    (r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\b0x[0-9a-fA-F]+", "<id>"),
    (r"[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ][0-9:.]+Z?", "<time>"),
    (r"(?: \([0-9.]+ ?m?s\)|\t[0-9][0-9.hms]*)$", ""),
];

/// The line as it is stored, or `None` if nothing is left of it.
pub(super) fn form(line: &str, cwd: Option<&str>) -> Option<String> {
    static PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| VARYING.iter().map(|(source, _)| pattern(&source.replace(r"\b", r"(?-u:\b)"))).collect());
    let mut line = without_places(&secrets::mask_and_cap(&without_arguments(line), 2048), cwd);
    for (pattern, (_, replacement)) in PATTERNS.iter().zip(VARYING) {
        line = pattern.replace_all(&line, *replacement).into_owned();
    }
    let line = without_numbers(&line);
    let words: Vec<_> = line.split(|c| c == ' ' || text::is_unprintable(c)).filter(|word| !word.is_empty()).collect();
    let line = words.join(" ");
    let line = line.strip_suffix(['.', ':']).filter(|rest| !rest.ends_with(['.', ' '])).unwrap_or(&line);
    line.contains(char::is_alphabetic).then(|| text::cap(line, MAX_SIGNATURE_CHARS).into_owned())
}

/// Makes paths relative to the project, and shortens the others to what all machines have in common.
fn without_places(line: &str, cwd: Option<&str>) -> String {
    static BACKSLASHED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?-u:\b)[A-Za-z]:\\(?:Users\\+[^\\'":]+\\)?[^ '"]*|[A-Za-z0-9_.-]+(?:\\[A-Za-z0-9_-]+)+\.[a-z]+"#)
    });
    static HOME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?:[A-Za-z]:/Users/([^/'":]+)/|(?:[A-Za-z]:|/mnt/[a-z]|/var)?/(?:Users|home)/([^/ '"`:,)]+)/?"#,
            r#"|/root(?:/|(?-u:\b)))"#
        ))
    });
    static ABSOLUTE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(^|[ \t'"`(\[=]|file://)((?:~|[A-Za-z]:)?/[^ \t'"`:,)\]]*)"#));
    let slashed = |path: &str| path.replace("\\\\", "/").replace('\\', "/");
    let mut line = BACKSLASHED.replace_all(line, |path: &Captures| slashed(&path[0])).into_owned();
    let cwd = slashed(cwd.unwrap_or_default());
    let cwd = cwd.trim_end_matches('/');
    let checkout = ["/.worktrees/", "/.claude/worktrees/"].iter().find_map(|folder| Some(cwd.split_once(folder)?.0));
    let users: Vec<String> = [cwd, &line]
        .iter()
        .flat_map(|text| HOME.captures_iter(text))
        .filter_map(|home| Some(home.get(1).or(home.get(2))?.as_str().to_owned()))
        .filter(|user| user.len() >= 3 && !COMMON_ACCOUNTS.contains(&user.to_lowercase().as_str()))
        .collect();
    let is_project = |folder: &&str| folder.len() > 2 && HOME.find(folder).is_none_or(|home| home.len() < folder.len());
    for folder in [cwd].into_iter().chain(checkout).filter(is_project) {
        line = replace_whole(&line, &format!("{folder}/"), "", |before, _| !is_in_path(before));
        line = replace_whole(&line, folder, ".", |before, after| !is_in_path(before) && !is_in_path(after));
    }
    let line = HOME.replace_all(&line, |home: &Captures| {
        let is_inner = line[..home.get_match().start()].ends_with(|c: char| c.is_alphanumeric());
        if is_inner && !home[0].contains("/Users/") { home[0].to_owned() } else { "~/".to_owned() }
    });
    let line = ABSOLUTE.replace_all(&line, |path: &Captures| {
        format!("{}{}", path[1].trim_start_matches("file://"), shortened(&path[2]))
    });
    users.iter().fold(line.into_owned(), |line, user| {
        replace_whole(&line, user, "<user>", |before, after| {
            ![before, after].into_iter().flatten().any(char::is_alphanumeric)
        })
    })
}

fn is_in_path(neighbour: Option<char>) -> bool {
    neighbour.is_some_and(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
}

/// Replaces `part` wherever the characters before and after it pass `is_whole`.
fn replace_whole(line: &str, part: &str, with: &str, is_whole: impl Fn(Option<char>, Option<char>) -> bool) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for (at, _) in line.match_indices(part) {
        if is_whole(line[..at].chars().last(), line[at + part.len()..].chars().next()) {
            replaced.extend([&line[done..at], with]);
            done = at + part.len();
        }
    }
    replaced + &line[done..]
}

/// An absolute path outside the project.
fn shortened(path: &str) -> String {
    let names: Vec<_> = path.split('/').filter(|name| !name.is_empty()).collect();
    let is_temporary =
        ["/tmp/", "/private/tmp/", "/var/tmp/", "/var/folders/", "/private/var/folders/", "~/AppData/Local/Temp/"]
            .iter()
            .any(|start| path.starts_with(start));
    match names[..] {
        // A file's name is mostly chosen, and a temporary folder's is drawn at random.
        [.., file] if is_temporary && file.contains('.') && !file.starts_with(['.']) && !file.starts_with("tmp") => {
            format!("<tmp>/{file}")
        }
        _ if is_temporary => "<tmp>".to_owned(),
        ["~"] => "~".to_owned(),
        ["~", folder, ..] if folder.starts_with('.') && names.len() <= 3 => path.to_owned(),
        [first, .., last] if first == "~" || names.len() > 3 => format!("…/{last}"),
        _ => path.to_owned(),
    }
}

/// Replaces counts, sizes, durations, versions and hashes. Codes such as `E0308` and `HTTP 404` name the trouble.
fn without_numbers(line: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"v?[0-9]+(?:[.,][0-9]+)+[A-Za-z0-9]*|[A-Za-z0-9]+"));
    let replaced = WORD.replace_all(line, |found: &Captures| {
        let (word, before) = (&found[0], line[..found.get_match().start()].to_ascii_lowercase());
        let is_code = word.len() <= 3
            && ["http ", "status ", "code ", "curl: (", "errno ", "error ", "error: "]
                .iter()
                .any(|label| before.ends_with(label));
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        if digits == 0 || is_code {
            word.to_owned()
        } else if digits >= 2 && word.len() >= 20 && before.ends_with('_')
            || digits < word.len()
                && word.len() >= 6
                && word.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        {
            "<id>".to_owned()
        } else if word.starts_with(|c: char| c.is_ascii_digit()) || word.contains('.') {
            // A hash may happen to have no letters.
            if digits == word.len() && digits >= 7 { "<id>" } else { "N" }.to_owned()
        } else if digits >= 6 {
            format!("{}N", word.trim_end_matches(|c: char| c.is_ascii_digit()))
        } else {
            word.to_owned()
        }
    });
    replaced.into_owned()
}
