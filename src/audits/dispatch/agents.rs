//! Finds agent definitions: each project's, the user's, plugins' and the yakOS framework's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use walkdir::WalkDir;

use crate::base::bounds::Bounds;
use crate::base::files;
use crate::base::frontmatter::{self, Frontmatter};
use crate::settings::Places;
use crate::settings::projects::Project;
use crate::store::Store;

/// Files that live among agents but define none.
const NOT_AGENTS: [&str; 2] = ["readme", "lead-template"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Origin {
    Project,
    User,
    Plugin,
    Framework,
}

#[derive(Debug, Serialize)]
struct Agent {
    agent: String,
    names: BTreeSet<String>,
    origin: Origin,
    file: String,
    is_lead: bool,
    runtime: Option<String>,
    runtime_fallback: Vec<String>,
    model: Option<String>,
    tools: Option<Vec<String>>,
    max_cost_usd: Option<f64>,
}

#[derive(Serialize)]
struct LeadPattern {
    pattern: String,
}

/// What went wrong with agents' files.
#[derive(Default)]
pub(crate) struct Faults {
    /// What could not be read.
    pub(crate) problems: Vec<String>,
    /// What is amiss without spoiling the run, each with its file.
    pub(crate) warnings: Vec<(PathBuf, String)>,
}

/// Refreshes `agents` and the lead's extra patterns.
pub(crate) fn refresh(store: &Store, places: &Places, projects: &[Project]) -> Result<Faults> {
    store.replacing_at_once(|| read_all(store, places, projects))?
}

fn read_all(store: &Store, places: &Places, projects: &[Project]) -> Result<Faults> {
    let mut reader = Reader::default();
    store.replace("inspected.agents", None, &reader.shared_agents(places))?;
    let patterns = reader.lead_patterns(&places.yakos_state_folder().join("audit-patterns.txt"));
    store.replace("inspected.lead_patterns", None, &patterns)?;

    let inspected: Vec<String> = store.column("select distinct project from agents where project is not null", &[])?;
    for project in projects {
        reader.bounds = places.bounds(&project.root);
        let folder = project.root.join(".claude/agents");
        // In the home itself, that folder holds the user's agents.
        let is_users = places.claude_folders().iter().any(|claude| folder.starts_with(claude));
        let mut agents = if is_users { Vec::new() } else { reader.folder(&folder, Origin::Project, None) };
        if agents.is_empty() && !inspected.contains(&project.name) {
            continue;
        }
        let fallbacks = reader.project_fallbacks(&project.root.join(".yakos.yml"));
        agents.iter_mut().for_each(|agent| agent.runtime_fallback.extend(fallbacks.iter().cloned()));
        store.replace("inspected.agents", Some(&project.name), &agents)?;
    }
    Ok(reader.faults)
}

#[derive(Default)]
struct Reader {
    /// Those of the project being read.
    bounds: Bounds,
    faults: Faults,
}

impl Reader {
    fn text(&mut self, path: &Path) -> Option<String> {
        let text = self.admits(path).then(|| files::read_text(path))?;
        text.map_err(|error| self.faults.problems.push(format!("{error:#}"))).ok()?
    }

    fn admits(&mut self, path: &Path) -> bool {
        self.bounds
            .check(path)
            .map_err(|outside| self.faults.warnings.push((path.to_owned(), outside.to_string())))
            .is_ok()
    }

    fn shared_agents(&mut self, places: &Places) -> Vec<Agent> {
        let mut agents = Vec::new();
        for claude in places.claude_folders() {
            agents.extend(self.folder(&claude.join("agents"), Origin::User, None));
            // An installed plugin lives in `plugins/cache/<marketplace>/<plugin>/<version>`.
            let versions = WalkDir::new(claude.join("plugins/cache")).min_depth(3).max_depth(3).sort_by_file_name();
            for version in versions.into_iter().flatten() {
                let plugin = version.path().parent().and_then(Path::file_name).and_then(|name| name.to_str());
                agents.extend(self.folder(&version.path().join("agents"), Origin::Plugin, plugin));
            }
        }
        if let Some(root) = self.framework_root(places) {
            // The installer links each framework file into the user's folder.
            let real_path = |agent: &Agent| Path::new(&agent.file).canonicalize().ok();
            let framework = self.folder(&root.join("lib/agents"), Origin::Framework, None);
            let linked: Vec<_> = framework.iter().map(real_path).collect();
            agents.retain(|agent| !linked.contains(&real_path(agent)));
            agents.extend(framework);
        }
        agents
    }

    /// The folder that `~/.yakos` names, else the newest installed version.
    fn framework_root(&mut self, places: &Places) -> Option<PathBuf> {
        let pointer = places.home.join(".yakos");
        if let Some(text) = pointer.is_file().then(|| self.text(&pointer)).flatten() {
            return Some(places.expand(text.lines().next()?.trim()));
        }
        let versions = places.home.join(".local/share/yakos").read_dir().ok()?.flatten();
        versions.map(|entry| entry.path()).filter(|path| path.join("lib/agents").is_dir()).max_by_key(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect::<Vec<u64>>()
        })
    }

    fn folder(&mut self, folder: &Path, origin: Origin, plugin: Option<&str>) -> Vec<Agent> {
        let mut agents = Vec::new();
        let mut walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() && !self.admits(entry.path()) => walk.skip_current_dir(),
                Ok(entry) if !entry.file_type().is_dir() && entry.path().extension().is_some_and(|end| end == "md") => {
                    let text = self.text(entry.path());
                    agents.extend(
                        text.and_then(|text| definition(entry.path(), &text, origin, plugin, &mut self.faults)),
                    );
                }
                Err(error) if !error.io_error().is_some_and(files::is_absent) => {
                    self.faults.problems.push(format!("cannot read the agents in {}: {error}", folder.display()));
                }
                _ => {}
            }
        }
        agents
    }

    fn project_fallbacks(&mut self, path: &Path) -> Vec<String> {
        let keys =
            self.text(path).and_then(|text| Frontmatter::of(&format!("---\n{}\n---\n", text.replace("---\n", ""))));
        runtimes(keys.and_then(|keys| keys.list("default-fallback")))
    }

    /// One regular expression a line; blank lines and `#` comments are passed over.
    fn lead_patterns(&mut self, path: &Path) -> Vec<LeadPattern> {
        let text = self.text(path).unwrap_or_default();
        let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        lines
            .filter_map(|(line, number)| match regex::Regex::new(line) {
                Ok(_) => Some(LeadPattern { pattern: line.to_owned() }),
                Err(error) => {
                    let error = error.to_string();
                    let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                    let place = format!("{}:{number}", path.display());
                    self.faults
                        .problems
                        .push(format!("{place}: not a regular expression ({cause}); fix or remove the line"));
                    None
                }
            })
            .collect()
    }
}

