//! Looks at a shell command: what is safe to keep of it, and which programs it runs.

use std::borrow::Cow;

use crate::secrets;

const MAX_COMMAND_CHARS: usize = 500;
const MAX_PROGRAMS: usize = 32;
const MAX_NESTING: usize = 8;

/// Words that only introduce the real program.
const WRAPPERS: &[&str] = &[
    "sudo", "env", "time", "nohup", "command", "exec", "nice", "timeout", "xargs", "if", "then", "else", "elif", "do",
    "while", "until", "!", "{",
];

/// Options of those wrappers that are followed by a word, which is no program.
const WRAPPER_VALUE_OPTIONS: &[&str] = &["-u", "-g", "-I", "--user"];

const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash"];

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

/// What the store keeps of a command.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Command {
    /// Without heredoc bodies, masked and capped.
    pub(super) text: Option<String>,
    /// One line per program run, with its subcommand: `git commit`.
    pub(super) programs: Option<String>,
}

impl Command {
    pub(super) fn of(script: Option<&str>) -> Self {
        let Some(script) = script.map(without_heredocs) else { return Self::default() };
        let mut programs = Vec::new();
        Lexer { rest: &script, programs: &mut programs, nesting: 0 }.commands(None);
        Self {
            text: Some(secrets::mask_and_cap(&script, MAX_COMMAND_CHARS)),
            programs: (!programs.is_empty()).then(|| programs.join("\n")),
        }
    }
}

/// The word that ends the heredoc that a line opens, and the offset just after it.
fn heredoc_marker(line: &str) -> Option<(&str, usize)> {
    line.match_indices("<<").find_map(|(at, _)| {
        let marker = line[at + 2..].trim_start_matches('-').trim_start().trim_start_matches(['\'', '"', '\\']);
        let length = marker.find(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-')).unwrap_or(marker.len());
        let is_heredoc = !line[..at].ends_with('<') && marker.starts_with(|c: char| c.is_alphabetic() || c == '_');
        is_heredoc.then(|| (&marker[..length], line.len() - marker.len() + length))
    })
}

fn without_heredocs(script: &str) -> Cow<'_, str> {
    if !script.contains("<<") {
        return Cow::Borrowed(script);
    }
    let mut kept = Vec::new();
    let mut lines = script.lines().peekable();
    while let Some(line) = lines.next() {
        match heredoc_marker(line) {
            // A preview may have joined its lines, and then the body follows on this one.
            Some((_, end)) if lines.peek().is_none() => kept.push(&line[..end]),
            Some(_) => {
                kept.push(line);
                let mut rest = line;
                while let Some((marker, end)) = heredoc_marker(rest) {
                    lines.find(|line| line.trim() == marker);
                    rest = &rest[end..];
                }
            }
            None => kept.push(line),
        }
    }
    Cow::Owned(kept.join("\n"))
}

struct Lexer<'a> {
    rest: &'a str,
    programs: &'a mut Vec<String>,
    nesting: usize,
}

