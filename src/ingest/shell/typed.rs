//! Lists the parts of a command as they were typed, for permission rules, which match the start of each part.
//!
//! A line is made only of names and of options from a closed list. [`GAP`] stands for whatever else was typed before
//! the last name, so a line without it is exactly how its part began.

use super::invocation::{Invocation, is_keyword};
use super::names::{self, Subcommands};
use super::reader::SimpleCommand;
use super::{programs, tools};

/// Stands for values, paths, assignments and quoted words.
const GAP: &str = "…";

/// One line per part.
pub(super) fn of(commands: &[SimpleCommand]) -> Option<String> {
    // A rule sees `bash -c '…'`, and not the commands in that string.
    let parts = commands.iter().filter(|command| !command.is_in_string && !command.calls_function);
    programs::lines(parts.filter_map(Invocation::of).filter_map(|invocation| line(&invocation)))
}

fn line(invocation: &Invocation) -> Option<String> {
    let Invocation { program, command, .. } = *invocation;
    let is_named = is_program(program, command);
    let Subcommands { words: subcommands, mut is_partial } = Subcommands::of(invocation);
    let mut names = invocation.starters.clone();
    if is_named {
        // A target with a dot or a slash is a file.
        let plain = subcommands.iter().take_while(|word| !word.contains(['.', '/']));
        is_partial |= plain.clone().count() < subcommands.len();
        names.extend([&program].into_iter().chain(plain));
    }

    let mut words = command.words.iter().enumerate().skip_while(|(_, word)| is_keyword(word));
    let mut line: Vec<&str> = Vec::new();
    let gap = |line: &mut Vec<&str>| line.extend((line.last() != Some(&GAP)).then_some(GAP));
    for name in names {
        for (at, word) in words.by_ref() {
            let is_it = is_part_of(name, word);
            // A project's own copy of a common program is always typed so: `./gradlew`.
            let is_as_typed = is_it && word.strip_prefix("./").unwrap_or(word) == name;
            let is_kept = is_as_typed || is_listed_option(word);
            if !is_kept || at >= command.literal_words && !line.contains(&GAP) {
                gap(&mut line);
            }
            line.extend(if is_kept { Some(word.as_str()) } else { is_it.then_some(name) });
            if is_it {
                break;
            }
        }
    }
    if is_partial || !is_named {
        gap(&mut line);
    }
    Some(line.join(" "))
}

/// Whether a program may be named. An unknown one that has a dot or a folder is a path, or even a host.
fn is_program(program: &str, command: &SimpleCommand) -> bool {
    let is_bare = !program.contains(['.', ':', '$'])
        && command.words.iter().any(|word| is_part_of(program, word) && word.starts_with(program));
    matches!(program, "[" | "[[" | ":" | ".")
        || tools::is_known(program)
        || is_bare && names::of_program(program).is_some()
}

/// Whether a name was taken from this very word. An equal word may come earlier, as in `mise x jq -- jq`.
fn is_part_of(name: &str, word: &str) -> bool {
    word.as_bytes().as_ptr_range().contains(&name.as_ptr())
}

fn is_listed_option(word: &str) -> bool {
    const OTHERS: &[&str] =
        &["--no-pager", "--no-sync", "--no-project", "--no-install", "--command", "+stable", "+beta", "+nightly"];
    matches!(word.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic())
        || tools::SWITCHES.contains(&word)
        || OTHERS.contains(&word)
}
