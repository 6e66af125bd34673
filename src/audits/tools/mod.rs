//! The tools audit: what the policy allows, what the clients declare, and with `--probe` how each tool answers.

mod clients;
mod consent;
mod document;
mod entry;
mod expand;
mod faults;
mod health;
mod inventory;
mod options;
pub(crate) mod page;
mod plugins;
mod policy;
mod probe;
mod redact;
mod sample;
mod server;
mod strays;
mod template;

use anyhow::Result;

use self::consent::Consent;
use self::entry::{Entry, Launch, key};
use self::expand::Surroundings;
use self::faults::Faults;
pub(crate) use self::health::Status;
use self::health::{Cause, Health, Obstacle, Outcome};
use self::inventory::Candidate;
use self::options::Limits;
pub(crate) use self::options::ToolsFlags;
use self::probe::Job;
pub(crate) use self::sample::load_sample_probes;
use super::{Context, Definition};
use crate::base::files;
use crate::rules::{Audit, Input, Inspection};
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::settings::projects::Project;

pub(crate) const AUDIT: Audit = Audit::of_files("tools");

pub(super) const DEFINITION: Definition = Definition {
    inspect,
    page: Some(page::gather),
    ..Definition::new(AUDIT, "Tool policy, MCP servers and their use")
};

fn surroundings<'a>(settings: &'a Settings, project: &'a Project, config: &'a Config) -> Surroundings<'a> {
    Surroundings {
        project: &project.root,
        home: &settings.places.home,
        pass_env: &config.tools.pass_env,
        variable: &|name| std::env::var(name).ok(),
    }
}

/// Asks about each of a project's entries that may be probed only with consent, and notes the answers in `flags`.
pub(super) fn ask_consent(
    settings: &Settings,
    project: &Project,
    config: &Config,
    flags: &mut ToolsFlags,
) -> Result<()> {
    let mut faults = Faults::within(settings.places.bounds(&project.root));
    let policy = policy::read(&policy::path(&project.root), &mut faults);
    let declared = clients::read(&settings.places, project, true, &mut faults);
    let surroundings = surroundings(settings, project, config);
    let mut consent = Consent::new(&settings.places, &project.root);
    for (entry, launch) in inventory::candidates(policy.as_deref().unwrap_or_default(), &declared.servers) {
        if let Ok(launch) = launch
            && surroundings.depends_on_project(entry)
        {
            flags.answers.extend(consent.ask(entry, launch)?);
        }
    }
    Ok(())
}

fn inspect(context: &Context) -> Result<Inspection> {
    let Context { settings, project, config, flags, .. } = context;
    let (mut policy_faults, mut faults) = (Faults::within(context.bounds()), Faults::within(context.bounds()));
    let policy = policy::read(&policy::path(&project.root), &mut policy_faults);
    let grants = policy.as_deref().unwrap_or_default();
    let declared = clients::read(&settings.places, project, !flags.is_demo, &mut faults);
    let surroundings = surroundings(settings, project, config);
    if !flags.is_demo {
        inventory::note_unset_variables(&declared, &surroundings, &mut faults);
    }
    faults.found.append(&mut policy_faults.found);
    inventory::store(context, grants, &declared.servers)?;
    context.replace("inspected.tool_faults", &faults.found)?;

    let is_probing = flags.tools.probe && !flags.is_demo;
    let candidates = inventory::candidates(grants, &declared.servers);
    let rows = if is_probing { probe_all(context, &surroundings, &candidates)? } else { leave_all(&candidates) };
    context.replace("inspected.tool_health", &rows)?;
    if is_probing {
        health::record(context.store, &project.name, &rows)?;
    }

    let mut inspection = Inspection::default();
    let has_files = policy.is_some() || !rows.is_empty() || !faults.found.is_empty();
    let unless = |is_there: bool, reason: &str| match (is_there, has_files) {
        (true, _) => Input::Ready,
        (false, true) => Input::Absent(reason.into()),
        (false, false) => Input::Absent(format!("there is no {} and no MCP server is configured", policy::FILE_NAME)),
    };
    let no_tools = "no tool is allowed or configured";
    let no_probes = match (rows.is_empty(), is_probing) {
        (true, _) => no_tools,
        (_, true) => "no tool could be probed",
        (_, false) => "tools are probed only by `retrolog audit tools --probe`",
    };
    let no_policy = if policy.is_some() { "the policy lists no tools" } else { "there is no allowed-tools.yaml" };
    let failed = |faults: &Faults, what: &str| {
        (!faults.unreadable.is_empty()).then(|| Input::Failed(format!("{what} could not be read")))
    };
    inspection.set("tool_files", unless(has_files, ""));
    inspection.set("tools", unless(!rows.is_empty(), no_tools));
    inspection.set("tool_probes", unless(rows.iter().any(|row| row.outcome.status != Status::Unknown), no_probes));
    inspection
        .set("tool_policy", failed(&policy_faults, "the policy").unwrap_or(unless(!grants.is_empty(), no_policy)));
    inspection.set("client_files", failed(&faults, "a client's file").unwrap_or(Input::Ready));
    inspection.notes.extend((is_probing && !rows.is_empty()).then(|| tally(&rows)));
    inspection.problems = [policy_faults.unreadable, faults.unreadable].concat();
    Ok(inspection)
}

