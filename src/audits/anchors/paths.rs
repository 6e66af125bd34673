//! Judges anchors that name files: paths, Markdown links and wiki links.

use std::path::{Component, Path, PathBuf};

use url::Url;

use super::history::History;
use super::ignores::Ignores;
use super::shapes::{is_generic_name, without_position};
use super::sources::{self, is_among};
use super::tree::Tree;
use super::verdict::{Departure, Outcome, Suspicion, Verdict, never_seen};
use super::{Genre, Text};
use crate::base::files;

const BRANCH_PREFIXES: &str = "feat feature fix bugfix hotfix chore release refactor origin upstream refs";

const LIKE_EXTENSIONS: [&str; 4] = ["yml yaml", "js mjs cjs jsx ts tsx mts", "json jsonc", "md mdx mdc"];

/// What a procedure looks for to learn which kind of project it is in.
const USUAL_MANIFESTS: &str = "package.json requirements.txt pyproject.toml setup.py Pipfile Cargo.toml go.mod pom.xml \
    build.gradle Gemfile composer.json";

const LEFT_OUT: &str = "it lies in a part of the repository that is not checked out";

/// A set such as `{a,b}/{c,d}` is expanded to no more paths than this.
const MAX_EXPANSIONS: usize = 64;

/// Which of the old paths that end like a written one it may mean.
#[derive(Clone, Copy)]
enum Reach<'a> {
    /// A link or an import names one path.
    Exact,
    Anywhere,
    /// Instructions speak of the folder that they are for.
    Under(&'a Path),
    /// Only the path that starts in this folder.
    From(&'a Path),
}

impl Reach<'_> {
    fn covers(self, old: &str, written: &str) -> bool {
        // A namesake in other people's code is not what a text means, unless it says so.
        let is_ours = sources::is_vendored(old) == sources::is_vendored(written);
        match self {
            Self::Exact => old == written,
            Self::Anywhere => is_ours,
            Self::From(home) => Path::new(old) == home.join(written),
            Self::Under(home) => {
                (old == written && written.contains('/')) || (is_ours && Path::new(old).starts_with(home))
            }
        }
    }
}

/// Whether it is a manifest or a tool's settings, by the name that every project gives it.
fn is_in_any_project(path: &str) -> bool {
    is_among(path, USUAL_MANIFESTS) || (!path.contains('/') && path.contains(".config."))
}

pub(super) struct PathJudge<'a> {
    pub(super) tree: &'a Tree,
    pub(super) history: Option<&'a History>,
    pub(super) ignores: &'a Ignores,
}

