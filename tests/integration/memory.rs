//! `audit memory` from the outside: where memory is found, what is reported, and what is left alone.

use std::fs;
use std::process::Command;

use crate::scratch::{Scratch, assert_has};

pub fn git(scratch: &Scratch, args: &[&str]) -> String {
    let mut command = Command::new("git");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    let output = command.current_dir(&scratch.project).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// A project whose second commit moved `src/cart.ts` and dropped `addItem`, both of which its memory names.
fn drifted() -> Scratch {
    let scratch = Scratch::new();
    git(&scratch, &["init", "-q"]);
    scratch.write("src/cart.ts", "export function addItem() {}\nexport const MAX_ITEMS = 8;\n");
    scratch.write("memory/MEMORY.md", "- [Cart](cart.md) — see `src/basket/cart.ts`\n");
    scratch
        .write("memory/cart.md", "# Cart\n`addItem` is in `src/cart.ts`.\n\n`MAX_ITEMS = 8`, `Plan_B`, `src/tax.ts`\n");
    git(&scratch, &["add", "-A"]);
    git(&scratch, &["commit", "-qm", "Start"]);
    fs::remove_file(scratch.path("src/cart.ts")).unwrap();
    scratch.write("src/basket/cart.ts", "export const MAX_ITEMS = 5;\n");
    git(&scratch, &["add", "-A"]);
    git(&scratch, &["commit", "-qm", "Move"]);
    scratch
}

#[test]
fn stale_anchors_come_with_their_proof_and_the_tree_stays_byte_identical() {
    let scratch = drifted();
    scratch.write("memory/orphan.md", "Nothing lists this.\n");
    let before = scratch.snapshot("~");
    let audit = scratch.audit(&["memory"]);
    assert_eq!(audit.subjects("memory/stale-anchor"), ["MAX_ITEMS = 8", "addItem", "src/cart.ts"]);
    let moved = audit.findings("memory/stale-anchor")[1];
    assert_eq!((&moved["subject"], &moved["line"], audit.status), (&"src/cart.ts".into(), &2.into(), 0));
    assert_has(&moved["message"], &git(&scratch, &["rev-parse", "--short", "HEAD"]));
    assert_has(&moved["message"], "likely now src/basket/cart.ts");
    assert_has(&audit.findings("memory/unverified-anchor")[0]["message"], "src/tax.ts, Plan_B");

    let report = scratch.ok(&["audit", "memory", "--format", "markdown"]);
    assert_has(&report, "| Memory | Anchor | Reason |");
    assert_has(&report, "| memory/cart.md:4 | MAX_ITEMS = 8 | changed in src/basket/cart.ts in ");
    assert_has(&report, "3 stale, 2 unverified, 2 live, 0 skipped; 1 index mismatch.");
    assert_has(&report, "No memory was edited or deleted.");
    assert_eq!(
        scratch.query("select anchor from anchors where verdict = 'live' order by 1"),
        ["cart.md", "src/basket/cart.ts"]
    );
    scratch.ok(&["audit", "memory", "brain"]);
    assert_eq!(scratch.snapshot("~"), before);
}

#[test]
fn every_memory_set_is_found_however_its_index_was_saved() {
    let scratch = Scratch::new();
    let slug = scratch.project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let in_home = format!("~/.claude/projects/{slug}/memory");
    let index = "# Index\r\n- [Kept](kept.md)\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{index}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folders =
        ["memory", ".claude/memory", ".claude/agent-memory/qa", "api/.claude/agent-memory/db", &in_home, "~/notes"];
    for (at, folder) in folders.iter().chain(&[".claude/worktrees/x/memory"]).enumerate() {
        let saved = [index.as_bytes().to_vec(), format!("\u{feff}{index}").into_bytes(), utf16.clone()];
        scratch.write(format!("{folder}/MEMORY.md"), &saved[at % 3]);
        scratch.write(format!("{folder}/kept.md"), "Fine.");
        scratch.write(format!("{folder}/lost{at}.md"), "Lost.");
    }
    scratch.write(".gitignore", ".claude/\n");
    let audit = scratch.audit(&["memory", "--memory", "~/notes"]);
    assert_eq!(
        audit.subjects("memory/orphan"),
        ["lost0.md", "lost1.md", "lost2.md", "lost3.md", "lost4.md", "lost5.md"]
    );
    assert_eq!(audit.check("memory/dangling")["status"], "pass");
    assert_has(scratch.run(&["audit", "memory", "--memory", "nowhere"]).expect(2).stderr, "nowhere: no such folder");
}

#[test]
fn a_folder_of_records_that_the_index_leaves_out_is_only_noted() {
    let scratch = Scratch::new();
    scratch.write("memory/MEMORY.md", "- [First](topics/0.md)\n- [More](audit-README.md)\n");
    scratch.write("memory/audit-README.md", "- [Controls](controls.md)\n");
    scratch.write("memory/controls.md", "Text.");
    for at in 0..10 {
        scratch.write(format!("memory/records/{at}.md"), "A record.");
        scratch.write(format!("memory/topics/{at}.md"), "A topic.");
    }
    let audit = scratch.audit(&["memory"]);
    let found = audit.findings("memory/orphan");
    let count = |folder: &str, severity: &str| {
        found
            .iter()
            .filter(|it| it["subject"].as_str().unwrap().starts_with(folder) && it["severity"] == severity)
            .count()
    };
    assert_eq!((count("records/", "info"), count("topics/", "warn"), found.len()), (10, 9, 19));
}

#[test]
fn the_index_is_checked_both_ways_and_against_the_load_limits() {
    let scratch = Scratch::new();
    let listed = "- [A](a%20b.md) and `bare.md` and [[wiki-note]]\n- [Gone](gone.md)\n- [Tmp](tmp/) [Dir](sub/) [Me](MEMORY.md)\n";
    scratch.write("memory/MEMORY.md", format!("{listed}{}- [Late](late.md)\n", "- filler\n".repeat(197)));
    for name in ["a b.md", "bare.md", "wiki_note.md", "sub/nested.md", "local.md"] {
        scratch.write(format!("memory/{name}"), "Text.");
    }
    scratch.write("memory/late.md", "See [this](sub/nested.md).");
    scratch.write(".gitignore", "tmp/\nlocal.md\n");
    scratch.write(".claude/memory/MEMORY.md", format!("{}\n- [Wide](wide.md)\n", "🚢".repeat(12_495)));
    scratch.write(".claude/memory/wide.md", "Text.");
    let audit = scratch.audit(&["memory"]);
    assert_eq!((audit.subjects("memory/dangling"), audit.status), (vec!["gone.md"], 1));
    assert_eq!(audit.subjects("memory/orphan"), ["sub/nested.md"]);
    assert_has(&audit.findings("memory/orphan")[0]["message"], "late.md links to it");
    let lost: Vec<_> =
        audit.findings("memory/index-overflow").iter().map(|it| it["evidence"]["lost_entries"].to_string()).collect();
    assert_eq!(lost, [r#"["wide.md"]"#, r#"["late.md"]"#]);
}

#[test]
fn without_the_whole_history_there_is_no_clean_pass() {
    let scratch = drifted();
    scratch.write("memory/cart.md", "`src/cart.ts`");
    let expect_doubt = |words: &str| {
        let audit = scratch.audit(&["memory"]);
        assert_eq!(audit.check("memory/stale-anchor")["status"], "n/a");
        assert_has(&audit.check("memory/stale-anchor")["reason"], words);
        assert_eq!(audit.subjects("memory/unverified-anchor"), ["cart.md"]);
    };
    scratch.write(".git/shallow", git(&scratch, &["rev-parse", "HEAD"]) + "\n");
    expect_doubt("shallow clone");
    fs::remove_file(scratch.path(".git/HEAD")).unwrap();
    expect_doubt("not a git repository");
    fs::remove_file(scratch.root.join("bin/git")).unwrap();
    expect_doubt("git cannot be started");
    assert_has(Scratch::new().run(&["audit", "memory"]).expect(2).stderr, "--memory DIR");
}

#[test]
fn nothing_that_the_repository_configures_is_run() {
    let scratch = drifted();
    // A signed commit, and an old file that only a fetch could bring.
    let commit = git(&scratch, &["cat-file", "commit", "HEAD"]);
    let signature = "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n";
    let signed = scratch.write("~/signed", commit.replacen("\n\n", signature, 1));
    let signed = git(&scratch, &["hash-object", "-wt", "commit", signed.to_str().unwrap()]);
    git(&scratch, &["update-ref", "HEAD", &signed]);
    let blob = git(&scratch, &["rev-parse", "HEAD~:src/cart.ts"]);
    fs::remove_file(scratch.path(format!(".git/objects/{}/{}", &blob[..2], &blob[2..]))).unwrap();

    let mark = scratch.root.join("sprung");
    let trap = scratch.stand_in("trap", &format!("echo \"$@\" >> {}", mark.display())).display().to_string();
    scratch.write(".gitattributes", "* diff=x filter=x\n");
    for hook in ["post-index-change", "reference-transaction", "pre-auto-gc"] {
        fs::copy(&trap, scratch.write(format!(".git/hooks/{hook}"), "")).unwrap();
    }
    let config = "[core]\nfsmonitor=TRAP\npager=TRAP\n[diff]\nexternal=TRAP\n[diff \"x\"]\ncommand=TRAP\ntextconv=TRAP\n\
                  [filter \"x\"]\nclean=TRAP\nsmudge=TRAP\n[log]\nshowSignature=true\n[gpg]\nprogram=TRAP\n[pager]\nlog=TRAP\n\
                  [remote \"origin\"]\nurl=.\npromisor=true\nuploadpack=TRAP\n[protocol]\nallow=always\n";
    scratch.append(".git/config", config.replace("TRAP", &trap));

    let audit = scratch.audit(&["memory"]);
    assert!(!mark.exists(), "{}", scratch.read(&mark));
    assert_eq!(audit.subjects("memory/stale-anchor"), ["MAX_ITEMS = 8", "src/cart.ts"]);
    assert_has(&audit.json["notes"], "history is incomplete");
    // The traps are armed: a plain git springs them.
    git(&scratch, &["log", "-1"]);
    assert!(mark.exists());
}

#[test]
fn findings_are_shown_by_cause_and_noise_is_left_out() {
    let scratch = drifted();
    scratch.write("memory/MEMORY.md", "- [Cart](cart.md), [Log](log.md), [More](INDEX.md), `old-plan`, lost\n");
    scratch.write("memory/old-plan.md", "Text.");
    scratch.write("memory/log.md", "# Reviews\n## Review of 2026-03-01\n`addItem` leaks.\n");
    scratch.write("memory/INDEX.md", "- [Deep](deep.md)\n");
    scratch.write(".claude/agent-memory/qa/MEMORY.md", "- [Shared](../../../memory/shared.md)\n");
    for (name, text) in
        [("deep", "Text."), ("shared", "Text."), ("empty", "# Title\n"), ("lost", "Text."), ("README", "Text.")]
    {
        scratch.write(format!("memory/{name}.md"), text);
    }
    scratch.write(".claude/settings.json", r#"{"autoMemoryDirectory": "docs/notes"}"#);
    scratch.write("docs/notes/MEMORY.md", "See `src/cart.ts`.\n");
    // Neither a setting nor a link of the project leads to notes outside it.
    scratch.write("~/private/MEMORY.md", "`src/secret_plan.ts`\n");
    scratch.write(".claude/settings.local.json", r#"{"autoMemoryDirectory": "~/private"}"#);
    std::os::unix::fs::symlink(scratch.path("~/private"), scratch.path(".claude/memory")).unwrap();

    let audit = scratch.audit(&["memory"]);
    assert_eq!(audit.subjects("memory/orphan"), ["lost.md"]);
    let stale = audit.findings("memory/stale-anchor");
    assert_eq!(stale.iter().map(|it| it["severity"].as_str().unwrap()).collect::<String>(), "warnwarnwarnwarninfo");
    assert_has(&audit.stderr, ".claude/memory leads out of the project");
    assert!(!audit.json.to_string().contains("secret_plan") && !audit.json.to_string().contains("common_cause"));
    let shown = scratch.run(&["audit", "memory"]).stdout;
    assert_has(&shown, "removed or changed: src/cart.ts (now src/basket/cart.ts), addItem, MAX_ITEMS = 8 (now 5)\n");
    assert_has(&shown, "docs/notes/MEMORY.md:1, memory/cart.md:2, memory/cart.md:4\n");
}

#[test]
fn a_memory_with_many_faults_fits_on_a_screen() {
    let scratch = Scratch::new();
    let lines = |name: &str| (10..40).map(|n| format!("- [Note]({name}{n}.md)\n")).collect::<String>();
    scratch.write("memory/MEMORY.md", lines("gone") + &lines("filed"));
    for n in 10..40 {
        scratch.write(format!("memory/shop/filed{n}.md"), "See `src/never.ts`.");
        scratch.write(format!("memory/lost{n}.md"), "Text.");
    }
    let audit = scratch.audit(&["memory"]);
    let counts =
        ["dangling", "orphan", "unverified-anchor"].map(|rule| audit.findings(&format!("memory/{rule}")).len());
    assert_eq!(counts, [60, 30, 30]);
    let shown = scratch.run(&["audit", "memory"]).stdout;
    assert_has(&shown, "memory/MEMORY.md lists files that do not exist: gone10.md, gone11.md,");
    assert_has(&shown, "lists files under the wrong folder: filed10.md (perhaps shop/filed10.md),");
    assert_has(&shown, "memory/MEMORY.md does not list: lost10.md, lost11.md,");
    assert_has(&shown, "filed14.md names 1 anchor that could not be verified: src/never.ts");
    assert_has(&shown, "Further notes name anchors that could not be verified: filed15.md (1),");
    assert!(shown.lines().count() < 40, "{shown}");
}

#[test]
fn a_link_that_lacks_its_folder_is_one_finding_that_says_where_the_file_is() {
    let scratch = Scratch::new();
    scratch.write("memory/MEMORY.md", "- [Cart](cart.md)\n");
    scratch.write("memory/shop/cart.md", "Text.");
    scratch.write("memory/shop/lost.md", "Text.");
    let audit = scratch.audit(&["memory"]);
    assert_eq!(audit.subjects("memory/orphan"), ["shop/lost.md"]);
    assert_has(&audit.findings("memory/dangling")[0]["message"], "which does not exist; it may mean shop/cart.md");
}
