//! Tells which commands may be proposed for a permission rule.
//!
//! They come from closed lists. A list of what pushes, deletes, deploys or runs any code would always miss something.

/// These only read, and clients run them unasked.
const NEED_NO_RULE: &str = "cd, ls, cat, grep, rg, wc, echo, pwd, sleep, which, jq, sort, diff, head, tail, true, \
    git status, git diff, git log, git show";

/// These start another program, which must be safe itself.
const WRAPPERS: &str =
    "uv run, poetry run, pipenv run, pdm run, python -m, python3 -m, npx, bunx, pnpm exec, bundle exec";

/// These test, check, format or build a project, or look something up.
const CHECKS: &str = "pytest, unittest, ruff, ruff check, ruff format, mypy, pyright, black, flake8, pylint, \
    eslint, prettier, tsc, vitest, vitest run, jest, biome check, biome lint, playwright test, deno test, deno lint, \
    bun test, node --test, rspec, rubocop, phpunit, phpstan, shellcheck, gofmt, golangci-lint, golangci-lint run, \
    go test, go build, go vet, go fmt, cargo test, cargo check, cargo build, cargo clippy, cargo fmt, cargo doc, \
    cargo nextest, cargo nextest run, dotnet test, dotnet build, swift test, swift build, mix test, mix compile, ctest, \
    flutter test, flutter analyze, git add, gh pr view, gh pr list, gh pr checks, gh pr diff, gh issue view, \
    gh issue list, gh run view, gh run list";

/// These run a task that the project has named.
const TASK_RUNNERS: &str = "npm run, npm, pnpm run, pnpm, yarn run, yarn, bun run, mise run, mise, make, just, task, \
    rake, gradle, ./gradlew, mvn, ./mvnw, composer";

/// Each word of a task's name must be one of these, and the first one of those before the semicolon.
const TASK_WORDS: &str = "test, tests, lint, fmt, format, check, typecheck, build, compile, vet, clippy; \
    unit, integration, e2e, ci, all, types, type, fix, fast, quick, coverage, race, python, js, ts, go, rust, md, docs";

fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ';']).map(str::trim)
}

/// What follows the first entry of the list that the words begin with.
fn after<'a>(list: &str, words: &'a str) -> Option<&'a str> {
    entries(list).find_map(|entry| words.strip_prefix(entry)?.strip_prefix(' '))
}

pub(super) fn needs_no_rule(typed: &str) -> bool {
    entries(NEED_NO_RULE).any(|entry| entry == typed) || after(NEED_NO_RULE, typed).is_some()
}

/// `typed` is a line of `typed_programs`. One that leaves something out is on no list.
pub(super) fn is_safe_to_allow(typed: &str) -> bool {
    let is_switch = |word: &&str| word.starts_with(['-', '+']) && !["-m", "--test"].contains(word);
    let plain = typed.split(' ').filter(|word| !is_switch(word)).collect::<Vec<_>>().join(" ");
    let mut words = plain.as_str();
    while let Some(inner) = after(WRAPPERS, words) {
        words = inner;
    }
    let is_safe_task = |task: &str| {
        let mut parts = task.split([':', '-', '_']);
        let leading = TASK_WORDS.split(';').next().unwrap_or_default();
        parts.next().is_some_and(|first| entries(leading).any(|word| word == first))
            && parts.all(|part| entries(TASK_WORDS).any(|word| word == part))
    };
    entries(CHECKS).any(|check| check == words) || after(TASK_RUNNERS, words).is_some_and(is_safe_task)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_checks_and_builds_are_safe_to_allow() {
        let safe = "uv run pytest, uv run --no-sync python -m pytest, cargo +nightly fmt, mise run test:ci, npm test";
        assert_eq!(entries(safe).find(|typed| !is_safe_to_allow(typed)), None);
        let others = "git push, rm, python3, uv run, uv run python, make, make deploy, npm run build:deploy, \
            make test clean, npx, npx wrangler, gh api, git -C … add, … cargo test, cargo run, sudo make test, npm run ci";
        assert_eq!(entries(others).find(|typed| is_safe_to_allow(typed)), None);
    }
}
