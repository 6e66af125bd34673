//! What a start is made of, and what the logs imply about a rebuilt cache.

use serde_json::{Value, json};

use super::Session;
use crate::logs::lines::codex::Rollout;
use crate::logs::rows;
use crate::scratch::Scratch;

const PARTS: &str = "select kind, name, bytes, tokens from start_parts order by kind, name";

fn text(bytes: usize) -> String {
    format!("{:x<bytes$}", "PRIVATE")
}

fn attach(session: &mut Session, attachment: Value) {
    session.transcript.push(json!({"type": "attachment", "attachment": attachment}));
}

fn list_skills(session: &mut Session) {
    let content = format!("- tide:prune: {}\n- graft: {}\n{}", text(385), text(90), text(99));
    attach(session, json!({"type": "skill_listing", "content": content}));
}

/// A session of a current client, which logs all of its start.
pub fn itemised(scratch: &Scratch) -> Session {
    let mut session = Session::new(scratch, "itemised", 0, 10_000);
    let file = |path: String, bytes| json!({"path": path, "content": text(bytes)});
    let files =
        [file(format!("{}/CLAUDE.md", session.folder), 2000), file("/home/PRIVATE/.claude/CLAUDE.md".into(), 400)];
    attach(&mut session, json!({"type": "instructions", "files": files}));
    list_skills(&mut session);
    attach(
        &mut session,
        json!({"type": "mcp_instructions_delta", "addedNames": ["plugin:a:till"], "addedBlocks": [text(375)]}),
    );
    attach(
        &mut session,
        json!({"type": "deferred_tools_delta", "addedNames": ["Monitor", "mcp__plugin_a_till__post"]}),
    );
    attach(&mut session, json!({"type": "hook_success", "hookEvent": "SessionStart", "content": text(800)}));
    session.transcript.with(json!({"rendered": [{"content": text(880)}]}));
    attach(&mut session, json!({"type": "prompt_snapshot", "systemPrompt": [text(3900)]}));
    let shape = json!({"system": [{"text": text(4000)}], "tools": [{"name": "Read", "description": text(968)}]});
    session.transcript.push(json!({"type": "api-request-shape", "shape": shape}));
    // A listing that comes again is no part of the start.
    attach(session.uses("ToolSearch", json!({}), 1, Ok(10)), json!({"type": "skill_listing", "content": "- later: x"}));
    session.cached = 0;
    session
}

#[test]
fn a_start_is_itemised_and_its_money_follows() {
    let scratch = Scratch::new();
    itemised(&scratch).save(&scratch);
    let expected = [
        "client - 5080 8945",
        "hook SessionStart 800 200",
        "instructions CLAUDE.md 2000 500",
        "instructions …/.claude/CLAUDE.md 400 100",
        "mcp plugin_a_till 400 100",
        "prompt - 20 5",
        "skill graft 200 50",
        "skill tide:prune 400 100",
    ];
    assert_eq!(rows(&scratch, PARTS), expected);
    // 500 tokens are written once at $3.75 a million, and read once at $0.30.
    let money = "select tokens, api_equivalent_usd from ledger where item = 'instructions CLAUDE.md'";
    assert_eq!(rows(&scratch, money), ["1000 0.002025"]);
    assert_eq!(rows(&scratch, "select sum(api_equivalent_usd) from ledger where cause = 'start'"), ["0.0405"]);
    assert!(!String::from_utf8_lossy(&std::fs::read(scratch.store()).unwrap()).contains("PRIVATE"));
}

#[test]
fn forgetting_another_session_leaves_a_start_as_it_was() {
    let scratch = Scratch::new();
    itemised(&scratch).save(&scratch);
    let before = rows(&scratch, PARTS);
    let mut other = Session::new(&scratch, "other", 100, 500);
    other.transcript.envelope["cwd"] = json!("/elsewhere");
    list_skills(&mut other);
    other.transcript.lines.remove(0);
    other.save(&scratch);
    scratch.ok(&["ingest"]);
    scratch.ok(&["forget", "--project", "/elsewhere", "--yes"]);
    assert_eq!(rows(&scratch, PARTS), before);
    assert_eq!(rows(&scratch, "select count(distinct thread_key) from raw.start_parts"), ["1"]);
}

#[test]
fn an_older_log_gives_its_skills_and_the_rest_is_one_part() {
    let scratch = Scratch::new();
    let mut session = Session::new(&scratch, "old", 0, 10_000);
    list_skills(&mut session);
    session.save(&scratch);
    assert_eq!(rows(&scratch, PARTS), ["skill graft 200 50", "skill tide:prune 400 100", "unitemised - - 9850"]);
}

#[test]
fn a_rollout_names_its_parts_by_their_labels_or_their_first_words() {
    let scratch = Scratch::new();
    let mut lead = Rollout::new("lead", "/p", 0, json!({"base_instructions": {"text": text(4000)}}));
    let texts = [
        ("model.base_instructions", text(4000)),
        ("hooks.additional_context", text(400)),
        ("tools.deferred_namespaces", format!("- goals: x\n- mcp__till: {}", text(186))),
        ("host_skills.instructions", format!("### Available skills\n- prune: {}\n</skills_instructions>", text(70))),
    ];
    for (label, text) in texts {
        let labels = json!({"content_item_kinds": [label]});
        let message = json!({"type": "message", "role": "developer", "content": [{"text": text}],
                             "internal_chat_message_metadata_passthrough": labels});
        lead.push("response_item", message);
    }
    let files = format!("{}--- project-doc ---{}", text(120), text(800));
    lead.says("user", &format!("# AGENTS.md instructions for /p\n<INSTRUCTIONS>\n{files}\n</INSTRUCTIONS>"));
    lead.turn("t").says("assistant", "PRIVATE").spends([9000, 0, 1]).says("developer", &text(999)).save(&scratch);
    assert_eq!(
        rows(&scratch, "select kind, name, bytes from start_parts order by kind, name"),
        [
            "client - 4135",
            "hook - 400",
            "instructions AGENTS.md 800",
            "instructions …/.codex/AGENTS.md 120",
            "mcp till 200",
            "skill prune 80",
            "unitemised - -"
        ]
    );
}

#[test]
fn a_rebuild_is_named_for_what_came_before_it() {
    let scratch = Scratch::new();
    let mut session = Session::new(&scratch, "s", 0, 50_000);
    session.transcript.envelope["version"] = json!("2.1.1");
    session.uses("ToolSearch", json!({}), 1, Ok(10)).cached = 0;
    session.answers().transcript.says("<command-message>ship</command-message><command-name>/ship</command-name>");
    session.cached = 0;
    session.rests(5).cached = 0;
    session.answers().transcript.push(json!({"type": "cost-state"})).says("PRIVATE");
    session.cached = 0;
    session.rests(5).transcript.envelope["version"] = json!("2.1.2");
    session.cached = 0;
    session.uses("ToolSearch", json!({}), 900, Ok(10)).cached = 0;
    session.works(1).cached -= 3000;
    session.works(1).cached = 0;
    session.save(&scratch);
    let reasons = "select string_agg(item, ' ' order by ts) from ledger_by_call where cause = 'rebuild'";
    assert_eq!(
        rows(&scratch, reasons),
        ["tool-search slash-command skill resume client-upgrade idle granularity unknown"]
    );
    assert!(!scratch.ok(&["show", "last"]).contains("(granularity)"));
}
