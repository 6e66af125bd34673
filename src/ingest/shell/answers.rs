//! Tells which exit code of a script is an answer, such as "still pending", and not a failure.
//!
//! Only a code that a program keeps for that purpose counts. A 1 is never one: `grep` finds nothing with it, but so does
//! a shell that cannot expand a pattern, or a pipeline whose first program failed.

use super::invocation::Invocation;
use super::names::Subcommands;
use super::tools;

pub(super) fn of(invocations: &[Invocation]) -> Option<u8> {
    let does_work = |one: &&Invocation| !tools::SETUP.contains(&one.program) && !tools::REMARKS.contains(&one.program);
    let is_alone = invocations.iter().filter(does_work).count() == 1;
    invocations.iter().find_map(|invocation| {
        let has = |option: &str| invocation.arguments.iter().any(|word| word == option);
        match (invocation.program, &Subcommands::of(invocation).words[..]) {
            ("gh", ["pr", "checks"]) => Some(8),
            // Many other programs fail with these codes.
            _ if !is_alone => None,
            ("git", ["ls-remote"]) if has("--exit-code") => Some(2),
            ("terraform" | "tofu", ["plan"]) if has("-detailed-exitcode") => Some(2),
            ("systemctl", ["is-active" | "status"]) => Some(3),
            _ => None,
        }
    })
}
