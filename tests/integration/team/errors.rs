//! Errors leave a machine as a hash and a class, and are still counted across a team.

use super::{TeamFolder, meet_error};
use crate::scratch::{Scratch, assert_has};

const ERROR: &str = "Error: connect ECONNREFUSED wqnightjar";
const ERRORS: &str =
    "select error_signature, count(distinct person), count(*) from tool_calls where outcome = 'failed' group by all";

#[test]
fn an_errors_text_is_shared_only_when_asked_for_and_a_reader_who_has_met_it_sees_it() {
    let (ann, bob, team) = (Scratch::new(), Scratch::new(), TeamFolder::new());
    for (scratch, name) in [(&ann, "ann"), (&bob, "bob")] {
        meet_error(scratch, name, ERROR);
        team.share(scratch, name, &[]);
    }
    assert!(!team.everything().contains("wqnightjar"));
    let label = format!("a request failed (error {})", &super::sha256(ERROR.as_bytes())[..10]);
    assert_eq!(team.query(ERRORS), [format!("{label},2,60")]);
    let audit = Scratch::new().audit(&["waste", "--team", &team.path, "--all-projects"]);
    assert_eq!(audit.subjects("waste/recurring-error"), [label.as_str()]);

    // The reader's copy follows the reader's own store, in both directions.
    let lead = Scratch::new();
    let seen = || lead.ok(&["sql", "--team", &team.path, "--format", "csv", ERRORS]);
    assert_has(seen(), &label);
    meet_error(&lead, "lead", ERROR);
    lead.ok(&["ingest"]);
    assert_has(seen(), &format!("{ERROR},2,60"));
    assert_has(lead.ok(&["forget", "--match", "wqnightjar", "--yes"]), "store.team-");
    assert_has(seen(), &label);

    assert_has(team.share(&ann, "ann", &["--with-errors", "--dry-run"]), &format!("1 error:\n  {ERROR}\n"));
    assert!(!team.everything().contains("wqnightjar"));
    team.share(&ann, "ann", &["--with-errors"]);
    assert_eq!(team.query(ERRORS), [format!("{ERROR},2,60")]);
    team.share(&ann, "ann", &[]);
    assert!(!team.everything().contains("wqnightjar"));
}

#[test]
fn errors_are_counted_across_layouts_and_the_next_share_strips_the_whole_part() {
    let (ann, bob, team) = (Scratch::new(), Scratch::new(), TeamFolder::new());
    meet_error(&ann, "ann", ERROR);
    meet_error(&bob, "bob", ERROR);
    team.share(&ann, "ann", &["--with-errors", "--machine", "1"]);
    team.alter(
        "ann",
        "tool_calls",
        "* exclude (error_hash, error_class, typed_programs, timeout_s, is_wait, awaited_key, left_at, was_asked)
         replace ('src/../../wqother/key' as relative_path)",
    );
    team.alter("ann", "model_calls", &format!("* exclude (disturbance) replace ('fix/{}' as branch)", super::TOKEN));
    team.alter("ann", "session_events", "* exclude (hook, task, is_manual)");
    team.alter_manifest("ann", |manifest| (manifest["layout"], manifest["id"]) = (1.into(), ().into()));
    team.share(&bob, "bob", &[]);
    assert_eq!(team.query(ERRORS), [format!("{ERROR},2,60")]);

    // This store has none of the part's rows.
    team.share(&super::person("new"), "ann", &["--machine", "1"]);
    let everything = team.everything();
    assert!(["wqnightjar", "wqother", super::TOKEN].iter().all(|text| !everything.contains(text)), "{everything}");
    assert!(team.query(ERRORS).concat().ends_with("),2,60"));
}
