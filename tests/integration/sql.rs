//! `retrolog sql`: its formats, its inputs and outputs, and what it refuses.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::scratch::{Ran, Scratch, assert_has};

/// A finished yakOS run in the scratch project, as a line of the dispatch log.
pub fn finished(scratch: &Scratch, ts: &str, agent: &str, more: Value) -> String {
    let mut line = json!({
        "type": "dispatch_finished", "ts": ts, "agent": agent, "runtime": "claude", "project": scratch.project,
        "exit_code": 0, "duration_s": 60,
    });
    line.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    format!("{line}\n")
}

pub const DISPATCH_LOG: &str = "~/.yakos-state/dispatch-log.ndjson";

fn piped(scratch: &Scratch, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let input = fs::File::open(scratch.write("~/input", input)).unwrap();
    scratch.command(args).stdin(input).output().unwrap().into()
}

#[test]
fn json_has_real_types_and_times_in_the_zone() {
    let sql = r#"select sum(range) as total, 0.5 as half, 1 / 0 as endless, null as nothing, [1, 2] as list,
        '{"a": [true]}'::json as nested, {day: date '2026-12-21'} as record, 1 as same, 2 as same,
        timestamptz '2026-12-21 09:00:00Z' as ts from range(5)"#;
    let ran = Scratch::new().run(&["sql", "--format", "json", "--tz", "Europe/Berlin", sql]).expect(0);
    let expected = json!([{
        "total": 10, "half": 0.5, "endless": null, "nothing": null, "list": [1, 2], "nested": {"a": [true]},
        "record": {"day": "2026-12-21"}, "same": 1, "same_1": 2, "ts": "2026-12-21T10:00:00+01:00",
    }]);
    assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap(), expected);
    assert_eq!(ran.stderr, "all projects, all time (Europe/Berlin)\n");
}

#[test]
fn every_type_prints() {
    let scratch = Scratch::new();
    let sql = "select *, 7::variant as variant from test_all_types()";
    let lines = scratch.ok(&["sql", "--format", "ndjson", sql]);
    let rows: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((rows.len(), &rows[1]["bit"], &rows[1]["variant"]), (3, &json!("10101"), &json!(7)));
    assert_has(lines, "\"uhugeint\":340282366920938463463374607431768211455,");
    assert_has(&scratch.query(sql)[1], ",ffffffff-ffff-ffff-ffff-ffffffffffff,83 years 3 months 999 days");
}

