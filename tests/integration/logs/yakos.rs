//! Every generation of yakOS's dispatch log, where it is looked for, and the hook logs.

use serde_json::json;

use super::lines::yakos::{LOG, command, edit, finish, refusal, spawn, start, violation};
use super::lines::{Edit, at, jsonl};
use super::{rows, rows_of, shop};
use crate::scratch::{Ran, Scratch};

#[test]
fn all_four_writer_generations_load_from_one_file() {
    let scratch = Scratch::new();
    let go_zeros = json!({"exit_code": 0, "duration_s": 0, "output_bytes": 0, "est_input_tokens": 0});
    let lines = [
        start("b1", "/p", 0),
        start("b2", "/p/", 1),
        start("g1", "/p", 2).with(go_zeros.clone()).with(json!({"model": "opus"})),
        start("g1-lost", "/p", 3).with(go_zeros),
        violation("b1", 10, 0.7),
        finish("b1", "", 10, 0).without("project"),
        finish("b2", "/p", 11, 127)
            .with(json!({"model_resolved": "sonnet", "stderr_tail": "not found\n", "eval_run_id": null})),
        finish("g1", "/p", 13, -1).with(json!({"duration_s": 10.4})),
        // A console turn writes its start only when it has ended.
        finish("g2", "/p", 30, 0)
            .with(json!({"billing": "api", "model": "haiku", "model_id": "claude-haiku-4-5", "jev_shadow": "x"})),
        start("g2", "/p", 20),
        refusal("refused", 40),
        json!({"type": "gateway_request", "ts": at(41), "status": 200, "input_tokens": 5, "duration_s": 1}),
        json!({"type": "config_changed", "ts": at(42), "agent": "no-dispatch"}),
        json!({"type": "from_the_future", "ts": at(43), "shape": {"sides": [3]}}),
    ];
    scratch.write(LOG, jsonl(&lines));
    let sql = "select agent, project, outcome, exit_code, duration_s, second(started_at), model, error from dispatches order by agent";
    let expected = [
        "b1 /p ok 0 10 0 - -",
        "b2 /p failed 127 10 1 sonnet not found",
        "g1 /p failed -1 10.4 2 opus -",
        "g1-lost /p unfinished - - 3 - -",
        "g2 /p ok 0 10 20 claude-haiku-4-5 -",
        "refused - refused - - 40 - -",
    ];
    assert_eq!(rows(&scratch, sql), expected);

    let sql = "select line, type, project, extra::varchar as extra, dispatch_id is not null as linked
               from events where line in (5, 9, 12, 13, 14) order by line";
    let expected = [
        "5 budget_violation /p - true",
        r#"9 dispatch_finished /p {"jev_shadow":"x"} true"#,
        r#"12 gateway_request - {"status":200,"input_tokens":5,"duration_s":1} false"#,
        "13 config_changed - - false",
        r#"14 from_the_future - {"shape":{"sides":[3]}} false"#,
    ];
    assert_eq!(rows(&scratch, sql), expected);
}

