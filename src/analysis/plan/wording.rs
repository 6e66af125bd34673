//! Words a lever for people: what to do and in which file, or why it is not proposed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::amounts::duration;
use super::client::Client;
use super::grounds::{assumes, basis, gives_up};
use super::search::Why;
use super::sites::{Fix, Setups, is_plain_name};
use super::{Rejected, Saving, people};
use crate::base::edits::Edit;
use crate::base::git::Git;
use crate::base::redaction::{Thing, mark};
use crate::base::text::{counted, is_unprintable, listed};
use crate::base::units::Unit::{Dollars, Percent};
use crate::base::version::Version;
use crate::profile::lever::{Lever, Lifetime, Role};
use crate::rules::Affected;
use crate::settings::Settings;
use crate::settings::projects::checkout_of;
use crate::store::Archive;

/// A sentence names this many things, and counts the rest.
const MOST_NAMED: usize = 3;

pub(super) struct Words<'a> {
    settings: &'a Settings,
    marks: bool,
    /// Whether git ignores a file, once it has been asked.
    ignored: RefCell<HashMap<PathBuf, bool>>,
}

fn some_of(items: impl Iterator<Item = String>) -> String {
    let mut items = Vec::from_iter(items);
    if items.len() > MOST_NAMED + 1 {
        let more = items.drain(MOST_NAMED..).count();
        items.push(format!("{more} more"));
    }
    listed(&items, "and")
}

/// "adds 2,100 tokens to every start".
pub(super) fn growth(tokens: i64) -> String {
    let rounded = if tokens.abs() < 1000 { tokens.abs() } else { (tokens.abs() + 50) / 100 * 100 };
    match tokens {
        0 => "leaves the size of every start as it is".into(),
        1.. => format!("adds {} to every start", counted(rounded, "token")),
        _ => format!("takes {} out of every start", counted(rounded, "token")),
    }
}

fn lifetime_in_words(lifetime: Lifetime) -> &'static str {
    match lifetime {
        Lifetime::FiveMinutes => "five minutes",
        Lifetime::Hour => "an hour",
    }
}

impl<'a> Words<'a> {
    pub(super) fn of(archive: &'a Archive) -> Self {
        Self { settings: &archive.settings, marks: archive.store.is_marking(), ignored: RefCell::default() }
    }

    pub(super) fn private(&self, thing: Thing, text: &str) -> String {
        if self.marks { mark(thing, text) } else { text.to_owned() }
    }

    pub(super) fn lever(&self, lever: &Lever) -> String {
        match lever {
            Lever::Allow(rules) if rules.is_empty() => lever.name().into(),
            Lever::Allow(rules) => {
                Lever::Allow(rules.iter().map(|it| self.private(Thing::Task, it)).collect()).to_string()
            }
            _ => lever.to_string(),
        }
    }

    /// A settings file has the name that its client gave it. An agent's file was named by the team.
    fn file(&self, file: &Path, root: &Path) -> String {
        let name = self.settings.places.abbreviate(&file.strip_prefix(root).unwrap_or(file).to_string_lossy());
        let is_named_by_team = name.starts_with('/') || file.iter().any(|part| part == "agents");
        if is_named_by_team { self.private(Thing::File, &name) } else { name }
    }

