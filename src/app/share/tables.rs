//! Writes the layout's tables, a file for each month, without the columns that must stay on the machine.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::projects::{Giveaways, Selection};
use crate::base::files;
use crate::base::privacy::Class;
use crate::base::queries::{self, QueryFile};
use crate::ingest::team::layout::{self, NO_MONTH, SharedFile};
use crate::store::Store;
use crate::store::statements::identifier;

/// Months are UTC's, so that the files do not depend on the machine's zone.
fn month_of_row() -> String {
    format!("coalesce(strftime(make_timestamp(epoch_us(ts)), '%Y-%m'), '{NO_MONTH}')")
}

/// One table's rows of one month.
#[derive(Deserialize)]
pub(super) struct Month {
    table: String,
    month: String,
    pub(super) rows: u64,
    /// Equal while the month's file would be.
    pub(super) digest: String,
}

impl Month {
    pub(super) fn table(&self) -> &str {
        &self.table
    }
}

pub(super) struct Tables<'a> {
    store: &'a Store,
    /// Stands for all that shapes the files besides their rows.
    recipe: u64,
}

impl<'a> Tables<'a> {
    pub(super) fn prepare(store: &'a Store, selection: &Selection, giveaways: &Giveaways) -> Result<Self> {
        let (home, host, prepare) =
            (giveaways.home.as_str(), giveaways.host.as_str(), queries::text("team/prepare_share.sql"));
        store.set_variable("shared_paths", "varchar", serde_json::to_string(&selection.paths)?.into())?;
        store.set_variable("home_pattern", "varchar", home.into())?;
        store.set_variable("host_pattern", "varchar", host.into())?;
        store.script(prepare)?;
        Ok(Self { store, recipe: xxh3_64([home, host, prepare, queries::text("privacy.toml")].concat().as_bytes()) })
    }

    pub(super) fn months(&self) -> Result<Vec<Month>> {
        let of_table = |QueryFile { name, sql }| {
            let recipe = self.recipe ^ xxh3_64(sql.as_bytes());
            format!(
                "select '{name}' as \"table\", month, rows, md5(concat_ws(' ', {recipe}, month, rows, total)) as digest \
                 from (select {} as month, count(*) as rows, sum(hash(*columns(*))) as total from (\n{sql}) group by month)",
                month_of_row()
            )
        };
        let all: Vec<String> = queries::folder("team/tables").into_iter().map(of_table).collect();
        self.store.rows(&format!("{} order by 1, 2", all.join(" union all ")), &[])
    }

    /// The columns of text that leave the machine.
    pub(super) fn columns_of_text(&self, table: &str) -> Result<Vec<String>> {
        let columns = self.store.columns_of(sql_of(table))?.into_iter();
        let is_text = |(name, kind): &(String, String)| Class::applies_to(kind) && cleaned(table, name).is_some();
        Ok(columns.filter(is_text).map(|(name, _)| name).collect())
    }

    /// Writes some months of one table into `part`, by way of `staging`. A file's name is its checksum, so none is replaced.
    pub(super) fn write(&self, months: &[&Month], part: &Path, staging: &Path) -> Result<Vec<SharedFile>> {
        let table = months[0].table();
        let column = |(name, kind): (String, String)| match Class::applies_to(&kind).then(|| cleaned(table, &name)) {
            None => identifier(&name),
            Some(value) => format!("{} as {}", value.unwrap_or(format!("null::{kind}")), identifier(&name)),
        };
        let columns: Vec<String> = self.store.columns_of(sql_of(table))?.into_iter().map(column).collect();
        let wanted: Vec<String> = months.iter().map(|month| format!("'{}'", month.month)).collect();
        let (month, rows) = (month_of_row(), sql_of(table));
        let query = format!(
            "select {}, {month} as month from (\n{rows}) where month in ({})",
            columns.join(", "),
            wanted.join(", ")
        );
        self.store.write_parquet(&query, &staging.join(table), Some("month"))?;

        let mut written = Vec::new();
        for Month { month, rows, digest, .. } in months {
            let folder = format!("{table}/month={month}");
            let drafts = staging.join(&folder).read_dir()?.collect::<Result<Vec<_>, _>>()?;
            for (at, draft) in drafts.iter().enumerate() {
                let (bytes, sha256) = layout::checksum(&draft.path())?;
                let path = format!("{folder}/{}.parquet", &sha256[..16]);
                let target = part.join(&path);
                files::replace_with(&target, |new| {
                    fs::File::open(draft.path()).and_then(|file| file.sync_all())?;
                    fs::rename(draft.path(), new).with_context(|| format!("cannot write {}", target.display()))
                })?;
                written.push(SharedFile {
                    path,
                    rows: if at == 0 { *rows } else { 0 },
                    bytes,
                    sha256,
                    digest: digest.clone(),
                });
            }
        }
        Ok(written)
    }
}

fn sql_of(table: &str) -> &'static str {
    queries::text(&format!("team/tables/{table}.sql"))
}

/// The SQL for a column of text as it may be shared, or `None` if it may not.
fn cleaned(table: &str, column: &str) -> Option<String> {
    let name = identifier(column);
    match Class::of(table, column) {
        // Projects are named before the tables are made.
        Class::Project => Some(name),
        Class::Name if !["branch", "task"].contains(&column) => Some(format!("without_home({name})")),
        Class::Name | Class::RelativePath | Class::Signature => Some(format!("without_host(without_home({name}))")),
        Class::Path | Class::Text | Class::Prompt | Class::Machine => None,
    }
}
