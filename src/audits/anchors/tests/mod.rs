//! The traps that real memory sets for a checker, each against a small repository with a history.

mod departures;
mod instructions;
mod provenance;
mod wording;

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::verdict::Verdict::{self, Live, Skipped, Stale, Unverified};
use super::*;
use crate::audits::memory::sets::MemorySet;
use crate::audits::memory::survey;
use crate::base::bounds::Bounds;
use crate::base::files;
use crate::base::git::Git;
use crate::settings::audits::MemoryConfig;

struct Repository {
    _folder: tempfile::TempDir,
    root: PathBuf,
    genre: Genre,
}

impl Repository {
    fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let repository = Self { root: folder.path().canonicalize().unwrap(), _folder: folder, genre: Genre::Memory };
        repository.git(&["init", "-q"]);
        repository
    }

    /// Two commits: `before`, and `after` with nothing else.
    fn new(before: &[(&str, &str)], after: &[(&str, &str)]) -> Self {
        let repository = Self::empty();
        for files in [before, after] {
            repository.git(&["rm", "-rqf", "--ignore-unmatch", "."]);
            files.iter().for_each(|(path, text)| repository.write(path, text));
            repository.git(&["add", "-Af"]);
            repository.commit();
        }
        repository
    }

    fn commit(&self) {
        self.git(&["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-qm."]);
    }

    fn git(&self, args: &[&str]) {
        Git::new(&self.root, None).output(args, b"").unwrap();
    }

    fn write(&self, path: &str, text: &str) {
        files::write_atomically(&self.root.join(path), text.as_bytes()).unwrap();
    }

    fn anchors(&self, note: &str) -> Vec<Anchor> {
        self.write("memory/note.md", note);
        let (root, ignores) = (&self.root, &Ignores::new(&self.root));
        let sets = &[MemorySet::read(&root.join("memory"), ignores, &Bounds::default(), &mut Vec::new())];
        let config = &MemoryConfig { negation_cues: vec!["entfernt".into()], ..MemoryConfig::default() };
        if self.genre == Genre::Memory {
            return survey::rows(root, root, config, ignores, sets, &[])
                .unwrap()
                .0
                .into_iter()
                .map(|row| row.anchor)
                .collect();
        }
        self.survey(
            &[Text { path: &root.join("CLAUDE.md"), text: note, genre: self.genre, home: root, imports: &[] }],
            config,
        )
    }

    fn survey(&self, texts: &[Text], config: &MemoryConfig) -> Vec<Anchor> {
        let (root, ignores) = (&self.root, &Ignores::new(&self.root));
        Survey { root, home: root, config, ignores, wiki_link: &|_, _| Outcome::skipped("") }.anchors(texts).unwrap().0
    }

    /// Each paragraph must give these verdicts, in order.
    #[track_caller]
    fn expect(&self, cases: &[(&str, &[Verdict])]) {
        let mut wrong = Vec::new();
        for (text, expected) in cases {
            // Each is a note of its own, and stands too far down to be a banner.
            let found = self.anchors(&format!("# Title\n\n# Next\n{text}\n"));
            if !found.iter().map(|anchor| anchor.outcome.verdict).eq(expected.iter().copied()) {
                let found: Vec<_> =
                    found.iter().map(|it| (&it.anchor, it.outcome.verdict, &it.outcome.reason)).collect();
                wrong.push(format!("{text}: {found:?}"));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }

    fn successors(&self, note: &str) -> Vec<String> {
        self.anchors(note).into_iter().map(|anchor| anchor.outcome.successor.unwrap_or_default()).collect()
    }
}

#[test]
fn an_instruction_claims_that_its_object_exists_but_not_its_value() {
    let (settings, other, moved) = (("app.py", "DEBUG = False"), ("src/util/a.js", "other"), "a long enough body");
    let before = [settings, other, ("src/made.py", "x"), ("src/util.js", moved)];
    let repository = Repository::new(&before, &[settings, other, ("src/helpers.js", moved)]);
    repository.expect(&[
        ("Do not edit `src/made.py` by hand.", &[Stale]),
        ("Set `DEBUG=true` to see SQL.", &[Unverified]),
        ("The default is `DEBUG = True`.", &[Stale]),
    ]);
    assert_eq!(repository.anchors("See `src/util.js`.")[0].outcome.successor.as_deref(), Some("src/helpers.js"));
}

#[test]
fn what_a_note_calls_gone_is_no_claim() {
    let repository = Repository::new(&[("a.py", "def old_fn(): 1\ndef old_two(): 1")], &[("a.py", "def new_fn(): 1")]);
    repository.expect(&[
        ("Call `old_fn` first.", &[Stale]),
        ("`old_fn` was removed.", &[Skipped]),
        ("`old_fn`, `old_two` (a cache),\nand their tests are GONE.", &[Skipped, Skipped]),
        ("Use `new_fn` (not `old_fn` or `old_two`).", &[Live, Skipped, Skipped]),
        ("`new_fn` (was `old_fn`)", &[Live, Skipped]),
        ("~~Call `old_fn`.~~", &[Skipped]),
        ("`new_fn` replaces two helpers (`old_fn`, `old_two`).", &[Live, Skipped, Skipped]),
        ("Removed:\n- `old_fn`", &[Skipped]),
        ("| Old | New |\n|---|---|\n| `old_fn` | `old_two` |", &[Skipped, Stale]),
        ("`old_fn` 已删除。", &[Skipped]),
        ("`old_fn` 读一个不存在的文件。", &[Stale]),
        ("Entfernt haben wir im Mai dann auch noch `old_fn`.", &[Skipped]),
        ("Call `old_fn`. <!-- retrolog:ignore -->", &[Skipped]),
        // The new side of a rename is still a claim.
        ("`old_fn` renamed to `old_two`.", &[Skipped, Stale]),
        ("Changed from `old_fn` to `old_two`.", &[Skipped, Stale]),
        ("`old_fn` → `old_two`", &[Skipped, Stale]),
        ("`old_fn` is now `old_two`.", &[Skipped, Stale]),
        // A cue reaches no further than its clause, "old" is none, and neither is the arrow of a flow.
        ("The cache was removed; call `old_fn`.", &[Stale]),
        ("It is not cached in `old_fn`.", &[Stale]),
        ("The old `old_fn` does it.", &[Stale]),
        ("`old_fn` → `old_two` → `new_fn`", &[Stale, Stale, Live]),
    ]);
}

#[test]
fn only_a_name_that_the_project_defined_can_go_stale() {
    let before =
        "use bevy::EntityWorldMut;\nenum EffectKind { SecondWind }\nfn apply_pull() {}\nfn in_docs() {}\nfn run() {}";
    let after = "// apply_pull did this\nenum Effect { SecondWind }\nfn apply_pull_force() {}\nstruct Keeper;\nfn push_event() {}";
    let after = [("src/core.rs", after), ("README.md", "`in_docs`"), ("src/repl.erl", "load_env() -> ok.")];
    let repository =
        Repository::new(&[("src/core.rs", before), ("node_modules/x/i.js", "function theirFn() {}")], &after);
    repository.expect(&[
        ("`EntityWorldMut` `FeatureView` `theirFn`", &[Unverified, Unverified, Unverified]),
        ("We plan `Manager.list_resources()`.", &[Unverified]),
        ("`in_docs`", &[Stale]),
        ("`apply_pull(world, ...)`", &[Stale]),
        ("`EffectKind::SecondWind`", &[Stale]),
        ("`run()` `run`", &[Stale, Skipped]),
        ("`core.Keeper.push_event` `repl:load_env/0` `SecondWind/Third`", &[Live, Live, Live]),
        ("`src/core.rs::push_event` `src/core.rs::in_docs`", &[Live, Live, Live, Stale]),
    ]);
    assert_eq!(repository.successors("`apply_pull`"), ["apply_pull_force"]);
}

#[test]
fn paths_resolve_by_whole_segments_and_history_tells_gone_from_never_ours() {
    let before = [("app/src/size.rs", "1"), ("app/src/old/well.rs", "2"), ("docs/Guide.md", "3"), ("run/seed.sh", "4")];
    let after =
        [("app/src/size/mod.rs", "5"), ("app/src/new/well.rs", "2"), ("docs/guide.md", "3"), ("app/[id]/a.ts", "")];
    let repository = Repository::new(&before, &after);
    repository.write("app/untracked.rs", "");
    repository.write(".claude/worktrees/x/run/seed.sh", "");
    repository.expect(&[
        ("`src/new/well.rs:10-20` `well.rs` `new/` `new/*.rs` `app/untracked.rs`", &[Live; 5]),
        ("`app/[id]/a.ts` `src/{new/well,size/mod}.rs`", &[Live, Live]),
        ("`src/size.rs` `old/well.rs` `docs/Guide.md` `src/old/` `src/{new,old}/well.rs`", &[Stale; 5]),
        ("Run `bash run/seed.sh` or see app/src/size.rs, in Node.js.", &[Stale, Stale]),
        ("`rc/new/well.rs` `gsim/base.so` `app/src/planned.rs`", &[Unverified; 3]),
        ("```\nsrc/size.rs\n```", &[]),
    ]);
    let successors = repository.successors("`src/size.rs` `old/well.rs` `docs/Guide.md`");
    assert_eq!(successors, ["app/src/size/", "app/src/new/well.rs", "docs/guide.md"]);
}

#[test]
fn a_file_that_was_split_is_not_mistaken_for_a_namesake() {
    let after = [("core/types/mod.rs", "2"), ("cli/types.rs", "3"), ("web/types.rs", "4")];
    let repository = Repository::new(&[("core/types.rs", "1"), ("web/types.rs", "4")], &after);
    repository.git(&["rm", "-rq", "core"]);
    assert_eq!(repository.successors("`core/types.rs`"), [""]);
}

#[test]
fn what_only_looks_like_a_path_is_skipped() {
    let before =
        [("web/dist/app.js", ""), ("web/node_modules/svelte/store/i.js", ""), ("astro/config", ""), (".nvmrc", "")];
    let after =
        [(".gitignore", "out/"), ("web/.gitignore", "dist"), ("package.json", r#"{"dependencies": {"astro": "5"}}"#)];
    let repository = Repository::new(&before, &after);
    repository.git(&["branch", "wip/notes"]);
    repository.expect(&[
        ("`out/` `dist/app.js` `dist/other.js`", &[Skipped; 3]),
        ("`web/<name>.ts` `web/{lang}/` `web/[X]/a.ts` `web/xxx_store.go` `web/Foo.ts`", &[Skipped; 5]),
        ("`svelte/store` `astro/config` `@atproto/api` `github.com/a/b`", &[Skipped; 4]),
        ("`/api/generate` `prompts/get` `/review`", &[Skipped; 3]),
        ("`feat/days` `wip/notes`", &[Skipped; 2]),
        (r"`/etc/app.conf` `C:\app\a.ts` `~/.cache/a.json`", &[Skipped; 3]),
        ("`.ts` `.nvmrc`", &[Skipped, Stale]),
        ("Either read/write and/or both.", &[]),
    ]);
}

#[test]
fn flags_and_scripts_are_found_however_they_are_declared() {
    let before = [
        ("cli.py", "p.add_argument('--legacy')\nrun('git', '--no-track')"),
        ("package.json", r#"{"scripts": {"seed": "x"}}"#),
        ("Makefile", "deploy:\n\ttrue"),
    ];
    let after = [
        ("cli.rs", "struct Args {\n    max_days: u32,\n}\nflag(\"force\")"),
        ("a.css", "a { --color-tint: red }"),
        ("package.json", r#"{"scripts": {"db:seed": "seed"}}"#),
        ("Makefile", "lint test: x\n\tdeploy"),
    ];
    Repository::new(&before, &after).expect(&[
        ("`--max-days` `--force` `--color-tint`", &[Live; 3]),
        ("`--legacy` `--no-track` `--amend`", &[Stale, Unverified, Unverified]),
        ("`git push --legacy`", &[Skipped]),
        ("`npm run db:seed` `make test` `yarn install`", &[Live, Live]),
        ("`npm run seed` `make deploy` `pnpm nothing`", &[Stale, Stale, Unverified]),
    ]);
}

#[test]
fn a_value_is_stale_only_against_a_single_definition() {
    let after = [
        (
            "a.ts",
            "export const MAX_URLS = 5;\nconst CAP: number = 40000; // chars\nconst TWICE = 1;\nconst WAIT_MS = 5 * 60;",
        ),
        ("b.ts", "const TWICE = 2;\nconst API_KEY = 'hunter2hunter2';"),
        ("tests/a.ts", "const MAX_URLS = 8;"),
        ("run.sh", "RETRIES=3"),
        ("db.sql", "PRAGMA user_version = 1;\nPRAGMA user_version = 2;"),
        ("package.json", r#"{"dependencies": {"zod": "^4.1.0"}}"#),
    ];
    let repository = Repository::new(&[("a.ts", "export const MAX_URLS = 8;\nconst OLD_CAP = 1;")], &after);
    repository.expect(&[
        ("`CAP = 40_000` `MAX_URLS=5` `PRAGMA user_version = 2`", &[Live; 3]),
        ("`MAX_URLS = 8` `CAP = 3` `OLD_CAP = 1`", &[Stale; 3]),
        ("Schema (user_version=1)", &[Stale]),
        ("`TWICE = 3` `WAIT_MS = 300` `RETRIES=5`", &[Unverified; 3]),
        ("`zod` v4.1.0, `zod@3.2`", &[Live, Live, Stale]),
        ("There are 17 packs.", &[]),
    ]);
    assert_eq!(repository.successors("`MAX_URLS = 8` `user_version = 1`"), ["5", "2"]);
    assert!(!serde_json::to_string(&repository.anchors("`API_KEY = 'hunter1hunter1'`")).unwrap().contains("hunter"));
}

#[test]
fn a_setting_of_the_environment_is_not_compared_with_a_namesake() {
    let before = [("smoke.mjs", "const PORT = 80;\nconst WORKERS = 2;")];
    let after = [
        ("smoke.mjs", "const PORT = 81;\nconst WORKERS = 3;\nconst BIND = '127.0.0.1';"),
        ("serve.ts", "listen(process.env.PORT)"),
    ];
    Repository::new(&before, &after).expect(&[
        ("`PORT=80` `PORT = 82`", &[Skipped; 2]),
        ("A bare `BIND=0.0.0.0` fails, as does `export WORKERS=9`.", &[Unverified; 2]),
        ("`WORKERS=2` `WORKERS = 9`", &[Stale; 2]),
    ]);
}

#[test]
fn links_resolve_by_stem_name_and_folded_spelling() {
    let after = [("memory/project_design_flow.md", "---\nname: pr-review\n---\n"), ("CLAUDE.md", "")];
    let repository = Repository::new(&[("memory/old_note.md", "x")], &after);
    repository.expect(&[
        ("[[project_design_flow]] [[pr-review]] [[project-design-flow]](with care)", &[Live; 3]),
        ("[[design-flow]] [[old-note]]", &[Unverified, Stale]),
        ("[a](../CLAUDE.md#top) [b](old_note.md) [c](https://example.com/x.md) [d](no.md)", &[Live, Stale, Unverified]),
    ]);
    assert_eq!(repository.successors("[[design-flow]]"), ["project_design_flow.md"]);
}

#[test]
fn an_uncommitted_removal_is_stale_too() {
    let repository = Repository::new(&[], &[("a.py", "def old_fn(): 1")]);
    fs::remove_file(repository.root.join("a.py")).unwrap();
    let anchors = repository.anchors("`a.py` `old_fn`");
    assert!(anchors.len() == 2 && anchors.iter().all(|anchor| anchor.outcome.reason.contains("not committed yet")));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_note_makes_a_parser_panic(
        text in r"(\n```\n|\n```sh\n|\n├── |\n---\n|#|AbCd|`|\[\[|\]\]|\[|\]\(|\)|\(|~~|\n|\n- |\n# |\n> |\|| \| |\n\|-\|-\|\n|\{|\}|,|/|\.md|\.rs|::|:1|--| = |A_B|a| |é|删|→|not |<|'|\.|\x01| `a_b` | `○{60,140}` |é{60,200}){0,40}"
    ) {
        let reader = Reader { own_cues: &[], is_known: &|path| path.len() % 2 == 0 };
        let of = |genre| reader.claims(&Text { path: Path::new("a.md"), text: &text, genre, home: Path::new(""), imports: &[] });
        let claims: Vec<_> = [Genre::Memory, Genre::Instructions].into_iter().flat_map(of).collect();
        prop_assert!(claims.iter().all(|claim| (1..=text.lines().count()).contains(&claim.line)));
        for file in ["package.json", "Cargo.toml", "go.mod"] {
            manifests::dependencies(file, &text);
        }
    }
}
