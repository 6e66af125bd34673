//! Text that must not be stored: not when it is read, and not after an upgrade.

use super::*;
use crate::scratch::assert_has;

const TOKEN: &str = "ghp_Zq8LmW3xKv7TbN5cRj2YhD9sFg4PaU6eXo1B";

fn assert_nowhere(store: &Path, text: &str) {
    assert_eq!(tables_holding(store, text), [""; 0], "{text}");
    assert!(!has_bytes(store, text), "{text}");
}

#[test]
fn commands_are_stored_without_secrets_and_bodies_but_with_what_follows() {
    let scratch = Scratch::new();
    let commands = [
        ("GH_PAT=swordfish RUST_LOG=debug make", "GH_PAT=*** RUST_LOG=debug make"),
        ("curl -uann:swordfish 'h/a?key=swordfish'", "curl -uann:*** 'h/a?key=***'"),
        ("gh secret set A --body swordfish", "gh secret set A --body ***"),
        ("echo swordfish | docker login --password-stdin", "echo *** | docker login --password-stdin"),
        ("cat <<'---'\nswordfish\n---\ngit push", "cat <<'---'\ngit push"),
        ("cat <<EOF\n  EOF\nswordfish\nEOF\ngit push", "cat <<EOF\ngit push"),
        ("@'\nswordfish\n'@ | Set-Content f", "@'…'@ | Set-Content f"),
        ("cd x && apply_patch '*** Begin Patch\n+swordfish\n*** End Patch'", "cd x && apply_patch '…'"),
        ("grep \"a << b\" f && git push", "grep \"a << b\" f && git push"),
        ("X=swordfish claude -p 'catch the swordfish'", "X=*** claude -p '…'"),
        ("git commit -m \"Add a swordfish\" # a swordfish", "git commit -m '…'"),
        ("echo $((1<<n)); git push", "echo $((1<<n)); git push"),
    ];
    let turns = commands.iter().zip(0..).map(|((command, _), at)| turn(&scratch.project, "one", at * 10, command));
    scratch.write("~/.claude/projects/shop/one.jsonl", turns.collect::<String>());
    scratch.ok(&["ingest"]);
    let stored = texts(&connect(&scratch.store()), "select command from tool_calls order by ts");
    assert_eq!(stored, commands.map(|(_, kept)| kept));
    assert_nowhere(&scratch.store(), "swordfish");
}

#[test]
fn a_command_that_an_error_quotes_is_stored_without_its_arguments() {
    let scratch = Scratch::new();
    let error = "Error: Command '['deploy', 'swordfish']' returned non-zero exit status 1";
    scratch.write(
        DISPATCH_LOG,
        crate::sql::finished(&scratch, &at(0), "a", json!({"exit_code": 1, "stderr_tail": error})),
    );
    let line = |role: &str, part| {
        let message = json!({"id": "msg_1", "role": role, "model": "claude-opus-4-6", "content": [part]});
        json!({"type": role, "uuid": role, "sessionId": "one", "cwd": scratch.project, "timestamp": at(0), "message": message})
    };
    let call = line("assistant", json!({"type": "tool_use", "id": "toolu_1", "name": "mcp__ci__deploy", "input": {}}));
    let result =
        line("user", json!({"type": "tool_result", "tool_use_id": "toolu_1", "is_error": true, "content": error}));
    scratch.write("~/.claude/projects/shop/one.jsonl", format!("{call}\n{result}\n"));
    let kept = "Command 'deploy ***' returned non-zero exit status 1";
    assert_eq!(scratch.query("select error, error_signature from tool_calls"), [format!("{kept},Error: {kept}")]);
    assert_eq!(scratch.query("select stderr_tail from events"), [format!("Error: {kept}")]);
    assert_nowhere(&scratch.store(), "swordfish");
}

