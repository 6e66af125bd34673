//! Replays the window under levers that a person has named, after checking each against the logs and the clients.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::client::Client;
use super::history::Span;
use super::sites::{Setups, Sites};
use super::trades::maker_of;
use super::wording::Words;
use super::{Plan, survey};
use crate::audits::instructions;
use crate::base::text::{did_you_mean, grouped, listed, printable};
use crate::ingest::prices::Tariffs;
use crate::profile::lever::Lever;
use crate::profile::start::BYTES_PER_TOKEN;
use crate::store::Archive;

/// An error lists this many choices.
const MOST_CHOICES: usize = 40;

impl Plan {
    /// What these levers would have saved, each on top of those before it. The store must have been narrowed.
    pub(crate) fn with_levers(archive: &Archive, levers: &[Lever]) -> Result<Self> {
        let settings = &archive.settings;
        for (at, lever) in levers.iter().enumerate() {
            let earlier = levers[..at].iter().find(|earlier| earlier.competes_with(lever));
            earlier.map_or(Ok(()), |earlier| bail!("{earlier} and {lever} set the same thing; give one of them"))?;
        }
        let (prices, words) = (Tariffs::load(settings)?, Words::of(archive));
        let (mut clients, sites): (Vec<_>, Vec<_>) =
            survey::clients(archive, &prices, Span::of_window(archive))?.into_iter().unzip();
        let setups: Vec<Setups> = sites.iter().map(Sites::read).collect();
        clients.iter_mut().zip(&setups).for_each(|(client, setups)| client.set_threshold = setups.threshold());

        let (mut pulled, mut savings, mut remarks) = (vec![Vec::new(); clients.len()], Vec::new(), Vec::new());
        for lever in levers {
            let named = || printable(&lever.to_string()).into_owned();
            if let Lever::Instructions(revision) = lever {
                let growth = instructions::growth(&settings.project.root, &settings.places, revision, None)
                    .with_context(named)?;
                let tokens = |source: &str| {
                    growth.iter().filter(|file| file.source == source).map(|file| file.bytes).sum::<i64>()
                        / BYTES_PER_TOKEN
                };
                clients.iter_mut().for_each(|client| client.instruction_growth = tokens(client.source.name));
                if clients.is_empty() {
                    let most = growth.iter().map(|file| tokens(file.source)).max_by_key(|tokens| tokens.abs());
                    remarks.push(format!(
                        "The change to the instruction files {}.",
                        super::wording::growth(most.unwrap_or(0))
                    ));
                }
            }
            check_names(lever, &clients, &sites, &prices).with_context(named)?;
            let mut refusals = Vec::new();
            let mut own = Vec::new();
            for (at, client) in clients.iter().enumerate() {
                match as_taken_by(client, &sites[at], lever) {
                    Ok(Some(lever)) => own.push((at, words.saving(client, &setups[at], &pulled[at], &lever))),
                    Ok(None) => {}
                    Err(refusal) => refusals.push(refusal),
                }
            }
            ensure!(!own.is_empty() || refusals.is_empty(), "{}: {}", named(), refusals.join("; "));
            remarks
                .extend(refusals.iter().map(|refusal| format!("{} is left out for one client: {refusal}.", named())));
            // A client that the lever does nothing for is shown only if there is no other.
            if own.iter().any(|(_, saving)| saving.has_effect()) {
                own.retain(|(_, saving)| saving.has_effect());
            }
            for (at, saving) in own {
                pulled[at].push(saving.setting.clone());
                savings.push(saving);
            }
        }
        let mut plan = Self::of(archive, clients.iter(), savings);
        (plan.remarks, plan.problems) = (remarks, setups.iter().flat_map(Setups::problems).cloned().collect());
        Ok(plan)
    }
}

fn choices<'a>(name: &str, known: impl IntoIterator<Item = &'a str>, when_none: &str) -> String {
    let known = Vec::from_iter(BTreeSet::from_iter(known));
    let hint = did_you_mean(name, known.iter().copied());
    let mut shown = Vec::from_iter(known.iter().take(MOST_CHOICES).map(|name| printable(name).into_owned()));
    shown.extend(known.len().checked_sub(MOST_CHOICES).filter(|more| *more > 0).map(|more| format!("{more} more")));
    if known.is_empty() { format!("; {when_none}") } else { format!("{hint}; choose from {}", listed(&shown, "or")) }
}

