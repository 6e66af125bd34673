use super::*;

fn resolver(aliases: &[(&str, &str)]) -> Resolver {
    let home = tempfile::tempdir().unwrap();
    let aliases = aliases.iter().map(|(old, new)| (old.to_string(), new.to_string())).collect();
    Resolver::new(&Places::resolve(Some(home.path())).unwrap(), &aliases)
}

fn at(path: &str) -> LoggedPath<'_> {
    LoggedPath { path, ..LoggedPath::default() }
}

#[track_caller]
fn assert_placed(resolver: &Resolver, cases: &[(LoggedPath, &str)]) {
    let logged: Vec<_> = cases.iter().map(|(logged, _)| logged.clone()).collect();
    for ((logged, expected), project) in cases.iter().zip(resolver.projects(&logged)) {
        assert_eq!(project, *expected, "{}", logged.path);
    }
}

#[test]
fn a_removed_worktree_belongs_to_its_repository() {
    let of = |path, remote| LoggedPath { remote: Some(remote), ..at(path) };
    let cases = [
        (at("/w/shop/.worktrees/4"), "/w/shop"),
        (at("/w/shop/.worktrees/ann/fix/src"), "/w/shop"),
        (at("/w/shop/.worktrees/a/.claude/worktrees/b"), "/w/shop"),
        (at("/w/shop.worktrees/fix"), "/w/shop"),
        (at("/w/shop/docs"), "/w/shop"),
        (at("/home/ann/.codex/worktrees/9a1f/shop/src"), "/w/shop"),
        (at("/home/ann/.cursor/worktrees/shop/abc"), "/w/shop"),
        (at("/home/ann/.worktrees/shop/fix"), "/w/shop"),
        // The remote outranks the name, and one's own checkout another person's.
        (of("/home/ann/api", "h/a/api"), "/home/ann/api"),
        (of("/home/bob/api", "h/a/api"), "/home/bob/api"),
        (of("/home/bob/.codex/worktrees/1/service", "h/a/api"), "/home/bob/api"),
        (of("/home/bob/.codex/worktrees/2/api", "h/other/api"), "/home/bob/.codex/worktrees/api"),
        // Two checkouts fit equally well, so neither is chosen.
        (at("/home/eve/.codex/worktrees/1/api"), "/home/eve/.codex/worktrees/api"),
        (at("/home/eve/.codex/worktrees/2/api"), "/home/eve/.codex/worktrees/api"),
    ];
    assert_placed(&resolver(&[]), &cases);
}

#[test]
fn a_subfolder_joins_the_folder_around_it_only_on_evidence() {
    let checkout = |path| LoggedPath { was_in_checkout: true, ..at(path) };
    let cases = [
        (checkout("/w/shop"), "/w/shop"),
        (checkout("/w/shop/web"), "/w/shop"),
        (at("/w/shop/web/src"), "/w/shop"),
        (LoggedPath { remote: Some("h/a/vendored"), ..checkout("/w/shop/vendored") }, "/w/shop/vendored"),
        (at("/notes"), "/notes"),
        (LoggedPath { entered_from: Some("/notes"), ..at("/notes/2026") }, "/notes"),
        (at("/notes/other"), "/notes/other"),
        (checkout("/Users/ann"), "/Users/ann"),
        (LoggedPath { entered_from: Some("/Users/ann"), ..at("/Users/ann/app") }, "/Users/ann/app"),
    ];
    assert_placed(&resolver(&[]), &cases);
}

#[test]
fn every_windows_spelling_is_one_project() {
    let spellings = [
        r"C:\Users\Ann\shop",
        r"c:\users\ann\Shop\",
        "C:/Users/Ann/shop",
        r"\\?\C:\Users\Ann\shop",
        "/c/Users/Ann/shop",
        "/mnt/c/Users/Ann/shop",
        r"C:\Users\Ann\shop\.claude\worktrees\fix",
        r"C:\Users\Ann\shop\src",
        r"C:\Users\Ann\.codex\worktrees\9a1f\Shop",
    ];
    let mut cases = Vec::from(spellings.map(|path| (at(path), r"C:\Users\Ann\shop")));
    cases.extend([
        (at("/d/Shop"), "/d/Shop"),
        (at(r"\\wsl$\Ubuntu\home\ann\app"), "/home/ann/app"),
        (at(r"\\Files\team\app"), r"\\Files\team\app"),
        (at(r"\\?\UNC\files\team\app"), r"\\Files\team\app"),
        // Under WSL the folder is on this disk, so it keeps the spelling that reaches it.
        (LoggedPath { root: Some("/mnt/c/Code/app"), ..at("/mnt/c/Code/app") }, "/mnt/c/Code/app"),
        (at(r"C:\code\app\src"), "/mnt/c/Code/app"),
    ]);
    assert_placed(&resolver(&[]), &cases);
}

#[test]
fn an_alias_may_be_a_glob_and_one_that_matches_nothing_is_named() {
    let aliases = [
        ("/w/shop-*", "/shop"),
        ("/w/shop-old", "/old"),
        ("/w/[id]", "/id"),
        (r"D:\Src\*\shop", "/shop"),
        ("/typo*", "/x"),
    ];
    let cases = [
        (at("/w/shop-2/src"), "/shop"),
        (at("/w/shop-old/src"), "/old"),
        (at("/w/deep/shop-2"), "/w/deep/shop-2"),
        (at("/w/[id]"), "/id"),
        (at(r"d:\src\ann\shop"), "/shop"),
    ];
    assert_placed(&resolver(&aliases), &cases);
    assert_eq!(resolver(&aliases).idle_aliases(&cases.map(|(logged, _)| logged)), ["/typo*"]);
}
