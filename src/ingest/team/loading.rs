//! Replaces the rows of a team folder's copy by those of its parts.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::errors::{self, OwnErrors};
use super::parts::Part;
use super::{HAS_REMOVED_TEXT, bounds, drop_history, layout, usable};
use crate::base::queries::{self, QueryFile};
use crate::ingest::transcripts::merge;
use crate::ingest::{prices, profiles};
use crate::settings::Settings;
use crate::settings::projects::ShortNames;
use crate::settings::team::Team;
use crate::store::Store;

/// All that a load reads besides the parts.
pub(super) struct Loading<'a> {
    pub(super) store: &'a Store,
    pub(super) settings: &'a Settings,
    pub(super) team: &'a Team,
    pub(super) own_errors: &'a OwnErrors,
}

impl Loading<'_> {
    /// Loads the parts. If a name or an error has left the folder, the findings that may quote it go too.
    pub(super) fn replace_rows(&self, parts: &[Part]) -> Result<()> {
        let (store, copied_text) = (self.store, queries::text("team/copied_text.sql"));
        store.transaction(|| {
            store.script(&format!("create or replace temp table text_before as {copied_text}"))?;
            self.load(parts)?;
            let has_lost_text = format!("select exists (from text_before except from ({copied_text}))");
            if store.holds(&has_lost_text, &[])? {
                drop_history(store)?;
                store.set_meta(HAS_REMOVED_TEXT, "true")?;
            }
            store.script("drop table text_before")
        })
    }

    /// A file can be whole and still hold something else than its table. Only loading each part alone shows which.
    pub(super) fn leave_out_unreadable(&self, parts: &mut [Part]) -> Result<()> {
        // If that fails, the fault is not in any part.
        self.store.rehearse(|| self.load(&[]))?;
        for part in parts {
            part.verify();
            if let Err(error) = self.store.rehearse(|| self.load(std::slice::from_ref(part))) {
                let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
                part.manifest = Err(anyhow::anyhow!("its rows cannot be read: {cause}"));
            }
        }
        Ok(())
    }

    fn load(&self, parts: &[Part]) -> Result<()> {
        #[derive(Serialize)]
        struct Source {
            source_id: u64,
            person: String,
        }
        let Self { store, settings, team, .. } = *self;
        let digests = queries::text("team/session_digests.sql");
        store.script(&format!("create or replace temp table digests_before as {digests}"))?;
        store.script(queries::text("team/clear.sql"))?;
        let source = |(source_id, part, _): (u64, &Part, _)| Source { source_id, person: team.person(&part.person) };
        store.insert("raw.sources", &usable(parts).map(source).collect::<Vec<_>>())?;
        save_projects(store, settings, team, parts)?;
        store.set_variable("hidden_names", "varchar", team.hidden_names.as_ref().map(|names| names.as_str()).into())?;
        let once = |text: &str| format!(r"regexp_replace({text}, getvariable('hidden_names'), '\1someone\2', 'g')");
        let unnamed = if team.hidden_names.is_some() { once(&once("text")) } else { "text".into() };
        store.script(&format!("create or replace temp macro unnamed(text) as {unnamed}"))?;
        // A table that a later release adds to this layout has no query here, and is passed over.
        queries::folder("team/load").into_iter().try_for_each(|table| self.load_table(table, parts))?;
        bounds::check(store)?;
        merge::settle(store, false)?;
        store.script(&format!(
            "create or replace temp table changed_sessions as
             select session_id from digests_before full join ({digests}) as now using (session_id)
             where now.digest is distinct from digests_before.digest"
        ))?;
        profiles::save(store)?;
        prices::look_up_models(store)
    }

    fn load_table(&self, table: QueryFile, parts: &[Part]) -> Result<()> {
        #[derive(Serialize)]
        struct PartFile {
            part_file: usize,
            source_id: u64,
            person: String,
        }
        let (store, mut listed, mut of_layouts) = (self.store, Vec::new(), Vec::new());
        for version in 1..=layout::VERSION {
            let (first, mut paths) = (listed.len(), Vec::new());
            for (source_id, part, manifest) in usable(parts).filter(|(.., manifest)| manifest.layout.max(1) == version)
            {
                for file in manifest.files.iter().filter(|file| file.table() == table.name) {
                    let person = self.team.person(&part.person);
                    listed.push(PartFile { part_file: listed.len(), source_id, person });
                    paths.push(file.glob(&part.folder));
                }
            }
            if !paths.is_empty() {
                let variable = format!("files_{version}");
                store.set_variable(&variable, "json::varchar[]", serde_json::to_string(&paths)?.into())?;
                let missing = queries::field(table.sql, &format!("not in layout {version}")).unwrap_or_default();
                of_layouts.push(format!(
                    "select *, file_index + {first} as part_file, {missing} \
                     from read_parquet(getvariable('{variable}'), hive_partitioning = false)"
                ));
            }
        }
        if listed.is_empty() {
            return Ok(());
        }
        store
            .script(&format!("create or replace temp view part_rows as {}", of_layouts.join(" union all by name ")))?;
        store
            .script("create or replace temp table part_files (part_file ubigint, source_id ubigint, person varchar)")?;
        store.insert("part_files", &listed)?;
        store.script(queries::text("team/incoming.sql"))?;
        if table.name == layout::TOOL_CALLS {
            errors::name_incoming(store, self.own_errors)?;
        }
        store.script(table.sql)?;
        store.script(
            "drop view incoming; drop view copies; drop view part_rows; drop table contested; drop table part_files",
        )
    }
}

/// A shared project's name stands where a logged path does in a store of logs.
fn save_projects(store: &Store, settings: &Settings, team: &Team, parts: &[Part]) -> Result<()> {
    #[derive(Serialize)]
    struct Placed<'a> {
        path: &'a str,
        project: &'a str,
        name: &'a str,
        repository: Option<&'a str>,
    }
    let mut shared: BTreeMap<&str, (String, bool)> = BTreeMap::new();
    for project in usable(parts).flat_map(|(.., manifest)| &manifest.projects) {
        shared.entry(&project.name).or_insert_with(|| (team.project(&project.name), false)).1 |= project.is_repository;
    }
    let names = ShortNames::new(shared.values().map(|(project, _)| project.as_str()), &settings.places);
    let is_repository =
        |name: &String| shared.values().any(|(project, is_repository)| project == name && *is_repository);
    let rows = shared.iter().map(|(path, (project, _))| Placed {
        path,
        project,
        name: names.of(project),
        repository: is_repository(project).then_some(project),
    });
    store.insert("raw.logged_paths", &rows.collect::<Vec<_>>())
}
