//! Runs the inspectors of the chosen audits on every project.

use std::thread;

use anyhow::Result;

use super::{ALL, Context, Definition, Request};
use crate::rules::{Audit, AuditResult, Checker, Input, Inspection, Note};
use crate::settings::config::Config;
use crate::settings::projects::Project;
use crate::store::Archive;

/// Fewer projects than this are not worth a connection of their own.
const MIN_PROJECTS_PER_THREAD: usize = 8;

/// What the inspectors saw of some projects.
#[derive(Default)]
struct Seen<'a> {
    inspections: Vec<(Audit, &'a Project, Inspection)>,
    problems: Vec<String>,
}

pub(super) fn run(
    archive: &Archive,
    request: &Request,
    configs: &[(Project, Config)],
    checker: &mut Checker,
    result: &mut AuditResult,
) -> Result<()> {
    let mut chosen: Vec<_> = ALL.iter().filter(|known| result.audits.contains(&known.audit)).collect();
    chosen.sort_by_key(|known| !known.fixes_files);
    // Most of an inspector's time goes on waiting for git. What a flag sets off is left in order.
    let only_reads =
        request.audits.is_empty() && chosen.iter().all(|known| (known.given_flag)(&request.flags).is_none());
    let threads = if only_reads { 2 * rayon::current_num_threads() } else { 1 };
    let mut shares = configs.chunks(configs.len().div_ceil(threads).max(MIN_PROJECTS_PER_THREAD));
    let own_share = shares.next().unwrap_or_default();
    let others = shares.map(|share| Ok((archive.twin()?, share))).collect::<Result<Vec<_>>>()?;
    let chosen = &chosen;
    let all_seen = thread::scope(|scope| {
        let spawn = |(twin, share)| scope.spawn(move || inspect(&twin, request, chosen, share));
        let others: Vec<_> = others.into_iter().map(spawn).collect();
        let joined =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [inspect(archive, request, chosen, own_share)].into_iter().chain(joined).collect::<Result<Vec<_>>>()
    })?;

    let mut inspections = Vec::new();
    for seen in all_seen {
        result.problems.extend(seen.problems);
        inspections.extend(seen.inspections);
    }
    inspections.sort_by_key(|(audit, ..)| chosen.iter().position(|known| known.audit == *audit));
    for (audit, project, mut seen) in inspections {
        result.notes.extend(seen.notes.drain(..).map(|text| Note { audit, project: project.name.clone(), text }));
        result.problems.append(&mut seen.problems);
        checker.add_inspection(audit, project, seen);
    }
    Ok(())
}

/// If an inspector fails, the failure stands for all of that audit's inputs.
fn inspect<'a>(
    archive: &Archive,
    request: &Request,
    chosen: &[&Definition],
    configs: &'a [(Project, Config)],
) -> Result<Seen<'a>> {
    let Archive { store, settings, .. } = archive;
    let failed =
        |error: anyhow::Error| Inspection { whole: Some(Input::Failed(format!("{error:#}"))), ..Inspection::default() };
    store.replacing_at_once(|| {
        let mut seen = Seen::default();
        for &&Definition { audit, inspect, prepare, .. } in chosen {
            let is_named = request.audits.contains(&audit);
            for (project, config) in configs {
                let context = Context { store, settings, project, config, flags: &request.flags, is_named };
                if audit.inspects_files {
                    let inspection = match project.root.is_dir() {
                        true => inspect(&context).unwrap_or_else(failed),
                        false => Inspection::not_applicable(format!("{} is not on disk", project.root.display())),
                    };
                    seen.inspections.push((audit, project, inspection));
                // A run of all audits fills every table anyway.
                } else if let Some(prepare) = prepare.filter(|_| is_named && project.root.is_dir()) {
                    seen.problems.extend(prepare(&context).err().map(|error| format!("{error:#}")));
                }
            }
        }
        seen
    })
}
