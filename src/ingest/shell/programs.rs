//! Lists the programs that a shell script runs, each with its first plain words.

use super::invocation::{Invocation, is_name};
use super::names;
use crate::base::secrets;

pub(super) const MAX_PROGRAMS: usize = 32;

/// Programs whose first words say what they do. Any other program's words could be private.
const WITH_SUBCOMMANDS: &[&str] = &[
    "git",
    "gh",
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "npx",
    "deno",
    "pip",
    "pip3",
    "pipx",
    "uv",
    "poetry",
    "conda",
    "cargo",
    "go",
    "make",
    "just",
    "docker",
    "podman",
    "kubectl",
    "helm",
    "terraform",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "dotnet",
    "brew",
    "apt",
    "apt-get",
    "dnf",
    "gem",
    "bundle",
    "composer",
    "mix",
    "swift",
    "flutter",
    "vite",
    "next",
    "yakos",
];

/// Options of those programs that are followed by a value, which is no subcommand.
const VALUE_OPTIONS: &[&str] = &[
    "-C",
    "-c",
    "-f",
    "-F",
    "-w",
    "-m",
    "-p",
    "--git-dir",
    "--work-tree",
    "--prefix",
    "--workspace",
    "--filter",
    "--dir",
    "--cwd",
    "--directory",
    "--file",
    "--manifest-path",
    "--project",
    "--grep",
];

/// With one of these, a command changes nothing.
const HARMLESS_OPTIONS: &[&str] = &["--help", "--version", "--dry-run"];

/// One line per program.
pub(super) fn of(invocations: &[Invocation]) -> Option<String> {
    let started = invocations.iter().filter(|invocation| !invocation.command.calls_function);
    lines(started.filter_map(|&Invocation { program, arguments, .. }| {
        let name = if is_plain(program) { program.to_owned() } else { names::of_program(program)? };
        let line = [name.as_str()].into_iter().chain(subcommand(program, arguments)).collect::<Vec<_>>().join(" ");
        Some(secrets::mask(&line).into_owned())
    }))
}

/// The first lines that differ, as one text.
pub(super) fn lines(all: impl Iterator<Item = String>) -> Option<String> {
    let mut lines = Vec::new();
    for line in all {
        if lines.len() < MAX_PROGRAMS && !lines.contains(&line) {
            lines.push(line);
        }
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn is_plain(word: &str) -> bool {
    is_name(word, 24)
}

/// Up to two words after the program, past its own options.
fn subcommand<'a>(program: &str, arguments: &'a [String]) -> Vec<&'a str> {
    if !WITH_SUBCOMMANDS.contains(&program) {
        return Vec::new();
    }
    // Next to other words, `-v` means verbose.
    let only_asks = |argument: &str| arguments.len() == 1 && matches!(argument, "-v" | "-V" | "-h");
    if let Some(option) = arguments.iter().find(|word| HARMLESS_OPTIONS.contains(&word.as_str()) || only_asks(word)) {
        return vec![option];
    }
    // Without its target, `make tests/unit` would read as a build.
    let is_kept = |word: &&str| is_plain(word) || program == "make" && word.split('/').all(is_plain);
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        if VALUE_OPTIONS.contains(&argument) {
            arguments.next();
        } else if !argument.starts_with(|c: char| matches!(c, '-' | '+') || c.is_ascii_digit())
            && !argument.contains('=')
        {
            return [argument].into_iter().chain(arguments.next()).take_while(is_kept).collect();
        }
    }
    Vec::new()
}