impl PathJudge<'_> {
    pub(super) fn path(&self, written: &str, text: &Text) -> Outcome {
        let worst =
            |paths: Vec<String>| paths.iter().map(|path| self.single(path, text)).max_by_key(|outcome| outcome.verdict);
        let whole = worst(expand(written)).unwrap_or_else(|| Outcome::skipped("it is a placeholder"));
        // A folder may be named like a file, so the whole is tried first.
        if whole.verdict == Verdict::Unverified { worst(joined_files(written)).unwrap_or(whole) } else { whole }
    }

    fn single(&self, written: &str, text: &Text) -> Outcome {
        let is_folder = written.ends_with('/');
        let normal = files::normalize(Path::new(written));
        let under_root = normal.strip_prefix(&self.tree.root).ok();
        if normal.is_absolute() && under_root.is_none() {
            return match self.tree.paths.contains(written.trim_matches('/')) {
                true => Outcome::live("it exists"),
                false => Outcome::skipped("it is a route, or lies outside the project"),
            };
        }
        let relative = files::path_text(under_root.unwrap_or(&normal));
        let path = relative.trim_start_matches("../");
        let beside = files::normalize(&text.folder().join(&normal));
        let is_near = beside.starts_with(&self.tree.root) || beside.starts_with(text.folder());
        if let Some(found) = self.on_disk(path, is_folder) {
            return Outcome::live(if found == path { "it exists".into() } else { format!("it exists as {found}") });
        } else if path.is_empty() || (is_near && beside.exists()) {
            return Outcome::live("it exists beside the text");
        } else if path != relative {
            return Outcome::skipped("it is relative to an unknown folder");
        }
        let first = path.split('/').next().unwrap_or(path);
        let is_plain = !is_folder && !sources::is_known_extension(sources::extension(path));
        if is_plain && self.is_branch(path, first) {
            Outcome::skipped("it names a branch")
        } else if !is_folder && self.is_dependency(path, first) {
            Outcome::skipped("it names a package")
        } else if (path.starts_with('*') && (text.genre != Genre::Memory || !path.contains('/')))
            || (text.genre == Genre::Procedure && is_in_any_project(path))
        {
            Outcome::skipped("it is a pattern for any project")
        } else if is_among(sources::file_name(path), "settings.local.json CLAUDE.local.md .env.local") {
            Outcome::skipped("each checkout has its own")
        } else if let Some(outcome) = self.absent(path, is_folder, self.reach(text, path, written)) {
            outcome
        } else if self.is_ending(path) {
            Outcome::live("some files' names end with it")
        } else if path.contains('[') {
            Outcome::skipped("it is a placeholder")
        } else if self.is_ignored_somewhere(path, is_folder) {
            Outcome::skipped("git ignores it")
        } else if is_plain && !self.tree.paths.is_folder(first) {
            Outcome::skipped("nothing shows that it is a path")
        } else {
            let is_there = |folder: &str| !self.tree.paths.ending_with(folder).is_empty();
            let respelled = self.respelled(path);
            let suspicion = match path.contains('/') {
                _ if respelled.is_some() => Suspicion::High,
                true if is_there(sources::parent(path)) => Suspicion::High,
                true if is_there(first) => Suspicion::Some,
                _ => Suspicion::Low,
            };
            Outcome::unverified(suspicion, never_seen(self.history)).succeeded_by("it may mean", respelled)
        }
    }

    /// Whether it stands for a kind of file, as `.test.ts` and `_test.go` do.
    fn is_ending(&self, path: &str) -> bool {
        let is_fragment = path.starts_with(['.', '_', '-']) && !path.contains('/');
        is_fragment && !self.tree.paths.ending_with(&format!("*{path}")).is_empty()
    }

    /// The file that has this path with a like extension, as `.yaml` is to `.yml`.
    fn respelled(&self, path: &str) -> Option<String> {
        let family = LIKE_EXTENSIONS.iter().find(|family| is_among(sources::extension(path), family))?;
        // "Next.js" and its like are names of products.
        let is_product = !path.contains('/') && path.ends_with(".js");
        let spellings = family.split(' ').map(|extension| format!("{}.{extension}", sources::without_extension(path)));
        spellings
            .filter(|_| !is_product)
            .find_map(|other| Some((*self.tree.paths.ending_with(&other).first()?).to_owned()))
    }

    fn reach<'t>(&self, text: &Text<'t>, path: &str, written: &str) -> Reach<'t> {
        let is_folder = written.ends_with('/');
        // A lone `handlers/` is as often a kind of folder, which any feature may have.
        // So is a procedure's lone `tasks.md` a kind of file, of which each run makes its own.
        let is_kind =
            !path.contains('/') && (is_folder || (text.genre == Genre::Procedure && !sources::is_program(path)));
        // A long history has held a `file.py` somewhere, and an example does not mean that one.
        let is_kind = is_kind || is_generic_name(path);
        // A procedure's `commands/*.md` is a layout, and `./data` says where it starts.
        let is_layout =
            text.genre == Genre::Procedure && path.split_once('/').is_some_and(|(_, rest)| rest.starts_with("*."));
        let is_kind = is_kind || is_layout || (written.starts_with("./") && !path.contains(['/', '.']));
        match text.home.strip_prefix(&self.tree.root) {
            Ok(home) if text.genre != Genre::Memory && is_kind => Reach::From(home),
            Ok(home) if text.genre != Genre::Memory => Reach::Under(home),
            _ if is_generic_name(path) => Reach::Exact,
            _ => Reach::Anywhere,
        }
    }

    /// Where the tree has it: from the root, by its whole last segments, or as an import without extension.
    fn on_disk(&self, path: &str, is_folder: bool) -> Option<String> {
        let paths = &self.tree.paths;
        if let Some(found) = paths.ending_with(path).into_iter().find(|found| !is_folder || paths.is_folder(found)) {
            return Some(found.to_owned());
        }
        // The listing has nothing that is ignored or behind a link, but it alone knows a name's true case.
        let is_unlisted = !path.starts_with("..") && self.tree.root.join(path).exists();
        if is_unlisted && !paths.contains_in_any_case(path) {
            return Some(path.to_owned());
        }
        let is_import = !is_folder && path.contains('/') && sources::extension(path).is_empty();
        is_import.then(|| paths.importable_as(path).map(String::from))?
    }

    /// The verdict on a missing path, if ignore files or history give one. Ignoring beats history.
    fn absent(&self, path: &str, is_folder: bool, reach: Reach) -> Option<Outcome> {
        let is_ignored = |path: &str, is_folder| self.ignores.covers(&self.tree.root.join(path), is_folder);
        let held = self.history.and_then(|history| {
            let is_meant = |old: &&str| {
                reach.covers(old, path) && (!is_folder || history.paths.is_folder(old)) && !self.is_stray(old, path)
            };
            let held = history.paths.ending_with(path).into_iter().filter(is_meant);
            let is_abroad = |old: &str| matches!(reach, Reach::Under(home) if !Path::new(old).starts_with(home));
            // A bare name means the file that had it last.
            held.min_by_key(|old| {
                let is_longer = *old != path && (is_folder || path.contains('/'));
                (is_abroad(old), is_longer, sources::is_backup(old), history.removal(old))
            })
            .map(|old| (old, history.paths.is_folder(old)))
        });
        let meant = held.map_or(path, |(old, _)| old);
        if self.history.is_some_and(|history| history.is_left_out(meant)) {
            return Some(Outcome::skipped(LEFT_OUT));
        }
        // A rule for `/app` has no say over `app/cli`, where that goes on from a folder `cmd/app` that is there.
        let starts_elsewhere = held.zip(path.split_once('/')).is_some_and(|((old, _), (first, _))| {
            old.strip_suffix(path)
                .is_some_and(|base| !base.is_empty() && self.tree.paths.is_folder(&format!("{base}{first}")))
        });
        if (is_ignored(path, is_folder || sources::extension(path).is_empty()) && !starts_elsewhere)
            || held.is_some_and(|(old, is_folder)| is_ignored(old, is_folder))
        {
            return Some(Outcome::skipped("git ignores it"));
        }
        let is_filler =
            |file: &str| is_among(sources::file_name(file), ".gitkeep .keep .gitignore") || is_ignored(file, false);
        if let Some((history, (old, true))) = self.history.zip(held)
            && history.removed_with(old).next().is_some()
            && history.removed_with(old).all(is_filler)
        {
            return Some(Outcome::skipped("it held only what git ignores, so a run makes it"));
        }
        let mut outcome = Outcome::stale("removed");
        outcome.departure = Some(Departure { held: held?.0.to_owned(), named: path.to_owned() });
        Some(outcome)
    }

    /// Whether an old path only ends like a written one that could start at the top, and lay in a top folder that is gone.
    fn is_stray(&self, old: &str, written: &str) -> bool {
        let has_top = |path: &str| path.split_once('/').is_some_and(|(top, _)| self.tree.paths.is_folder(top));
        has_top(written) && !has_top(old)
    }

    /// A sub-project's own output folder, named from inside it. A rule that ignores everything proves nothing.
    fn is_ignored_somewhere(&self, path: &str, is_folder: bool) -> bool {
        self.tree.ignoring_folders.iter().map(|folder| self.tree.root.join(folder)).any(|folder| {
            self.ignores.covers(&folder.join(path), is_folder) && !self.ignores.covers(&folder.join("any-name"), true)
        })
    }

    fn is_branch(&self, path: &str, first: &str) -> bool {
        (is_among(first, BRANCH_PREFIXES) && !self.tree.paths.is_folder(first))
            || self.history.is_some_and(|history| history.branches.contains(path))
    }

    fn is_dependency(&self, path: &str, first: &str) -> bool {
        !self.tree.paths.is_folder(first)
            && self.tree.dependencies.iter().any(|dependency| dependency.name == first || dependency.name == path)
    }

    pub(super) fn link(&self, link: &str, text: &Text) -> Outcome {
        let Some(target) = link_target(link, text.folder()) else {
            return Outcome::skipped("it lies outside the project");
        };
        let in_project = self.tree.relative(&target);
        let is_folder = link.ends_with('/');
        if in_project.is_none() && !target.starts_with(text.home) {
            // Memory in the home reaches the project by a path that only its last part can show.
            return self.single(without_position(link), text);
        } else if target.exists() {
            return Outcome::live("it exists");
        } else if self.ignores.singles_out(&target, is_folder, text.home) {
            return Outcome::skipped("git ignores it");
        }
        let from_root = self.single(without_position(link), text);
        let was_beside = in_project.and_then(|path| self.absent(&path, is_folder, Reach::Exact));
        match (was_beside.filter(|outcome| outcome.verdict == Verdict::Stale), from_root.verdict) {
            (Some(stale), _) => stale,
            (None, Verdict::Unverified) => Outcome::unverified(Suspicion::High, never_seen(self.history)),
            (None, _) => from_root,
        }
    }

    /// A link to a note that nobody has written yet is allowed, so only history makes one stale.
    pub(super) fn wiki_link(&self, link: &str, text: &Text, today: Outcome) -> Outcome {
        let folder = text.home.strip_prefix(&self.tree.root).ok().filter(|_| today.verdict != Verdict::Live);
        let folded = link.trim().to_lowercase().replace(['_', ' '], "-");
        let once_there = [link.to_owned(), folded.replace('-', "_"), folded].into_iter().find_map(|stem| {
            let file = folder?.join(format!("{}.md", stem.trim_end_matches(".md")));
            self.absent(&files::path_text(&file), false, Reach::Exact)
                .filter(|outcome| outcome.verdict == Verdict::Stale)
        });
        once_there.unwrap_or(today)
    }

    /// An import is exact, so a missing file is proof enough. History only adds what became of it.
    pub(super) fn import(&self, target: &Path, written: &str, text: &Text) -> Outcome {
        let path = self.tree.relative(target);
        if target.exists() {
            return Outcome::live("it exists");
        } else if path.is_some() && self.ignores.covers(target, false) {
            return Outcome::skipped("git ignores it");
        }
        let gone = path.as_ref().and_then(|path| self.absent(path, false, Reach::Exact));
        gone.unwrap_or_else(|| {
            let meant = path.and_then(|path| {
                let written = written.trim_start_matches('@').trim_start_matches("./").replace("\\ ", " ");
                let elsewhere = self.tree.paths.ending_with(&written);
                elsewhere.first().map(|found| (*found).to_owned()).or_else(|| self.respelled(&path))
            });
            let meant = meant.map(|meant| import_of(&self.tree.root.join(meant), text.folder()));
            Outcome::stale("there is no such file beside this one").succeeded_by("it may mean", meant)
        })
    }
}

