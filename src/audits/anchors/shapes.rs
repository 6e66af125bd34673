//! Tells from its shape what a piece of inline code claims to exist.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::literals::Literal;
use super::manifests::Runner;
use super::sources::{self, is_among};
use crate::base::text::pattern;

static POSITION: LazyLock<Regex> = pattern!(r"(?::[L~]?[0-9]+(?:[-–,:+/][L~]?[0-9]*)*|#[\w-]*)$");
static PATH: LazyLock<Regex> = pattern!(r"^[\w.@+~$%*?<>{}\[\]()/\\,:…-]+$");
static PLACEHOLDER: LazyLock<Regex> = pattern!(
    r"[<>$%…]|\.\.\.|\{[^,}]*\}|path/to|(?:^|[^A-Za-z])(?:(?:[Xx]xx+|[Ff]oo|yyyy|[Mm]y[_-]?[Ff]ile|[Yy]our)(?:[^a-z]|$)|(?:XX+|FOO|YYYY|YOUR|NN+|N)(?:[^A-Za-z0-9]|$)|X(?:[^A-Za-z0-9_-]|$))"
);
/// The stems that writers make up for "any file".
static GENERIC_STEM: LazyLock<Regex> = pattern!(
    r"(?i)^(?:(?:my|some|any|new|old|other|another|this|that|test|example|sample)[_-]?)?(?:file(?:[_-]?name)?|name|example|sample|module|script|component|class|feature|thing|bar|baz|qux|[a-z])(?:[_-]?[0-9]|[_-][ab])?$"
);
static SPACED_PATH: LazyLock<Regex> = pattern!(r"^[\w.][\w.@+&'()/-]*(?: [\w.@+&'()/-]+)+$");
static PROGRAM: LazyLock<Regex> = pattern!(r"^[a-z][a-z0-9_.-]*(?: [a-z][a-z0-9_:-]*(?: |$)| -| \./)");
static NAME: LazyLock<Regex> =
    pattern!(r"^[.:@$#&]?([A-Za-z_][A-Za-z0-9_]*(?:(?:::|\.|#|:|->)[A-Za-z_][A-Za-z0-9_]*)*)[!?]?");
static FLAG: LazyLock<Regex> = pattern!(r"^--([a-zA-Z][a-zA-Z0-9]*(?:[-_][a-zA-Z0-9]+)*)(?:=.*)?$");
static ASSIGNMENT: LazyLock<Regex> = pattern!(
    r"^(?:(?:pub|export|const|static|final|let|var|PRAGMA) )*([A-Za-z_][A-Za-z0-9_]*)(?:: ?[^=]+?)? ?:?= ?([^=>].*?);?$"
);
static PINNED: LazyLock<Regex> = pattern!(r"^(@?[a-z][a-z0-9_./-]*)(?:@|==| v?)([\^~]?)([0-9]+(?:\.[0-9]+)+)$");

/// Programs whose options say nothing about the project.
const FOREIGN_PROGRAMS: &str = "git gh npm npx pnpm yarn bun cargo rustup go pip pip3 uv poetry pytest docker kubectl \
    helm terraform curl wget ssh rsync rclone grep rg find sed tar make brew apt apt-get bundle rails rspec rubocop \
    mvn gradle dotnet claude codex tsc eslint prettier jest vitest ruff mypy aws gcloud az wrangler systemctl psql";

/// The tools, hooks and settings of agent clients. A script of the project may once have listed them.
const CLIENTS_NAMES: &str = "AskUserQuestion BashOutput EnterPlanMode ExitPlanMode KillShell MultiEdit NotebookEdit \
    SendMessage SlashCommand TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TeamCreate TeamDelete TodoRead \
    TodoWrite ToolSearch WebFetch WebSearch EnterWorktree ExitWorktree PreToolUse PostToolUse PreCompact SessionStart \
    SessionEnd SubagentStart SubagentStop UserPromptSubmit PermissionRequest subagent_type run_in_background team_name blockedBy \
    mcpServers apply_patch update_plan read_file write_file run_shell_command CLAUDE_PROJECT_DIR CLAUDE_PLUGIN_ROOT";

