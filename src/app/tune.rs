//! Turns levers into edits of settings files: shows them, writes them, and takes them back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::analysis::plan::journal::{self, Applied};
use crate::analysis::plan::{Plan, Saving};
use crate::base::edits::{Draft, Edit};
use crate::base::text::{listed, printable};
use crate::base::{files, secrets};
use crate::profile::lever::Lever;
use crate::settings::projects::checkout_of;
use crate::settings::{Defaults, Settings};
use crate::store::Archive;

pub(crate) const DEFAULTS: Defaults = Defaults::Recent { days: 28 };

/// Reads `30%` or `30` as a share.
pub(crate) fn parse_goal(text: &str) -> Result<f64> {
    let (number, has_sign) = text.trim().strip_suffix('%').map_or((text, false), |number| (number, true));
    // Without the sign, 0.3 could mean 30% as well.
    let is_clear = |percent: &f64| *percent < 100.0 && (*percent >= 1.0 || has_sign && *percent > 0.0);
    let percent = number.trim().parse::<f64>().ok().filter(is_clear);
    percent.map(|percent| percent / 100.0).context("give a share of the bill below 100%, such as 30%")
}

pub(crate) fn parse_levers(texts: &[String]) -> Result<Vec<Lever>> {
    texts.iter().map(|text| text.parse()).collect()
}

pub(crate) fn whatif(archive: &Archive, levers: &[Lever]) -> Result<Plan> {
    archive.store.narrow(&archive.settings, &[])?;
    Plan::with_levers(archive, levers)
}

pub(crate) fn search(archive: &Archive, goal: Option<f64>) -> Result<Plan> {
    archive.store.narrow(&archive.settings, &[])?;
    Plan::search(archive, goal)
}

/// Each lever's edit as a diff, to be read and not applied, since secrets in it are masked.
pub(crate) fn diffs(plan: &Plan, settings: &Settings) -> Vec<(String, &'static str, String)> {
    let diff = |saving: &Saving| {
        let Chosen { root, savings } = Chosen::of(vec![saving.clone()]).ok()?;
        let mut draft = Draft::new(settings.places.bounds(&root));
        let text = match draft.edit(&edits_of(&savings[0])) {
            Ok(_) => draft.diff(&root, 1),
            Err(error) => format!("The edit cannot be made: {error:#}\n"),
        };
        Some((saving.lever.clone(), saving.source, secrets::mask(&settings.places.abbreviate(&text)).into_owned()))
    };
    plan.levers.iter().filter_map(diff).collect()
}

fn edits_of(saving: &Saving) -> Vec<Edit> {
    saving.edits.iter().map(|(_, edit)| edit.clone()).collect()
}

fn is_named(lever: &Lever, word: &str) -> bool {
    let written = lever.to_string();
    word == lever.name() || word == written || written.split('=').next() == Some(word)
}

/// Levers whose edits can all be made, in one project.
pub(crate) struct Chosen {
    root: PathBuf,
    pub(crate) savings: Vec<Saving>,
}

