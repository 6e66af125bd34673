//! Which project a logged path belongs to, and which rows `--project` covers.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::lines::claude::Transcript;
use super::lines::codex::Rollout;
use super::lines::yakos::{LOG, finish, start, violation};
use super::lines::{Edit, jsonl};
use super::{rows, rows_of, shop};
use crate::scratch::{Scratch, assert_has, on_path};

#[test]
fn paths_resolve_by_alias_git_root_and_worktree_and_are_remembered() {
    let scratch = Scratch::new();
    let shop = shop(&scratch);
    scratch.write("~/code/tree/.git", format!("gitdir: {shop}/.git/worktrees/tree\n"));
    scratch.write("~/code/gone/.git/HEAD", "");
    scratch.write("~/.git/HEAD", "");
    scratch.write("src/main.ts", "");
    let cases = [
        ("~/code/shop/", "~/code/shop"),
        ("~/code/shop/src/deep", "~/code/shop"),
        ("~/code/shop/.claude/worktrees/fix/src", "~/code/shop"),
        ("~/code/tree/src", "~/code/shop"),
        ("~/code/shop-two", "~/code/shop-two"),
        ("~/code/gone/lib", "~/code/gone"),
        ("/far/app/.claude/worktrees/fix", "/far/app"),
        ("/far/app/docs", "/far/app"),
        ("/old/shop/src", "/old/shop/src"),
        // These would lead into the project that the program runs in.
        ("src", "src"),
        (".", "."),
        ("../shop", "../shop"),
    ];
    let home = scratch.home.to_str().unwrap();
    scratch.write(LOG, jsonl(&cases.map(|(path, _)| finish("a", &path.replace('~', home), 0, 0))));
    let sql = "select path, project from dispatches order by line";
    let mut expected = cases.map(|(path, project)| format!("{path} {project}"));
    assert_eq!(rows(&scratch, sql), expected);

    // A root outlives its folder, and a new alias reaches old rows.
    for folder in ["~/code/gone", "~/code/tree"] {
        fs::remove_dir_all(scratch.path(folder)).unwrap();
    }
    scratch.write(".retrolog.toml", "[aliases]\n'/old/shop' = '~/code/shop'\n");
    expected[8] = "/old/shop/src ~/code/shop".into();
    assert_eq!(rows(&scratch, sql), expected);
}

#[test]
fn a_name_narrows_to_its_project_and_what_is_left_out_is_said() {
    let scratch = Scratch::new();
    let shop = shop(&scratch);
    scratch.write("~/agent-control/store/.project-path", format!("{shop}\n"));
    let lines = [
        start("early", shop, 0),
        violation("early", 10, 0.9),
        finish("early", "", 10, 0).without("project"),
        finish("twin", shop, 20, 0),
        finish("twin", "/far/other", 20, 0),
        finish("lone", "", 30, 0).without("project"),
    ];
    scratch.write(LOG, jsonl(&lines));
    assert_has(scratch.ok(&["ingest"]), "1 dispatch could not be placed in a project");

    let audit = scratch.audit(&["dispatch", "--project", "store"]);
    assert_eq!(audit.subjects("dispatch/budget-violation"), ["early"]);
    let cost = scratch.run(&["cost", "--project", "store", "--json"]).expect(0);
    assert_has(&cost.stdout, "\"events\":2,");
    assert_has(&cost.stderr, "1 dispatch in 1 other project");
    assert_has(&cost.stderr, "1 dispatch in this window could not be placed");

    // A project that is not on this disk answers to the last part of its path.
    let json = scratch.ok(&["sql", "--project", "other", "--format", "json", "select project from window_dispatches"]);
    assert_eq!(rows_of(&scratch, &json), ["/far/other"]);
    assert_has(scratch.run(&["cost", "--project", "stor"]).expect(2).stderr, "store");
}

