//! `audit instructions`: which files each client loads, what is dead in them, and what that cost.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::memory::git;
use crate::scratch::{Scratch, assert_has};

/// A project whose second commit moved one file and deleted two.
fn drifted() -> Scratch {
    let scratch = Scratch::new();
    git(&scratch, &["init", "-q"]);
    scratch.write("src/cart.ts", "export const total = (lines) => lines.length;\n");
    scratch.write("src/tax.ts", "export function addTax() {}\n");
    scratch.write("docs/style.md", "Be brief.\n");
    scratch.write(".lint.yaml", "rules: []\n");
    git(&scratch, &["add", "-A"]);
    git(&scratch, &["commit", "-qm", "Start"]);
    git(&scratch, &["mv", "src/cart.ts", "src/basket.ts"]);
    git(&scratch, &["rm", "-q", "src/tax.ts", "docs/style.md"]);
    git(&scratch, &["commit", "-qm", "Tidy"]);
    scratch
}

#[test]
fn every_clients_files_are_listed_and_a_project_reaches_nothing_outside_itself() {
    let scratch = Scratch::new();
    assert_has(scratch.run(&["audit", "instructions"]).expect(2).stderr, "has no CLAUDE.md");
    for (file, text) in [
        ("~/.claude/CLAUDE.md", "Mine: @~/style.md\n"),
        ("~/style.md", "Short.\n"),
        ("~/private.md", "`src/secret_plan.ts` @secret_import.md\n"),
        ("AGENTS.md", "@docs/a.md\n@~/private.md @../../private.md @docs/link.md\n"),
        ("docs/a.md", "@b.md and back to @../AGENTS.md\n"),
        ("docs/b.md", "One\nTwo\n"),
        ("api/CLAUDE.md", "Nested.\n"),
        ("tests/fixtures/CLAUDE.md", "Not ours.\n"),
        (".claude/rules/all.md", "Always.\n"),
        (".claude/rules/api.md", "---\npaths: [api/**]\n---\n"),
        (".claude/agents/qa.md", "Test.\n"),
        (".agents/skills/ship/SKILL.md", "Ship.\n"),
        (".cursor/rules/on.mdc", "---\nglobs: *.ts\nalwaysApply: true\n---\n"),
        (".cursor/rules/off.mdc", "Sometimes.\n"),
        (".github/copilot-instructions.md", "Hello.\n"),
    ] {
        scratch.write(file, text);
    }
    symlink("AGENTS.md", scratch.path("CLAUDE.md")).unwrap();
    for link in ["GEMINI.md", "docs/link.md"] {
        symlink(scratch.path("~/private.md"), scratch.path(link)).unwrap();
    }
    let audit = scratch.audit(&["instructions"]);
    assert_eq!((audit.status, &audit.json["findings"]), (0, &json!([])));
    assert_has(&audit.json["notes"], "GEMINI.md leads out of the project");
    assert_has(&audit.json["notes"], "imports @~/private.md, which lies outside the project");
    let rows = "select concat_ws(' ', client, regexp_replace(file, '.*/(shop|home)/', ''), is_always_loaded, bytes, lines) \
                from instruction_files union all select anchor from instruction_anchors where anchor like '%secret%' order by 1";
    let expected = [
        "claude .claude/CLAUDE.md true 18 1",
        "claude .claude/agents/qa.md false 6 1",
        "claude .claude/rules/all.md true 8 1",
        "claude .claude/rules/api.md false 24 3",
        "claude CLAUDE.md true 57 2",
        "claude api/CLAUDE.md false 8 1",
        "claude docs/a.md true 32 1",
        "claude docs/b.md true 8 2",
        "claude style.md true 7 1",
        "codex .agents/skills/ship/SKILL.md false 6 1",
        "codex AGENTS.md true 57 2",
        "copilot .github/copilot-instructions.md true 7 1",
        "copilot AGENTS.md true 57 2",
        "cursor .cursor/rules/off.mdc false 11 1",
        "cursor .cursor/rules/on.mdc true 38 4",
        "cursor AGENTS.md true 57 2",
    ];
    assert_eq!(scratch.query(rows), expected);
}

