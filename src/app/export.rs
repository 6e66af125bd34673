//! Writes the public tables as Parquet, in the layout that Hive, Spark, Trino and DuckDB read.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::explore::tables::PublicTable;
use crate::audits;
use crate::base::privacy::Class;
use crate::base::text::json_document;
use crate::base::{files, queries};
use crate::rules::Catalog;
use crate::settings::window::Window;
use crate::store::Archive;
use crate::store::statements::identifier;

/// Lake engines pass over a file whose name starts with an underscore.
pub(super) const MANIFEST: &str = "_retrolog.json";

const STAGING_PREFIX: &str = ".retrolog-export-";

/// A table with one of these columns is partitioned by its month.
const TIME_COLUMNS: [&str; 3] = ["ts", "started_at", "ran_at"];

/// How much text an export holds. A column that is left out is there, but NULL.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Detail {
    Everything,
    WithoutTasks,
    Redacted,
}

impl Detail {
    fn leaves_out(self, class: Class) -> bool {
        match class {
            Class::Name | Class::Project | Class::Path | Class::RelativePath => false,
            Class::Task | Class::Branch | Class::Signature | Class::Text | Class::Machine => self == Self::Redacted,
            Class::Prompt => self != Self::Everything,
        }
    }
}

/// What an export holds. Its list of files is all that the next one may replace or remove.
#[derive(Serialize)]
struct Manifest<'a> {
    schema: u32,
    project: Option<&'a str>,
    window: Window,
    detail: Detail,
    files: BTreeSet<PathBuf>,
}

/// Returns each table's name and number of rows.
pub(crate) fn write(archive: &Archive, folder: &Path, detail: Detail) -> Result<Vec<(String, usize)>> {
    let Archive { store, settings, .. } = archive;
    create_folder(folder)?;
    let cannot_write = || format!("cannot write to {}", folder.display());
    // Two exports into one folder take turns.
    let turn = fs::File::open(folder).with_context(cannot_write)?;
    turn.lock().ok();
    let earlier = earlier_files(folder)?;
    // An export that was killed leaves its drafts, which a reader's `**` would count twice.
    for entry in folder.read_dir().with_context(cannot_write)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX) {
            fs::remove_dir_all(entry.path()).with_context(cannot_write)?;
        }
    }
    let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(folder).with_context(cannot_write)?;

    store.narrow(settings, &[])?;
    let rules = Catalog::built_in(audits::ALL.iter().map(|known| known.audit))?;
    let plain: Vec<_> =
        rules.iter().filter(|rule| !detail.leaves_out(rule.private.subject_class())).map(|rule| &rule.id).collect();
    store.set_variable("plain_subjects", "json::varchar[]", serde_json::to_string(&plain)?.into())?;
    let mut written = Vec::new();
    for table in PublicTable::all(store)?.into_iter().filter(|table| !table.is_temporary) {
        let rows = stage(archive, &table, detail, &staging.path().join(&table.name))
            .with_context(|| format!("cannot export {}", table.name))?;
        written.push((table.name, rows));
    }

    let mut staged = BTreeSet::new();
    for entry in walkdir::WalkDir::new(staging.path()) {
        let entry = entry?;
        if entry.file_type().is_file() {
            staged.insert(entry.path().strip_prefix(staging.path())?.to_owned());
        }
    }
    if let Some(foreign) =
        staged.difference(&earlier).map(|file| folder.join(file)).find(|path| path.symlink_metadata().is_ok())
    {
        bail!(
            "{} is in the way, and retrolog did not write it; move it or export to another folder",
            foreign.display()
        );
    }
    let record = |files| {
        let manifest =
            Manifest { schema: 1, project: settings.scope.project(), window: settings.window, detail, files };
        let draft = staging.path().join(MANIFEST);
        fs::write(&draft, json_document(&manifest)?).with_context(cannot_write)?;
        put_in_place(&draft, &folder.join(MANIFEST))
    };
    // Should this run be killed, the next one still knows every file of both exports.
    record(&staged | &earlier)?;
    for file in &staged {
        put_in_place(&staging.path().join(file), &folder.join(file))?;
    }
    earlier.difference(&staged).try_for_each(|stale| remove(folder, stale))?;
    record(staged)?;
    Ok(written)
}