    pub(super) fn saving(&self, client: &Client, setups: &Setups, before: &[Lever], lever: &Lever) -> Saving {
        let effect = client.effect(before, lever);
        let (fix, refusal) = match check_text(lever).and_then(|()| setups.fix(lever)) {
            Ok(fix) => (fix, None),
            Err(reason) => (Fix::default(), Some(reason)),
        };
        let mut files = Vec::from_iter(fix.edits.iter().map(|(root, edit)| self.file(&edit.file, root)));
        files.sort();
        files.dedup();
        let is_set = setups.everywhere(|set| set == lever).map(|(set, root)| self.file(&set.file, root));
        let mut in_force = setups.in_force.iter().flatten().map(|set| &set.lever);
        let (people, projects) =
            self.settings.team.as_ref().map(|_| people::gaining_from(client, before, lever)).unwrap_or_default();
        let whose = Affected::of(people, projects, self.settings);
        Saving {
            lever: self.lever(lever),
            source: client.source.name,
            basis: basis(client, lever),
            saving_usd: effect.usd,
            alone_usd: client.effect(&[], lever).usd,
            low_usd: effect.low_usd,
            high_usd: effect.high_usd,
            saving_s: effect.seconds,
            change: self.change(client, lever),
            assumes: assumes(client, lever, effect),
            gives_up: gives_up(client, lever, effect),
            edit: match (is_set, &refusal) {
                (Some(file), _) => format!("It is set already in {file}."),
                (_, Some(reason)) => self.private(Thing::Detail, reason),
                _ => whose.after_fix(self.edit(client, lever, &fix)),
            },
            files,
            people: whose.persons,
            setting: lever.clone(),
            replaces: in_force.find(|set| set.competes_with(lever)).cloned(),
            edits: fix.edits,
            obstacle: setups.problems().next().cloned().or(refusal),
            client_usd: client.actual_usd,
            start_tokens_saved: matches!(lever, Lever::Instructions(_)).then_some(-client.instruction_growth),
        }
    }

    pub(super) fn change(&self, client: &Client, lever: &Lever) -> String {
        let title = client.source.title;
        let quoted = |name: &String| format!("`{name}`");
        match lever {
            Lever::Cache(role, lifetime) => {
                let whose = if *role == Role::Lead { "main sessions" } else { "subagents" };
                format!("Cache {title}'s {whose} for {}", lifetime_in_words(*lifetime))
            }
            Lever::TrimStart(tokens) => format!("Start {title} with {} fewer", counted(*tokens, "token")),
            Lever::Off(names) => format!("Turn off {} in {title}", some_of(names.iter().map(quoted))),
            Lever::Instructions(_) => format!("In {title}, the change {}", growth(client.instruction_growth)),
            Lever::CompactAt(tokens) => format!("Compact {title}'s context at {}", counted(*tokens, "token")),
            Lever::DropWaits => format!("Have {title} wait for running work instead of polling it"),
            Lever::DropPlans => format!("Do without {title}'s to-do list"),
            Lever::Allow(rules) => {
                format!(
                    "Let {title} run {} unasked",
                    some_of(rules.iter().map(|it| quoted(&self.private(Thing::Task, it))))
                )
            }
            Lever::AcceptEdits => format!("Let {title} edit files unasked"),
            Lever::Model { agent: None, model } => format!("Run {title}'s main sessions on {model}"),
            Lever::Model { agent: Some(agent), model } => format!("Run {title}'s agent {agent} on {model}"),
        }
    }

    fn edit(&self, client: &Client, lever: &Lever, fix: &Fix) -> String {
        let first_root = fix.edits.first().map(|(root, _)| root);
        let own = Vec::from_iter(fix.edits.iter().filter(|(root, _)| Some(root) == first_root));
        let mut sentences = Vec::new();
        let mut files = Vec::from_iter(own.iter().map(|(_, edit)| &edit.file));
        files.sort();
        files.dedup();
        for file in files {
            let edits = Vec::from_iter(own.iter().filter(|(_, edit)| edit.file == *file));
            let (root, Edit { change, .. }) = edits[0];
            let first = if self.marks && matches!(lever, Lever::Allow(_)) {
                "Add the rule".into()
            } else {
                change.in_words(file)
            };
            let more = if edits.len() > 1 { ", and more like it" } else { "" };
            let ignored =
                if self.is_ignored(file, root) { " Git ignores that file, so it reaches nobody else." } else { "" };
            sentences.push(format!("{first} in {}{more}.{ignored}", self.file(file, root)));
        }
        sentences.extend((own.len() < fix.edits.len()).then(|| "Each project has a file of its own.".into()));
        sentences.extend(fix.note.clone());
        if sentences.is_empty() && !matches!(lever, Lever::TrimStart(_) | Lever::Instructions(_)) {
            let by_hand = if matches!(lever, Lever::Cache(..)) { "" } else { ", so it has to be done by hand" };
            sentences.push(format!("retrolog knows no setting for this in {}{by_hand}.", client.source.title));
        }
        let since = (client.source.controls.known_since)(lever).filter(|_| !fix.edits.is_empty());
        if let Some(since) = since {
            match &client.history.version {
                Some((version, _)) if Some(version) >= Version::parse(since).as_ref() => {}
                Some((_, logged)) => {
                    sentences.push(format!("It is known to work from version {since}, and the logs show {logged}."))
                }
                None => sentences.push(format!("It is known to work from version {since}.")),
            }
        }
        sentences.join(" ")
    }

