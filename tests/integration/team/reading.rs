//! A team's tables, findings and report.

use serde_json::{Value, json};

use super::{CALLS, TeamFolder, person};
use crate::ledger::waste::at_level;
use crate::ledger::{Session, starts, time};
use crate::scratch::{Scratch, assert_has};

/// All that the ledgers and the rules read, without what only a team or only a machine has.
const EVERYTHING: &str = "
    select count(*), sum(hash(call_id, previous_call_id, thread_id, session_id, dispatch_id, agent, model, ts, duration_s, turn, branch,
        skill, context_tokens, output_tokens, output_bytes, prompt_bytes, is_lower_bound, purpose, round(api_equivalent_usd, 9))) from model_calls;
    select count(*), sum(hash(call_id, model_call_id, session_id, agent, tool, kind, task, ts, outcome, exit_code, duration_s, waited_s,
        typed_programs, run_s, was_asked, is_wait, awaited_call_id, kept_running, result_bytes, error_signature, if(starts_with(relative_path, '/'), null, relative_path))) from tool_calls;
    select count(*), sum(hash(dispatch_id, session_id, agent, runtime, model, ts, outcome, duration_s, input_tokens, cost_usd)) from dispatches;
    select count(*), sum(hash(session_id, label, turns, model_calls, tool_errors, pull_requests, is_lower_bound)) from sessions;
    select (select count(*) from session_events), (select count(*) from offered_tools), (select count(*) from rate_limits),
        (select count(*) from events), (select round(sum(cost_usd), 6) from usage);
    select kind, name, sum(bytes), sum(tokens) from start_parts group by all order by all;
    select is_manual, hook, task, sum(duration_s) from session_events group by all order by all;
    select cause, item, round(sum(api_equivalent_usd), 6) from ledger group by all order by all;
    select activity, item, round(sum(seconds), 3) from time_ledger group by all order by all";

#[test]
fn a_team_has_the_same_polls_approvals_hooks_and_starts() {
    let (scratch, team) = (Scratch::new(), TeamFolder::new());
    starts::itemised(&scratch).save(&scratch);
    time::polling_scripts().save(&scratch);
    for (at, mut lead) in [time::approvals(), time::hooks(), time::background_commands()].into_iter().enumerate() {
        // Each needs ids of its own.
        let renamed = |line: &Value| {
            let text =
                line.to_string().replace("\"s\"", &format!("\"s{at}\"")).replace("\"msg_", &format!("\"msg_{at}"));
            serde_json::from_str(&text.replace("\"end\"", &format!("\"end{at}\"")).replace("s#", &format!("s{at}#")))
                .unwrap()
        };
        (lead.lines, lead.name) = (lead.lines.iter().map(renamed).collect(), format!("s{at}"));
        lead.save(&scratch);
    }
    team.share(&scratch, "ann", &["--all-projects"]);
    let query = ["sql", "--format", "csv", EVERYTHING];
    let own = scratch.ok(&query);
    for part in
        ["skill,graft,200,50", "rebuild,tool-search", "Stop,notify,10", "approval,deploy,120", "tool,cargo test,413"]
    {
        assert_has(&own, part);
    }
    assert_eq!(Scratch::new().ok(&[&query[..], &["--team", &team.path]].concat()), own);
    assert!(!team.everything().contains("PRIVATE"));
}

