//! Which work belongs to which pull request, by git's history and by the logs.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::lines::claude::Transcript;
use super::lines::{Edit, at};
use super::{rows, shop};
use crate::scratch::{Scratch, assert_has, on_path};

const HOUR: i64 = 3600;
const LINKS: &str = "select number, branch, origin from pull_requests order by all";
const SESSIONS: &str = "select session_id, pull_requests from sessions order by all";

/// A project that is a real repository. Times are in hours.
struct Shop(Scratch);

impl Shop {
    fn new() -> Self {
        let shop = Self(Scratch::new());
        shop.git(-2000, &["init", "--initial-branch=main"]);
        shop.git(-2000, &["remote", "add", "origin", "git@github.com:Tide/shop.git"]);
        shop.commit(-2000, "Start");
        shop
    }

    fn git(&self, hour: i64, args: &[&str]) {
        let mut git = Command::new(on_path("git"));
        git.env_clear().env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.0.project);
        git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, at(hour * HOUR))));
        let ran = git.args(["-c", "user.name=Ann", "-c", "user.email=ann@tide.example"]).args(args).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    }

    fn commit(&self, hour: i64, subject: &str) {
        self.0.write(format!("file{hour}"), subject);
        self.git(hour, &["add", "."]);
        self.git(hour, &["commit", "-m", subject]);
    }

    /// Makes a branch with a commit for each subject, and goes back to the main branch.
    fn branch(&self, hour: i64, branch: &str, subjects: &[&str]) {
        self.git(hour, &["checkout", "-b", branch]);
        (hour..).zip(subjects).for_each(|(hour, subject)| self.commit(hour, subject));
        self.git(hour + subjects.len() as i64, &["checkout", "main"]);
    }

    /// Makes a branch, and an hour later merges and deletes it.
    fn merge(&self, hour: i64, branch: &str, number: u32, owner: &str) {
        self.branch(hour, branch, &[&format!("Work at {hour}")]);
        let subject = format!("Merge pull request #{number} from {owner}/{branch}");
        self.git(hour + 1, &["merge", "--no-ff", "-m", &subject, branch]);
        self.git(hour + 1, &["branch", "-D", branch]);
    }

    fn squash(&self, hour: i64, branch: &str, message: &str) {
        self.git(hour, &["merge", "--squash", branch]);
        self.git(hour, &["commit", "-m", message]);
    }

    /// A session of one call, which may then name a pull request.
    fn work(&self, session: &str, hour: i64, branch: &str, number: Option<u32>) {
        let mut lead = Transcript::lead(session, shop(&self.0), hour * HOUR);
        lead.envelope = lead.envelope.clone().with(json!({"gitBranch": branch}));
        lead.says("PRIVATE").answers(session, 100_000);
        if let Some(number) = number {
            lead.push(json!({"type": "pr-link", "prNumber": number}));
        }
        lead.save(&self.0);
    }

    fn drop_reflogs(&self) {
        fs::remove_dir_all(self.0.path(".git/logs")).unwrap();
    }
}

#[test]
fn work_belongs_to_the_next_merge_of_its_branch() {
    let shop = Shop::new();
    shop.merge(2, "fix", 1, "tide");
    shop.merge(6, "fix", 2, "tide");
    shop.merge(10, "never-logged", 3, "tide");
    for (session, hour) in [("a-abandoned", -1000), ("b-first", 1), ("c-second", 5), ("d-later", 20)] {
        shop.work(session, hour, "fix", None);
    }
    assert_eq!(rows(&shop.0, LINKS), ["1 fix git", "2 fix git"]);
    assert_eq!(rows(&shop.0, SESSIONS), ["a-abandoned -", "b-first [1]", "c-second [2]", "d-later -"]);
    let costs = shop.0.ok(&["sql", "--saved", "pull-request-cost", "--format", "csv", "--since", "2026-01-01"]);
    assert_eq!(costs.lines().skip(1).collect::<Vec<_>>(), ["[1],fix,shop,1,,1.5", "[2],fix,shop,1,,1.5"]);
}

