//! Reads what a parent is told of its subagents. pi has none of its own, so this follows the extension pi-subagents and
//! the example that pi ships.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::wire::{Child, Details, Message};
use super::{SOURCE, State, tools};
use crate::base::text::pattern;
use crate::ingest::agent_name;
use crate::ingest::json::{Raw, Reason};
use crate::ingest::transcripts::facts::{ChildKind, Outcome, Response, Thread, key};
use crate::ingest::transcripts::{Place, Sink, outcome};

/// The folder is named like the lead's file, such as `2026-05-25T00-11-56-261Z_ID`.
static UNDER_A_LEAD: LazyLock<Regex> = pattern!(r"(?:^|/)20[0-9T-]+Z_([^/]+)/(.+?)\.jsonl(?:\.\w+)?$");
static RUN_OF_ARTIFACT: LazyLock<Regex> = pattern!(r"subagent-artifacts[/\\]([0-9a-f-]+)_");
static AGENT_IN_TITLE: LazyLock<Regex> = pattern!(r"^subagent-([\w.-]+?)-[0-9a-f]{8}(?:-[0-9a-f]+)*$");

/// The child whose session is in this file. It is known by the file's place, since its parent is told nothing else.
pub(super) fn in_file(file: &Path) -> Option<Thread> {
    let file = file.to_string_lossy().replace('\\', "/");
    let (_, [lead_id, child_id]) = UNDER_A_LEAD.captures(&file)?.extract();
    Some(child(lead_id, child_id))
}

/// One call may start many children, so each is a dispatch even if no call is found for it.
fn child(lead_id: &str, child_id: &str) -> Thread {
    Thread {
        kind: Some(ChildKind::Spawned.name()),
        trusts_last_word: true,
        ..Thread::child(SOURCE.name, lead_id, child_id)
    }
}

pub(super) fn agent_in_title(title: &str) -> Option<String> {
    Some(agent_name(&AGENT_IN_TITLE.captures(title)?[1]))
}

/// Extensions add their own words after a task, so only its first line finds the child.
pub(super) fn task_hash(task: &str) -> u64 {
    key(&[task.trim_start_matches("Task: ").trim().lines().next().unwrap_or_default().trim()])
}

/// The key of the sum that a parent is told of a child's calls. The calls replace it where the child's file is read.
pub(super) fn total_key(thread_key: u64) -> u64 {
    key(&["pi total", &thread_key.to_string()])
}

fn ended_as(status: Raw) -> Option<Outcome> {
    match &*status.text()? {
        "complete" => Some(Outcome::Ok),
        "aborted" => Some(Outcome::Killed),
        status => outcome::of_status(status),
    }
}

impl Child<'_> {
    fn outcome(&self) -> Option<Outcome> {
        let by_exit_code = || self.exit_code.parse::<i64>().filter(|code| *code >= 0).map(|code| code == 0);
        let has_succeeded = self.success.parse::<bool>().or_else(by_exit_code);
        ended_as(self.status).or(has_succeeded.map(|is_ok| if is_ok { Outcome::Ok } else { Outcome::Failed }))
    }
}

impl<'a> Details<'a> {
    /// Each child that they tell of, with its place in its run and the id of that run, if it has one.
    pub(super) fn children(&self) -> impl Iterator<Item = (usize, &Child<'a>, Raw<'a>)> {
        let runs =
            self.completions.iter().map(|run| (&run.results, run.run_id)).chain([(&self.results, Raw::default())]);
        runs.flat_map(|(children, run_id)| children.iter().enumerate().map(move |(at, told)| (at, told, run_id)))
            .filter(|(_, told, _)| told.agent.exists())
    }
}

impl State {
    /// The only child of a run, before anything has named its file.
    fn child_of_run(&self, run_id: &str) -> Thread {
        child(&self.session_id, &format!("{run_id}/run-0/session"))
    }

    /// Reads the children that a tool's result tells of, and returns the key of the first.
    pub(super) fn hear_of_children(
        &self,
        result: &Message,
        place: Place,
        sink: &mut Sink,
    ) -> Result<Option<u64>, Reason> {
        let call_id = result.tool_call_id.text().unwrap_or_default();
        let mut first_key = None;
        for (at, told, run_id) in result.details.children() {
            let of_run = || Some(self.child_of_run(&run_id.text()?)).filter(|_| at == 0);
            let run = || run_id.string().unwrap_or_else(|| format!("{} {call_id}", self.asking.scope));
            let unsaved = || child(&self.session_id, &format!("{} {at}", run()));
            let saved = told.session_file.text().and_then(|file| in_file(Path::new(&*file)));
            let (thread, first_at) = match saved.or_else(of_run) {
                Some(thread) => (thread, place.ts),
                None => (unsaved(), tools::began_at(place.ts, result.duration_ms).unwrap_or(place.ts)),
            };
            let thread = Thread { agent: told.agent.text().map(|agent| agent_name(&agent)), ..thread };
            sink.visit(&thread, first_at, place.line as u64);
            let own_place = sink.visit(&thread, place.ts, place.line as u64);
            let tokens = told.usage.tokens()?;
            if tokens.sum() > 0 {
                let total = sink.response(total_key(thread.key), told.model.text().as_deref(), own_place).with(tokens);
                sink.facts.respond(Response { is_total: true, stands_alone: true, ..total });
            }
            if let Some(outcome) = told.outcome() {
                self.end_child(thread.key, run_id, outcome, place, sink);
            }
            first_key.get_or_insert(thread.key);
        }
        for run in result.details.completions.iter().filter(|run| run.results.is_empty()) {
            self.end_run(run.run_id, run.state, Raw::default(), place, sink);
        }
        Ok(first_key)
    }

    /// The child of a call that has started just one. A result that is an error has no details, only the path of a file.
    pub(super) fn launched_by(&self, result: &Message, text: &str) -> Option<u64> {
        let in_error =
            || Some(RUN_OF_ARTIFACT.captures(text).filter(|_| result.is_error.is_true())?.get(1)?.as_str().into());
        Some(self.child_of_run(&result.details.async_id.text().or_else(in_error)?).key)
    }

    /// Reads the notice that background runs have ended.
    pub(super) fn hear_notice(&self, details: &Details, place: Place, sink: &mut Sink) {
        details.runs.iter().for_each(|run| self.end_run(run.run_id, run.status, run.session_value, place, sink));
    }

    fn end_run(&self, run_id: Raw, status: Raw, file: Raw, place: Place, sink: &mut Sink) {
        let saved = file.text().and_then(|file| in_file(Path::new(&*file)));
        let thread = saved.or_else(|| Some(self.child_of_run(&run_id.text()?)));
        if let Some((thread, outcome)) = thread.zip(ended_as(status)) {
            self.end_child(thread.key, run_id, outcome, place, sink);
        }
    }

    fn end_child(&self, thread_key: u64, run_id: Raw, outcome: Outcome, place: Place, sink: &mut Sink) {
        let launch_key = run_id.text().and_then(|run_id| self.launches.get(&key(&[&run_id])).copied());
        sink.end_child(thread_key, outcome, false, place.ts);
        sink.facts.endings.last_mut().into_iter().for_each(|ending| ending.launch_key = launch_key);
    }
}