/// An export holds what the store does, so it is as private.
fn create_folder(folder: &Path) -> Result<()> {
    files::create_private_folder(folder).with_context(|| format!("cannot create the folder {}", folder.display()))
}

/// Moves a finished file to its place, for the user alone. A file that it replaces passes on no permissions.
fn put_in_place(draft: &Path, path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), create_folder)?;
    fs::set_permissions(draft, Permissions::from_mode(0o600))
        .and_then(|()| fs::rename(draft, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Writes one table into a new folder.
fn stage(archive: &Archive, table: &PublicTable, detail: Detail, folder: &Path) -> Result<usize> {
    let time = TIME_COLUMNS.into_iter().find(|column| table.has(column));
    let columns = table.columns.iter().map(|column| match identifier(&column.name) {
        name if !Class::applies_to(&column.sql_type) || !detail.leaves_out(Class::of(&table.name, &column.name)) => {
            name
        }
        // What a finding's subject holds is for its rule to say.
        name if (table.name.as_str(), column.name.as_str()) == ("findings", "subject") => {
            format!("if(list_contains(getvariable('plain_subjects'), rule), {name}, null) as {name}")
        }
        name => format!("null::{} as {name}", column.sql_type),
    });
    let columns = columns.collect::<Vec<_>>().join(", ");
    let rows = rows_of(table, time, archive.settings.window);
    archive.store.provide(&rows)?;
    let mut whole = folder.to_owned();
    if let Some(time) = time {
        let by_month = format!("select {columns}, strftime({time}, '%Y-%m') as month from ({rows})");
        match archive.store.write_parquet(&by_month, folder, Some("month"))? {
            // A table without rows still gets a file, so that a reader finds its columns.
            0 => whole.push("month=__HIVE_DEFAULT_PARTITION__"),
            count => return Ok(count),
        }
    }
    fs::create_dir_all(&whole)?;
    archive.store.write_parquet(&format!("select {columns} from ({rows})"), &whole.join("data_0.parquet"), None)
}

/// The query for a table's rows in the scope and the window. `queries/export` has the exceptions.
fn rows_of(table: &PublicTable, time: Option<&str>, window: Window) -> String {
    if let Some(query) = queries::find(&format!("export/{}.sql", table.name)) {
        return query.to_owned();
    }
    let scope = match table.name.as_str() {
        _ if table.has("project") => "in_scope(project)".into(),
        "rejects" => format!("file in (select file from ({}))", queries::text("export/sources.sql")),
        _ => "true".to_owned(),
    };
    // With no window, rows that have no time belong in the export too.
    let time = time.filter(|_| window.since.is_some() || window.until.is_some());
    let window = time.map_or("true".into(), |time| format!("in_window({time})"));
    format!("from {} where {scope} and {window}", identifier(&table.name))
}

fn earlier_files(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    #[derive(Deserialize)]
    struct Earlier {
        files: BTreeSet<PathBuf>,
    }
    let path = folder.join(MANIFEST);
    let Some(text) = files::read_text(&path)? else {
        return Ok(BTreeSet::new());
    };
    let could_be_ours = |file: &PathBuf| {
        file.components().all(|part| matches!(part, Component::Normal(_)))
            && file
                .file_name()
                .and_then(|name| name.to_str())
                .is_some_and(|name| name.starts_with("data_") && name.ends_with(".parquet"))
    };
    match serde_json::from_str::<Earlier>(&text) {
        Ok(earlier) if earlier.files.iter().all(could_be_ours) => Ok(earlier.files),
        _ => {
            bail!("{} is not a list of exported files; remove the earlier export or use another folder", path.display())
        }
    }
}

/// Removes a stale file, and the folders that this leaves empty.
fn remove(folder: &Path, file: &Path) -> Result<()> {
    match fs::remove_file(folder.join(file)) {
        Err(error) if files::is_absent(&error) => {}
        removed => removed.with_context(|| format!("cannot remove {}", folder.join(file).display()))?,
    }
    for parent in file.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty()) {
        fs::remove_dir(folder.join(parent)).ok();
    }
    Ok(())
}
