//! A client's settings in one project, as its files have them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value as Json;

use super::{Controls, InForce, Remedy};
use crate::base::edits::{self, Change, Edit};
use crate::base::files;
use crate::profile::lever::Lever;
use crate::settings::Places;

/// Codex reads no further into its instructions, and no other client is known to stop earlier.
const READ_INSTRUCTION_BYTES: usize = 32 << 10;

/// The line that asks for long waits opens with this, and is known by it.
const WAIT_LINE_OPENING: &str = "When you wait for a running command or agent, do not poll";

/// Whose a settings file is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owner {
    User,
    Project,
    /// One person's file inside the project.
    Local,
    Administrator,
}

/// The file that defines an agent.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct AgentFile {
    pub(crate) agent: String,
    /// All that it answers to, in lower case.
    pub(crate) names: Vec<String>,
    pub(crate) file: PathBuf,
    pub(crate) model: Option<String>,
}

/// Gives a file's bytes, or `None` if there is no such file.
type ReadFile<'a> = dyn Fn(&Path) -> Result<Option<Vec<u8>>> + 'a;

/// A project, and what the logs know of it.
pub(crate) struct Site<'a> {
    pub(crate) root: &'a Path,
    pub(crate) places: &'a Places,
    /// False where only the files that everybody has count: for a team, and at an earlier commit.
    pub(crate) is_personal: bool,
    pub(crate) read: Box<ReadFile<'a>>,
    /// The project's and the user's own, in order of precedence.
    pub(crate) agents: &'a [AgentFile],
    /// What its sessions were offered, named as in `start_parts`.
    pub(crate) skills: &'a BTreeSet<String>,
    pub(crate) servers: &'a BTreeSet<String>,
}

impl Site<'_> {
    /// The models that the agents' own files name.
    pub(crate) fn agent_models(&self) -> impl Iterator<Item = InForce> {
        self.agents.iter().filter_map(|AgentFile { agent, file, model, .. }| {
            Some(InForce {
                lever: Lever::Model { agent: Some(agent.clone()), model: model.clone()? },
                file: file.clone(),
            })
        })
    }

    pub(crate) fn agent_file(&self, agent: &str) -> Option<PathBuf> {
        self.agents
            .iter()
            .find(|defined| defined.names.contains(&agent.to_lowercase()))
            .map(|defined| defined.file.clone())
    }
}

/// One settings file. One that does not exist has no values.
pub(crate) struct Layer {
    pub(crate) owner: Owner,
    pub(crate) file: PathBuf,
    values: Json,
}

impl Layer {
    pub(crate) fn get(&self, key: &[&str]) -> Option<&Json> {
        key.iter().try_fold(&self.values, |values, name| values.get(name)).filter(|value| !value.is_null())
    }

    /// The items of the list at this key.
    pub(crate) fn items(&self, key: &[&str]) -> impl Iterator<Item = &Json> {
        self.get(key).and_then(Json::as_array).into_iter().flatten()
    }

    pub(crate) fn set(&self, key: &[&str], value: impl Into<Json>) -> Edit {
        Edit { file: self.file.clone(), change: Change::Set { key: owned(key), value: value.into() } }
    }

    pub(crate) fn append(&self, key: &[&str], item: impl Into<Json>) -> Edit {
        Edit { file: self.file.clone(), change: Change::Append { key: owned(key), item: item.into() } }
    }

    pub(crate) fn pulls(&self, lever: Lever) -> InForce {
        InForce { lever, file: self.file.clone() }
    }
}

fn owned(key: &[&str]) -> Vec<String> {
    key.iter().copied().map(String::from).collect()
}

/// A client's settings files in one project.
pub(crate) struct Setup<'a> {
    pub(crate) site: Site<'a>,
    /// Each overrides those before it.
    pub(crate) layers: Vec<Layer>,
    /// Names each file that could not be read, with the cause.
    pub(crate) problems: Vec<String>,
}