#[test]
fn the_sample_shared_from_three_machines_is_the_sample() {
    let (scratch, team) = (Scratch::new(), TeamFolder::new());
    scratch.ok(&["demo", "--out", "demo"]);
    let home = scratch.path("demo/home").to_string_lossy().into_owned();
    let on = |db: &str, args: &[&str]| scratch.run(&[args, &["--home", &home, "--db", db]].concat());
    // Ann's desktop has the yakOS logs, her laptop a part of her sessions as it once was, and Bob has the Codex sessions.
    let folder = scratch.path("demo/home/.claude/projects/tidepool");
    let transcript = scratch.snapshot(&folder).into_iter().max_by_key(|(_, bytes)| bytes.len()).unwrap();
    let lines: Vec<&[u8]> = transcript.1.split_inclusive(|byte| *byte == b'\n').collect();
    let older_copy =
        scratch.write(scratch.path("laptop").join(transcript.0.file_name().unwrap()), lines[..60].concat());
    for (db, name, paths) in [
        ("laptop.db", "ann", vec![older_copy.to_str().unwrap()]),
        ("desktop.db", "ann", vec!["demo/home/.claude/projects", "demo/home/.yakos-state", "demo/home/agent-control"]),
        ("bob.db", "bob", vec!["demo/home/.codex"]),
    ] {
        on(db, &[&["ingest"], &paths[..]].concat()).expect(0);
        on(db, &["share", &team.path, "--as", name, "--all-projects", "--no-ingest"]).expect(0);
    }

    let both =
        |args: &[&str]| [&[][..], &["--team", &team.path]].map(|flags| on("all.db", &[args, flags].concat()).stdout);
    let [own, shared] = both(&["sql", "--format", "csv", EVERYTHING]);
    assert!(own.lines().count() > 30 && own == shared, "{own}\n{shared}");
    let [own, shared] =
        both(&["audit", "dispatch", "waste", "--project", "tidepool", "--week", "last", "--format", "json"])
            .map(|json| serde_json::from_str::<Value>(&json).unwrap());
    let is_out_of_reach =
        |check: &&Value| check["reason"].as_str().is_some_and(|reason| reason.starts_with("a team folder"));
    let out_of_reach: Vec<&Value> =
        shared["checks"].as_array().unwrap().iter().filter(is_out_of_reach).map(|check| &check["rule"]).collect();
    assert_eq!(out_of_reach.len(), 5, "{out_of_reach:?}");
    let found = |audit: &Value| {
        let findings =
            audit["findings"].as_array().unwrap().iter().filter(|finding| !out_of_reach.contains(&&finding["rule"]));
        let stake = |value: &Value| value.as_f64().map(|stake| (stake * 1e4).round());
        findings
            .map(|it| {
                format!(
                    "{} {} {} {:?}",
                    it["rule"],
                    it["subject"],
                    it["severity"],
                    [stake(&it["at_stake_usd"]), stake(&it["at_stake_s"])]
                )
            })
            .collect::<Vec<_>>()
    };
    assert!(found(&own).len() > 10);
    assert_eq!(found(&own), found(&shared));
}

#[test]
fn a_child_keeps_its_dispatch_when_another_machine_has_it_without_its_lead() {
    let (scratch, team) = (Scratch::new(), TeamFolder::new());
    scratch.ok(&["demo", "--out", "demo"]);
    let files = scratch.snapshot("demo/home/.claude/projects/tidepool").into_iter().map(|(path, _)| path);
    let child = files
        .map(|path| path.to_string_lossy().into_owned())
        .find(|path| path.ends_with("jsonl") && path.contains("subagents"));
    for (name, path) in [("ann", child.unwrap().as_str()), ("bob", "demo/home/.claude/projects")] {
        scratch.ok(&["ingest", path, "--db", name]);
        team.share(&scratch, name, &["--all-projects", "--no-ingest", "--db", name]);
    }
    assert_eq!(team.query("select distinct dispatch_id is null from model_calls where is_subagent"), ["false"]);
}