#[test]
fn every_shape_of_usage_is_read_and_an_unknown_cost_is_not_zero() {
    let scratch = Scratch::new();
    let go = |usd: f64| json!({"input_tokens": 1, "output_tokens": 2, "cache_read": 3, "cache_creation": 4, "total_cost_usd": usd});
    let nested = json!({"input_tokens": 1, "output_tokens": 2, "cache_read_input_tokens": 3,
                        "cache_creation_input_tokens": 4, "cache_creation": {"ephemeral_5m_input_tokens": 4}});
    let cases = [
        (json!({"usage": go(0.5)}), "1 2 3 4 0.5 -"),
        (json!({}), "- - - - - -"),
        (json!({"usage": {"input_tokens": null, "output_tokens": 2, "total_cost_usd": null}}), "- 2 - - - -"),
        (json!({"runtime": "codex", "usage": go(0.0)}), "1 2 3 4 - -"),
        (
            json!({"runtime": "codex", "usage": {"input_tokens": 9, "output_tokens": 2, "cache_read": 0, "total_tokens": 11}}),
            "9 2 0 - - -",
        ),
        (
            json!({"runtime": "agy", "usage": {"input_tokens": 9, "output_tokens": 2, "source": "estimate"}}),
            "9 2 - - - -",
        ),
        (
            json!({"runtime": "claude-sdk", "usage": {"total_cost_usd": 0.25, "num_turns": 2, "usage": nested}}),
            "1 2 3 4 0.25 -",
        ),
        (json!({"runtime": "claude-sdk", "usage": {"source": "none"}}), "- - - - - -"),
        (
            json!({"runtime": "antigravity-sdk", "usage": {"prompt_token_count": 7, "response_token_count": 8}}),
            "7 8 - - - -",
        ),
        (json!({"runtime": "plugin", "usage": [1, 2]}), "- - - - - -"),
        (json!({"runtime": "plugin", "usage": "plenty"}), "- - - - - -"),
        (
            json!({"runtime": "plugin", "usage": {"input_tokens": {"text": 1}, "output_tokens": 2, "cache_read": false}}),
            "- 2 - - - -",
        ),
        (json!({"billing": "subscription", "api_equivalent_usd": 0.75, "usage": go(0.75)}), "1 2 3 4 - 0.75"),
        (json!({"billing": "local", "usage": go(0.5)}), "1 2 3 4 - -"),
        (json!({"usage": go(-1.0).with(json!({"input_tokens": -5, "output_tokens": 1e15}))}), "- - 3 4 - -"),
    ];
    let lines: Vec<_> = cases.iter().map(|(keys, _)| finish("a", "/p", 0, 0).with(keys.clone())).collect();
    scratch.write(LOG, jsonl(&lines));
    let sql = "select input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd, api_equivalent_usd
               from dispatches order by line";
    assert_eq!(rows(&scratch, sql), cases.map(|(_, expected)| expected));
}

#[test]
fn partners_that_arrive_in_later_ingests_complete_their_dispatch() {
    let scratch = Scratch::new();
    let sql = "select agent, project, outcome, (select project from events where type = 'budget_violation') as over
               from dispatches order by agent";
    let early = [start("a", "/a", 100), violation("b", 10, 0.7), finish("b", "", 10, 0).without("project")];
    scratch.write(LOG, jsonl(&early));
    assert_eq!(rows(&scratch, sql), ["a /a unfinished -", "b - ok -"]);
    scratch.append(LOG, jsonl(&[finish("a", "", 110, 1).without("project")]));
    scratch.write(format!("{LOG}.1"), jsonl(&[start("b", "/b", 0)]));
    assert_eq!(rows(&scratch, sql), ["a /a failed /b", "b /b ok /b"]);
}

/// Each chunk of 1 MiB goes to another thread, and every finish here lies two chunks after its start.
#[test]
fn a_log_of_many_chunks_keeps_its_order_its_pairs_and_its_twins() {
    let scratch = Scratch::new();
    let padded = |line: serde_json::Value| line.with(json!({"task_preview": "word ".repeat(38)}));
    let starts = (0..8000).map(|second| padded(start("worker", "/p", second)));
    let finishes = (0..8000).map(|second| finish("worker", "/p", second + 10, 0));
    let twin = || [refusal("twin", 0)];
    scratch.write(LOG, jsonl(&Vec::from_iter(twin().into_iter().chain(starts).chain(finishes).chain(twin()))));

    let sql = "select count(*) as lines, count(*) filter (log_order = line) as in_order from events";
    assert_eq!(rows(&scratch, sql), ["16002 16002"]);
    let sql = "select outcome, count(*) as runs, max(epoch(ts - started_at)) as longest_s from dispatches group by all order by all";
    assert_eq!(rows(&scratch, sql), ["ok 8000 10", "refused 2 0"]);
}

#[test]
fn a_newer_parser_reads_the_surviving_files_again_and_keeps_their_pairs() {
    let scratch = Scratch::new();
    let ended = |agent, second| finish(agent, "", second, 0).without("project");
    let gone = scratch.write(format!("{LOG}.2"), jsonl(&[start("a", "/a", 0)]));
    scratch.write(
        format!("{LOG}.1"),
        jsonl(&[ended("a", 10), start("b", "/b", 20), ended("b", 30), start("c", "/c", 40)]),
    );
    scratch.write(LOG, jsonl(&[ended("c", 50)]));
    let sql = "select dispatch_id, agent, project, started_at, outcome, duration_s from dispatches order by agent";
    let before = rows(&scratch, sql);

    [gone, scratch.path(LOG)].iter().for_each(|file| std::fs::remove_file(file).unwrap());
    let misread = "update raw.sources set parser_version = 0, stamp = 0;
                   update raw.yakos_events set duration_s = 99 where agent = 'b'";
    duckdb::Connection::open(scratch.store()).unwrap().execute_batch(misread).unwrap();
    assert_eq!(rows(&scratch, sql), before);
}

