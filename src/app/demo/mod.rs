//! The demo: a report on an invented sample.

mod history;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use include_dir::{Dir, DirEntry, include_dir};
use regex::{Captures, Regex};

use super::{ingest, report};
use crate::analysis::plan;
use crate::analysis::report::Report;
use crate::audits::{InspectFlags, Request, tools};
use crate::base::files;
use crate::base::text::pattern;
use crate::settings::{GlobalFlags, Settings};
use crate::store::{Access, Archive};

static HOME: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-data/home");

/// Stands for so many bytes of a conversation, of which only the size matters.
static FILLER: LazyLock<Regex> = pattern!(r"\{\{TEXT ([0-9]+)\}\}");

/// Eight weeks of daily probes of the sample project's tools.
const PROBES: &str = include_str!("../../../sample-data/probes.csv");

/// The sample project's yakOS name.
pub(crate) const PROJECT: &str = "tidepool";

/// The Monday after the sample's last week.
pub(crate) const TODAY: &str = "2026-12-21";
const EARLIER_WEEKS: [&str; 3] = ["2026-W48", "2026-W49", "2026-W50"];

/// Tells an unpacked sample from a folder of the user's that happens to be called `home`.
const MARKER: &str = ".retrolog-sample";

/// Unpacks the sample into `folder`, and gathers the report on its last week.
pub(crate) fn run(folder: &Path) -> Result<(Archive, Report)> {
    let home = unpack(folder)?;
    let request = Request { audits: Vec::new(), flags: InspectFlags { is_demo: true, ..InspectFlags::default() } };
    let for_week = |week: &str| {
        let flags = GlobalFlags {
            home: Some(home.clone()),
            project: Some(PROJECT.into()),
            week: Some(week.into()),
            tz: Some("UTC".into()),
            now: Some(TODAY.into()),
            ..GlobalFlags::default()
        };
        Settings::resolve(&flags, report::DEFAULTS)
    };
    let mut archive = ingest::open(for_week("last")?, Access::Sealed)?;
    tools::load_sample_probes(&archive.store, &archive.settings.project.name, PROBES)?;
    // The sample's team has run the audits before, so that findings can be ongoing or resolved.
    for week in EARLIER_WEEKS {
        archive.settings = for_week(week)?;
        plan::audit(&archive, &request)?;
    }
    archive.settings = for_week("last")?;
    ingest::focus(&mut archive)?;
    let report = Report::gather(&archive, &request, false)?;
    Ok((archive, report))
}

/// Unpacks the sample's home into `folder`, replacing an earlier one, and returns its path.
fn unpack(folder: &Path) -> Result<PathBuf> {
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
                let text = FILLER.replace_all(&text, |found: &Captures| "x".repeat(found[1].parse().unwrap_or(0)));
                files::write_atomically(&home.join(file.path()), text.as_bytes())?;
            }
        }
    }
    Ok(())
}
