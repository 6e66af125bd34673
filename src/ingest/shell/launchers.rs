//! Finds the command that a version manager or a runner starts, such as `fnm exec -- pnpm test` or `uv run pytest`.

use super::tools;

/// Where the launched command begins among a launcher's arguments.
#[derive(Clone, Copy)]
enum Start {
    /// After the options.
    AtOnce,
    /// After the options, and after the first operand if that passes this test: a version or a folder.
    AfterOperand(fn(&str) -> bool),
    /// After one of these words. Whatever comes before it names tools or an environment.
    Marker(&'static [&'static str]),
}

const DASHES: Start = Start::Marker(&["--"]);

/// Where the command begins, if these words make a program a launcher.
fn start(program: &str, subcommands: &[&str]) -> Option<Start> {
    Some(match (program, subcommands) {
        ("npx" | "pnpx" | "bunx" | "uvx" | "cross-env" | "dotenv" | "env-cmd" | "watch" | "corepack", [])
        | ("pkgx" | "nyc" | "c8" | "valgrind" | "proxychains" | "proxychains4" | "winpty" | "wsl", [])
        | ("uv" | "poetry" | "pipenv" | "pipx" | "rye" | "conda" | "mamba" | "micromamba" | "volta", ["run"])
        | ("doppler" | "op" | "dotenv" | "dotenvx" | "infisical" | "railway" | "devbox" | "coverage", ["run"])
        | ("bundle" | "npm" | "pnpm" | "yarn" | "composer" | "fnm" | "asdf" | "opam" | "stack" | "cabal", ["exec"])
        | ("pyenv" | "rbenv" | "nodenv" | "goenv" | "jenv" | "plenv" | "aqua" | "fvm" | "pixi" | "fnox", ["exec"])
        | ("pnpm" | "yarn", ["dlx"])
        | ("bun" | "npm", ["x"])
        | ("uv", ["tool", "run"]) => Start::AtOnce,
        ("rustup", ["run"]) | ("direnv", ["exec"]) | ("flock" | "envdir" | "envchain", []) => {
            Start::AfterOperand(|_| true)
        }
        ("nvm", ["exec"]) => Start::AfterOperand(is_node_version),
        ("mise" | "rtx", ["exec" | "x"])
        | ("aws-vault" | "chamber" | "proto", ["exec"])
        | ("flox", ["activate"])
        | ("devenv" | "guix", ["shell"])
        | ("perf", ["record" | "stat"]) => DASHES,
        ("nix", ["develop" | "shell"]) => Start::Marker(&["-c", "--command"]),
        ("rvm", []) => Start::Marker(&["do"]),
        _ => return None,
    })
}

/// The words that make a program a launcher, and the words of the command that it starts. There are none of the
/// latter if it cannot be told where they begin.
pub(super) fn launched<'a>(program: &str, arguments: &'a [String]) -> Option<(Vec<&'a str>, &'a [String])> {
    if tools::is_python(program) {
        let at = arguments.iter().position(|word| word == "-m" || word == "-c" || !word.starts_with('-'))?;
        return (arguments[at] == "-m").then(|| (vec![arguments[at].as_str()], &arguments[at + 1..]));
    }
    let (mut subcommands, mut rest) = (Vec::new(), arguments);
    let mut found = start(program, &[]).map(|start| (0, start, rest));
    while subcommands.len() < 2
        && let Some((word, after)) = tools::past_options(program, rest).split_first()
    {
        subcommands.push(word.as_str());
        rest = after;
        found = start(program, &subcommands).map(|start| (subcommands.len(), start, rest)).or(found);
    }
    let (count, start, rest) = found?;
    subcommands.truncate(count);
    let command = match start {
        Start::Marker(markers) => &rest[rest.iter().position(|word| markers.contains(&word.as_str()))? + 1..],
        Start::AtOnce => past_own_options(program, rest),
        Start::AfterOperand(is_own) => {
            let is_value = |at: usize| at > 0 && tools::takes_value(program, &rest[at - 1]);
            let first = (0..rest.len()).find(|at| !rest[*at].starts_with('-') && !is_value(*at))?;
            past_own_options(program, &rest[first + usize::from(is_own(&rest[first]))..])
        }
    };
    Some((subcommands, command))
}

/// The words after a launcher's options. A `--` ends even unknown ones, but in `npx -y jest -- a` it is the command's.
fn past_own_options<'a>(program: &str, words: &'a [String]) -> &'a [String] {
    let is_operand = |at: usize| !words[at].starts_with('-') && (at == 0 || !words[at - 1].starts_with('-'));
    let dashes = (0..words.len()).take_while(|at| !is_operand(*at)).find(|at| words[*at] == "--");
    match dashes.filter(|at| tools::past_options(program, &words[..*at]).is_empty()) {
        Some(at) => &words[at + 1..],
        None => tools::past_options(program, words),
    }
}

fn is_node_version(word: &str) -> bool {
    word.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
        || word.starts_with("lts/")
        || matches!(word, "stable" | "default" | "system")
}

/// Whether a launcher runs the word after this option as a script.
pub(super) fn is_script_option(program: &str, arguments: &[String]) -> bool {
    let words = || arguments.iter().map(String::as_str);
    match (program, words().next_back()) {
        ("nix-shell", Some("--run" | "--command")) => true,
        ("mise", Some("-c" | "--command")) => {
            matches!(words().next(), Some("exec" | "x")) && words().all(|word| word != "--")
        }
        _ => false,
    }
}