#[test]
fn variables_move_the_logs_unless_a_home_is_given() {
    let scratch = Scratch::new();
    let log = |path: &str, agent: &str| scratch.write(path, jsonl(&[finish(agent, "/p", 0, 0)]));
    log(LOG, "home");
    (1..=5).for_each(|number| drop(log(&format!("{LOG}.{number}"), &format!("home{number}"))));
    log("~/folder/dispatch-log.ndjson", "folder");
    log("~/folder/dispatch-log.ndjson.1", "folder1");
    log("~/file/runs.log", "file");
    log("~/file/runs.log.1", "file1");
    log("~/file/other.log", "other");
    let agents = |place: &str, flags: &[&str]| {
        let sql = "select string_agg(agent, ' ' order by agent) from dispatches";
        let mut command = scratch.command(&[&["sql", "--db", ":memory:", "--format", "json", sql], flags].concat());
        let ran = Ran::from(command.env("YAKOS_DISPATCH_LOG", scratch.path(place)).output().unwrap());
        rows_of(&scratch, &ran.expect(0).stdout).concat()
    };
    let usual = "home home1 home2 home3 home4 home5";
    assert_eq!(agents("~/folder", &[]), format!("folder folder1 {usual}"));
    assert_eq!(agents("~/file/runs.log", &[]), format!("file file1 {usual}"));
    assert_eq!(agents("~/folder", &["--home", scratch.home.to_str().unwrap()]), usual);
}

#[test]
fn hook_logs_are_read_from_the_work_folder_and_its_archives() {
    let scratch = Scratch::new();
    let work = |path: &str| scratch.path(format!("~/agent-control/store/work/{path}"));
    scratch.write("~/agent-control/store/.project-path", format!("{}\r\n", shop(&scratch)));
    scratch.write(work("archive/v1/logs/path-log.ndjson"), jsonl(&[edit("yakos:backend", "s1", 0, "a.ts")]));
    scratch.write(work("archive/v1/logs/team-lifecycle.ndjson"), jsonl(&[spawn("yakos:backend", "s1", 0)]));
    let jq_missing =
        json!({"ts": at(5), "hook": "path-log", "severity": "WARN", "decision": "pass", "reason": "no jq"});
    scratch.write(work("current/logs/path-log.ndjson"), jsonl(&[jq_missing, edit("lead", "s2", 10, "b.ts")]));
    let same_edit = command("lead", "s2", 11, "").with(json!({"tool": "Edit", "input": {"file_path": "b.ts"}}));
    let buffer = [same_edit, command("lead", "s2", 20, "git status"), command("lead", "s2", 30, "ls")];
    scratch.write(work("current/supervisor-buffer.ndjson"), jsonl(&buffer[..2]));
    scratch.write("work/current/logs/path-log.ndjson", jsonl(&[edit("lead", "in-place", 40, "c.ts")]));
    scratch.write("~/agent-control/loose/work/current/logs/path-log.ndjson", jsonl(&[edit("lead", "s3", 50, "d.ts")]));
    scratch.ok(&["ingest"]);

    // The buffer drops its oldest line, and then the whole folder is archived.
    scratch.write(work("current/supervisor-buffer.ndjson"), jsonl(&buffer[1..]));
    std::fs::rename(work("current"), work("archive/v2")).unwrap();
    let sql = "select project, agent, tool, coalesce(command, file_path) as what, outcome from tool_calls order by ts";
    let expected = [
        "~/code/shop backend Edit a.ts -",
        "~/code/shop lead Edit b.ts -",
        "~/code/shop lead Bash git status -",
        "~/code/shop lead Bash ls -",
        "~/code/shop lead Edit c.ts -",
        "~/agent-control/loose lead Edit d.ts -",
    ];
    assert_eq!(rows(&scratch, sql), expected);
    let sql = "select source, project, agent, outcome, (select count(*) from rejects) as bad from dispatches";
    assert_eq!(rows(&scratch, sql), ["yakos ~/code/shop backend - 0"]);
}