#[test]
fn text_stays_text_in_every_format() {
    let scratch = Scratch::new();
    let sql = "select '<script>alert(1)</script>' as \"=a\", '=1+1' as b, 'a|b' as c, chr(27) || '[2J' as d, -5 as e, null as f";
    let printed = |format| scratch.ok(&["sql", "--format", format, sql]);
    assert_eq!(printed("csv"), "'=a,b,c,d,e,f\n<script>alert(1)</script>,'=1+1,a|b,\\u{1b}[2J,-5,\n");
    assert_has(printed("markdown"), r"| &lt;script&gt;alert(1)&lt;/script&gt; | =1+1 | a\|b | \\u{1b}\[2J | -5 |  |");
    assert_has(printed("table"), r"=1+1  a|b  \u{1b}[2J  -5  NULL");
    assert_has(printed("json"), r#""b":"=1+1","c":"a|b","d":"\u001b[2J""#);
}

#[test]
fn sql_is_read_as_editors_save_it() {
    let scratch = Scratch::new();
    let sql = "-- a comment\r\nselect 'é' as a;\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{sql}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    scratch.write("query.sql", utf16);
    assert_eq!(scratch.ok(&["sql", "-f", "query.sql", "--format", "csv"]), "a\né\n");
    assert_eq!(piped(&scratch, &["sql", "--format", "csv"], format!("\u{feff}{sql}")).expect(0).stdout, "a\né\n");
    assert_has(scratch.run(&["sql", "-f", "gone.sql"]).expect(2).stderr, "cannot read gone.sql");
    assert_has(scratch.run(&["sql", "--fromat", "csv"]).expect(2).stderr, "--fromat");
}

#[test]
fn an_error_shows_its_place_in_the_script() {
    let scratch = Scratch::new();
    scratch.write("query.sql", "select 1 as a;\n\nselect\n  x::int from (values ('a')) t(x)");
    let ran = scratch.run(&["sql", "-f", "query.sql", "--format", "csv"]).expect(2);
    assert_eq!(ran.stdout, "a\n1\n");
    assert_has(&ran.stderr, "query.sql: Conversion Error");
    assert_has(&ran.stderr, "LINE 4:   x::int from (values ('a')) t(x)\n           ^");
}

#[test]
fn a_pasted_rule_gets_the_window_and_its_settings() {
    let scratch = Scratch::new();
    let rule = "-- title: T\n-- severity: info\n-- fix: F\n-- setting: least = 3 # how many\n\
                select getvariable('least'), getvariable('since'), counted(count(*), 'run') from window_agents";
    assert_has(scratch.ok(&["sql", "--format", "csv", "--week", "last", rule]), "\n3,2026-12-14 00:00:00+00,0 runs\n");
    let ran = scratch.run(&["sql", "set variable mine = 4; select getvariable('mine'); select getvariable('sinse')"]);
    assert_has(&ran.stdout, " 4\n");
    assert_has(ran.expect(2).stderr, "getvariable('sinse'): no such setting (did you mean since?)");
}

#[test]
fn a_window_that_is_empty_or_unused_is_pointed_out() {
    let scratch = Scratch::new();
    scratch.write(DISPATCH_LOG, finished(&scratch, "2026-11-03T10:00:00Z", "backend", json!({})));
    let remarks = |sql| scratch.run(&["sql", "--since", "7d", sql]).expect(0).stderr;
    assert_has(remarks("from window_dispatches"), "--week 2026-W45");
    assert_has(remarks("from dispatches"), "narrow only the window_ views");
}

#[test]
fn the_store_cannot_be_altered() {
    let scratch = Scratch::new();
    scratch.ok(&["sql", "select 1"]);
    let (store, before) = (scratch.store(), fs::read(scratch.store()).unwrap());
    let store = store.to_str().unwrap();
    let refuses = |args: &[&str], reason: &str| {
        assert_has(scratch.run(&[&["sql", "--no-ingest"], args].concat()).expect(2).stderr, reason)
    };
    for sql in [
        "select 1; drop view dispatches",
        "explain analyze delete from raw.meta",
        "prepare p as delete from raw.meta; execute p",
        "with gone as (delete from raw.meta returning *) from gone",
    ] {
        refuses(&[sql, "--db", ":memory:"], "cannot alter the store");
    }
    refuses(&["delete from raw.meta"], "cannot alter the store");
    refuses(&["attach 'other.duckdb'"], "ATTACH");
    refuses(&["install 'no-such-extension' from './no-such-repository'"], "INSTALL is refused");
    refuses(&["set autoinstall_known_extensions = true"], "locked");
    refuses(&[&format!("copy (select 1) to '{store}' (format csv)")], "could destroy the store");
    refuses(&["select 1", "--format", "csv", "--out", &format!("{store}.wal")], "could destroy the store");
    assert!(fs::read(store).unwrap() == before);
}

#[test]
fn other_files_can_be_written_and_read() {
    let scratch = Scratch::new();
    let total = "select sum(range) as total from range(5)";
    for file in ["out/rows.csv", "out/rows.json", "out/rows.parquet"] {
        assert_eq!(scratch.ok(&["sql", total, "--out", file]), "");
    }
    assert_has(scratch.run(&["sql", "select error('no')", "--out", "out/rows.csv"]).expect(2).stderr, "no");
    let read_back = "copy (select 1 as total) to 'own.csv';
        select total, typeof(total) from (from 'own.csv' union all from 'out/rows.csv' union all from 'out/rows.json'
            union all from 'out/rows.parquet') order by total";
    assert_eq!(scratch.query(read_back), ["1,BIGINT", "10,BIGINT", "10,BIGINT", "10,BIGINT"]);
    assert_eq!(scratch.path("out").read_dir().unwrap().count(), 3);
}

#[test]
fn an_endless_result_streams_and_a_closed_pipe_is_no_error() {
    let scratch = Scratch::new();
    for format in ["table", "json"] {
        let mut command = scratch.command(&["sql", "--format", format, "from range(1_000_000_000_000)"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        assert_has(BufReader::new(child.stdout.take().unwrap()).lines().nth(2000).unwrap().unwrap(), "199");
        assert_eq!(Ran::from(child.wait_with_output().unwrap()).expect(0).stderr, "all projects, all time (UTC)\n");
    }
}

#[test]
fn an_unreadable_input_is_named_after_the_result() {
    let scratch = Scratch::new();
    fs::File::create(scratch.write(".claude/agents/huge.md", "")).unwrap().set_len(17 << 20).unwrap();
    let ran = scratch.run(&["sql", "--format", "csv", "select 1 as a"]).expect(2);
    assert_eq!(ran.stdout, "a\n1\n");
    assert_has(ran.stderr, "huge.md");
}