#[test]
fn dead_references_and_imports_come_with_their_proof() {
    let scratch = drifted();
    let text = "Totals are in `src/cart.ts`; call `addTax()`.\n\n@docs/style.md @docs/never.md @mine.md\n\n\
                Ask @ann, use @acme/ui and `@docs/quoted.md`, or write to a@b.md.\n";
    scratch.write("AGENTS.md", text);
    symlink("AGENTS.md", scratch.path("CLAUDE.md")).unwrap();
    scratch.write(".gitignore", "mine.md\n");
    scratch.write(".claude/agents/qa.md", "Read `src/tax.ts` and check `addTax()`.\n");
    scratch.write("api/AGENTS.md", "Read `tax.ts`.\n");
    let before = scratch.snapshot("~");
    let audit = scratch.audit(&["instructions"]);
    assert_eq!(audit.subjects("instructions/stale-anchor"), ["addTax()", "src/cart.ts", "src/tax.ts"]);
    let commit = git(&scratch, &["rev-parse", "--short=10", "HEAD"]);
    let moved = &audit.findings("instructions/stale-anchor")[2]["message"];
    assert_has(moved, &format!("`src/cart.ts` is stale: moved in {commit} on "));
    assert_has(moved, "; it is now src/basket.ts");
    assert_eq!(audit.subjects("instructions/broken-import"), ["@docs/never.md", "@docs/style.md"]);
    assert_has(&audit.findings("instructions/broken-import")[1]["message"], &format!("removed in {commit}"));
    assert_eq!(audit.check("instructions/misleads-agents")["status"], "n/a");
    let page = scratch.ok(&["audit", "instructions", "--format", "markdown"]);
    assert_eq!(page.matches(&format!("- **Commit {commit} of ")).count(), 1, "{page}");
    assert_eq!(scratch.snapshot("~"), before);

    fs::remove_file(scratch.path(".git/HEAD")).unwrap();
    assert_eq!(scratch.audit(&["instructions"]).check("instructions/stale-anchor")["status"], "n/a");
}

#[test]
fn the_lines_of_one_missing_file_are_one_finding() {
    let scratch = drifted();
    scratch.write("CLAUDE.md", "Rates are in `src/tax.ts:3-9`.\n\nSee `src/tax.ts` and `src/tax.ts:40`.\n");
    let audit = scratch.audit(&["instructions"]);
    let [finding] = &audit.findings("instructions/stale-anchor")[..] else { panic!("{}", audit.json) };
    assert_eq!((&finding["subject"], &finding["evidence"]["lines"]), (&json!("src/tax.ts:3-9"), &json!([1, 3])));
    assert_has(&finding["message"], "(named on 2 lines)");
}

#[test]
fn broken_imports_are_shown_together_and_a_quoted_one_is_an_example() {
    let scratch = drifted();
    scratch.write("CLAUDE.md", "@a.md\n\n@b.md\n\n@c.md\n\nWrite \"First read @d.md\" in a plan.\n");
    assert_eq!(scratch.audit(&["instructions"]).subjects("instructions/broken-import"), ["@a.md", "@b.md", "@c.md"]);
    let shown = scratch.run(&["audit", "instructions"]).stdout;
    assert_eq!(shown.matches("These imports load nothing").count(), 1, "{shown}");
    assert!(!shown.contains("@d.md"), "{shown}");
}

#[test]
fn a_broken_import_is_given_one_that_would_load() {
    let scratch = drifted();
    scratch.write("docs/Team guide.md", "Be kind.\n");
    scratch.write(".claude/lint.yaml", "strict: true\n");
    scratch.write(".claude/CLAUDE.md", "@docs/Team\\ guide.md\n\n@lint.yml\n");
    let audit = scratch.audit(&["instructions"]);
    let broken = audit.findings("instructions/broken-import");
    assert_eq!(broken[0]["evidence"]["successor"], "@../docs/Team\\ guide.md");
    assert_has(&broken[1]["message"], "it may mean @lint.yaml");

    scratch.write(".claude/CLAUDE.md", "@../docs/Team\\ guide.md\n\n@lint.yaml\n");
    assert!(scratch.audit(&["instructions"]).findings("instructions/broken-import").is_empty());
}

