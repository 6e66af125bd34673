//! Measures what a change to a project's instruction files adds to the start of every session.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::clients::{self, Client, Role};
use super::imports::{self, Loaded};
use super::snapshot::Snapshot;
use crate::audits::anchors::Ignores;
use crate::base::bounds::{Bounds, real_path};
use crate::base::files;
use crate::base::frontmatter::Frontmatter;
use crate::base::git::Git;
use crate::rules::Inspection;
use crate::settings::{Places, projects};

/// Codex reads this much of a project's instruction files together, from the top of the checkout down.
const CODEX_LIMIT_BYTES: usize = 32 << 10;

/// What one file adds to every start of one client.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Growth {
    pub(crate) source: &'static str,
    /// Relative to the project's root. A link is named by its target.
    pub(crate) file: String,
    /// Now minus then, and never 0.
    pub(crate) bytes: i64,
}

/// The bytes in every start, by source and by file.
type Sizes = BTreeMap<(&'static str, String), i64>;

/// How the project's always-loaded instruction files in the working tree (or at `to`) differ in size from those at
/// the commit `from`.
pub(crate) fn growth(root: &Path, places: &Places, from: &str, to: Option<&str>) -> Result<Vec<Growth>> {
    let root = real_path(root);
    let checkout = projects::checkout_of(&root)
        .with_context(|| format!("{} is not in a git repository, so it has no commit `{from}`", root.display()))?;
    let (git, subfolder) = (Git::new(checkout, Some(&places.home)), root.strip_prefix(checkout)?);
    let sizes_at = |revision| sizes(Snapshot::of(&git, checkout, revision)?, subfolder, places);
    let (then, now) = rayon::join(|| sizes_at(Some(from)), || sizes_at(to));
    let (then, mut changes) = (then?, now?);
    then.into_iter().for_each(|(file, bytes)| *changes.entry(file).or_default() -= bytes);
    let changes = changes.into_iter().filter(|(_, bytes)| *bytes != 0);
    Ok(changes.map(|((source, file), bytes)| Growth { source, file, bytes }).collect())
}

fn sizes(mut snapshot: Snapshot, subfolder: &Path, places: &Places) -> Result<Sizes> {
    let root = snapshot.top.join(subfolder);
    let mut loaded = load(&mut snapshot, &root, places)?;
    loaded.sort_by_key(|file| file.found.path.components().count());
    let (mut sizes, mut codex_room) = (Sizes::new(), CODEX_LIMIT_BYTES);
    for file in &loaded {
        let Some(source) = source(file.found.client) else { continue };
        let mut bytes = if file.is_always_loaded { file.text.len() } else { listing_bytes(file) };
        if (file.found.client, file.found.role) == (Client::Codex, Role::Instructions) {
            bytes = bytes.min(codex_room);
            codex_room -= bytes;
        }
        *sizes.entry((source, files::path_text(&relative(&file.real_path, &root)))).or_default() += bytes as i64;
    }
    Ok(sizes)
}

/// Loads what a session in `root` starts with, and copies imports until none is missing.
fn load(snapshot: &mut Snapshot, root: &Path, places: &Places) -> Result<Vec<Loaded>> {
    files::create_folder(root)?;
    let top = snapshot.top.clone();
    let usual_files = root.ancestors().take_while(|folder| folder.starts_with(&top)).flat_map(clients::usual_files);
    let usual_folders = clients::usual_folders(root).map(|(folder, ending)| (folder, Some(ending)));
    snapshot.copy(usual_files.map(|file| (file, None)).chain(usual_folders).collect())?;

    let mut found = clients::find(places, root, &Ignores::new(root), true);
    found.retain(|file| file.path.starts_with(&top) && !file.is_nested);
    loop {
        let mut inspection = Inspection::default();
        let loaded = imports::load(found.clone(), places, &Bounds::around(&top), &mut inspection);
        if let Some(problem) = inspection.problems.first() {
            bail!("{}", problem.replace(&format!("{}/", top.display()), ""));
        }
        let mentions = loaded.iter().filter(|file| file.is_always_loaded).flat_map(|file| file.mentions(places));
        if !snapshot.copy(mentions.map(|path| (path, None)).collect())? {
            return Ok(loaded);
        }
    }
}

/// Cursor's logs are not read, so there are no starts to which its files would add.
fn source(client: Client) -> Option<&'static str> {
    match client {
        Client::Claude => Some("claude"),
        Client::Codex => Some("codex"),
        Client::Gemini => Some("gemini"),
        Client::Copilot => Some("copilot"),
        Client::Cursor => None,
    }
}