    fn is_ignored(&self, file: &Path, root: &Path) -> bool {
        let Some(checkout) = checkout_of(root).filter(|_| file.starts_with(root)) else { return false };
        let git = Git::new(checkout, Some(&self.settings.places.home));
        let ask = || {
            git.output(&["--no-literal-pathspecs", "check-ignore", "-q", "--", &file.to_string_lossy()], &[]).is_ok()
        };
        *self.ignored.borrow_mut().entry(file.to_owned()).or_insert_with(ask)
    }

    pub(super) fn rejected(&self, client: &Client, lever: &Lever, why: &Why) -> Rejected {
        let reason = match why {
            Why::Set(file, root) => format!("It is set already in {}.", self.file(file, root)),
            Why::Seen => "The latest sessions have it already.".into(),
            Why::ShortContexts(largest) => {
                format!(
                    "No context grew beyond {}, and a lower threshold would leave too little room.",
                    counted(*largest, "token")
                )
            }
            Why::NoSafeRule => {
                "The commands that waited differ too much, were refused, or are not safe to allow.".into()
            }
            Why::TooLittle(effect) if lever.widens_permissions() && effect.seconds >= 1.0 => {
                format!("It would have saved only {} of waiting.", duration(effect.seconds))
            }
            Why::TooLittle(effect) if effect.usd <= -0.005 => {
                format!("It would have cost {} more.", Dollars.value(-effect.usd))
            }
            Why::TooLittle(effect) if effect.usd < 0.005 => "It would have saved nothing.".into(),
            Why::TooLittle(effect) => {
                let (usd, low) = (Dollars.value(effect.usd), Dollars.value(effect.low_usd));
                let range = if low == usd { String::new() } else { format!(", or {low} at the low end") };
                let time = if effect.seconds <= -60.0 {
                    format!(", and taken {} longer", duration(-effect.seconds))
                } else {
                    String::new()
                };
                let share = Percent.value((1000.0 * effect.usd / client.actual_usd).round() / 10.0);
                format!("It would have saved only {usd} ({share}){range}{time}.")
            }
            Why::Impossible(effect, reason) => {
                let saved =
                    if lever.widens_permissions() { duration(effect.seconds) } else { Dollars.value(effect.usd) };
                format!("It would have saved {saved}. {}", self.private(Thing::Detail, reason))
            }
        };
        let is_set = matches!(why, Why::Set(..) | Why::Seen);
        Rejected { lever: self.lever(lever), source: client.source.name, reason, is_set, name: lever.name() }
    }
}

/// Refuses a value that is not fit to go into a settings file.
fn check_text(lever: &Lever) -> Result<(), String> {
    let odd = match lever {
        Lever::Off(names) => names.iter().find(|name| !is_plain_name(name)),
        Lever::Model { agent, .. } if agent.as_ref().is_some_and(|agent| !is_plain_name(agent)) => agent.as_ref(),
        Lever::Model { model, .. } => Some(model).filter(|model| model.contains(is_unprintable)),
        Lever::Allow(rules) => rules.iter().find(|rule| rule.contains(is_unprintable)),
        _ => None,
    };
    odd.map_or(Ok(()), |name| {
        Err(format!("The name {name:?} has characters that retrolog does not write into a file."))
    })
}
