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
    "Where-Object", "ForEach-Object", "Sort-Object", "Out-String", "Out-Null", "Format-Table",
];

pub(super) const CHORES: &[&str] =
    &["mkdir", "rmdir", "rm", "cp", "mv", "ln", "touch", "chmod", "chown", "mktemp", "kill", "pkill", "killall"];

/// These fetch or set up the program that follows them.
pub(super) const LAUNCHERS: &[&str] = &["npx", "pnpx", "bunx", "uvx", "cross-env", "dotenv", "watch"];

#[rustfmt::skip]
pub(super) const LAUNCHING_SUBCOMMANDS: &[(&str, &str)] = &[
    ("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("pipx", "run"), ("conda", "run"), ("doppler", "run"),
    ("bundle", "exec"), ("npm", "exec"), ("pnpm", "exec"), ("pnpm", "dlx"), ("yarn", "exec"), ("yarn", "dlx"),
    ("bun", "x"), ("mise", "exec"), ("mise", "x"),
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
    "shellcheck", "pacman", "yum", "asdf",
];

/// Whether a name is that of a common program.
pub(super) fn is_known(program: &str) -> bool {
    !matches!(words_of(program), Words::None)
        || is_interpreter(program)
        || [SETUP, REMARKS, READERS, CHORES, LAUNCHERS, OTHERS].iter().any(|list| list.contains(&program))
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
        "-n" => !matches!(program, "make" | "just"),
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

/// Whether this option stands alone, so that the word after it is not its value.
pub(super) fn is_switch(program: &str, option: &str) -> bool {
    #[rustfmt::skip]
    const SWITCHES: &[&str] = &[
        "--", "-q", "-v", "-y", "--quiet", "--verbose", "--yes", "--silent", "--frozen", "--locked", "--offline",
        "--recursive", "--parallel", "--if-present", "--force", "--debug", "--release", "--dry-run", "--bun", "--bare",
        "--isolated", "--all-extras", "--dev", "--workspaces", "--batch-mode", "--stacktrace", "--info", "--keep-going",
    ];
    let letters: &[&str] = match program {
        "make" | "gmake" | "just" => &["-s", "-k", "-n", "-B", "-j"],
        "npm" | "pnpm" | "yarn" => &["-s", "-r", "-w", "-g"],
        "mvn" | "mvnw" => &["-B", "-U", "-X", "-e", "-o", "-am"],
        "git" => &["-P"],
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
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    is_shell(program)
        || matches!(unversioned, "python" | "node" | "tsx" | "ts-node" | "ruby" | "perl" | "php" | "Rscript")
}
