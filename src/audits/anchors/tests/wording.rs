//! What a note's wording takes back, what it claims without backticks, and how a departure is told.

use super::*;

#[test]
fn a_sentence_a_list_or_a_banner_may_say_that_a_thing_is_gone() {
    let repository = Repository::new(&[("a.py", "def old_fn(): 1\ndef old_two(): 1")], &[("a.py", "def new_fn(): 1")]);
    repository.expect(&[
        ("`old_fn`, the helper that priced every order for the two old shops, has since been deleted.", &[Skipped]),
        ("`old_fn` priced every order for each one of the old shops (removed in May).", &[Skipped]),
        ("`old_fn` priced orders. It was deleted in May.", &[Skipped]),
        ("Deleted the three pricing helpers and their tests, `old_fn` and `old_two`.", &[Skipped, Skipped]),
        ("The following helpers were deleted in the great spring clean:\n- `old_fn`", &[Skipped]),
        ("- Removed in v2\n  - `old_fn`", &[Skipped]),
        ("- `old_fn`\n- `old_two`\n\nBoth were deleted.", &[Skipped, Skipped]),
        ("## Removed\n### Pricing\n`old_fn`", &[Skipped]),
        ("It came from the now-deleted `old_fn` logic.", &[Skipped]),
        ("`old_fn` — 已删除", &[Skipped]),
        ("`old_fn` 사용 금지", &[Skipped]),
        ("`old_fn` 수정 금지", &[Stale]),
        ("`old_fn` なし。`old_two` のみ", &[Skipped, Stale]),
        ("## Pricing for all the shops, second draft -- DEPRECATED for now\n`old_fn`", &[Skipped]),
        ("## What fails (old approach)\n`old_fn`", &[Skipped]),
        ("## Why we left the old approach\n`old_fn`", &[Stale]),
        ("At the time, prices came from `old_fn`. Today `old_two` has them.", &[Skipped, Stale]),
        ("### 已删除或不再适用\n- `old_fn`", &[Skipped]),
        ("### 删除订单\n- `old_fn`", &[Stale]),
        ("不要再按旧方式去找 `old_fn`、`old_two`。", &[Skipped, Skipped]),
        ("Old entries often get `old_fn` as a dangling reference.", &[Skipped]),
        ("`old_fn` finds a broken link.", &[Stale]),
        ("The bug was in `old_fn`.", &[Stale]),
        ("The original `old_fn` leak (of every price) was the reason for this design.", &[Skipped]),
        ("D2 — Retire the whole shadow price list machinery (`old_fn`, `old_two`).", &[Skipped, Skipped]),
        ("The new design kills `old_fn`, and `old_two` folds into the engine.", &[Skipped, Skipped]),
        ("The factory absorbed the panel's old `old_fn` switch.", &[Skipped]),
        ("Step 2: retire a worker with `old_fn`.", &[Stale]),
        ("Keep the original `old_fn` for prices.", &[Stale]),
        ("`old_fn` is a marker on each order (inserted by fire, removed by reverse).", &[Stale]),
        ("`old_fn` is the only way to price an order (the cache was removed).", &[Stale]),
        ("The cache was deleted, so use these instead:\n- `old_fn`", &[Stale]),
    ]);
    for (top, verdict) in [
        ("# Pricing (historical)", Skipped),
        ("# Pricing\n> **Note**: the system below was REMOVED in May.", Skipped),
        ("**SUPERSEDED** by the new design.", Skipped),
        ("---\ndescription: This note is now obsolete\n---", Skipped),
        ("# Stale caches and how to avoid them", Stale),
        ("---\ndescription: Pinned versions, do not flag as outdated\n---", Stale),
    ] {
        assert_eq!(repository.anchors(&format!("{top}\n\nCall `old_fn`."))[0].outcome.verdict, verdict, "{top}");
    }
}

