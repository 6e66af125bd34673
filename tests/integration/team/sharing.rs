//! What leaves the machine, and when.

use serde_json::json;

use super::{CALLS, TOKEN, TeamFolder, person, repository};
use crate::ledger::Session;
use crate::logs::lines::claude::Transcript;
use crate::scratch::{Scratch, assert_has};

#[test]
fn no_prompt_secret_command_title_home_or_host_is_in_the_folder() {
    let (scratch, team) = (Scratch::new(), TeamFolder::new());
    let (home, host) = (scratch.home.to_str().unwrap(), gethostname::gethostname().into_string().unwrap());
    scratch.write("~/.config/retrolog/config.toml", "keep_titles = true");
    let mut session = Session::new(&scratch, "s", 0, 1000);
    session.runs("deploy --note PLANTED-COMMAND --token ghp_0123456789abcdefghijABCDEFGHIJ012345", 1, Ok(10));
    session.runs("ssh x", 1, Err(&format!("Exit code 1\nerror: cannot reach {host} with {home}/keys/id")));
    session.uses("Read", json!({"file_path": format!("{home}/PLANTED-DIARY.md")}), 1, Ok(10)).reads("src/cart.rs", 10);
    session.transcript.push(json!({"type": "ai-title", "aiTitle": "PLANTED-TITLE"}));
    session
        .answers()
        .transcript
        .with(json!({"message": {"model": format!("{home}/models/local.gguf")}}))
        .save(&scratch);
    Transcript::lead("at-home", home, 0)
        .uses("Read", json!({"file_path": format!("{home}/PLANTED-NOTES.md")}), None)
        .save(&scratch);
    let run = json!({"type": "dispatch_finished", "ts": "2026-12-15T10:00:00Z", "agent": "backend", "project": scratch.project,
        "exit_code": 1, "task_preview": "PLANTED-TASK", "stderr_tail": "PLANTED-ERROR", "note": "PLANTED-EXTRA"});
    scratch.write("~/.yakos-state/dispatch-log.ndjson", format!("{run}\n"));

    assert_has(team.share(&scratch, "ann", &["--all-projects", "--dry-run"]), "relative_path, outcome, error_class");
    assert!(!std::path::Path::new(&team.path).exists());
    team.share(&scratch, "ann", &["--all-projects", "--with-errors"]);
    let everything = team.everything();
    let words = |text: &str| format!(" {} ", text.replace(|c: char| !c.is_alphanumeric(), " "));
    assert!(host.len() < 3 || host == "localhost" || !words(&everything).contains(&words(&host)), "{everything}");
    for private in ["PRIVATE", "PLANTED", "ghp_", home, scratch.root.to_str().unwrap()] {
        assert!(!everything.contains(private), "{private} is in:\n{everything}");
    }
    ["src/cart.rs", "deploy", "cannot reach", "backend", "(home)"]
        .iter()
        .for_each(|kept| assert_has(&everything, kept));
    assert_eq!(
        team.query("select count(command), count(path), count(file), count(error), count(task) from tool_calls"),
        ["0,0,0,0,2"]
    );
}

