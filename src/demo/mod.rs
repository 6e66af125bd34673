//! Unpacks the invented sample that the demo runs on.

mod history;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use include_dir::{Dir, DirEntry, include_dir};

use crate::files;

static HOME: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-data/home");

/// Eight weeks of daily probes of the sample project's tools.
pub(crate) const PROBES: &str = include_str!("../../sample-data/probes.csv");

/// The sample project's yakOS name.
pub(crate) const PROJECT: &str = "tidepool";

/// The Monday after the sample's last week.
pub(crate) const TODAY: &str = "2026-12-21";
pub(crate) const EARLIER_WEEKS: [&str; 3] = ["2026-W48", "2026-W49", "2026-W50"];

/// Tells an unpacked sample from a folder of the user's that happens to be called `home`.
const MARKER: &str = ".retrolog-sample";

/// Unpacks the sample's home into `folder`, replacing an earlier one, and returns its path.
pub(crate) fn unpack(folder: &Path) -> Result<PathBuf> {
    let home = folder.join("home");
    if home.join(MARKER).is_file() && !home.is_symlink() {
        fs::remove_dir_all(&home)
            .with_context(|| format!("cannot replace the earlier sample in {}", home.display()))?;
    } else if home.symlink_metadata().is_ok() {
        bail!("{} exists and is not retrolog's sample; choose another folder with --out", home.display());
    }
    files::write_atomically(&home.join(MARKER), b"retrolog demo replaces this folder each time it runs.\n")?;
    let home = home.canonicalize()?;
    write_entries(HOME.entries(), &home)?;
    history::create(&home.join("code").join(PROJECT))?;
    files::create_folder(&home.join("code/harbour-signs/.git"))?;
    Ok(home)
}

fn write_entries(entries: &[DirEntry], home: &Path) -> Result<()> {
    let home_text = files::path_text(home);
    let in_json = serde_json::to_string(&home_text)?;
    for entry in entries {
        match entry {
            DirEntry::Dir(folder) => write_entries(folder.entries(), home)?,
            DirEntry::File(file) => {
                let is_json = file.path().to_string_lossy().contains("json");
                let text = String::from_utf8_lossy(file.contents());
                let text = text.replace("{{HOME}}", if is_json { &in_json[1..in_json.len() - 1] } else { &home_text });
                files::write_atomically(&home.join(file.path()), text.as_bytes())?;
            }
        }
    }
    Ok(())
}
