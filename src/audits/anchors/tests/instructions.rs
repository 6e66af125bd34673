//! The traps that instruction files add to those of memory.

use super::*;

fn repository(genre: Genre) -> Repository {
    let kept = [("cmd/shop/main.go", "package main"), (".gitignore", "/shop\n*.db"), ("src/app.ts", "")];
    let gone = [
        ("cmd/shop/cli/root.go", "func runAll() {}"),
        ("web/vendor/plot.js", "1"),
        ("src/jobs/mail.ts", "2"),
        ("a.spec.ts", "3"),
        ("out/report.md", "4"),
        ("GEMINI.md", "7"),
        ("data/shop.db", "5"),
        ("bin/seed.sh", "6"),
        ("src/api.ts", "send({\n  pageSize: 1,\n}, 'isDone')"),
        ("ios/Home.swift", "    NavigationView {\n    GridRow(a) {"),
        (".claude/skills/a/run.ts", "function addSubIssue() {}"),
        ("package.json", r#"{"scripts": {"seed": "x"}}"#),
    ];
    Repository { genre, ..Repository::new(&[&kept[..], &gone].concat(), &kept) }
}

#[test]
fn examples_outputs_and_the_past_are_no_claims() {
    repository(Genre::Instructions).expect(&[
        ("Jobs are in `src/jobs/`. Call `runAll`.", &[Stale, Stale]),
        ("Write new jobs in `src/jobs/`.", &[Stale]),
        ("Keep names short (e.g. `runAll`), and see `src/jobs/`.", &[Skipped, Stale]),
        ("Functions are in `camelCase`: `runAll`.", &[Skipped, Skipped]),
        ("Each feature has its `jobs/`, as the top has `bin/`.", &[Unverified, Stale]),
        ("See [the app](app.ts).", &[Live]),
        ("`pageSize` `isDone` `NavigationView` `GridRow` `addSubIssue`", &[Unverified; 5]),
        ("❌ `runAll`", &[Skipped]),
        ("Use real paths. `src/jobs/mail.ts`, not \"somewhere in jobs\".", &[Skipped]),
        ("Call `runAll`, not \"run\".", &[Stale]),
        ("예: `runAll`", &[Skipped]),
        ("合并任务（如 `runAll`）。", &[Skipped]),
        ("先构建，如果失败就调用 `runAll`。", &[Stale]),
        ("旧命令名 `src/jobs/`/`runAll`", &[Skipped, Skipped]),
        ("处理早期 `runAll` 产出的字段。", &[Skipped]),
        ("| 旧文件（退役） | 新文件 |\n|-|-|\n| `mail.ts` | `seed.sh` |", &[Skipped, Stale]),
        ("| Antes | Depois |\n|-|-|\n| `mail.ts` | `seed.sh` |", &[Skipped, Stale]),
        ("| 原因 | 文件 |\n|-|-|\n| `mail.ts` | `seed.sh` |", &[Stale, Stale]),
        ("Check whether the repo already has `src/jobs/`.", &[Skipped]),
        ("Example questions:\n    I read src/jobs/mail.ts to learn the pattern.", &[Skipped]),
        ("The table named non-existent `src/jobs/mail.ts`.", &[Skipped]),
        ("Never import anything from `src/jobs/mail.ts`.", &[Skipped]),
        ("禁止使用 `runAll`，任务在 `src/jobs/`。", &[Skipped, Stale]),
        ("The repo does **not** currently have a live `src/jobs/` tree.", &[Skipped]),
        ("You do not have to touch `src/jobs/`.", &[Stale]),
        ("Usa nombres cortos (ej: `runAll`).", &[Skipped]),
        ("# GEMINI.md", &[Skipped]),
        ("Find the commit or tag that still has `src/jobs/`.", &[Skipped]),
        ("Save the result to `out/report.md`.", &[Skipped]),
        ("If `src/jobs/mail.ts` exists, read it.", &[Skipped]),
        ("Databases are in `data/`; tests match `**/*.spec.ts`.", &[Skipped, Skipped]),
        ("- 2026-03-01: added `runAll`", &[Skipped]),
        ("## ✅ Previous achievements (v2)\nThe work was based on `out/report.md`.", &[Skipped]),
        ("## 歴史的経緯\n- 最初は `bin/seed.sh` を使った", &[Skipped]),
        ("## History\n- We began with `runAll`.", &[Skipped]),
        ("## Rejected alternatives\n- One big `runAll`.", &[Skipped]),
        ("## Order history\nCall `runAll`.\n## 注文履歴\n`bin/seed.sh`", &[Stale, Stale]),
        ("## Reading past sessions\nCall `runAll`.", &[Stale]),
    ]);
}

#[test]
fn drawings_commands_vendored_files_and_ignored_namesakes_are_checked() {
    repository(Genre::Instructions).expect(&[
        ("`web/vendor/plot.js` `plot.js` `shop/cli`", &[Stale, Unverified, Stale]),
        (
            "```\nmy-shop/\n├── src/\n│   ├── app.ts  # entry\n│   └── jobs/\n└── out/  # generated\n```",
            &[Live, Live, Stale, Skipped],
        ),
        ("```\nsrc/\n  app.ts\n  jobs/\n    mail.ts\n```", &[Live, Live, Stale, Stale]),
        ("```bash\n# Seed\nnpm run seed\nbash bin/seed.sh > out/report.md\n```", &[Stale, Stale]),
        ("```sh\n# Run a single test file\nvitest a.spec.ts\n```", &[Skipped]),
        ("```sh\nbash bin/seed.sh # Seed a single shop\n```", &[Stale]),
        ("```\nsrc/\n  app.ts\n  jobs/  # mail (if needed)\n```", &[Live, Live, Skipped]),
        ("An example layout:\n```\nsrc/\n  app.ts\n  jobs/\n```", &[Live, Live, Skipped]),
        ("```ts\nimport 'src/jobs/mail.ts'\n```", &[]),
    ]);
}

#[test]
fn an_agent_or_a_skill_is_held_only_to_its_paths() {
    repository(Genre::Procedure).expect(&[
        ("Call `runAll` in `src/jobs/mail.ts`, then `npm run seed`.", &[Stale]),
        ("A report exists in `out/`, but no plan.", &[Skipped]),
        ("Tick the boxes in `report.md`.", &[Unverified]),
        ("Read `out/report.md`, `mail.ts` and `GEMINI.md`.", &[Stale; 3]),
        ("Move the draft to `out/`.", &[Skipped]),
    ]);
}

#[test]
fn a_local_a_tests_variable_and_an_ignored_files_name_prove_nothing() {
    let kept = [(".gitignore", "/Makefile"), ("web/justfile", "")];
    let gone = [
        ("src/open.rs", "fn open_all() {\n    let read_only = true;\n    var(\"SHOP_HOME\");\n}"),
        ("web/cart.ts", "const topLimit = 1\nfunction a() {\n  const rowCount = 2\n  const onPay = () => 3\n}"),
        ("tests/run.rs", "const SEED_ROWS: u8 = 1;\nfn a() { command.env(\"GIT_PAGER\", \"\"); }"),
        ("Makefile", "check:\n\ttrue"),
        ("web/justfile", "serve:\n\ttrue"),
    ];
    Repository { genre: Genre::Instructions, ..Repository::new(&gone, &kept) }.expect(&[
        ("`read_only` `rowCount` `GIT_PAGER` `make check`", &[Unverified; 4]),
        ("`open_all` `SHOP_HOME` `topLimit` `onPay` `SEED_ROWS` `just serve`", &[Stale; 6]),
    ]);
}

#[test]
fn a_line_that_the_removing_commit_rewrote_is_written_in_hindsight() {
    let old = "Hooks are in `app/hooks.json`.\n\nRun `bin/seed.sh`.\n\nSee [this](a.md).";
    let new = "A second file, `app/hooks.json`, breaks discovery.\n\nRun `bin/seed.sh`.\n\nRead [this](a.md).";
    let before = [("CLAUDE.md", old), ("app/hooks.json", "1"), ("bin/seed.sh", "2"), ("a.md", "3")];
    let verdicts = |before: &[(&str, &str)]| {
        let repository = Repository { genre: Genre::Instructions, ..Repository::new(before, &[("CLAUDE.md", new)]) };
        repository.anchors(new).iter().map(|anchor| anchor.outcome.verdict).collect::<Vec<_>>()
    };
    assert_eq!(verdicts(&before), [Unverified, Stale, Stale]);
    let first_mention = [("CLAUDE.md", "Be kind."), before[1], before[2], before[3]];
    assert_eq!(verdicts(&first_mention), [Unverified, Stale, Stale]);
    assert_eq!(verdicts(&before[1..]), [Unverified, Stale, Stale]);
}

#[test]
fn a_renamed_file_that_the_code_still_reads_is_not_stale() {
    let before = [("SHOP.md", "all about shops"), ("TILL.md", "all about tills")];
    let after = [("A.md", before[0].1), ("B.md", before[1].1), ("load.go", "read(\"SHOP.md\")")];
    Repository { genre: Genre::Instructions, ..Repository::new(&before, &after) }
        .expect(&[("The program reads `SHOP.md`. See `TILL.md`.", &[Unverified, Stale])]);
}

#[test]
fn a_made_up_name_does_not_mean_a_deleted_namesake() {
    let gone = ["lib/file.py", "ui/MyComponent.test.tsx", "lib/script2.sh", "lib/file_store.py", "example.py"];
    for genre in [Genre::Memory, Genre::Instructions, Genre::Procedure] {
        Repository { genre, ..Repository::new(&gone.map(|path| (path, path)), &[]) }.expect(&[
            ("`file.py` `MyComponent.test.tsx` `script2.sh`", &[Unverified; 3]),
            ("Name the line, as in file.py:12.", &[]),
            ("`lib/file.py` `file_store.py` `example.py`", &[Stale; 3]),
        ]);
    }
}

#[test]
fn a_quotation_is_an_example_whatever_comes_before_it() {
    repository(Genre::Procedure).expect(&[
        ("Vague: \"Oh. It broke...\"\nClear: \"The fault is in `mail.ts` today.\"", &[Skipped]),
        ("Say “It broke. The fault is in `mail.ts` today.”", &[Skipped]),
        ("Say \"It broke. Sorry\" and open `mail.ts` at \"send\".", &[Stale]),
        ("The 7\" layout is in `mail.ts`, with the 10\" one.", &[Stale]),
    ]);
}

#[test]
fn a_word_of_doubt_excuses_only_a_line_that_is_no_older_than_the_removal() {
    let doubtful = "`calc_cut()` subtracts twice. Movido depois.";
    let note = format!("# Notes\n\n{doubtful}\n\nSeeds are in `bin/seed.sh`.");
    let gone = [("a.rs", "fn calc_cut() {}"), ("bin/seed.sh", "1")];
    let verdicts = |earlier: &[(&str, &str)]| {
        let repository = Repository::new(&[&gone, earlier].concat(), &[("memory/note.md", &note)]);
        repository.anchors(&note).iter().map(|anchor| anchor.outcome.verdict).collect::<Vec<_>>()
    };
    assert_eq!(verdicts(&[]), [Unverified, Stale]);
    assert_eq!(verdicts(&[("memory/note.md", "# Notes")]), [Unverified, Stale]);
    assert_eq!(verdicts(&[("memory/note.md", doubtful)]), [Stale, Stale]);
}

#[test]
fn a_later_line_that_names_the_heir_tells_of_the_change_in_any_language() {
    let line = "`src/tabs.ts` ≡ `profiles.ts`";
    let verdict = |earlier: &str, heir_is_new: bool| {
        let heir = ("src/profiles.ts", "another text");
        let before = [("CLAUDE.md", earlier), ("src/tabs.ts", "tabs"), heir];
        let repository = Repository::new(&before[..if heir_is_new { 2 } else { 3 }], &[("CLAUDE.md", line), heir]);
        Repository { genre: Genre::Instructions, ..repository }.anchors(line)[0].outcome.verdict
    };
    assert_eq!(verdict("Be kind.", true), Unverified);
    assert_eq!(verdict("Be kind.", false), Stale);
    assert_eq!(verdict(line, true), Stale);
}

#[test]
fn prose_is_stale_only_if_it_had_the_thing_while_it_was_there() {
    let text = "Mit `bin/seed.sh` ist es seit dem Mai vorbei.\n\n- Mail: `src/jobs/mail.ts`";
    let gone = [("bin/seed.sh", "1"), ("src/jobs/mail.ts", "2")];
    let verdicts = |genre, file, earlier: (&str, &str)| {
        let repository = Repository { genre, ..Repository::new(&[gone[0], gone[1], earlier], &[(file, text)]) };
        repository.anchors(text).iter().map(|anchor| anchor.outcome.verdict).collect::<Vec<_>>()
    };
    assert_eq!(verdicts(Genre::Instructions, "CLAUDE.md", ("CLAUDE.md", "Be kind.")), [Unverified, Stale]);
    assert_eq!(verdicts(Genre::Instructions, "CLAUDE.md", ("CLAUDE.md", text)), [Stale, Stale]);
    assert_eq!(verdicts(Genre::Instructions, "CLAUDE.md", ("AGENTS.md", text)), [Stale, Stale]);
    assert_eq!(verdicts(Genre::Instructions, "CLAUDE.md", ("CLAUDE.md", "Run seed.sh.")), [Unverified, Stale]);
    assert_eq!(verdicts(Genre::Memory, "memory/note.md", ("memory/note.md", "Be kind.")), [Stale, Stale]);
}

#[test]
fn a_range_holds_for_every_version_in_it() {
    let manifest = [("package.json", r#"{"dependencies": {"cart": "^4.8.3", "till": "0.3.1"}}"#)];
    Repository { genre: Genre::Instructions, ..Repository::new(&[], &manifest) }.expect(&[
        ("`cart@^4.1.0` `cart@~4.8.0` `till@^0.3.0`", &[Live; 3]),
        ("`cart@^3.9.0` `cart@~4.7.0` `cart@4.8.0` `till@^0.2.0`", &[Stale; 4]),
        ("Bump `cart` 4.1.0 → 4.8.3.", &[Live]),
    ]);
}

#[test]
fn the_end_of_a_path_does_not_mean_just_any_old_file() {
    let kept = [("docs/a.md", "1"), ("web/docs/a.md", "2")];
    let gone = [("tmp/docs/kit.md", "3"), ("web/docs/shop.md", "4"), ("web/settings.local.json", "5")];
    Repository::new(&[&kept[..], &gone].concat(), &kept)
        .expect(&[("`docs/kit.md` `docs/shop.md` `settings.local.json`", &[Unverified, Stale, Skipped])]);

    let text = "- `shop.md`\n- `web/docs/shop.md`";
    let verdicts = |earlier| {
        let repository = Repository::new(&[gone[1], ("CLAUDE.md", earlier)], &[("CLAUDE.md", text)]);
        let anchors = Repository { genre: Genre::Instructions, ..repository }.anchors(text);
        anchors.iter().map(|anchor| anchor.outcome.verdict).collect::<Vec<_>>()
    };
    assert_eq!(verdicts("Be kind."), [Unverified, Stale]);
    assert_eq!(verdicts(text), [Stale, Stale]);
}

#[test]
fn the_working_files_of_a_set_of_commands_come_back_with_its_next_run() {
    let gone = [(".plans/now/STATE.md", "1"), ("src/docs/old.md", "2"), ("src/app.ts", "3")];
    Repository { genre: Genre::Procedure, ..Repository::new(&gone, &[]) }.expect(&[
        ("Read `.plans/now/STATE.md`.", &[Stale]),
        ("Create `.plans/GOALS.md`.\n\nRead `.plans/now/STATE.md`.", &[Skipped, Skipped]),
        ("Create `src/docs/new.md`.\n\nRead `src/docs/old.md`.", &[Skipped, Stale]),
    ]);
}

#[test]
fn a_coverage_report_defines_nothing() {
    Repository::new(&[("coverage/sorter.js", "var currentIndex;"), ("coverage/core.py", "def run_all(): 1")], &[])
        .expect(&[("`currentIndex` `run_all`", &[Unverified, Stale])]);
}

#[test]
fn a_later_note_on_a_removal_may_name_what_went() {
    let text = "Two tests mention `cmd/run.go`.";
    let verdict = |file: &str, earlier: &str| {
        let repository = Repository::new(&[("cmd/run.go", "1"), (file, earlier)], &[(file, text)]);
        repository.anchors("")[0].outcome.verdict
    };
    assert_eq!(verdict("memory/runner_removal.md", "Text."), Unverified);
    assert_eq!(verdict("memory/runner_removal.md", text), Stale);
    assert_eq!(verdict("memory/removable_drives.md", "Text."), Stale);
}

#[test]
fn a_name_inside_a_former_dependency_may_still_be_reachable() {
    let before = [("Cargo.toml", "[dependencies]\nengine_input = \"1\"\nengine = \"1\"")];
    Repository::new(&before, &[("Cargo.toml", "[dependencies]\nengine = \"1\"")])
        .expect(&[("`engine_input::backend` `engine_input`", &[Unverified, Stale])]);
}

#[test]
fn a_long_sentence_may_be_cut_anywhere_in_code_that_is_not_ascii() {
    let sentences = (0..3).map(|shift| format!("`{0}` {1} `runAll` {1} `{0}`", "○".repeat(200), "a".repeat(shift + 1)));
    let repository = repository(Genre::Instructions);
    sentences.for_each(|sentence| repository.expect(&[(&sentence, &[Stale])]));
}

#[test]
fn a_common_name_means_the_old_thing_only_if_the_instructions_had_it_then() {
    let gone = [("a.js", "function goTo() {}"), ("jobs/a.js", "1"), ("app/api/a.js", "2"), ("src/seed.js", "3")];
    let text = "`goTo()` `jobs/` `app/api/` `src/seed.js` `app/api/a.js`";
    let verdicts = |genre, earlier: (&str, &str)| {
        let before = [&gone[..], &[earlier]].concat();
        let repository = Repository { genre, ..Repository::new(&before, &[("CLAUDE.md", text)]) };
        repository.anchors(text).iter().map(|anchor| anchor.outcome.verdict).collect::<Vec<_>>()
    };
    let unrelated = ("CLAUDE.md", "Be kind.");
    assert_eq!(verdicts(Genre::Instructions, unrelated), [Unverified, Unverified, Stale, Stale, Stale]);
    assert_eq!(verdicts(Genre::Procedure, unrelated), [Unverified, Unverified, Unverified, Stale]);
    assert_eq!(verdicts(Genre::Instructions, ("CLAUDE.md", text)), [Stale; 5]);
    assert_eq!(verdicts(Genre::Instructions, ("AGENTS.md", text)), [Stale; 5]);
    assert_eq!(verdicts(Genre::Procedure, ("AGENTS.md", text)), [Stale; 4]);
}

#[test]
fn what_this_checkout_leaves_out_is_not_gone() {
    let files = [("kit/run.sh", "run_kit() { :; }"), ("web/app.js", "function startApp() {}"), ("old/a.js", "1")];
    let repository = Repository { genre: Genre::Instructions, ..Repository::new(&files, &files[1..2]) };
    repository.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},kit", "1".repeat(40))]);
    repository.commit();
    repository.git(&["sparse-checkout", "set", "--no-cone", "/kit"]);
    fs::create_dir_all(repository.root.join("kit")).unwrap();
    repository.expect(&[
        ("`kit/run.sh` `web/app.js` `web/` `old/a.js`", &[Skipped, Skipped, Skipped, Stale]),
        ("`run_kit` `startApp`", &[Unverified; 2]),
    ]);
}

#[test]
fn a_document_that_each_task_writes_anew_is_not_stale() {
    let repository = Repository::new(&[("docs/todo.md", "first"), ("docs/guide.md", "same"), ("specs/a.md", "1")], &[]);
    repository.write("specs/b.md", "2");
    repository.write("docs/todo.md", "second");
    repository.write("docs/guide.md", "same");
    repository.git(&["add", "-A"]);
    repository.commit();
    repository.git(&["rm", "-rq", "docs", "specs"]);
    repository.commit();
    repository
        .expect(&[("`docs/todo.md` `docs/guide.md` `specs/` `specs/b.md`", &[Unverified, Stale, Unverified, Stale])]);
}

#[test]
fn bans_spare_patterns_and_invented_layouts_are_no_claims() {
    let kept = [("app/a.ts", ""), ("justfile", "import 'dev.just'"), ("dev.just", "serve:\n\ttrue")];
    let workflow = "env:\n  RUST_BACKTRACE: 1\n  SHOP_TOKEN: ${{ secrets.SHOP }}";
    let gone = [
        ("app/b.js", "function payAll() {}"),
        ("old/c.js", "2"),
        ("justfile", "serve:\n\ttrue"),
        (".github/workflows/ci.yml", workflow),
    ];
    Repository { genre: Genre::Instructions, ..Repository::new(&gone, &kept) }.expect(&[
        ("Work in `app/`, NEVER in `old/`.", &[Live, Skipped]),
        ("Ne jamais créer de fichier dans `old/`.", &[Skipped]),
        ("当前没有 `old/` 目录。", &[Skipped]),
        ("- ✅ `payAll(user)`\n- ✅ `old/c.js`", &[Skipped, Stale]),
        ("For `app/**/*.ts` and `app/**/*.js`.", &[Live, Skipped]),
        ("For `app/**/*.js`.", &[Stale]),
        ("```\napp/\n  b.js\n  ports/\n  entities/\n  main.py\n```", &[Live, Skipped, Skipped, Skipped, Skipped]),
        ("`just serve` `RUST_BACKTRACE` `SHOP_TOKEN`", &[Live, Unverified, Stale]),
    ]);
}

#[test]
fn how_a_version_behaves_does_not_say_which_one_is_installed() {
    let manifest = [("package.json", r#"{"dependencies": {"hono": "1.3.1"}}"#)];
    Repository::new(&manifest, &manifest).expect(&[
        ("We run `hono` v1.3.0.", &[Live, Stale]),
        ("In `hono` v1.3.0 only responses are converted.", &[Live]),
    ]);
}

#[test]
fn a_word_of_change_that_was_added_after_the_removal_tells_of_it() {
    let old = "Sem uso: `bin/seed.sh`.\n\nMovido para cá: `bin/run.sh`.";
    let new = "Substituídos. Ver `bin/seed.sh`.\n\nMovido para cá ontem: `bin/run.sh`.";
    let before = [("CLAUDE.md", old), ("bin/seed.sh", "1"), ("bin/run.sh", "2")];
    let repository = Repository { genre: Genre::Instructions, ..Repository::new(&before, &before[..1]) };
    let verdicts: Vec<_> = repository.anchors(new).iter().map(|anchor| anchor.outcome.verdict).collect();
    assert_eq!(verdicts, [Unverified, Stale]);
}

#[test]
fn a_file_that_one_line_places_in_another_repository_is_there_for_all_lines() {
    repository(Genre::Instructions).expect(&[
        ("It mirrors `seed.sh`'s way in the sibling repo.\n\nOnly `seed.sh` writes it.", &[Skipped; 2]),
        ("Run `seed.sh`, then copy the result into the sibling repo.", &[Stale]),
        ("`seed.sh` was removed.\n\nRun `seed.sh`.", &[Skipped, Stale]),
        ("O `seed.sh` (sem uso) foi removido.", &[Skipped]),
    ]);
}

#[test]
fn words_about_a_whole_paragraph_or_list_reach_across_a_long_one() {
    let (words, anchors) = ("Plain words stand here. ".repeat(2000), "See `src/app.ts` too. ".repeat(500));
    repository(Genre::Instructions).expect(&[
        (&format!("Run `bin/seed.sh`. {words}{anchors}"), &[Stale, Live]),
        (&format!("The sibling repo has more. {words}Run `bin/seed.sh`."), &[Skipped]),
        (
            &format!("{words}These were removed:\n- `bin/seed.sh`\n- `src/api.ts`\n\nRun `a.spec.ts`."),
            &[Skipped, Skipped, Stale],
        ),
        (&format!("| Now | Old |\n|---|---|\n| {words}`src/api.ts` | `bin/seed.sh` |"), &[Stale, Skipped]),
    ]);
}

#[test]
fn records_of_work_and_the_layout_of_any_project_are_no_claims() {
    let gone = ["ui/data/a.ts", "kit/commands/a.md", "requirements.txt", "src/cli.ts"].map(|path| (path, path));
    Repository { genre: Genre::Instructions, ..Repository::new(&gone, &[]) }.expect(&[
        ("### Dec 12, 2025\n\n| Id | Title |\n|---|---|\n| 7 | Added a break to `src/cli.ts` |", &[Skipped]),
        ("- [x] Fix `src/cli.ts`\n- [ ] Test `src/cli.ts`", &[Skipped, Stale]),
        ("Completed a review on 2026-06-21, of `src/cli.ts`.", &[Skipped]),
        ("The default is `./data`.", &[Skipped]),
        ("`commands/*.md` `requirements.txt`", &[Stale; 2]),
    ]);
    Repository { genre: Genre::Procedure, ..Repository::new(&gone, &[]) }
        .expect(&[("`commands/*.md` `requirements.txt` `kit/commands/*.md`", &[Unverified, Skipped, Stale])]);
}

#[test]
fn conventions_former_names_and_dated_lines_are_no_claims() {
    repository(Genre::Instructions).expect(&[
        ("Name the function after its job (`runAll`).", &[Skipped]),
        ("Names should be generic, as `runAll` is.", &[Skipped]),
        ("Name the job in the call to `runAll`.", &[Stale]),
        ("The `seed.sh` script is dead.", &[Skipped]),
        ("`seed.sh` is dead code.", &[Stale]),
        ("脚本按用途命名（`seed.sh`）", &[Skipped]),
        ("Each job must export `runAll` or an equivalent.", &[Skipped]),
        ("Create a new, short report in `out/`.", &[Skipped]),
        ("Changes\n2026-02-25: Added `runAll`.\n2026-02-26: Ran `seed.sh`.", &[Skipped; 2]),
        ("시드(`seed.sh` 개명)", &[Skipped]),
        ("시드(구 `seed.sh`)", &[Skipped]),
    ]);
}

#[test]
fn other_programs_and_files_to_copy_or_to_write_are_no_claims() {
    let before = [("a.ts", "const leadSuit = 1\nconst lastBid = 2\nargs.option('--port')"), ("plans/todo.md", "1")];
    let after = [("a.rs", "struct Trick { lead_suit: u8 }")];
    let repository = Repository { genre: Genre::Instructions, ..Repository::new(&before, &after) };
    let copied = repository.anchors("# Example CLAUDE.md\n\n## Layout\n\nSee `plans/todo.md`.");
    assert_eq!(copied.last().unwrap().outcome.verdict, Skipped);
    repository.expect(&[
        ("`leadSuit` `lastBid`", &[Unverified, Stale]),
        ("`lastBid` による計算は避ける。", &[Skipped]),
        ("Write the plan to `plans/todo.md`.\n\nTick items off in `plans/todo.md`.", &[Skipped; 2]),
        ("Tick items off in `plans/todo.md`.", &[Stale]),
        ("The plugin defaults to `plans/todo.md`.", &[Skipped]),
        ("- Good: `plans/todo.md`", &[Skipped]),
        ("`shop dev -- vite --port 3000`", &[Skipped, Skipped]),
        ("`shop dev --port 3000`", &[Skipped, Stale]),
    ]);
}

#[test]
fn a_newer_line_may_tell_where_code_came_from() {
    let before = [("CLAUDE.md", "Be brief."), ("cmd/seed.go", "1")];
    let repository = Repository { genre: Genre::Instructions, ..Repository::new(&before, &before[..1]) };
    repository.expect(&[("Lifts the loop out of `cmd/seed.go`.", &[Unverified]), ("Read `cmd/seed.go`.", &[Stale])]);
}

#[test]
fn a_name_may_have_moved_into_a_submodule_that_is_not_checked_out() {
    let kept = ("a.py", "def main(): 1");
    let repository = Repository::new(
        &[("a.py", "def old_fn(): 1"), ("b.py", "def moved_fn(): 1")],
        &[kept, ("b.py", "def moved_fn(): 1")],
    );
    repository.git(&["rm", "-q", "b.py"]);
    repository.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},kit", "1".repeat(40))]);
    repository.commit();
    repository.expect(&[("`old_fn` `moved_fn`", &[Stale, Unverified])]);
}