#[test]
fn the_report_counts_people_names_who_is_late_and_can_hide_their_names() {
    let team = TeamFolder::new();
    let people = [("Zoe", "2026-12-21"), ("Annika Lee", "2026-12-21"), ("bob", "2026-12-16")].map(|(name, day)| {
        let scratch = Scratch::new();
        for number in 0..if name == "Zoe" { 30 } else { 2 } {
            let mut session = Session::new(
                &scratch,
                &format!("{}{number}", name.len() + day.len() + usize::from(name == "bob")),
                number,
                150_000,
            );
            session.transcript.envelope["gitBranch"] =
                json!(format!("{}/cart", name.split(' ').next().unwrap().to_lowercase()));
            session
                .runs("npm test", 1, Err("Exit code 1\nError: connect ECONNREFUSED"))
                .works(3)
                .runs("npm test", 1, Ok(10))
                .save(&scratch);
        }
        team.share(&scratch, name, &["--now", day]);
        scratch
    });
    let lead = &people[0];
    let summary = lead.ok(&["report", "--team", &team.path, "--week", "last", "--out", "out"]);
    assert_has(summary, "The totals are incomplete. Not shared lately, with the day of the last share: bob (16 Dec).");
    let report = lead.read("out/report.md");
    assert_has(&report, "| Sessions | **≥ 34** |");
    assert!(report.lines().any(|line| line.contains("the same error 34 times in 34 sessions") && line.contains("It touched 3 people")), "{report}");
    let rows = ["| Annika Lee |", "| Zoe |", "| bob |"].map(|row| report.find(row).unwrap());
    assert!(rows.is_sorted(), "people are in order of name, not of cost");
    assert_has(lead.ok(&["cost", "--by", "person", "--team", &team.path, "--json"]), r#""rows":[{"key":"Annika Lee""#);
    assert_has(lead.ok(&["show", "last", "--team", &team.path]), "npm test");
    assert_has(lead.run(&["cost", "--by", "person"]).expect(2).stderr, "--team DIR");

    let summary = lead.ok(&["report", "--team", &team.path, "--week", "last", "--out", "safe", "--redact"]);
    let texts = lead.snapshot("safe").into_iter().map(|(_, bytes)| String::from_utf8(bytes).unwrap()).chain([summary]);
    let everything = texts.collect::<String>().to_lowercase();
    assert!(["zoe", "annika", "bob", "[team]", "/cart"].iter().all(|name| !everything.contains(name)));
    ["person 3", "branch 1", "it touched 3 people"].iter().for_each(|words| assert_has(&everything, words));
}

#[test]
fn the_readers_aliases_and_prices_apply() {
    let (ann, bob, team) = (person("a"), person("b"), TeamFolder::new());
    ann.write(".git/HEAD", "ref: refs/heads/main");
    ann.write(".git/config", "[remote \"origin\"]\nurl = git@example.com:tide/shop.git");
    bob.write("~/.config/retrolog/config.toml", "[prices.claude-sonnet-4-5]\noutput = 999");
    team.share(&ann, "ann", &[]);
    team.share(&bob, "bob", &[]);
    assert_eq!(team.query(CALLS), ["ann,3", "bob,3"]);
    let cost = || ann.run(&["cost", "--by", "project", "--team", &team.path]).expect(0);
    assert_has(cost().stdout, r#"join them with `"shop" = "example.com/tide/shop"`"#);

    let config = "[aliases]\n\"sh*\" = \"example.com/tide/shop\"\n[prices.claude-sonnet-4-5]\noutput = 10000";
    ann.write("~/.config/retrolog/config.toml", config);
    let sql = "select project, round(sum(output_usd), 6) from window_model_calls group by all";
    let in_checkout = ann.ok(&["sql", "--team", &team.path, "--project", ".", "--format", "csv", sql]);
    assert_eq!(in_checkout.lines().last(), Some("example.com/tide/shop,6.0"));
    assert_eq!(ann.run(&["cost"]).stderr, "", "an alias for the team is no idle alias");
}

#[test]
fn a_readers_copy_follows_again_only_the_sessions_that_changed() {
    let (ann, bob, reader, team) = (person("ann"), Scratch::new(), Scratch::new(), TeamFolder::new());
    let mut growing = Session::new(&bob, "bob", 0, 1000);
    growing.runs("make", 5, Ok(10)).save(&bob);
    team.share(&ann, "ann", &[]);
    team.share(&bob, "bob", &[]);
    let marks =
        "select person, count(*), count(*) filter (lifetime_s = 7) from window_contexts group by all order by all";
    let seen = |sql: &str| -> Vec<String> {
        reader.ok(&["sql", "--team", &team.path, "--format", "csv", sql]).lines().skip(1).map(String::from).collect()
    };
    assert_eq!(seen(marks), ["ann,3,0", "bob,2,0"]);
    // A row that was made again would lose this mark.
    let is_copy = |path: &std::path::PathBuf| path.to_str().unwrap().contains("store.team-");
    let copy = reader.root.read_dir().unwrap().map(|entry| entry.unwrap().path()).find(is_copy).unwrap();
    duckdb::Connection::open(copy).unwrap().execute_batch("update raw.steps set lifetime_s = 7").unwrap();

    growing.works(1).save(&bob);
    team.share(&bob, "bob", &[]);
    team.share(&person("abe"), "abe", &[]);
    assert_eq!(seen(marks), ["abe,3,0", "ann,3,3", "bob,4,0"]);
    team.share(&ann, "ann", &["--withdraw"]);
    assert_eq!(
        seen("select count(*), (select count(distinct session_key) from raw.spent_time) from raw.steps"),
        ["7,2"]
    );
}

#[test]
fn one_persons_limit_says_nothing_of_anothers_work() {
    let (ann, bob, team) = (Scratch::new(), Scratch::new(), TeamFolder::new());
    at_level(&ann, 0, Some(("plus", 100.0, 10)));
    at_level(&ann, 2, None);
    at_level(&bob, 1, Some(("plus", 3.0, 20)));
    at_level(&bob, 3, None);
    team.share(&ann, "ann", &[]);
    team.share(&bob, "bob", &[]);
    let audit = Scratch::new().audit(&["waste", "--team", &team.path, "--all-projects"]);
    let found = audit.findings("waste/past-limit");
    assert_eq!(found.len(), 1, "{found:?}");
    assert_has(&found[0]["message"], "20 Codex calls came while a limit of ann's plus plan was used up");
}