fn row(entry: &Entry, outcome: Outcome) -> Health {
    Health {
        ts: None,
        tool: entry.name.clone(),
        key: key(&entry.name),
        client: Some(entry.client),
        transport: entry.launch.as_ref().map(Launch::transport),
        target: entry.launch.as_ref().map(Launch::target),
        file: Some(files::path_text(&entry.file)),
        line: Some(entry.line),
        outcome,
    }
}

/// Says what a probe would do, and does none of it.
fn leave_all(candidates: &[Candidate]) -> Vec<Health> {
    let leave = |(entry, launch): &Candidate| {
        let obstacle = launch.clone().map_or_else(
            |obstacle| obstacle,
            |launch| {
                let detail = format!("--probe was not given; {}", intent(launch));
                Obstacle::new(Cause::NotRequested, detail, "Run `retrolog audit tools --probe`.")
            },
        );
        row(entry, obstacle.into())
    };
    candidates.iter().map(leave).collect()
}

fn intent(launch: &Launch) -> String {
    let verb = if matches!(launch, Launch::Command(_)) { "run" } else { "contact" };
    let variables = Vec::from_iter(launch.variables()).join(", ");
    let reading = if variables.is_empty() { String::new() } else { format!(", reading {}", redact::tidy(&variables)) };
    format!("a probe would {verb} {}{reading}", launch.target())
}

fn probe_all(context: &Context, surroundings: &Surroundings, candidates: &[Candidate]) -> Result<Vec<Health>> {
    let Context { settings, config, flags, .. } = context;
    let mut consent = Consent::new(&settings.places, surroundings.project);
    let mut jobs = Vec::new();
    for (entry, launch) in candidates {
        let mut launch = launch.clone();
        if let Ok(wanted) = launch
            && !flags.tools.trust_project
            && surroundings.depends_on_project(entry)
            && let Some(refusal) = consent.obstacle(entry, wanted, &flags.tools.answers)?
        {
            launch = Err(Obstacle { detail: format!("{}; {}", refusal.detail, intent(wanted)), ..refusal });
        }
        let limits = Limits::resolve(&flags.tools, &config.tools, entry.startup_limit);
        jobs.push(launch.and_then(|launch| Job::new(entry, launch, surroundings, limits)));
    }
    let outcomes = candidates.iter().zip(probe::run_all(&jobs)?);
    Ok(outcomes.map(|((entry, _), outcome)| Health { ts: Some(settings.clock.now), ..row(entry, outcome) }).collect())
}

fn tally(rows: &[Health]) -> String {
    let count = |status: Status| {
        format!("{} {}", rows.iter().filter(|row| row.outcome.status == status).count(), status.name())
    };
    format!("Probes: {}.", Status::ALL.map(count).join(", "))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::document::{Format, Node};
    use super::entry::{Client, Scope};
    use super::*;

    const SAMPLES: [(Format, &str); 3] = [
        (Format::Yaml, include_str!("../../../sample-data/home/code/tidepool/allowed-tools.yaml")),
        (Format::Json, include_str!("../../../sample-data/home/code/tidepool/.mcp.json")),
        (
            Format::Toml,
            "[mcp_servers.a]\ncommand = 'x'\nargs = ['--key=v', 'http://u:p@localhost/?a=b']\nenv_vars = ['A']",
        ),
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_mutated_file_panics(
            sample in 0..SAMPLES.len(),
            edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, "[-${}:\"'\\[\\]&*@/?=é\n\t a]{0,3}"), 1..6),
        ) {
            let (format, text) = SAMPLES[sample];
            let mut chars: Vec<char> = text.chars().collect();
            for (at, removed, added) in edits {
                let at = at.index(chars.len());
                chars.splice(at..(at + removed).min(chars.len()), added.chars());
            }
            let (file, mut faults) = (Path::new("file"), Faults::default());
            let Some(root) = faults.parse(file, &String::from_iter(chars), format) else {
                prop_assert_eq!(faults.unreadable.len(), 1);
                return Ok(());
            };
            let source = server::Source { client: Client::Gemini, scope: Scope::Project, file };
            let tables = root.entries().unwrap_or_default().iter().map(|(_, table)| table).filter_map(Node::entries);
            let servers: Vec<_> = tables.flatten().map(|(name, node)| server::read(source, name, node, false, &mut faults)).collect();
            let grants = policy::grants(&root, file, &mut faults);
            for row in leave_all(&inventory::candidates(&grants, &servers)) {
                prop_assert!(!row.outcome.detail.contains(char::is_control));
            }
        }
    }
}