/// What an anchor asserts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    Path(String),
    /// The target of a Markdown link.
    Link(String),
    WikiLink(String),
    /// The file that `@path` loads.
    Import(PathBuf),
    /// A word of prose that is shaped like a class's name.
    TypeName(String),
    /// The first words of a command that no manifest defines.
    Program(String),
    /// The parts of a qualified name, and whether it is written as a call.
    Symbol {
        parts: Vec<String>,
        is_call: bool,
    },
    /// Without its dashes.
    Flag(String),
    Script(Runner, String),
    Value {
        name: String,
        value: Literal,
    },
    Version {
        package: String,
        version: String,
    },
    /// It has the look of this kind, but for this reason claims nothing about the project.
    NoClaim(Kind, &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Path,
    Link,
    Import,
    Symbol,
    Flag,
    Command,
    Value,
}

impl Subject {
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Path(_) => Kind::Path,
            Self::Link(_) | Self::WikiLink(_) => Kind::Link,
            Self::Import(_) => Kind::Import,
            Self::Symbol { .. } | Self::TypeName(_) => Kind::Symbol,
            Self::Flag(_) => Kind::Flag,
            Self::Script(..) | Self::Program(_) => Kind::Command,
            Self::Value { .. } | Self::Version { .. } => Kind::Value,
            Self::NoClaim(kind, _) => *kind,
        }
    }
}

/// Drops a line, a range or a fragment from the end of a path.
pub(crate) fn without_position(path: &str) -> &str {
    POSITION.find(path).map_or(path, |position| &path[..position.start()])
}

/// Whether a name is unlike an ordinary word: it has an inner underscore or an inner capital.
pub(super) fn is_distinctive(name: &str) -> bool {
    let has_hump = name.as_bytes().windows(2).any(|pair| !pair[0].is_ascii_uppercase() && pair[1].is_ascii_uppercase());
    let has_acronym = name
        .as_bytes()
        .windows(3)
        .any(|three| three[0].is_ascii_uppercase() && three[1].is_ascii_uppercase() && three[2].is_ascii_lowercase());
    name.len() > 3 && (name.trim_end_matches('_').contains('_') || has_hump || (has_acronym && name.len() > 5))
}

/// Whether it is a lone file name that could stand for any file, as `file.py` and each agent's `MEMORY.md` do.
pub(super) fn is_generic_name(path: &str) -> bool {
    let is_made_up = !path.contains('/') && path.split_once('.').is_some_and(|(stem, _)| GENERIC_STEM.is_match(stem));
    is_made_up || is_among(path, "MEMORY.md SKILL.md AGENTS.md CLAUDE.md README.md")
}

/// The claims in one code span, each with the words that make it.
pub(super) fn of_code(code: &str) -> Vec<(&str, Subject)> {
    let code = code.trim();
    if let Some(subject) = value(code).or_else(|| pinned(code)) {
        return vec![(code, subject)];
    }
    if let Some((file, member)) = code.split_once("::").or_else(|| code.split_once(':'))
        && sources::is_known_extension(sources::extension(file))
        && let (Some(file), Some(symbol)) = (path(file), symbol(member))
    {
        return vec![(code, file), (member, symbol)];
    }
    if let Some(subject) = flag(code).or_else(|| path(code)).or_else(|| symbol(code)) {
        return vec![(code, subject)];
    }
    match ASSIGNMENT.captures(code).and_then(|parts| parts.get(1)) {
        Some(name) if is_distinctive(name.as_str()) && !code.contains(" --") => {
            symbol(name.as_str()).map(|symbol| (name.as_str(), symbol)).into_iter().collect()
        }
        _ => command(code),
    }
}