#[test]
fn a_forks_branch_and_the_default_branch_are_not_ours() {
    let shop = Shop::new();
    shop.merge(2, "typo", 1, "stranger");
    shop.merge(4, "trunk", 2, "tide");
    shop.drop_reflogs();
    shop.git(6, &["update-ref", "refs/remotes/origin/trunk", "main"]);
    shop.git(6, &["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk"]);
    // This fork's commits were made here.
    shop.merge(8, "cart", 3, "ann");
    for branch in ["typo", "trunk", "cart"] {
        shop.work(branch, 1, branch, None);
    }
    assert_eq!(rows(&shop.0, LINKS), ["3 cart git"]);
}

#[test]
fn a_squash_is_matched_by_the_last_commit_of_a_branch_or_by_the_reflog() {
    let shop = Shop::new();
    shop.branch(2, "same-tree", &["One", "Two"]);
    shop.squash(4, "same-tree", "A new title (#1)");
    shop.branch(5, "same-subject", &["Round down"]);
    shop.branch(6, "unmerged", &["Tidy"]);
    shop.branch(7, "twice", &["Update the docs"]);
    shop.commit(8, "Update the docs (#8)");
    shop.squash(9, "same-subject", "Round down (#2)");
    shop.squash(10, "twice", "Update the docs (#9)");
    shop.git(11, &["commit", "--allow-empty", "--author=Bob <bob@tide.example>", "-m", "Tidy (#7)"]);
    shop.drop_reflogs();
    shop.branch(12, "deleted", &["Add a test", "Mend the sum"]);
    shop.squash(15, "deleted", "Fix the cart (#3)\n\n* Add a test\n\n* Mend the sum");
    shop.git(15, &["branch", "-D", "deleted"]);
    for branch in ["same-tree", "same-subject", "unmerged", "twice", "deleted"] {
        shop.work(branch, 1, branch, None);
    }
    assert_eq!(rows(&shop.0, LINKS), ["1 same-tree git", "2 same-subject git", "3 deleted git"]);
}

#[test]
fn the_logs_add_what_git_does_not_know() {
    let shop = Shop::new();
    shop.merge(2, "fix", 1, "tide");
    shop.work("a-elsewhere", 1, "fix", Some(900));
    shop.work("b-reused", 5, "fix", Some(2));
    shop.work("c-follows", 6, "fix", None);
    shop.work("d-looks", 6, "other", Some(1));
    shop.work("e-on-main", 7, "main", Some(3));
    shop.work("f-on-main", 8, "main", None);
    assert_eq!(rows(&shop.0, LINKS), ["1 fix git", "2 fix log", "3 - log"]);
    assert_eq!(
        rows(&shop.0, "select session_id, pull_requests from raw.with_pull_requests('usage') order by all"),
        ["a-elsewhere [1]", "b-reused [2]", "c-follows [2]", "d-looks -", "e-on-main [3]", "f-on-main -"]
    );
}

#[test]
fn cost_by_pr_counts_all_work_once_and_keeps_repositories_apart() {
    let shop = Shop::new();
    shop.merge(2, "fix", 1, "tide");
    shop.work("a", 1, "fix", None);
    shop.work("b", 2, "fix", None);
    shop.work("c", 3, "main", None);
    shop.work("d", 5, "cart", Some(2));
    shop.work("e", 6, "cart", Some(3));
    let costs = |more: &[&str]| {
        let json: Value =
            serde_json::from_str(&shop.0.ok(&[&["cost", "--by", "pr", "--json"], more].concat())).unwrap();
        let line = |row: &Value| format!("{} {}", row["key"].as_str().unwrap(), row["tokens"]["input"]);
        let mut lines: Vec<_> = json["rows"].as_array().unwrap().iter().map(line).collect();
        lines.sort();
        lines
    };
    assert_eq!(costs(&[]), ["#1 20", "#2, #3 20", "(none) 10"]);
    assert_eq!(costs(&["--source", "claude"]), costs(&[]));

    let mut other = Transcript::lead("f", "/code/till", 0);
    other.says("PRIVATE").answers("f", 1).push(json!({"type": "pr-link", "prNumber": 1})).save(&shop.0);
    assert_eq!(costs(&[]), ["(none) 10", "shop#1 20", "shop#2, #3 20", "till#1 10"]);
}