/// What `--apply` and `--patch` are to write, and sentences on what they leave out.
pub(crate) fn choose(archive: &Archive, goal: Option<f64>, words: &[String]) -> Result<(Option<Chosen>, Vec<String>)> {
    let (valued, names): (Vec<String>, Vec<String>) = words.iter().cloned().partition(|word| word.contains('='));
    let (mut levers, mut left_out) = (parse_levers(&valued)?, Vec::new());
    let mut plan = if words.is_empty() || !names.is_empty() { search(archive, goal)? } else { Plan::default() };
    if let Some(problem) = plan.problems.first() {
        bail!("{problem}; nothing was changed");
    }
    let proposed = Vec::from_iter(plan.levers.iter().chain(plan.trades()));
    let mut savings = Vec::new();
    for name in &names {
        let found = Vec::from_iter(proposed.iter().filter(|saving| is_named(&saving.setting, name)).copied().cloned());
        let others = listed(&Vec::from_iter(proposed.iter().map(|saving| &saving.lever)), "and");
        let others = if proposed.is_empty() { "none".into() } else { others };
        ensure!(
            !found.is_empty(),
            "the plan has no lever named {}; it has {others}, and NAME=VALUE sets any other",
            printable(name)
        );
        savings.extend(found);
    }
    if words.is_empty() {
        for saving in plan.levers.drain(..) {
            match saving.setting.name() {
                name if saving.setting.widens_permissions() => {
                    left_out.push(format!(
                        "{} widens permissions, so it is written only if you name it: {name}",
                        saving.lever
                    ));
                }
                _ if saving.edits.is_empty() => left_out.push(format!("{}: {}", saving.lever, saving.edit)),
                _ => savings.push(saving),
            }
        }
    }
    levers.retain(|lever| !savings.iter().any(|saving| saving.setting == *lever));
    if let Some(lever) = levers.iter().find(|lever| matches!(lever, Lever::TrimStart(_) | Lever::Instructions(_))) {
        bail!("{lever} has no edit; `retrolog whatif` gives its figure");
    }
    if !levers.is_empty() {
        let given = whatif(archive, &levers)?.levers;
        ensure!(
            !given.is_empty(),
            "no client has calls in {}, so there are no settings to edit",
            archive.settings.describe()
        );
        savings.extend(given);
    }
    for saving in savings.extract_if(.., |saving| saving.edits.is_empty()).collect::<Vec<_>>() {
        let is_set = saving.replaces.as_ref() == Some(&saving.setting);
        let is_had_elsewhere = savings.iter().any(|other| other.setting == saving.setting);
        ensure!(is_set || is_had_elsewhere, "{} has no edit: {}", saving.lever, saving.edit);
        left_out.push(format!("{}: {}", saving.lever, saving.edit));
    }
    Ok(((!savings.is_empty()).then(|| Chosen::of(savings)).transpose()?, left_out))
}

impl Chosen {
    fn of(savings: Vec<Saving>) -> Result<Self> {
        if let Some(obstacle) = savings.iter().find_map(|saving| saving.obstacle.as_ref()) {
            bail!("{obstacle}; nothing was changed");
        }
        let mut roots = savings.iter().flat_map(|saving| &saving.edits).map(|(root, _)| root);
        let root = roots.next().context("there is no edit")?.clone();
        ensure!(
            roots.all(|other| *other == root),
            "the edits are for several projects; run this in one, or name it with --project"
        );
        ensure!(root.is_dir(), "the project's folder is not on this machine; run this in a checkout of it");
        Ok(Self { root, savings })
    }

    /// A patch for `git apply` at the top of the checkout, and the files outside it that it has to leave out.
    pub(crate) fn patch(&self, settings: &Settings) -> Result<(String, Vec<PathBuf>)> {
        let top = checkout_of(&self.root).unwrap_or(&self.root);
        let (inside, outside): (Vec<Edit>, Vec<Edit>) =
            self.savings.iter().flat_map(edits_of).partition(|edit| edit.file.starts_with(top));
        let mut draft = Draft::new(settings.places.bounds(&self.root));
        draft.edit(&inside)?;
        for Edit { file, .. } in &inside {
            let is_utf8 = files::read_bytes(file)?.is_none_or(|bytes| str::from_utf8(&bytes).is_ok());
            ensure!(is_utf8, "{} is not UTF-8, so git cannot patch it; use --apply", file.display());
        }
        let mut outside = Vec::from_iter(outside.into_iter().map(|edit| edit.file));
        outside.dedup();
        Ok((draft.diff(top, 3), outside))
    }

