//! Which project a logged path belongs to, and which rows `--project` covers.

use std::fs;

use super::lines::yakos::{LOG, finish, start, violation};
use super::lines::{Edit, jsonl};
use super::{rows, rows_of, shop};
use crate::scratch::{Scratch, assert_has};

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
