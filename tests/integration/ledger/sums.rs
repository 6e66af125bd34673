//! Each ledger gives everything to one cause, and adds up.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::Session;
use crate::logs::lines::claude::{FOLDER, Transcript};
use crate::logs::lines::{Edit, at, jsonl};
use crate::logs::rows;
use crate::scratch::Scratch;

#[test]
fn the_worked_example_of_the_docs() {
    let scratch = Scratch::new();
    let mut lead = Transcript::lead("s", scratch.project.to_str().unwrap(), -1);
    let usage = |read: i64, written: i64| json!({"message": {"usage": {"input_tokens": 0, "output_tokens": 100, "cache_read_input_tokens": read, "cache_creation_input_tokens": written}}});
    let input = json!({"file_path": scratch.path("big.rs")});
    let blocks = json!([
        {"type": "text", "text": "x".repeat(400 - input.to_string().len())},
        {"type": "tool_use", "id": "t", "name": "Read", "input": input},
    ]);
    lead.says("PRIVATE").answers("one", 0).with(usage(0, 20_000)).with(json!({"message": {"content": blocks}}));
    lead.push(json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "t", "content": "x".repeat(39_600)}]}}));
    lead.second = 10;
    lead.answers("two", 0)
        .with(usage(20_000, 10_000))
        .with(json!({"message": {"content": [{"type": "text", "text": "x".repeat(200)}]}}));
    lead.second = 1199;
    lead.says(&"x".repeat(200)).answers("three", 0).with(usage(0, 30_100)).save(&scratch);

    let of =
        |table| format!("select cause, item, api_equivalent_usd * 1000 from {table} order by api_equivalent_usd desc");
    assert_eq!(
        rows(&scratch, &of("ledger")),
        [
            "rebuild idle 103.5",
            "start unitemised 87",
            "tool-result Read big.rs 40.095",
            "output - 4.5",
            "own-output - 0.5925",
            "prompt - 0.1875"
        ]
    );
    // The last call alone still pays for what came in before the window.
    let last = scratch.ok(&[
        "sql",
        "--format",
        "csv",
        "--since",
        &at(600),
        "select round(sum(api_equivalent_usd), 6) from window_ledger where item = 'Read big.rs'",
    ]);
    assert_eq!(last.lines().last(), Some("0.00297"));
}

#[test]
fn each_second_of_a_turn_goes_to_one_thing_and_a_long_wait_counts_as_ten_minutes() {
    let scratch = Scratch::new();
    let mut session = Session::new(&scratch, "s", 0, 1000);
    session.runs("cargo test", 60, Ok(10)).edits(3000).rests(5000);
    // Two commands run side by side for 20 seconds, and one goes on for 10 more.
    let call =
        |id: &str, command: &str| json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
    session
        .answers()
        .transcript
        .with(json!({"message": {"content": [call("toolu_make", "make"), call("toolu_lint", "cargo clippy")]}}));
    session.transcript.second += 19;
    session.transcript.gets("toolu_make", json!({})).second += 9;
    session.transcript.gets("toolu_lint", json!({}));
    session.save(&scratch);
    assert_eq!(
        rows(
            &scratch,
            "select activity, if(activity = 'model', null, item), seconds from time_ledger order by seconds desc"
        ),
        ["approval Edit 600", "tool cargo test 60", "tool cargo clippy 20", "tool make 10", "model - 5"]
    );
}

/// A session that does all that real ones do to their context, in any order.
fn odd_session(scratch: &Scratch, number: i64, rng: &mut TestRng) {
    let mut below = |most: i64| i64::from(rng.next_u32()) % most;
    let mut session = Session::new(scratch, &format!("s{number}"), below(20_000), 1 + below(40_000));
    for step in 0..below(60) {
        match below(12) {
            0 => _ = session.rests(below(2000)),
            1 => session.context = 1 + session.context * below(100) / 100,
            2 => session.cached = below(1 + session.cached),
            3 => session.transcript.model = ["claude-opus-4-6", "claude-haiku-4-5", "no-such-model"][below(3) as usize],
            4 => {
                _ = session.transcript.push(
                    json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": {"durationMs": 900}}),
                )
            }
            5 => session.transcript.envelope["gitBranch"] = format!("b{}", below(3)).into(),
            6 => session.transcript.envelope["cwd"] = format!("/code/app{}", below(2)).into(),
            7 => {
                let (call, child) = (format!("toolu_launch_{number}_{step:012}"), format!("a{number}x{step}"));
                let mut thread = session.transcript.dispatches(&call, "Explore").child(&child, "PRIVATE");
                thread.runs("ls", None).answers(&child, below(500)).save(scratch);
                session.transcript.second = thread.second;
                session.transcript.gets(&call, json!({"status": "completed", "agentId": child}));
            }
            8 => _ = session.edits(1 + below(900)),
            _ => _ = session.reads(&format!("f{}.rs", below(4)), below(3000)),
        }
    }
    session.save(scratch);
    if below(3) == 0 {
        let copied = &session.transcript.lines[..1 + below(session.transcript.lines.len() as i64) as usize];
        let mut fork =
            Session::new(scratch, &format!("zfork{number}"), session.transcript.second + 50, session.context);
        fork.reads("f0.rs", 100).answers();
        let copied: Vec<Value> =
            copied.iter().map(|line| line.clone().with(json!({"sessionId": fork.transcript.name}))).collect();
        scratch.write(format!("{FOLDER}/zfork{number}.jsonl"), jsonl(copied.iter().chain(&fork.transcript.lines)));
    }
}

