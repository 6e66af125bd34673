//! `--record`: the stamp on a pass and the receipt either way, which are all that this audit writes.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono::SecondsFormat;
use serde::Serialize;

use super::manifest::Manifest;
use super::{AUDIT, InstallFlags, MANIFEST, STAMP, Verdict, note_prefix, why_unused};
use crate::audits::receipts::{self, Sprints};
use crate::base::bounds::Bounds;
use crate::base::files;
use crate::rules::{AuditResult, Note};
use crate::settings::window::Clock;
use crate::store::Archive;

#[derive(Serialize)]
struct Receipt<'a> {
    skill: &'a str,
    timestamp: String,
    sprint: &'a str,
    version: &'a str,
    flags: [&'a str; 0],
}

/// Writes what `--record` asks for, and adds to the result what was written and what could not be.
pub(super) fn record(archive: &Archive, flags: &InstallFlags, result: &mut AuditResult) -> Result<()> {
    if !flags.record {
        return Ok(());
    }
    let clock = archive.settings.clock;
    let mut projects = archive.inspected_projects()?;
    projects.retain(|project| result.examined_projects(AUDIT).contains(project.name.as_str()));
    // A receipt is a sign of Agent OS, so a run over all projects must not leave one in the others.
    projects.retain(|project| !archive.settings.all_projects || why_unused(&project.root).is_none());
    for project in projects {
        let passed = Verdict::of_project(result, &project.name) == Verdict::Pass;
        let stamp = passed.then(|| ("9", write_stamp(&project.root, clock)));
        for (phase, written) in stamp.into_iter().chain([("10", append_receipt(&project.root, clock))]) {
            match written {
                Ok(said) => {
                    let text = note_prefix(phase) + &said;
                    result.notes.push(Note { audit: AUDIT, project: project.name.clone(), text });
                }
                Err(error) => result.problems.push(format!("{error:#}")),
            }
        }
    }
    Ok(())
}

/// It is written anew even on the same day, since the reminder goes by the file's age.
fn write_stamp(root: &Path, clock: Clock) -> Result<String> {
    files::write_atomically(&root.join(STAMP), format!("{}\n", clock.today()).as_bytes())?;
    Ok(format!("Wrote {STAMP} (next reminder in 30 days)"))
}

fn append_receipt(root: &Path, clock: Clock) -> Result<String> {
    let bounds = Bounds::around(root);
    // The rules have already reported a plan or manifest that cannot be read.
    let sprint = Sprints::read(root, &bounds).unwrap_or_default().current.map(|number| format!("S{number}"));
    let release = Manifest::read(&root.join(MANIFEST), &bounds).ok().flatten().and_then(|manifest| manifest.release);
    let receipt = Receipt {
        skill: "check-agent-os",
        timestamp: clock.now.to_rfc3339_opts(SecondsFormat::Secs, true),
        sprint: sprint.as_deref().unwrap_or("unknown"),
        version: release.as_deref().unwrap_or("unknown"),
        flags: [],
    };
    let path = root.join(receipts::FILE);
    ensure_inside(&path, root)
        .and_then(|()| append_line(&path, &serde_json::to_string(&receipt)?))
        .with_context(|| format!("cannot append a receipt to {}", path.display()))?;
    Ok(format!("Appended a receipt to {}", receipts::FILE))
}

/// A cloned repository may hold links, and they must not lead the write elsewhere.
fn ensure_inside(path: &Path, root: &Path) -> Result<()> {
    ensure!(!path.is_symlink(), "it is a symbolic link; replace it with a file");
    let nearest = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(root);
    ensure!(nearest.canonicalize()?.starts_with(root.canonicalize()?), "a symbolic link leads out of the project");
    Ok(())
}

/// Appends in one write and in the file's own encoding, first ending a last line that is still open.
fn append_line(path: &Path, line: &str) -> Result<()> {
    if !path.exists() {
        // This gives the file and its folders the user's usual permissions.
        return files::write_atomically(path, format!("{line}\n").as_bytes());
    }
    let existing = files::open_regular(path)?;
    let length = existing.metadata()?.len();
    let mut head = [0; 2];
    let head_length = existing.read_at(&mut head, 0)?;
    let encode = |text: &str| files::encode_like(&head[..head_length], text);
    let newline = encode("\n");
    let mut tail = newline.clone();
    if let Some(start) = length.checked_sub(tail.len() as u64) {
        existing.read_exact_at(&mut tail, start)?;
    }
    let opening = if tail == newline { "" } else { "\n" };
    Ok(File::options().append(true).open(path)?.write_all(&encode(&format!("{opening}{line}\n")))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_appended_on_a_line_of_its_own_in_the_files_encoding() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("receipts.jsonl");
        let cases: [(&[u8], &[u8]); 5] = [
            (b"", b"b\n"),
            (b"a", b"a\nb\n"),
            (b"a\r\n", b"a\r\nb\n"),
            (b"\xff\xfea\0", b"\xff\xfea\0\n\0b\0\n\0"),
            (b"\xfe\xff\0a\0\n", b"\xfe\xff\0a\0\n\0b\0\n"),
        ];
        for (before, after) in cases {
            std::fs::write(&path, before).unwrap();
            append_line(&path, "b").unwrap();
            assert_eq!(std::fs::read(&path).unwrap(), after);
        }
    }
}
