//! What is known about common programs: which of their words name a task, and which only serve another.

use super::invocation::is_shell;

#[rustfmt::skip]
pub(super) const SETUP: &[&str] = &[
    "cd", "pushd", "popd", "export", "unset", "set", "source", "local", "declare", "readonly", "alias", "trap", "shopt",
    "setopt", "ulimit", "umask", "exit", "return", "break", "continue", "shift", "read", "true", "false", "nvm",
    "Set-Location",
];

pub(super) const REMARKS: &[&str] =
    &["echo", "printf", "sleep", "wait", "yes", "test", "clear", "seq", "Write-Host", "Write-Output", "Start-Sleep"];

#[rustfmt::skip]
pub(super) const READERS: &[&str] = &[
    "cat", "bat", "head", "tail", "less", "more", "nl", "tac", "rev", "grep", "egrep", "fgrep", "rg", "ag", "ack",
    "sed", "awk", "gawk", "cut", "tr", "sort", "uniq", "wc", "tee", "column", "paste", "fold", "fmt", "comm", "diff",
    "cmp", "jq", "yq", "base64", "xxd", "od", "hexdump", "strings", "zcat", "md5", "md5sum", "shasum", "sha1sum",
    "sha256sum", "ls", "tree", "find", "fd", "stat", "file", "du", "df", "pwd", "realpath", "readlink", "basename",
    "dirname", "which", "whereis", "type", "command", "printenv", "date", "whoami", "id", "uname", "hostname", "nproc",
    "uuidgen", "ps", "pgrep", "lsof", "bc", "expr", "Get-Content", "Get-ChildItem", "Select-String", "Select-Object",
    "Where-Object", "ForEach-Object", "Sort-Object", "Out-String", "Out-Null", "Format-Table", "col", "man", "jobs", "eza", "json.tool",
    "zgrep", "pidof",
];

pub(super) const CHORES: &[&str] =
    &["mkdir", "rmdir", "rm", "cp", "mv", "ln", "touch", "chmod", "chown", "mktemp", "kill", "pkill", "killall"];

/// These choose the version of a tool, or the environment, for the commands after them.
#[rustfmt::skip]
pub(super) const ACTIVATIONS: &[&str] = &[
    "fnm use", "fnm env", "asdf shell", "pyenv shell", "rbenv shell", "rvm use", "sdk use", "conda activate",
    "mise activate", "direnv export",
];

/// These only tell a path, a name or the time, which is mostly wanted as a word of another command.
#[rustfmt::skip]
pub(super) const LOOKUPS: &[&str] = &[
    "date", "pwd", "basename", "dirname", "realpath", "readlink", "which", "command", "whoami", "id", "uname", "nproc",
    "hostname", "uuidgen", "go env", "go list", "git rev-parse", "git merge-base", "git branch", "git symbolic-ref",
    "git describe", "git config", "git remote get-url", "npm root", "npm prefix", "npm bin", "npm config", "brew",
    "mise which", "mise where", "rustup which", "rustc", "gh auth token", "xcrun", "pkg-config", "poetry env",
];

#[rustfmt::skip]
const FORGE_GROUPS: &[&str] = &[
    "alias", "attestation", "auth", "cache", "ci", "codespace", "config", "discussion", "extension", "gist", "gpg-key", "issue",
    "label", "mr", "org", "pr", "project", "release", "repo", "ruleset", "run", "search", "secret", "ssh-key",
    "variable", "workflow",
];

/// Common programs of which nothing else needs to be known.
#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "ssh", "scp", "rsync", "curl", "wget", "tar", "zip", "unzip", "sudo", "env", "timeout", "xargs", "pytest", "jest",
    "vitest", "eslint", "prettier", "tsc", "mypy", "gofmt", "rustc", "rustfmt", "gcc", "clang", "cmake", "java",
    "shellcheck", "pacman", "yum", "npx", "pnpx", "bunx", "uvx", "cross-env", "dotenv", "watch",
];

