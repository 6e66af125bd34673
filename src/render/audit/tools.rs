//! The tool health report.

use std::fmt::{self, Write};

use serde::Deserialize;

use super::place;
use crate::audits::tools::page::HealthRow;
use crate::audits::tools::{AUDIT, Status};
use crate::base::text::{counted, grouped, markdown};
use crate::rules::{self, AuditResult, Finding};
use crate::settings::Settings;

const ALERTS: &str = "alerts";
/// The rows of the report already tell the findings of these sections.
const TOLD_BY_ROWS: [&str; 2] = [ALERTS, "health"];
const NONE: &str = "-";

const DEFINITIONS: &str = "
### Status definitions

- **healthy**: answered within 2 s, start-up apart, and accepted any credential that was sent.
- **degraded**: answered, but slowly, with an HTTP error, with other text on standard output, or without a list of tools.
- **unreachable**: gave no answer, refused the connection or the handshake, could not start, or rejected the credential.
- **unknown**: could not be probed.

Auth is not-checked unless the probe itself sent a credential. No tool is called, so the service behind a server is not tested.
";

pub(super) fn write(out: &mut String, rows: &[HealthRow], result: &AuditResult, settings: &Settings) -> fmt::Result {
    let findings: Vec<&Finding> = result.findings_of(AUDIT).collect();
    let mut projects: Vec<&str> = rows.iter().map(|row| row.project.as_str()).collect();
    projects.extend(findings.iter().filter_map(|finding| finding.project.as_deref()));
    projects.sort_unstable();
    projects.dedup();

    writeln!(out, "## Tool health report")?;
    if projects.is_empty() {
        writeln!(out, "\nNo tool is allowed or configured, so there is nothing to probe.")?;
    }
    for project in projects {
        let report = Report {
            rows: rows.iter().filter(|row| row.project == project).collect(),
            findings: findings.iter().copied().filter(|finding| finding.project.as_deref() == Some(project)).collect(),
            result,
            settings,
        };
        let now = settings.clock.now.with_timezone(&settings.clock.tz).format("%Y-%m-%d %H:%M");
        writeln!(out, "\nProject {}, as of {now} {}.", report.plain(project), settings.clock.tz)?;
        report.write(out)?;
    }
    let unexamined: Vec<_> = result.checks_of(AUDIT).filter(|check| !check.ran()).collect();
    if !unexamined.is_empty() {
        writeln!(out, "\n### Checks that did not run\n")?;
    }
    for rules::Check { rule, status, reason, .. } in unexamined {
        let reason = settings.places.abbreviate(reason.as_deref().unwrap_or_default());
        writeln!(out, "- {rule} ({status}): {}", inline(&reason))?;
    }
    let ignored = result.ignored.iter().filter(|finding| AUDIT.owns(&finding.rule)).count();
    if ignored > 0 {
        writeln!(out, "\nThe config ignores {}.", counted(ignored, "finding"))?;
    }
    out.write_str(DEFINITIONS)
}

/// One project's part.
struct Report<'a> {
    rows: Vec<&'a HealthRow>,
    findings: Vec<&'a Finding>,
    result: &'a AuditResult,
    settings: &'a Settings,
}