#[test]
fn only_named_projects_are_shared_and_each_stays_until_it_is_taken_back() {
    let (scratch, team) = (person("s"), TeamFolder::new());
    for project in ["blog", "diary"] {
        let folder =
            scratch.write(format!("~/code/{project}/.git/config"), "").parent().unwrap().parent().unwrap().to_owned();
        Transcript::lead(project, folder.to_str().unwrap(), 0).answers(project, 1).save(&scratch);
    }
    scratch.write(".git/HEAD", "ref: refs/heads/main");
    scratch.write(".git/config", "[remote \"origin\"]\nurl = https://ann:s3cret@example.com/tide/shop.git");
    // A clone cannot have another project shared as its own.
    scratch.write(".retrolog.toml", "[aliases]\n\"~/code/diary\" = \".\"");
    let projects = || team.query("select distinct project from usage order by project");
    team.share(&scratch, "ann", &[]);
    assert_eq!(projects(), ["example.com/tide/shop"]);
    team.share(&scratch, "ann", &["--project", "../blog"]);
    assert_eq!(projects(), ["blog", "example.com/tide/shop"]);
    assert_has(scratch.ok(&["share", &team.path, "--withdraw", "--project", "."]), "Took back example.com/tide/shop");
    assert_eq!(projects(), ["blog"]);
    team.share(&scratch, "ann", &["--all-projects"]);
    team.share(&scratch, "ann", &[]);
    assert_eq!(projects(), ["blog", "diary", "example.com/tide/shop"]);

    let outside = scratch.command(&["share", &team.path, "--as", "ann"]).current_dir(&scratch.root).output().unwrap();
    assert_has(String::from_utf8_lossy(&outside.stderr), "--project PATH or --all-projects");
    assert_has(scratch.run(&["share", &team.path, "--as", "../ann"]).expect(2).stderr, "starting with a letter");
}

#[test]
fn a_repository_below_the_shared_one_is_a_project_of_its_own() {
    let (scratch, team) = (person("s"), TeamFolder::new());
    let (home, side) = (repository(&scratch, "~", "dotfiles"), repository(&scratch, "scratch/side", "side"));
    let papers = scratch.write("~/papers/tax.md", "").parent().unwrap().to_str().unwrap().to_owned();
    for (id, folder) in [("home", &home), ("side", &side), ("papers", &papers)] {
        Transcript::lead(id, folder, 0).answers(id, 1).save(&scratch);
    }
    let projects = || team.query("select distinct project from usage order by project");
    assert!(
        scratch.command(&["share", &team.path, "--as", "ann"]).current_dir(papers).output().unwrap().status.success()
    );
    assert_eq!(projects(), ["example.com/tide/dotfiles"]);
    assert_has(team.share(&scratch, "ann", &[]), "This does not cover ~/code/shop/scratch/side");
    assert_eq!(projects(), ["example.com/tide/dotfiles", "shop"]);
}

#[test]
fn no_file_of_another_repository_token_account_or_home_is_among_the_names() {
    let (scratch, team) = (Scratch::new(), TeamFolder::new());
    let (home, shop) = (scratch.home.to_str().unwrap(), scratch.project.to_str().unwrap());
    scratch.write(".git/HEAD", "ref: refs/heads/main");
    scratch.write(".git/config", "[remote \"origin\"]\nurl = nas:/home/PLANTED/git/shop.git");
    repository(&scratch, "vendor/side", "side");
    let mut session = Session::new(&scratch, "s", 0, 1000);
    session.transcript.model =
        "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-sonnet-4-5-20250929-v1:0";
    session.transcript.envelope["gitBranch"] = format!("fix/{TOKEN}").into();
    for file in [
        format!("{home}/code/client/.worktrees/fix/PLANTED.md"),
        format!("{home}/code/client/.claude/worktrees/fix/PLANTED.md"),
        format!("{home}/.codex/worktrees/9a1f/client/PLANTED.md"),
        format!("{shop}/src/../../client/PLANTED.md"),
        "src/../../client/PLANTED.md".into(),
        format!("{shop}/vendor/side/PLANTED.md"),
        format!("{shop}/.worktrees/fix/src/cart.rs"),
        format!("{shop}/src/..till.rs"),
    ] {
        session.uses("Read", json!({"file_path": file}), 1, Ok(10));
    }
    session.save(&scratch);
    team.share(&scratch, "ann", &[]);
    let everything = team.everything();
    for private in ["PLANTED", "planted", TOKEN, "123456789012"] {
        assert!(!everything.contains(private), "{private} is in:\n{everything}");
    }
    let files = "select relative_path from tool_calls where relative_path is not null order by ts";
    assert_eq!(team.query(files), ["src/cart.rs", "src/..till.rs"]);
    // The model keeps its price and its region's, and the checkout still finds its project.
    let cost = "select round(sum(api_equivalent_usd), 9) from window_model_calls";
    let both = [&[][..], &["--team", &team.path]]
        .map(|flags| scratch.ok(&[&["sql", "--format=csv", "--project", ".", cost], flags].concat()));
    assert!(both[0] == both[1] && both[0].contains("\n0.0"), "{both:?}");
    assert_eq!(team.query("select distinct project, branch from model_calls"), ["nas/~/git/shop,fix/***"]);
}