/// Whether a name is that of a common program.
pub(super) fn is_known(program: &str) -> bool {
    !matches!(words_of(program), Words::None)
        || is_interpreter(program)
        || [SETUP, REMARKS, READERS, CHORES, OTHERS].iter().any(|list| list.contains(&program))
}

/// Which words after a program belong to the name of its task.
pub(super) enum Words {
    /// None, because they could be anything.
    None,
    /// The first, and a second if the first is a group or runs a script.
    Subcommand,
    /// The first, if it is one of these. The program also takes files or free text there.
    Listed(&'static [&'static str]),
    /// Up to so many targets that the project has defined.
    Targets(usize),
}

pub(super) fn words_of(program: &str) -> Words {
    match program {
        "make" | "gmake" | "mvn" | "mvnw" | "gradle" | "gradlew" => Words::Targets(4),
        "just" | "task" | "rake" | "mage" | "ninja" | "sbt" => Words::Targets(1),
        "git" | "gh" | "glab" | "jj" | "hg" | "svn" | "npm" | "pnpm" | "yarn" | "bun" | "deno" | "turbo" | "nx"
        | "pip" | "pip3" | "pipx" | "uv" | "poetry" | "pdm" | "hatch" | "pixi" | "conda" | "cargo" | "rustup"
        | "go" | "golangci-lint" | "goreleaser" | "mise" | "docker" | "docker-compose" | "podman" | "kubectl"
        | "helm" | "terraform" | "tofu" | "pulumi" | "aws" | "gcloud" | "az" | "fly" | "wrangler" | "supabase"
        | "prisma" | "dotnet" | "bazel" | "brew" | "apt" | "apt-get" | "dnf" | "apk" | "nix" | "gem" | "bundle"
        | "rails" | "composer" | "mix" | "swift" | "flutter" | "dart" | "zig" | "next" | "ng" | "playwright"
        | "cypress" | "biome" | "pre-commit" | "systemctl" | "tmux" | "buf" | "yakos" => Words::Subcommand,
        "fnm" | "volta" | "asdf" | "pyenv" | "rbenv" | "rvm" | "sdk" | "direnv" | "op" | "doppler" => {
            Words::Listed(&["exec", "run", "use", "env", "shell", "install", "list", "allow", "export"])
        }
        "hk" | "lefthook" | "prek" => Words::Listed(&["run", "check", "fix", "install"]),
        "ruff" => Words::Listed(&["check", "format"]),
        "vite" => Words::Listed(&["build", "dev", "preview"]),
        "claude" | "codex" | "gemini" => Words::Listed(&["mcp", "plugin", "config", "exec", "doctor", "update"]),
        _ => Words::None,
    }
}

/// Whether the word after this subcommand is a script that the project has defined.
pub(super) fn runs_script(program: &str, subcommand: &str) -> bool {
    matches!(
        (program, subcommand),
        (
            "npm" | "pnpm" | "yarn" | "bun" | "mise" | "turbo" | "nx" | "composer" | "pdm" | "hatch" | "pixi",
            "run" | "run-script"
        ) | ("deno", "task")
            | ("mise", "r")
    )
}

/// Whether this subcommand has subcommands of its own.
pub(super) fn is_group(program: &str, subcommand: &str) -> bool {
    let groups: &[&str] = match program {
        "gh" | "glab" => FORGE_GROUPS,
        "aws" | "gcloud" | "az" => return true,
        "git" => &["stash", "worktree", "remote", "submodule", "bisect", "lfs", "sparse-checkout"],
        "go" => &["mod", "work", "tool"],
        "cargo" => &["nextest", "insta"],
        "docker" | "podman" => &["compose", "buildx", "image", "container", "volume", "network", "system"],
        "kubectl" => &["rollout", "config"],
        "uv" => &["pip", "tool", "python"],
        "prisma" | "supabase" => &["migrate", "db"],
        "flutter" | "dart" => &["pub"],
        _ => &[],
    };
    groups.contains(&subcommand)
}