const SUMS: &str = "
    select
        coalesce((select sum(api_equivalent_usd) from window_ledger), 0) as usd,
        coalesce((select sum(api_equivalent_usd) from window_model_calls), 0) as usd_of_calls,
        coalesce((select sum(tokens) from window_ledger), 0) as tokens,
        coalesce((select sum(context_tokens + output_tokens) from window_model_calls), 0)::double as tokens_of_calls,
        coalesce((select sum(seconds) from window_time_ledger), 0) as seconds,
        (select count(*) from window_ledger where tokens < 0 or api_equivalent_usd < 0)
            + (select count(*) from window_time_ledger where seconds < 0) as negative";

#[test]
fn both_ledgers_add_up_in_any_window_and_scope_with_no_negative_row() {
    let (scratch, mut rng) = (Scratch::new(), TestRng::from_seed(RngAlgorithm::ChaCha, &[14; 32]));
    (0..40).for_each(|number| odd_session(&scratch, number, &mut rng));
    let seconds_of = |flags: &[&str]| {
        let sums: Value =
            serde_json::from_str(&scratch.ok(&[&["sql", "--format", "json", SUMS], flags].concat())).unwrap();
        let of = |name: &str| sums[0][name].as_f64().unwrap();
        assert!(
            (of("usd") - of("usd_of_calls")).abs() < 1e-9 && (of("tokens") - of("tokens_of_calls")).abs() < 1e-3,
            "{flags:?} {sums}"
        );
        assert!(of("negative") == 0.0 && of("usd") > 0.0, "{flags:?} {sums}");
        of("seconds")
    };
    let whole = seconds_of(&[]);
    let mut cuts: Vec<i64> =
        (0..5).map(|part| 1500 + 3500 * part + i64::from(rng.next_u32() % 2000)).chain([-1, 100_000]).collect();
    cuts.sort_unstable();
    let of_windows: f64 =
        cuts.windows(2).map(|pair| seconds_of(&["--since", &at(pair[0]), "--until", &at(pair[1])])).sum();
    let of_projects: f64 =
        ["/code/app0", "/code/app1", "."].iter().map(|project| seconds_of(&["--project", project])).sum();
    assert!(
        (of_windows - whole).abs() < 1e-3 && (of_projects - whole).abs() < 1e-3,
        "{whole} {of_windows} {of_projects}"
    );

    // No second is counted twice: a session's time lies between its first and its last line.
    let overlong =
        "from sessions join (select session_id, sum(seconds) as s from time_ledger group by 1) using (session_id)
        where s > epoch(last_at - started_at) + 1e-3";
    assert_eq!(rows(&scratch, &format!("select session_id {overlong}")), [""; 0]);
    assert_eq!(
        rows(&scratch, "select count(distinct cause), bool_or(api_equivalent_usd is null) from ledger"),
        ["7 true"]
    );

    // The rows by call are the same money and time, and each call's rows are its price.
    for (ledger, kind, amount) in [("ledger", "cause", "api_equivalent_usd"), ("time_ledger", "activity", "seconds")] {
        let sums = |table: &str| {
            format!("(select session_id, branch, {kind}, sum({amount}) as amount from {table} group by all)")
        };
        let (whole, by_call) = (sums(ledger), sums(&format!("{ledger}_by_call")));
        let differences = format!(
            "select count(*) > 100, count(*) filter (abs(amount) > 1e-6) from (select sum(amount) as amount
             from (from {whole} union all select * replace (-amount as amount) from {by_call}) group by session_id, branch, {kind})"
        );
        assert_eq!(rows(&scratch, &differences), ["true 0"], "{ledger}");
    }
    let mispriced = "select count(*) from model_calls
        left join (select call_id, turn as paid_turn, sum(api_equivalent_usd) as usd from ledger_by_call group by all) using (call_id)
        where abs(coalesce(usd, 0) - coalesce(api_equivalent_usd, 0)) > 1e-9 or paid_turn is distinct from turn";
    assert_eq!(rows(&scratch, mispriced), ["0"]);
}

