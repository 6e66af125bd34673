//! Reads what 2.x puts in a session's system prompt: the instruction files, and the skills and MCP tools on offer.
//!
//! Only their names and sizes are kept.

use rusqlite::Result;

use super::scripts::on_server;
use super::servers::spelt;
use super::session::Session;
use super::wire::{Catalog, Listed};
use crate::ingest::json::{List, Raw};
use crate::ingest::reader::Database;
use crate::ingest::transcripts::facts::NameKind;
use crate::ingest::transcripts::start::{PartKind, Start};
use crate::ingest::transcripts::{Place, Sink, mcp_name};

const TABLES: &[&str] = &["instruction_state", "instruction_blob"];

const FILES: &str = "core/instructions";
const SKILLS: &str = "core/skill-guidance";
const SERVERS: &str = "core/mcp-guidance";
const CATALOG: &str = "core/codemode";

/// A compaction or a fork replaces the initial values, so they show the start only if they precede the first answer.
const SECTIONS: &str = "
    with state as (select * from instruction_state where session_id = ?1)
    select section.key, blob.value, epoch_start > 0 and not exists (
        select 1 from session_message where session_id = ?1 and type = 'assistant' and seq < epoch_start
    )
    from state, json_each(initial_values) as section
    join instruction_blob as blob on blob.hash = section.value
    union all
    select section.key, blob.value, false
    from state, json_each(current_values) as section
    join instruction_blob as blob on blob.hash = section.value";

/// One section of the system prompt.
pub(super) struct Section {
    name: String,
    json: String,
    is_in_start: bool,
}

impl Section {
    pub(super) fn all(database: &Database, session_id: &str) -> Result<Vec<Self>> {
        if !database.has_tables(TABLES) {
            return Ok(Vec::new());
        }
        database.rows(SECTIONS, [session_id], |row| {
            let json = row.get::<_, Option<String>>(1)?.unwrap_or_default();
            Ok(Self { name: row.get(0)?, json, is_in_start: row.get(2)? })
        })
    }

    fn value(&self) -> Raw<'_> {
        Raw::of(&self.json)
    }

    fn listed(&self) -> List<Listed<'_>> {
        self.value().parse().unwrap_or_default()
    }

    /// The full names of the MCP tools in the catalog for scripts, with the sizes of their entries.
    fn mcp_tools(&self) -> Vec<(String, usize)> {
        let catalog: Catalog = self.value().parse().unwrap_or_default();
        let named = |entry: &Listed| {
            let path = entry.path.text()?;
            on_server(&path).map(|(server, tool)| (mcp_name(server, tool), entry.line.size()))
        };
        catalog.namespaces.iter().flat_map(|group| group.entries.iter()).filter_map(named).collect()
    }

    fn add_to(&self, start: &mut Start) {
        match self.name.as_str() {
            FILES => self.listed().iter().for_each(|file| {
                start.add_instructions(&file.path.text().unwrap_or_default(), file.content.size());
            }),
            SKILLS => self.listed().iter().for_each(|skill| {
                let bytes = skill.id.size() + skill.name.size() + skill.description.size();
                start.add(PartKind::Skill, skill.id.text().as_deref(), bytes);
            }),
            SERVERS => self.listed().iter().for_each(|server| {
                let name = server.server.text().map(|name| spelt(&name));
                start.add(PartKind::Mcp, name.as_deref(), server.instructions.size());
            }),
            CATALOG => start.add_mcp_tools(self.mcp_tools().iter().map(|(tool, bytes)| (tool.as_str(), *bytes))),
            _ => {}
        }
    }

    fn offers(&self) -> Vec<(NameKind, String)> {
        match self.name.as_str() {
            SKILLS => self.listed().iter().filter_map(|it| Some((NameKind::OfferedSkill, it.id.string()?))).collect(),
            CATALOG => self.mcp_tools().into_iter().map(|(tool, _)| (NameKind::OfferedMcpTool, tool)).collect(),
            _ => Vec::new(),
        }
    }
}

impl Session {
    /// Takes the sections before any message.
    pub(super) fn open_with(&self, sections: &[Section], place: Place, sink: &mut Sink) {
        if let Some(mut start) = self.state.conversation.start(place, sink) {
            sections.iter().filter(|section| section.is_in_start).for_each(|section| section.add_to(&mut start));
        }
        for (kind, name) in sections.iter().flat_map(Section::offers) {
            sink.name(&self.thread.session_id, kind, &name, place);
        }
    }
}