#[test]
fn git_is_started_only_when_a_ref_or_a_logged_branch_is_new() {
    let shop = Shop::new();
    shop.merge(2, "fix", 1, "tide");
    shop.work("a", 1, "cart", None);
    let calls = shop.0.root.join("calls");
    fs::remove_file(shop.0.root.join("bin/git")).unwrap();
    shop.0.stand_in("git", &format!("echo >> '{}'; exec '{}' \"$@\"", calls.display(), on_path("git").display()));
    let starts_git = || {
        shop.0.ok(&["ingest"]);
        fs::remove_file(&calls).is_ok()
    };
    assert!(starts_git());
    assert!(!starts_git());
    shop.work("b", 3, "cart", None);
    assert!(!starts_git());
    shop.work("c", 1, "fix", None);
    assert!(starts_git());
    shop.merge(4, "cart", 2, "tide");
    assert!(starts_git());
    assert_eq!(rows(&shop.0, LINKS), ["1 fix git", "2 cart git"]);
}

#[test]
fn a_repository_cannot_have_a_program_run() {
    let shop = Shop::new();
    let signed = "tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904\nauthor A <a@b> 1797328900 +0000\n\
        committer A <a@b> 1797328900 +0000\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\nSigned\n";
    let import = shop.0.write(shop.0.root.join("commit"), signed);
    let mut hash = Command::new(on_path("git"));
    let id = hash.env_clear().current_dir(&shop.0.project).args(["hash-object", "-tcommit", "-w"]).arg(import).output();
    shop.git(1, &["branch", "signed", String::from_utf8(id.unwrap().stdout).unwrap().trim()]);
    shop.merge(2, "fix", 1, "tide");
    let ran = shop.0.root.join("ran");
    let program = shop.0.stand_in("checker", &format!("echo > '{}'", ran.display()));
    shop.0.append(".git/config", format!("[log]\nshowSignature = true\n[gpg]\nprogram = {}\n", program.display()));
    shop.work("a", 1, "fix", None);
    assert_eq!(rows(&shop.0, LINKS), ["1 fix git"]);
    assert!(!ran.exists());
}

#[test]
fn a_link_outlasts_its_checkout_and_reaches_the_team() {
    let shop = Shop::new();
    shop.merge(2, "fix", 1, "tide");
    shop.work("a", 1, "fix", None);
    shop.0.ok(&["ingest"]);
    fs::remove_dir_all(shop.0.path(".git")).unwrap();
    shop.work("b", 2, "fix", None);
    assert_eq!(rows(&shop.0, SESSIONS), ["a [1]", "b [1]"]);

    let team = shop.0.root.join("team");
    shop.0.ok(&["share", team.to_str().unwrap(), "--as", "ann", "--all-projects"]);
    let read = Scratch::new().ok(&["sql", "--format", "csv", "--team", team.to_str().unwrap(), LINKS]);
    assert_has(read, "1,fix,git");
}

#[test]
fn a_forgotten_link_is_not_learnt_again() {
    let shop = Shop::new();
    shop.merge(2, "private", 1, "tide");
    shop.work("a", 1, "private", None);
    assert_eq!(rows(&shop.0, LINKS), ["1 private git"]);
    shop.0.ok(&["forget", "--match", "private", "--yes"]);
    assert_eq!(rows(&shop.0, "from raw.merged_branches"), [""; 0]);
    shop.work("b", 2, "private", None);
    assert_eq!(rows(&shop.0, LINKS), [""; 0]);
}
