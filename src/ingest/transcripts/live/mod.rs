//! Follows one session's transcripts without the store, and goes on from a saved state.

mod saved;
mod tally;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

pub(crate) use self::saved::remove_all as remove_saved_states;
pub(crate) use self::tally::{SessionCost, Tally};
use super::facts::{EventKind, Facts, Response};
use super::{OpenParser, Sink, reading};
use crate::base::files;
use crate::ingest::placement::Placement;
use crate::ingest::reader::{Chunk, LineReader, Position};
use crate::ingest::{Reader, Source};
use crate::profile::ongoing::{Item, Ongoing, UsedTool};
use crate::profile::{ModelCall, Usage};
use crate::settings::Settings;

/// How far one file has been read, and what its parser then knew.
#[derive(Debug, Default, Deserialize, Serialize)]
struct FileState {
    position: Position,
    parser: Option<String>,
}

/// What a session's lines have told so far. Of their text it holds the names of files, tasks and models.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct SessionState {
    files: BTreeMap<PathBuf, FileState>,
    pub(crate) tally: Tally,
    pub(crate) lead: Ongoing,
    /// When the lead's context was last compacted.
    pub(crate) compacted_at: Option<DateTime<Utc>>,
    pub(crate) told: Told,
}

/// What need not be said or written again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Told {
    /// The hash of the latest limit readings that were kept.
    pub(crate) limits: u64,
    /// The size of the context when advice was last given.
    pub(crate) advice_at_tokens: Option<i64>,
}

/// A session with its new lines read.
pub(crate) struct LiveSession {
    pub(crate) state: SessionState,
    /// True when it has been in a project that the user's config excludes. Nothing from its lines is then kept.
    pub(crate) is_excluded: bool,
    file: saved::StateFile,
    has_new_lines: bool,
    told_before: Told,
}

impl LiveSession {
    /// Reads what is new in a lead's transcript and in its children's. A transcript that is not there yet is empty.
    pub(crate) fn read(source: &Source, transcript: &Path, folder: Option<&str>, settings: &Settings) -> Result<Self> {
        let Reader::Transcript(open) = source.reader_for(transcript) else {
            bail!("{} is no transcript that can be followed line by line", transcript.display());
        };
        let file = saved::StateFile::of(source, transcript, &settings.places);
        let state: SessionState = file.read().filter(SessionState::still_holds).unwrap_or_default();
        let mut session = Self { told_before: state.told, state, is_excluded: false, file, has_new_lines: false };

        let placement = Placement::new(settings)?;
        let children = source.controls.wiring.map(|wiring| (wiring.children_of)(transcript)).unwrap_or_default();
        for path in [transcript.to_owned()].into_iter().chain(children) {
            match session.read_on(&path, open, Sink::of_everything(&placement, settings.clock.now)) {
                Err(error) if files::is_absent(&error) => {}
                read => read.with_context(|| format!("cannot read {}", path.display()))?,
            }
        }
        session.is_excluded |= folder.is_some_and(|folder| placement.excludes(folder));
        Ok(session)
    }

    fn read_on(&mut self, path: &Path, open: OpenParser, mut sink: Sink) -> io::Result<()> {
        let (file, known) = (files::open_regular(path)?, self.state.files.get(path));
        let known = known.filter(|known| known.position.bytes > 0);
        let from = known.map(|known| known.position).unwrap_or_default();
        if from.bytes == file.metadata()?.len() {
            return Ok(());
        }
        let mut parser = open(path, known.and_then(|known| known.parser.as_deref()));
        let (mut reader, mut chunk) = (LineReader::new(file, from)?, Chunk::default());
        while reader.refill(&mut chunk)? {
            // The next ingest names the bad lines.
            chunk.records().for_each(|record| reading::parse(&mut *parser, record, &mut sink, |_, _, _| {}));
            self.state.take_in(std::mem::take(&mut sink.facts));
        }
        self.state.files.insert(path.to_owned(), FileState { position: reader.position()?, parser: parser.state() });
        self.is_excluded |= sink.paths.has_excluded();
        self.has_new_lines = true;
        Ok(())
    }

    /// Saves the state if it has changed. Without it the next read takes longer, and gives the same.
    pub(crate) fn save(&self) {
        let has_told = self.state.told != self.told_before;
        let only_told = SessionState { told: self.state.told, ..SessionState::default() };
        let kept = match self.is_excluded {
            true => (has_told || self.file.exists()).then_some(&only_told),
            false => (has_told || self.has_new_lines).then_some(&self.state),
        };
        kept.map(|state| self.file.write(state));
    }
}

impl SessionState {
    /// False once a file has been cut or rewritten. One that is gone stays counted, as it does in the store.
    fn still_holds(&self) -> bool {
        let mut read = self.files.iter().filter(|(_, known)| known.position.bytes > 0);
        read.all(|(path, known)| files::open_regular(path).ok().is_none_or(|file| known.position.holds_for(&file)))
    }

    fn take_in(&mut self, facts: Facts) {
        for used in facts.tool_uses.into_iter().filter(|used| !used.in_child) {
            let item = Item::of(used.file_path.map(Arc::from), used.task.map(Arc::from), used.tool.into());
            let (key, script, asked_by, awaited) = (used.key, used.id_hash, used.response_key, used.awaited_key);
            self.lead.use_tool(UsedTool { key, script, asked_by, awaited, item, revision: used.revision });
        }
        facts.tool_results.iter().for_each(|result| self.lead.hear_result(result.key, result.result_bytes));
        facts
            .tool_results
            .iter()
            .filter_map(|result| result.child_key)
            .for_each(|child| self.tally.expect_child(child));
        facts.threads.iter().for_each(|thread| self.tally.add_thread(thread));
        for part in facts.responses {
            let (whole, is_new) = self.tally.add(&part);
            // A client may log an earlier call again, which takes the conversation no further.
            let goes_on = is_new || self.lead.is_latest(part.key);
            if goes_on && !(part.in_child || part.stands_alone || part.is_total) {
                self.lead.follow(model_call(part, &whole));
            }
        }
        facts.copied_responses.iter().for_each(|key| self.tally.leave_out(*key));
        let compactions = facts.session_events.iter().filter(|event| event.kind == EventKind::Compaction.name());
        self.compacted_at = self.compacted_at.max(compactions.filter(|it| !it.in_child).map(|it| it.ts).max());
    }
}

/// Every part of a response says what came before it, and the whole has its time and its counts.
fn model_call(part: Response, whole: &Response) -> ModelCall {
    ModelCall {
        key: part.key,
        at: whole.ts.timestamp_micros(),
        model: part.model,
        usage: if whole.knows_context() { whole.usage() } else { Usage::default() },
        output_bytes: Some(whole.output_bytes),
        prompt_bytes: part.prompt_bytes,
        follows_compaction: part.follows_compaction,
        ..ModelCall::default()
    }
}
