//! What the past of a text, and the company that an anchor keeps, say about whether it means the thing that went.

use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

/// One commit for each state, on the given day of the history.
fn repository(genre: Genre, states: &[(u32, Files)]) -> Repository {
    let repository = Repository { genre, ..Repository::empty() };
    let mut stream = String::new();
    for (day, files) in states {
        let at = 1_700_000_000 + 86_400 * day;
        stream += &format!("commit refs/heads/past\ncommitter t <t@example.com> {at} +0000\ndata 0\ndeleteall\n");
        for (path, text) in *files {
            stream += &format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len());
        }
    }
    Git::new(&repository.root, None).output(&["fast-import", "--quiet"], stream.as_bytes()).unwrap();
    repository.git(&["checkout", "-q", "past"]);
    repository
}

fn verdicts(genre: Genre, states: &[(u32, Files)], text: &str) -> Vec<Verdict> {
    repository(genre, states).anchors(text).iter().map(|anchor| anchor.outcome.verdict).collect()
}

const CODE: (&str, &str) = ("src/jobs/run.go", "func runAll() {}");
const INDEX: (&str, &str) = ("memory/MEMORY.md", "# Index");

#[test]
fn a_note_that_was_written_after_the_removal_proves_only_a_whole_path() {
    let text = "Start with `runAll`, in `jobs/run.go`, which is `src/jobs/run.go`.";
    let note = ("memory/note.md", text);
    let written_on = |day| verdicts(Genre::Memory, &[(0, &[CODE, INDEX]), (1, &[INDEX]), (day, &[INDEX, note])], text);
    assert_eq!(written_on(2), [Unverified, Stale, Stale]);
    assert_eq!(written_on(30), [Unverified, Unverified, Stale]);
    assert_eq!(verdicts(Genre::Memory, &[(0, &[CODE, INDEX, note]), (30, &[INDEX, note])], text), [Stale; 3]);
}

#[test]
fn a_memory_folder_may_be_committed_months_after_it_was_written_but_not_years() {
    let text = "Start with `runAll`.";
    let added_on = |day| verdicts(Genre::Memory, &[(0, &[CODE]), (1, &[]), (day, &[("memory/note.md", text)])], text);
    assert_eq!([added_on(60), added_on(400)], [[Stale], [Unverified]]);
}

#[test]
fn a_note_that_came_after_the_rest_of_its_folder_has_a_date() {
    let text = "Start with `runAll`.";
    let states: [(u32, Files); 4] = [(0, &[CODE]), (1, &[]), (20, &[INDEX]), (60, &[INDEX, ("memory/note.md", text)])];
    assert_eq!(verdicts(Genre::Memory, &states, text), [Unverified]);
}

#[test]
fn a_note_that_names_a_thing_again_after_its_removal_knows_of_it() {
    let (old, text) = ("Start with `runAll`.", "Start with `runAll`.\n\nNachtrag: `runAll` ist Geschichte.");
    let (earlier, later) = (("memory/note.md", old), ("memory/note.md", text));
    assert_eq!(
        verdicts(Genre::Memory, &[(0, &[CODE, earlier]), (1, &[earlier]), (2, &[later])], text),
        [Unverified; 2]
    );
}

#[test]
fn a_text_that_cites_the_removing_commit_knows_of_it() {
    let mut repository = Repository::new(&[CODE], &[]);
    let id = Git::new(&repository.root, None).output(&["log", "-1", "--format=%h"], b"").unwrap();
    let id = String::from_utf8(id).unwrap();
    let (same_line, other_line) = (format!("Jobs: `runAll` {id}"), format!("Jobs: `runAll`\n\nSee {id}"));
    repository.expect(&[(&same_line, &[Unverified]), (&other_line, &[Unverified])]);
    repository.genre = Genre::Instructions;
    repository.expect(&[(&same_line, &[Unverified]), (&other_line, &[Stale])]);
}

#[test]
fn a_file_that_every_agent_has_or_keeps_up_is_not_one_particular_file() {
    let gone = [("old/MEMORY.md", "1"), ("docs/STUDY_LOG.md", "2"), ("docs/catalog.md", "3")];
    Repository { genre: Genre::Instructions, ..Repository::new(&gone, &[]) }.expect(&[
        ("`MEMORY.md` `docs/STUDY_LOG.md`", &[Unverified; 2]),
        ("`old/MEMORY.md` `docs/catalog.md`", &[Stale; 2]),
    ]);
}

#[test]
fn removals_are_told_in_many_languages_and_plans_claim_nothing() {
    let told = [
        "## 已刪除\n- `run.go`",
        "**已刪除目錄**：`src/jobs/`",
        "Тесты жили в удалённом `run.go`.",
        "Упрощения: убраны `runAll`.",
        "`runAll` is verwijderd.",
        "`runAll` silindi.",
        "Đã xóa `runAll`.",
        "The future `runAll` writes to the queue.",
    ];
    Repository::new(&[CODE], &[]).expect(&told.map(|text| (text, &[Skipped][..])));
}

