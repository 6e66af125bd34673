//! Claude Code's transcripts: responses counted once, children of every layout, and outcomes.

use serde_json::json;

use super::lines::claude::{FOLDER, Transcript, notification};
use super::lines::{Edit, jsonl};
use super::{rows, rows_of};
use crate::scratch::{Ran, Scratch, assert_has};

/// The same lines under a new session, as `--fork-session` writes them.
fn fork(original: &Transcript, session: &str) -> Transcript {
    let renamed = |line: &serde_json::Value| line.clone().with(json!({"sessionId": session}));
    let lines = original.lines.iter().map(renamed).collect();
    Transcript { lines, envelope: renamed(&original.envelope), name: session.into(), ..*original }
}

#[test]
fn a_response_counts_once_at_its_largest_across_copies_forks_and_ingests() {
    let scratch = Scratch::new();
    let sql = "select session_id, agent, output_tokens from model_calls order by output_tokens";
    let mut lead = Transcript::lead("first", "/p", 0);
    lead.answers("streamed", 2).answers("streamed", 100).answers("streamed", 50);
    lead.answers("gateway", 200)
        .with(json!({"requestId": null}))
        .answers("gateway", 200)
        .with(json!({"requestId": null}));
    lead.runs("ls", None).answers("growing", 3).save(&scratch);
    assert_eq!(rows(&scratch, sql), ["first lead 1", "first lead 3", "first lead 100", "first lead 200"]);

    lead.answers("growing", 300);
    lead.answers("filler", 0).with(json!({"message": {"model": "<synthetic>"}}));
    lead.push(json!({"type": "progress", "message": {"id": "nested", "usage": {"output_tokens": 9}}})).save(&scratch);
    fork(&lead, "a-fork").answers("forked", 400).save(&scratch);
    let mut aside = lead.child("aside_question-1", "by the way");
    aside.answers("streamed", 999).with(json!({"requestId": "another"})).answers("aside", 500).save(&scratch);
    let expected = [
        "first lead 1",
        "first lead 100",
        "first lead 200",
        "first lead 300",
        "a-fork lead 400",
        "first (side question) 500",
    ];
    assert_eq!(rows(&scratch, sql), expected);
    assert_eq!(
        rows(&scratch, "select session_id, (select count(*) from dispatches) as n from tool_calls"),
        ["first 0"]
    );
}