/// Only a constant or a schema version has one value; any other name holds what a run gives it.
pub(super) fn value(code: &str) -> Option<Subject> {
    let (_, [name, value]) = ASSIGNMENT.captures(code)?.extract();
    let is_constant = name.len() > 2 && !name.contains(|c: char| c.is_ascii_lowercase());
    let value = Literal::parse(value).filter(|_| is_constant || name.ends_with("_version"))?;
    Some(Subject::Value { name: name.to_owned(), value })
}

/// A range claims only the numbers that it holds fixed: the 4 of `^4.8.0`, and the 4.8 of `~4.8.0`.
fn pinned(code: &str) -> Option<Subject> {
    let (_, [package, range, version]) = PINNED.captures(code)?.extract();
    let fixed = match range {
        "" => usize::MAX,
        "^" if !version.starts_with("0.") => 1,
        _ => 2,
    };
    let version = version.split('.').take(fixed).collect::<Vec<_>>().join(".");
    Some(Subject::Version { package: package.to_owned(), version })
}

fn flag(word: &str) -> Option<Subject> {
    Some(Subject::Flag(FLAG.captures(word)?[1].to_owned()))
}

pub(super) fn path(word: &str) -> Option<Subject> {
    let no_claim = |reason| Some(Subject::NoClaim(Kind::Path, reason));
    if !PATH.is_match(word) || word.contains("://") || !word.contains(char::is_alphabetic) {
        return None;
    }
    if word.starts_with("~/") || word.starts_with("$HOME") || word.get(1..3).is_some_and(|at| at == ":\\" || at == ":/")
    {
        return no_claim("it lies outside the project");
    }
    let path = without_position(word).replace('\\', "/");
    let extension = sources::extension(&path);
    let is_file = sources::is_known_extension(extension);
    // Brackets belong to a path only as a whole folder name, as in `app/(shop)/page.tsx`.
    let is_call = path.match_indices('(').any(|(at, _)| at > 0 && !path[..at].ends_with('/'));
    if is_call || path.contains(':') || path.contains("?.") || (path.contains(',') && !path.contains('{')) {
        return None;
    }
    if !path.contains('/') {
        let hidden = path.strip_prefix('.').filter(|name| !name.contains(['(', '*']));
        if hidden.is_some_and(|name| {
            sources::is_known_extension(name.rsplit('.').next().unwrap_or(name)) && !name.contains('.')
        }) {
            return no_claim("it is a bare extension");
        }
        let is_dotfile = hidden.is_some_and(|name| name.chars().all(|c| c.is_ascii_lowercase() || ".-".contains(c)));
        if !(is_file || is_dotfile || is_among(&path, "Makefile Dockerfile Gemfile Rakefile Justfile Procfile")) {
            return None;
        }
    } else if !is_file && !path.ends_with('/') && is_names_with_slash(&path) {
        return None;
    }
    let first = path.split('/').next().unwrap_or_default();
    if PLACEHOLDER.is_match(&path) {
        no_claim("it is a placeholder")
    } else if path.starts_with('@') && !path.starts_with("@/") && !is_file {
        no_claim("it names a package")
    } else if path.contains('/') && is_among(sources::extension(first), "com org net io dev ai app co in") {
        no_claim("it names a host")
    } else {
        Some(Subject::Path(path.trim_start_matches("@/").trim_start_matches('@').to_owned()))
    }
}

/// The code without its line number, if it could be one path with spaces in it.
pub(super) fn spaced_path(code: &str) -> Option<&str> {
    let path = without_position(code).trim_start_matches("./");
    let is_path = path.contains('/') || sources::is_known_extension(sources::extension(path));
    (is_path && SPACED_PATH.is_match(path)).then_some(path)
}

