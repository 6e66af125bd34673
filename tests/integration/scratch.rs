//! A scratch home and project, and the real program run inside them.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// Every test's clock: a Monday morning, just after ISO week 2026-W51.
pub const NOW: &str = "2026-12-21T09:00:00Z";

/// A temporary folder holding `home/`, `home/code/shop/` and `bin/`.
pub struct Scratch {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    /// The folder that the program runs in. It looks like a repository, but has no history.
    pub project: PathBuf,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (home, project) = (root.join("home"), root.join("home/code/shop"));
        fs::create_dir_all(project.join(".git")).unwrap();
        fs::create_dir(root.join("bin")).unwrap();
        // The program's PATH holds git and the test's stand-ins, and so never a real agent client.
        std::os::unix::fs::symlink(on_path("git"), root.join("bin/git")).unwrap();
        Self { _folder: folder, root, home, project }
    }

    /// `~/x` lies in the home, an absolute path where it says, and any other in the project.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        path.strip_prefix("~").map_or_else(|_| self.project.join(path), |rest| self.home.join(rest))
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn append(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = fs::File::options().create(true).append(true).open(path).unwrap();
        file.write_all(contents.as_ref()).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Puts a shell script on the program's PATH.
    pub fn stand_in(&self, name: &str, script: &str) -> PathBuf {
        let path = self.write(self.root.join("bin").join(name), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// The store lies outside the home and the project, so that tests can compare those.
    pub fn store(&self) -> PathBuf {
        self.root.join("store.duckdb")
    }

    /// The program with a bare environment. `--db`, `--tz` and `--now` are added unless given.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retrolog"));
        command.env_clear().env("HOME", &self.home).env("PATH", self.root.join("bin"));
        command.current_dir(&self.project).args(args).stdin(std::process::Stdio::null());
        for (flag, value) in
            [("--db", self.store().as_os_str()), ("--tz", OsStr::new("UTC")), ("--now", OsStr::new(NOW))]
        {
            if !args.contains(&flag) {
                command.arg(flag).arg(value);
            }
        }
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Runs the program, expects status 0, and returns its standard output.
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).expect(0).stdout
    }

    /// Runs `audit` with these arguments and returns its JSON.
    pub fn audit(&self, args: &[&str]) -> Audit {
        let ran = self.run(&[&["audit", "--format", "json"], args].concat());
        let json = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("no JSON: {}", ran.stderr));
        Audit { json, status: ran.status, stderr: ran.stderr }
    }

    /// The rows of a query as CSV lines, without the header.
    pub fn query(&self, sql: &str) -> Vec<String> {
        self.ok(&["sql", "--format", "csv", sql]).lines().skip(1).map(String::from).collect()
    }

    /// Every file under a folder with its bytes, to show that a run changed nothing.
    pub fn snapshot(&self, folder: impl AsRef<Path>) -> Vec<(PathBuf, Vec<u8>)> {
        let entries = walkdir::WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().flatten();
        entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap_or_default())).collect()
    }
}

/// A program on the tests' own PATH.
pub fn on_path(name: &str) -> PathBuf {
    which::which(name).unwrap_or_else(|_| panic!("the tests need {name} on PATH"))
}

/// A finished run.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }
}

/// The result of `audit --format json`.
#[derive(Debug)]
pub struct Audit {
    pub json: Value,
    pub status: i32,
    pub stderr: String,
}

impl Audit {
    fn of_rule(&self, list: &str, rule: &str) -> Vec<&Value> {
        self.json[list].as_array().unwrap().iter().filter(|entry| entry["rule"] == rule).collect()
    }

    #[track_caller]
    pub fn check(&self, rule: &str) -> &Value {
        self.of_rule("checks", rule).first().unwrap_or_else(|| panic!("{rule} did not run"))
    }

    /// A rule's findings. It must not have ended in an error.
    #[track_caller]
    pub fn findings(&self, rule: &str) -> Vec<&Value> {
        assert_ne!(self.check(rule)["status"], "error", "{}", self.check(rule));
        self.of_rule("findings", rule)
    }

    /// The subjects of a rule's findings, sorted.
    #[track_caller]
    pub fn subjects(&self, rule: &str) -> Vec<&str> {
        let mut subjects: Vec<_> = self.findings(rule).iter().map(|found| found["subject"].as_str().unwrap()).collect();
        subjects.sort_unstable();
        subjects
    }
}

/// Asserts that a text holds another, and shows the whole text if not.
#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
