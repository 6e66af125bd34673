//! One project's part of a run, and the pieces that every phase of its report is drawn from.

use std::fmt::{self, Write};

use crate::audits::install::{AUDIT, note_prefix};
use crate::base::text::{markdown, printable};
use crate::rules::{Audit, AuditResult, Finding, Input, Severity};
use crate::settings::Settings;

pub(super) struct Page<'a> {
    pub(super) result: &'a AuditResult,
    pub(super) settings: &'a Settings,
    pub(super) project: &'a str,
}

/// Whether a finding is a fail row, and so counts toward OVERALL.
pub(super) fn fails(finding: &Finding) -> bool {
    finding.severity == Severity::Err && finding.ignored_because.is_none()
}

/// Pads to a column's width, and keeps a space after a value that is wider.
pub(super) fn column(text: &str, width: usize) -> String {
    format!("{text:0$} ", width - 1)
}

impl Page<'_> {
    pub(super) fn title(&self, audit: Audit) -> String {
        match self.result.project {
            Some(_) => format!("## {audit}"),
            None => format!("## {audit}: {}", self.plain(self.project)),
        }
    }

    pub(super) fn plain(&self, text: &str) -> String {
        markdown(&self.settings.places.abbreviate(text))
    }

    /// Escapes like [`Self::plain`], but what stands between backticks stays code.
    fn with_code(&self, text: &str) -> String {
        let text = self.settings.places.abbreviate(text);
        let parts = text.split('`').enumerate().filter(|(_, part)| !part.is_empty());
        parts.map(|(at, part)| if at % 2 == 0 { markdown(part) } else { format!("`{}`", printable(part)) }).collect()
    }

    pub(super) fn input(&self, section: &str) -> Input {
        let check = self.result.check_in(section);
        check.map_or_else(
            || Input::Absent(format!("the check of {section} did not run")),
            |check| check.input_for(self.project),
        )
    }

    /// Ignored findings are among them, so that no row calls a silenced fault valid.
    pub(super) fn findings(&self, section: &str) -> Vec<&Finding> {
        let all = self.result.findings.iter().chain(&self.result.ignored);
        all.filter(|finding| self.result.is_in(finding, section) && finding.project.as_deref() == Some(self.project))
            .collect()
    }

    pub(super) fn hint(&self, finding: &Finding) -> String {
        match &finding.ignored_because {
            Some(why) => format!("Ignored by the config, and not counted: {}", self.plain(why)),
            None => self.with_code(&finding.fix),
        }
    }

    /// Writes a heading with its outcome, and tells whether the rule ran.
    pub(super) fn heading(
        &self,
        out: &mut String,
        heading: &str,
        section: &str,
        findings: &[&Finding],
    ) -> Result<bool, fmt::Error> {
        let input = self.input(section);
        match &input {
            Input::Absent(reason) => writeln!(out, "\n{heading} — N/A\n\n{}", self.plain(reason)),
            Input::Failed(reason) => writeln!(out, "\n{heading} — COULD NOT RUN\n\n{}", self.plain(reason)),
            Input::Ready if findings.iter().any(|finding| fails(finding)) => writeln!(out, "\n{heading} — FAILED"),
            Input::Ready => writeln!(out, "\n{heading} — PASSED"),
        }?;
        Ok(input == Input::Ready)
    }

    /// A phase that is only a heading and its fail rows: those of a section's rule, or of one of its subjects.
    pub(super) fn phase(&self, out: &mut String, heading: &str, section: &str, subject: Option<&str>) -> fmt::Result {
        let mut findings = self.findings(section);
        findings.retain(|finding| subject.is_none_or(|subject| finding.subject == subject));
        self.heading(out, heading, section, &findings)?;
        self.rows(out, &findings)
    }

    /// A bullet per finding, each with its hint.
    pub(super) fn rows(&self, out: &mut String, findings: &[&Finding]) -> fmt::Result {
        for (at, finding) in findings.iter().enumerate() {
            let gap = if at == 0 { "\n" } else { "" };
            let label = if fails(finding) { "**Fail:** " } else { "Note: " };
            writeln!(out, "{gap}- {label}{}\n  > {}", self.plain(&finding.message), self.hint(finding))?;
        }
        Ok(())
    }

    /// Rows in a code fence, which keeps their columns. None can close it, since each holds words of ours.
    pub(super) fn block(&self, out: &mut String, rows: impl IntoIterator<Item = String>) -> fmt::Result {
        writeln!(out, "\n```")?;
        rows.into_iter().try_for_each(|row| writeln!(out, "{}", printable(row.trim_end())))?;
        writeln!(out, "```")
    }

    /// A phase's notes, escaped.
    pub(super) fn notes_of(&self, phase: &str) -> impl Iterator<Item = String> {
        let prefix = note_prefix(phase);
        let ours = self.result.notes.iter().filter(|note| note.audit == AUDIT && note.project == self.project);
        ours.filter_map(move |note| Some(self.with_code(note.text.strip_prefix(&prefix)?)))
    }

    pub(super) fn has_notes(&self, phase: &str) -> bool {
        self.notes_of(phase).next().is_some()
    }

    pub(super) fn notes(&self, out: &mut String, phase: &str) -> fmt::Result {
        self.notes_of(phase).try_for_each(|note| writeln!(out, "\n{note}"))
    }
}
