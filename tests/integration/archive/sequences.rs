//! Seeded random sequences of ingest, forget, share, withdraw and upgrade, judged by a new store that is
//! given only the lines that should have survived.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;

use super::*;
use crate::logs::lines::claude::Transcript;
use crate::logs::lines::{self, jsonl, yakos};
use crate::logs::properties::draw;

const PROJECTS: [&str; 2] = ["shop", "blog"];
const SESSIONS: usize = 4;

/// Where a row lay, and what came before it in its session, stay as they were logged. Format 12 had no typed programs.
const NOT_COMPARED: &str = "'file', 'line', 'log_order', 'turn', 'previous_call_id', 'typed_programs'";
const OWN_TABLES: &[&str] = &[
    "sessions",
    "dispatches",
    "events",
    "model_calls",
    "tool_calls",
    "session_events",
    "usage",
    "ledger",
    "time_ledger",
];

/// What a team sees of the same rows.
const TEAM_ROWS: &str = "
    select call_id, session_id, agent, dispatch_id, parse_filename(project), output_tokens from model_calls order by all;
    select call_id, session_id, outcome, task, error_signature is null from tool_calls order by all;
    select dispatch_id, outcome, output_tokens from dispatches order by all;
    select session_id, turns, model_calls, dispatches, started_at, last_at from sessions order by all";

#[derive(Clone, Copy, Debug)]
enum Step {
    /// The session goes on for another day, and is ingested.
    Work(usize),
    /// Its client deletes the session's files.
    Expire(usize),
    /// All but so many days.
    ForgetBefore(i64),
    ForgetProject(usize),
    ForgetSession(usize),
    ForgetNothing,
    Share(Option<usize>),
    Withdraw(Option<usize>),
    /// With or without the derived tables that format 12 could lose.
    Upgrade(bool),
}

fn step() -> impl Strategy<Value = Step> {
    let project = || proptest::option::weighted(0.7, 0..PROJECTS.len());
    prop_oneof![
        8 => (0..SESSIONS).prop_map(Step::Work),
        1 => (0..SESSIONS).prop_map(Step::Expire),
        2 => (1..4i64).prop_map(Step::ForgetBefore),
        1 => (0..PROJECTS.len()).prop_map(Step::ForgetProject),
        1 => (0..SESSIONS).prop_map(Step::ForgetSession),
        1 => Just(Step::ForgetNothing),
        5 => project().prop_map(Step::Share),
        2 => project().prop_map(Step::Withdraw),
        2 => any::<bool>().prop_map(Step::Upgrade),
    ]
}

/// One day of one session: a prompt, a failing command, a subagent, an answer, and a yakOS run beside it.
struct Day {
    session: usize,
    project: usize,
    /// The lines that it adds to each file.
    files: Vec<(String, Vec<Value>)>,
}

struct World {
    scratch: Scratch,
    leads: Vec<Transcript>,
    days: Vec<Day>,
    /// These two hold indexes of `days`.
    stored: BTreeSet<usize>,
    shared: BTreeSet<usize>,
    named: BTreeSet<usize>,
}