/// A name that nothing has would save nothing, and look like an answer.
fn check_names(lever: &Lever, clients: &[Client], sites: &[Sites], prices: &Tariffs) -> Result<()> {
    match lever {
        Lever::Model { agent, model } => {
            let (models, name) = (prices.models(), prices.listed_name(model));
            if !models.contains(&name.as_str()) {
                let makers = BTreeSet::from_iter(clients.iter().filter_map(|client| client.source.controls.own_models));
                let alike = Vec::from_iter(models.iter().copied().filter(|listed| listed.contains(&name)));
                let of_makers = models
                    .iter()
                    .copied()
                    .filter(|it| makers.is_empty() || maker_of(it).is_some_and(|maker| makers.contains(maker)));
                let known = if alike.is_empty() { of_makers.collect() } else { alike };
                bail!(
                    "no model of that name has a price{}; `retrolog prices` lists all",
                    choices(&name, known, "none has")
                );
            }
            let agents = || clients.iter().flat_map(|client| &client.history.threads).map(|thread| &*thread.agent);
            if let Some(agent) = agent.as_deref().filter(|agent| !agents().any(|known| known == *agent)) {
                bail!("no agent of that name made a call in the window{}", choices(agent, agents(), "no agent did"));
            }
        }
        Lever::Off(names) => {
            let offered =
                || sites.iter().flat_map(|sites| sites.skills.iter().chain(&sites.servers)).map(String::as_str);
            if let Some(name) = names.iter().find(|name| !offered().any(|known| known == *name)) {
                let others = choices(name, offered(), "these logs do not show what a start holds");
                bail!("no start in the window's logs shows a skill or an MCP server named {}{others}", printable(name));
            }
        }
        _ => {}
    }
    Ok(())
}

/// The lever as far as it is about this client. The error says why the client would refuse it.
fn as_taken_by(client: &Client, sites: &Sites, lever: &Lever) -> Result<Option<Lever>, String> {
    let (title, controls) = (client.source.title, &client.source.controls);
    let has_steps = client.largest_tokens() > 0;
    match lever {
        Lever::Model { agent, model } => {
            if !client.history.threads.iter().any(|thread| *thread.agent == *agent.as_deref().unwrap_or("lead")) {
                return Ok(None);
            }
            // A gateway lets a client run another maker's models, and the logs then show some.
            let maker = maker_of(&client.prices.listed_name(model));
            let has_run =
                || client.history.billings.iter().any(|it| maker_of(&client.prices.listed_name(&it.model)) == maker);
            match controls.own_models {
                Some(own) if maker.is_some_and(|maker| maker != own) && !has_run() => {
                    let models = client.prices.models().into_iter().filter(|model| maker_of(model) == Some(own));
                    Err(format!("{title} does not run that model{}", choices(model, models, "none has a price")))
                }
                _ => Ok(Some(lever.clone())),
            }
        }
        _ if !has_steps => Ok(None),
        Lever::CompactAt(tokens) if !controls.compacts_at.contains(tokens) => Err(format!(
            "{title} can be told to compact at {} to {} tokens",
            grouped(*controls.compacts_at.start()),
            grouped(*controls.compacts_at.end())
        )),
        Lever::CompactAt(tokens) if *tokens <= client.start_tokens() + client.habits.summary_tokens => Err(format!(
            "{title}'s start and a summary take {} tokens, so give more than that",
            grouped(client.start_tokens() + client.habits.summary_tokens)
        )),
        Lever::Off(names) => {
            let own = Vec::from_iter(
                names.iter().filter(|it| sites.skills.contains(*it) || sites.servers.contains(*it)).cloned(),
            );
            Ok((!own.is_empty()).then_some(Lever::Off(own)))
        }
        _ => Ok(Some(lever.clone())),
    }
}
