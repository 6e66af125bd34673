//! Phase 4 of the install report: the roster, and the three checks on frontmatter.

use std::fmt::{self, Write};

use anyhow::Result;

use super::page::{Page, column, fails};
use crate::audits::install::page::Agent;
use crate::rules::Finding;

/// A check that prints one line when all agents pass, and else a row for each.
struct FrontmatterCheck {
    section: &'static str,
    heading: &'static str,
    /// The line for a pass, before and after the number of agents.
    summary: [&'static str; 2],
    covers: fn(&Agent) -> bool,
    name_width: usize,
    detail: fn(&Agent, Option<&Finding>) -> String,
}

const CHECKS: [FrontmatterCheck; 3] = [
    FrontmatterCheck {
        section: "models",
        heading: "#### 4b: Model Format Check",
        summary: ["4b: Model Format Check", "agents use short-form model values"],
        covers: |agent| agent.is_examined,
        name_width: 13,
        detail: |agent, finding| {
            let short_form = finding.and_then(|finding| finding.evidence.get("short_form")?.as_str());
            let advice = short_form.map(|short| format!(" (use short form: {short})")).unwrap_or_default();
            format!("model: {}{advice}", agent.model.as_deref().unwrap_or("(none)"))
        },
    },
    FrontmatterCheck {
        section: "web access",
        heading: "#### 4c: WebFetch Tools Frontmatter Check",
        summary: ["4c: WebFetch Tools Check", "agents include WebFetch"],
        covers: |agent| agent.is_examined,
        name_width: 12,
        detail: |_, finding| format!("WebFetch {}", presence(finding)),
    },
    FrontmatterCheck {
        section: "isolation",
        heading: "#### 4d: Specialist isolation: worktree Check",
        summary: ["4d: Specialist isolation Check", "specialists have isolation: worktree"],
        covers: |agent| agent.is_specialist,
        name_width: 12,
        detail: |_, finding| format!("isolation: worktree {}", presence(finding)),
    },
];

fn presence(finding: Option<&Finding>) -> &'static str {
    if finding.is_some() { "absent" } else { "present" }
}

pub(super) fn write(out: &mut String, page: &Page, agents: &[Agent]) -> Result<()> {
    writeln!(out, "\n### Phase 4: Agent Definitions Check")?;
    page.notes(out, "4")?;

    let missing = page.findings("roster");
    if page.heading(out, "#### 4a: Expected Agents Present", "roster", &missing)? {
        let row = |agent: &Agent| column(if agent.is_present { "✓ present" } else { "✗ missing" }, 12) + &agent.agent;
        page.block(out, agents.iter().filter(|agent| agent.in_roster).map(row))?;
        page.rows(out, &missing)?;
    }
    Ok(CHECKS.iter().try_for_each(|check| check.write(out, page, agents))?)
}

impl FrontmatterCheck {
    fn write(&self, out: &mut String, page: &Page, agents: &[Agent]) -> fmt::Result {
        let findings = page.findings(self.section);
        if !page.heading(out, self.heading, self.section, &findings)? {
            return Ok(());
        }
        let covered = agents.iter().filter(|agent| (self.covers)(agent));
        if findings.is_empty() {
            let [name, claim] = self.summary;
            return writeln!(out, "\n{name} — PASSED (all {} {claim})", covered.count());
        }
        let rows = covered.map(|agent| {
            let finding = findings.iter().copied().find(|finding| finding.subject == agent.agent);
            let mark = match finding {
                None => "✓ valid",
                Some(finding) if fails(finding) => "✗ invalid",
                Some(finding) if finding.ignored_because.is_some() => "– ignored",
                Some(_) => "⚠ warning",
            };
            column(mark, 11) + &column(&agent.agent, self.name_width) + &(self.detail)(agent, finding)
        });
        page.block(out, rows)?;
        page.rows(out, &findings)
    }
}
