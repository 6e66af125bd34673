//! Notes the sizes of what a thread's context holds before its first call.

use std::sync::LazyLock;

use regex::Regex;

use super::facts::{StartPart, key};
use super::sink::MAX_NAME_CHARS;
use super::{Conversation, Place, Sink};
use crate::base::text::{self, pattern};
pub(crate) use crate::profile::start::PartKind;

static TAGGED_SKILL: LazyLock<Regex> = pattern!(r"(?s)<skill>\s*<name>([^<\s]+)</name>.*?</skill>");

/// Takes the parts of one record.
pub(crate) struct Start<'s, 'a> {
    place: Place,
    sink: &'s mut Sink<'a>,
    /// The size of the parts so far.
    bytes: usize,
}

impl Conversation {
    /// `None` once the thread has made a call, so that a listing which is repeated later is no part of its start.
    pub(crate) fn start<'s, 'a>(&self, place: Place, sink: &'s mut Sink<'a>) -> Option<Start<'s, 'a>> {
        (!self.has_calls()).then_some(Start { place, sink, bytes: 0 })
    }
}

impl Start<'_, '_> {
    pub(crate) fn add(&mut self, kind: PartKind, name: Option<&str>, bytes: usize) {
        if bytes == 0 {
            return;
        }
        self.bytes += bytes;
        // A request has one system prompt and one list of tools, however often and in whatever form they are logged.
        let piece = if matches!(kind, PartKind::System | PartKind::Tools) { 0 } else { bytes };
        let Place { thread_key, ts, .. } = self.place;
        self.sink.facts.start_parts.push(StartPart {
            key: key(&[kind.name(), name.unwrap_or_default(), &format!("{thread_key} {piece}")]),
            thread_key,
            ts,
            path: self.sink.path.clone(),
            kind: kind.name(),
            name: name.map(|name| text::cap(name, MAX_NAME_CHARS).into()),
            bytes: bytes as i64,
            source_id: self.sink.source_id,
        });
    }

    /// Gives what the parts so far leave of a record's size to one more part.
    pub(crate) fn add_rest(&mut self, kind: PartKind, name: Option<&str>, whole_bytes: usize) {
        self.add(kind, name, whole_bytes.saturating_sub(self.bytes));
    }

    /// Adds an instruction file, named so that no folder outside the working folder shows.
    pub(crate) fn add_instructions(&mut self, file: &str, bytes: usize) {
        let (file, folder) = (file.replace('\\', "/"), self.sink.path.as_deref().map(|cwd| cwd.replace('\\', "/")));
        let mut names = file.rsplit('/');
        let name = match (folder.and_then(|cwd| file.strip_prefix(&cwd)?.strip_prefix('/')), names.next(), names.next())
        {
            (Some(inside), ..) => inside.to_owned(),
            (None, Some(name), Some(client @ (".claude" | ".codex"))) => format!("…/{client}/{name}"),
            (None, name, _) => format!("…/{}", name.unwrap_or_default()),
        };
        self.add(PartKind::Instructions, Some(&name), bytes);
    }

    /// Adds the tools of MCP servers, by their full names, with one part for each server.
    pub(crate) fn add_mcp_tools<'n>(&mut self, tools: impl Iterator<Item = (&'n str, usize)>) {
        let mut servers = std::collections::BTreeMap::new();
        for (tool, bytes) in tools {
            if let Some(server) = tool.strip_prefix("mcp__").and_then(|rest| rest.split("__").next()) {
                *servers.entry(server).or_insert(0) += bytes;
            }
        }
        servers.into_iter().for_each(|(server, bytes)| self.add(PartKind::Mcp, Some(server), bytes));
    }
}

/// Whether a text can be the name of a skill, an agent or a tool. Any other may be prose, which is not kept.
pub(crate) fn is_name(text: &str) -> bool {
    (1..=MAX_NAME_CHARS).contains(&text.len()) && !text.contains(char::is_whitespace)
}

/// The names and sizes of the skills that a prompt lists in `<skill>` tags.
pub(crate) fn tagged_skills(text: &str) -> impl Iterator<Item = (&str, usize)> {
    TAGGED_SKILL.captures_iter(text).map(|found| found.extract()).map(|(whole, [name])| (name, whole.len()))
}

/// The names and sizes in a list whose entries open with `- NAME: ` or are `- NAME`, and may run over several lines.
pub(crate) fn entries<'t>(lines: impl Iterator<Item = &'t str>) -> Vec<(&'t str, usize)> {
    let mut entries: Vec<(&str, usize)> = Vec::new();
    for line in lines {
        let name = line.strip_prefix("- ").and_then(|rest| rest.split(": ").next());
        match name.filter(|name| is_name(name)) {
            Some(name) => entries.push((name, line.len() + 1)),
            None => entries.last_mut().into_iter().for_each(|(_, bytes)| *bytes += line.len() + 1),
        }
    }
    entries
}
