//! Asks before a project's own files get to run a command or send a secret, and remembers the answer.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::entry::{Entry, Launch};
use super::health::{Cause, Obstacle};
use super::redact::Redactor;
use crate::base::{files, secrets, text};
use crate::settings::Places;

const FILE_NAME: &str = "approved-tools.json";

/// One entry that the user approved. It holds nothing of the entry but its name and a hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Approval {
    project: String,
    file: String,
    tool: String,
    sha256: String,
}

impl Approval {
    fn of(project: &Path, entry: &Entry, launch: &Launch) -> Result<Self> {
        Ok(Self {
            project: files::path_text(project),
            file: files::path_text(&entry.file),
            tool: entry.name.clone(),
            sha256: Sha256::digest(serde_json::to_vec(launch)?).iter().map(|byte| format!("{byte:02x}")).collect(),
        })
    }

    fn is_for_entry_of(&self, other: &Self) -> bool {
        (&self.project, &self.file, &self.tool) == (&other.project, &other.file, &other.tool)
    }
}

/// What the user said about one entry before this run began.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    about: Approval,
    is_yes: bool,
}

pub(super) fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub(super) struct Consent<'a> {
    places: &'a Places,
    project: &'a Path,
    /// `None` when the data folder lies in the project, where a clone could have planted approvals.
    file: Option<PathBuf>,
    /// Read when the first entry needs it.
    approvals: Option<Vec<Approval>>,
}

impl<'a> Consent<'a> {
    pub(super) fn new(places: &'a Places, project: &'a Path) -> Self {
        let folder = places.data_folder();
        let real = folder.canonicalize().unwrap_or_else(|_| folder.clone());
        let is_in_project = real.starts_with(project) && project != places.home;
        Self { places, project, file: (!is_in_project).then(|| folder.join(FILE_NAME)), approvals: None }
    }

    fn approvals(&mut self) -> Result<&mut Vec<Approval>> {
        Ok(match &mut self.approvals {
            Some(approvals) => approvals,
            unread => unread.insert(self.file.as_deref().map(read).transpose()?.unwrap_or_default()),
        })
    }

    /// Asks about an entry that is not approved, and remembers a yes.
    pub(super) fn ask(&mut self, entry: &Entry, launch: &Launch) -> Result<Option<Answer>> {
        let (wanted, places, file) = (Approval::of(self.project, entry, launch)?, self.places, self.file.clone());
        // `obstacle` reports approvals that cannot be read.
        let Some(approvals) = self.approvals().ok().filter(|approvals| !approvals.contains(&wanted)) else {
            return Ok(None);
        };
        let has_changed = approvals.iter().any(|old| old.is_for_entry_of(&wanted));
        let is_yes = ask(&places.abbreviate(&question(entry, launch, has_changed)))?;
        if is_yes {
            approvals.retain(|old| !old.is_for_entry_of(&wanted));
            approvals.push(wanted.clone());
            if let Some(file) = file {
                files::write_atomically(&file, &serde_json::to_vec_pretty(approvals)?)?;
            }
        }
        Ok(Some(Answer { about: wanted, is_yes }))
    }

    /// Why the entry may not be probed, unless it is approved.
    pub(super) fn obstacle(&mut self, entry: &Entry, launch: &Launch, answers: &[Answer]) -> Result<Option<Obstacle>> {
        let wanted = Approval::of(self.project, entry, launch)?;
        let approvals = self.approvals()?;
        Ok(match answers.iter().find(|answer| answer.about == wanted) {
            Some(answer) if answer.is_yes => None,
            Some(_) => {
                let remedy = "Run `retrolog audit tools --probe` again to review it.";
                Some(Obstacle::new(Cause::NoConsent, "you did not approve it", remedy))
            }
            None if approvals.contains(&wanted) => None,
            None => {
                let has_changed = approvals.iter().any(|old| old.is_for_entry_of(&wanted));
                let state = if has_changed { "has changed since you approved it" } else { "is not approved" };
                let remedy = "Run `retrolog audit tools --probe` at a terminal to review it, or add --trust-project.";
                Some(Obstacle::new(Cause::NoConsent, format!("it depends on the project's files and {state}"), remedy))
            }
        })
    }
}

fn read(file: &Path) -> Result<Vec<Approval>> {
    let approvals = files::read_text(file)?.map_or(Ok(Vec::new()), |text| serde_json::from_str(&text));
    approvals.with_context(|| format!("{} is damaged; delete it, and you will be asked again", file.display()))
}

/// Shows all that the entry would run or send. Nothing is cut short, and no text can steer the terminal.
fn question(entry: &Entry, launch: &Launch, has_changed: bool) -> String {
    let mut redactor = Redactor::default();
    let is_command = matches!(launch, Launch::Command(_));
    let mut rows = vec![(if is_command { "runs" } else { "contacts" }, launch.describe(&mut redactor))];
    for (name, value) in launch.named_values() {
        let value = redactor.word(Some(name), &value.to_string());
        rows.push(if is_command { ("sets", format!("{name}={value}")) } else { ("sends", format!("{name}: {value}")) });
    }
    if let Launch::Command(command) = launch {
        rows.extend(command.cwd.iter().map(|folder| ("in", folder.to_string())));
        rows.extend(command.env_file.iter().map(|file| ("loads", file.to_string())));
    }
    let variables = Vec::from_iter(launch.variables()).join(", ");
    rows.extend((!variables.is_empty()).then(|| ("reads", format!("{variables} from your environment"))));

    let news = if has_changed { "has changed since you approved it" } else { "is new" };
    let heading = format!("{} in {}:{} {news}.", entry.name, entry.file.display(), entry.line);
    let mut question = format!("\n{}\n", text::printable(&heading));
    for (label, value) in rows {
        writeln!(question, "  {label:9}{}", text::printable(&value.replace('\n', "\\n"))).ok();
    }
    if question.contains(secrets::MASK) {
        writeln!(question, "{} stands for text in the file that looks like a secret.", secrets::MASK).ok();
    }
    if is_command {
        question += "An approval covers this entry, not later changes to the script or package that it starts.\n";
    }
    question + "Probe it, now and until it changes? [y/N] "
}

fn ask(question: &str) -> Result<bool> {
    let mut answer = String::new();
    io::stderr()
        .write_all(question.as_bytes())
        .and_then(|()| io::stdin().read_line(&mut answer))
        .context("cannot ask for consent")?;
    Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}