#[test]
fn other_european_languages_say_so_too() {
    let repository = Repository::new(&[("a.py", "def old_fn(): 1\ndef old_two(): 1")], &[("a.py", "def new_fn(): 1")]);
    repository.expect(&[
        ("- Deletados: `old_fn` (vazio), `old_two` (duplicata)", &[Skipped, Skipped]),
        ("`old_fn` fue reemplazada por `old_two`.", &[Skipped, Stale]),
        ("`old_fn` a été renommée en `old_two`.", &[Skipped, Stale]),
        ("`old_fn` wurde gelöscht.", &[Skipped]),
        ("`old_fn` перенесена в `old_two`.", &[Skipped, Stale]),
        ("## Funzioni e file rimossi\n- `old_fn`", &[Skipped]),
        ("`old_two` (бывший `old_fn`)", &[Stale, Skipped]),
        ("O cache foi removido de `old_fn`.", &[Stale]),
        ("`old_fn` calcula o preço de cada pedido.", &[Stale]),
        ("`old_fn` will eliminate the wait.", &[Stale]),
    ]);
}

#[test]
fn capitals_spaces_frontmatter_and_bare_class_names_hide_nothing() {
    let source = "const NODE_LIMIT = f();\nconst DB_NAME = g();\nclass PriceCache {}\nhost = 'GitHub'";
    let repository = Repository::new(&[("a.js", source), ("NOTES.txt", "1"), ("My Docs/big plan.md", "2")], &[]);
    repository.expect(&[
        ("`NODE_LIMIT` `DB_NAME` `NOTES.txt`", &[Stale; 3]),
        ("`step_N` `docs/NNN-title.md` `YYYY-MM.md`", &[Skipped; 3]),
        ("Read `My Docs/big plan.md`.", &[Stale]),
        ("PriceCache holds rates from GitHub, in TypeScript.", &[Stale]),
        ("`TaskCreate` `mcp__db__query`", &[Skipped; 2]),
    ]);
    let found = repository.anchors("---\nname: x\ndescription: How a.js works\n---\n");
    assert_eq!((found[0].anchor.as_str(), found[0].line, found[0].outcome.verdict), ("a.js", 3, Stale));
}

#[test]
fn a_move_is_called_a_move_and_a_successor_is_related() {
    let (body, edited) =
        ("first long line\nsecond long line\nthird long line", "first long line\nsecond long line\nnew");
    let before = [
        ("lib/pay/card.ts", body),
        ("docs/a/index.md", "all about apples"),
        ("web/index.md", "kept"),
        ("data/rates.json", "{}"),
        ("tests/cart.test.ts", "function addItem() {}"),
        ("z/cart.ts", "function addItem() {}\n"),
    ];
    let after = [
        ("src/pay/card.ts", edited),
        ("docs/b/index.md", "all about boats"),
        ("web/index.md", "kept"),
        ("build.py", "write(out / 'rates.json')"),
    ];
    let repository = Repository::new(&before, &after);
    let found = repository.anchors("`lib/pay/card.ts` `lib/pay/` `docs/a/index.md` `rates.json` `addItem`");
    let told: Vec<_> = found
        .iter()
        .map(|it| (it.outcome.reason.split(" in ").next().unwrap(), it.outcome.successor.as_deref()))
        .collect();
    assert_eq!(told[..3], [("moved", Some("src/pay/card.ts")), ("removed", Some("src/pay/")), ("removed", None)]);
    assert_eq!((found[3].outcome.verdict, told[4].0), (Unverified, "removed from z/cart.ts"));
}