#[test]
fn a_fork_carries_its_parents_files_whichever_of_the_two_is_read_first() {
    let of_fork = "select step, kept_tokens from window_contexts where session_id = 'fork' order by step";
    let carried = "select item, round(tokens) from ledger where session_id = 'fork' and cause = 'tool-result'";
    let found = [false, true].map(|is_parent_late| {
        let scratch = Scratch::new();
        let mut parent = Session::new(&scratch, "parent", 0, 1000);
        parent.reads("big.rs", 9000).answers();
        let mut fork = Session::new(&scratch, "fork", 100, parent.context);
        fork.answers();
        let copied = parent.transcript.lines.iter().map(|line| line.clone().with(json!({"sessionId": "fork"})));
        let whole = jsonl(copied.collect::<Vec<_>>().iter().chain(&fork.transcript.lines));
        // The older file is credited with the calls that both have, so the parent's is made first and then hidden.
        let (file, hidden) = (scratch.path(parent.transcript.file()), scratch.root.join("hidden"));
        parent.transcript.save(&scratch);
        std::thread::sleep(std::time::Duration::from_millis(20));
        scratch.write(format!("{FOLDER}/fork.jsonl"), whole);
        if is_parent_late {
            std::fs::rename(&file, &hidden).unwrap();
            assert_eq!(rows(&scratch, of_fork).len(), 3);
            std::fs::rename(&hidden, &file).unwrap();
        }
        [rows(&scratch, of_fork), rows(&scratch, carried)].concat()
    });
    assert_eq!(found[0], found[1]);
    assert_eq!(found[0][0], "3 10000");
    assert!(found[0].len() == 2 && found[0][1].starts_with("Read big.rs 89"), "{found:?}");
}

#[test]
fn a_new_line_changes_the_stored_rows_of_its_own_session_alone() {
    let scratch = Scratch::new();
    Session::new(&scratch, "still", 0, 1000).reads("a.rs", 500).save(&scratch);
    let mut growing = Session::new(&scratch, "growing", 0, 1000);
    growing.reads("b.rs", 500).save(&scratch);
    scratch.ok(&["ingest"]);
    // A row that was made again would lose this mark.
    duckdb::Connection::open(scratch.store()).unwrap().execute_batch("update raw.steps set lifetime_s = 7").unwrap();
    growing.works(1).save(&scratch);
    let marks =
        "select session_id, count(*), count(*) filter (lifetime_s = 7) from window_contexts group by all order by all";
    assert_eq!(rows(&scratch, marks), ["growing 4 0", "still 2 2"]);
}

#[test]
fn no_view_that_a_projects_rule_may_read_has_another_projects_rows() {
    let scratch = Scratch::new();
    let mut other = Transcript::lead("other", "/code/other", 0);
    other.says("go").dispatches("a", "helper").child("a", "go").runs("ls", None).answers("child", 1).save(&scratch);
    other.gets("a", json!({"status": "completed", "agentId": "a"})).save(&scratch);
    let views = regex::Regex::new(r"temp view (\w+)").unwrap();
    let count = |view: regex::Captures| {
        format!("select count(*) as n from {0} where contains({0}::varchar, 'other')", &view[1])
    };
    let counts: Vec<_> = views.captures_iter(include_str!("../../../queries/window.sql")).map(count).collect();
    let sql = format!("select count(*) filter (n > 0) from ({})", counts.join(" union all "));
    let holding = |scope: &str| scratch.ok(&["sql", "--project", scope, "--format", "csv", &sql]);
    assert!(holding("/code/other").lines().last().unwrap().parse::<usize>().unwrap() > 12);
    assert_eq!(holding(".").lines().last(), Some("0"));
}

#[test]
fn a_report_gives_each_call_to_its_own_week() {
    const DAY_S: i64 = 86_400;
    let scratch = Scratch::new();
    let week = chrono::DateTime::parse_from_rfc3339("2026-12-14T00:00:00Z").unwrap();
    let monday = (week - chrono::DateTime::parse_from_rfc3339(&at(0)).unwrap()).num_seconds();
    for (day, start_tokens) in [(-9, 20_000), (-6, 150_000), (-2, 90_000), (1, 900_000)] {
        let mut session = Session::new(&scratch, &format!("s{day}"), monday + day * DAY_S, start_tokens);
        session.reads("a.rs", 5000).rests(3 * DAY_S / 2).works(3).rests(DAY_S).works(3).save(&scratch);
    }
    for (days, until) in [(7, 0), (4, -3)] {
        let (now, until) = (at(monday + days * DAY_S), at(monday + until * DAY_S));
        let usd = |sql: &str| -> f64 {
            let csv = scratch.ok(&["sql", "--week", "2026-W51", "--now", &now, "--format", "csv", sql]);
            csv.lines().nth(1).unwrap().parse().unwrap()
        };
        let calls = "select sum(api_equivalent_usd) from model_calls";
        let before = usd(&format!("{calls} where ts >= '2026-12-07' and ts < '{until}'"));
        scratch.ok(&["report", "--week", "2026-W51", "--now", &now, "--out", "out"]);
        let shift = &serde_json::from_str::<Value>(&scratch.read("out/report.json")).unwrap()["shift"];
        for (found, right) in [
            (shift["now"].as_f64().unwrap(), usd(&format!("{calls} where ts >= '2026-12-14'"))),
            (shift["before"].as_f64().unwrap(), before),
        ] {
            assert!((found - right).abs() < 1e-9, "{found} is not {right} after {days} days");
        }
    }
}
