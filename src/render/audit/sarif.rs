//! An audit run as SARIF 2.1.0, for code-scanning services and editors.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value as Json, json};

use crate::base::text::printable_json;
use crate::rules::{AuditResult, Check, Finding, Rule, Severity, State, Status};
use crate::settings::Settings;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// The folders that URIs are relative to. The log does not say where they are, so it can be shared.
const PROJECT_BASE: &str = "%SRCROOT%";
const HOME_BASE: &str = "HOME";

pub(crate) fn log(result: &AuditResult, settings: &Settings) -> Result<String> {
    let rules = result.checks.iter().map(|check| rule(check, check.header.as_deref()));
    let results = result.findings.iter().chain(&result.ignored).map(|found| finding(found, &result.checks, settings));
    let unfinished = result.checks.iter().filter(|check| !check.ran()).map(|check| {
        let reason = check.reason.as_deref().unwrap_or_default();
        json!({
            "level": if check.status == Status::Error { "error" } else { "note" },
            "message": message(&format!("{}: {reason}", check.status), settings),
            "associatedRule": {"id": check.rule},
        })
    });
    let problems =
        result.problems.iter().map(|problem| json!({"level": "error", "message": message(problem, settings)}));
    let run = json!({
        "tool": {"driver": {
            "name": "retrolog",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": rules.collect::<Json>(),
        }},
        "originalUriBaseIds": {
            PROJECT_BASE: {"description": {"text": "The audited project's folder"}},
            HOME_BASE: {"description": {"text": "The user's home folder"}},
        },
        "invocations": [{
            "executionSuccessful": !result.is_incomplete(),
            "toolExecutionNotifications": unfinished.chain(problems).collect::<Json>(),
        }],
        "results": results.collect::<Json>(),
        "properties": {"window": result.window},
    });
    Ok(printable_json(serde_json::to_string_pretty(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))?))
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Err => "error",
        Severity::Warn => "warning",
        Severity::Info => "note",
    }
}

/// A custom rule whose file is broken has a check, but no header to describe it.
fn rule(check: &Check, rule: Option<&Rule>) -> Json {
    let mut described = json!({"id": check.rule, "shortDescription": {"text": check.title}});
    if let Some(rule) = rule {
        let prose = if rule.prose.is_empty() { &rule.title } else { &rule.prose };
        described["fullDescription"] = json!({"text": prose.replace('\n', " ")});
        described["help"] = json!({"text": rule.fix});
        described["defaultConfiguration"] = json!({"level": level(rule.severity)});
        described["properties"] = json!({"tags": [rule.audit]});
    }
    described
}

fn finding(finding: &Finding, checks: &[Check], settings: &Settings) -> Json {
    let mut place = json!({"artifactLocation": artifact(finding, settings)});
    if let Some(line) = finding.line.filter(|line| *line > 0 && finding.file.is_some()) {
        place["region"] = json!({"startLine": line});
    }
    let mut result = json!({
        "ruleId": finding.rule,
        "level": level(finding.severity),
        "message": message(&format!("{}\nFix: {}", finding.message, finding.fix), settings),
        "locations": [{
            "physicalLocation": place,
            "logicalLocations": [{"name": settings.places.abbreviate(&finding.subject)}],
        }],
        "partialFingerprints": {"retrolog/v1": finding.fingerprint},
        "suppressions": finding.ignored_because.iter().map(|why| json!({"kind": "external", "justification": why})).collect::<Json>(),
    });
    if let Some(state) = finding.state {
        result["baselineState"] = if state == State::New { "new" } else { "unchanged" }.into();
    }
    let amounts = [
        ("at_stake_usd", finding.at_stake_usd),
        ("at_stake_s", finding.at_stake_s),
        ("saving_usd", finding.saving_usd),
        ("saving_s", finding.saving_s),
    ];
    for (name, amount) in amounts.into_iter().filter(|(_, amount)| amount.is_some()) {
        result["properties"][name] = amount.into();
    }
    if let Some(index) = checks.iter().position(|check| check.rule == finding.rule) {
        result["ruleIndex"] = index.into();
    }
    result
}

/// In a SARIF message, `[text](target)` is a link, so text from a log must not form one.
fn message(text: &str, settings: &Settings) -> Json {
    let text = crate::base::text::printable_lines(&settings.places.abbreviate(text));
    json!({"text": if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text }})
}

/// The finding's file, or else its project's folder, since some readers refuse a result without a place.
fn artifact(finding: &Finding, settings: &Settings) -> Json {
    let project = finding.project.as_deref().filter(|project| *project != settings.project.name);
    let folder = project.map_or(settings.project.root.as_path(), Path::new);
    let path = folder.join(settings.places.expand(finding.file.as_deref().unwrap_or_default()));
    let bases = [(PROJECT_BASE, &settings.project.root), (HOME_BASE, &settings.places.home)];
    match bases.into_iter().find_map(|(base, folder)| Some((base, path.strip_prefix(folder).ok()?))) {
        Some((base, rest)) => json!({"uri": relative_uri(rest), "uriBaseId": base}),
        None if path.is_absolute() => json!({"uri": format!("file:///{}", relative_uri(&path))}),
        None => json!({"uri": relative_uri(&path)}),
    }
}

fn relative_uri(path: &Path) -> String {
    let encoded = |name: &std::ffi::OsStr| {
        url::form_urlencoded::byte_serialize(name.as_encoded_bytes()).collect::<String>().replace('+', "%20")
    };
    let parts: Vec<_> = path.iter().filter(|part| *part != "/").map(encoded).collect();
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}
