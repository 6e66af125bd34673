//! Finds the program of a simple command, past keywords, assignments and wrappers.

use super::reader::SimpleCommand;
use crate::base::secrets;

/// The shell's own words that a command follows.
const KEYWORDS: &[&str] = &["if", "then", "else", "elif", "do", "while", "until", "!", "{"];
/// The shell's own words that no command follows.
const CLOSING_KEYWORDS: &[&str] = &["for", "select", "case", "function", "done", "fi", "esac", "}"];

const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell"];

/// For a program that only starts another, its options that are followed by a value.
fn wrapper_options(program: &str) -> Option<&'static [&'static str]> {
    Some(match program {
        "sudo" | "doas" => &["-u", "-g", "-h", "-p", "-D", "--user", "--group", "--host", "--chdir"],
        "env" => &["-u", "-C", "--unset", "--chdir"],
        "xargs" => &["-I", "-d", "-n", "-P", "-L", "-a", "-E", "-J", "--arg-file"],
        "timeout" | "gtimeout" => &["-s", "-k", "--signal"],
        "time" => &["-f", "-o", "--format", "--output"],
        "exec" => &["-a"],
        "stdbuf" => &["-i", "-o", "-e"],
        "xvfb-run" => &["-s", "-f", "-e"],
        "nohup" | "command" | "builtin" | "nice" | "ionice" | "setsid" | "caffeinate" => &[],
        _ => return None,
    })
}

/// A program that a script starts.
#[derive(Clone, Copy)]
pub(super) struct Invocation<'a> {
    /// Without its folder.
    pub(super) program: &'a str,
    pub(super) arguments: &'a [String],
    pub(super) command: &'a SimpleCommand,
}

impl<'a> Invocation<'a> {
    /// `None` if no program is started, or a shell whose script has been read as commands of its own.
    pub(super) fn of(command: &'a SimpleCommand) -> Option<Self> {
        let (mut program, mut arguments) = split(&command.words)?;
        if (1..command.words.len()).any(|length| takes_script(&command.words[..length])) {
            return None;
        }
        if let [option, module, rest @ ..] = arguments
            && program.starts_with("python")
            && option == "-m"
        {
            (program, arguments) = (module, rest);
        }
        Some(Self { program, arguments, command })
    }
}

/// The program, without its folder, and its arguments.
pub(super) fn split(mut words: &[String]) -> Option<(&str, &[String])> {
    let mut value_options: &[&str] = &[];
    loop {
        let (word, rest) = words.split_first()?;
        let program = file_name(word);
        let only_looks_up = word == "command" && rest.first().is_some_and(|option| option.eq_ignore_ascii_case("-v"));
        words = rest;
        if CLOSING_KEYWORDS.contains(&word.as_str()) {
            return None;
        } else if value_options.contains(&word.as_str()) {
            words = rest.get(1..)?;
        } else if let Some(options) = wrapper_options(program).filter(|_| !only_looks_up) {
            value_options = options;
        } else if !is_keyword(word)
            && !word.contains('=')
            && !word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        {
            return Some((program, rest));
        }
    }
}

pub(super) fn file_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    name.strip_suffix(".exe").unwrap_or(name)
}

pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word)
}

pub(super) fn is_shell(program: &str) -> bool {
    SHELLS.contains(&program)
}

/// Whether a shell takes the word after this one as its script.
pub(super) fn is_script_option(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.ends_with('c') || word.eq_ignore_ascii_case("-command")
}

/// Whether the word after these is a script, as after `bash -lc`.
pub(super) fn takes_script(words: &[String]) -> bool {
    words.last().is_some_and(|last| last == "eval" && words.len() == 1 || is_script_option(last))
        && split(words).is_some_and(|(program, _)| is_shell(program) || program == "eval")
}

/// Whether the words after these are a patch.
pub(super) fn is_patch_tool(words: &[String]) -> bool {
    words.last().is_some_and(|last| last.ends_with("patch"))
        && matches!(split(words), Some(("apply_patch" | "applypatch", [])))
}

/// A word of the kind that names a program or a subcommand, and that no token looks like.
pub(super) fn is_name(word: &str, max_bytes: usize) -> bool {
    word.len() <= max_bytes
        && word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.' | ':' | '+'))
        && !secrets::may_hold_one(word)
}
