//! Words a lever for people: what to do, in which file, what the figure assumes, and what is given up.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::client::{Client, Effect};
use super::search::Why;
use super::sites::{Fix, Setups, is_plain_name};
use super::{Basis, Plan, Rejected, Saving};
use crate::base::edits::Edit;
use crate::base::git::Git;
use crate::base::redaction::{Thing, mark};
use crate::base::text::{counted, grouped, is_unprintable, listed};
use crate::base::units::Unit::{Dollars, Percent, Seconds};
use crate::base::version::Version;
use crate::profile::lever::{Lever, Lifetime, Role};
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

/// From ten minutes on, without the seconds.
pub(crate) fn duration(seconds: f64) -> String {
    Seconds.value(if seconds < 600.0 { seconds.round() } else { (seconds / 60.0).round() * 60.0 })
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
                _ => self.edit(client, lever, &fix),
            },
            files,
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
            let more = if edits.len() > 1 { format!(", and {} more like it", edits.len() - 1) } else { String::new() };
            let ignored =
                if self.is_ignored(file, root) { " Git ignores that file, so it reaches nobody else." } else { "" };
            sentences.push(format!("{first} in {}{more}.{ignored}", self.file(file, root)));
        }
        sentences.extend((own.len() < fix.edits.len()).then(|| "Each project has a file of its own.".into()));
        sentences.extend(fix.note.clone());
        if sentences.is_empty() && !matches!(lever, Lever::TrimStart(_) | Lever::Instructions(_)) {
            sentences.push(format!(
                "retrolog knows no setting for this in {}, so it has to be done by hand.",
                client.source.title
            ));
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
                    "No context grew beyond {}, which leaves no room to compact earlier.",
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

pub(super) fn basis(client: &Client, lever: &Lever) -> Basis {
    match lever {
        Lever::Cache(..) | Lever::TrimStart(_) => Basis::Exact,
        Lever::Allow(_) | Lever::AcceptEdits => {
            let waits = client.approvals.admitted([lever].into_iter());
            if waits.seconds > 0.0 && waits.logged_s >= waits.seconds - 1e-6 { Basis::Exact } else { Basis::Modelled }
        }
        _ if lever.is_trade() => Basis::Trade,
        _ => Basis::Modelled,
    }
}

fn assumes(client: &Client, lever: &Lever, effect: Effect) -> String {
    match lever {
        Lever::Cache(..) | Lever::TrimStart(_) => "The same calls come at the same times.".into(),
        Lever::Off(_) | Lever::Instructions(_) => "Four bytes make a token, and the agent works as before.".into(),
        Lever::CompactAt(_) => {
            let habits = client.habits;
            let [least, usual, most] = habits.reread_tokens.map(|tokens| grouped((tokens + 500) / 1000 * 1000));
            let origin = match habits.compactions {
                own if habits.is_measured() => format!("That is measured on your {}.", counted(own, "compaction")),
                _ => "Those are defaults from public teams, until your logs have ten compactions.".into(),
            };
            format!(
                "A compaction writes a summary of {} tokens and takes {}, and the agent then reads {usual} tokens again \
                 ({least} to {most}). {origin}",
                grouped((habits.summary_tokens + 50) / 100 * 100),
                duration(habits.seconds.round())
            )
        }
        Lever::DropWaits => format!(
            "The agent waits up to {} at a time, which spares {}. The low end has it do so half of the time.",
            duration(client.source.controls.longest_wait_s),
            counted(effect.dropped_calls, "call")
        ),
        Lever::DropPlans => format!("The work goes as well without those {}.", counted(effect.dropped_calls, "call")),
        Lever::Allow(_) | Lever::AcceptEdits => {
            let waits = counted(effect.spared_waits, "call");
            match basis(client, lever) {
                Basis::Exact => format!("The log shows that {waits} waited for a person."),
                _ => format!("The {waits} that took unusually long waited for a person, each for ten minutes at most."),
            }
        }
        Lever::Model { .. } => "That model does the same work with the same calls and tokens.".into(),
    }
}

fn gives_up(client: &Client, lever: &Lever, effect: Effect) -> String {
    match lever {
        Lever::Cache(_, Lifetime::Hour) => {
            "Nothing in the work. Each write to the cache costs more, and that is counted.".into()
        }
        Lever::Cache(_, Lifetime::FiveMinutes) => {
            "Nothing in the work. More breaks end in a rebuild, and that is counted.".into()
        }
        Lever::TrimStart(_) => "Whatever those tokens told the agent.".into(),
        Lever::Instructions(_) => "Nothing but what the files no longer say.".into(),
        Lever::Off(names) if names.len() == 1 => "The agent can no longer use it.".into(),
        Lever::Off(_) => "The agent can no longer use them.".into(),
        Lever::CompactAt(_) if effect.added_compactions > 0 => format!(
            "Detail, which the agent loses at each of {}. They take {} in all.",
            counted(effect.added_compactions, "more compaction"),
            duration(-effect.seconds.min(0.0).round())
        ),
        Lever::CompactAt(_) => "Nothing in this window, which gets no more compactions.".into(),
        Lever::DropWaits => "The agent reports less often while something runs, and notices a hang later.".into(),
        Lever::DropPlans => "The list that shows progress, and that keeps the agent from skipping a step.".into(),
        Lever::Allow(_) => {
            "They run unasked with any arguments, and run whatever code the project has at the time.".into()
        }
        Lever::AcceptEdits => {
            let edits = client.approvals.admitted([lever].into_iter());
            let (refused, all) = (grouped(edits.refused_calls), counted(edits.calls, "edit"));
            format!("You review edits afterwards, and not before each one. Of {all}, people refused {refused}.")
        }
        Lever::Model { agent: None, .. } => {
            "The work may get worse or take more calls, so the figure is a ceiling. Subagents that inherit \
            the model move too, and are not counted."
                .into()
        }
        Lever::Model { .. } => "The work may get worse or take more calls, so the figure is a ceiling.".into(),
    }
}

/// "$20" or "$20 and 1h 5m", without the time that is added.
fn amounts(usd: f64, seconds: f64) -> String {
    match (usd.abs() >= 0.005, seconds >= 1.0) {
        (false, true) => duration(seconds.round()),
        (true, true) => format!("{} and {}", Dollars.value(usd.abs()), duration(seconds.round())),
        (has_money, false) => Dollars.value(if has_money { usd.abs() } else { 0.0 }),
    }
}

fn range(low_usd: f64, high_usd: f64) -> Option<String> {
    let (low, high) = (Dollars.value(low_usd), Dollars.value(high_usd));
    (low != high && high_usd - low_usd >= 0.01).then(|| format!("{low} to {high}"))
}

impl Saving {
    pub(crate) fn has_effect(&self) -> bool {
        self.saving_usd.abs() > 1e-9
            || self.saving_s != 0.0
            || self.start_tokens_saved.is_some_and(|tokens| tokens != 0)
    }

    /// "saves $20", "saves up to $20" or "costs $3 more".
    pub(crate) fn amount(&self) -> String {
        match amounts(self.saving_usd, self.saving_s) {
            amounts if self.saving_usd <= -0.005 => format!("costs {amounts} more"),
            amounts if self.basis == Basis::Trade => format!("saves up to {amounts}"),
            amounts => format!("saves {amounts}"),
        }
    }

    /// "exact" or "modelled, $17 to $23".
    pub(crate) fn certainty(&self) -> String {
        let name = self.basis.name();
        range(self.low_usd, self.high_usd).map_or(name.into(), |range| format!("{name}, {range}"))
    }

    /// The whole advice in sentences.
    pub(crate) fn advice(&self) -> String {
        let Self { change, edit, gives_up, .. } = self;
        format!("{change}: replayed, that {} ({}). {edit} It gives up: {gives_up}", self.amount(), self.certainty())
    }
}

impl Plan {
    /// What all of its levers would have saved, in one sentence. `subject` opens it.
    pub(crate) fn in_one_line(&self, subject: &str) -> String {
        let (actual, share) =
            (Dollars.value(self.actual_usd), 100.0 * self.saving_usd.abs() / self.actual_usd.max(1e-9));
        let share = Percent.value(if share >= 10.0 { share.round() } else { (share * 10.0).round() / 10.0 });
        let detail = range(self.low_usd, self.high_usd).map_or(share.clone(), |range| format!("{share}; {range}"));
        let waited_s: f64 = self.levers.iter().map(|saving| saving.saving_s.max(0.0)).sum();
        let time = (waited_s >= 1.0).then(|| format!("{} of waiting", duration(waited_s.round())));
        let at_most = if self.levers.iter().any(|saving| saving.basis == Basis::Trade) { "up to " } else { "" };
        let rates = if self.has_billed_calls { "at API rates, billed runs included" } else { "at API rates" };
        let usd = Dollars.value(self.saving_usd.abs());
        let money = match self.saving_usd {
            ..=-0.005 => format!("added {usd} to {actual} {rates} ({detail})"),
            0.005.. => format!("saved {at_most}{usd} of {actual} {rates} ({detail})"),
            _ => return format!("{subject} would have saved {}.", time.unwrap_or(format!("nothing of {actual}"))),
        };
        let also = if self.saving_usd < 0.0 { "saved " } else { "" };
        format!("{subject} would have {money}{}.", time.map_or(String::new(), |time| format!(", and {also}{time}")))
    }
}