impl Report<'_> {
    fn write(&self, out: &mut String) -> fmt::Result {
        writeln!(
            out,
            "\n### Summary\n\n| Total | Healthy | Degraded | Unreachable | Unknown |\n|--:|--:|--:|--:|--:|"
        )?;
        let counts = Status::ALL.map(|status| self.with_status(status).count().to_string());
        writeln!(out, "| {} | {} |", self.rows.len(), counts.join(" | "))?;
        self.critical_alerts(out)?;
        if !self.rows.is_empty() {
            self.results(out)?;
            self.not_probed(out)?;
            self.inventory(out)?;
        }
        let others: Vec<_> = self
            .findings
            .iter()
            .filter(|finding| !TOLD_BY_ROWS.iter().any(|section| self.result.is_in(finding, section)))
            .collect();
        if !others.is_empty() {
            writeln!(out, "\n### Policy, configuration and use\n")?;
            others.iter().try_for_each(|finding| self.finding(out, finding))?;
        }
        self.next_steps(out, others.len())
    }

    fn plain(&self, text: &str) -> String {
        inline(&self.settings.places.abbreviate(text))
    }

    fn with_status(&self, status: Status) -> impl Iterator<Item = &HealthRow> {
        self.rows.iter().copied().filter(move |row| row.status == status)
    }

    /// The client tells apart two entries of one name.
    fn name(&self, row: &HealthRow) -> String {
        let has_namesake = self.rows.iter().filter(|other| other.key == row.key).count() > 1;
        self.plain(&if has_namesake { format!("{} ({})", row.tool, row.client) } else { row.tool.clone() })
    }

    fn table_row(&self, out: &mut String, name: &str, cells: &[&str]) -> fmt::Result {
        let cells: Vec<_> =
            cells.iter().map(|cell| if cell.is_empty() { NONE.into() } else { self.plain(cell) }).collect();
        writeln!(out, "| {name} | {} |", cells.join(" | "))
    }

    fn finding(&self, out: &mut String, finding: &Finding) -> fmt::Result {
        writeln!(out, "- {} ({}, {})", self.plain(&finding.message), finding.severity, finding.rule)?;
        if let Some(place) = place(finding, self.settings) {
            writeln!(out, "  - Where: {}", self.plain(&place))?;
        }
        if let Some(tried) = finding.evidence.get("tried").and_then(|tried| Vec::<String>::deserialize(tried).ok()) {
            writeln!(out, "  - Tried: {}", self.plain(&steps(&tried)))?;
        }
        writeln!(out, "  - Fix: {}", self.plain(&finding.fix))
    }

    fn critical_alerts(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "\n### Critical alerts\n")?;
        let alerts: Vec<_> = self.findings.iter().filter(|finding| self.result.is_in(finding, ALERTS)).collect();
        if !alerts.is_empty() {
            alerts.iter().try_for_each(|alert| self.finding(out, alert))
        } else if self.with_status(Status::Unreachable).next().is_some() {
            writeln!(out, "Every unreachable tool is ignored by the config.")
        } else if self.rows.iter().all(|row| row.status == Status::Unknown) {
            writeln!(out, "None, but no tool was probed.")
        } else {
            writeln!(out, "None.")
        }
    }

    fn results(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "\n### Detailed results\n")?;
        writeln!(out, "| Tool | Status | Auth | Latency | Start-up | Last checked | Result | Remedy |")?;
        writeln!(out, "|---|---|---|--:|--:|---|---|---|")?;
        for row in &self.rows {
            let time = |ms: Option<f64>| ms.map(|ms| format!("{} ms", grouped(ms.ceil() as i64))).unwrap_or_default();
            let checked_at = row.checked_at.as_deref().filter(|_| !row.tried.is_empty()).unwrap_or_default();
            let (detail, remedy) = match row.status {
                Status::Unknown => ("see below", ""),
                _ => (row.detail.as_str(), row.remedy.as_deref().unwrap_or_default()),
            };
            let cells = [
                row.status.name(),
                &row.auth,
                &time(row.latency_ms),
                &time(row.startup_ms),
                checked_at,
                detail,
                remedy,
            ];
            self.table_row(out, &self.name(row), &cells)?;
        }
        Ok(())
    }

    fn not_probed(&self, out: &mut String) -> fmt::Result {
        for (at, row) in self.with_status(Status::Unknown).enumerate() {
            if at == 0 {
                writeln!(out, "\n### Could not be probed\n\n| Tool | Why | Tried | Next step |\n|---|---|---|---|")?;
            }
            let remedy = row.remedy.as_deref().unwrap_or_default();
            self.table_row(out, &self.name(row), &[&row.detail, &steps(&row.tried), remedy])?;
        }
        Ok(())
    }

    fn inventory(&self, out: &mut String) -> fmt::Result {
        writeln!(
            out,
            "\n### Inventory\n\n| Tool | MCP | Allowed for | Scopes | Configured in |\n|---|---|---|---|---|"
        )?;
        let mut tools = self.rows.clone();
        tools.sort_by_key(|row| &row.key);
        tools.dedup_by_key(|row| &row.key);
        for row in tools {
            let is_mcp = row.is_mcp.map_or("", |is_mcp| if is_mcp { "yes" } else { "no" });
            let allowed = if row.is_allowed { row.granted_to.join(", ") } else { "not in allowed-tools.yaml".into() };
            self.table_row(
                out,
                &self.plain(&row.tool),
                &[is_mcp, &allowed, &row.scopes.join(", "), &row.clients.join(", ")],
            )?;
        }
        Ok(())
    }

    fn next_steps(&self, out: &mut String, other_findings: usize) -> fmt::Result {
        let names = |status| self.with_status(status).map(|row| self.name(row)).collect::<Vec<_>>().join(", ");
        let for_status = |status, step: &str| {
            Some(names(status)).filter(|names| !names.is_empty()).map(|names| format!("{step}: {names}."))
        };
        let steps = [
            for_status(Status::Unreachable, "Restore first, since agents cannot use them"),
            for_status(Status::Degraded, "Look into what is degraded"),
            (other_findings > 0)
                .then(|| format!("Settle {} about policy, configuration and use.", counted(other_findings, "finding"))),
            for_status(Status::Unknown, "Take the next step above for what could not be probed"),
            Some("Run `retrolog audit tools --probe` after each change, and before a deployment.".into()),
        ];
        writeln!(out, "\n### Next steps\n")?;
        steps.iter().flatten().zip(1..).try_for_each(|(step, number)| writeln!(out, "{number}. {step}"))
    }
}

/// Escapes a text, except that a plain command between backticks stays code.
fn inline(text: &str) -> String {
    let parts: Vec<&str> = text.split('`').collect();
    let is_plain =
        |code: &&str| !code.is_empty() && code.chars().all(|c| c.is_ascii_alphanumeric() || " -_:".contains(c));
    if parts.len().is_multiple_of(2) || !parts.iter().skip(1).step_by(2).all(is_plain) {
        return markdown(text);
    }
    parts.iter().enumerate().map(|(at, part)| if at % 2 == 0 { markdown(part) } else { format!("`{part}`") }).collect()
}

fn steps(tried: &[String]) -> String {
    if tried.is_empty() { "nothing".into() } else { tried.join(", ") }
}
