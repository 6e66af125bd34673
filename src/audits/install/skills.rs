//! Sees which skills are installed, and how each compares with the repository's copy.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::manifest::Manifest;
use super::source::Sources;
use super::{MANIFEST, is_file};
use crate::audits::Context;
use crate::base::bounds::Bounds;
use crate::base::files;
use crate::rules::Inspection;
use crate::settings::projects;

/// A row of `inspected.install_skills`.
#[derive(Debug, Default, Serialize)]
pub(super) struct Skill {
    skill: String,
    in_manifest: bool,
    file: String,
    is_installed: bool,
    former_names: Vec<String>,
    later_names: Vec<String>,
    canonical_file: Option<String>,
    canonical_lines: Option<usize>,
    canonical_hash: Option<String>,
    installed_lines: Option<usize>,
    installed_hash: Option<String>,
    base_hash: Option<String>,
}

impl Skill {
    pub(super) fn has_drift(&self) -> bool {
        self.canonical_hash.is_some() && self.canonical_hash != self.installed_hash
    }
}

/// Reports the inputs `installed_skills` and `canonical_skills`.
pub(super) fn observe(context: &Context, sources: &Sources, seen: &mut Inspection) -> Vec<Skill> {
    let claude = context.settings.places.claude_folder();
    let no_manifest = Manifest::default();
    let manifest = sources.chosen.as_ref().map_or(&no_manifest, |chosen| &chosen.manifest);
    // The repository's copies belong to the repository's list, which may differ from the registry's.
    let local = sources.local.as_ref().ok().and_then(Option::as_ref);
    let to_compare = &local.filter(|local| !local.skills.is_empty()).unwrap_or(manifest).skills;

    let names = manifest.skills.iter().chain(to_compare.iter().filter(|name| !manifest.skills.contains(name)));
    let skills = names.map(|name| installed(name, manifest, &claude.join("skills"))).collect();
    let mut skills: Vec<Skill> = seen.ready_if("installed_skills", skills).unwrap_or_default();
    for skill in skills.iter().filter(|skill| skill.is_installed && !skill.former_names.is_empty()) {
        let (name, former) = (&skill.skill, skill.former_names.join(", "));
        seen.note_phase("1", format!("{name} is also still installed as {former}, which can be removed."));
    }

    let root = &context.project.root;
    let why_skipped = match &sources.local {
        Err(error) => {
            seen.ready_if::<()>("canonical_skills", Err(anyhow!("{error:#}")));
            return skills;
        }
        // The sample stands for a repository, wherever it is unpacked.
        _ if !context.flags.is_demo && projects::checkout_of(root).is_none() => "not a git repository".into(),
        Ok(None) => format!("{MANIFEST} not found at repo root"),
        _ if to_compare.is_empty() => format!("{MANIFEST} lists no skills"),
        _ => {
            let listed = skills.iter_mut().filter(|skill| to_compare.contains(&skill.skill));
            match seen.ready_if("canonical_skills", compare(listed, root, &context.bounds())) {
                Some(0) => "claude/skills holds none of the manifest's skills".into(),
                _ => {
                    // The hashes only explain drift, so the check stands without them.
                    if let Err(error) = add_base_hashes(&mut skills, &claude) {
                        seen.note_phase("1b", format!("The cause of drift is unknown: {error:#}"));
                    }
                    return skills;
                }
            }
        }
    };
    seen.skip("canonical_skills", format!("{why_skipped} — drift check skipped."));
    skills
}

fn installed(name: &str, manifest: &Manifest, folder: &Path) -> Result<Skill> {
    let file_of = |name: &str| folder.join(name).join("SKILL.md");
    let on_disk = |names: Vec<&str>| names.into_iter().filter(|name| file_of(name).is_file()).map(Into::into).collect();
    Ok(Skill {
        skill: name.to_owned(),
        in_manifest: manifest.skills.iter().any(|skill| skill == name),
        file: files::path_text(&file_of(name)),
        is_installed: is_file(&file_of(name))?,
        former_names: on_disk(manifest.former_names(name)),
        later_names: on_disk(manifest.later_names(name)),
        ..Skill::default()
    })
}

/// Measures both copies of each skill that the repository holds, and returns how many it holds.
fn compare<'a>(skills: impl Iterator<Item = &'a mut Skill>, root: &Path, bounds: &Bounds) -> Result<usize> {
    let mut compared = 0;
    for skill in skills {
        let canonical = root.join("claude/skills").join(&skill.skill).join("SKILL.md");
        bounds.require(&canonical)?;
        let Some((lines, hash)) = measure(&canonical)? else {
            continue;
        };
        compared += 1;
        skill.canonical_file = Some(files::path_text(&canonical));
        (skill.canonical_lines, skill.canonical_hash) = (Some(lines), Some(hash));
        (skill.installed_lines, skill.installed_hash) = measure(Path::new(&skill.file))?.unzip();
    }
    Ok(compared)
}

/// A file's lines, as `wc -l` counts them, and its SHA-256.
fn measure(path: &Path) -> Result<Option<(usize, String)>> {
    let bytes = if is_file(path)? { files::read_bytes(path)? } else { None };
    Ok(bytes.map(|bytes| {
        let hash = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        (memchr::memchr_iter(b'\n', &bytes).count(), hash)
    }))
}

/// Gives each drifted skill the hash that the updater noted when it installed it.
fn add_base_hashes(skills: &mut [Skill], claude: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct Hashes {
        #[serde(default)]
        files: BTreeMap<String, Entry>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    struct Entry {
        base_hash: Option<String>,
    }
    if !skills.iter().any(Skill::has_drift) {
        return Ok(());
    }
    let path = claude.join("agent-os-manifest.json");
    let Some(text) = files::read_text(&path)? else {
        return Ok(());
    };
    let hashes: Hashes = serde_json::from_str(&text).with_context(|| format!("cannot read {}", path.display()))?;
    for skill in skills.iter_mut().filter(|skill| skill.has_drift()) {
        // A model writes the keys, so they may be absolute, relative or start with `~`.
        let ending = Path::new("skills").join(&skill.skill).join("SKILL.md");
        let entry = hashes.files.iter().find(|(key, _)| Path::new(key).ends_with(&ending));
        let hash = entry.and_then(|(_, entry)| entry.base_hash.as_deref());
        skill.base_hash = hash.map(|hash| hash.trim().to_lowercase().trim_start_matches("sha256:").to_owned());
    }
    Ok(())
}
