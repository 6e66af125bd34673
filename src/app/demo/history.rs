//! Gives the sample project a short git history, so that the memory audit can prove an anchor stale.

use std::path::Path;

use anyhow::Result;
use include_dir::{Dir, DirEntry, include_dir};
use walkdir::WalkDir;

use crate::base::files;
use crate::base::git::Git;

/// The sources as they were before the refactoring that the sample's memory has missed.
static FIRST_STATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-data/history");

const AUTHOR: &str = "tidepool sample <sample@example.com>";

/// Makes the unpacked project a repository. Without a working git it gets an empty `.git` folder,
/// which still marks it as a project.
pub(crate) fn create(project: &Path) -> Result<()> {
    let git_folder = project.join(".git");
    let start_afresh = || {
        files::remove_folder(&git_folder)?;
        files::create_folder(&git_folder)
    };
    start_afresh()?;
    let commits = commits(project)?;
    let git = Git::new(project, None);
    let import = || {
        git.output(&["init", "--quiet", "--template="], b"")?;
        git.output(&["symbolic-ref", "HEAD", "refs/heads/main"], b"")?;
        git.output(&["fast-import", "--quiet"], &commits)?;
        git.output(&["reset", "--quiet"], b"")
    };
    import().map(drop).or_else(|_| start_afresh())
}

/// The input of `git fast-import`. Only the last commit holds files that name the home, so the
/// others have the same ids wherever the sample is unpacked.
fn commits(project: &Path) -> Result<Vec<u8>> {
    let mut today = Vec::new();
    for entry in WalkDir::new(project).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            let bytes = files::read_bytes(entry.path())?.unwrap_or_default();
            today.push((files::path_text(entry.path().strip_prefix(project)?), bytes));
        }
    }
    let first = embedded(&FIRST_STATE);
    let is_source = |path: &str| path.starts_with("src/") || path == "package.json";
    let sources: Vec<_> = today.iter().filter(|(path, _)| is_source(path)).cloned().collect();
    let mut stream = Vec::new();
    for (time, message, state) in [
        (1_793_005_200, "Book seats and price fares", &first),
        (1_795_600_800, "Price vehicles by length, and hold seats for longer", &sources),
        (1_797_609_600, "Add the agents' setup and notes", &today),
    ] {
        let size = message.len();
        stream.extend(
            format!("commit refs/heads/main\ncommitter {AUTHOR} {time} +0000\ndata {size}\n{message}\ndeleteall\n")
                .bytes(),
        );
        for (path, bytes) in state {
            stream.extend(format!("M 100644 inline {path}\ndata {}\n", bytes.len()).bytes());
            stream.extend(bytes);
        }
    }
    Ok(stream)
}

fn embedded(folder: &Dir) -> Vec<(String, Vec<u8>)> {
    let files_of = |entry: &DirEntry| match entry {
        DirEntry::Dir(folder) => embedded(folder),
        DirEntry::File(file) => vec![(files::path_text(file.path()), file.contents().to_vec())],
    };
    folder.entries().iter().flat_map(files_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_history_is_the_same_every_time_and_ends_with_the_tree() {
        let folder = tempfile::tempdir().unwrap();
        files::write_atomically(&folder.path().join("src/new.ts"), b"1").unwrap();
        let ask = |args: &[&str]| String::from_utf8(Git::new(folder.path(), None).output(args, b"").unwrap()).unwrap();
        let logs = [(); 2].map(|()| {
            create(folder.path()).unwrap();
            ask(&["log", "--name-status", "--no-renames"])
        });
        assert_eq!(logs[0], logs[1]);
        assert!(logs[0].contains("D\tsrc/fares.ts"), "{}", logs[0]);
        assert_eq!(ask(&["status", "--porcelain"]), "");
    }
}