#[test]
fn what_one_line_calls_gone_is_gone_in_the_whole_note() {
    let before = [("a.py", "def old_fn(): 1\ndef old_two(): 1"), ("ui/run.sh", "1"), ("ci/run.sh", "2")];
    Repository::new(&before, &[("a.py", "def new_fn(): 1")]).expect(&[
        ("`old_fn()` had a leak.\n\nFix: deleted `old_fn`.", &[Skipped, Skipped]),
        ("## Delete old_fn as dead code\n`old_fn` leaks, and `old_two` too.", &[Skipped, Stale]),
        ("We approved the deletion of `ui/run.sh`.\n\nSee `run.sh` and `ci/run.sh`.", &[Skipped, Skipped, Stale]),
        ("Still open despite the `old_fn` deletion.", &[Skipped]),
        ("There were zero callers of `old_fn` before deletion.", &[Skipped]),
        ("`old_fn` was generalized to `new_fn`.", &[Skipped, Live]),
        ("Call `old_fn` before deletion of an order.", &[Stale]),
        ("Use `new_fn`, not `old_fn`.\n\n`old_fn` is for tests.", &[Live, Skipped, Stale]),
        ("`old_fn::Cache` was removed.\n\nCall `old_fn`.", &[Skipped, Stale]),
        ("The marker is removed after fire.\n\nCall `old_fn.fire()`.", &[Stale]),
        ("Deleted old_fn_cache.\n\nCall `old_fn`.", &[Stale]),
        ("`old_fn` was renamed to `old_two`.\n\nCall `old_two`.", &[Skipped, Stale, Stale]),
    ]);
}

#[test]
fn other_repositories_joined_names_and_stray_quotes_mislead_nothing() {
    let kept = [("README.md", ""), ("docs/PLAN.md", "")];
    let gone = [("lib/sync.sh", "1"), ("TODO.md", "2"), ("a.py", "RUN_MODE = 'x'")];
    Repository::new(&[&kept[..], &gone].concat(), &kept).expect(&[
        ("Unlike ours, the shop (a separate repo) is driven by `sync.sh`.\n\nKeep `sync.sh`.", &[Skipped; 2]),
        ("`sync.sh` copies it to another repository.", &[Stale]),
        ("Update README.md/PLAN.md, then README.md/TODO.md.", &[Live, Stale]),
        ("Each `\"RUN_MODE=\"+mode` has the help \"mode\".", &[]),
    ]);
}

#[test]
fn a_move_is_followed_through_an_edit_and_a_new_name() {
    let body = |word: &str, lines: usize| (0..lines).map(|at| format!("{word} number {at}\n")).collect::<String>();
    let (gate, edited, other) = (body("check", 12), body("check", 11) + "a last line", body("price", 12));
    let before = [("src/gate.ts", &*gate), ("src/tax.ts", &other), ("a/pay/route.ts", "1"), ("a/buy/route.ts", "2")];
    let after = [("src/proxy.ts", &*edited), ("src/new.ts", "3"), ("b/pay/route.ts", "4"), ("b/buy/route.ts", "5")];
    let repository = Repository::new(&before, &after);
    assert_eq!(repository.successors("`src/gate.ts` `src/tax.ts` `a/pay/`"), ["src/proxy.ts", "", "b/pay/"]);
    assert!(repository.anchors("`src/gate.ts`")[0].outcome.reason.starts_with("moved in "));
}

#[test]
fn a_folder_that_a_run_makes_a_story_of_the_past_and_an_ending_are_not_stale() {
    let init = ("init.ts", "const top = join(cwd, 'ideas'); mkdirSync(top); load('jobs', 'old'); // see guides/");
    let kept = [init, ("link.ts", "open('guides')"), ("web/a.spec.ts", "")];
    let gone = [("ideas/shared/a.md", "1"), ("guides/b.md", "2"), ("jobs/c.ts", "3"), ("web/old/d.md", "4")];
    Repository::new(&[&kept[..], &gone].concat(), &kept).expect(&[
        ("`ideas/shared/` `guides/` `jobs/` `web/old/`", &[Unverified, Stale, Stale, Stale]),
        ("Commit `16e05aa` clipped the end of `guides/b.md`. See `jobs/c.ts`.", &[Skipped, Stale]),
        ("Commit 16e05aa added `guides/b.md`.", &[Stale]),
        ("Round 15 named two faults and one fix: shorten `guides/b.md`.", &[Skipped]),
        ("`jobs/c.ts` was right about one step and wrong about the rest.", &[Skipped]),
        ("`jobs/c.ts` was added in May. The fault in `guides/b.md` was small.", &[Stale, Stale]),
        ("Write a `guides/b.md`-style page.", &[Skipped]),
        ("`.spec.ts` `.test.ts`", &[Live, Unverified]),
    ]);
}