#[test]
fn a_line_keeps_its_age_when_its_file_is_split_or_its_paragraph_is_wrapped_anew() {
    let (old, text) = ("Every night the jobs start\nwith `runAll`.", "Every night the\njobs start with `runAll`.");
    let (all, rest, note) = (("memory/all.md", old), ("memory/all.md", "Moved."), ("memory/note.md", text));
    let states: [(u32, Files); 3] = [(0, &[CODE, INDEX, all]), (1, &[INDEX, all]), (30, &[INDEX, rest, note])];
    assert_eq!(verdicts(Genre::Memory, &states, text), [Stale]);
}

#[test]
fn a_text_that_is_older_than_the_history_that_was_read_had_its_first_known_state() {
    let (old, text) = (("CLAUDE.md", "Jobs start with `runAll`."), "Jobs start with `runAll`.\n\nBe kind.");
    let repository = repository(Genre::Instructions, &[(0, &[CODE, old]), (1, &[old]), (2, &[("CLAUDE.md", text)])]);
    let history = History::read(&repository.root, &repository.root, 2).unwrap();
    let pasts = history.pasts(&["CLAUDE.md"].into());
    let before = pasts["CLAUDE.md"].around(history.removal(CODE.0)).unwrap().before.unwrap();
    let mut read = String::new();
    history.each_blob(&[before], |_, source| read = files::decode(source));
    assert_eq!((read.trim_end(), pasts["CLAUDE.md"].birth()), (old.1, None));
}

#[test]
fn a_line_that_names_the_thing_in_other_words_is_a_new_line() {
    let (old, text) = (("CLAUDE.md", "Jobs start with `runAll`."), "Der Linter lehnt `runAll` ab.");
    let states: [(u32, Files); 3] = [(0, &[CODE, old]), (1, &[old]), (2, &[("CLAUDE.md", text)])];
    assert_eq!(verdicts(Genre::Instructions, &states, text), [Unverified]);
    assert_eq!(verdicts(Genre::Instructions, &states[..2], old.1), [Stale]);
}

#[test]
fn a_text_that_is_older_than_a_file_did_not_describe_it() {
    let text = "- `plans/spec.md`\n- `src/jobs/run.go`\n- `run.go`\n- `src/jobs/`";
    let (own, spec) = (("CLAUDE.md", text), ("plans/spec.md", "1"));
    let older: [(u32, Files); 3] = [(0, &[own]), (1, &[own, CODE, spec]), (2, &[own])];
    assert_eq!(verdicts(Genre::Procedure, &older, text), [Unverified, Unverified, Unverified, Stale]);
    assert_eq!(verdicts(Genre::Instructions, &older, text), [Unverified, Stale, Unverified, Stale]);
    assert_eq!(verdicts(Genre::Procedure, &older[1..], text), [Stale; 4]);
}

#[test]
fn a_skill_whose_other_paths_never_were_here_is_about_another_project() {
    Repository { genre: Genre::Procedure, ..Repository::new(&[CODE], &[]) }.expect(&[
        ("`src/jobs/run.go` `app/a.go` `app/b.go`", &[Stale, Unverified, Unverified]),
        ("`src/jobs/run.go` `app/a.go` `app/b.go` `app/c.go`", &[Unverified; 4]),
    ]);
}

#[test]
fn a_document_that_one_skill_writes_is_not_stale_in_the_next() {
    let repository = Repository::new(&[("docs/plans/spec.md", "1"), ("docs/a.md", "2")], &[("docs/a.md", "2")]);
    let root = &repository.root;
    let last_verdict = |skills: &[&str]| {
        let text = |text| Text { path: root, text, genre: Genre::Procedure, home: root, imports: &[] };
        let texts: Vec<_> = skills.iter().copied().map(text).collect();
        repository.survey(&texts, &MemoryConfig::default()).pop().unwrap().outcome.verdict
    };
    assert_eq!(last_verdict(&["Write to `docs/plans/spec.md`.", "Read `docs/plans/spec.md`."]), Skipped);
    assert_eq!(last_verdict(&["Write to `spec.md`.", "Read `docs/plans/spec.md`."]), Stale);
}

#[test]
fn a_folder_of_dated_reports_comes_back_with_the_next_one() {
    let gone = [("audits/2026-03-04-speed.md", "1"), ("guides/speed.md", "2")];
    Repository { genre: Genre::Instructions, ..Repository::new(&gone, &[]) }.expect(&[
        ("`audits/` `audits/*.md`", &[Unverified; 2]),
        ("`guides/` `audits/2026-03-04-speed.md`", &[Stale; 2]),
    ]);
}