impl Lexer<'_> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn skip_to(&mut self, end: char) -> &str {
        let (skipped, rest) = self.rest.split_at(self.rest.find(end).unwrap_or(self.rest.len()));
        self.rest = rest;
        skipped
    }

    /// Reads commands up to `closer` or the end, noting the program of each.
    fn commands(&mut self, closer: Option<char>) {
        let (mut words, mut word) = (Vec::new(), String::new());
        let mut in_quotes = false;
        while let Some(c) = self.next() {
            match c {
                '\\' => word.extend(self.next().filter(|c| *c != '\n')),
                '"' => in_quotes = !in_quotes,
                c if Some(c) == closer && !in_quotes => break,
                '$' if self.rest.starts_with('(') => {
                    self.next();
                    self.nested(')');
                }
                '`' => self.nested('`'),
                c if in_quotes => word.push(c),
                '\'' => {
                    word.push_str(self.skip_to('\''));
                    self.next();
                }
                '#' if word.is_empty() => drop(self.skip_to('\n')),
                '&' if word.ends_with('>') => word.push(c),
                ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' => {
                    words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
                    if !matches!(c, ' ' | '\t') {
                        self.note(&std::mem::take(&mut words));
                    }
                }
                c => word.push(c),
            }
        }
        words.extend((!word.is_empty()).then_some(word));
        self.note(&words);
    }

    fn nested(&mut self, closer: char) {
        if self.nesting < MAX_NESTING {
            self.nesting += 1;
            self.commands(Some(closer));
            self.nesting -= 1;
        }
    }

    fn note(&mut self, words: &[String]) {
        let Some((program, mut arguments)) = without_preamble(words).split_first() else { return };
        let mut program = program.rsplit('/').next().unwrap_or_default();
        match arguments {
            [option, script, ..]
                if SHELLS.contains(&program) && option.ends_with('c') && self.nesting < MAX_NESTING =>
            {
                return Lexer { rest: script, programs: self.programs, nesting: self.nesting + 1 }.commands(None);
            }
            [option, module, rest @ ..] if program.starts_with("python") && option == "-m" => {
                (program, arguments) = (module, rest)
            }
            _ => {}
        }
        if is_plain(program) && self.programs.len() < MAX_PROGRAMS {
            let line = [program].into_iter().chain(subcommand(program, arguments)).collect::<Vec<_>>().join(" ");
            if !self.programs.contains(&line) {
                self.programs.push(line);
            }
        }
    }
}

/// The words from the program on, past wrappers with their options and past assignments.
fn without_preamble(mut words: &[String]) -> &[String] {
    loop {
        words = match words {
            // This only looks a program up.
            [wrapper, option, ..] if wrapper == "command" && option.eq_ignore_ascii_case("-v") => return words,
            [option, _, rest @ ..] if WRAPPER_VALUE_OPTIONS.contains(&option.as_str()) => rest,
            [word, rest @ ..]
                if WRAPPERS.contains(&word.as_str())
                    || word.contains('=')
                    || word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) =>
            {
                rest
            }
            _ => return words,
        };
    }
}

/// A short word of the kind that names a program or a subcommand, and that no token looks like.
fn is_plain(word: &str) -> bool {
    word.len() <= 24
        && word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.' | ':' | '+'))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_are_found_through_options_chains_and_wrappers() {
        for (script, programs) in [
            ("git -C x -c a=b commit -m 'npm install'", "git commit"),
            ("cd x && CI=1 sudo npm install 2>&1 | tail", "cd\nnpm install\ntail"),
            ("git log --grep commit", "git log"),
            ("echo \"git commit\"; echo 'a; git push' # git push", "echo"),
            ("bash -lc 'npm run build'", "npm run build"),
            ("python3 -m pip install -q x", "pip install"),
            ("echo \"$(git push)\"", "git push\necho"),
            ("git push --dry-run", "git --dry-run"),
            ("cat > f <<'EOF'\ngit commit\nEOF\ncargo +nightly build", "cat\ncargo build"),
        ] {
            assert_eq!(Command::of(Some(script)).programs.unwrap(), programs, "{script}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::logs::seeded())]
        #[test]
        fn any_script_gives_a_bounded_command(
            script in r#"(<<-?|EOF|\$\(|bash -c |git |sudo -u |[ \n'"`()\\#&|;=>é✓a-]){0,60}"#,
        ) {
            let command = Command::of(Some(&script));
            assert!(command.text.unwrap().chars().count() <= MAX_COMMAND_CHARS);
            assert!(command.programs.unwrap_or_default().lines().count() <= MAX_PROGRAMS);
        }
    }

    #[test]
    fn heredoc_bodies_are_not_kept() {
        let script = "git commit -m \"$(cat <<'EOF'\nprivate words\nEOF\n)\" && git push";
        let command = Command::of(Some(script));
        assert_eq!(command.text.unwrap(), "git commit -m \"$(cat <<'EOF'\n)\" && git push");
        assert_eq!(command.programs.unwrap(), "cat\ngit commit\ngit push");
        assert_eq!(Command::of(Some("cat <<EOF private words")).text.unwrap(), "cat <<EOF");
    }
}