#[test]
fn a_host_that_is_named_like_the_repository_does_not_rename_it() {
    let (scratch, team) = (person("s"), TeamFolder::new());
    repository(&scratch, ".", "cart");
    scratch.ok(&["ingest"]);
    duckdb::Connection::open(scratch.store()).unwrap().execute_batch("update raw.sources set host = 'cart'").unwrap();
    team.share(&scratch, "ann", &[]);
    assert_eq!(
        team.query("select project, relative_path from tool_calls where kind = 'read'"),
        ["example.com/tide/cart,src/cart.rs"]
    );
}

#[test]
fn only_changed_months_are_written_and_what_is_forgotten_or_withdrawn_is_gone() {
    let (scratch, other, team) = (person("new"), person("other"), TeamFolder::new());
    Session::new(&scratch, "old", -40 * 86_400, 1000).works(1).save(&scratch);
    team.share(&other, "bob", &[]);
    team.share(&scratch, "ann", &[]);
    let written = |words| {
        team.files(words)
            .iter()
            .map(|path| (path.clone(), path.metadata().unwrap().modified().unwrap()))
            .collect::<Vec<_>>()
    };
    let (november, december) = (written("month=2026-11"), written("month=2026-12"));
    Session::new(&scratch, "newer", 500, 1000).save(&scratch);
    team.share(&scratch, "ann", &[]);
    assert!(!november.is_empty() && november == written("month=2026-11"));
    assert!(december != written("month=2026-12") && december.len() == written("month=2026-12").len());

    // This reader keeps its copy of the folder from run to run.
    let calls = || {
        other.ok(&["sql", "--team", &team.path, "--format", "csv", CALLS]).lines().skip(1).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(calls(), "ann,6 bob,3");
    scratch.ok(&["forget", "--before", "2026-12-01", "--yes"]);
    team.share(&scratch, "Ann Lee", &[]);
    assert_eq!(
        (calls().as_str(), team.files("month=2026-11").len(), team.files("person=ann").len()),
        ("Ann Lee,4 bob,3", 0, 0)
    );
    scratch.ok(&["share", &team.path, "--withdraw"]);
    assert_eq!((calls().as_str(), team.files("person=Ann").len()), ("bob,3", 0));
    assert_eq!(other.query("select count(*), count(person) from model_calls"), ["3,0"]);
}

#[test]
fn ingest_says_what_to_do_with_an_export_or_a_team_folder() {
    let (scratch, team) = (person("s"), TeamFolder::new());
    team.share(&scratch, "ann", &[]);
    scratch.ok(&["export", "exports/ann"]);
    assert_has(scratch.run(&["ingest", &team.path]).expect(2).stderr, "retrolog report --team");
    assert_has(scratch.run(&["ingest", "exports"]).expect(2).stderr, "each person runs `retrolog share DIR --as NAME`");
    assert_has(scratch.run(&["cost", "--team", "exports/ann"]).expect(2).stderr, "that is an export");
    assert_has(scratch.run(&["cost", "--team", "exports"]).expect(2).stderr, "nobody has shared");
    assert_has(scratch.run(&["cost", "--team", "nowhere"]).expect(2).stderr, "cannot read that folder");
    assert_has(scratch.run(&["forget", "--team", &team.path, "--before", "7d"]).expect(2).stderr, "takes no --team");
}
