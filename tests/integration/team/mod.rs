//! `share` and `--team`.

mod faults;
mod kept;
mod reading;
mod sharing;

use std::path::PathBuf;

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

const CALLS: &str = "select person, count(*) from model_calls group by person order by person";