impl Text<'_> {
    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(self.path)
    }
}

/// What a text in this folder must write to import a file.
fn import_of(file: &Path, folder: &Path) -> String {
    let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(file.components().skip(shared)).collect();
    format!("@{}", files::path_text(&path).replace(' ', "\\ "))
}

/// The file that a Markdown link names; `None` for an address or a place in the same page.
pub(crate) fn link_target(link: &str, folder: &Path) -> Option<PathBuf> {
    if link.is_empty() || link.starts_with(['#', '~', '?']) || link.starts_with("//") || Url::parse(link).is_ok() {
        return None;
    }
    let path = Url::from_directory_path(folder).ok()?.join(link).ok()?.to_file_path().ok()?;
    Some(files::normalize(Path::new(without_position(path.to_str()?))))
}

/// The files of a list that is written with slashes, as in `README.md/CHANGELOG.md`; none if it is no such list.
fn joined_files(written: &str) -> Vec<String> {
    let parts: Vec<String> = written.split('/').map(String::from).collect();
    let is_list = parts.len() > 1 && parts.iter().all(|part| sources::is_known_extension(sources::extension(part)));
    if is_list { parts } else { Vec::new() }
}

/// The paths that a pattern with `{a,b}` sets stands for; none if its braces make no sense.
fn expand(pattern: &str) -> Vec<String> {
    let (mut open, mut paths) = (vec![pattern.to_owned()], Vec::new());
    while let Some(pattern) = open.pop().filter(|_| paths.len() < MAX_EXPANSIONS) {
        let Some((head, rest)) = pattern.split_once('{') else {
            paths.push(pattern);
            continue;
        };
        let Some((choices, tail)) = rest.split_once('}').filter(|(choices, _)| !choices.contains('{')) else {
            return Vec::new();
        };
        open.extend(choices.split(',').map(|choice| format!("{head}{choice}{tail}")));
    }
    paths
}