/// A session of calls that each fail. Every model call costs a tenth of a dollar.
fn write_failures(scratch: &Scratch, calls: &[(&str, Value, &str)]) {
    let mut parent = Value::Null;
    let mut write = |number: usize, role: &str, block: Value| {
        let id = format!("{role}-{number}");
        let message = json!({
            "id": format!("msg_{id}"), "role": role, "model": "claude-haiku-4-5", "content": [block],
            "usage": {"input_tokens": 100_000, "output_tokens": 0},
        });
        let line = json!({
            "type": role, "uuid": id, "parentUuid": parent, "sessionId": "s", "cwd": scratch.project, "message": message,
            "timestamp": format!("2036-12-18T10:{number:02}:{}Z", if role == "user" { "10" } else { "00" }),
        });
        scratch.append("~/.claude/projects/shop/s.jsonl", format!("{line}\n"));
        parent = id.into();
    };
    for (number, (tool, input, error)) in calls.iter().enumerate() {
        let id = format!("toolu_{number}");
        write(number, "assistant", json!({"type": "tool_use", "id": id, "name": tool, "input": input}));
        write(number, "user", json!({"type": "tool_result", "tool_use_id": id, "content": error, "is_error": true}));
    }
    write(calls.len(), "assistant", json!({"type": "text", "text": "Done."}));
}

#[test]
fn failed_calls_show_which_lines_mislead_and_what_they_cost() {
    let scratch = drifted();
    let text = "See `.lint.yml`, `src/tax.ts`, `notes.json`, `src/once.ts` and `src/basket.ts`.\n\n\
                ```sh\nnpm run verify\nmise run lint\nshipit deploy --fast\n```\n";
    scratch.write("CLAUDE.md", text);
    scratch.write("AGENTS.md", text);
    let read = |file: &str, error| ("Read", json!({"file_path": scratch.path(file)}), error);
    let run = |command: &str, error| ("Bash", json!({"command": command}), error);
    let twice = [
        read(".lint.yml", "File does not exist. Did you mean .lint.yaml?"),
        run("npm run verify", "Exit code 1\nnpm error Missing script: \"verify\""),
        run("cd api && shipit deploy --fast", "Exit code 1\nunknown flag: --fast"),
        // A namesake elsewhere, a file that is there, and a command that ran and found faults.
        read("other/notes.json", "File does not exist."),
        read("src/basket.ts", "File does not exist."),
        run("mise run lint", "Exit code 1\nsh: golangci-lint: command not found"),
    ];
    let once = [
        ("Grep", json!({"pattern": "x", "path": "src/tax.ts"}), "Path does not exist: /work/shop/src/tax.ts"),
        read("src/once.ts", "File does not exist."),
    ];
    write_failures(&scratch, &[&twice[..], &twice, &once].concat());
    // The commits carry the real clock, so the calls lie well after it.
    let audit = scratch.audit(&["instructions", "--now", "2036-12-21T09:00:00Z"]);
    let rule = "instructions/misleads-agents";
    assert_eq!(audit.subjects(rule), [".lint.yml", "npm run verify", "shipit deploy", "src/tax.ts"]);
    let first = audit.findings(rule)[0];
    assert_has(&first["message"], "failed 2 times in 1 session on `.lint.yml`, which CLAUDE.md names");
    assert_has(&first["message"], "it may mean .lint.yaml. The calls that read the errors cost $0.20");
    assert!((first["at_stake_usd"].as_f64().unwrap() - 0.2).abs() < 1e-9, "{first}");
    assert_eq!(first["at_stake_s"], 100.0);
    assert_has(&first["fix"], "Change the line to `.lint.yaml`");
}

