//! Phase 8b of the install report: the last receipt of each lifecycle skill.

use std::fmt::Write;

use anyhow::Result;
use serde::Deserialize;

use super::page::{Page, column};
use crate::inspect::Input;
use crate::inspect::receipts::NO_RECEIPTS;
use crate::queries;
use crate::text::cap;

const HEADING: &str = "### Phase 8b: Execution Receipt Validation";
const RULES: [&str; 3] = ["receipts/stale", "receipts/absent", "receipts/malformed"];

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Match {
    Current,
    Stale,
    Absent,
    Unknown,
}

#[derive(Deserialize)]
struct LastReceipt {
    skill: String,
    timestamp_text: Option<String>,
    sprint: Option<String>,
    verdict: Match,
}

pub(super) fn write(out: &mut String, page: &Page) -> Result<()> {
    writeln!(out, "\n{HEADING}")?;
    match page.input("receipts/absent") {
        Input::Absent(_) => return Ok(writeln!(out, "\n[check-agent-os] Execution receipts: {NO_RECEIPTS}")?),
        Input::Failed(reason) => return Ok(writeln!(out, "\nCould not run: {}", page.plain(&reason))?),
        Input::Ready => {}
    }
    let receipts: Vec<LastReceipt> =
        page.archive.store.rows(queries::text("audit/last_receipts.sql"), &[page.project.into()])?;
    let row = |skill: &str, time: &str, sprint: &str, verdict: &str| {
        column(skill, 17) + &column(&cap(time, 40), 27) + &column(sprint, 13) + verdict
    };
    let rows = receipts.iter().map(|receipt| {
        let (verdict, no_sprint) = match receipt.verdict {
            Match::Current => ("YES", "unknown"),
            Match::Stale => ("NO (stale)", "unknown"),
            Match::Absent => ("NO (absent)", "—"),
            Match::Unknown => ("unknown", "unknown"),
        };
        let time = receipt.timestamp_text.as_deref().unwrap_or("—");
        row(&receipt.skill, time, receipt.sprint.as_deref().unwrap_or(no_sprint), verdict)
    });
    page.block(out, [row("Skill", "Last Timestamp", "Sprint", "Match?")].into_iter().chain(rows))?;
    page.rows(out, &RULES.map(|rule| page.findings(rule)).concat())?;
    if let Input::Absent(reason) | Input::Failed(reason) = page.input("receipts/stale") {
        writeln!(out, "\nNo receipt could be matched: {}", page.plain(&reason))?;
    }
    Ok(())
}
