//! The rules as a list, one by one, and as the reference page in the docs.

use std::fmt::{self, Write};
use std::sync::Arc;

use super::terminal::Terminal;
use crate::base::queries;
use crate::base::text::printable_lines;
use crate::rules::{Catalog, Rule};

pub(crate) fn list(catalog: &Catalog, terminal: Terminal) -> String {
    let rules = catalog.rules.iter().map(|rule| vec![rule.id.clone(), rule.severity.to_string(), rule.title.clone()]);
    let broken = catalog.broken.iter().map(|rule| vec![rule.id.clone(), "broken".into(), rule.reason.clone()]);
    terminal.table(&["rule", "severity", "title"], &rules.chain(broken).collect::<Vec<_>>(), |_| false) + "\n"
}

pub(crate) fn explain(out: &mut String, rule: &Rule, catalog: &Catalog, terminal: Terminal) -> fmt::Result {
    let heading = printable_lines(&format!("{} ({}): {}", rule.id, rule.severity, rule.title));
    let mut body = String::new();
    if !rule.prose.is_empty() {
        writeln!(body, "{}\n", rule.prose)?;
    }
    writeln!(body, "Fix: {}", rule.fix)?;
    if !rule.needs.is_empty() {
        writeln!(body, "Needs: {}", rule.needs.join(", "))?;
    }
    for (name, value) in catalog.settings_in([rule.sql.as_str()]) {
        let declared = catalog.rules.iter().flat_map(|rule| &rule.settings).find(|setting| setting.name == name);
        writeln!(body, "Setting: {name} = {value}  {}", declared.map_or("", |setting| &setting.meaning))?;
    }
    writeln!(
        out,
        "{}\n\n{}\n\n{}",
        terminal.bold(&heading),
        printable_lines(&body),
        printable_lines(&queries::body(&rule.sql))
    )
}

/// Everything in the headers, as Markdown.
pub(crate) fn reference(out: &mut String, rules: &[Arc<Rule>]) -> fmt::Result {
    writeln!(
        out,
        "# Rules\n\nThis page is the output of `retrolog rules --markdown`, which reads the rules' own headers."
    )?;
    writeln!(
        out,
        "`retrolog rules ID` also shows a rule's SQL. To change a setting, silence a finding or write a rule,"
    )?;
    writeln!(out, "see [configuration](configuration.md).")?;
    for of_audit in rules.chunk_by(|one, other| one.audit == other.audit) {
        writeln!(out, "\n## {}", of_audit[0].audit)?;
        for rule in of_audit {
            let prose = rule.prose.replace("\nFalse positives:", "\n\nFalse positives:");
            writeln!(
                out,
                "\n### {}\n\n**{}** ({})\n\n{prose}\n\nFix: {}",
                rule.id, rule.title, rule.severity, rule.fix
            )?;
            for (at, setting) in rule.settings.iter().enumerate() {
                let gap = if at == 0 { "\n" } else { "" };
                writeln!(out, "{gap}- `{} = {}`: {}", setting.name, setting.default, setting.meaning)?;
            }
        }
    }
    Ok(())
}
