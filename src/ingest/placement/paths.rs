//! The table of logged paths: what is remembered about each, and the project that follows from it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::base::queries;
use crate::settings::Places;
use crate::settings::projects::{GitFolder, LoggedPath, Resolver, ShortNames};
use crate::store::{Store, table_row};

table_row! {
    #[derive(Clone, Debug, Default, PartialEq, Deserialize)]
    struct PathRow {
        path: String,
        root: Option<String>,
        remote: Option<String>,
        root_commit: Option<String>,
        entered_from: Option<String>,
        has_branch: Option<bool>,
        project: String,
        name: Option<String>,
        repository: Option<String>,
    }
}

/// How many threads that started in a folder named a repository.
#[derive(Deserialize)]
struct Mention {
    path: String,
    repository: String,
    threads: u64,
}

/// The table's rows, while they are brought up to date.
pub(super) struct Paths {
    stored: Vec<PathRow>,
    rows: Vec<PathRow>,
    /// The most frequent first.
    mentions: Vec<Mention>,
}

impl Paths {
    /// The stored rows, and one for each of these paths that has none.
    pub(super) fn load<'a>(store: &Store, more: impl Iterator<Item = &'a str>) -> Result<Self> {
        let stored: Vec<PathRow> = store.rows("from raw.logged_paths order by path", &[])?;
        let mut rows: BTreeMap<&str, PathRow> = stored.iter().map(|row| (row.path.as_str(), row.clone())).collect();
        for path in more {
            rows.entry(path).or_insert_with(|| PathRow { path: path.to_owned(), ..PathRow::default() });
        }
        let mentions = store.rows(queries::text("ingest/logged_repositories.sql"), &[])?;
        Ok(Self { rows: rows.into_values().collect(), stored, mentions })
    }

    /// Looks for missing roots, and at each root's remote. Git is started only for an active path
    /// whose repository has no name yet.
    pub(super) fn consult_disk(&mut self, resolver: &Resolver, places: &Places, is_active: impl Fn(&str) -> bool) {
        let mut remotes = HashMap::new();
        let mut commits: HashMap<_, _> =
            self.rows.iter().filter_map(|row| Some((row.root.clone()?, Some(row.root_commit.clone()?)))).collect();
        for row in &mut self.rows {
            row.root = match row.root.take() {
                // The root may have turned out to be a worktree of another.
                Some(root) if is_active(&row.path) && Path::new(&root).join(".git").is_file() => {
                    resolver.root_on_disk(&root).or(Some(root))
                }
                root => root.or_else(|| resolver.root_on_disk(&row.path)),
            };
            let Some(root) = &row.root else { continue };
            let git = || GitFolder::of(Path::new(root));
            row.remote = remotes.entry(root.clone()).or_insert_with(|| git()?.remote()).clone().or(row.remote.take());
            if row.remote.is_none() && is_active(&row.path) {
                row.root_commit =
                    commits.entry(root.clone()).or_insert_with(|| git()?.root_commit(&places.home)).clone();
            }
        }
    }

    /// Asks the transcripts how folders without a root relate. That reads every response, so it is
    /// done only when such a folder is active, and the answer is remembered.
    pub(super) fn consult_logs(
        &mut self,
        store: &Store,
        resolver: &Resolver,
        is_active: impl Fn(&str) -> bool,
    ) -> Result<()> {
        #[derive(Deserialize)]
        struct Evidence {
            path: String,
            entered_from: Option<String>,
            has_branch: bool,
        }
        if !self.rows.iter().any(|row| row.root.is_none() && is_active(&row.path)) {
            return Ok(());
        }
        let nested = resolver.nested(&self.logged());
        if !nested.iter().any(|path| is_active(path)) {
            return Ok(());
        }
        let paths = serde_json::to_string(&nested)?;
        for found in store.rows::<Evidence>(queries::text("ingest/folder_evidence.sql"), &[paths.into()])? {
            if let Ok(at) = self.rows.binary_search_by(|row| row.path.cmp(&found.path)) {
                (self.rows[at].entered_from, self.rows[at].has_branch) = (found.entered_from, Some(found.has_branch));
            }
        }
        Ok(())
    }

    pub(super) fn logged(&self) -> Vec<LoggedPath<'_>> {
        let mentioned: HashMap<&str, &str> =
            self.mentions.iter().rev().map(|mention| (mention.path.as_str(), mention.repository.as_str())).collect();
        (self.rows.iter())
            .map(|row| LoggedPath {
                path: &row.path,
                root: row.root.as_deref(),
                remote: row.remote.as_deref().or_else(|| mentioned.get(row.path.as_str()).copied()),
                entered_from: row.entered_from.as_deref(),
                // A folder that is here and has no root got its branch from a home that is kept in git.
                was_in_checkout: row.has_branch == Some(true) && !Path::new(&row.path).is_dir(),
            })
            .collect()
    }

    /// Gives each row its project, that project's name and its repository.
    pub(super) fn place(&mut self, resolver: &Resolver, places: &Places) {
        let projects = resolver.projects(&self.logged());
        let names = ShortNames::new(projects.iter().map(String::as_str), places);
        let repositories = self.repositories(&projects);
        for (row, project) in self.rows.iter_mut().zip(&projects) {
            row.name = Some(names.of(project).to_owned());
            row.repository = row.remote.clone().or_else(|| repositories.get(project).cloned());
            row.project.clone_from(project);
        }
    }

    pub(super) fn has_changed(&self) -> bool {
        self.rows != self.stored
    }

    /// Stores the rows, and tells whether they had changed.
    pub(super) fn save(self, store: &Store) -> Result<bool> {
        if self.has_changed() {
            store.script("delete from raw.logged_paths")?;
            store.append("raw.logged_paths", &self.rows)?;
        }
        Ok(self.has_changed())
    }

    /// Each project's remote on disk, else the one that its threads named most often, else its root commit.
    fn repositories(&self, projects: &[String]) -> HashMap<String, String> {
        let placed = || self.rows.iter().zip(projects);
        let project_of: HashMap<&str, &String> = placed().map(|(row, project)| (row.path.as_str(), project)).collect();
        let mut threads: BTreeMap<(&String, &String), u64> = BTreeMap::new();
        for mention in &self.mentions {
            if let Some(project) = project_of.get(mention.path.as_str()) {
                *threads.entry((project, &mention.repository)).or_default() += mention.threads;
            }
        }
        let mut by_logs = Vec::from_iter(threads);
        by_logs.sort_by_key(|(_, threads)| std::cmp::Reverse(*threads));

        let by_disk = placed().filter_map(|(row, project)| Some((project, row.remote.as_ref()?)));
        let by_commit = placed().filter_map(|(row, project)| Some((project, row.root_commit.as_ref()?)));
        let mut repositories = HashMap::new();
        for (project, name) in by_disk.chain(by_logs.into_iter().map(|(pair, _)| pair)).chain(by_commit) {
            repositories.entry(project.clone()).or_insert_with(|| name.clone());
        }
        repositories
    }
}
