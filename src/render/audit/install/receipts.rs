//! Phase 8b of the install report: the last receipt of each lifecycle skill.

use std::fmt::Write;

use anyhow::Result;

use super::page::{Page, column};
use crate::audits::receipts::{LastReceipt, Match, NO_RECEIPTS};
use crate::base::text::cap;
use crate::rules::Input;

const HEADING: &str = "### Phase 8b: Execution Receipt Validation";
const SECTIONS: [&str; 3] = ["sprint match", "last receipts", "bad receipts"];

pub(super) fn write(out: &mut String, page: &Page, receipts: &[LastReceipt]) -> Result<()> {
    writeln!(out, "\n{HEADING}")?;
    match page.input("last receipts") {
        Input::Absent(_) => return Ok(writeln!(out, "\n[check-agent-os] Execution receipts: {NO_RECEIPTS}")?),
        Input::Failed(reason) => return Ok(writeln!(out, "\nCould not run: {}", page.plain(&reason))?),
        Input::Ready => {}
    }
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
    page.rows(out, &SECTIONS.map(|section| page.findings(section)).concat())?;
    if let Input::Absent(reason) | Input::Failed(reason) = page.input("sprint match") {
        writeln!(out, "\nNo receipt could be matched: {}", page.plain(&reason))?;
    }
    Ok(())
}
