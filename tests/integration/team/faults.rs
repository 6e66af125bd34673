//! A team folder is other people's input, and is written by programs that get killed.

use std::fs;
use std::process::Stdio;
use std::time::Instant;

use serde_json::Value;

use super::{CALLS, TeamFolder, person};
use crate::ledger::Session;
use crate::scratch::{Scratch, assert_has};

#[test]
fn a_half_synced_damaged_or_newer_part_is_named_and_the_rest_loads() {
    let (ann, bob, team) = (person("a"), person("b"), TeamFolder::new());
    team.share(&ann, "ann", &[]);
    team.share(&bob, "bob", &[]);
    let of_bob =
        |words: &str| team.files(words).into_iter().find(|path| path.to_str().unwrap().contains("person=bob")).unwrap();
    let (manifest, calls, threads) = (of_bob("_manifest.json"), of_bob("model_calls"), of_bob("threads"));
    let [listing, rows, other_rows] = [&manifest, &calls, &threads].map(|path| fs::read(path).unwrap());
    let listed = |change: &dyn Fn(&mut Value)| {
        let mut json: Value = serde_json::from_slice(&listing).unwrap();
        change(&mut json);
        json.to_string().into_bytes()
    };
    let of_other_table = listed(&|json| {
        let file = json["files"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .find(|file| file["path"].as_str().unwrap().starts_with("model_calls"));
        let sha256 = super::sha256(&other_rows);
        file.unwrap()
            .as_object_mut()
            .unwrap()
            .extend([("bytes".into(), other_rows.len().into()), ("sha256".into(), sha256.into())]);
    });
    let read = || ann.run(&["sql", "--team", &team.path, "--format", "csv", CALLS]);
    for (new_listing, new_rows, cause) in [
        (Some(listing.clone()), None, "is missing, or not synced yet"),
        (Some(listing.clone()), Some(rows[..rows.len() / 2].to_vec()), "is damaged or half synced"),
        (Some(listing.clone()), Some(vec![0; rows.len()]), "is damaged or half synced"),
        (None, Some(rows.clone()), "it has no _manifest.json"),
        (Some(listing[..40].to_vec()), Some(rows.clone()), "_manifest.json is damaged"),
        (
            Some(listed(&|json| json["files"][0]["path"] = "../../x.parquet".into())),
            Some(rows.clone()),
            "no file of a part",
        ),
        (Some(of_other_table), Some(other_rows.clone()), "its rows cannot be read"),
        (Some(listed(&|json| json["layout"] = 99.into())), Some(rows.clone()), "a newer version of retrolog wrote it"),
    ] {
        for (path, bytes) in [(&manifest, new_listing), (&calls, new_rows)] {
            bytes.map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes)).unwrap();
        }
        // The second run uses the copy that the first made.
        for ran in [read(), read()].map(|ran| ran.expect(2)) {
            assert!(
                ran.stdout.ends_with("\nann,3\n") && ran.stderr.contains("person=bob/machine="),
                "{cause}: {ran:?}"
            );
            assert_has(ran.stderr, cause);
        }
    }
    let report = ann.run(&["report", "--team", &team.path, "--out", "out"]).expect(2);
    assert_has(report.stdout, "The totals are incomplete. What bob shared could not all be read.");
    assert_has(bob.run(&["share", &team.path, "--as", "bob"]).expect(2).stderr, "upgrade retrolog");

    // Sharing again mends a damaged file, and a byte order mark on the manifest changes nothing.
    fs::write(&manifest, &listing).unwrap();
    fs::write(&calls, "damaged").unwrap();
    team.share(&bob, "bob", &[]);
    fs::write(&manifest, [&b"\xef\xbb\xbf"[..], &fs::read(&manifest).unwrap()].concat()).unwrap();
    assert!(read().expect(0).stdout.ends_with("\nann,3\nbob,3\n"));
}

#[test]
fn a_part_with_an_absurd_value_is_named_and_breaks_no_total() {
    let (ann, bob, team) = (person("a"), person("b"), TeamFolder::new());
    team.share(&ann, "ann", &[]);
    for (table, column, value) in [
        ("model_calls", "input_tokens", "9223372036854775807"),
        ("model_calls", "output_tokens", "-9223372036854775807"),
        ("model_calls", "price_factor", "'nan'::double"),
        ("tool_calls", "result_bytes", "4611686018427387904"),
        ("session_events", "ts", "'infinity'::timestamptz"),
    ] {
        team.share(&bob, "bob", &[]);
        team.alter("bob", table, &format!("* replace ({value} as {column})"));
        let ran = ann.run(&["cost", "--by", "person", "--team", &team.path]).expect(2);
        assert!(ran.stdout.contains("ann") && ran.stderr.contains("person=bob/machine="), "{ran:?}");
        assert_has(ran.stderr, &format!("its column {column} has a value that no log can hold"));
    }
}

#[test]
fn a_share_that_is_killed_leaves_the_old_state_or_the_new_one() {
    let (ann, team) = (person("first"), TeamFolder::new());
    team.share(&ann, "ann", &[]);
    let add = |round: i64| {
        (0..6).for_each(|month| {
            Session::new(&ann, &format!("s{round}m{month}"), -31 * 86_400 * month, 1000).works(1).save(&ann)
        });
        ann.ok(&["ingest"]);
    };
    add(0);
    let began = Instant::now();
    team.share(&ann, "ann", &["--no-ingest"]);
    let (took, mut shared, mut killed) = (began.elapsed(), 15, 0);
    for round in 1..=8 {
        add(round.into());
        let mut share =
            ann.command(&["share", &team.path, "--as", "ann", "--no-ingest"]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(took * round / 9);
        share.kill().unwrap();
        killed += u32::from(!share.wait().unwrap().success());
        let seen = team.query("select (select count(*) from model_calls), (select count(*) from tool_calls), (select count(*) from sessions)");
        let state = |calls: u32| [format!("{calls},{},{}", calls.div_ceil(2), (calls - 1) / 2)];
        shared = [shared, 15 + 12 * round]
            .into_iter()
            .find(|calls| seen == state(*calls))
            .unwrap_or_else(|| panic!("{seen:?}"));
    }
    assert!(killed > 0);
    team.share(&ann, "ann", &[]);
    let manifest: Value = serde_json::from_slice(&fs::read(&team.files("_manifest.json")[0]).unwrap()).unwrap();
    assert_eq!(
        team.files("").len(),
        1 + manifest["files"].as_array().unwrap().len(),
        "nothing of a killed share is left"
    );
    assert_eq!(team.query(CALLS), ["ann,111"]);
}

#[test]
fn several_people_share_at_once() {
    let team = TeamFolder::new();
    let people: Vec<(&str, Scratch)> =
        ["ann", "ann", "bob", "cy"].into_iter().zip(["a", "b", "c", "d"].map(person)).collect();
    std::thread::scope(|scope| {
        for (name, scratch) in &people {
            scope.spawn(|| team.share(scratch, name, &[]));
        }
    });
    assert_eq!(team.query(CALLS), ["ann,6", "bob,3", "cy,3"]);
}
