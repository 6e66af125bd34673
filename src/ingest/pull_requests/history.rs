//! Asks git for a repository's recent commits, its branches, and the branch that each local commit was made on.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::base::git::{Git, Reading};
use crate::base::text::pattern;

const MAX_COMMITS: &str = "--max-count=200000";
/// The rest of a longer message is not kept.
const MAX_MESSAGE_BYTES: usize = 8192;
/// A commit dated outside the years 1970 to 2200 is passed over.
const TIMES_S: std::ops::Range<i64> = 0..7_258_118_400;

/// Where a clone has the heads of pull requests, if it fetches them.
static REQUEST_REF: LazyLock<Regex> =
    pattern!(r"^refs/(?:remotes/[^/]+/)?(?:pull|merge-requests)/([0-9]+)/head$|^refs/remotes/[^/]+/pr/([0-9]+)$");

pub(super) struct Commit {
    pub(super) id: String,
    pub(super) parents: Vec<String>,
    pub(super) tree: String,
    pub(super) authored_s: i64,
    pub(super) committed_s: i64,
    /// The name and the address.
    author: [String; 2],
    pub(super) message: String,
}

impl Commit {
    pub(super) fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default().trim()
    }

    pub(super) fn has_author_of(&self, other: &Self) -> bool {
        self.author.iter().zip(&other.author).any(|(own, other)| own.eq_ignore_ascii_case(other))
    }
}

#[derive(Default)]
pub(super) struct History {
    /// Those that a branch leads to, by their ids.
    pub(super) commits: HashMap<String, Commit>,
    /// The name of each local or remote branch, and the id of its last commit.
    pub(super) tips: BTreeSet<(String, String)>,
    /// The branches that others are merged into.
    pub(super) default_branches: BTreeSet<String>,
    /// The id of a pull request's last commit, by its number.
    pub(super) request_heads: HashMap<u32, String>,
    /// The commits that were made in this checkout, each with its branch. The reflog knows them after that is deleted.
    pub(super) made_here: Vec<(String, Commit)>,
}

impl History {
    pub(super) fn read(git: &Git, since_s: i64) -> Result<Self> {
        let mut history = Self { default_branches: ["main", "master"].map(String::from).into(), ..Self::default() };
        let refs = git.output(&["for-each-ref", "--format=%(objectname) %(refname) %(symref)"], b"")?;
        String::from_utf8_lossy(&refs).lines().for_each(|line| history.add_ref(line).unwrap_or_default());
        if history.tips.is_empty() {
            return Ok(history);
        }
        let since = format!("--since=@{} +0000", since_s.max(0));
        each_commit(git, &["--branches", "--remotes", &since], |_, _, commit| {
            history.commits.insert(commit.id.clone(), commit);
        })?;

        let mut stays: HashMap<String, Stay> = HashMap::new();
        each_commit(git, &["--walk-reflogs", "--all", &since], |entry, action, commit| {
            let log = entry.rsplit_once("@{").map_or(entry, |(log, _)| log);
            if log.ends_with("HEAD") && !log.starts_with("refs/") {
                stays.entry(log.to_owned()).or_default().go_back(action, commit, &mut history.made_here);
            } else if let Some(branch) = log.strip_prefix("refs/heads/").filter(|_| is_commit(action)) {
                history.made_here.push((branch.to_owned(), commit));
            }
        })?;
        stays.into_values().for_each(|mut stay| stay.close(&mut history.made_here));
        Ok(history)
    }

    fn add_ref(&mut self, line: &str) -> Option<()> {
        let mut fields = line.split(' ');
        let (id, name, target) = (fields.next()?, fields.next()?, fields.next()?);
        if let Some(found) = REQUEST_REF.captures(name) {
            self.request_heads.insert(found.get(1).or(found.get(2))?.as_str().parse().ok()?, id.to_owned());
        } else if branch_of(name)? == "HEAD" {
            self.default_branches.insert(branch_of(target)?.to_owned());
        } else {
            self.tips.insert((branch_of(name)?.to_owned(), id.to_owned()));
        }
        Some(())
    }
}

fn branch_of(name: &str) -> Option<&str> {
    name.strip_prefix("refs/heads/").or_else(|| Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1))
}

fn is_commit(action: &str) -> bool {
    action.starts_with("commit: ") || action.starts_with("commit (amend): ")
}

/// The time between two checkouts in the reflog of a `HEAD`, which is read from its newest entry back.
#[derive(Default)]
struct Stay {
    /// The branch that the later checkout left. Without one, the branch still exists and has a reflog of its own.
    branch: Option<String>,
    commits: Vec<Commit>,
}

impl Stay {
    fn go_back(&mut self, action: &str, commit: Commit, made: &mut Vec<(String, Commit)>) {
        if let Some((from, to)) = action.strip_prefix("checkout: moving from ").and_then(|rest| rest.split_once(" to "))
        {
            // A rebase or a renaming can change the branch without a checkout, and then it is not known when.
            self.branch.take_if(|branch| branch != to);
            self.close(made);
            self.branch = Some(from.to_owned());
        } else if is_commit(action) {
            self.commits.push(commit);
        }
    }

    fn close(&mut self, made: &mut Vec<(String, Commit)>) {
        made.extend(self.commits.drain(..).filter_map(|commit| Some((self.branch.clone()?, commit))));
    }
}

/// Visits the commits that `git log` lists, each with the name and the text of its reflog entry, if it has one.
fn each_commit(git: &Git, selection: &[&str], mut visit: impl FnMut(&str, &str, Commit)) -> Result<()> {
    const FORMAT: &str = "--format=%gD%x00%gs%x00%H%x00%P%x00%T%x00%at%x00%ct%x00%an%x00%ae%x00%B";
    // A repository's config could otherwise have signatures checked, by a program of its choice.
    let options = ["log", "-z", "--no-show-signature", "--no-notes", "--encoding=UTF-8", FORMAT, MAX_COMMITS];
    git.stream(&[&options, selection, &["--"]].concat(), b"", |output| {
        let mut bytes = Vec::new();
        loop {
            let mut fields: [String; 10] = Default::default();
            for field in &mut fields {
                bytes.clear();
                if output.read_until(0, &mut bytes)? == 0 {
                    return Ok(Reading::Finished);
                }
                *field = String::from_utf8_lossy(&bytes[..(bytes.len() - 1).min(MAX_MESSAGE_BYTES)]).into_owned();
            }
            let [entry, action, id, parents, tree, authored, committed, name, address, message] = fields;
            let time = |text: String| text.parse().ok().filter(|time| TIMES_S.contains(time));
            if let Some((authored_s, committed_s)) = time(authored).zip(time(committed)) {
                let parents = parents.split_whitespace().map(String::from).collect();
                let author = [name, address];
                visit(&entry, &action, Commit { id, parents, tree, authored_s, committed_s, author, message });
            }
        }
    })
}