    /// Writes every edit or none, and records them. Returns the levers that changed a file.
    pub(crate) fn apply(self, settings: &Settings) -> Result<Vec<Saving>> {
        let places = &settings.places;
        let (earlier, mut draft) = (journal::read(places)?, Draft::new(places.bounds(&self.root)));
        let (mut all, mut written) = (earlier.clone(), Vec::new());
        let own = &settings.project;
        let project = if self.root == own.root { own.name.clone() } else { files::path_text(&self.root) };
        let run = earlier.last().map_or(1, |last| last.run + 1);
        for saving in self.savings {
            let receipt =
                draft.edit(&edits_of(&saving)).map_err(|error| anyhow::anyhow!("{error:#}; nothing was changed"))?;
            if !receipt.edits().is_empty() {
                all.push(Applied {
                    run,
                    at: settings.clock.now,
                    project: project.clone(),
                    root: self.root.clone(),
                    source: saving.source.into(),
                    lever: saving.setting.clone(),
                    replaces: saving.replaces.clone(),
                    forecast_share: if saving.client_usd > 0.0 { saving.saving_usd / saving.client_usd } else { 0.0 },
                    receipt,
                });
                written.push(saving);
            }
        }
        // The record comes first, so that no edit is ever made that could not be undone.
        journal::write(places, &all)?;
        draft.write().or_else(|error| journal::write(places, &earlier).and(Err(error)))?;
        Ok(written)
    }
}

/// What `--undo` did to one lever.
pub(crate) struct Undone {
    pub(crate) lever: Lever,
    pub(crate) source: String,
    /// The files in which someone has changed that very setting since, and which were therefore left.
    pub(crate) left: Vec<PathBuf>,
}

/// Takes back the named levers in the project in scope, or else those of the latest `--apply` there.
pub(crate) fn undo(settings: &Settings, words: &[String]) -> Result<Vec<Undone>> {
    let (places, mut all) = (&settings.places, journal::read(&settings.places)?);
    let is_here = |applied: &Applied| settings.scope.project().is_none() || applied.root == settings.project.root;
    let latest = all.iter().rfind(|applied| is_here(applied)).cloned();
    let latest = latest
        .with_context(|| format!("`retrolog tune --apply` has left nothing to undo in {}", describe(settings)))?;
    let root: &Path = &latest.root;
    let names = |word: &String, applied: &Applied| {
        is_named(&applied.lever, word) || word.parse::<Lever>().is_ok_and(|lever| lever == applied.lever)
    };
    if let Some(word) =
        words.iter().find(|word| !all.iter().any(|applied| applied.root == root && names(word, applied)))
    {
        let known =
            Vec::from_iter(all.iter().filter(|applied| applied.root == root).map(|applied| applied.lever.to_string()));
        bail!("{} was not applied here; choose from {}", printable(word), listed(&known, "or"));
    }
    let is_meant = |applied: &mut Applied| {
        applied.root == root
            && if words.is_empty() { applied.run == latest.run } else { words.iter().any(|word| names(word, applied)) }
    };
    let (meant, mut draft) = (Vec::from_iter(all.extract_if(.., is_meant)), Draft::new(places.bounds(root)));
    for applied in &meant {
        let replaces_it = |later: &&Applied| {
            (&later.root, &later.source) == (&applied.root, &applied.source)
                && later.run > applied.run
                && later.lever.competes_with(&applied.lever)
        };
        if let Some(later) = all.iter().find(replaces_it) {
            bail!("{} was replaced by {}, so undo that first", applied.lever, later.lever);
        }
    }
    let take_back = |applied: Applied| {
        let left = draft.undo(&applied.receipt)?.into_iter().map(|edit| edit.file).collect();
        anyhow::Ok(Undone { lever: applied.lever, source: applied.source, left })
    };
    let undone = meant.into_iter().rev().map(take_back).collect::<Result<_>>()?;
    draft.write()?;
    journal::write(places, &all)?;
    Ok(undone)
}

fn describe(settings: &Settings) -> String {
    settings
        .scope
        .project()
        .map_or("any project".into(), |name| printable(&settings.places.abbreviate(name)).into_owned())
}
