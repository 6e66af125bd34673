//! Makes a retrospective: gathers it, redacts it if asked, and writes its folder.

mod folder;
mod redact;

use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Result, bail};

pub(crate) use self::redact::number_private_folders;
use crate::analysis::report::Report;
use crate::render;
use crate::render::terminal::Terminal;
use crate::settings::projects::last_part;
use crate::settings::{Defaults, Places, Settings};
use crate::store::Archive;

pub(crate) const DEFAULTS: Defaults = Defaults::Recent { days: 7 };

/// Writes the report's files and closes the store. Returns the summary for the terminal.
pub(crate) fn write(archive: Archive, report: &Report, folder: &Path) -> Result<String> {
    let Archive { store, settings, .. } = archive;
    thread::scope(|scope| {
        scope.spawn(|| drop(store));
        let rendered = render::report::render(report, &settings, Terminal::stdout())?;
        folder::write(folder, &rendered.files)?;
        Ok(rendered.summary)
    })
}

pub(crate) fn default_folder(settings: &Settings) -> Result<PathBuf> {
    let window = settings.window;
    let days = || window.first_day().zip(window.last_day()).map(|(first, last)| format!("{first}_{last}"));
    let scope = settings
        .scope
        .project()
        .map_or("all", last_part)
        .replace(|c: char| !c.is_alphanumeric() && !"._".contains(c), "-");
    let parent = settings.config.out.as_deref().map_or("retrolog-report".into(), |out| settings.places.expand(out));
    let source = settings.source.map_or(String::new(), |source| format!("-{}", source.name));
    let folder = parent.join(format!("{scope}{source}-{}", window.iso_week().or_else(days).unwrap_or_default()));
    if settings.config.out.is_none() {
        keep_in_project(&folder, &settings.places)?;
    }
    Ok(folder)
}

/// A folder that the user did not name may have come with a clone, as a link to anywhere.
pub(crate) fn keep_in_project(folder: &Path, places: &Places) -> Result<()> {
    let here = std::env::current_dir()?;
    let Err(_) = places.bounds(&here).require(&here.join(folder)) else { return Ok(()) };
    bail!("{} leads out of the project through a link; remove the link, or name a folder with --out", folder.display())
}
