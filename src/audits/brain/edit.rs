//! Applies Tier 1 fixes: inside the project only, leaving every other byte as it was, and with a log.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::fixes::Fix;
use super::layer::Layer;
use crate::base::{diff, files, text};
use crate::settings::window::Clock;

/// What fixing would do to one file.
#[derive(Serialize)]
pub(super) struct Diff {
    diff: String,
}

/// The fixes for one file, and the text that they were worked out for.
pub(super) struct Edit<'a> {
    path: &'a Path,
    text: &'a str,
    pub(super) fixes: Vec<&'a Fix>,
}

pub(super) fn by_file<'a>(fixes: &'a [Fix], layer: &'a Layer) -> Vec<Edit<'a>> {
    let texts: BTreeMap<&Path, &str> = layer.texts().collect();
    let edits = texts.into_iter().map(|(path, text)| Edit {
        path,
        text,
        fixes: fixes.iter().filter(|fix| fix.target == path).collect(),
    });
    edits.filter(|edit| !edit.fixes.is_empty()).collect()
}

impl Edit<'_> {
    /// Adds the lines to a text that still has its own line ends, each ending like its neighbour.
    fn applied_to(&self, text: &str) -> String {
        let (mark, text) = text.strip_prefix('\u{feff}').map_or(("", text), |rest| ("\u{feff}", rest));
        let lines: Vec<&str> = text.split_inclusive(if text.contains('\n') { '\n' } else { '\r' }).collect();
        let ending_of = |line: &&str| ["\r\n", "\n", "\r"].into_iter().find(|ending| line.ends_with(ending));
        let mut edited = String::from(mark);
        for at in 0..=lines.len() {
            for line in self.fixes.iter().filter(|fix| fix.after_line.min(lines.len()) == at).flat_map(|fix| &fix.lines)
            {
                let ending = lines[..at].iter().rev().chain(&lines).find_map(ending_of).unwrap_or("\n");
                let is_open = edited.len() > mark.len() && !edited.ends_with(['\n', '\r']);
                edited.extend([if is_open { ending } else { "" }, line, ending]);
            }
            edited.extend(lines.get(at).copied());
        }
        edited
    }

    pub(super) fn diff(&self, project: &Path) -> Diff {
        let name = self.path.strip_prefix(project).unwrap_or(self.path);
        Diff { diff: diff::unified(name, Some(self.text), Some(&self.applied_to(self.text)), 3) }
    }

    /// Writes the file and its log entry, or neither.
    pub(super) fn apply(&self, project: &Path, log: &Path, clock: Clock) -> Result<()> {
        let (target, real_log) = (inside(project, self.path)?, inside(project, log)?);
        ensure!(!log.is_symlink(), "its log {} is a link", log.display());
        let before = files::read_bytes(&target)?.context("it was deleted meanwhile")?;
        ensure!(files::decode(&before) == self.text, "it changed meanwhile; run again when the edit is done");
        let text = files::decode_exactly(&before)?;

        let old_log = files::read_bytes(&real_log)?;
        let mut new_log =
            old_log.clone().unwrap_or_else(|| format!("# Brain audit auto-fixes, {}\n\n", clock.today()).into());
        let (time, name) = (clock.now.with_timezone(&clock.tz), self.path.strip_prefix(project).unwrap_or(self.path));
        for fix in &self.fixes {
            let entry = format!("- {} {}: {}", time.format("%H:%M:%S %Z"), name.display(), fix.action);
            new_log.extend(format!("{}\n", text::printable(&entry)).bytes());
        }
        // The log goes first, so that no fix is ever made without its record.
        files::write_atomically(&real_log, &new_log)?;
        let written = files::read_bytes(&target).and_then(|now| {
            ensure!(now.as_ref() == Some(&before), "it changed meanwhile; run again when the edit is done");
            files::write_atomically(&target, &files::encode_like(&before, &self.applied_to(&text)))
        });
        if written.is_err() {
            match old_log {
                Some(bytes) => files::write_atomically(&real_log, &bytes)?,
                None => std::fs::remove_file(&real_log)?,
            }
        }
        written
    }

    pub(super) fn path(&self) -> &Path {
        self.path
    }
}

/// Where a write to this path would really land, which must be among the project's own files.
fn inside(project: &Path, path: &Path) -> Result<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(path);
    let real = existing.canonicalize().with_context(|| format!("{} leads nowhere", existing.display()))?;
    let real = files::normalize(&real.join(path.strip_prefix(existing)?));
    match real.strip_prefix(project.canonicalize()?) {
        Ok(rest) if !rest.iter().any(|part| part == ".git") => Ok(real),
        _ => bail!("{} lies outside the project, where --fix writes nothing", real.display()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds one line after the first to a file that was read as `planned` and now holds `on_disk`.
    fn fixed(planned: &[u8], on_disk: &[u8]) -> (Result<()>, Vec<u8>, bool) {
        let project = tempfile::tempdir().unwrap();
        let (path, log) = (project.path().join("MEMORY.md"), project.path().join("audits/log.md"));
        std::fs::write(&path, on_disk).unwrap();
        let fix = Fix { after_line: 1, lines: vec!["- é".into()], ..Fix::default() };
        let edit = Edit { path: &path, text: &files::decode(planned), fixes: vec![&fix] };
        let applied = edit.apply(project.path(), &log, Clock { tz: chrono_tz::UTC, now: chrono::DateTime::UNIX_EPOCH });
        (applied, std::fs::read(&path).unwrap(), log.exists())
    }

    #[test]
    fn encoding_and_line_ends_are_kept() {
        for (before, after) in [("ü\r\nb\n", "ü\r\n- é\r\nb\n"), ("a", "a\n- é\n"), ("a\rb", "a\r- é\rb")] {
            assert_eq!(fixed(before.as_bytes(), before.as_bytes()).1, after.as_bytes());
            for mark in [&b"\xef\xbb\xbf"[..], b"\xff\xfe", b"\xfe\xff"] {
                let [before, after] = [before, after].map(|text| files::encode_like(mark, &format!("\u{feff}{text}")));
                assert!(before.starts_with(mark));
                assert_eq!(fixed(&before, &before).1, after);
            }
        }
    }

    #[test]
    fn a_file_that_is_not_valid_text_is_left_alone() {
        let (applied, bytes, _) = fixed(b"caf\xe9\n", b"caf\xe9\n");
        assert!(applied.unwrap_err().to_string().contains("save it as UTF-8"));
        assert_eq!(bytes, b"caf\xe9\n");
    }

    #[test]
    fn a_file_that_changed_meanwhile_is_left_alone() {
        let (applied, bytes, has_log) = fixed(b"a\n", b"a\nb\n");
        assert!(applied.unwrap_err().to_string().contains("changed meanwhile"));
        assert_eq!((bytes.as_slice(), has_log), (&b"a\nb\n"[..], false));
    }
}
