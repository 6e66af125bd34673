//! A share adds to a part, and removes only what was withdrawn or forgotten.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{CALLS, TeamFolder, person, repository};
use crate::ledger::Session;
use crate::logs::lines::claude::{FOLDER, Transcript};
use crate::scratch::{Scratch, assert_has};

const JOB: &[&str] = &["--machine", "ci", "--db", ":memory:"];
const PROJECTS: &str = "select project, count(*) from model_calls group by project order by project";

fn clone_of(original: &Scratch) -> Scratch {
    let twin = Scratch::new();
    fs::copy(original.store(), twin.store()).unwrap();
    twin
}

#[test]
fn a_new_store_keeps_the_months_and_sessions_that_its_logs_no_longer_hold() {
    let (job, team) = (person("same-month"), TeamFolder::new());
    Session::new(&job, "old", -40 * 86_400, 1000).works(1).save(&job);
    team.share(&job, "ann", JOB);
    fs::remove_dir_all(job.path(FOLDER)).unwrap();
    Session::new(&job, "new", 500, 1000).save(&job);
    team.share(&job, "ann", JOB);
    assert_eq!(
        team.query("select session_id, model_calls from sessions order by all"),
        ["new,1", "old,2", "same-month,3"]
    );

    // A file that only the part has must not be written over, and the loss of its manifest loses no rows.
    let old_calls = team.files("model_calls/month=2026-11").remove(0);
    let whole = fs::read(&old_calls).unwrap();
    fs::write(&old_calls, &whole[..100]).unwrap();
    let refused = job.run(&[&["share", &team.path, "--as", "ann"], JOB].concat()).expect(2);
    assert_has(refused.stderr, "is damaged or half synced, and this store may lack its rows");
    fs::write(&old_calls, whole).unwrap();
    fs::remove_file(&team.files("_manifest.json")[0]).unwrap();
    team.share(&job, "ann", JOB);
    assert_eq!(team.query(CALLS), ["ann,6"]);
}

#[test]
fn a_sessions_rows_are_replaced_unless_the_part_has_more_of_it() {
    let (job, team) = (Scratch::new(), TeamFolder::new());
    let share = |ids: &[&str]| {
        let mut session = Transcript::lead("s", job.project.to_str().unwrap(), 0);
        ids.iter().fold(session.says("go"), |session, id| session.answers(id, 1)).save(&job);
        team.share(&job, "ann", JOB);
        team.query(CALLS)
    };
    assert_eq!(share(&["a", "b", "c"]), ["ann,3"]);
    assert_eq!(share(&["a"]), ["ann,3"], "a shorter copy removes nothing");
    assert_eq!(share(&["x", "y", "z"]), ["ann,3"], "the same calls under other keys are not doubled");
}

#[test]
fn a_clone_of_a_store_and_a_namesake_of_a_machine_remove_nothing() {
    let (ann, team) = (person("both"), TeamFolder::new());
    team.share(&ann, "ann", &[]);
    let (twin, bob) = (clone_of(&ann), clone_of(&ann));
    for (scratch, session) in [(&twin, "twin"), (&ann, "own")] {
        Session::new(scratch, session, 100, 1000).save(scratch);
        team.share(scratch, "ann", &[]);
    }
    Session::new(&bob, "bob", 100, 1000).save(&bob);
    team.share(&bob, "bob", &[]);
    assert_eq!(team.query(CALLS), ["ann,5", "bob,1"]);
    assert_has(bob.ok(&["share", &team.path, "--withdraw"]), "ann has a part with this machine's id");
    assert_has(bob.run(&["share", &team.path, "--withdraw"]).expect(2).stderr, "name it with --as");
    assert_eq!(team.query(CALLS), ["ann,5"]);

    let (cy, dee, team) = (person("c"), person("d"), TeamFolder::new());
    team.share(&cy, "cy", &["--machine", "laptop"]);
    team.share(&dee, "dee", &["--machine", "laptop"]);
    assert_eq!(team.query(CALLS), ["cy,3", "dee,3"]);
    let withdraw = ["share", &team.path, "--withdraw", "--machine", "laptop"];
    dee.ok(&withdraw);
    assert_has(dee.run(&withdraw).expect(2).stderr, "name it with --as");
    assert_has(person("e").run(&withdraw).expect(2).stderr, "name it with --as");
    assert_eq!(team.query(CALLS), ["cy,3"]);
    cy.ok(&[&withdraw[..], &["--db", ":memory:"]].concat());
    assert!(team.files("").is_empty());
}

