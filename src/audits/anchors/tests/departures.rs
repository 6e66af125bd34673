//! What is said of a thing that went: whether it is gone for good, in which commit, and where to.

use super::*;

fn reasons(repository: &Repository, note: &str) -> Vec<String> {
    let without_commit = |reason: &str| {
        let (what, rest) = reason.split_once(" in ").unwrap_or((reason, ""));
        format!("{what}{}", rest.find(';').map_or("", |at| &rest[at..]))
    };
    repository.anchors(note).iter().map(|anchor| without_commit(&anchor.outcome.reason)).collect()
}

fn long_text(word: &str) -> String {
    (0..12).map(|line| format!("{word} is on line {line}\n")).collect()
}

#[test]
fn a_stage_that_its_last_document_has_left_is_only_empty() {
    let before = [("forum/open/a.md", "a"), ("old/open/b.md", "b"), ("forum/guides/c.md", "c"), ("queue/run.go", "d")];
    Repository::new(&before, &[("forum/closed/a.md", "a")])
        .expect(&[("`forum/open/`", &[Unverified]), ("`old/open/` `forum/guides/` `queue/`", &[Stale; 3])]);
}

#[test]
fn a_file_that_a_command_makes_or_the_code_waits_for_is_not_gone() {
    let before = [(".app/resume-now", ""), (".app/pause-now", ""), (".app/stop.txt", "")];
    Repository::new(&before, &[(".app/run.ts", "wait(join(root, 'resume-now'))")]).expect(&[
        ("`.app/resume-now` `.app/pause-now`", &[Unverified, Stale]),
        ("Run `touch .app/stop.txt`.", &[Skipped]),
        ("Run `cat .app/stop.txt`.", &[Stale]),
    ]);
}

#[test]
fn a_pattern_is_explained_by_its_folder_or_by_its_last_match() {
    let before = [("lib/jobs/a.py", "a"), ("lib/jobs/b.py", "b"), ("web/a.js", "c"), ("k8s/preview-12/app.yml", "d")];
    let after = [("core/jobs/a.py", "a"), ("core/jobs/b.py", "b"), ("web/b.css", "e"), ("k8s/base.yml", "f")];
    let repository = Repository::new(&before, &after);
    assert_eq!(
        reasons(&repository, "`lib/jobs/*.py` `web/*.js`"),
        ["lib/jobs was moved; it is now core/jobs/", "its last match, web/a.js, was removed"]
    );
    repository.expect(&[("`k8s/preview-*/app.yml`", &[Unverified])]);
}

#[test]
fn a_file_that_moved_under_a_longer_name_is_found_among_many_new_ones() {
    let (rules, other) = (long_text("labels"), long_text("other"));
    let others: Vec<String> = (0..10).map(|at| format!("skills/a{at}/SKILL.md")).collect();
    let mut after: Vec<_> = others.iter().map(|path| (path.as_str(), other.as_str())).collect();
    let skill = format!("---\nname: label-rules\n---\n{rules}");
    after.push(("skills/label-rules/SKILL.md", &skill));
    let repository = Repository::new(&[("rules/label_rules.md", &rules)], &after);
    assert_eq!(reasons(&repository, "`rules/label_rules.md`"), ["moved; it is now skills/label-rules/SKILL.md"]);
}

#[test]
fn a_name_is_cited_with_the_file_and_the_commit_that_ended_its_definition() {
    let (code, backup) = (("app/jobs.py", "def run_all(): 1"), ("app_backup/jobs.py", "def run_all(): 1"));
    let repository = Repository::new(&[code, backup], &[backup]);
    let id = Git::new(&repository.root, None).output(&["rev-parse", "HEAD"], b"").unwrap();
    repository.git(&["rm", "-rq", "app_backup"]);
    repository.commit();
    let anchors = repository.anchors("`run_all` `jobs.py`");
    let id = String::from_utf8_lossy(&id[..10]);
    for (anchor, told) in anchors.iter().zip(["removed from app/jobs.py", "app/jobs.py was removed"]) {
        assert!(anchor.outcome.reason.starts_with(&format!("{told} in {id}")), "{}", anchor.outcome.reason);
    }
    assert_eq!(anchors.len(), 2);
}

