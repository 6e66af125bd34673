//! Names what a command was for, from the names of its programs, subcommands and scripts alone.

use super::invocation::{self, Invocation, file_name, is_name};
use super::paths;
use super::tools::{self, Words};

const MAX_TASKS: usize = 16;
const MAX_NAME_BYTES: usize = 48;

/// How much a program says about the purpose of a command. Only the highest kind in a command names it.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Weight {
    /// It prepares the shell, as `cd` does.
    Setup,
    /// It prints or waits.
    Remark,
    /// It reads or filters.
    Reader,
    /// It works out a value for another command.
    Substituted,
    /// It moves files about.
    Chore,
    Task,
}

pub(super) fn of(invocations: &[Invocation]) -> Option<String> {
    let named: Vec<_> = invocations.iter().filter_map(|invocation| weighed_name(*invocation)).collect();
    let highest = named.iter().map(|(weight, ..)| *weight).max()?;
    let mut best: Vec<_> = named.iter().filter(|(weight, ..)| *weight == highest).collect();
    if highest <= Weight::Reader {
        // In `cat $(ls)`, the first program is the one that is read last.
        return best.into_iter().min_by_key(|(_, is_substituted, _)| *is_substituted).map(|(.., name)| name.clone());
    }
    let mut seen = std::collections::BTreeSet::new();
    best.retain(|(.., name)| seen.insert(name));
    Some(best.iter().take(MAX_TASKS).map(|(.., name)| name.as_str()).collect::<Vec<_>>().join(" && "))
}

fn weighed_name(invocation: Invocation) -> Option<(Weight, bool, String)> {
    let Invocation { program, arguments, command } = past_launchers(invocation);
    // A sentence that was run by mistake begins with a capital, but so do PowerShell's commands and some scripts.
    if !is_name(program, MAX_NAME_BYTES)
        || program.starts_with(char::is_uppercase) && !program.contains(['-', '.']) && !tools::is_interpreter(program)
    {
        return None;
    }
    let name = name(program, arguments);
    let edits_in_place = program == "sed" && arguments.iter().any(|word| word.starts_with("-i"));
    let weight = if tools::SETUP.contains(&program) {
        Weight::Setup
    } else if tools::REMARKS.contains(&program) {
        Weight::Remark
    } else if tools::CHORES.contains(&program) || edits_in_place {
        if command.is_substituted { Weight::Remark } else { Weight::Chore }
    } else if tools::READERS.contains(&program) || command.is_piped && tools::is_interpreter(&name) {
        Weight::Reader
    } else if command.is_substituted {
        Weight::Substituted
    } else {
        Weight::Task
    };
    Some((weight, command.is_substituted, name))
}

/// The program that `npx`, `uv run` or the like starts.
fn past_launchers(mut invocation: Invocation) -> Invocation {
    loop {
        let Invocation { program, arguments, .. } = invocation;
        let operands = past_options(program, arguments);
        let launched = match operands.split_first() {
            _ if tools::LAUNCHERS.contains(&program) => operands,
            Some((first, rest)) if tools::LAUNCHING_SUBCOMMANDS.contains(&(program, first)) => {
                // Before `--`, these name the tools or the environment to run in.
                let dashes =
                    rest.iter().position(|word| word == "--").filter(|_| matches!(program, "mise" | "doppler"));
                past_options(program, &rest[dashes.unwrap_or(0)..])
            }
            _ if program.starts_with("python") && arguments.first().is_some_and(|word| word == "-m") => &arguments[1..],
            _ => return invocation,
        };
        let Some((program, arguments)) = invocation::split(launched) else { return invocation };
        // A package may be given with its version.
        invocation = Invocation { program: program.split('@').next().unwrap_or(program), arguments, ..invocation };
    }
}

/// The words from the first on that is neither an option, nor the value of one, nor an assignment.
///
/// There are none if that word follows an unknown option, since it may then be a value such as a host.
fn past_options<'a>(program: &str, mut words: &'a [String]) -> &'a [String] {
    while let Some((word, rest)) = words.split_first() {
        words = if tools::takes_value(program, word) {
            rest.get(1..).unwrap_or_default()
        } else if word.starts_with('-')
            && !tools::is_switch(program, word)
            && !tools::is_interpreter(program)
            && rest.first().is_some_and(|next| !next.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
        {
            &[]
        } else if word.starts_with(|c: char| matches!(c, '-' | '+') || c.is_ascii_digit()) || word.contains('=') {
            rest
        } else {
            break;
        };
    }
    words
}

fn name(program: &str, arguments: &[String]) -> String {
    let mut rest = arguments;
    let mut operands = std::iter::from_fn(|| {
        let operand;
        (operand, rest) = past_options(program, rest).split_first()?;
        Some(operand.as_str())
    });
    if tools::is_interpreter(program) {
        let is_inline = arguments.first().is_some_and(|word| matches!(word.as_str(), "-c" | "-e" | "-p" | "-"));
        let is_script = |name: &&str| !is_inline && paths::is_script(name) && is_name(name, MAX_NAME_BYTES);
        return match operands.next().map(file_name).filter(is_script) {
            // `bash test.sh` and `./test.sh` are one task.
            Some(script) if invocation::is_shell(program) => script.to_owned(),
            Some(script) => format!("{program} {script}"),
            None => program.to_owned(),
        };
    }
    let mut words = vec![program];
    let is_target = |word: &&str| word.trim_start_matches(':').split('/').all(|part| is_name(part, MAX_NAME_BYTES));
    let is_subcommand = |word: &&str| is_name(word, 24) && !word.contains(|c: char| c == '.' || c.is_uppercase());
    match tools::words_of(program) {
        Words::None => {}
        Words::Targets(count) => words.extend(operands.take_while(is_target).take(count)),
        Words::Listed(subcommands) => words.extend(operands.next().filter(|word| subcommands.contains(word))),
        Words::Subcommand => {
            if program == "yarn" && arguments.first().is_some_and(|word| word == "workspace") {
                operands.nth(1);
            }
            words.extend(operands.next().filter(is_subcommand));
            match words[1..] {
                [first] if tools::runs_script(program, first) => {
                    let script = operands.next().map(|word| if word.contains('.') { file_name(word) } else { word });
                    words.extend(script.filter(is_target));
                }
                [first] if tools::is_group(program, first) => words.extend(operands.next().filter(is_subcommand)),
                _ => {}
            }
        }
    }
    words.join(" ")
}
