//! Finds the branch of each pull request that a history has merged. Where that is in doubt, it gives none.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::history::{Commit, History};
use super::messages::Merge;

/// A merged branch is followed back by no more commits than this.
const MAX_BRANCH_COMMITS: usize = 250;
/// Two people may well write the same shorter subject.
const TELLING_WORDS: usize = 5;

/// A pull request and its branch.
pub(super) struct Link<'a> {
    pub(super) number: u32,
    pub(super) branch: &'a str,
    pub(super) first_commit_s: i64,
    pub(super) merged_s: i64,
}

/// A pull request that has been merged.
struct Request<'a> {
    merge: Merge<'a>,
    commit: &'a Commit,
    /// The branch's commits, newest first. A squash has none.
    merged_commits: Vec<&'a Commit>,
}

impl<'a> Request<'a> {
    fn subjects(&self) -> BTreeSet<&'a str> {
        self.merge.subjects.iter().copied().chain(self.merged_commits.iter().map(|commit| commit.subject())).collect()
    }
}

/// Commits of branches, by what a pull request may have in common with them.
type Index<'a> = HashMap<&'a str, Vec<(&'a str, &'a Commit)>>;

/// What can show the branch of a pull request whose message does not name it.
struct Evidence<'a> {
    history: &'a History,
    /// By subject.
    made_here: Index<'a>,
    /// By id, by tree and by subject. Only a branch's last commit counts, since the others may be inherited.
    tips: Index<'a>,
    /// How many pull requests have each subject.
    uses: HashMap<&'a str, usize>,
}

/// `owners` are those of the checkout's remotes, in lower case.
pub(super) fn links<'a>(history: &'a History, owners: &BTreeSet<&str>) -> Vec<Link<'a>> {
    let default_tips = history.tips.iter().filter(|(branch, _)| history.default_branches.contains(branch));
    let mut mainline = HashSet::new();
    for (_, tip) in default_tips {
        first_parents(history, tip).take_while(|commit| mainline.insert(commit.id.as_str())).for_each(drop);
    }
    let requests = requests(history, &mainline);
    let evidence = Evidence::of(history, &requests, &mainline);
    let usual_owner = owners.is_empty().then(|| usual_owner(&requests)).flatten();
    let is_ours = |owner: &str| owners.contains(owner.to_lowercase().as_str()) || usual_owner == Some(owner);

    let link = |request: &Request<'a>| {
        let Merge { number, branch: named, owner, .. } = request.merge;
        let (branch, commits) = match named {
            Some(branch) if owner.is_none_or(is_ours) => (branch, Vec::new()),
            // A fork's branch may have the name of one of ours, so its commits must show that it is the same.
            _ => evidence.branch_of(request).filter(|(branch, _)| named.is_none_or(|named| named == *branch))?,
        };
        let merged_s = request.commit.committed_s;
        let times = commits.iter().chain(&request.merged_commits).map(|commit| commit.authored_s);
        let link = Link { number, branch, first_commit_s: times.fold(merged_s, i64::min), merged_s };
        (!history.default_branches.contains(branch)).then_some(link)
    };
    requests.iter().filter_map(link).collect()
}

fn first_parents<'a>(history: &'a History, id: &str) -> impl Iterator<Item = &'a Commit> {
    std::iter::successors(history.commits.get(id), |commit| history.commits.get(commit.parents.first()?))
}