#[test]
fn a_note_means_a_local_variable_only_if_it_names_its_file() {
    let gone = [
        ("web/basket.ts", "function a() {\n  const rowCount = 2\n  send({\n    pageSize: 1,\n  })\n}"),
        ("db/migrations/001.sql", "create table old_orders (id int);"),
    ];
    Repository::new(&gone, &[]).expect(&[
        ("`rowCount` `pageSize` `old_orders`", &[Unverified; 3]),
        ("The basket keeps a `rowCount`, and sends `pageSize`.", &[Stale, Unverified]),
    ]);
}

#[test]
fn an_older_version_may_be_another_packages() {
    let manifest = ("Cargo.toml", "[dependencies]\nron = \"0.12\"\nbevy = \"0.18\"\nbevy_sprites = \"8\"");
    let lock = ("Cargo.lock", "[[package]]\nname = \"ron\"\nversion = \"0.11.0\"");
    Repository::new(&[], &[manifest, lock])
        .expect(&[("`ron 0.11` `bevy_sprites 0.18`", &[Unverified; 2]), ("`ron 0.1` `bevy_sprites 7.1`", &[Stale; 2])]);
}

#[test]
fn bans_and_a_notes_examples_are_no_claims() {
    Repository { genre: Genre::Instructions, ..Repository::new(&[CODE], &[]) }.expect(&[
        ("The linter forbids `src/jobs/`.", &[Skipped]),
        ("## NEVER:\n- Mix `src/jobs/` with the rest.", &[Skipped]),
        ("Do not reintroduce globals, a queue or `runAll`.", &[Skipped]),
        ("## Пример 3\n- `runAll`", &[Skipped]),
        ("`process.env.CLAUDE_CODE_SESSION_ID`", &[Skipped]),
    ]);
    Repository::new(&[CODE], &[]).expect(&[
        ("Leave others' work (e.g. a new `runAll`) alone, and see `run.go`.", &[Skipped, Stale]),
        ("It lacks the check that the pre-migration `runAll` had.", &[Skipped]),
    ]);
}

#[test]
fn a_file_goes_with_a_folder_that_its_note_calls_deleted() {
    Repository::new(&[CODE], &[]).expect(&[
        ("See `src/jobs/run.go`.\n\nLater `src/jobs/` was deleted.", &[Skipped; 2]),
        ("See `src/jobs/run.go`.\n\nLater `src/mail/` was deleted.", &[Stale, Skipped]),
        ("`runAll`/`runOne` → `start(all)`", &[Skipped, Skipped, Unverified]),
    ]);
}

#[test]
fn the_names_that_any_project_has_mean_no_old_file_of_this_one() {
    let gone = [("web/next.config.js", "1"), ("a.moved.md", "2"), ("a.ts", "const AGENT = 1\nconst MAX_AGENTS = 2")];
    let mut repository = Repository::new(&gone, &[]);
    repository.expect(&[("`*.moved.md` `AGENT=1` `MAX_AGENTS=2`", &[Skipped, Unverified, Stale])]);
    repository.genre = Genre::Procedure;
    repository.expect(&[("`next.config.js` `web/next.config.js`", &[Skipped, Stale])]);
    repository.genre = Genre::Instructions;
    repository
        .expect(&[("Past mistakes: editing `web/next.config.js`.", &[Skipped]), ("## 禁止事项\n- `a.ts`", &[Skipped])]);
}

#[test]
fn nested_instructions_mean_the_file_in_their_own_folder() {
    let repository = Repository::new(&[("lib/a.go", "1"), ("shop/lib/a.go", "2")], &[]);
    let home = &repository.root.join("shop");
    let text =
        Text { path: &home.join("AGENTS.md"), text: "`lib/a.go`", genre: Genre::Instructions, home, imports: &[] };
    assert_eq!(repository.survey(&[text], &MemoryConfig::default())[0].outcome.held(), Some("shop/lib/a.go"));
}

#[test]
fn a_numbered_review_or_sprint_is_a_log() {
    let repository = Repository::new(&[CODE], &[]);
    let is_log = |heading: &str| repository.anchors(&format!("# {heading}\n\nSee `runAll`."))[0].is_in_log;
    assert!(["Sprint 25 findings", "Review #3", "SPEC-040 review"].into_iter().all(is_log));
    assert!(!["Review checklist", "Background 2"].into_iter().any(is_log));
}

#[test]
fn a_pattern_that_was_written_after_its_last_match_went_describes_nothing() {
    let text = "- `src/jobs/*.go`";
    let note = ("memory/note.md", text);
    assert_eq!(
        verdicts(Genre::Memory, &[(0, &[CODE, INDEX]), (1, &[INDEX]), (30, &[INDEX, note])], text),
        [Unverified]
    );
    assert_eq!(verdicts(Genre::Memory, &[(0, &[CODE, INDEX, note]), (30, &[INDEX, note])], text), [Stale]);
}
