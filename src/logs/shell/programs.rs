//! Finds the programs that a shell script runs, each with its subcommand.

pub(super) const MAX_PROGRAMS: usize = 32;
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

pub(super) fn of(script: &str) -> Vec<String> {
    let mut programs = Vec::new();
    Lexer { rest: script, programs: &mut programs, nesting: 0 }.commands(None);
    programs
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
