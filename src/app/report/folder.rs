//! Writes a report's files, replacing only what an earlier report wrote.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, Result, bail};

use crate::base::files;

/// Lists the files that retrolog wrote into the folder, one a line.
const MANIFEST: &str = ".retrolog-files";

/// Writes `outputs`, each a path inside `folder` and its text.
pub(super) fn write(folder: &Path, outputs: &[(String, String)]) -> Result<()> {
    let manifest = folder.join(MANIFEST);
    let listed = files::read_text(&manifest)?.unwrap_or_default();
    // The list may have come with a cloned repository, so it can only name what a report may hold.
    let is_report_file = |name: &&str| {
        let is_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        is_inside
            && (name.starts_with("charts/") && name.ends_with(".svg")
                || outputs.iter().any(|(output, _)| output == name))
    };
    let earlier: BTreeSet<&str> = listed.lines().filter(is_report_file).collect();
    let current: BTreeSet<&str> = outputs.iter().map(|(name, _)| name.as_str()).collect();
    if let Some(foreign) =
        current.difference(&earlier).map(|name| folder.join(name)).find(|path| path.symlink_metadata().is_ok())
    {
        bail!(
            "{} exists and retrolog did not write it; move it, or choose another folder with --out",
            foreign.display()
        );
    }
    if folder.join("charts").is_symlink() {
        bail!("{} is a link that leads out of the report's folder; remove it", folder.join("charts").display());
    }

    [folder.to_owned(), folder.join("charts")].iter().for_each(|folder| remove_unnumbered_drafts(folder));
    let list = |names: Vec<&&str>| names.into_iter().flat_map(|name| [name, "\n"]).collect::<String>();
    // Listing the new files first means that a kill leaves none that a rerun would take for foreign.
    files::write_atomically(&manifest, list(earlier.union(&current).collect()).as_bytes())?;
    for (name, text) in outputs {
        files::write_atomically(&folder.join(name), text.as_bytes())?;
    }
    for stale in earlier.difference(&current).map(|name| folder.join(name)).filter(|path| path.exists()) {
        fs::remove_file(&stale).with_context(|| format!("cannot remove the outdated {}", stale.display()))?;
    }
    files::write_atomically(&manifest, list(current.iter().collect()).as_bytes())
}

/// Release 0.1.0 named a draft with six random letters and digits. A plain word is somebody's own file.
fn remove_unnumbered_drafts(folder: &Path) {
    let is_random = |end: &str| {
        end.len() == 6 && end.bytes().all(|c| c.is_ascii_alphanumeric()) && !end.bytes().all(|c| c.is_ascii_lowercase())
    };
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().strip_prefix(".retrolog-").is_some_and(is_random) {
            fs::remove_file(entry.path()).ok();
        }
    }
}
