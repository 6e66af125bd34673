//! An ingest names the sessions that it changed, and links them as if it had linked all.

use retrolog::polars::prelude::DataFrame;
use retrolog::{Options, Store};
use serde_json::json;

use super::lines::claude::Transcript;
use super::lines::{jsonl, yakos};
use crate::scratch::{NOW, Scratch};

/// A store that stays open, so that its temporary tables can be read.
struct Watched {
    scratch: Scratch,
    store: Store,
}

fn open(scratch: &Scratch, db: &str) -> Store {
    let options = Options::new().home(&scratch.home).db(scratch.root.join(db)).tz("UTC").now(NOW);
    Store::open(options.project(scratch.project.to_str().unwrap())).unwrap()
}

fn links(store: &mut Store) -> [DataFrame; 3] {
    ["* exclude (source_id) from raw.session_dispatches", "* from raw.thread_owners", "* from raw.headless_runs"]
        .map(|rows| store.sql(&format!("select {rows} order by all")).unwrap())
}

impl Watched {
    /// It begins with a session that nothing ever touches again.
    fn new() -> Self {
        let scratch = Scratch::new();
        let mut watched = Self { store: open(&scratch, "store.duckdb"), scratch };
        watched.lead("idle", 0).says("PRIVATE").dispatches("idle-call", "helper").save(&watched.scratch);
        assert_eq!(watched.ingest(), ["idle"]);
        watched
    }

    fn lead(&self, session: &str, second: i64) -> Transcript {
        Transcript::lead(session, self.scratch.project.to_str().unwrap(), second)
    }

    /// Returns the sessions that changed. The links must be those of a store that reads all at once.
    #[track_caller]
    fn ingest(&mut self) -> Vec<String> {
        self.store.ingest().unwrap();
        let changed = self.store.sql("select session_id from changed_sessions order by all").unwrap();
        let mut fresh = open(&self.scratch, "fresh.duckdb");
        fresh.ingest().unwrap();
        assert_eq!(links(&mut self.store), links(&mut fresh));
        drop(fresh);
        std::fs::remove_file(self.scratch.root.join("fresh.duckdb")).unwrap();
        let sessions = changed.column("session_id").unwrap().str().unwrap();
        sessions.iter().map(|session| session.unwrap().to_owned()).collect()
    }
}

#[test]
fn a_call_its_child_and_its_result_may_each_come_later() {
    let mut watched = Watched::new();
    let mut lead = watched.lead("one", 100);
    lead.says("PRIVATE").save(&watched.scratch);
    assert_eq!(watched.ingest(), ["one"]);
    lead.answers("plain", 3).save(&watched.scratch);
    assert_eq!(watched.ingest(), ["one"]);
    lead.dispatches("call", "helper").save(&watched.scratch);
    assert_eq!(watched.ingest(), ["one"]);
    lead.child("a1", "PRIVATE call").answers("work", 7).save(&watched.scratch);
    assert_eq!(watched.ingest(), ["one"]);
    lead.gets("call", json!({"status": "completed", "agentId": "a1"})).save(&watched.scratch);
    assert_eq!(watched.ingest(), ["one"]);
}

#[test]
fn a_session_that_loses_rows_to_an_earlier_copy_has_changed() {
    let mut watched = Watched::new();
    watched.lead("fork", 200).answers("shared", 3).save(&watched.scratch);
    watched.lead("other-fork", 200).dispatches("call", "helper").save(&watched.scratch);
    assert_eq!(watched.ingest(), ["fork", "other-fork"]);
    let mut original = watched.lead("original", 100);
    original.answers("shared", 3).save(&watched.scratch);
    assert_eq!(watched.ingest(), ["fork", "original"]);
    original.dispatches("call", "helper").save(&watched.scratch);
    assert_eq!(watched.ingest(), ["original", "other-fork"]);
}

#[test]
fn a_child_of_a_fork_ties_it_to_the_session_that_has_the_call() {
    let mut watched = Watched::new();
    watched.lead("original", 100).dispatches("call", "helper").save(&watched.scratch);
    let mut fork = watched.lead("fork", 200);
    fork.dispatches("call", "helper").gets("call", json!({"status": "completed", "agentId": "a1"}));
    fork.save(&watched.scratch);
    assert_eq!(watched.ingest(), ["fork", "original"]);
    fork.child("a1", "PRIVATE call").answers("work", 7).save(&watched.scratch);
    assert_eq!(watched.ingest(), ["fork", "original"]);
}

#[test]
fn a_run_of_yakos_changes_the_session_that_it_ran() {
    let mut watched = Watched::new();
    let mut lead = watched.lead("headless", 101);
    lead.says("PRIVATE").with(json!({"entrypoint": "sdk-cli"})).answers("work", 7).save(&watched.scratch);
    assert_eq!(watched.ingest(), ["headless"]);
    let project = watched.scratch.project.to_str().unwrap();
    let run = [yakos::start("backend", project, 100), yakos::finish("backend", project, 110, 0)];
    watched.scratch.write(yakos::LOG, jsonl(&run));
    assert_eq!(watched.ingest(), ["headless"]);
}

#[test]
fn a_new_session_whose_thread_comes_twice_in_one_ingest_is_linked() {
    let mut watched = Watched::new();
    let mut twice = watched.lead("twice", 100);
    twice.says("PRIVATE").answers("first", 3).save(&watched.scratch);
    watched.scratch.write("~/.claude/projects/moved/twice.jsonl", jsonl(&twice.answers("second", 3).lines));
    assert_eq!(watched.ingest(), ["twice"]);

    // A long file hands its facts over in several parts.
    let mut long = watched.lead("long", 200);
    (0..6000).for_each(|turn| _ = long.says("PRIVATE").answers(&format!("long-{turn}"), 3));
    long.save(&watched.scratch);
    assert_eq!(watched.ingest(), ["long"]);
}