/// Runs git in the scratch home, and returns what it printed.
fn git(scratch: &Scratch, args: &str) -> String {
    let mut command = Command::new(on_path("git"));
    command.env_clear().env("HOME", &scratch.home).current_dir(&scratch.home);
    let ran = command
        .args(["-c", "user.name=Ann", "-c", "user.email=ann@shop.invalid"])
        .args(args.split(' '))
        .output()
        .unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8(ran.stdout).unwrap().trim().to_owned()
}

#[test]
fn every_checkout_of_a_repository_is_one_project_with_one_name_and_remote() {
    let scratch = Scratch::new();
    let home = scratch.home.to_str().unwrap();
    for args in [
        "init -q local",
        "-C local commit -q --allow-empty -m first",
        "clone -q --bare local api.git",
        "-C api.git remote set-url origin https://ann:hunter2@git.example/Tide/api.git",
        "-C api.git worktree add -q ../api-fix",
        "-C api.git worktree add -q ../api-next",
    ] {
        git(&scratch, args);
    }
    let paths =
        ["~/local", "~/api-fix", "~/api-next/src", "/w/cli/.worktrees/4", "/w/cli/.worktrees/ann/fix", "/x/cli"];
    scratch.write(LOG, jsonl(&paths.map(|path| finish("a", &path.replace('~', home), 0, 0))));
    Rollout::new("main", "/w/cli", 0, json!({})).save(&scratch);
    Rollout::new("gone", &format!("{home}/.codex/worktrees/9a1f/cli"), 0, json!({})).save(&scratch);
    // One session went into a subfolder, and another began in a subfolder of a checkout.
    let mut lead = Transcript::lead("went", "/notes", 0);
    lead.answers("a", 1).answers("b", 1).with(json!({"cwd": "/notes/2026"})).save(&scratch);
    for (session, folder) in [("top", "/far/app"), ("sub", "/far/app/web")] {
        Transcript::lead(session, folder, 0).answers(session, 1).with(json!({"gitBranch": "main"})).save(&scratch);
    }
    scratch.ok(&["ingest"]);
    // Only the remote that the logs name tells which `cli` the removed worktree was of.
    let logged = "update raw.threads set repository = 'git.example/tide/cli' where source = 'codex'";
    duckdb::Connection::open(scratch.store()).unwrap().execute_batch(logged).unwrap();

    let sql = "select project, name, repository from projects order by name";
    let expected = [
        "~/api.git api.git git.example/tide/api".to_owned(),
        "/far/app app -".into(),
        format!("~/local local {}", git(&scratch, "-C local rev-parse HEAD")),
        "/notes notes -".into(),
        "/w/cli w/cli git.example/tide/cli".into(),
        "/x/cli x/cli -".into(),
    ];
    assert_eq!(rows(&scratch, sql), expected);

    // All of it is remembered, and git is not asked again.
    for folder in ["~/api.git", "~/api-fix", "~/api-next", "~/.claude", "~/.codex"] {
        fs::remove_dir_all(scratch.path(folder)).unwrap();
    }
    fs::remove_file(scratch.root.join("bin/git")).unwrap();
    scratch.stand_in("git", &format!(": > {home}/git-ran"));
    scratch.append(LOG, jsonl(&[finish("b", &format!("{home}/local"), 5, 0)]));
    assert_eq!(rows(&scratch, sql), expected);
    assert!(!scratch.path("~/git-ran").exists());

    scratch.ok(&["report", "--all-projects", "--week", "last", "--redact", "--out", "out"]);
    ["| w/cli |", "| x/cli |"].iter().for_each(|name| assert_has(scratch.read("out/report.md"), name));

    scratch.write("~/.config/retrolog/config.toml", "[aliases]\n'/*/cli' = '/cli'\n'/slip/*' = '/cli'\n");
    let ran =
        scratch.run(&["sql", "--project", "cli", "--format", "csv", "select count(*) as n from window_dispatches"]);
    assert_eq!(ran.stdout, "n\n3\n");
    assert_has(&ran.stderr, "the alias for /slip/* matches no logged path");
    assert_eq!(ran.stderr.matches("warning").count(), 1, "{}", ran.stderr);
}
