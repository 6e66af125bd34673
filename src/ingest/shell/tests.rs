use proptest::prelude::*;

use super::*;

fn read(script: &str) -> Command {
    Command::of(Some(script))
}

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
        ("for f in a b; do case $f in a|b) make > log;; *) ls;; esac; done", "make\nls"),
        ("x=(one two); f() { go vet; }; [[ $x =~ (a|b) ]] && git push", "go vet\ngit push"),
        ("fnm exec -- pnpm test && uv run pytest", "pnpm test\npytest"),
        ("tool=bin/watcher; \"$tool\" private; $other private", "watcher\n$other"),
        ("check() { go vet; }; check private", "go vet"),
    ] {
        assert_eq!(read(script).programs.unwrap(), programs, "{script}");
    }
}

#[test]
fn a_task_is_named_as_a_person_would() {
    for (script, task) in [
        ("cd /home/ann/shop && CI=1 timeout -s KILL 60 mise run test:ci 2>&1 | tail -20", "mise run test:ci"),
        ("mise run fmt && mise run lint; mise run lint", "mise run fmt && mise run lint"),
        ("time go test -run TestA ./... | grep FAIL", "go test"),
        ("gh -R o/r pr view 12 --json body | python3 -c 'print(1)'", "gh pr view"),
        ("gh api repos/o/r/pulls", "gh api"),
        ("git -C x checkout private-branch && git stash pop", "git checkout && git stash pop"),
        ("git commit -m \"$(date) private words\"", "git commit"),
        ("sudo -u ann npx -y jest@29 private.test.js", "jest"),
        ("uv run --with x python -m pytest tests/a.py", "pytest"),
        ("mise exec go@1 -- go mod tidy", "go mod tidy"),
        ("pnpm --filter web run build && npm install left-pad", "pnpm run build && npm install"),
        ("make -j 4 -C x V=1 lint test", "make lint test"),
        ("docker compose -f a.yml up -d db", "docker compose up"),
        ("bash -x /home/ann/bin/check.sh now; ./check.sh", "check.sh"),
        ("python3 /home/ann/report.py private", "python3 report.py"),
        ("bash -lc 'cd x && cargo +nightly test private'", "cargo test"),
        ("claude -p private", "claude"),
        ("mkdir -p out && go build", "go build"),
        ("ls && rm -r out", "rm"),
        ("cd x; echo ---; cat $(ls) | grep a", "cat"),
        ("n=$(gh pr list); echo $n", "gh pr list"),
        ("docker --host build-7 ps", "docker"),
        ("git --no-pager log && tmux -L private kill-server", "git log && tmux"),
        ("sudo -h private uv run --index private pytest", "uv run"),
        ("gh co private-branch", "gh co"),
        ("node --inspect private.example.com", "node"),
        ("echo ${quote(private)}", "echo"),
        ("make the tests pass", "make"),
        ("go to the private folder", "go"),
        ("npm run ghp_abcdefghijklmnopqrstuvwxyz", "npm run"),
    ] {
        assert_eq!(read(script).task.unwrap(), task, "{script}");
    }
    assert_eq!(read("Please fix the build").task, None);
}