#[test]
fn sharing_one_project_keeps_the_others_wherever_the_folder_has_moved() {
    let (ann, mut team) = (person("s"), TeamFolder::new());
    let [blog, diary] = ["blog", "diary"].map(|name| repository(&ann, &format!("~/code/{name}"), name));
    let work = |id: &str| {
        for folder in [&blog, &diary] {
            let id = format!("{id}-{}", folder.len());
            Transcript::lead(&id, folder, 0).answers(&id, 1).save(&ann);
        }
    };
    work("first");
    team.share(&ann, "ann", &["--project", &blog]);
    team.share(&ann, "ann", &["--all-projects"]);
    let moved = format!("{} moved", team.path);
    fs::rename(std::mem::replace(&mut team.path, moved.clone()), moved).unwrap();
    work("second");
    assert_has(team.share(&ann, "ann", &[]), "Kept what the part has of example.com/tide/diary");
    assert_eq!(team.query(PROJECTS), ["example.com/tide/blog,2", "example.com/tide/diary,1", "shop,3"]);
}

#[test]
fn a_project_is_withdrawn_from_every_clone_and_other_parts_are_named() {
    let (ann, laptop, team) = (person("s"), Scratch::new(), TeamFolder::new());
    for (scratch, folder) in [(&ann, "blog"), (&ann, "blog-again"), (&laptop, "elsewhere")] {
        let path = repository(scratch, &format!("~/code/{folder}"), "blog");
        Transcript::lead(folder, &path, 0).answers(folder, 1).save(scratch);
    }
    team.share(&ann, "ann", &["--all-projects"]);
    team.share(&laptop, "ann", &["--all-projects", "--machine", "laptop"]);
    Session::new(&ann, "not shared", 100, 1000).save(&ann);

    let withdraw = ["share", &team.path, "--withdraw", "--project", "../blog"];
    let told = ann.ok(&withdraw);
    assert_has(&told, "Took back example.com/tide/blog.");
    assert_has(&told, "--withdraw --as ann --machine laptop --project ../blog");
    assert_eq!(team.query(PROJECTS), ["example.com/tide/blog,1", "shop,3"]);
    assert_has(ann.run(&withdraw).expect(2).stderr, "holds nothing of example.com/tide/blog");

    // A store that has never seen a project can withdraw it by its name.
    Scratch::new().ok(&["share", &team.path, "--withdraw", "--as", "ann", "--machine", "laptop", "--project", "blog"]);
    assert_eq!(team.query(PROJECTS), ["shop,3"]);
}

#[test]
fn a_project_keeps_its_repositorys_name_and_is_withdrawn_under_any_that_it_had() {
    let (ann, team) = (person("s"), TeamFolder::new());
    let [blog, diary] = ["blog", "diary"].map(|name| repository(&ann, &format!("~/code/my-{name}"), name));
    for (folder, id) in [(&blog, "b"), (&diary, "d")] {
        Transcript::lead(id, folder, 0).answers(id, 1).save(&ann);
    }
    let all = [JOB, &["--all-projects"]].concat();
    team.share(&ann, "ann", &all);
    fs::remove_dir_all(blog).unwrap();
    team.share(&ann, "ann", &all);
    assert_eq!(team.query(PROJECTS), ["example.com/tide/blog,1", "example.com/tide/diary,1", "shop,3"]);

    let withdraw = |project| ann.run(&["share", &team.path, "--withdraw", "--machine", "ci", "--project", project]);
    ann.ok(&["forget", "--project", &diary, "--yes"]);
    assert_has(withdraw("blgo").expect(2).stderr, "holds nothing of blgo");
    repository(&ann, ".", "shop");
    assert_has(withdraw(".").expect(0).stdout, "Took back shop.\n");
    assert_eq!(team.query(PROJECTS), ["example.com/tide/blog,1"]);
}