#[test]
fn children_of_every_layout_give_their_dispatch_its_tokens() {
    let scratch = Scratch::new();
    // The parent's own figure covers the child's last request only, and must be ignored.
    let completed =
        |id: &str| json!({"status": "completed", "agentId": id, "totalTokens": 7777, "usage": {"output_tokens": 7777}});
    let mut lead = Transcript::lead("s", "/p", 0);

    lead.calls("t1", "Task", json!({"subagent_type": "inline-a", "prompt": "one"}));
    lead.calls("t2", "Task", json!({"subagent_type": "inline-b", "prompt": "two"}));
    let (mut one, mut two) = (lead.child("1", "one"), lead.child("2", "two"));
    one.answers("i1", 10).answers("i2", 1);
    two.answers("i3", 20).answers("i4", 2);
    let interleaved = one.lines.iter().zip(&two.lines).flat_map(|(one, two)| [two, one]);
    lead.lines.extend(interleaved.map(|line| line.clone().without("agentId")));
    lead.gets("t1", json!({"totalTokens": 7777})).gets("t2", json!({"totalTokens": 7777}));

    let mut flat = lead.dispatches("t3", "flat").child("f", "go");
    flat.name = "agent-f".into();
    flat.answers("f1", 30).save(&scratch);
    lead.gets("t3", completed("f"));

    let mut outer = lead.dispatches("t4", "outer").child("o", "go");
    outer.dispatches("t5", "nested").child("n", "go").answers("n1", 50).save(&scratch);
    outer.gets("t5", completed("n")).answers("o1", 40).save(&scratch);
    lead.gets("t4", completed("o"));

    lead.dispatches("t6", "by-meta")
        .child("m", "go")
        .answers("m1", 6)
        .with(json!({"message": {"stop_reason": null}}))
        .save(&scratch);
    scratch.write(format!("{FOLDER}/s/subagents/agent-m.meta.json"), r#"{"agentType": "by-meta", "toolUseId": "t6"}"#);
    lead.calls("t7", "Agent", json!({"prompt": "no child file"})).gets("t7", completed("absent"));
    lead.uses("TaskOutput", json!({"task_id": "x"}), None).save(&scratch);

    let mut worker = lead.child("w", "go");
    worker.name = "s/subagents/workflows/run/agent-w".into();
    worker.answers("w1", 70).save(&scratch);
    scratch.write(
        format!("{FOLDER}/s/subagents/workflows/run/journal.jsonl"),
        jsonl(&[json!({"type": "started", "agentId": "w"})]),
    );
    scratch.write(format!("{FOLDER}/s/tool-results/big.jsonl"), "no transcript\n");
    scratch.write(format!("{FOLDER}/empty.jsonl"), "");
    lead.child("warm", "Warmup").answers("x1", 1000).save(&scratch);
    lead.child("acompact-1", "sum up").answers("x2", 1000).save(&scratch);
    // Short ids recur in other sessions.
    Transcript::lead("other", "/p", 0).child("o", "go").answers("x3", 1000).save(&scratch);

    let sql = "select agent, outcome, output_tokens, is_lower_bound,
                   (select sum(output_tokens) from model_calls m where m.dispatch_id = d.dispatch_id) as joined
               from dispatches d order by agent";
    let expected = [
        "by-meta unfinished 6 true 6",
        "flat ok 30 false 30",
        "general-purpose ok - true -",
        "inline-a ok 11 false 11",
        "inline-b ok 22 false 22",
        "nested ok 50 false 50",
        "outer ok 41 false 41",
        "workflow-subagent ok 70 false 70",
    ];
    assert_eq!(rows(&scratch, sql), expected);
    let sql =
        "select dispatches, output_tokens, (select count(*) from rejects) as bad from sessions where session_id = 's'";
    assert_eq!(rows(&scratch, sql), ["8 2237 0"]);
    assert_has(scratch.ok(&["cost"]), "lower bounds");
}

#[test]
fn a_foreground_dispatch_has_one_of_five_outcomes() {
    let scratch = Scratch::new();
    let mut lead = Transcript::lead("s", "/p", 0);
    let errors = [
        ("The user doesn't want to proceed with this tool use.", "refused"),
        ("Permission to use Agent has been denied.", "refused"),
        ("[Request interrupted by user for tool use]", "killed"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", "killed"),
        ("Agent type 'x' not found", "failed"),
        ("<tool_use_error>InputValidationError: prompt is missing</tool_use_error>", "failed"),
        ("Agent terminated early: it printed [Request interrupted by user]", "failed"),
    ];
    for (error, _) in errors {
        lead.uses("Agent", json!({"prompt": "go"}), Some(error));
    }
    lead.uses("Agent", json!({"prompt": "go"}), Some("no")).with(json!({"toolDenialKind": "user-rejected"}));
    lead.dispatches("api", "a")
        .child("api", "go")
        .answers("e", 0)
        .with(json!({"isApiErrorMessage": true}))
        .save(&scratch);
    lead.gets("api", json!({"status": "completed", "agentId": "api"}));
    lead.dispatches("fine", "a").gets("fine", json!({"status": "completed", "agentId": "fine"}));
    lead.dispatches("open", "a").save(&scratch);
    let expected = [&errors.map(|(_, outcome)| outcome)[..], &["refused", "failed", "ok", "unfinished"]].concat();
    assert_eq!(rows(&scratch, "select outcome from dispatches order by line"), expected);
}

#[test]
fn a_background_dispatch_ends_by_any_carrier_and_in_any_later_ingest() {
    let scratch = Scratch::new();
    let queued = |text: &str| json!({"type": "queue-operation", "operation": "enqueue", "content": text});
    let mut lead = Transcript::lead("s", "/p", 0);
    let ids = ["attached", "early", "forked", "polled", "queued", "quoted", "stopped", "twice", "user"];
    ids.iter().for_each(|id| _ = lead.launches(id));
    lead.child("forked", "go").answers("f", 1).save(&scratch);
    lead.dispatches("foreground", "foreground").save(&scratch);
    assert_eq!(rows(&scratch, "select outcome, count(*) from dispatches group by all"), ["unfinished 10"]);

    lead.gets("foreground", json!({"status": "completed", "agentId": "x", "totalDurationMs": 2500}));
    lead.push(queued(&notification("queued", "killed")));
    lead.says(&notification("user", "failed")).with(json!({"origin": {"kind": "task-notification"}}));
    lead.push(json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": notification("attached", "completed")}}));
    lead.push(queued(&notification("twice", "completed"))).says(&notification("twice", "completed"));
    lead.says(&notification("early", "completed").replace("<tool-use-id>early</tool-use-id>", ""));
    lead.says(&notification("stopped", "stopped")).says(&notification("background-bash", "completed"));
    lead.calls("poll", "TaskOutput", json!({}))
        .gets("poll", json!({"task": {"task_id": "polled", "status": "completed"}}));
    lead.runs("cat old.jsonl", Some(&notification("quoted", "completed"))).save(&scratch);
    // The session went on under a new id while this child ran.
    fork(&lead, "fork").says(&notification("forked", "completed")).save(&scratch);

    let expected = [
        "attached ok 4.5",
        "early ok 4.5",
        "foreground ok 2.5",
        "forked ok 4.5",
        "polled ok 23",
        "queued killed 4.5",
        "quoted unfinished -",
        "stopped killed 4.5",
        "twice ok 4.5",
        "user failed 4.5",
    ];
    assert_eq!(rows(&scratch, "select agent, outcome, duration_s from dispatches order by agent"), expected);
}

#[test]
fn odd_lines_cost_nothing_and_the_source_is_never_written() {
    let scratch = Scratch::new();
    let mut lead = Transcript::lead("s", "/p", 0);
    lead.says("half a HALF").runs("echo HALF", Some("HALF")).push(json!({"type": "from-the-future"}));
    // Longer than the reader's buffer.
    lead.says(&"x".repeat(5 << 20)).answers("m", 5);
    scratch.write(lead.file(), jsonl(&lead.lines).replace("HALF", "\\udcb2"));
    let before = scratch.snapshot("~");
    let sql = "select lines, passed_over, rejected, (select sum(output_tokens) from model_calls) as output,
                   (select command || ' ' || outcome from tool_calls) as call from sources";
    assert_eq!(rows(&scratch, sql), ["6 1 0 6 echo \u{fffd} failed"]);
    assert!(scratch.snapshot("~") == before);
}

#[test]
fn transcripts_are_found_in_each_of_the_clients_folders() {
    let scratch = Scratch::new();
    for folder in [".claude", ".config/claude", "one", "two"] {
        let lines = jsonl(&Transcript::lead(folder, "/p", 0).answers(folder, 1).lines);
        scratch.write(format!("~/{folder}/projects/p/s.jsonl"), lines);
    }
    let sql = "select session_id from sessions order by all";
    assert_eq!(rows(&scratch, sql), [".claude", ".config/claude"]);
    let mut moved = scratch.command(&["sql", "--db", ":memory:", "--format", "json", sql]);
    let ran = Ran::from(moved.env("CLAUDE_CONFIG_DIR", "~/one, ~/two").output().unwrap());
    assert_eq!(rows_of(&scratch, &ran.expect(0).stdout), ["one", "two"]);
}