impl World {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch.write("~/code/blog/.git/config", "");
        fs::create_dir(scratch.root.join("team")).unwrap();
        let (days, [stored, shared, named]) = Default::default();
        let mut world = Self { scratch, leads: Vec::new(), days, stored, shared, named };
        world.leads = (0..SESSIONS).map(|session| world.new_lead(session)).collect();
        world
    }

    fn folder(&self, project: usize) -> String {
        self.scratch.path(format!("~/code/{}", PROJECTS[project])).to_str().unwrap().to_owned()
    }

    fn new_lead(&self, session: usize) -> Transcript {
        Transcript::lead(&format!("zq{session}-{}", self.days.len()), &self.folder(session % PROJECTS.len()), 0)
    }

    fn morning(day: i64) -> i64 {
        (day - 60) * 86_400
    }

    fn work(&mut self, session: usize) {
        let (day, project) = (self.days.len(), session % PROJECTS.len());
        let (folder, second, id) = (self.folder(project), Self::morning(day as i64), format!("d{day}"));
        let lead = &mut self.leads[session];
        let known = lead.lines.len();
        lead.second = second;
        lead.says("PRIVATE prompt").runs("make check", Some("Exit code 2\nError: no rule")).dispatches(&id, "helper");
        let mut child = lead.child(&id, &format!("PRIVATE {id}"));
        child.runs("ls", None).answers(&format!("child-{id}"), 7);
        lead.second = child.second;
        lead.gets(&id, json!({"status": "completed", "agentId": id})).answers(&format!("lead-{id}"), 9);
        let agent = format!("zq{session}-runner");
        let run = vec![yakos::start(&agent, &folder, second + 100), yakos::finish(&agent, &folder, second + 110, 0)];
        let files =
            vec![(lead.file(), lead.lines[known..].to_vec()), (child.file(), child.lines), (yakos::LOG.into(), run)];
        files.iter().for_each(|(file, lines)| self.scratch.append(file, jsonl(lines)));
        self.days.push(Day { session, project, files });
        self.stored.insert(day);
        self.scratch.ok(&["ingest"]);
    }

    fn forget(&mut self, condition: &[&str], is_meant: impl Fn(usize, &Day) -> bool) {
        self.scratch.ok(&[&["forget", "--yes"], condition].concat());
        self.stored.retain(|day| !is_meant(*day, &self.days[*day]));
    }

    fn has(&self, days: &BTreeSet<usize>, project: usize) -> bool {
        days.iter().any(|day| self.days[*day].project == project)
    }

    fn share(&self, flags: &[&str], project: Option<usize>) -> i32 {
        let (team, folder) = (self.scratch.root.join("team"), project.map(|project| self.folder(project)));
        let scope = folder.as_ref().map_or(vec!["--all-projects"], |folder| vec!["--project", folder]);
        self.scratch.run(&[&["share", team.to_str().unwrap()], flags, &scope].concat()).status
    }

    fn take(&mut self, step: Step) {
        let has_part = self.scratch.root.join("team/person=ann").exists();
        match step {
            Step::Work(session) => self.work(session),
            Step::Expire(session) => {
                fs::remove_file(self.scratch.path(self.leads[session].file())).ok();
                fs::remove_dir_all(self.scratch.path(self.leads[session].file()).with_extension("")).ok();
                self.leads[session] = self.new_lead(session);
            }
            Step::ForgetBefore(kept) => {
                let first = self.days.len() as i64 - kept;
                self.forget(&["--before", &lines::at(Self::morning(first) - 60)], |day, _| (day as i64) < first);
            }
            Step::ForgetProject(project) => {
                self.forget(&["--project", &self.folder(project)], |_, day| day.project == project);
            }
            Step::ForgetSession(session) => {
                self.forget(&["--match", &format!("zq{session}-")], |_, day| day.session == session);
            }
            Step::ForgetNothing => self.forget(&["--match", "in no row"], |_, _| false),
            Step::Share(project) => {
                let has_rows = project.is_none_or(|project| self.has(&self.stored, project));
                assert_eq!(self.share(&["--as", "ann"], project), if has_rows || has_part { 0 } else { 2 });
                let again: Vec<usize> = self.named.iter().copied().filter(|it| self.has(&self.shared, *it)).collect();
                let is_taken = |it: usize| project.is_none_or(|project| project == it || again.contains(&it));
                self.shared.retain(|day| self.stored.contains(day));
                self.shared.extend(self.stored.iter().filter(|day| is_taken(self.days[**day].project)));
                self.named.extend(project.filter(|_| has_rows));
            }
            Step::Withdraw(project) => {
                let has_rows = project.map_or(has_part, |project| self.has(&self.shared, project));
                assert_eq!(self.share(&["--withdraw"], project), if has_rows { 0 } else { 2 });
                if has_rows {
                    let stays = |it: usize| project.is_some_and(|project| project != it);
                    self.shared.retain(|day| stays(self.days[*day].project) && self.stored.contains(day));
                    self.named.retain(|it| stays(*it) && !self.shared.is_empty());
                }
            }
            Step::Upgrade(lacks_derived) => {
                self.scratch.ok(&["ingest"]);
                make_format_12(&self.scratch.store());
                if lacks_derived {
                    connect(&self.scratch.store()).execute_batch(LOSE_DERIVED_TABLES).unwrap();
                }
            }
        }
    }

    /// The rows of a new store that has read only the lines of these days.
    fn expected(&self, days: &BTreeSet<usize>, sql: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        for (file, lines) in days.iter().flat_map(|day| &self.days[*day].files) {
            self.scratch.append(folder.path().join(&file[2..]), jsonl(lines));
        }
        let (home, store) = (folder.path().to_str().unwrap(), folder.path().join("store.duckdb"));
        self.scratch.ok(&["sql", "--format", "csv", "--home", home, "--db", store.to_str().unwrap(), sql])
    }

    fn check(&self, steps: &[Step]) {
        let of_table = |table: &&str| {
            let exact = format!("columns(lambda name: name not in ({NOT_COMPARED}) and name not like '%usd')");
            format!("select {exact} from {table} order by all; ")
        };
        let own_rows = OWN_TABLES.iter().map(of_table).collect::<String>()
            + "select cause, round(sum(api_equivalent_usd), 9) from ledger group by cause order by cause";
        let found = self.scratch.ok(&["sql", "--format", "csv", &own_rows]);
        assert_same(&found, &self.expected(&self.stored, &own_rows), steps);
        if matches!(steps.last(), Some(Step::Share(_) | Step::Withdraw(_))) {
            let team = self.scratch.root.join("team");
            let found = self.scratch.run(&["sql", "--format", "csv", "--team", team.to_str().unwrap(), TEAM_ROWS]);
            assert_same(&found.stdout, &self.expected(&self.shared, TEAM_ROWS), steps);
        }
    }
}

#[track_caller]
fn assert_same(found: &str, expected: &str, steps: &[Step]) {
    let diff = similar::TextDiff::from_lines(expected, found).unified_diff().context_radius(1).to_string();
    assert!(found == expected, "after {steps:?}:\n{diff}");
}

fn run_sequence(seed: u64, length: usize) {
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    run_steps(&draw(vec(step(), length), &mut runner));
}

fn run_steps(steps: &[Step]) {
    let steps = [&[Step::Work(0), Step::Work(1)], steps].concat();
    let mut world = World::new();
    for (at, step) in steps.iter().enumerate() {
        world.take(*step);
        if !matches!(step, Step::Work(_) | Step::Expire(_)) || at == steps.len() - 1 {
            world.check(&steps[..=at]);
        }
    }
}

#[test]
fn any_sequence_leaves_the_rows_of_the_surviving_lines() {
    (1..=3).for_each(|seed| run_sequence(seed, 16));
}

#[test]
fn a_session_of_a_project_that_was_not_named_gains_nothing_and_goes_with_its_rows() {
    let shop = Step::Share(Some(0));
    run_steps(&[Step::Share(None), Step::Work(1), shop, Step::ForgetBefore(1), shop]);
}

#[test]
#[ignore = "takes minutes"]
fn soak_many_sequences_leave_the_rows_of_the_surviving_lines() {
    (4..=20).for_each(|seed| run_sequence(seed, 30));
}
