//! Files that end too soon, and agents' files with a slip in them. None of it may pass in silence.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::lines::jsonl;
use super::lines::yakos::{LOG, finish};
use super::{define, findings, rows, shop};
use crate::scratch::{Scratch, assert_has};

#[test]
fn a_last_line_that_will_never_be_finished_is_a_reject() {
    let scratch = Scratch::new();
    let cut = |agent: &str| {
        jsonl(&[finish(agent, "/p", 0, 0)]) + r#"{"type":"dispatch_finished","ts":"2026-12-15T10:00:00Z","#
    };
    scratch.write(format!("{LOG}.1"), cut("rotated"));
    scratch.write("~/.yakos-state/dispatch-log-array.ndjson", format!("[{},\n", finish("array", "/p", 0, 0)));
    let live = scratch.write(LOG, cut("live"));
    let rejects = "select parse_filename(file), line, reason from rejects order by 1";
    let mut expected = vec![
        "dispatch-log-array.ndjson 2 the file ends here, before its JSON array does",
        "dispatch-log.ndjson.1 2 the file ends in the middle of this line",
    ];
    assert_eq!(rows(&scratch, rejects), expected);

    let last_month = SystemTime::now() - Duration::from_secs(30 * 86_400);
    File::options().write(true).open(live).unwrap().set_modified(last_month).unwrap();
    expected.insert(1, "dispatch-log.ndjson 2 the file ends in the middle of this line");
    assert_eq!(rows(&scratch, rejects), expected);

    // The end may come after all.
    scratch.append(LOG, "\"agent\":\"late\",\"exit_code\":0}\n");
    expected.remove(1);
    assert_eq!(rows(&scratch, rejects), expected);
    assert_eq!(rows(&scratch, "select agent from dispatches order by 1"), ["array", "late", "live", "rotated"]);
}

#[test]
fn a_runtime_in_capitals_is_the_same_and_a_doubled_opening_line_is_named() {
    let scratch = Scratch::new();
    define(&scratch, "capital", "runtime: Claude");
    scratch.write(".claude/agents/doubled.md", "---\n---\nname: doubled\nruntime: codex\n---\nDo the work.\n");
    let runs = (0..6).map(|at| finish(["capital", "doubled"][at % 2], shop(&scratch), at as i64 * 100, 0));
    scratch.write(LOG, jsonl(&runs.collect::<Vec<_>>()));
    let audit = scratch.audit(&["dispatch"]);
    assert_eq!(findings(&audit, "wrong-runtime", &["subject"]), ["doubled"]);
    assert_has(&audit.stderr, "doubled.md: it opens with two `---` lines");
}
