//! All sources together: nothing is counted twice, and nothing private is kept.

use serde_json::{Value, json};

use super::lines::claude::{Transcript, notification};
use super::lines::codex::Rollout;
use super::lines::yakos::{LOG, command, edit, finish, spawn, start};
use super::lines::{Edit, at, jsonl};
use super::{define, rows, shop};
use crate::scratch::Scratch;

#[test]
fn work_that_two_sources_saw_is_counted_once() {
    let scratch = Scratch::new();
    let shop = shop(&scratch);
    define(&scratch, "backend", "");
    let usage =
        |output: i64, usd: f64| json!({"usage": {"input_tokens": 10, "output_tokens": output, "total_cost_usd": usd}});
    let lines = [
        finish("by-id", shop, 110, 0).with(usage(1000, 0.5)).with(json!({"billing": "api", "native_session_id": "h1"})),
        start("by-time", shop, 200),
        finish("by-time", shop, 210, 0),
        finish("on-codex", shop, 310, 0).with(usage(3000, 0.0)).with(json!({"runtime": "codex"})),
        finish("no-transcript", shop, 410, 0).with(usage(4000, 0.25)),
    ];
    scratch.write(LOG, jsonl(&lines));
    scratch.write(
        "work/current/logs/team-lifecycle.ndjson",
        jsonl(&[spawn("yakos:backend", "s", 0), spawn("hook-only", "t", 0)]),
    );
    scratch.write("work/current/logs/path-log.ndjson", jsonl(&[edit("lead", "h2", 203, "a.ts")]));
    scratch.ok(&["ingest"]);

    let mut lead = Transcript::lead("s", shop, 0);
    lead.dispatches("call", "yakos:backend").child("c", "go").answers("c", 50).save(&scratch);
    lead.gets("call", json!({"status": "completed", "agentId": "c"})).save(&scratch);
    Transcript::lead("h1", shop, 101).answers("h1", 1000).save(&scratch);
    let mut headless = Transcript::lead("h2", shop, 201);
    headless.envelope["entrypoint"] = json!("sdk-cli");
    headless.answers("h2", 2000).uses("Edit", json!({"file_path": "a.ts"}), None).save(&scratch);
    Rollout::new("h3", shop, 301, json!({"source": "exec"})).turn("t").spends([10, 0, 3000]).save(&scratch);
    // A person's session that opens during a run is still a lead's.
    Transcript::lead("person", shop, 401).answers("p", 7).save(&scratch);

    let sql = "select agent, sum(output_tokens) as output, sum(cost_usd) as usd, sum(api_equivalent_usd) is not null as priced,
                   (select count(*) from dispatches d where d.agent = usage.agent) as dispatches,
                   (select count(*) from tool_calls t where t.agent = usage.agent) as calls
               from usage group by agent order by agent";
    let expected = [
        "backend 50 - true 1 0",
        "by-id 1000 0.5 false 1 0",
        "by-time 2001 - true 1 1",
        "lead 8 - true 0 1",
        "no-transcript 4000 0.25 false 1 0",
        "on-codex 3000 - true 1 0",
    ];
    assert_eq!(rows(&scratch, sql), expected);
    assert_eq!(scratch.audit(&["dispatch"]).check("dispatch/lead-did-specialist-work")["status"], "pass");

    let json = |args: &[&str]| serde_json::from_str::<Value>(&scratch.ok(args)).unwrap();
    let sum = |rows: &Value, at: &str| {
        rows.as_array().unwrap().iter().filter_map(|row| row.pointer(at)?.as_i64()).sum::<i64>()
    };
    assert_eq!(sum(&json(&["cost", "--json"])["rows"], "/tokens/output"), 10_059);
    assert_eq!(sum(&json(&["cost", "--json", "--source", "yakos"])["rows"], "/tokens/output"), 8000);
    for saved in ["usage-daily", "usage-by-model"] {
        assert_eq!(sum(&json(&["sql", "--format", "json", "--saved", saved]), "/output_tokens"), 10_059, "{saved}");
    }
}

/// The builders put `PRIVATE` in every prompt, answer and output.
#[test]
fn no_prompt_answer_output_or_secret_reaches_the_store() {
    let scratch = Scratch::new();
    let shop = shop(&scratch);
    let mut lead = Transcript::lead("s", shop, 0);
    lead.says("PRIVATE prompt").launches("a").says(&notification("a", "completed"));
    lead.child("a", "PRIVATE a").answers("m", 1).save(&scratch);
    lead.runs("cat > kept-command <<'EOF'\nPRIVATE body\nEOF\nAPI_KEY=PRIVATE make", Some("PRIVATE output"));
    lead.runs("diff /dev/fd/3 - 3<<A <<B\nPRIVATE one\nA\nPRIVATE two\nB", Some("Exit code 1\nPRIVATE output"));
    lead.uses("Edit", json!({"file_path": "a", "new_string": "PRIVATE"}), Some("String not found.\nString: PRIVATE"));
    lead.uses("mcp__db__ask", json!({"query": "PRIVATE"}), Some("postgres://ann:PRIVATE@db refused"));
    lead.push(json!({"type": "summary", "summary": "PRIVATE title"}));
    scratch.write(lead.file(), jsonl(&lead.lines) + "{\"message\":\"PRIVATE and torn\nPRIVATE\n");

    let mut rollout = Rollout::new("r", shop, 0, json!({"base_instructions": "PRIVATE"}));
    rollout
        .turn("t")
        .calls("1", "shell", json!({"command": ["apply_patch", "*** Add File: a\n+PRIVATE"]}))
        .gets("1", "PRIVATE");
    rollout.calls("2", "spawn_agent", json!({"message": "PRIVATE", "task_name": "PRIVATE"})).completes().save(&scratch);

    let secret = json!({"task_preview": "use token=PRIVATE", "stderr_tail": "Bearer PRIVATE123 expired"});
    scratch.write(LOG, jsonl(&[finish("a", shop, 0, 1).with(secret)]));
    scratch.write("work/current/logs/team-lifecycle.ndjson", jsonl(&[spawn("a", "t", 0)]));
    let previews = json!({"input": {"new_preview": "PRIVATE", "content_preview": "PRIVATE"}});
    let buffer = [command("lead", "t", 0, "cat <<EOF PRIVATE body").with(previews)];
    scratch.write("work/current/supervisor-buffer.ndjson", jsonl(&buffer));
    let mail =
        json!({"ts": at(0), "hook": "mailbox-mirror", "decision": "pass", "summary": "PRIVATE", "body": "PRIVATE"});
    scratch.write("work/current/logs/mailbox-mirror.ndjson", jsonl(&[mail]));
    scratch.ok(&["ingest", scratch.home.to_str().unwrap()]);

    // Compression could hide text in the file's bytes, so every table is searched as well.
    let tables = rows(&scratch, "select table_name from duckdb_tables() where schema_name = 'raw'");
    let selects: Vec<_> =
        tables.iter().map(|table| format!("select t::varchar as row from raw.{table} as t")).collect();
    let stored = rows(&scratch, &selects.join(" union all "));
    assert!(
        stored.iter().any(|row| row.contains("kept-command"))
            && stored.iter().any(|row| row.contains("mailbox-mirror"))
    );
    assert_eq!(stored.iter().filter(|row| row.contains("PRIVATE")).collect::<Vec<_>>(), [""; 0]);
    assert!(!String::from_utf8_lossy(&std::fs::read(scratch.store()).unwrap()).contains("PRIVATE"));
}