#[test]
fn a_token_in_a_memory_note_reaches_neither_the_store_nor_a_report() {
    let scratch = Scratch::new();
    scratch.write("src/main.rs", "fn main() {}\n");
    let memory = ".claude/agent-memory/backend";
    scratch.write(format!("{memory}/MEMORY.md"), format!("- [Deploy](deploy.md)\n- [Key]({TOKEN}.md)\n"));
    scratch.write(format!("{memory}/deploy.md"), format!("Deploy with `{TOKEN}`, which `src/{TOKEN}.rs` reads.\n"));
    let audit = scratch.audit(&["memory"]).json.to_string();
    assert!(audit.contains("***") && !audit.contains(TOKEN), "{audit}");
    assert_has(scratch.query("select anchor from anchors").join(" "), "src/***");

    scratch.run(&["report", "--out", scratch.path("~/out").to_str().unwrap()]);
    let files = scratch.snapshot("~/out");
    assert!(files.iter().filter(|(_, bytes)| !bytes.is_empty()).count() >= 3);
    assert!(files.iter().all(|(path, _)| path.is_dir() || !has_bytes(path, TOKEN)));
    assert_nowhere(&scratch.store(), TOKEN);
}

#[test]
fn a_finding_of_any_rule_is_masked() {
    let scratch = Scratch::new();
    scratch.write(DISPATCH_LOG, dispatches(&scratch, 0..1));
    let columns = ["subject", "message", "fix", "seen"].map(|column| format!("'use {TOKEN}' as {column}")).join(", ");
    scratch.write(
        ".retrolog/rules/leak.sql",
        format!("-- title: Leak\n-- severity: info\n-- fix: Stop.\nselect {columns}"),
    );
    let audit = scratch.audit(&["custom"]);
    assert_eq!(audit.subjects("custom/leak"), ["use ***"]);
    assert!(!audit.json.to_string().contains(TOKEN));
    assert_nowhere(&scratch.store(), TOKEN);
}

#[test]
fn unknown_keys_of_lines_and_receipts_are_masked_and_capped() {
    let scratch = Scratch::new();
    let long = "word ".repeat(20_000);
    let event =
        json!({"type": "config_changed", "ts": at(0), "db_pw": "swordfish", "env": {"auth": [TOKEN]}, "note": long});
    scratch.write(DISPATCH_LOG, format!("{event}\n"));
    let receipt = json!({"skill": "a", "timestamp": at(0), "flags": [TOKEN], "db_pw": "swordfish", "note": [long]});
    scratch.write("docs/context/skill-receipts.jsonl", format!("{receipt}\n"));
    for table in ["events", "receipts"] {
        assert_eq!(scratch.query(&format!("select extra ->> 'db_pw', length(extra) < 300 from {table}")), ["***,true"]);
    }
    assert_eq!(scratch.query("select extra ->> '$.env.auth[0]' from events"), ["***"]);
    assert_nowhere(&scratch.store(), TOKEN);
}

#[test]
fn another_programs_json_with_a_time_and_a_type_is_refused() {
    let scratch = Scratch::new();
    for line in [
        json!({"ts": at(0), "type": "message", "text": "a private prompt"}),
        json!({"ts": at(0), "tool": "editor", "text": "a private prompt"}),
        json!({"ts": at(0), "hook": "deploy", "text": "a private prompt"}),
        json!({"type": "job", "runtime": "node", "text": "a private prompt"}),
    ] {
        scratch.write("other.json", format!("[{line}]\n"));
        assert_has(scratch.run(&["ingest", "other.json"]).expect(2).stderr, "other.json: not a yakOS log");
    }
    // This one is Cline's, and is read as such.
    let said = json!([{"ts": 1_765_000_000_000_i64, "type": "say", "say": "text", "text": "a private prompt"}]);
    scratch.write("ui_messages.json", said.to_string());
    scratch.ok(&["ingest", "ui_messages.json"]);
    assert_eq!(
        scratch.ok(&["sql", "--format=csv", "select format, (select count(*) from events) as n from sources"]),
        "format,n\ncline,0\n"
    );
    assert_nowhere(&scratch.store(), "private prompt");
}

