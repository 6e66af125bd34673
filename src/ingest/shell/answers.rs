//! Tells which exit codes of a script are an answer, such as "no match", and not a failure.

use serde::{Deserialize, Serialize};

use super::invocation::Invocation;
use super::names::Subcommands;
use super::reader::{Join, STRING_NESTING, SimpleCommand};
use super::{tools, variables};

/// A set of exit codes from 1 to 15.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub(crate) struct ExitCodes(u16);

impl ExitCodes {
    const NONE: Self = Self(0);
    const ALL: Self = Self(!1);

    fn of(codes: &[u8]) -> Self {
        Self(codes.iter().fold(0, |set, code| set | 1 << code))
    }

    pub(crate) fn contains(self, code: i64) -> bool {
        (1..16).contains(&code) && self.0 & 1 << code != 0
    }
}

/// The codes other than 0 that a command may exit with.
#[derive(Clone, Copy, Default)]
struct Exits {
    answers: ExitCodes,
    failures: ExitCodes,
}

impl Exits {
    const UNKNOWN: Self = Self { answers: ExitCodes::NONE, failures: ExitCodes::ALL };

    fn or(self, other: Self) -> Self {
        Self {
            answers: ExitCodes(self.answers.0 | other.answers.0),
            failures: ExitCodes(self.failures.0 | other.failures.0),
        }
    }
}

/// The codes that are an answer, whichever of the script's commands has set them.
pub(super) fn of(commands: &[SimpleCommand]) -> ExitCodes {
    let Exits { answers, failures } = of_list(commands, 0);
    ExitCodes(answers.0 & !failures.0)
}

/// The exits of the commands at one level of nesting. Each comes after those that are nested in it.
fn of_list(commands: &[SimpleCommand], nesting: usize) -> Exits {
    let has_word = |command: &SimpleCommand, test: fn(&str) -> bool| command.words.iter().any(|word| test(word));
    let sets = |test| commands.iter().any(|command| command.words[0] == "set" && has_word(command, test));
    let has_pipefail = sets(|word| word == "pipefail");
    let mut may_end_anywhere = sets(|word| word == "errexit" || word.starts_with('-') && word.contains('e'));

    let (mut exits, mut next) = (Exits::default(), None);
    // Whether the pipeline at hand can be the last to run.
    let mut may_be_last = true;
    for piece in commands.split_inclusive(|command| command.nesting == nesting).rev() {
        let Some((command, nested)) = piece.split_last().filter(|(command, _)| command.nesting == nesting) else {
            continue;
        };
        let invocation = Invocation::of(command);
        may_be_last &= matches!(next, None | Some(Join::And | Join::Pipe));
        let is_hidden = next == Some(Join::Pipe) && !has_pipefail;
        let leaves = invocation.as_ref().is_some_and(|one| one.program == "exit" || one.starters.contains(&"exec"));
        if leaves || (may_be_last || may_end_anywhere) && !is_hidden {
            exits = exits.or(of_command(command, invocation.as_ref(), nested));
        }
        // What a group of commands is joined to is not known, so any command before it may be the last to run.
        may_end_anywhere |= may_be_last && (command.is_bracketed || command.closes_group());
        next = Some(command.join);
    }
    exits
}

fn of_command(command: &SimpleCommand, invocation: Option<&Invocation>, nested: &[SimpleCommand]) -> Exits {
    // These hand on the exit code of their command, and have none of their own below 16.
    const TRANSPARENT: &[&str] = &["env", "time", "timeout", "gtimeout", "command", "builtin", "nice", "stdbuf"];
    match invocation {
        _ if command.is_background || command.calls_function || command.words[0] == "!" => Exits::UNKNOWN,
        None if command.words.iter().all(|word| variables::assignment(word).is_some()) => {
            of_list(nested, command.nesting + 1)
        }
        Some(one) if one.starters.iter().all(|starter| TRANSPARENT.contains(starter)) => {
            if command.runs_string {
                of_list(nested, command.nesting + STRING_NESTING)
            } else {
                of_program(one)
            }
        }
        _ => Exits::UNKNOWN,
    }
}

fn of_program(invocation: &Invocation) -> Exits {
    let Invocation { program, arguments, .. } = *invocation;
    let has = |options: &[&str]| arguments.iter().any(|word| options.contains(&word.as_str()));
    let answers: &[u8] = match (program, &Subcommands::of(invocation).words[..]) {
        ("grep" | "egrep" | "fgrep" | "zgrep" | "rg" | "ag" | "ack" | "pgrep" | "pkill" | "pidof", _)
        | ("diff" | "cmp" | "test" | "[" | "[[" | "which" | "type" | "hash" | "printenv" | "lsof", _)
        | ("command", ["-v" | "-V"])
        | ("git", ["grep" | "check-ignore" | "merge-base" | "show-ref"])
        | ("tmux", ["has-session"]) => &[1],
        ("jq", _) if has(&["-e", "--exit-status"]) => &[1, 4],
        ("kill", _) if has(&["-0"]) => &[1],
        ("ps", _) if has(&["-p"]) => &[1],
        ("git", ["diff" | "diff-index" | "diff-files" | "diff-tree"])
            if has(&["--exit-code", "--quiet", "--no-index"]) =>
        {
            &[1]
        }
        ("git", ["rev-parse" | "symbolic-ref"]) if has(&["-q", "--quiet"]) => &[1],
        ("git", ["config"]) if has(&["--get", "--get-all", "--get-regexp", "get"]) => &[1],
        ("git", ["ls-files"]) if has(&["--error-unmatch"]) => &[1],
        ("git", ["cat-file"]) if has(&["-e"]) => &[1],
        ("git", ["ls-remote"]) if has(&["--exit-code"]) => &[2],
        // Its 1 is a failed check, but also a pull request that was not found.
        ("gh", ["pr", "checks"]) => &[8],
        ("terraform" | "tofu", ["plan"]) if has(&["-detailed-exitcode"]) => &[2],
        ("systemctl", ["is-active" | "status"]) => &[3],
        _ => &[],
    };
    let failures = match program {
        // `cd` can fail, but does so far more seldom than a search after it finds nothing.
        "cd" | "pushd" | "popd" | "export" | "unset" | "set" | "true" | ":" | "echo" | "printf" | "sleep" | "pwd" => {
            ExitCodes::NONE
        }
        _ if matches!(program, "git" | "gh") || tools::READERS.contains(&program) => ExitCodes::of(&[1, 2, 3, 4, 5, 6]),
        _ => ExitCodes::ALL,
    };
    let answers = ExitCodes::of(answers);
    Exits { answers, failures: ExitCodes(failures.0 & !answers.0) }
}