#[test]
fn failures_are_held_only_against_a_file_that_their_client_loads() {
    let scratch = drifted();
    scratch.write("GEMINI.md", "Run `npm run verify`.\n\n```sh\nnpm run verify\n```\n");
    let call = ("Bash", json!({"command": "npm run verify"}), "Exit code 1\nnpm error Missing script: \"verify\"");
    write_failures(&scratch, &[call.clone(), call]);
    let audit = || scratch.audit(&["instructions", "--now", "2036-12-21T09:00:00Z"]);
    let rule = "instructions/misleads-agents";
    assert_eq!(audit().check(rule)["status"], "pass");
    std::os::unix::fs::symlink("GEMINI.md", scratch.path("CLAUDE.md")).unwrap();
    assert_eq!(audit().subjects(rule), ["npm run verify"]);
}

#[test]
fn a_shallow_clone_is_named_as_the_reason_that_nothing_could_be_proved() {
    let scratch = drifted();
    scratch.write("CLAUDE.md", "Totals are in `src/cart.ts`.\n");
    scratch.write(".git/shallow", git(&scratch, &["rev-parse", "HEAD"]) + "\n");
    let run = scratch.run(&["audit", "instructions"]).expect(2);
    assert_has(&run.stdout, "n/a      the git history is incomplete: this is a shallow clone");
    assert_has(&run.stderr, "nothing to examine: the git history is incomplete");
}

/// Lines of a hundred bytes each.
fn rules(count: usize) -> String {
    format!("{:.<99}\n", "- Be gentle").repeat(count)
}

fn cuts(scratch: &Scratch) -> Vec<String> {
    let audit = scratch.audit(&["instructions"]);
    let cut =
        |it: &&Value| format!("{} {} {}", it["subject"].as_str().unwrap(), it["line"], it["evidence"]["lost_bytes"]);
    audit.findings("instructions/cut-short").iter().map(cut).collect()
}

#[test]
fn codex_stops_reading_where_the_files_down_to_a_folder_pass_its_limit() {
    let scratch = Scratch::new();
    git(&scratch, &["init", "-q"]);
    scratch.write("~/.codex/AGENTS.md", rules(400));
    scratch.write("AGENTS.md", rules(300));
    scratch.write("fits/AGENTS.md", rules(27) + &"\n".repeat(500));
    scratch.write("press/AGENTS.md", rules(60));
    scratch.write("press/oil/AGENTS.md", "Cold.\r\n");
    scratch.write("press/juice/TEAM.md", rules(1));
    assert_eq!(cuts(&scratch), ["press/AGENTS.md 28 3232", "press/oil/AGENTS.md 1 7"]);
    let audit = scratch.audit(&["instructions"]);
    let first = audit.findings("instructions/cut-short")[0];
    let said = "A Codex session in press/ loses the last 3,232 bytes, from line 28, of press/AGENTS.md: its instruction \
                files have 36,000 bytes, and Codex stops at 32,768";
    assert_eq!(first["message"], said);
    assert_has(&first["fix"], "set project_doc_max_bytes = 49152");

    scratch
        .write("~/.codex/config.toml", "project_doc_max_bytes = 36050\nproject_doc_fallback_filenames = ['TEAM.md']");
    assert_eq!(cuts(&scratch), ["press/juice/TEAM.md 1 50"]);
    scratch.write(".codex/config.toml", "project_doc_max_bytes = 29000");
    assert_eq!(cuts(&scratch)[0], "AGENTS.md 291 1000");
    scratch.write("AGENTS.override.md", rules(1));
    assert_eq!(cuts(&scratch), [""; 0]);
    scratch.write("press/.codex/config.toml", "project_doc_max_bytes = 6000");
    assert_eq!(cuts(&scratch)[0], "press/AGENTS.md 60 100");
    scratch.write("press/.codex/config.toml", "project_doc_max_bytes = 0");
    assert_eq!(cuts(&scratch), [""; 0]);
}
