//! The log readers, and the rules and figures that rest on them.

mod changed_sessions;
mod claude;
mod claude_facts;
mod codex;
mod codex_facts;
mod cost;
mod cut_files;
mod dispatch_rules;
mod format_rule;
mod intake;
mod lead_rule;
pub mod lines;
mod mutations;
mod one_picture;
mod partial_totals;
pub mod pieces;
mod price_file;
mod prices;
mod projects;
pub mod properties;
mod pull_requests;
mod session_rules;
mod yakos;

use serde_json::Value;

use crate::scratch::{Audit, Scratch};

/// The rows of a query, each as its values joined by spaces, with `-` for NULL and `~` for the home.
#[track_caller]
pub fn rows(scratch: &Scratch, sql: &str) -> Vec<String> {
    rows_of(scratch, &scratch.ok(&["sql", "--format", "json", sql]))
}

#[track_caller]
fn rows_of(scratch: &Scratch, json: &str) -> Vec<String> {
    let rows: Vec<serde_json::Map<String, Value>> = serde_json::from_str(json).unwrap();
    let line = |row: &serde_json::Map<String, Value>| row.values().map(word).collect::<Vec<_>>().join(" ");
    rows.iter().map(|row| line(row).replace(scratch.home.to_str().unwrap(), "~")).collect()
}

fn word(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) => text.clone(),
        Value::Number(number) => ((number.as_f64().unwrap() * 1e6).round() / 1e6).to_string(),
        other => other.to_string(),
    }
}

/// A rule's findings, sorted, each as the named fields. `project` is shortened to its last part.
#[track_caller]
fn findings(audit: &Audit, rule: &str, fields: &[&str]) -> Vec<String> {
    let field = |finding: &Value, name: &str| match word(finding.get(name).unwrap_or(&finding["evidence"][name])) {
        path if name == "project" => path.rsplit('/').next().unwrap().to_owned(),
        other => other,
    };
    let line = |finding: &Value| fields.iter().map(|name| field(finding, name)).collect::<Vec<_>>().join(" ");
    let mut lines: Vec<String> = audit.findings(&format!("dispatch/{rule}")).into_iter().map(line).collect();
    lines.sort();
    lines
}

/// Defines a project agent with these frontmatter lines.
fn define(scratch: &Scratch, stem: &str, keys: &str) {
    scratch.write(format!(".claude/agents/{stem}.md"), format!("---\ndescription: x\n{keys}\n---\nDo the work.\n"));
}

fn shop(scratch: &Scratch) -> &str {
    scratch.project.to_str().unwrap()
}
