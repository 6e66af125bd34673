//! The brain audit: checks a project's changelogs, plan and memory index against each other.

mod edit;
mod fixes;
mod layer;
mod mirror;
mod options;
mod ordinals;
pub(crate) mod page;
mod plan;
mod releases;
#[cfg(test)]
mod tests;
mod top_entry;

use anyhow::{Result, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;

use self::fixes::Fix;
use self::layer::Layer;
pub(crate) use self::options::BrainFlags;
use super::{Context, Definition};
use crate::base::text::counted;
use crate::rules::{Audit, Input, Inspection};

pub(crate) const AUDIT: Audit = Audit::of_files("brain");

pub(super) const DEFINITION: Definition = Definition {
    inspect,
    fixes_files: true,
    given_flag: |flags| flags.brain.first_given(),
    page: Some(page::gather),
    ..Definition::new(AUDIT, "Consistency of changelogs, plan and memory index")
};

#[derive(Serialize)]
struct LastRun {
    digest: String,
}

fn inspect(context: &Context) -> Result<Inspection> {
    let (flags, config, project) = (&context.flags.brain, &context.config.brain, &context.project.root);
    let read = || Layer::read(project, config, &context.settings.places);
    let plan_fixes = |layer: &Layer| fixes::plan(layer, &mirror::entries(layer).unwrap_or_default(), config);
    let mut layer = read();
    ensure!(layer.root.is_dir(), "brain.project_root is {}, which is not a folder", layer.root.display());
    if layer.is_empty() {
        let reason = "no AGENT_README.md, PLAN.md, CHANGES_PENDING.md, VERSION_HISTORY.md or memory/";
        context.replace::<layer::Item>("inspected.brain_files", &[])?;
        return Ok(Inspection { problems: layer.problems, ..Inspection::not_applicable(reason) });
    }
    if flags.scheduled
        && let Some(reason) = why_not_now(context, &layer)?
    {
        return Ok(Inspection { is_postponed: true, ..Inspection::not_applicable(reason) });
    }

    let mut inspection = Inspection::default();
    let mut fixes = plan_fixes(&layer);
    let is_fixing =
        !flags.dry_run && (flags.fix || (config.auto_fix_tier_1 && context.is_named && !context.flags.only_looks));
    if is_fixing && !fixes.is_empty() {
        apply(context, &layer, &fixes, &mut inspection);
        layer = read();
        fixes = plan_fixes(&layer);
    }
    let has_backed_off = !inspection.problems.is_empty();
    let edits = edit::by_file(&fixes, &layer);
    context.replace("inspected.brain_diffs", &edits.iter().map(|edit| edit.diff(project)).collect::<Vec<_>>())?;
    context.replace("inspected.brain_fixes", &fixes)?;
    observe(context, &layer, &mut inspection)?;
    if flags.dry_run {
        inspection
            .notes
            .push(format!("Dry run: {} to make, and nothing was changed.", counted(fixes.len(), "Tier 1 change")));
    } else if (context.is_named || flags.scheduled) && !has_backed_off {
        // A report does not count, since it would swallow the run that a hook is waiting to make.
        context.replace("inspected.brain_runs", &[LastRun { digest: layer.digest() }])?;
    }
    inspection.problems.append(&mut layer.problems);
    Ok(inspection)
}

/// Why a scheduled run has nothing to do yet.
fn why_not_now(context: &Context, layer: &Layer) -> Result<Option<String>> {
    let sql = "select digest from inspected.brain_runs where project = ?";
    if context.store.column(sql, &[context.project.name.as_str().into()])?.pop() == Some(layer.digest()) {
        return Ok(Some("skipped, because no brain file has changed since the last run".into()));
    }
    let minutes = context.config.brain.brain_edit_cooldown_minutes;
    // A time far ahead of the clock is a wrong one, and must not hold the audit off for good.
    let is_recent = |at: DateTime<Utc>| (context.settings.clock.now - at).abs() < TimeDelta::minutes(minutes.into());
    let edited = layer.texts().map(|(path, _)| path).find(|path| layer::modified_at(path).is_some_and(is_recent));
    Ok(edited.map(|path| {
        let name = path.strip_prefix(&layer.root).unwrap_or(path).display();
        format!("skipped, because {name} was edited within the cooldown of {}", counted(minutes, "minute"))
    }))
}

fn apply(context: &Context, layer: &Layer, fixes: &[Fix], inspection: &mut Inspection) {
    let clock = context.settings.clock;
    let log = format!("audits/brain_audit_autofixes_{}.md", clock.today());
    for edit in edit::by_file(fixes, layer) {
        match edit.apply(&context.project.root, &layer.root.join(&log), clock) {
            Ok(()) => inspection
                .notes
                .extend(edit.fixes.iter().map(|fix| format!("Fixed, and logged in {log}: {}", fix.action))),
            Err(error) => inspection.problems.push(format!("{} was not fixed: {error:#}", edit.path().display())),
        }
    }
}

/// Fills each check's table, and says whether the check has anything to examine.
fn observe(context: &Context, layer: &Layer, inspection: &mut Inspection) -> Result<()> {
    fn keep<T: Serialize>(context: &Context, table: &str, rows: Result<Vec<T>, Input>) -> Result<Input> {
        context.replace(table, rows.as_deref().unwrap_or_default())?;
        Ok(rows.err().unwrap_or(Input::Ready))
    }
    let config = &context.config.brain;
    let ordinals =
        ordinals::observe(layer, config, context.flags.brain.last_shipped.or(config.last_shipped).map(u64::from));
    if ordinals.as_ref().is_ok_and(|rows| rows.iter().all(|row| row.last_shipped.is_none())) {
        let note = "Check 6: the top number is n/a, since no shipped number is on record; give --last-shipped N.";
        inspection.notes.push(note.into());
    }
    let leftovers = top_entry::observe(layer, config);
    if leftovers.is_ok() && config.renames.is_empty() {
        let note = "Check 2 knows only the renames that the entry states; list others under [brain.renames].";
        inspection.notes.push(note.into());
    }
    let (references, sections) = match plan::observe(layer) {
        Ok((references, sections)) => (Ok(references), sections),
        Err(input) => (Err(input), Vec::new()),
    };
    context.replace("inspected.brain_files", &layer.inventory())?;
    context.replace("inspected.brain_plan_sections", &sections)?;
    inspection
        .set("version_history", keep(context, "inspected.brain_releases", releases::observe(&layer.history, config))?);
    inspection.set("top_entry", keep(context, "inspected.brain_leftovers", leftovers)?);
    inspection.set("memory_index", keep(context, "inspected.brain_entries", mirror::entries(layer))?);
    inspection.set("mirror", keep(context, "inspected.brain_copies", mirror::copies(layer))?);
    inspection.set("plan_references", keep(context, "inspected.brain_references", references)?);
    inspection.set("sequence", keep(context, "inspected.brain_ordinals", ordinals)?);
    Ok(())
}
