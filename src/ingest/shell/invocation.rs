//! Finds the program of a simple command, past keywords, assignments, wrappers and launchers.

use super::reader::SimpleCommand;
use super::{launchers, tools};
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
        "chronic" | "unbuffer" | "noglob" | "nocorrect" | "taskset" | "chrt" | "fakeroot" => &[],
        _ => return None,
    })
}

/// A program that a script starts.
pub(super) struct Invocation<'a> {
    /// Without its folder.
    pub(super) program: &'a str,
    pub(super) arguments: &'a [String],
    /// The names of the wrappers and launchers that start it, with their subcommands: `timeout`, `uv`, `run`.
    pub(super) starters: Vec<&'a str>,
    /// The program is a launcher, and it cannot be told where its command begins.
    pub(super) hides_command: bool,
    pub(super) command: &'a SimpleCommand,
}

impl<'a> Invocation<'a> {
    /// `None` if no program is started.
    pub(super) fn of(command: &'a SimpleCommand) -> Option<Self> {
        let mut starters = Vec::new();
        let (program, arguments) = past_launchers(&command.words, &mut starters)?;
        let mut invocation = Self { program, arguments, starters, hides_command: false, command };
        invocation.hides_command = invocation.question().is_none() && launchers::launched(program, arguments).is_some();
        Some(invocation)
    }

    /// The option with which the program only tells something, and does not do its work.
    pub(super) fn question(&self) -> Option<&'a str> {
        let mut own = self.arguments.iter().map(String::as_str).take_while(|word| *word != "--");
        match (self.program, own.clone().next()?) {
            ("command", option @ ("-v" | "-V")) | (_, option @ "--version") => Some(option),
            (program, option @ "-n") if is_shell(program) => Some(option),
            // What follows a script, or what a tool is told to run, is that one's.
            (_, "run") if self.program != "gh" && self.arguments.len() > 2 => None,
            (program, _) if tools::is_interpreter(program) || tools::REMARKS.contains(&program) => None,
            _ => own.find(|word| *word == "--help"),
        }
    }
}

/// The program that does the work, and its arguments. The names of what starts it are added to `starters`.
fn past_launchers<'a>(words: &'a [String], starters: &mut Vec<&'a str>) -> Option<(&'a str, &'a [String])> {
    let (mut program, mut arguments) = past_wrappers(words, |wrapper| starters.push(wrapper))?;
    while let Some((subcommands, command)) = launchers::launched(program, arguments) {
        let mut wrappers = Vec::new();
        let Some((launched, rest)) = past_wrappers(command, |wrapper| wrappers.push(wrapper)) else { break };
        starters.extend([program].into_iter().chain(subcommands).chain(wrappers));
        // A package may be given with its version.
        (program, arguments) = (launched.split('@').next().unwrap_or(launched), rest);
    }
    Some((program, arguments))
}

/// The first program that is no wrapper, without its folder, and its arguments.
pub(super) fn split(words: &[String]) -> Option<(&str, &[String])> {
    past_wrappers(words, |_| {})
}

fn past_wrappers<'a>(mut words: &'a [String], mut note: impl FnMut(&'a str)) -> Option<(&'a str, &'a [String])> {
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
            note(program);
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
    let Some(last) = words.last() else { return false };
    let is_shells = last == "eval" && words.len() == 1 || is_script_option(last);
    (is_shells || last.starts_with("--"))
        && past_launchers(words, &mut Vec::new()).is_some_and(|(program, arguments)| {
            is_shells && (is_shell(program) || program == "eval") || launchers::is_script_option(program, arguments)
        })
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
