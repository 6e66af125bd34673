//! Names what a command was for, from the names of its programs, subcommands and scripts alone.

use super::invocation::{self, Invocation};
use super::reader::{Join, Output, SimpleCommand};
use super::{names, tools, variables};

const MAX_TASKS: usize = 16;
/// A shorter sleep only gives another program a moment.
const LONG_SLEEP_S: f64 = 10.0;

/// How much a program says about the purpose of a command. Only the highest kind in a command names it.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Weight {
    /// It prepares the shell, as `cd` does.
    Setup,
    /// It prints, tests or pauses.
    Remark,
    /// It supplies a word of another command, as in `rg x $(go env GOPATH)`.
    Supplier,
    /// It reads or filters.
    Reader,
    /// It waits for something else, as in `sleep 60; tail log`.
    Wait,
    /// It moves files about.
    Chore,
    /// It does work whose output another program is given.
    Preparation,
    Task,
}

pub(super) fn of(invocations: &[Invocation]) -> Option<String> {
    let is_polling = invocations.iter().any(|one| matches!(one.command.words[0].as_str(), "while" | "until"));
    let mut named = Vec::new();
    for (at, invocation) in invocations.iter().enumerate() {
        let name = names::of(invocation);
        // A program that is worked out, as in `"$@"`, has no name, but the `echo` after it is still not the task.
        if name.is_some() || invocation.program.starts_with('$') {
            let own = own_weight(invocation, name.as_deref().unwrap_or_default(), is_polling);
            named.push((weight(invocation, own, &invocations[at + 1..]), invocation.command, name));
        }
    }
    let highest = named.iter().map(|(weight, ..)| *weight).max()?;
    named.retain(|(weight, ..)| *weight == highest);
    if highest <= Weight::Wait {
        return named.into_iter().min_by_key(|(_, command, _)| command.output != Output::Shown)?.2;
    }
    let mut seen = std::collections::BTreeSet::new();
    let best: Vec<_> =
        named.iter().filter_map(|(.., name)| name.as_deref()).filter(|name| seen.insert(*name)).collect();
    (!best.is_empty()).then(|| best[..best.len().min(MAX_TASKS)].join(" && "))
}

/// Whether a command puts all its work in the background, and does not wait for it.
pub(super) fn is_only_started(invocations: &[Invocation]) -> bool {
    let (mut is_background, mut is_joined, mut has_work) = (false, false, false);
    for invocation in invocations.iter().rev().filter(|one| one.command.nesting == 0) {
        // An `&` holds for the whole list or pipeline that it ends.
        is_background = invocation.command.is_background || is_background && is_joined;
        is_joined = matches!(invocation.command.join, Join::And | Join::Pipe);
        let is_slight = matches!(own_weight(invocation, "", false), Weight::Setup | Weight::Remark | Weight::Chore);
        if invocation.program == "wait" || !(is_background || is_slight || invocation.program == "disown") {
            return false;
        }
        has_work |= is_background;
    }
    has_work
}

/// The weight of a program, wherever its output goes.
fn own_weight(invocation: &Invocation, name: &str, is_polling: bool) -> Weight {
    let Invocation { program, arguments, command, .. } = *invocation;
    let has_option = |option| arguments.iter().any(|word| word.starts_with(option));
    if tools::SETUP.contains(&program) || tools::ACTIVATIONS.contains(&name) || command.calls_function {
        Weight::Setup
    } else if program == "sleep" && (is_polling || arguments.first().is_some_and(|time| is_long(time))) {
        Weight::Wait
    } else if tools::REMARKS.contains(&program) {
        Weight::Remark
    } else if invocation.question().is_some() || program == "kill" && has_option("-0") {
        Weight::Reader
    } else if tools::CHORES.contains(&program) || program == "sed" && has_option("-i") {
        Weight::Chore
    } else if tools::READERS.contains(&program) || command.join == Join::Pipe && tools::is_interpreter(name) {
        Weight::Reader
    } else if command.output != Output::Shown && tools::LOOKUPS.contains(&name) {
        Weight::Supplier
    } else {
        Weight::Task
    }
}

/// The weight of a program, given what becomes of its output.
fn weight(invocation: &Invocation, own: Weight, later: &[Invocation]) -> Weight {
    let is_given_on = |variable: &str| {
        let takes_it = |one: &Invocation| one.arguments.iter().any(|word| variables::mentions(word, variable));
        later.iter().any(|one| !only_shows(one.program) && takes_it(one))
    };
    match &invocation.command.output {
        Output::Shown => own,
        Output::Argument => own.min(Weight::Supplier),
        _ if own == Weight::Chore || tools::LOOKUPS.contains(&invocation.program) => Weight::Supplier,
        Output::Assigned(variable) if !is_given_on(variable) => own,
        Output::Assigned(_) | Output::Examined => own.min(Weight::Preparation),
    }
}

fn is_long(time: &str) -> bool {
    time.ends_with(['m', 'h']) || time.trim_end_matches('s').parse().is_ok_and(|seconds: f64| seconds >= LONG_SLEEP_S)
}

/// Whether a program does no more with its arguments than to print or test them.
fn only_shows(program: &str) -> bool {
    tools::REMARKS.contains(&program) || matches!(program, "[" | "[[")
}

/// What becomes of the output of a command that is substituted in `word`, which follows the words of `outer`.
pub(super) fn output_in(word: &str, outer: &SimpleCommand) -> Output {
    let program = invocation::split(&outer.words).map(|(program, _)| program);
    match (variables::assignment(word), program) {
        (Some((name, _)), _) if program.is_none_or(|program| tools::SETUP.contains(&program)) => {
            Output::Assigned(name.to_owned())
        }
        (_, Some(program)) if only_shows(program) => Output::Examined,
        (_, None) if outer.words.last().is_some_and(|last| last == "case") => Output::Examined,
        _ => Output::Argument,
    }
}
