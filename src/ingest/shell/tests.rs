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
        ("npm run ghp_abcdefghijklmnopqrstuvwxyz", "npm run"),
    ] {
        assert_eq!(read(script).task.unwrap(), task, "{script}");
    }
    assert_eq!(read("Please fix the build").task, None);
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
    fn any_script_gives_a_bounded_command(
        script in r#"(<<-?|EOF|\$\(|\$\{|bash -c |git |sudo -u |case a in |\[\[ |@'|\*\*\* Begin Patch|apply_patch |[ \n'"`()\[\]}\\#&|;=<>$2é✓a-]){0,60}"#,
    ) {
        for command in [read(&script), Command::of_stored(&script)] {
            prop_assert!(command.text.unwrap().chars().count() <= MAX_COMMAND_CHARS);
            prop_assert!(command.programs.unwrap_or_default().lines().count() <= programs::MAX_PROGRAMS);
        }
    }
}
