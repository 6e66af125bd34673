//! Merges the store's rows with those of a part, into a temporary table `part_TABLE` for each table of the layout.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::SharedTable;
use super::names::Giveaways;
use super::part::Contents;
use super::projects::{LocalPath, LocalProjects};
use crate::base::privacy::Class;
use crate::base::queries::{self, QueryFile};
use crate::ingest::signature;
use crate::ingest::team::errors;
use crate::ingest::team::layout::{NO_MONTH, SharedProject, THREADS, TOOL_CALLS};
use crate::store::statements::identifier;
use crate::store::{Archive, Store, table_row};

/// What a share or a withdrawal was asked for.
pub(super) struct Choice<'a> {
    /// The store's projects whose rows all go into the part.
    pub(super) named: BTreeSet<&'a str>,
    /// Whether the rows without a project do.
    pub(super) takes_unplaced: bool,
    /// The shared names of the projects that leave the part.
    pub(super) withdrawn: BTreeSet<String>,
    pub(super) with_errors: bool,
}

/// One table's rows of one month.
#[derive(Deserialize)]
pub(super) struct Month {
    pub(super) table: String,
    month: String,
    pub(super) rows: u64,
    /// True when all of them came from the store.
    pub(super) is_own: bool,
    /// Equal while the month's file would be.
    pub(super) digest: String,
}

impl Month {
    pub(super) fn folder(&self) -> String {
        format!("{}/month={}", self.table, self.month)
    }
}

/// The rows of the new part.
pub(super) struct NewRows<'a> {
    pub(super) store: &'a Store,
    months: Vec<Month>,
    pub(super) projects: Vec<SharedProject>,
    /// How many of the earlier rows are left out because of a `forget`.
    pub(super) forgotten: u64,
    pub(super) with_errors: bool,
}

/// Months are UTC's, so that the files do not depend on the machine's zone.
fn month_of_row() -> String {
    format!("coalesce(strftime(make_timestamp(epoch_us(ts)), '%Y-%m'), '{NO_MONTH}')")
}

/// The threads come last, since the rows that stay decide which of them do.
fn tables() -> Vec<QueryFile> {
    let mut tables = queries::folder("team/tables");
    tables.sort_by_key(|table| table.name == THREADS);
    tables
}

fn for_each_table(query: impl Fn(&str) -> String) -> String {
    tables().iter().map(|table| query(table.name)).collect::<Vec<_>>().join(" union all ")
}

impl<'a> NewRows<'a> {
    pub(super) fn merge(
        archive: &'a Archive,
        local: &LocalProjects,
        parts: &[Contents],
        choice: &Choice,
    ) -> Result<Self> {
        let store = &archive.store;
        prepare(archive, local, parts, choice)?;
        for table in tables() {
            show_earlier(store, table, parts)?;
        }
        store.script(queries::text("team/held_threads.sql"))?;
        let mut forgotten = 0;
        for table in tables() {
            forgotten += merge_table(store, table)?;
        }
        store.script(queries::text("team/finish_threads.sql"))?;
        for table in tables() {
            change(store, &format!("part_{}", table.name), "project", |name| Some(local.homes.in_project_name(name)))?;
        }

        let names = for_each_table(|table| format!("select project from part_{table} where project is not null"));
        let names: Vec<String> =
            store.column(&format!("select distinct project from ({names}) order by project"), &[])?;
        let giveaways = Giveaways::of(store, &local.homes, &names)?;
        name_errors(store, &giveaways, choice.with_errors)?;
        tables().iter().try_for_each(|table| clean_names(store, table.name, &giveaways))?;

        let is_repository = |name: &String| {
            let mut earlier = parts.iter().flat_map(Contents::projects).filter(|project| project.is_repository);
            local.paths().any(|path| path.shared_name == *name && path.repository.is_some())
                || earlier.any(|project| local.homes.in_project_name(&project.name) == *name)
        };
        let projects =
            names.into_iter().map(|name| SharedProject { is_repository: is_repository(&name), name }).collect();
        Ok(Self { store, months: months(store)?, projects, forgotten, with_errors: choice.with_errors })
    }

    pub(super) fn months(&self) -> &[Month] {
        &self.months
    }

    pub(super) fn project_names(&self) -> Vec<String> {
        self.projects.iter().map(|project| project.name.clone()).collect()
    }