#[test]
fn a_removal_is_not_blamed_on_a_later_commit_of_another_branch() {
    let (name, rest) = ("def old_fn(): 1\n", "a = 1\nb = 2\nc = 3\nd = 4\n");
    let whole = format!("{name}{rest}");
    let repository = Repository::new(&[], &[("a.py", &whole)]);
    let commit =
        |args: &[&str]| repository.git(&[&["-c", "user.name=t", "-c", "user.email=t@example.com"], args].concat());
    repository.git(&["branch", "side"]);
    repository.write("a.py", rest);
    commit(&["commit", "-qam", "Remove"]);
    repository.git(&["branch", "removal"]);
    let removal = Git::new(&repository.root, None).output(&["rev-parse", "--short=10", "HEAD"], b"").unwrap();
    // Commits are ordered by their seconds.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    repository.git(&["checkout", "-q", "side"]);
    for line in ["e = 5\n", "e = 6\n"] {
        repository.write("a.py", &format!("{whole}{line}"));
        commit(&["commit", "-qam", "Edit"]);
    }
    commit(&["merge", "-q", "--no-edit", "removal"]);
    let reason = &repository.anchors("Call `old_fn`.")[0].outcome.reason;
    assert!(reason.contains(String::from_utf8_lossy(&removal).trim()), "{reason}");
}

#[test]
fn a_closed_report_and_an_old_version_claim_nothing() {
    let repository = Repository::new(&[("a.py", "def old_fn(): 1\ndef old_two(): 1")], &[("a.py", "")]);
    repository.expect(&[
        ("`old_fn` leaks.\n\nIt matters.\n\n**RESOLVED (in May):** call `old_two`.", &[Skipped, Stale]),
        ("`old_fn` leaks.\n\nStatus: fixed\n\nKeep the test.\n## Other\n`old_two` leaks.", &[Skipped, Stale]),
        ("`old_fn` leaks.\n## Other\nA typo.\n\nRESOLVED", &[Stale]),
        ("- `old_fn` leaks.\n- FIXED: a typo", &[Stale]),
        ("Call `old_fn`.\n\nFixed prices need no tax.", &[Stale]),
        ("v1 did this in `old_fn`, but v2 calls `old_two`.", &[Skipped, Stale]),
        ("The v1 kit (`old_fn` and `old_two`) kept them apart.", &[Skipped, Skipped]),
        ("Version 2 added `old_fn`.", &[Stale]),
        ("The v2 client is `old_fn` and was slow.", &[Stale]),
        ("Call `old_fn` as v1 did.", &[Stale]),
    ]);
}

#[test]
fn the_definition_is_cited_before_an_import_or_a_migration() {
    let before = [
        ("app/page.tsx", "import {\n  DayPicker,\n  SparkIcon,\n} from 'ui'"),
        ("db/migrations/1.cs", "    OrderId = table.Column()"),
        ("shop/order.cs", "    public Guid OrderId { get; }"),
        ("ui/picker.tsx", "const DayPicker = make()"),
    ];
    let found = Repository::new(&before, &[]).anchors("`DayPicker` `OrderId` `SparkIcon`");
    let reasons: Vec<_> = found.iter().filter_map(|it| it.outcome.reason.split(" in ").next()).collect();
    assert_eq!(reasons[..2], ["removed from ui/picker.tsx", "removed from shop/order.cs"]);
    assert_eq!(found[2].outcome.verdict, Unverified);
}
