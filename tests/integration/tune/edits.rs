//! `--patch`, `--apply` and `--undo`.

use std::fs;

use super::{DAY, SETTINGS, long, polling, waiting_for, with_breaks};
use crate::memory::git;
use crate::scratch::{Scratch, assert_has};

const COMMENTED: &str =
    "{\r\n\t// Ours.\r\n\t\"env\": {\"API_TOKEN\": \"sk-ant-api03-PRIVATEPRIVATEPRIVATEPRIVATE\"}\r\n}";

/// A plan of `cache=1h` and `allow` for Claude Code, and `drop=wait` for Codex.
fn with_a_plan() -> Scratch {
    let scratch = Scratch::new();
    with_breaks(&scratch, "breaks", 0).save(&scratch);
    waiting_for(&scratch, "cargo test", 2);
    polling(&scratch, "codex", DAY, 250, 10);
    scratch.write(SETTINGS, COMMENTED);
    scratch
}

#[test]
fn a_patch_is_what_apply_writes_and_undo_restores_every_byte() {
    let scratch = with_a_plan();
    git(&scratch, &["init", "-q"]);
    let before = scratch.snapshot(".");
    let (shown, patch) = (scratch.ok(&["tune"]), scratch.ok(&["tune", "--patch"]));
    assert!(before == scratch.snapshot(".") && !shown.contains("PRIVATE"), "{shown}");

    let ran = scratch.run(&["tune", "--apply"]).expect(0);
    assert_has(ran.stderr, "widens permissions, so it is written only if you name it");
    assert_eq!(scratch.read(SETTINGS), COMMENTED.replace("}\r\n}", "},\r\n\t\"promptCacheTtl\": \"1h\"\r\n}"));
    assert_has(scratch.read("AGENTS.md"), "yield_time_ms: 300000");
    let applied = scratch.snapshot(".");
    assert_has(scratch.ok(&["tune", "--apply"]), "There is nothing to write");

    scratch.ok(&["tune", "--undo"]);
    assert!(before == scratch.snapshot("."));
    assert_has(scratch.run(&["tune", "--undo"]).expect(2).stderr, "nothing to undo");
    git(&scratch, &["apply", scratch.write("~/plan.patch", patch).to_str().unwrap()]);
    assert!(applied == scratch.snapshot("."));
}

#[test]
fn undo_takes_back_the_last_run_or_a_named_lever_and_leaves_later_edits() {
    let scratch = with_a_plan();
    scratch.ok(&["tune", "--apply", "cache=1h", "drop"]);
    scratch.ok(&["tune", "--apply", "allow"]);
    assert_has(scratch.read(SETTINGS), "\"Bash(cargo test *)\"");
    scratch.write(SETTINGS, scratch.read(SETTINGS).replace("// Ours.", "\"model\": \"opus\","));
    assert_eq!(scratch.ok(&["tune", "--undo"]), "Took back allow=Bash(cargo test *) in Claude Code.\n");
    scratch.ok(&["tune", "--undo", "cache"]);
    assert_eq!(scratch.read(SETTINGS), COMMENTED.replace("// Ours.", "\"model\": \"opus\","));
    assert!(scratch.path("AGENTS.md").exists());
    assert_has(scratch.run(&["tune", "--undo", "edits"]).expect(2).stderr, "choose from drop=wait");
}

#[test]
fn a_file_that_cannot_be_parsed_is_named_and_nothing_is_written() {
    let scratch = with_a_plan();
    scratch.write(SETTINGS, "{\"env\": ");
    let before = scratch.snapshot(".");
    for args in [&["tune", "--apply"][..], &["tune", "--patch"], &["tune", "--apply", "cache=1h"], &["tune"]] {
        assert_has(scratch.run(args).expect(2).stderr, SETTINGS);
    }
    assert!(before == scratch.snapshot("."));
}

#[test]
fn no_link_leads_an_edit_out_of_the_project() {
    let scratch = with_a_plan();
    let outside = scratch.write("~/notes.md", "Mine.\n");
    std::os::unix::fs::symlink(&outside, scratch.path("AGENTS.md")).unwrap();
    assert_has(scratch.run(&["tune", "--apply"]).expect(2).stderr, "leads out of the project");
    assert_eq!((fs::read_to_string(outside).unwrap(), scratch.read(SETTINGS)), ("Mine.\n".into(), COMMENTED.into()));
}

#[test]
fn any_lever_can_be_named_and_goes_where_its_client_reads_it() {
    let scratch = Scratch::new();
    polling(&scratch, "codex", DAY, 3, 10);
    git(&scratch, &["init", "-q"]);
    scratch.write(".gitignore", ".codex/\n");
    scratch.write(".codex/config.toml", "# Ours.\n[features]\nhooks = true\n");
    let said = scratch.ok(&["tune", "--apply", "compact-at=220k", "allow=Bash(uv run pytest *)"]);
    assert_has(said, "Git ignores that file");
    assert!(scratch.read(".codex/config.toml").replace('\n', "|").contains("model_auto_compact_token_limit = 220000|"));
    let rule = "prefix_rule(pattern=[\"uv\", \"run\", \"pytest\"], decision=\"allow\")\n";
    assert_eq!(scratch.read(".codex/rules/default.rules"), rule);
    assert!(!scratch.path(SETTINGS).exists());
    for (lever, words) in
        [("cache=1h", "Codex has no setting"), ("trim-start=5k", "has no edit"), ("off", "no lever named off")]
    {
        assert_has(scratch.run(&["tune", "--apply", lever]).expect(2).stderr, words);
    }
}

#[test]
fn a_value_that_was_replaced_is_undone_only_after_the_one_that_replaced_it() {
    let scratch = with_a_plan();
    scratch.ok(&["tune", "--apply", "compact-at=250k"]);
    scratch.ok(&["tune", "--apply", "compact-at=220k"]);
    assert_has(scratch.run(&["tune", "--undo", "compact-at=250k"]).expect(2).stderr, "undo that first");
    scratch.ok(&["tune", "--undo", "compact-at"]);
    assert_eq!(scratch.read(SETTINGS), COMMENTED);
}

#[test]
fn an_edit_goes_to_the_key_and_the_file_that_the_client_goes_by() {
    let scratch = with_a_plan();
    scratch
        .write("~/.claude/settings.json", r#"{"modelSettings": {"claude-sonnet-4-5": {"autoCompactWindow": 900000}}}"#);
    scratch.write("~/.codex/config.toml", "project_doc_fallback_filenames = [\"NOTES.md\"]\n");
    scratch.write("NOTES.md", "Be brief.\n");
    long(&scratch, "long", 2 * DAY);
    scratch.ok(&["tune", "--apply", "compact-at=117k", "drop=wait"]);
    assert_eq!(scratch.read(SETTINGS).matches("\"autoCompactWindow\": 150000").count(), 2);
    assert!(scratch.read("NOTES.md").contains("do not poll") && !scratch.path("AGENTS.md").exists());
}