#[test]
fn a_script_is_no_part_of_one_with_a_longer_name() {
    assert_eq!(successor::count(br#"{"e2e:test:all": 1, "test:all:ci": 2, "test:all": 3}"#, "test:all"), 1);
}

#[test]
fn a_vendors_key_is_read_without_being_named() {
    let before = [("a.ts", "process.env.OPENAI_API_KEY\nprocess.env.SHOP_API_KEY\nprocess.env.OPENAI_RETRIES")];
    Repository::new(&before, &[])
        .expect(&[("`OPENAI_API_KEY` `SHOP_API_KEY` `OPENAI_RETRIES`", &[Unverified, Stale, Stale])]);
    let workflow = (".github/workflows/a.yml", "env:\n  OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}");
    Repository::new(&[workflow], &[]).expect(&[("`OPENAI_API_KEY`", &[Stale])]);
}

#[test]
fn a_label_a_ban_or_a_renamed_folder_may_say_that_it_is_gone() {
    let mut repository = Repository::new(&[("shop-ui/jobs.py", "def run_all(): 1")], &[]);
    repository.expect(&[
        ("**Files deleted via git rm (by hand):**\n- `jobs.py`", &[Skipped]),
        ("Fields removed from:\n- `jobs.py`", &[Stale]),
        ("## How deleted items work\n- `jobs.py`", &[Stale]),
        ("`jobs.py` is ABSENT (verified).", &[Skipped]),
        ("The `run_all` job must not return.", &[Skipped]),
        ("`run_all` must not return null.", &[Stale]),
        ("The shop-ui crate was renamed.\n\nSee `shop-ui/jobs.py`.", &[Skipped]),
    ]);
    repository.genre = Genre::Instructions;
    let drawing = "```\nshop-ui/\n├── jobs.py\n```";
    repository.expect(&[
        ("These jobs are **legacy**:\n- `run_all`", &[Skipped]),
        (&format!("## Layout\n{drawing}"), &[Stale; 2]),
        (&format!("## Target structure\n### Jobs\n{drawing}"), &[Skipped; 2]),
    ]);
}

#[test]
fn a_plan_lists_what_is_to_be_made_and_what_is_to_go() {
    let repository = Repository { genre: Genre::Instructions, ..Repository::new(&[("shop/jobs.py", "1")], &[]) };
    let titled = |title| repository.anchors(&format!("# Plan\n## {title}\n- `shop/jobs.py`"))[0].outcome.verdict;
    assert_eq!(["New Files", "New (Create)", "Files to create", "Leftover files to delete"].map(titled), [Skipped; 4]);
    assert_eq!(["New jobs go here", "Modified files", "How to delete"].map(titled), [Stale; 3]);
    repository.expect(&[("```\nshop/\n├── jobs.py  # NEW: the queue\n```", &[Stale, Skipped])]);
}

#[test]
fn a_file_may_live_on_in_the_submodule_that_took_its_place() {
    let repository = Repository::new(&[], &[("app/src/store.ts", "1")]);
    repository.git(&["rm", "-rq", "app"]);
    repository.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},packages/app", "1".repeat(40))]);
    repository.commit();
    repository.expect(&[("`store.ts` `src/store.ts` `app/src/store.ts`", &[Unverified, Unverified, Stale])]);
}

#[test]
fn the_last_file_of_a_large_folder_does_not_show_where_the_folder_went() {
    let guides: Vec<String> = (0..30).map(|at| format!("docs/ai/guide-{at}.md")).collect();
    let last = ("docs/ai/catalog.json", "the catalog");
    let before: Vec<_> = guides.iter().map(|path| (path.as_str(), "a guide")).chain([last]).collect();
    let repository = Repository::new(&before, &[last]);
    repository.git(&["mv", "docs/ai", "tools"]);
    repository.commit();
    assert_eq!(reasons(&repository, "`docs/ai/`"), ["removed"]);
}
