use proptest::prelude::*;

use super::*;

const CWD: Option<&str> = Some("/home/ann/shop");

fn check(cases: &[(&str, &str)]) {
    let signed = cases.iter().map(|(text, expected)| (of_failure(text, CWD).unwrap_or_default(), *expected));
    let wrong: Vec<_> = signed.filter(|(found, expected)| found != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_missing_program_on_windows_is_named_near_the_start_of_its_line() {
    let signature = |name_bytes: usize| {
        let line = format!("{:-<name_bytes$} is not recognized as an internal or external command, or file", "x");
        of_failure(&format!("{line}\npackage a: import cycle not allowed"), CWD).unwrap()
    };
    assert!(signature(81).ends_with("- is not recognized as an internal or external command"));
    assert_eq!(signature(82), "package a: import cycle not allowed");
}

#[test]
fn a_summary_begins_a_line_or_overwrites_one() {
    let outputs = ["2 failing", "ok\r\n2 failing\r\n", "50%\r2 failing\n", "not 2 failing", "2 failing before"];
    assert_eq!(outputs.map(|output| of_passed(output, CWD).is_some()), [true, true, true, false, false]);
}

#[test]
fn the_cause_is_picked_from_the_output_of_common_tools() {
    check(&[
        ("Exit code 1\n# shop/cart\ncart/sum.go:12:3: undefined: total\nFAIL", "cart/sum.go: undefined: total"),
        ("Error: logged by a test\n--- FAIL: TestSum (0.02s)\nFAIL\tshop/cart\t0.4s", "--- FAIL: TestSum"),
        ("[lint] ERROR task failed\n[lint:go] a.go:3:1: x is unused (unused)\n1 issues:", "a.go: x is unused (unused)"),
        (
            "\x1b[31merror[E0308]\x1b[0m: mismatched types\nerror: could not compile `a`",
            "error[E0308]: mismatched types",
        ),
        ("test cart::sums ... FAILED\nerror: test failed, to rerun pass `--lib`", "test cart::sums ... FAILED"),
        (
            "E   assert 1 == 2\nFAILED tests/a.py::test_sum - assert 1 == 2\n1 failed in 0.1s",
            "FAILED tests/a.py::test_sum",
        ),
        ("Traceback (most recent call last):\n  x = d['a']\nKeyError: 'a'", "KeyError: 'a'"),
        ("FAIL src/a.test.js\n  ● cart › sums\nTests: 1 failed", "● cart › sums"),
        (" FAIL  src/a.test.ts > cart > sums\nAssertionError: no", "FAIL src/a.test.ts > cart > sums"),
        ("src/a.ts(3,7): error TS2304: Cannot find name 'x'.", "src/a.ts: error TS2304: Cannot find name 'x'"),
        ("/home/ann/shop/a.js\n  3:7  error  'x' is not defined  no-undef", "a.js: error 'x' is not defined no-undef"),
        ("a.py:1:8: F401 `os` imported but unused\nFound 1 error.", "a.py: F401 `os` imported but unused"),
        ("npm error Missing script: \"lnt\"\nnpm error A complete log is in x", "npm error Missing script: \"lnt\""),
        ("make: *** No rule to make target 'x'.  Stop.", "make: *** No rule to make target 'x'. Stop"),
        ("mise ERROR no task x found\nmise ERROR Run with --verbose", "mise ERROR no task x found"),
        (
            "error: could not apply 9d754fb... words\nCONFLICT (content): Merge conflict in a.go",
            "CONFLICT (content): Merge conflict in a.go",
        ),
        ("fatal: unable to read 9fceb02d0ae598e95dc970b7", "fatal: unable to read <id>"),
        ("lint\tpass\t1m\thttps://h/1\ntest\tfail\t7m7s\thttps://h/2", "test fail"),
        ("gh: Not Found (HTTP 404)\n{\n}", "gh: Not Found (HTTP 404)"),
        (
            "Exit code 1\ncurl: (7) Failed to connect to localhost port 8080",
            "curl: (7) Failed to connect to localhost port N",
        ),
    ]);
}

#[test]
fn a_tools_error_is_its_first_sentence_and_never_its_input() {
    check(&[
        (
            "<tool_use_error>String to replace not found in file.\nString: error: private</tool_use_error>",
            "String to replace not found in file",
        ),
        ("<tool_use_error>File does not exist. Did you mean a.rs?</tool_use_error>", "File does not exist"),
        (
            "File content (399.5KB) exceeds maximum allowed size (256KB). Use offset.",
            "File content (N) exceeds maximum allowed size (N)",
        ),
        (
            "<tool_use_error>InputValidationError: Task failed due to the following issue:\nThe parameter `a` is missing</tool_use_error>",
            "InputValidationError: The parameter `a` is missing",
        ),
        (
            "apply_patch verification failed: Failed to find expected lines in /home/ann/shop/a.rs:\nerror: private",
            "apply_patch verification failed: Failed to find expected lines in a.rs",
        ),
        (
            "apply_patch verification failed: Failed to find context 'private' in a.rs",
            "apply_patch verification failed: Failed to find",
        ),
        ("the ledger is locked", "the ledger is locked"),
    ]);
}

#[test]
fn output_that_names_no_cause_gives_none() {
    for text in [
        "",
        "Exit code 1",
        "Exit code 1\nFAIL",
        "Exit code 1\nA private line of a file",
        "Exit code 1\na.go:12:\treturn errors.New(\"failed to open\")\n\tpanic: no\n3af4a87 fix the error",
    ] {
        assert_eq!(of_failure(text, CWD), None, "{text}");
    }
}

#[test]
fn the_same_trouble_reads_the_same_everywhere() {
    for (signature, runs) in [
        (
            "command not found: jq",
            [("(eval):1: command not found: jq", "/a"), ("/bin/bash: line 3: jq: command not found", "/b")],
        ),
        ("command not found: jq", [("sh: 1: jq: not found", "/a"), ("zsh: command not found: jq", "/b")]),
        (
            "error: cannot open src/a.rs",
            [
                ("error: cannot open /Users/bo/my shop/src/a.rs", "/Users/bo/my shop/.worktrees/2"),
                (r"error: cannot open C:\Users\Cy Lee\shop\src\a.rs", r"C:\Users\Cy Lee\shop"),
            ],
        ),
        (
            "error: <user> may not write …/a.rs or ~/.npmrc",
            [
                ("error: ann may not write /home/ann/x/a.rs or /home/ann/.npmrc", "/srv/a"),
                ("error: bob may not write /Users/bob/y/z/a.rs or ~/.npmrc", "/Users/bob"),
            ],
        ),
        (
            "error: <tmp>/a.db is locked after N, token=***",
            [
                ("error: /tmp/.tmpX1/a.db is locked after 1.5s, token=abc", "/a"),
                ("error: /var/folders/xk/q1/T/b/a.db is locked after 300ms, token=xyz", "/b"),
            ],
        ),
    ] {
        for (text, cwd) in runs {
            assert_eq!(of_failure(text, Some(cwd)).unwrap(), signature);
        }
    }
}

#[test]
fn a_command_that_exited_well_is_signed_only_if_a_summary_says_that_it_failed() {
    for (text, signature) in [
        ("--- FAIL: TestSum (0.1s)\nFAIL\n", Some("--- FAIL: TestSum")),
        ("ok  \tshop/a\t1s\nFAIL\n[test] ERROR task failed", Some("task test failed")),
        ("==== 2 failed, 3 passed in 0.12s ====", Some("N failed, N passed in N")),
        ("\x1b[1mTests:\x1b[0m       1 failed, 2 total", Some("Tests: N failed, N total")),
        ("test result: ok. 3 passed; 0 failed", None),
        ("error: logged by a test\nok  \tshop/a\t1s\n0 issues.", None),
        ("+\tt.Log(\"--- FAIL: x\")\n3af4a87 FAIL less often", None),
    ] {
        assert_eq!(of_passed(text, CWD).as_deref(), signature, "{text}");
    }
}

#[test]
fn a_quoted_command_keeps_only_its_name_whether_it_is_fresh_or_stored() {
    for (error, kept) in [
        (
            "subprocess.CalledProcessError: Command '['deploy', '--to', 'swordfish']' returned non-zero exit status 1",
            "subprocess.CalledProcessError: Command 'deploy ***' returned non-zero exit status 1",
        ),
        (
            "Error: Command '('git', 'commit', '-m', \"it's done\")' timed out after a while",
            "Error: Command 'git commit ***' timed out after a while",
        ),
        ("Error: Command 'X=swordfish make' died with SIGKILL", "Error: Command 'make ***' died with SIGKILL"),
        ("Error: Command '['deploy', 'swordf…", "Error: Command 'deploy ***"),
        ("Error: Command failed: git commit -m fix it", "Error: Command failed: git commit ***"),
        (
            "Error: Command failed with exit code 1: deploy swordfish",
            "Error: Command failed with exit code 1: deploy ***",
        ),
        (
            "exec_command failed for `/bin/zsh -lc 'claude -p \"fix `it` now\"'`: CreateProcess failed",
            "exec_command failed for `claude ***`: CreateProcess failed",
        ),
        (
            r#"exec_command failed for `rm -r a`: CreateProcess { message: "Rejected(\"`rm -r swordf…"#,
            r#"exec_command failed for `rm ***`: CreateProcess { message: "Rejected(\"`rm ***"#,
        ),
        ("Error: Command failed: npm run build", "Error: Command failed: npm run build"),
        ("Error: Command failed: exit status 1", "Error: Command failed: exit status 1"),
        ("Error: Command 'jq' not found, did you mean 'yq'", "Error: Command 'jq' not found, did you mean 'yq'"),
    ] {
        assert_eq!(of_failure(error, CWD).unwrap(), kept);
        assert_eq!([error, kept].map(|text| of_stored(text).unwrap()), [kept, kept]);
        assert_eq!([error, kept].map(stored_error), [kept, kept]);
    }
}

#[test]
fn an_error_of_many_lines_loses_its_arguments_and_keeps_its_cause() {
    for (error, kept) in [
        (
            "Error: Command failed: git commit -m \"Fix it\n\nIt was broken\"\nnothing to commit",
            "Error: Command failed: git commit ***\nnothing to commit",
        ),
        (
            "  spawnargs: [\n    '--to', 'sword]fish'\n  ],\n  cmd: 'deploy swordfish',\n  code: 'ENOENT'",
            "  spawnargs: [***],\n  cmd: 'deploy ***',\n  code: 'ENOENT'",
        ),
        ("    subprocess.run([\"deploy\", \"swordfish\"], check=True)", "    subprocess.run([***], check=True)"),
        ("…to', 'swordfish']' returned non-zero exit status 1.", "…***' returned non-zero exit status 1."),
        ("TOKEN=abc was refused, mode=strict", "TOKEN=*** was refused, mode=strict"),
    ] {
        assert_eq!([error, kept].map(stored_error), [kept, kept]);
    }
}

proptest! {
    #![proptest_config(crate::base::seeded())]
    #[test]
    fn any_output_gives_one_short_line_without_the_home(
        text in r"(error: |<tool_use_error>|--- FAIL: | /home/ann/| C:\\Users\\ann\\| /tmp/|a\.go:1:2: |\x1b\[1m|\{|[ \n\r\t'é✓/.:1]){0,80}",
    ) {
        for signature in of_failure(&text, CWD).into_iter().chain(of_passed(&text, CWD)) {
            prop_assert!(signature.chars().count() <= 160 && !signature.contains(char::is_control));
            prop_assert!(!signature.contains("ann"), "{signature}");
        }
    }
}
