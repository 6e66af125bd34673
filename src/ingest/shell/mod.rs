//! Looks at a shell command: what is safe to keep of it, which programs it runs, and what it was for.
//!
//! The reader is our own, because the scripts in logs are often cut short, broken or not even POSIX. `brush-parser`
//! takes exponential time on nested brackets and gives nothing for a broken script, and `tree-sitter-bash` ends a
//! heredoc at an indented marker, which would put the rest of the body into the store.

mod answers;
mod assignments;
mod bodies;
mod invocation;
mod launchers;
mod names;
mod paths;
mod programs;
mod prose;
mod reader;
mod roles;
mod shape;
mod task;
#[cfg(test)]
mod tests;
mod tools;
mod typed;
mod variables;
mod words;

use std::cell::RefCell;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use self::bodies::Bodies;
use self::invocation::Invocation;
use crate::base::secrets;

const MAX_COMMAND_CHARS: usize = 500;
const MAX_REMEMBERED: usize = 4096;

thread_local! {
    /// The commands that were read lately, by the hash of their script. Agents repeat about a third of theirs, and
    /// clients log some twice.
    static REMEMBERED: RefCell<HashMap<u128, Command>> = RefCell::default();
}

/// What the store keeps of a command.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Command {
    /// Its shape: without bodies, comments, sentences and assigned values, masked and capped.
    pub(crate) text: Option<String>,
    /// One line per program run, with its subcommand: `git commit`.
    pub(crate) programs: Option<String>,
    /// What the command was for, as a person would name it: `npm run lint && go test`.
    pub(crate) task: Option<String>,
    /// One line per part, as it was typed but without values or paths: `uv run pytest`, `timeout … cargo test`.
    pub(crate) typed_programs: Option<String>,
    pub(crate) exit: Exit,
}

/// What a command's exit code means.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub(crate) struct Exit {
    /// The code that is an answer and no failure, such as the 8 of `gh pr checks`.
    answer: Option<u8>,
    /// True when all its work is put in the background with `&`, so that a 0 says nothing of that work.
    pub(crate) is_of_a_start: bool,
}

impl Exit {
    pub(crate) fn is_answer(self, code: i64) -> bool {
        self.answer.is_some_and(|answer| i64::from(answer) == code)
    }
}

/// The script of a command that is given as a list of words: the one that a shell is given, or else the words.
pub(crate) fn script_of(words: &[&str]) -> String {
    let is_shell = |program| invocation::is_shell(program) || program == "cmd";
    match *words {
        [shell, "-lc" | "-c" | "-Command" | "/c", script] | [shell, "-NoProfile", "-Command", script]
            if is_shell(invocation::file_name(shell)) =>
        {
            script.to_owned()
        }
        _ => {
            let is_special = |c: char| c.is_whitespace() || "\"'`\\#;&|<>()".contains(c);
            let written =
                |word: &&str| if word.contains(is_special) { shape::quoted(word) } else { (*word).to_owned() };
            words.iter().map(written).collect::<Vec<_>>().join(" ")
        }
    }
}

impl Command {
    pub(crate) fn of(script: Option<&str>) -> Self {
        let Some(script) = script else { return Self::default() };
        REMEMBERED.with_borrow_mut(|remembered| {
            if remembered.len() == MAX_REMEMBERED {
                remembered.clear();
            }
            remembered.entry(xxh3_128(script.as_bytes())).or_insert_with(|| Self::read(script, Bodies::Present)).clone()
        })
    }

    /// What is still to be kept of a command that an earlier release has stored.
    pub(crate) fn of_stored(text: &str) -> Self {
        Self::read(text, Bodies::PartlyRemoved)
    }

    fn read(script: &str, bodies: Bodies) -> Self {
        let script = reader::read(script, bodies, 0);
        // The script that a shell is given has been read as commands of its own.
        let invocations: Vec<_> =
            script.commands.iter().filter(|command| !command.runs_string).filter_map(Invocation::of).collect();
        Self {
            text: Some(secrets::mask_and_cap(&script.text, MAX_COMMAND_CHARS)),
            programs: programs::of(&invocations),
            task: task::of(&invocations),
            typed_programs: typed::of(&script.commands),
            exit: Exit { answer: answers::of(&invocations), is_of_a_start: task::is_only_started(&invocations) },
        }
    }
}