    pub(super) fn errors(&self) -> Result<Vec<String>> {
        let sql = "select distinct error_signature from part_tool_calls where error_signature is not null order by all";
        self.store.column(sql, &[])
    }

    pub(super) fn summary(&self, earlier: &Contents, lists_text: bool) -> Result<BTreeMap<String, SharedTable>> {
        let mut tables: BTreeMap<String, SharedTable> = BTreeMap::new();
        for month in &self.months {
            let table = tables.entry(month.table.clone()).or_default();
            table.rows += month.rows;
            table.months += 1;
            table.changed_months += usize::from(earlier.files_of(month).is_empty());
        }
        for (name, table) in tables.iter_mut().filter(|_| lists_text) {
            for column in columns_of_text(self.store, name)? {
                let has_text = format!("select exists (from part_{name} where {} is not null)", identifier(&column));
                table.columns_of_text.extend(self.store.holds(&has_text, &[])?.then_some(column));
            }
        }
        Ok(tables)
    }

    /// Writes some months of one table into `TABLE/month=MONTH` below a folder.
    pub(super) fn write(&self, months: &[&Month], folder: &Path) -> Result<()> {
        let table = &months[0].table;
        let wanted: Vec<String> = months.iter().map(|month| format!("'{}'", month.month)).collect();
        let (month, wanted) = (month_of_row(), wanted.join(", "));
        let query = format!("select * exclude (is_own), {month} as month from part_{table} where month in ({wanted})");
        self.store.write_parquet(&query, &folder.join(table), Some("month")).map(drop)
    }
}

fn prepare(archive: &Archive, local: &LocalProjects, parts: &[Contents], choice: &Choice) -> Result<()> {
    #[derive(Serialize)]
    struct SharedPath<'a> {
        /// `None` stands for the rows that have no path.
        logged: Option<&'a str>,
        folder: Option<&'a str>,
        project: Option<&'a str>,
        is_home: bool,
        is_named: bool,
    }
    #[derive(Serialize)]
    struct Withdrawn<'a> {
        project: &'a str,
    }
    let mut paths =
        vec![SharedPath { logged: None, folder: None, project: None, is_home: true, is_named: choice.takes_unplaced }];
    paths.extend(local.paths().map(|LocalPath { path, project, shared_name, is_home, .. }| SharedPath {
        logged: Some(path),
        folder: Some(project),
        project: Some(shared_name),
        is_home: *is_home,
        is_named: choice.named.contains(project.as_str()),
    }));
    let store = &archive.store;
    store.script(queries::text("team/prepare_share.sql"))?;
    store.insert("shared_paths", &paths)?;
    store.insert("foreign_files", &local.foreign_files(archive)?)?;
    // Layout 1 may have a home in a project's name.
    let as_written = parts.iter().flat_map(Contents::projects).map(|project| &project.name);
    let as_written = as_written.filter(|name| choice.withdrawn.contains(&local.homes.in_project_name(name)));
    let withdrawn: Vec<_> = choice.withdrawn.iter().chain(as_written).map(|project| Withdrawn { project }).collect();
    store.insert("withdrawn_projects", &withdrawn)
}

/// Makes the view `earlier_TABLE`, which has today's columns whichever layout the files have.
fn show_earlier(store: &Store, QueryFile { name, sql }: QueryFile, parts: &[Contents]) -> Result<()> {
    store.script(&format!(
        "create or replace temp table no_{name} as select * exclude (is_named) from (\n{sql}) limit 0"
    ))?;
    let mut rows = format!("from no_{name}");
    if let Some(first) = parts.iter().find(|part| !part.globs(name).is_empty()) {
        let files: Vec<String> = parts.iter().flat_map(|part| part.globs(name)).collect();
        store.set_variable(&format!("files_{name}"), "json::varchar[]", serde_json::to_string(&files)?.into())?;
        let in_files =
            format!("from read_parquet(getvariable('files_{name}'), hive_partitioning = false, union_by_name = true)");
        let found = store.columns_of(&in_files).with_context(|| first.cannot_read(name))?;
        let known =
            store.columns_of(&rows)?.into_iter().filter(|(name, _)| found.iter().any(|(other, _)| other == name));
        let columns: Vec<String> =
            known.map(|(name, sql_type)| format!("{0}::{sql_type} as {0}", identifier(&name))).collect();
        rows += &format!(" union all by name select {} {in_files}", columns.join(", "));
    }
    store.script(&format!("create or replace temp view earlier_{name} as {rows}"))
}