/// Whether this option is followed by a value, which is no subcommand.
pub(super) fn takes_value(program: &str, option: &str) -> bool {
    match option {
        "-w" => program != "pnpm",
        "-e" => matches!(program, "dotenv" | "env-cmd"),
        "--using" | "--node" | "--npm" | "--yarn" | "--name" | "--with-requirements" | "--with-editable" => true,
        "-n" | "-x" if program == "flock" => false,
        "-n" => !matches!(program, "make" | "just"),
        "-m" if matches!(program, "uv" | "coverage") => false,
        _ => {
            matches!(
                option,
                "-C" | "-c"
                    | "-f"
                    | "-F"
                    | "-m"
                    | "-p"
                    | "-pl"
                    | "-R"
                    | "-H"
                    | "-x"
                    | "--git-dir"
                    | "--work-tree"
                    | "--prefix"
                    | "--workspace"
                    | "--filter"
                    | "--dir"
                    | "--cwd"
                    | "--cd"
                    | "--directory"
                    | "--file"
                    | "--env-file"
                    | "--manifest-path"
                    | "--project"
                    | "--project-name"
                    | "--package"
                    | "--repo"
                    | "--namespace"
                    | "--context"
                    | "--kubeconfig"
                    | "--profile"
                    | "--region"
                    | "--config"
                    | "--with"
                    | "--from"
                    | "--python"
                    | "--extra"
                    | "--group"
                    | "--tests"
                    | "--color"
                    | "--token"
                    | "--password"
            ) && !(option == "-x" && is_shell(program))
        }
    }
}

/// Options that no common program follows with a value.
#[rustfmt::skip]
pub(super) const SWITCHES: &[&str] = &[
    "--", "-q", "-v", "-y", "--quiet", "--verbose", "--yes", "--silent", "--frozen", "--locked", "--offline",
    "--recursive", "--parallel", "--if-present", "--force", "--debug", "--release", "--dry-run", "--bun", "--bare",
    "--isolated", "--all-extras", "--dev", "--workspaces", "--batch-mode", "--stacktrace", "--info", "--keep-going",
];

/// Whether this option stands alone, so that the word after it is not its value.
pub(super) fn is_switch(program: &str, option: &str) -> bool {
    let letters: &[&str] = match program {
        "make" | "gmake" | "just" => &["-s", "-k", "-n", "-B", "-j"],
        "npm" | "pnpm" | "yarn" => &["-s", "-r", "-w", "-g"],
        "mvn" | "mvnw" => &["-B", "-U", "-X", "-e", "-o", "-am"],
        "git" => &["-P"],
        "uv" | "coverage" => &["-m"],
        "systemctl" => &["--user"],
        _ => &[],
    };
    // A value that touches its option leaves no other to follow, as in `-j4` and `-DskipTests`.
    let has_value = option.contains('=')
        || option.ends_with(|c: char| c.is_ascii_digit())
        || option.len() > 3 && option.starts_with("-D");
    has_value || option.starts_with("--no-") || SWITCHES.contains(&option) || letters.contains(&option)
}

/// Whether the program runs a script that is given as a file, or as text.
pub(super) fn is_interpreter(program: &str) -> bool {
    is_shell(program)
        || is_python(program)
        || matches!(unversioned(program), "node" | "tsx" | "ts-node" | "ruby" | "perl" | "php" | "Rscript")
}

pub(super) fn is_python(program: &str) -> bool {
    matches!(unversioned(program), "python" | "pypy" | "py")
}

fn unversioned(program: &str) -> &str {
    program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

/// The words from the first on that is neither an option, nor the value of one, nor an assignment.
///
/// There are none if that word follows an unknown option, since it may then be a value such as a host.
pub(super) fn past_options<'a>(program: &str, mut words: &'a [String]) -> &'a [String] {
    while let Some((word, rest)) = words.split_first() {
        words = if takes_value(program, word) {
            rest.get(1..).unwrap_or_default()
        } else if word.starts_with('-')
            && !is_switch(program, word)
            && !is_interpreter(program)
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
