//! Tells from its place in a command what an argument is: a script, a message or a file.

use super::invocation::{self, file_name};
use super::tools;

/// These start another program, whose name may stand anywhere among their arguments.
#[rustfmt::skip]
const CARRIERS: &[&str] = &[
    "ssh", "docker", "podman", "kubectl", "npx", "bunx", "pnpx", "pnpm", "uv", "uvx", "mise", "direnv", "watch", "find",
    "parallel", "wsl", "script", "flock",
];

/// These take a command as a string, but may also be given any other text.
#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    "tmux", "screen", "hyperfine", "parallel", "concurrently", "watchexec", "entr", "nodemon", "nix-shell", "retry",
];

/// Whatever these are given, other than by a flag, is a file or a folder.
#[rustfmt::skip]
const FILE_PROGRAMS: &[&str] = &[
    "cd", "pushd", "ls", "tree", "cat", "bat", "head", "tail", "less", "nl", "wc", "diff", "cmp", "stat", "file", "du",
    "mkdir", "rmdir", "rm", "cp", "mv", "ln", "touch", "chmod", "chown", "tee", "open", "code", "source", "tar", "zip",
    "unzip", "rsync", "scp", "realpath", "basename", "dirname", "Get-Content", "Get-ChildItem", "Set-Location",
];

#[rustfmt::skip]
const MESSAGE_FLAGS: &[&str] = &[
    "--message", "--body", "--title", "--subject", "--description", "--comment", "--notes", "--text", "--reason",
    "--summary", "--prompt", "--system-prompt", "--append-system-prompt", "--task", "--question", "-Message", "-Value",
];

const SSH_VALUE_OPTIONS: &[&str] =
    &["-b", "-c", "-D", "-E", "-F", "-i", "-J", "-L", "-l", "-o", "-p", "-R", "-S", "-W"];

/// What an argument is to its program.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A shell runs it, here or elsewhere.
    Script,
    /// It is run if it is a command.
    Runnable,
    /// A person or a model reads it.
    Message,
    File,
    /// It may be a file, but is not run as a script: a search pattern, an item of a loop, or the program itself.
    Text,
    Other,
}

/// A program whose arguments are one message, with or without quotes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Speaker {
    Printer,
    /// An agent's client, which takes flags between the words of its prompt.
    Agent,
}

impl Speaker {
    pub(super) fn of(program: &str, subcommand: Option<&str>) -> Option<Self> {
        match program {
            "echo" | "printf" | "print" | "say" | "logger" | "wall" | "notify-send" | "Write-Host" | "Write-Output"
            | "Write-Error" | "Write-Warning" | "throw" | "rem" | "REM" | ":" => Some(Self::Printer),
            _ if matches!(subcommand, Some("mcp" | "plugin" | "config" | "auth" | "extensions")) => None,
            "claude" | "claude-code" | "codex" | "gemini" | "gemini-cli" | "qwen" | "opencode" | "copilot"
            | "cline" | "pi" | "aider" | "amp" | "goose" | "droid" | "cursor-agent" | "llm" | "ollama" => {
                Some(Self::Agent)
            }
            _ => None,
        }
    }
}

impl Role {
    /// The role of the argument after `before`. `flag` is the flag that touches it, or else the last of those words.
    pub(super) fn of(before: &[String], flag: &str) -> Self {
        let Some(at) = program_at(before) else { return Self::Text };
        let (program, arguments) = (name_of(&before[at]), &before[at + 1..]);
        let subcommand = arguments.first().map(String::as_str);
        if is_script_next(before, program, arguments) {
            Self::Script
        } else if RUNNERS.contains(&program) {
            Self::Runnable
        } else if is_message_flag(program, flag) || Speaker::of(program, subcommand).is_some() {
            Self::Message
        } else if FILE_PROGRAMS.contains(&program) && !flag.starts_with("--")
            || program == "git" && (matches!(subcommand, Some("add" | "rm" | "mv")) || matches!(flag, "--" | "-C"))
            || (program == "find" || tools::is_interpreter(program)) && arguments.is_empty()
        {
            Self::File
        } else if tools::READERS.contains(&program) {
            Self::Text
        } else {
            Self::Other
        }
    }
}

/// A program's name, without its folder and its version.
pub(super) fn name_of(word: &str) -> &str {
    file_name(word).split('@').next().unwrap_or_default()
}

/// Where the program stands that the last of these words is for.
pub(super) fn program_at(words: &[String]) -> Option<usize> {
    let (program, arguments) = invocation::split(words)?;
    let at = words.len() - arguments.len() - 1;
    let takes_message = |word: &String| {
        matches!(name_of(word), "git" | "gh") || !word.starts_with('/') && Speaker::of(name_of(word), None).is_some()
    };
    let carried = CARRIERS.contains(&program).then(|| arguments.iter().position(takes_message)).flatten();
    Some(carried.map_or(at, |carried| at + 1 + carried))
}

pub(super) fn is_message_flag(program: &str, flag: &str) -> bool {
    MESSAGE_FLAGS.contains(&flag)
        || match program {
            "git" | "hg" | "jj" | "svn" => flag.starts_with('-') && flag.len() <= 4 && flag.ends_with('m'),
            "gh" | "glab" => matches!(flag, "-b" | "-t" | "-m" | "-n" | "-c" | "-d"),
            "tmux" => flag == "send-keys",
            _ => false,
        }
}

fn is_script_next(before: &[String], program: &str, arguments: &[String]) -> bool {
    let last = arguments.last().map_or("", String::as_str);
    // The shell may be started by another program, as in `docker exec web sh -c`.
    let has_shell = || {
        let starts_shell = |name| invocation::is_shell(name) || matches!(name, "su" | "runuser" | "script" | "flock");
        before.iter().any(|word| starts_shell(file_name(word)))
    };
    match program {
        _ if invocation::is_script_option(last) && Speaker::of(program, None).is_none() && has_shell() => true,
        "ssh" => {
            let is_value = |at: usize| at > 0 && SSH_VALUE_OPTIONS.contains(&arguments[at - 1].as_str());
            let operands = (0..arguments.len()).filter(|at| !arguments[*at].starts_with('-') && !is_value(*at));
            operands.count() == 1 && !is_value(arguments.len())
        }
        "watch" => arguments.iter().all(|word| word.starts_with(|c: char| c == '-' || c.is_ascii_digit())),
        "eval" | "trap" => arguments.is_empty(),
        "cmd" => last.eq_ignore_ascii_case("/c"),
        "git" => matches!(last, "--exec" | "foreach") || last == "-x" && arguments[0] == "rebase",
        _ => false,
    }
}
