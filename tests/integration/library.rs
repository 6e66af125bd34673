//! The crate as a library.

use retrolog::{Options, Severity, Store};
use serde_json::json;

use crate::scratch::{NOW, Scratch, assert_has};
use crate::sql::{DISPATCH_LOG, finished};

#[test]
fn logs_become_findings_and_a_frame() {
    let scratch = Scratch::new();
    let failure = |day: &str| finished(&scratch, &format!("2026-{day}T10:00:00Z"), "backend", json!({"exit_code": 1}));
    scratch.write(DISPATCH_LOG, ["01-05", "12-15", "12-16"].map(failure).concat());
    let options = Options::new().home(&scratch.home).db(scratch.store()).project(scratch.project.to_str().unwrap());
    let mut store = Store::open(options.tz("UTC").now(NOW)).unwrap();
    assert_eq!(store.ingest().unwrap(), [""; 0]);
    assert_eq!(store.ingest_path(scratch.write("more.ndjson", failure("12-17"))).unwrap(), [""; 0]);

    let findings = store.audit(&["dispatch"]).unwrap().findings;
    assert_eq!((&*findings[0].rule, findings[0].severity), ("dispatch/repeated-failures", Severity::Err));
    assert_has(store.audit(&["dispach"]).unwrap_err(), "dispach is not one of: dispatch");

    for (sql, reason) in [
        ("delete from raw.yakos_events", "must be a single SELECT"),
        ("create temp view dispatches as select 1", "must be a single SELECT"),
        (&format!("from read_blob('{}')", scratch.store().display()), "read_blob is disabled"),
        ("with gone as (delete from raw.yakos_events returning *) from gone", "chang"),
        ("select 1; select 2", "exactly one SELECT"),
        ("from 'more.ndjson'", "more.ndjson"),
        ("select nope from dispatches", "LINE 1: select nope"),
    ] {
        assert_has(store.sql(sql).unwrap_err(), reason);
    }
    // The audit's own 30 days do not stay behind.
    let frame = store.sql("select agent, sum(exit_code) as failed from window_dispatches group by agent").unwrap();
    assert_eq!(frame, retrolog::polars::df!("agent" => ["backend"], "failed" => [4_i64]).unwrap());
}