fn check(field: fn(Command) -> Option<String>, cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(script, expected)| (script, expected, field(read(script)).unwrap_or_default()));
    let wrong: Vec<_> = found.filter(|(_, expected, found)| expected != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_substitution_is_the_task_unless_it_only_supplies_a_word() {
    check(
        |command| command.task,
        &[
            ("rg x $(go env GOPATH)", "rg"),
            ("wc -l $(git ls-files) | sort", "wc"),
            ("for f in $(git diff --name-only); do cat $f; done", "cat"),
            ("root=$(go env GOPATH) && dir=\"$root/pkg\" && grep -r x \"$dir\"", "grep"),
            ("n=$(basename $d); ls $d", "ls"),
            ("cd \"$(git rev-parse --show-toplevel)\" && make", "make"),
            ("echo $(go env GOPATH)", "go env"),
            ("out=$(cargo test); echo \"$out\" | tail; git status", "cargo test && git status"),
            ("out=$(cargo test); mv a b; jq -n --arg a \"$out\"", "cargo test"),
            ("id=$(gh run list); gh run watch $id", "gh run watch"),
            ("until [[ \"$(gh pr checks | wc -l)\" = 0 ]]; do sleep 5; done", "gh pr checks"),
            ("diff <(cargo tree) old", "cargo tree"),
        ],
    );
}

#[test]
fn a_program_in_a_variable_is_named_by_its_value_or_else_by_the_variable() {
    check(
        |command| command.task,
        &[
            ("result=$(\"$tool\" watch); echo \"$result\"", "$tool"),
            ("tool=/home/ann/bin/watcher\nresult=$(\"$tool\" watch); echo \"$result\" | jq .", "watcher"),
            ("export PY=python3 S=\"$HOME/report.py\"; $PY \"${S}\"", "python3 report.py"),
            ("run='go test -race'; $run ./...", "go test"),
            ("${CARGO:-cargo} build", "cargo build"),
            ("tool=bin/a; tool=swordfish; $tool", "$tool"),
            ("tool='make the private thing'; $tool", "$tool"),
            ("\"$(go env GOPATH)/bin/lint\" private", "lint"),
            ("\"$@\"; echo done", ""),
        ],
    );
}

#[test]
fn a_launcher_is_named_by_what_it_launches() {
    #[rustfmt::skip]
    let launchers = [
        "fnm exec --", "fnm exec --using=22", "fnm exec --using 22 --", "nvm exec 22", "nvm exec v22.1", "nvm exec --lts",
        "nvm use 22 &&", "eval \"$(fnm env)\" && fnm use 22 &&", "volta run --node 22", "asdf exec", "mise exec --",
        "mise x node@22 pnpm --", "direnv exec .", "direnv exec /home/ann/shop", "nix develop -c",
        "nix develop .#ci --command", "nix shell nixpkgs#pnpm -c", "rustup run stable", "rustup run 1.91.0", "dotenv --",
        "dotenv -e .env.test --", "dotenvx run -f .env --", "op run --", "op run --account private --",
        "doppler run -p private --", "aws-vault exec private --", "conda run -n private", "devbox run", "corepack",
        "rvm 3.3 do", "flock -n /tmp/private", "flock -w 5 /tmp/private", "uv tool run",
        "timeout 9 mise x -- env A=1 op run --",
    ];
    for launcher in launchers {
        assert_eq!(read(&format!("{launcher} pnpm test")).task.unwrap(), "pnpm test", "{launcher}");
    }
    check(
        |command| command.task,
        &[
            ("npx -y jest -- private", "jest"),
            ("uv run -m pytest private", "pytest"),
            ("coverage run -m pytest private", "pytest"),
            ("python3 -u -m pytest private", "pytest"),
            ("python3 report.py -m private", "python3 report.py"),
            ("mise x -- bash -c 'cd a && go test'", "go test"),
            ("mise x node@22 -c 'npm test'", "npm test"),
            ("nix-shell -p go --run 'go vet'", "go vet"),
            ("fnm install 22", "fnm install"),
            ("nix develop", "nix develop"),
        ],
    );
}

#[test]
fn a_question_a_wait_and_a_function_are_not_mistaken_for_work() {
    check(
        |command| command.task,
        &[
            ("pytest --version", "pytest --version"),
            ("cargo test --help | head", "cargo --help"),
            ("gh --version && gh auth status", "gh auth status"),
            ("npm test -- --help", "npm test"),
            ("go run ./cmd/till --help", "go run"),
            ("bash -n check.sh", "bash -n"),
            ("cat a.json | python3 -m json.tool", "cat"),
            ("sleep 60; tail log", "sleep"),
            ("sleep 1; tail log", "tail"),
            ("while kill -0 12; do sleep 2; done; tail log", "sleep"),
            ("sleep 60; gh run view 1", "gh run view"),
            ("check() { go vet; }; check a", "go vet"),
        ],
    );
}

#[test]
fn a_typed_part_is_how_the_part_began() {
    check(
        |command| command.typed_programs,
        &[
            ("uv run pytest tests/private.py -k private", "uv run pytest"),
            ("python3 -m pytest -q", "python3 -m pytest"),
            ("cd /home/private && git commit -m private 2>&1 | tail -5", "cd\ngit commit\ntail"),
            ("npm run -s lint -- private", "npm run -s lint"),
            ("time fnm exec -- pnpm test", "time fnm exec -- pnpm test"),
            (
                "npx -y jest; git --no-pager log; cargo +nightly fmt",
                "npx -y jest\ngit --no-pager log\ncargo +nightly fmt",
            ),
            ("./gradlew test", "./gradlew test"),
            ("if [ -f a ]; then rg x $(go env GOPATH); fi", "[\ngo env\nrg"),
            ("bash -c 'git push'", "bash"),
            ("python3 private.py; ssh private ls", "python3\nssh"),
            ("A=1", ""),
        ],
    );
}

#[test]
fn a_typed_part_marks_where_it_leaves_something_out() {
    check(
        |command| command.typed_programs,
        &[
            ("timeout 60 cargo test", "timeout … cargo test"),
            ("TOKEN=private npm test", "… npm test"),
            ("git -C /home/private status", "git -C … status"),
            ("git 2>/dev/null status", "git … status"),
            ("npm run \"lint\"", "npm run … lint"),
            ("uv run --with private pytest", "uv run … pytest"),
            ("mise x jq -- jq .", "mise x … -- jq"),
            ("/home/private/bin/cargo test", "… cargo test"),
            ("run='go test'; $run", "… go test"),
            ("./private.sh; bin/private; private.example.com; $private", "…"),
            ("uv run private.py", "uv run …"),
            ("uv run --index private pytest", "uv run …"),
            ("docker --host private ps", "docker …"),
            ("make private/a.o", "make …"),
            ("npm run $private", "npm run …"),
            ("npm run ghp_abcdefghijklmnopqrstuvwxyz", "npm run …"),
            ("Please fix private things", "…"),
        ],
    );
}

#[test]
fn an_exit_code_is_an_answer_only_if_a_program_keeps_it_for_that() {
    for (script, code) in [
        ("git push && sleep 30 && gh pr checks 12", Some(8)),
        ("mise exec -- gh pr checks; gh pr view", Some(8)),
        ("cd infra && terraform plan -detailed-exitcode", Some(2)),
        ("terraform init && terraform plan -detailed-exitcode", None),
        ("terraform plan", None),
        ("echo gh pr checks", None),
        ("grep x f", None),
    ] {
        assert_eq!(read(script).exit.answer, code, "{script}");
    }
}

/// Ways to give a program a file's content. `@@` stands for it.
const BODIES: &[&str] = &[
    "cat > f <<EOF\n@@\nEOF",
    "cat <<'---' > f\n@@\n---",
    "cat <<!\n@@\n!",
    "cat << 'END OF'\n@@\nEND OF",
    "cat <<\\1\n@@\n1",
    "cat <<E\"O\"F\n@@\nEOF",
    "cat <<''\n@@\n",
    "cat <<-EOF\n\t@@\n\tEOF",
    "cat <<EOF\r\n@@\r\nEOF\r",
    "cat <<EOF\n  EOF\nEOF2\nEOF \n@@\nEOF",
    "cat <<EOF\na\\\nEOF\n@@\nEOF",
    "cat <<A 3<<B | wc\n@@\nA\n@@\nB",
    "cat <<EOF \\\n  > f\n@@\nEOF",
    "git commit -m \"$(cat <<'EOF'\n@@\nEOF\n)\"",
    "git commit -m \"$(cat <<'EOF'\n@@\nEOF)\"",
    "x=$(cat <<EOF)\n@@\nEOF",
    "x=`cat <<EOF\n@@\nEOF\n`",
    "(cat <<EOF\n@@\nEOF\n)",
    "@'\n@@\n'@ | Set-Content f",
    "$text = @\"\n@@\n\"@",
    "cd x && apply_patch '*** Begin Patch\n+@@\n*** End Patch'",
    "apply_patch *** Begin Patch\n+@@\n*** End Patch",
    "printf \"*** Begin Patch\\n+@@\\n*** End Patch\\n\" | apply_patch",
];

/// Commands in which `<<` opens no heredoc.
const LOOKALIKES: &[&str] = &[
    "grep \"a << b\" f",
    "grep '<<EOF' f",
    "echo $((1<<n))",
    "((x = (1 + 2) << n))",
    "echo ${a[1<<n]} $[1<<n]",
    "a[1<<n]=x",
    "wc <<< EOF",
    "echo \\<\\<EOF",
    "ls # cat <<EOF\nls",
    "python3 -c 'x = 1 << n\nprint(x)'",
    "grep '*** Begin Patch' f",
    "curl -d @'a file' h",
];

fn single_quoted(script: &str) -> String {
    format!("'{}'", script.replace('\'', r"'\''"))
}

#[test]
fn a_body_goes_and_the_rest_stays() {
    for (script, kept) in [
        (
            "git commit -m \"$(cat <<'EOF'\nprivate\nEOF\n)\" && git push",
            "git commit -m \"$(cat <<'EOF'\n)\" && git push",
        ),
        ("cat <<EOF > f\nprivate\nEOF\n", "cat <<EOF > f"),
        ("cat <<EOF private words", "cat <<EOF"),
        ("echo \"$(cat <<'!' private words", "echo \"$(cat <<'!'"),
        ("ssh h \"cat <<EOF\nprivate\nEOF\nls\"; pwd", "ssh h 'cat <<EOF\nls'; pwd"),
        ("bash -c 'cat <<EOF\nit's\nprivate\nEOF'\nls", "bash -c 'cat <<EOF'\nls"),
        ("cd x && apply_patch 'private' && ls", "cd x && apply_patch '…' && ls"),
        ("tee f <<< 'private\nlines' && ls", "tee f <<< '…' && ls"),
        ("@' private '@ | Set-Content f", "@'…'@ | Set-Content f"),
        ("grep \"a << b\" f && git push", "grep \"a << b\" f && git push"),
    ] {
        assert_eq!(read(script).text.unwrap(), kept);
    }
}

#[test]
fn a_stored_command_loses_only_the_bodies_that_it_still_has() {
    for (stored, kept) in [
        ("cat <<EOF > f\ngit push", "cat <<EOF > f\ngit push"),
        ("cat <<EOF > f", "cat <<EOF > f"),
        ("git commit -m \"$(cat <<'EOF'\n)\" && git pu…", "git commit -m \"$(cat <<'EOF'\n)\" && git pu…"),
        ("cat <<EOF\nprivate\nEOF\ngit push", "cat <<EOF\ngit push"),
        ("cat <<EOF\nprivate wo…", "cat <<EOF"),
        ("cat <<'---'\nprivate\n---\ngit push", "cat <<'---'\ngit push"),
        ("cat <<! private", "cat <<!"),
    ] {
        assert_eq!(Command::of_stored(stored).text.unwrap(), kept);
    }
}

/// Each script has this shape, whether it is read afresh, was stored whole, or was stored as its shape.
fn check_shapes(cases: &[(&str, &str)]) {
    let shapes = |script, shape| [read(script), Command::of_stored(script), Command::of_stored(shape)];
    let found = cases.iter().flat_map(|&(script, shape)| shapes(script, shape).map(|found| (found, script, shape)));
    let wrong: Vec<_> = found.filter(|(found, _, shape)| found.text.as_deref() != Some(shape)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_sentence_goes_however_it_is_quoted() {
    check_shapes(&[
        ("claude -p \"fix the login bug\" --model opus", "claude -p '…' --model opus"),
        ("codex exec 'make login work'", "codex exec '…'"),
        ("claude -p 'cargo test --all fails'", "claude -p '…'"),
        ("claude -p '/review all of src/a.rs'", "claude -p '…'"),
        ("git commit -m 'fix typo in README.md' src/a.rs", "git commit -m '…' src/a.rs"),
        ("git commit -am\"fix the login\"", "git commit -am'…'"),
        ("gh pr create --title='Fix the login' \"--body=It was broken\"", "gh pr create --title='…' --body='…'"),
        ("notify $'one\\ntwo\\nthree' fix\\ the\\ login", "notify '…' '…'"),
        ("notify 'find the bug -v' 'src/a.rs is broken now'", "notify '…' '…'"),
        ("notify \"$(echo fix login bug)\"", "notify \"$(echo '…')\""),
        ("printf 'one\\ntwo\\nthree' | claude", "printf '…' | claude"),
        ("claude <<< 'fix login bug'", "claude <<< '…'"),
        ("python3 -c 'import os; print(1)' | jq '.a | .b | .c'", "python3 -c '…' | jq '…'"),
        ("sed -i 's/old words/some new ones/' a.md", "sed -i '…' a.md"),
        ("curl 'https://h/find?q=fix+login+bug'", "curl '…'"),
        (
            "Write-Host \"all tests pass\"; Set-Content a -Value 'a new text'",
            "Write-Host '…'; Set-Content a -Value '…'",
        ),
        ("claude -p 修复登录错误; notify 'ログインを直して'", "claude -p '…'; notify '…'"),
        ("case $a in 'some long words') ls;; esac", "case $a in '…') ls;; esac"),
        ("for a in 'repair login form'; do ls; done", "for a in '…'; do ls; done"),
        ("\"repair login form\" | Out-File a; find 'the login bug'", "'…' | Out-File a; find '…'"),
        ("notify \"Done`nadds login form\"", "notify '…'"),
        ("rg 'git push --tags|cargo publish' src", "rg '…' src"),
        ("# why we do this\nls # and this\npwd", "ls\npwd"),
    ]);
}

#[test]
fn a_sentence_without_quotes_or_without_its_end_goes_too() {
    check_shapes(&[
        ("echo a few words here > f", "echo '…' > f"),
        ("echo use --force next time", "echo '…'"),
        ("claude -p fix login bug --verbose", "claude -p '…' --verbose"),
        ("ssh h codex exec repair login form", "ssh h codex exec '…'"),
        ("git commit -m fix login bug", "git commit -m '…'"),
        ("git stash save work in progress", "git stash save '…'"),
        ("notify nightly build went badly", "notify '…'"),
        ("make the tests pass", "make '…'"),
        ("find the bug in login", "find '…'"),
        ("ls\nFixes login bug\n- adds login form", "ls\n'…'\n'…'"),
        ("git commit -m 'don't break login now'", "git commit -m '…'"),
        ("git commit -m \"fi…", "git commit -m '…'"),
        ("notify 'fix th", "notify '…'"),
        ("echo fix th…", "echo '…'"),
    ]);
}

#[test]
fn a_script_in_a_string_keeps_its_own_shape() {
    check_shapes(&[
        ("bash -c 'cd a && git commit -m \"fix the bug\"'", "bash -c \"cd a && git commit -m '…'\""),
        ("ssh -p 22 h 'X=abc deploy --now; echo it went well'", "ssh -p 22 h \"X=*** deploy --now; echo '…'\""),
        ("ssh h claude -p 'repair login form'", "ssh h claude -p '…'"),
        ("docker exec web sh -c 'deploy --to eu # the usual way'", "docker exec web sh -c 'deploy --to eu'"),
        ("tmux send-keys -t a 'make the tests pass' Enter", "tmux send-keys -t a '…' Enter"),
    ]);
}

#[test]
fn names_paths_and_short_words_stay() {
    let kept = [
        "npm install react react-dom zod lodash && git push origin main",
        "for f in one two three four; do make lint test build; done",
        "git commit -m 'fix typo' && echo \"exit code: $?\" $a $b $c",
        "claude mcp add retrolog --scope user",
        "cat 'notes from last monday.txt' > \"out/My Big File\"",
        "convert '/home/ann/My Big Project/a b.png' \"$HOME/Library/Application Support/My App\"",
        "convert 'C:\\Program Files\\My Big App\\a.exe' docs/设计文档说明书.md",
        "watch -n 5 'kubectl get pods -A'",
        "ls | xargs -I{} sh -c 'wc -l {} && rm {}'",
        "hyperfine 'npm run build' && again 'cargo test --all --locked'",
        "trap 'rm -rf out tmp' EXIT",
    ];
    check_shapes(&kept.map(|script| (script, script)));
}

#[test]
fn an_assigned_value_goes_unless_it_is_evidently_harmless() {
    check_shapes(&[
        ("X=swordfish RUST_LOG=swordfish run", "X=*** RUST_LOG=*** run"),
        ("export x='sword fish' Y=\"$A-swordfish\"", "export x=*** Y=***"),
        ("env X=swordfish make Y=swordfish", "env X=*** make Y=***"),
        (
            "docker run -e \"X=swordfish\" --env=Y=swordfish -eZ=swordfish",
            "docker run -e \"X=***\" --env=Y=*** -eZ=***",
        ),
        ("mvn -Ddb.x=swordfish", "mvn -Ddb.x=***"),
        ("X=(sword fish) Y=$(echo swordfish) Z=${A:-swordfish}", "X=*** Y=*** Z=***"),
        ("X=db.corp.example URL=https://h/a Y='$wordfish'", "X=*** URL=*** Y=***"),
        ("echo 'export X=swordfish' >> .env", "echo 'export X=***' >> .env"),
        ("sed -i 's/X=.*/X=swordfish/' .env", "sed -i 's/X=.*/X=***/' .env"),
        ("$env:X = 'swordfish'; $env:Y='swordfish'; setx Z swordfish", "$env:X = ***; $env:Y=***; setx Z ***"),
        ("curl -H 'Authorization: Bearer swordfish' h", "curl -H 'Authorization: Bearer ***' h"),
    ]);
    let kept = [
        "RUST_LOG=debug CI=true TOKEN=$GH_TOKEN NODE_ENV=test GOOS=linux LC_ALL=C make N=4 T=30s",
        "RUST_LOG=shop=trace,info PATH=\"$HOME/bin:$PATH\" OUT=a.json D='/home/ann/My Big Project' X= run",
        "n=$(git log --format=short | wc -l) GOFLAGS=-mod=mod go test -run=TestSum",
    ];
    check_shapes(&kept.map(|script| (script, script)));
}

#[test]
fn a_list_of_words_keeps_each_word_whole() {
    for (words, shape, programs) in [
        (&["/bin/zsh", "-lc", "git push; ls"][..], "git push; ls", "git push\nls"),
        (&["notify", "login; rm works now"], "notify '…'", "notify"),
        (&["python3", "-c", "import os\nprint(1)"], "python3 -c '…'", "python3"),
    ] {
        let command = read(&script_of(words));
        assert_eq!((command.text.unwrap().as_str(), command.programs.unwrap().as_str()), (shape, programs));
    }
}

#[test]
fn a_name_that_a_sentence_quotes_is_no_program() {
    let command = read("gh pr create --body \"Renames `private_name` as of $(date)\"");
    assert_eq!(command.programs.unwrap(), "date\ngh pr create");
}

#[test]
fn words_past_the_limit_of_a_command_go() {
    let command = read(&format!("rm {} X=swordfish && ls", "a1 ".repeat(100)));
    assert_eq!(command.text.unwrap(), format!("rm {}'…' && ls", "a1 ".repeat(62)));
}

#[test]
fn hostile_scripts_take_little_time_and_stack() {
    let started = std::time::Instant::now();
    for piece in [
        "(",
        "$(",
        "\"$(",
        "$((",
        "${",
        "a[",
        "a=(",
        "`\"",
        "<<a ",
        "<<a\n",
        "bash -c \"",
        "eval ",
        "sudo ",
        "npx ",
        "@' ",
        "case x in a) ",
        "'<<a\n' ",
        "'*** Begin Patch\n' > ",
    ] {
        assert!(read(&piece.repeat(20_000)).text.is_some());
    }
    assert!(started.elapsed().as_secs() < 60);
}

fn script() -> impl Strategy<Value = String> {
    let content = r#"(private(\$\(|<<X|; git rm|[ '"`()#é])?){1,4}(\nprivate){0,2}"#;
    let body = (prop::sample::select(BODIES), content).prop_map(|(form, content)| form.replace("@@", &content));
    let part = prop_oneof![body, prop::sample::select(LOOKALIKES).prop_map(String::from)];
    let wrapped = (part, 0..6).prop_map(|(part, wrapper)| match wrapper {
        0 => format!("bash -lc {}", single_quoted(&part)),
        1 => format!("ssh h {}", single_quoted(&part)),
        2 => format!("if true; then\n{part}\nfi"),
        _ => part,
    });
    prop::collection::vec(wrapped, 1..4).prop_map(|parts| parts.join("\n"))
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn no_body_survives_and_no_later_command_is_lost(script in script()) {
        let command = read(&format!("{script}\ngit push"));
        prop_assert!(!format!("{command:?}").contains("private"), "{command:?}");
        prop_assert!(command.text.unwrap().ends_with("\ngit push"));
        prop_assert!(command.programs.unwrap().ends_with("git push"));
        prop_assert!(command.task.is_some_and(|task| task.ends_with("git push") && !task.contains("git rm")));
    }

    #[test]
    fn no_body_survives_in_a_script_that_was_cut_short(script in script(), length in 0..200_usize) {
        let command = read(&script[..script.floor_char_boundary(length)]);
        prop_assert!(!format!("{command:?}").contains("priv"), "{command:?}");
    }

    #[test]
    fn no_sentence_survives_wherever_a_stored_command_was_cut(
        form in prop::sample::select(&["claude -p \"@@\"", "git commit -m '@@' && ls", "echo @@ | wc", "ls # @@", "x=\"@@\""][..]),
        shells in 0..3_usize,
        length in 0..80_usize,
    ) {
        let script = (0..shells).fold(form.replace("@@", "private private private"), |script, _| {
            format!("bash -c {}", single_quoted(&script))
        });
        let command = Command::of_stored(&crate::base::text::cap(&script, length));
        prop_assert!(!format!("{command:?}").contains("pri"), "{command:?}");
        prop_assert_eq!(&Command::of_stored(command.text.as_deref().unwrap()).text, &command.text);
    }

    #[test]
    fn any_script_gives_a_bounded_command(
        script in r#"(<<-?|EOF|\$\(|\$\{|bash -c |git |sudo -u |case a in |\[\[ |@'|\*\*\* Begin Patch|apply_patch |[ \n'"`()\[\]}\\#&|;=<>$2é✓a-]){0,60}"#,
    ) {
        for command in [read(&script), Command::of_stored(&script)] {
            prop_assert!(command.text.unwrap().chars().count() <= MAX_COMMAND_CHARS);
            prop_assert!(command.programs.unwrap_or_default().lines().count() <= programs::MAX_PROGRAMS);
            prop_assert!(!command.typed_programs.unwrap_or_default().contains(['/', '=', '$', '"', '\'', '\\']));
        }
    }
}

#[test]
fn a_command_is_only_started_if_all_its_work_goes_to_the_background() {
    for (script, expected) in [
        ("cargo test > log 2>&1 &", true),
        ("cd app && nohup npm run dev | tee log & disown; sleep 1; echo $!", true),
        ("make; ./serve &", false),
        ("./serve & sleep 1; curl localhost", false),
        ("make a & make b & wait", false),
        ("cargo test 2>&1", false),
    ] {
        assert_eq!(read(script).exit.is_of_a_start, expected, "{script}");
    }
}