#[test]
fn a_part_of_layout_1_moves_with_its_owners_new_name() {
    let (ann, team) = (person("s"), TeamFolder::new());
    team.share(&ann, "ann", &[]);
    team.alter_manifest("ann", |manifest| (manifest["layout"], manifest["id"]) = (1.into(), ().into()));
    duckdb::Connection::open(ann.store())
        .unwrap()
        .execute_batch("delete from raw.meta where name = 'shared as'")
        .unwrap();
    assert_has(team.share(&ann, "Ann Lee", &[]), "Moved the rows of");
    assert_eq!((team.query(CALLS), team.files("person=ann").len()), (vec!["Ann Lee,3".into()], 0));
}

#[test]
fn what_is_withdrawn_or_forgotten_leaves_the_readers_copies_and_findings() {
    for leaving in [&["share", "--withdraw"][..], &["forget", "--match", "wqnightjar", "--yes"]] {
        let (ann, bob, lead, team) = (Scratch::new(), person("b"), Scratch::new(), TeamFolder::new());
        super::meet_error(&ann, "a", "Error: cannot reach the wqnightjar database");
        team.share(&ann, "ann", &["--with-errors"]);
        team.share(&bob, "bob", &[]);
        let read = ["--team", &team.path, "--all-projects"];
        let report = |flags: &[&str]| lead.ok(&[&["report", "--out", "../out"], &read[..], flags].concat());
        let quoting = || {
            let sql = "select count(*) > 0 from findings where message like '%wqnightjar%'";
            lead.ok(&[&["sql", "--format", "csv", sql], &read[..]].concat()).ends_with("true\n")
        };
        report(&["--redact"]);
        report(&[]);
        Session::new(&bob, "more", 100, 1000).save(&bob);
        team.share(&bob, "bob", &[]);
        assert!(quoting(), "the findings stay while rows are only added");

        if leaving[0] == "share" {
            ann.ok(&["share", &team.path, "--withdraw"]);
        } else {
            ann.ok(leaving);
            assert_has(team.share(&ann, "ann", &["--with-errors"]), "that you have forgotten");
        }
        assert!(!quoting());
        let copies = lead.root.read_dir().unwrap().flatten().filter(|entry| entry.path().is_file());
        let holding = copies.map(|copy| memchr::memmem::find(&fs::read(copy.path()).unwrap(), b"wqnightjar").is_some());
        assert_eq!(holding.collect::<Vec<_>>(), [false, false]);
    }
}

#[test]
fn the_folders_group_is_passed_on() {
    let (ann, team) = (person("s"), TeamFolder::new());
    fs::create_dir(&team.path).unwrap();
    fs::set_permissions(&team.path, fs::Permissions::from_mode(0o2770)).unwrap();
    team.share(&ann, "ann", &[]);
    let folders = walkdir::WalkDir::new(&team.path).into_iter().flatten().filter(|entry| entry.file_type().is_dir());
    let bits: Vec<u32> = folders.map(|folder| folder.metadata().unwrap().permissions().mode() & 0o2000).collect();
    // Only Linux gives a new folder its parent's bit. The others always give it its parent's group.
    assert!(bits.len() > 5 && (bits.iter().all(|bit| *bit != 0) || !cfg!(target_os = "linux")), "{bits:?}");
}