/// The size of a skill's or an agent's line in the list that every start has.
fn listing_bytes(file: &Loaded) -> usize {
    let keys = Frontmatter::of(&file.text).unwrap_or_default();
    let is_hidden = keys.text("disable-model-invocation").as_deref() == Some("true");
    if is_hidden || !matches!(file.found.role, Role::Agent | Role::Skill) {
        return 0;
    }
    let path = &file.found.path;
    let named_by = if path.ends_with("SKILL.md") { file.found.folder().file_name() } else { path.file_stem() };
    let name = keys.text("name").unwrap_or_else(|| named_by.unwrap_or_default().to_string_lossy().into_owned());
    format!("- {name}: {}\n", keys.text("description").unwrap_or_default()).len()
}

/// The way from `root` to a path, which may lead up first.
fn relative(path: &Path, root: &Path) -> PathBuf {
    let shared = path.iter().zip(root).take_while(|(one, other)| one == other).count();
    root.iter().skip(shared).map(|_| "..".as_ref()).chain(path.iter().skip(shared)).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    struct Repository {
        home: tempfile::TempDir,
        top: PathBuf,
    }

    impl Repository {
        /// A text that starts with an arrow makes a link.
        fn with(files: &[(&str, &str)]) -> Self {
            let home = tempfile::tempdir().unwrap();
            let repository = Self { top: home.path().join("shop"), home };
            files::create_folder(&repository.top).unwrap();
            repository.git(&["init", "-q"], "");
            repository.write(files);
            repository.commit();
            repository
        }

        fn git(&self, args: &[&str], input: &str) -> String {
            let args = [&["-c", "user.name=t", "-c", "user.email=t@example.com"], args].concat();
            String::from_utf8(Git::new(&self.top, None).output(&args, input.as_bytes()).unwrap()).unwrap().trim().into()
        }

        fn write(&self, files: &[(&str, &str)]) {
            for (name, text) in files {
                let path = self.top.join(name);
                files::create_folder(path.parent().unwrap()).unwrap();
                match text.strip_prefix("-> ") {
                    Some(target) => symlink(target, path).unwrap(),
                    None => fs::write(path, text).unwrap(),
                }
            }
        }

        fn commit(&self) {
            self.git(&["add", "-A"], "");
            self.git(&["commit", "--allow-empty", "-qm."], "");
        }

        fn growth(&self, root: &str, from: &str, to: Option<&str>) -> Result<Vec<String>> {
            let found = growth(&self.top.join(root), &Places::resolve(Some(self.home.path()))?, from, to)?;
            Ok(found.iter().map(|it| format!("{} {} {:+}", it.source, it.file, it.bytes)).collect())
        }

        /// The growth of the working tree, which must be the same once it is committed.
        fn growth_in(&self, root: &str) -> Vec<String> {
            let uncommitted = self.growth(root, "HEAD", None).unwrap();
            self.commit();
            assert_eq!(self.growth(root, "HEAD~", Some("HEAD")).unwrap(), uncommitted);
            assert!(self.growth(root, "HEAD", None).unwrap().is_empty());
            uncommitted
        }
    }

    #[test]
    fn links_and_imports_count_for_the_clients_that_follow_them() {
        let repository = Repository::with(&[
            ("AGENTS.md", "@docs/a.md\n"),
            ("CLAUDE.md", "-> AGENTS.md"),
            (".claude/CLAUDE.md", "-> ../CLAUDE.md"),
            ("docs", "-> manual"),
            ("manual/a.md", "@NOTES\n"),
            ("manual/NOTES", "1"),
            ("big.md", "12345"),
        ]);
        repository.write(&[("AGENTS.md", "@docs/a.md @big.md\n"), ("manual/NOTES", "123")]);
        let claude = ["claude AGENTS.md +8", "claude big.md +5", "claude manual/NOTES +2"];
        assert_eq!(repository.growth_in(""), [&claude[..], &["codex AGENTS.md +8", "copilot AGENTS.md +8"]].concat());
    }

    #[test]
    fn files_that_are_added_removed_or_renamed_count_if_every_start_has_them() {
        let repository = Repository::with(&[("GEMINI.md", "123"), (".claude/rules/a.md", "12")]);
        repository.git(&["mv", ".claude/rules/a.md", ".claude/rules/b.md"], "");
        fs::remove_file(repository.top.join("GEMINI.md")).unwrap();
        repository.write(&[
            (".claude/rules/rust.md", "---\npaths: ['*.rs']\n---\nText"),
            ("src/CLAUDE.md", "Text"),
            (".claude/skills/pdf", "-> ../../skills/pdf"),
            ("skills/pdf/SKILL.md", "---\ndescription: Reads\n---\nA long text"),
            (".claude/commands/ship.md", "---\ndescription: Ships\ndisable-model-invocation: true\n---\n"),
        ]);
        let rules = ["claude .claude/rules/a.md -2", "claude .claude/rules/b.md +2"];
        let others = ["claude skills/pdf/SKILL.md +13", "gemini GEMINI.md -3"];
        assert_eq!(repository.growth_in(""), [rules, others].concat());
    }

    #[test]
    fn line_ends_and_personal_files_are_no_growth() {
        let repository = Repository::with(&[
            (".gitignore", "CLAUDE.local.md\nAGENTS.override.md\n"),
            ("AGENTS.md", "a\nb\n"),
            ("CLAUDE.md", "@~/mine.md\n"),
        ]);
        repository.write(&[
            ("AGENTS.md", "a\r\nb\r\n"),
            ("CLAUDE.local.md", "@AGENTS.md"),
            ("AGENTS.override.md", "Mine"),
            ("../mine.md", "Mine"),
            ("GEMINI.md", "-> ../mine.md"),
        ]);
        assert!(repository.growth_in("").is_empty());
    }

    #[test]
    fn a_subfolder_has_the_files_above_it_and_codex_cuts_them_together() {
        let top = "a".repeat(CODEX_LIMIT_BYTES - 10);
        let repository = Repository::with(&[("AGENTS.md", &top)]);
        repository.write(&[("CLAUDE.md", "123"), ("web/AGENTS.md", &"b".repeat(50)), ("api/CLAUDE.md", "Text")]);
        assert_eq!(
            repository.growth_in("web"),
            ["claude ../CLAUDE.md +3", "codex AGENTS.md +10", "copilot AGENTS.md +50"]
        );
    }

    #[test]
    fn an_unknown_revision_is_named_and_is_never_an_option() {
        let repository = Repository::with(&[]);
        for revision in ["origin/main", "--all", "-h", "HEAD\nHEAD", ""] {
            let error = repository.growth("", revision, None).unwrap_err().to_string();
            assert!(error.contains(&format!("no commit named `{revision}`")) && error.contains("fetch"), "{error}");
        }
    }

    #[test]
    fn a_crafted_commit_writes_nothing_through_its_links() {
        let repository = Repository::with(&[]);
        let blob = |text: &str| repository.git(&["hash-object", "-w", "--stdin"], text);
        let tree = |entries: String| repository.git(&["mktree"], &entries);
        let below = tree(format!("100644 blob {}\tplanted.md\n", blob("Text")));
        let link = blob(&files::path_text(repository.home.path()));
        let rules = tree(format!("120000 blob {link}\tout\n040000 tree {below}\tout\n"));
        let claude = tree(format!("040000 tree {rules}\trules\n"));
        let commit = repository.git(&["commit-tree", "-m.", &tree(format!("040000 tree {claude}\t.claude\n"))], "");
        assert!(repository.growth("", &commit, None).unwrap().is_empty());
        assert!(!repository.home.path().join("planted.md").exists());
    }
}
