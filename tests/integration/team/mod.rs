//! `share` and `--team`.

mod errors;
mod faults;
mod kept;
mod merging;
mod reading;
mod sharing;
mod unknown_counts;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::ledger::Session;
use crate::scratch::Scratch;

/// A folder that every person of a test can reach.
struct TeamFolder {
    _keeps: tempfile::TempDir,
    path: String,
}

impl TeamFolder {
    /// Its name has what DuckDB would take for a glob.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { path: format!("{}/our [team]", folder.path().canonicalize().unwrap().display()), _keeps: folder }
    }

    fn share(&self, person: &Scratch, name: &str, flags: &[&str]) -> String {
        person.ok(&[&["share", &self.path, "--as", name], flags].concat())
    }

    /// The rows of a query, as someone with no logs of their own sees them.
    fn query(&self, sql: &str) -> Vec<String> {
        Scratch::new()
            .ok(&["sql", "--team", &self.path, "--format", "csv", sql])
            .lines()
            .skip(1)
            .map(String::from)
            .collect()
    }

    /// Every value in every file, and the manifests.
    fn everything(&self) -> String {
        let files = format!("{}/*/*/*/*/*.parquet", self.path.replace('[', "[[]"));
        let rows = Scratch::new().ok(&[
            "sql",
            "--format",
            "csv",
            &format!("from read_parquet('{files}', union_by_name = true)"),
        ]);
        self.files("_manifest.json").iter().fold(rows, |text, manifest| text + &fs::read_to_string(manifest).unwrap())
    }

    fn alter_manifest(&self, person: &str, change: impl FnOnce(&mut Value)) {
        let path =
            self.files(&format!("person={person}/")).into_iter().find(|path| path.ends_with("_manifest.json")).unwrap();
        let mut manifest: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        change(&mut manifest);
        fs::write(path, manifest.to_string()).unwrap();
    }

    /// Gives the one file of a person's table other columns, as another writer might have.
    fn alter(&self, person: &str, table: &str, columns: &str) {
        let of_table = |path: &PathBuf| path.iter().any(|folder| folder == table);
        let file = self.files(&format!("person={person}/")).into_iter().find(of_table).unwrap();
        let scratch = Scratch::new();
        fs::copy(&file, scratch.path("old.parquet")).unwrap();
        scratch.ok(&["sql", &format!("copy (select {columns} from 'old.parquet') to 'new.parquet'")]);
        let bytes = fs::read(scratch.path("new.parquet")).unwrap();
        fs::write(&file, &bytes).unwrap();
        self.alter_manifest(person, |manifest| {
            let mut files = manifest["files"].as_array_mut().unwrap().iter_mut();
            let listed = files.find(|listed| file.ends_with(listed["path"].as_str().unwrap())).unwrap();
            (listed["bytes"], listed["sha256"], listed["digest"]) =
                (bytes.len().into(), sha256(&bytes).into(), "".into());
        });
    }

    /// The files whose path holds these words.
    fn files(&self, words: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(&self.path).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
        files.filter(|path| path.to_str().unwrap().contains(words)).collect()
    }
}

/// Someone with one session of three calls in the repository `shop`.
fn person(session: &str) -> Scratch {
    let scratch = Scratch::new();
    Session::new(&scratch, session, 0, 1000).reads("src/cart.rs", 100).runs("make", 5, Ok(10)).save(&scratch);
    scratch
}

/// Thirty costly sessions, in each of which a command fails with this error.
fn meet_error(scratch: &Scratch, name: &str, error: &str) {
    for number in 0..30 {
        let mut session = Session::new(scratch, &format!("{name}{number}"), number, 150_000);
        let output = format!("Exit code 1\n{error}");
        session.runs("npm test", 1, Err(&output)).works(3).runs("npm test", 1, Ok(10)).save(scratch);
    }
}

/// Makes a folder a clone of `example.com/tide/NAME`, and returns its path.
fn repository(scratch: &Scratch, folder: &str, name: &str) -> String {
    scratch.write(format!("{folder}/.git/HEAD"), "ref: refs/heads/main");
    scratch
        .write(format!("{folder}/.git/config"), format!("[remote \"origin\"]\nurl = git@example.com:tide/{name}.git"));
    scratch.path(folder).to_str().unwrap().trim_end_matches('/').to_owned()
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

const TOKEN: &str = "ghp_0123456789abcdefghijABCDEFGHIJ012345";

const CALLS: &str = "select person, count(*) from model_calls group by person order by person";
