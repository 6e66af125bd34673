//! Reads the audit's files, and collects what is wrong with them.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::document::{self, Format, Node, SyntaxError};
use super::redact::tidy;
use crate::base::bounds::Bounds;
use crate::base::files;

/// A mistake in a policy or in a client's file.
#[derive(Debug, Serialize)]
pub(super) struct Fault {
    pub(super) tool: Option<String>,
    pub(super) message: String,
    pub(super) fix: String,
    pub(super) file: String,
    pub(super) line: Option<u64>,
    /// True when it may be a fault only where the audit runs, and not where the client does.
    pub(super) is_note: bool,
}

#[derive(Debug, Default)]
pub(super) struct Faults {
    bounds: Bounds,
    pub(super) found: Vec<Fault>,
    /// An error for each file that could not be read at all.
    pub(super) unreadable: Vec<String>,
    /// The files that we could read, but that their client rejects.
    pub(super) rejected: Vec<PathBuf>,
}

impl Faults {
    pub(super) fn within(bounds: Bounds) -> Self {
        Self { bounds, ..Self::default() }
    }

    pub(super) fn add(&mut self, file: &Path, line: u64, tool: Option<&str>, message: &str, fix: &str) {
        let (tool, file) = (tool.map(String::from), files::path_text(file));
        self.found.push(Fault { tool, message: tidy(message), fix: tidy(fix), file, line: Some(line), is_note: false });
    }

    pub(super) fn note(&mut self, file: &Path, line: u64, tool: Option<&str>, message: &str, fix: &str) {
        self.add(file, line, tool, message, fix);
        self.found.last_mut().into_iter().for_each(|fault| fault.is_note = true);
    }

    /// The mapping that a file holds; `None` when the file is absent or cannot be understood.
    pub(super) fn read(&mut self, path: &Path, format: Format) -> Option<Node> {
        match self.bounds.read_text(path) {
            Ok(text) => self.parse(path, &text?, format),
            Err(error) => {
                let fix = "Make it a readable regular file of at most 16 MiB, or remove it.";
                self.unreadable.push(format!("{error:#}. {fix}"));
                let (message, file) = (format!("{error:#}"), files::path_text(path));
                self.found.push(Fault { tool: None, message, fix: fix.into(), file, line: None, is_note: false });
                None
            }
        }
    }

    pub(super) fn parse(&mut self, path: &Path, text: &str, format: Format) -> Option<Node> {
        let SyntaxError { line, column, cause } = match document::parse(text, format) {
            Ok(root) if root.is_null() || root.entries().is_some() => return Some(root),
            Ok(_) => SyntaxError { line: 1, column: 1, cause: "the top level must be a mapping of keys".into() },
            // Its entries are still listed, so that the reader sees what the client goes without.
            Err(error) if format == Format::StrictJson => {
                let root = self.parse(path, text, Format::Json)?;
                let message = format!(
                    "Claude Code rejects the whole file, and starts none of its servers: line {} is not plain JSON ({})",
                    error.line, error.cause
                );
                self.add(path, error.line, None, &message, "Remove every comment and trailing comma from the file.");
                self.rejected.push(path.to_owned());
                return Some(root);
            }
            Err(error) => error,
        };
        let cause = paste_damage(text, line).unwrap_or(cause);
        let message = format!("not valid {format} at line {line}, column {column}: {}", tidy(&cause));
        let fix = "Correct the file there and run the audit again; until then none of its entries are checked.";
        self.unreadable.push(format!(
            "{}:{line}:{column}: not valid {format} ({}). {fix}",
            path.display(),
            tidy(&cause)
        ));
        self.add(path, line, None, &message, fix);
        None
    }
}

/// What copying from a web page or a chat leaves behind. Parsers describe it badly, and often a line late.
fn paste_damage(text: &str, error_line: u64) -> Option<String> {
    let mut nearby = text.lines().zip(1..=error_line).filter(|(_, number)| number + 1 >= error_line);
    nearby.find_map(|(line, number)| match line {
        _ if line.starts_with("```") => Some(format!("line {number} is a Markdown code fence")),
        _ if line.contains('\u{a0}') => Some(format!("line {number} has a no-break space")),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_text_is_named_as_the_cause() {
        for (text, cause) in [
            ("```yaml\na: 1\n```", "line 1 is a Markdown code fence"),
            ("a:\u{a0}1\nb: []", "line 1 has a no-break space"),
        ] {
            let mut faults = Faults::default();
            assert!(faults.parse(Path::new("f"), text, Format::Yaml).is_none());
            assert!(faults.unreadable[0].contains(cause), "{:?}", faults.unreadable);
        }
    }
}