/// Logs name runtimes in lower case.
fn runtimes(names: Option<Vec<String>>) -> Vec<String> {
    names.iter().flatten().map(|name| name.to_lowercase()).collect()
}

/// A file without frontmatter is documentation, to yakOS and to Claude Code alike.
fn definition(path: &Path, text: &str, origin: Origin, plugin: Option<&str>, faults: &mut Faults) -> Option<Agent> {
    let stem = path.file_stem()?.to_string_lossy().into_owned();
    if NOT_AGENTS.contains(&stem.to_lowercase().as_str()) {
        return None;
    }
    let keys = match frontmatter::after_doubled_opening(text) {
        Some(keys) => {
            let warning = "it opens with two `---` lines, so a client finds its frontmatter empty; remove one of them";
            faults.warnings.push((path.to_owned(), format!("{}: {warning}", path.display())));
            keys
        }
        None => Frontmatter::of(text)?,
    };
    let with_prefix = |name: String| plugin.map_or_else(|| name.clone(), |plugin| format!("{plugin}:{name}"));
    let names: Vec<String> = [keys.text("name"), keys.text("id"), Some(stem)].into_iter().flatten().collect();
    let is_lead = keys.text("role").as_deref() == Some("orchestrator")
        || keys.text("extends").as_deref() == Some("lead-template")
        || names.iter().any(|name| name == "lead");
    let max_cost_usd = keys.text("max-cost-per-task").and_then(|cap| {
        let usd = cap.trim_start_matches('$').parse::<f64>().ok();
        // A word, such as `none`, plainly sets no cap.
        if usd.is_none() && cap.contains(|c: char| c.is_ascii_digit()) {
            faults.problems.push(format!(
                "{}: max-cost-per-task is {cap}, which is not a plain number such as 0.50",
                path.display()
            ));
        }
        usd.filter(|usd| usd.is_finite() && *usd > 0.0)
    });
    Some(Agent {
        agent: with_prefix(names.first()?.clone()),
        names: names.into_iter().map(|name| with_prefix(name).to_lowercase()).collect(),
        origin,
        file: files::path_text(path),
        is_lead,
        runtime: keys.text("runtime").map(|name| name.to_lowercase()),
        runtime_fallback: runtimes(keys.list("runtime-fallback")),
        model: keys.text("model"),
        tools: keys.list("tools"),
        max_cost_usd,
    })
}