/// The kept store of format 6, with rows as that release stored them.
fn old_store(scratch: &Scratch) {
    let kept = fs::File::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/stores/format-6.duckdb.zst"));
    fs::write(scratch.store(), zstd::decode_all(kept.unwrap()).unwrap()).unwrap();
    let sql = format!(
        r#"set force_compression = 'uncompressed';
        insert into raw.tool_uses (key, ts, tool, command, programs) values
            (71, '2026-01-01', 'Bash', e'cat <<!\nswordfish\n!\ngit push', e'cat\nswordfish\ngit push'),
            (72, '2026-01-02', 'Bash', e'cat <<EOF > f\nDB_PW=swordfish make', e'cat\nmake');
        insert into raw.tool_results (key, outcome, error) values (71, 'failed', 'bad AUTH=swordfish');
        insert into raw.hook_events (key, ts, command) values (73, '2026-01-01', 'PASS=swordfish run');
        insert into raw.yakos_events (key, ts, type, task_preview, stderr_tail, extra) values (74, '2026-01-01', 'say',
            'use GH_PAT=swordfish', 'curl -uann:swordfish', '{{"db_pw":"swordfish","text":"' || repeat('a ', 500) || 'swordfish"}}');
        insert into raw.receipts (key, skill, flags, extra) values (75, 'a', '["{TOKEN}"]', '{{"pw":"swordfish"}}');
        insert into inspected.anchors (project, anchor, reason) values ('/old', '{TOKEN}', 'no {TOKEN}');
        insert into inspected.agents (project, agent, tools) values ('/old', 'a', ['Read', 'Bash(PASS=swordfish run)']);
        insert into raw.findings (result_id, subject, message, evidence) values (7, '{TOKEN}', '{TOKEN}', '{{"a":["{TOKEN}"]}}');
        create table notes as select 'mine' as note"#
    );
    connect(&scratch.store()).execute_batch(&sql).unwrap();
    assert!(has_bytes(&scratch.store(), TOKEN) && has_bytes(&scratch.store(), "swordfish"));
}

#[test]
fn an_upgrade_masks_what_an_earlier_release_stored_and_leaves_no_copy_of_it() {
    for args in [&["ingest"][..], &["sql", "--no-ingest", "select 1"]] {
        let scratch = Scratch::new();
        old_store(&scratch);
        let told = scratch.run(args).expect(0).stderr;
        assert_has(&told, "Upgraded the store");
        assert_has(&told, "store.duckdb.format-6.bak");
        assert_eq!(store_files(&scratch), ["store.duckdb"]);
        assert_nowhere(&scratch.store(), TOKEN);
        assert_nowhere(&scratch.store(), "swordfish");
        let kept = "select command || ' / ' || programs from raw.tool_uses where ts < '2026-02-01'
            union all select tools[1] from inspected.agents where project = '/old' union all from notes order by all";
        assert_eq!(
            texts(&connect(&scratch.store()), kept),
            ["Read", "cat <<!\ngit push / cat\ngit push", "cat <<EOF > f\nDB_PW=*** make / cat\nmake", "mine"]
        );
        assert!(!scratch.run(args).expect(0).stderr.contains("Upgraded"));
    }
}

#[test]
fn an_upgrade_that_could_not_mask_is_taken_up_again() {
    let scratch = Scratch::new();
    old_store(&scratch);
    let obstacle = scratch.write(scratch.root.join("store.duckdb.rewrite"), "");
    assert_has(scratch.run(&["ingest"]).expect(2).stderr, "cannot mask the text that an earlier release stored");
    fs::remove_file(obstacle).unwrap();
    scratch.ok(&["ingest"]);
    assert_nowhere(&scratch.store(), "swordfish");
}