/// Returns how many rows are left out because they were forgotten.
fn merge_table(store: &Store, QueryFile { name, sql }: QueryFile) -> Result<u64> {
    let field = |key, default| format!("coalesce({}, {default}) as {key}", queries::field(sql, key).unwrap_or(default));
    let fields = [field("is_replaced", "false"), field("is_needed", "false"), field("stored_key", "key")].join(", ");
    store.script(&format!("create or replace temp view own as\n{sql}"))?;
    store.script(&format!("create or replace temp view earlier as select *, {fields} from earlier_{name}"))?;
    store.script(queries::text("team/merge.sql"))?;
    let forgotten =
        "select count(*) from earlier anti join merged using (key) where stored_key in (from raw.forgotten)";
    let forgotten: Vec<u64> = store.column(forgotten, &[])?;
    if let Some(thread) = queries::field(sql, "thread") {
        store.script(&format!(
            "insert into thread_projects select distinct {thread}, project from merged where {thread} is not null"
        ))?;
    }
    store.script(&format!("drop table if exists temp.part_{name}; alter table merged rename to part_{name}"))?;
    Ok(forgotten.iter().sum())
}

fn name_errors(store: &Store, giveaways: &Giveaways, with_errors: bool) -> Result<()> {
    table_row! {
        struct Named {
            stored: String,
            hash: u64,
            class: &'static str,
            text: Option<String>,
        }
    }
    let named = |stored: String| {
        // Text from layout 1 was masked by the rules of its day.
        let text = signature::of_stored(&stored);
        let signature = text.as_deref().unwrap_or_default();
        let (hash, class) = (errors::hash_of(signature), errors::class_of(signature));
        Named { stored, hash, class, text: text.map(|text| giveaways.out_of_error(&text)) }
    };
    let sql =
        "select distinct error_signature from part_tool_calls where error_hash is null and error_signature is not null";
    let named: Vec<Named> = store.column(sql, &[])?.into_iter().map(named).collect();
    store.script(
        "create or replace temp table named_errors (stored varchar, hash ubigint, class varchar, text varchar)",
    )?;
    store.append("named_errors", &named)?;
    store.set_variable("with_errors", "boolean", with_errors.into())?;
    store.script(queries::text("team/name_errors.sql"))
}

fn columns_of_text(store: &Store, table: &str) -> Result<Vec<String>> {
    let columns = store.columns_of(&format!("from part_{table}"))?.into_iter();
    Ok(columns.filter(|(_, sql_type)| Class::applies_to(sql_type)).map(|(name, _)| name).collect())
}

/// A column of text leaves the machine only if its class may.
fn clean_names(store: &Store, table: &str, giveaways: &Giveaways) -> Result<()> {
    for column in columns_of_text(store, table)? {
        let change = |new: &dyn Fn(&str) -> Option<String>| change(store, &format!("part_{table}"), &column, new);
        match Class::of(table, &column) {
            // These have been seen to.
            Class::Project => {}
            Class::Signature if table == TOOL_CALLS => {}
            Class::RelativePath => change(&|path| giveaways.out_of_path(path))?,
            Class::Name | Class::Task | Class::Branch => change(&|name| Some(giveaways.out_of_name(&column, name)))?,
            Class::Signature | Class::Path | Class::Text | Class::Prompt | Class::Machine => change(&|_| None)?,
        }
    }
    Ok(())
}

fn change(store: &Store, table: &str, column: &str, new: impl Fn(&str) -> Option<String>) -> Result<()> {
    store
        .change_texts(table, (column, column), |old| Some(new(old)).filter(|new| new.as_deref() != Some(old)))
        .map(drop)
}

fn months(store: &Store) -> Result<Vec<Month>> {
    let month = month_of_row();
    let of_table = |table: &str| {
        format!(
            "select '{table}' as \"table\", {month} as month, count(*) as rows, bool_and(is_own) as is_own, \
             md5(concat_ws(' ', '{table}', count(*), sum(hash(*columns(* exclude (is_own)))))) as digest \
             from part_{table} group by month"
        )
    };
    store.rows(&format!("{} order by 1, 2", for_each_table(of_table)), &[])
}