impl<'a> Setup<'a> {
    pub(crate) fn read(controls: &Controls, site: Site<'a>) -> Self {
        let mut problems = Vec::new();
        let counts = |(owner, _): &(Owner, PathBuf)| site.is_personal || *owner == Owner::Project;
        let layer = |(owner, file): (Owner, PathBuf)| {
            let values = (site.read)(&file).and_then(|bytes| bytes.map(|it| edits::values(&file, &it)).transpose());
            let values = values.map_err(|error| problems.push(format!("{error:#}"))).ok().flatten();
            Layer { owner, file, values: values.unwrap_or_default() }
        };
        let layers = (controls.files)(&site).into_iter().filter(counts).map(layer).collect();
        Self { site, layers, problems }
    }

    /// A key's value by the client's precedence, and the file that gives it.
    pub(crate) fn value(&self, key: &[&str]) -> Option<(&Json, &Layer)> {
        self.layers.iter().rev().find_map(|layer| Some((layer.get(key)?, layer)))
    }

    pub(crate) fn word(&self, key: &[&str]) -> Option<(&str, &Layer)> {
        self.value(key).and_then(|(value, layer)| Some((value.as_str()?, layer)))
    }

    pub(crate) fn layer(&self, owner: Owner) -> Result<&Layer, String> {
        let found = self.layers.iter().find(|layer| layer.owner == owner);
        found.ok_or_else(|| "Each person has to set this in their own settings.".into())
    }

    /// Sets a key in the project's shared file, or in the one inside the project that would override that.
    pub(crate) fn set(&self, key: &[&str], value: impl Into<Json>) -> Result<Edit, String> {
        match self.value(key) {
            Some((_, layer)) if layer.owner == Owner::Administrator => {
                Err(format!("Your administrator sets `{}` in {}.", key.join("."), layer.file.display()))
            }
            Some((_, layer)) if layer.owner == Owner::Local => Ok(layer.set(key, value)),
            _ => Ok(self.layer(Owner::Project)?.set(key, value)),
        }
    }

    /// A text file, unless it does not exist or cannot be read.
    pub(crate) fn text(&self, file: &Path) -> Option<String> {
        (self.site.read)(file).ok().flatten().map(|bytes| files::decode(&bytes))
    }

    /// The values of a file that is no layer, such as an agent's definition.
    pub(crate) fn other_file(&self, owner: Owner, file: PathBuf) -> Option<Layer> {
        let values = edits::values(&file, &(self.site.read)(&file).ok()??).ok()?;
        Some(Layer { owner, file, values })
    }

    /// The first of the project's instruction files that exists, with its text, or else the last.
    fn instructions(&self, names: &[&str]) -> (PathBuf, String) {
        let found = names.iter().map(|name| self.site.root.join(name)).find_map(|file| Some((self.text(&file)?, file)));
        found.map_or_else(
            || (self.site.root.join(names.last().unwrap_or(&"AGENTS.md")), String::new()),
            |(text, file)| (file, text),
        )
    }

    pub(crate) fn asks_for_long_waits(&self, instruction_files: &[&str]) -> Option<InForce> {
        let (file, text) = self.instructions(instruction_files);
        text.contains(WAIT_LINE_OPENING).then_some(InForce { lever: Lever::DropWaits, file })
    }

    /// `how` ends the line, in the words of the client's own tools.
    pub(crate) fn ask_for_long_waits(&self, instruction_files: &[&str], how: &str) -> Remedy {
        let ((file, text), line) = (self.instructions(instruction_files), format!("- {WAIT_LINE_OPENING}: {how}"));
        if text.len() + line.len() < READ_INSTRUCTION_BYTES {
            return Remedy::of([Edit { file, change: Change::AddLine(line) }]);
        }
        let name = file.file_name().unwrap_or_default().display();
        Remedy::by_hand(format!("The end of {name} may be cut off, so add this line near its top: \"{line}\""))
    }
}