/// Each pull request once. A later commit with its number is a copy, such as a cherry-pick.
fn requests<'a>(history: &'a History, mainline: &HashSet<&str>) -> Vec<Request<'a>> {
    let mut merges: Vec<_> =
        history.commits.values().filter_map(|commit| Some((Merge::of(&commit.message)?, commit))).collect();
    let merge_ids: HashSet<&str> = merges.iter().map(|(_, commit)| commit.id.as_str()).collect();
    // A subject may also end in the number of an issue, or of the pull request that it will be part of.
    merges.sort_by_key(|(merge, commit)| {
        (merge.number, merge.branch.is_none(), !mainline.contains(commit.id.as_str()), commit.committed_s, &commit.id)
    });
    merges.dedup_by_key(|(merge, _)| merge.number);
    let is_own = |commit: &&Commit| {
        !mainline.contains(commit.id.as_str()) && (commit.parents.len() < 2 || !merge_ids.contains(commit.id.as_str()))
    };
    let request = |(merge, commit): (Merge<'a>, &'a Commit)| {
        let merged = commit.parents.get(1).into_iter().flat_map(|head| first_parents(history, head));
        Request { merge, commit, merged_commits: merged.take_while(is_own).take(MAX_BRANCH_COMMITS).collect() }
    };
    merges.into_iter().map(request).collect()
}

/// Without a remote, the repository is taken to belong to whoever has over half of the merged branches.
fn usual_owner<'a>(requests: &[Request<'a>]) -> Option<&'a str> {
    let mut owners: Vec<_> = requests.iter().filter_map(|request| request.merge.owner).collect();
    owners.sort_unstable();
    owners.chunk_by(|one, other| one == other).find(|same| same.len() * 2 > owners.len()).map(|same| same[0])
}

impl<'a> Evidence<'a> {
    fn of(history: &'a History, requests: &[Request<'a>], mainline: &HashSet<&str>) -> Self {
        let mut evidence = Self { history, made_here: Index::new(), tips: Index::new(), uses: HashMap::new() };
        let is_side_branch = |branch: &String| !history.default_branches.contains(branch);
        for (branch, commit) in history.made_here.iter().filter(|(branch, _)| is_side_branch(branch)) {
            evidence.made_here.entry(commit.subject()).or_default().push((branch, commit));
        }
        for (branch, id) in history.tips.iter().filter(|(_, id)| !mainline.contains(id.as_str())) {
            let Some(commit) = history.commits.get(id) else { continue };
            for mark in [id, &commit.tree, commit.subject()] {
                evidence.tips.entry(mark).or_default().push((branch, commit));
            }
        }
        for subject in requests.iter().flat_map(Request::subjects) {
            *evidence.uses.entry(subject).or_default() += 1;
        }
        evidence
    }

    /// The one branch that a pull request came from, and the commits that show it.
    fn branch_of(&self, request: &Request<'a>) -> Option<(&'a str, Vec<&'a Commit>)> {
        let squash = request.commit;
        let earlier = |index: &Index<'a>, mark: &str| {
            let mut found = index.get(mark).cloned().unwrap_or_default();
            found.retain(|(_, commit)| commit.authored_s <= squash.committed_s && commit.id != squash.id);
            found
        };
        let by_subject = |index: &Index<'a>| -> Vec<_> {
            let is_telling = |(_, commit): &(_, &Commit)| {
                commit.subject().split_whitespace().count() >= TELLING_WORDS
                    || [&squash].into_iter().chain(&request.merged_commits).any(|other| commit.has_author_of(other))
            };
            let unique = request.subjects().into_iter().filter(|subject| self.uses.get(subject) == Some(&1));
            unique.flat_map(|subject| earlier(index, subject)).filter(is_telling).collect()
        };
        let head = squash.parents.get(1).or(self.history.request_heads.get(&request.merge.number));
        let by_content = || head.into_iter().chain([&squash.tree]).flat_map(|mark| earlier(&self.tips, mark)).collect();

        // The surest kind of evidence that there is any of decides.
        let kinds: [&dyn Fn() -> Vec<_>; 3] =
            [&|| by_subject(&self.made_here), &by_content, &|| by_subject(&self.tips)];
        let mut branches: BTreeMap<&str, Vec<&Commit>> = BTreeMap::new();
        for (branch, commit) in kinds.iter().map(|kind| kind()).find(|found| !found.is_empty())? {
            branches.entry(branch).or_default().push(commit);
        }
        branches.pop_first().filter(|_| branches.is_empty())
    }
}