/// `parse/2` and `getByApp/Category` are names, whatever their slash suggests.
fn is_names_with_slash(word: &str) -> bool {
    word.split_once('/').is_some_and(|(first, rest)| {
        let has_hump = first.contains(char::is_lowercase) && first.chars().skip(1).any(char::is_uppercase);
        !first.is_empty() && !rest.contains('/') && (rest.parse::<u8>().is_ok() || has_hump)
    })
}

fn symbol(code: &str) -> Option<Subject> {
    let code = ["fn ", "def ", "class ", "struct ", "enum ", "func ", "function ", "trait ", "interface "]
        .iter()
        .find_map(|keyword| code.strip_prefix(keyword))
        .unwrap_or(code);
    let found = NAME.captures(code)?;
    let rest = &code[found[0].len()..];
    let is_call = rest.starts_with('(');
    let is_whole = rest.is_empty() || is_call || rest.starts_with(['<', '/']) || rest.starts_with(" {");
    if !(is_whole || rest.starts_with("::<") || (rest.starts_with(": ") && is_distinctive(&found[1]))) {
        return None;
    }
    let parts: Vec<String> =
        found[1].split([':', '.', '#', '-', '>']).filter(|part| !part.is_empty()).map(String::from).collect();
    let is_commit = |part: &String| part.len() >= 7 && part.chars().all(|c| c.is_ascii_hexdigit());
    if parts.iter().any(is_commit) {
        None
    } else if found[1].starts_with("mcp__") || found[1].contains("CLAUDE_CODE_") || is_among(&found[1], CLIENTS_NAMES) {
        Some(Subject::NoClaim(Kind::Symbol, "it belongs to the agent's client"))
    } else if PLACEHOLDER.is_match(&found[1].replace('>', "")) || found[1].ends_with('_') && !found[1].starts_with('_')
    {
        Some(Subject::NoClaim(Kind::Symbol, "it is a placeholder"))
    } else {
        Some(Subject::Symbol { parts, is_call })
    }
}

/// A command line claims its script, its files and, unless the program is another's, its flags.
pub(super) fn command(code: &str) -> Vec<(&str, Subject)> {
    let mut claims = Vec::new();
    let steps: Vec<&str> = code.split(['&', '|', ';']).map(str::trim).filter(|step| !step.is_empty()).collect();
    for step in steps {
        let words: Vec<&str> = step.split_whitespace().skip_while(|word| *word == "$" || is_setting(word)).collect();
        let Some(&program) = words.first() else { continue };
        match Runner::script(&words) {
            Some((runner, name)) => claims.push((step, Subject::Script(runner, name.to_owned()))),
            None if PROGRAM.is_match(&words.join(" ")) => claims.push((step, Subject::Program(first_words(step)))),
            None => {}
        }
        let is_launcher = is_among(program, FOREIGN_PROGRAMS);
        let mut is_foreign = is_launcher;
        for word in words.iter().map(|word| word.trim_matches(['"', '\'', '[', ']', ','])) {
            // What follows a lone `--` goes to the program that is being run.
            if word == "--" {
                is_foreign = !is_launcher;
            }
            match flag(word) {
                Some(_) if is_foreign => {
                    claims.push((word, Subject::NoClaim(Kind::Flag, "it belongs to another program")))
                }
                Some(flag) => claims.push((word, flag)),
                None if word.contains('/') || sources::is_known_extension(sources::extension(word)) => {
                    claims.extend(path(word).map(|path| (word, path)));
                }
                None => {}
            }
        }
    }
    claims
}

/// A command's program and the plain words after it, by which a logged command is known to be the same.
pub(crate) fn first_words(step: &str) -> String {
    let mut words = step.split_whitespace().skip_while(|word| *word == "$" || is_setting(word));
    let is_plain = |word: &&str| {
        word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || "_:-".contains(c))
    };
    words.next().into_iter().chain(words.take_while(is_plain).take(2)).collect::<Vec<_>>().join(" ")
}

fn is_setting(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
}
