//! What an upgrade mends in a store of an earlier release.

use super::*;
use crate::logs::lines::claude::Transcript;
use crate::logs::lines::jsonl;
use crate::scratch::assert_has;

const COUNTS: &str =
    "select (select count(*) from sessions), (select count(*) from dispatches), count(agent) from model_calls";

fn session_with_child(scratch: &Scratch) {
    let mut lead = Transcript::lead("s", scratch.project.to_str().unwrap(), 0);
    lead.says("go").dispatches("a", "helper").child("a", "PRIVATE a").answers("child", 1).save(scratch);
    lead.gets("a", json!({"status": "completed", "agentId": "a"})).save(scratch);
}

#[test]
fn a_forget_that_matches_no_thread_leaves_sessions_and_dispatches() {
    let scratch = Scratch::new();
    session_with_child(&scratch);
    let mut passing = Transcript::lead("s", "/elsewhere", 50);
    scratch.append(passing.file(), jsonl(&passing.push(json!({"type": "system", "subtype": "local_command"})).lines));
    assert_eq!(scratch.query("select count(*) from projects"), ["2"]);
    assert_has(scratch.ok(&["forget", "--before", "365d", "--yes"]), "No row matches");
    assert_eq!(texts(&connect(&scratch.store()), "select count(*)::varchar from raw.thread_owners"), ["2"]);
    assert_eq!(scratch.query(COUNTS), ["1,1,2"]);
}

#[test]
fn a_store_that_lost_its_derived_tables_heals_without_its_logs() {
    let scratch = Scratch::new();
    session_with_child(&scratch);
    scratch.ok(&["ingest"]);
    make_format_12(&scratch.store());
    connect(&scratch.store()).execute_batch(LOSE_DERIVED_TABLES).unwrap();
    assert!(scratch.ok(&["sql", "--no-ingest", "--format", "csv", COUNTS]).ends_with("\n1,1,2\n"));
}

#[test]
fn prose_leaves_rows_findings_and_every_copy_of_the_store() {
    let scratch = Scratch::new();
    let mut session = Transcript::lead("s", scratch.project.to_str().unwrap(), 0);
    (0..6).for_each(|_| _ = session.runs("git commit -m fix", Some("Exit code 1\nError: hook failed")));
    session.save(&scratch);
    scratch.ok(&["audit", "dispatch", "--fail-on", "never"]);
    scratch.ok(&["share", "../team", "--as", "ann", "--with-errors"]);
    scratch.ok(&["cost", "--team", "../team"]);
    fs::remove_file(scratch.path(session.file())).unwrap();
    make_format_12(&scratch.store());
    let (command, error) =
        ("X=wqsword git commit -m \"prepare the wqdublin layoffs\"", "E: Command '['deploy', 'wqhorse']' timed out");
    let store = connect(&scratch.store());
    store.execute_batch("set force_compression = 'uncompressed'").unwrap();
    store.execute("update raw.tool_uses set command = ?", [command]).unwrap();
    store.execute("update raw.tool_results set error = $1, error_signature = $1", [error]).unwrap();
    let quote = "update raw.findings set message = replace(message, 'git commit -m fix', left($1, 50) || '…'), evidence = json_object('latest', $2)";
    assert_eq!(store.execute(quote, [command, error]).unwrap(), 1);
    drop(store);
    assert_eq!(tables_holding(&scratch.store(), "wqdublin"), ["raw.findings", "raw.tool_uses"]);
    fs::copy(scratch.store(), scratch.root.join("store.duckdb.format-6.bak")).unwrap();

    assert_has(scratch.run(&["ingest"]).expect(0).stderr, "store.duckdb.format-12.bak");
    assert_eq!(store_files(&scratch), ["store.duckdb"]);
    for text in ["wqsword", "wqdublin", "wqhorse"] {
        assert_eq!(
            (tables_holding(&scratch.store(), text), has_bytes(&scratch.store(), text)),
            (vec![], false),
            "{text}"
        );
    }
    let kept = "select distinct command, task from tool_calls";
    assert_eq!(scratch.query(kept), ["X=*** git commit -m '…',git commit"]);
    assert_has(scratch.query("select message from findings").concat(), "X=*** git commit -m");
}

/// Does what `forget` did in format 6, which stored no prompts, to the calls that meet a condition.
fn forget_as_format_6(scratch: &Scratch, condition: &str) {
    scratch.ok(&["ingest"]);
    let sql = format!(
        "insert into raw.forgotten select key from raw.responses where {condition};
         insert into raw.forgotten select key from (select key, path, started_at as ts from raw.threads) where {condition};
         delete from raw.responses where {condition};
         delete from raw.session_events;
         delete from raw.threads where key not in (select thread_key from raw.responses);
         update raw.threads set started_at = (select min(ts) from raw.responses where thread_key = threads.key) where key in (from raw.forgotten);
         delete from raw.logged_paths where path not in (select path from raw.responses);
         update raw.sources set file = null where source_id not in (select source_id from raw.responses)"
    );
    connect(&scratch.store()).execute_batch(&sql).unwrap();
    make_format_12(&scratch.store());
}

#[test]
fn what_an_earlier_release_forgot_stays_forgotten() {
    let scratch = Scratch::new();
    let (shop, client) = (scratch.project.to_str().unwrap(), "/work/zqclient");
    Transcript::lead("zqclient", client, 0).says("go").answers("a", 1).says("and on").save(&scratch);
    let mut visiting = Transcript::lead("visiting", shop, 0);
    visiting.says("go").answers("b", 1).envelope["cwd"] = client.into();
    visiting.says("go").answers("c", 1).save(&scratch);
    let mut long = Transcript::lead("long", shop, -86_400);
    long.says("go").answers("d", 1).second = 100;
    long.says("go").answers("e", 1).save(&scratch);
    forget_as_format_6(&scratch, &format!("path = '{client}' or ts < '2026-12-15'"));

    let events = "select session_id, day(ts) from session_events order by all";
    assert_eq!(scratch.query(events), ["long,15", "visiting,15"]);
    assert_eq!(tables_holding(&scratch.store(), "zqclient"), [""; 0]);

    // What the session does after the forget is new.
    let later = Transcript::lead("zqclient", client, 7 * 86_400).says("back").with(json!({"uuid": "later"})).clone();
    scratch.append(later.file(), jsonl(&later.lines));
    assert_eq!(scratch.query(events), ["long,15", "visiting,15", "zqclient,22"]);
}

#[test]
fn what_came_back_in_an_earlier_upgrade_goes_again() {
    let scratch = Scratch::new();
    Transcript::lead("zqclient", "/work/zqclient", 0).says("go").answers("a", 1).save(&scratch);
    session_with_child(&scratch);
    scratch.ok(&["ingest"]);
    let sql = "insert into raw.forgotten select key from (from raw.threads union all by name from raw.responses) where path like '%zqclient';
        delete from raw.threads where key in (from raw.forgotten); delete from raw.responses where key in (from raw.forgotten)";
    connect(&scratch.store()).execute_batch(&format!("{sql}; {LOSE_DERIVED_TABLES}")).unwrap();
    make_format_12(&scratch.store());
    assert!(
        scratch
            .ok(&["sql", "--no-ingest", "--format", "csv", "select session_id from session_events"])
            .ends_with("id\ns\n")
    );
    assert_eq!(
        (tables_holding(&scratch.store(), "zqclient"), has_bytes(&scratch.store(), "zqclient")),
        (vec![], false)
    );
}
