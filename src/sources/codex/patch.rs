//! Finds the files that a patch changes, and by how many lines.

use std::path::Path;

use super::wire::entries;
use crate::base::files;
use crate::ingest::json::Raw;

/// Lines added and removed.
pub(super) type Lines = (i64, i64);

#[derive(Debug, PartialEq)]
pub(super) struct Change {
    pub(super) path: String,
    pub(super) lines: Option<Lines>,
}

pub(super) fn in_folder(file: &str, folder: Option<&str>) -> String {
    files::path_text(&Path::new(folder.unwrap_or_default()).join(file))
}

fn count(lines: &mut Lines, line: &str) {
    lines.0 += i64::from(line.starts_with('+'));
    lines.1 += i64::from(line.starts_with('-'));
}

/// The files of a patch as the model wrote it. It does not say how long a deleted file was.
pub(super) fn asked(patch: &str, cwd: Option<&str>) -> Vec<Change> {
    let (mut changes, mut at) = (Vec::<Change>::new(), None);
    for line in patch.lines().take_while(|line| !line.starts_with("*** End Patch")) {
        let heading = line.strip_prefix("*** ").and_then(|heading| heading.split_once(" File: "));
        if let Some((action, file)) = heading {
            let path = in_folder(file.trim(), cwd);
            at = Some(changes.iter().position(|change| change.path == path).unwrap_or_else(|| {
                changes.push(Change { path, lines: (action != "Delete").then_some((0, 0)) });
                changes.len() - 1
            }));
        } else if let Some(at) = at.filter(|_| line.starts_with(['+', '-'])) {
            count(changes[at].lines.get_or_insert_default(), line);
        }
    }
    changes
}

/// The files that the client reports as changed, in the order of their paths.
pub(super) fn applied(changes: Raw) -> Vec<Change> {
    let lines = |change: Raw| {
        let change = entries(change);
        let length =
            || change.has("content").then(|| change.get("content").text().unwrap_or_default().lines().count() as i64);
        match change.get("type").text()?.as_ref() {
            "add" => Some((length()?, 0)),
            "delete" => Some((0, length()?)),
            _ => {
                let (diff, mut lines) = (change.get("unified_diff").text()?, (0, 0));
                diff.lines().skip_while(|line| !line.starts_with("@@")).for_each(|line| count(&mut lines, line));
                Some(lines)
            }
        }
    };
    let mut changes: Vec<Change> = entries(changes)
        .0
        .into_iter()
        .map(|(path, change)| Change { path: path.into(), lines: lines(change) })
        .collect();
    changes.sort_by(|one, other| one.path.cmp(&other.path));
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_of_a_patch_has_its_own_lines() {
        let patch = "*** Begin Patch\n*** Update File: a.rs\n@@ fn a\n x\n-y\n+z\n+*** Add File: no\n*** Delete File: /b\n\
                     *** Update File: a.rs\n--- dashes\n*** End Patch\n- not of the patch";
        let change = |path: &str, lines| Change { path: path.into(), lines };
        assert_eq!(asked(patch, Some("/p")), [change("/p/a.rs", Some((2, 2))), change("/b", None)]);

        let changes = r#"{"/c":{"type":"update","unified_diff":"--- a\n+++ b\n@@\n--- x\n"},"/b":{"type":"delete","content":"1\n2\n"},"/a":{"type":"add"}}"#;
        assert_eq!(
            applied(Raw::of(changes)),
            [change("/a", None), change("/b", Some((0, 2))), change("/c", Some((0, 1)))]
        );
    }
}
