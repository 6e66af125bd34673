//! Gives findings a lasting identity, compares them with the period before, and records the run.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::checker::run_confined;
use super::{AuditResult, Check, Finding, Rule, State};
use crate::base::queries;
use crate::settings::Settings;
use crate::store::Store;

fn digest(parts: &[&str]) -> String {
    format!("{:016x}", xxh3_64(parts.join("\0").as_bytes()))
}

/// Fills in identities and fingerprints, from what survives new counts, moved lines and checkouts.
pub(crate) fn identify(findings: &mut [Finding], checks: &[Check], settings: &Settings) {
    let mut occurrences: HashMap<(Option<String>, String), usize> = HashMap::new();
    for finding in findings {
        let is_ours = finding.project.as_ref().is_none_or(|project| *project == settings.project.name);
        let root =
            if is_ours { settings.project.root.as_path() } else { Path::new(finding.project.as_deref().unwrap_or("")) };
        let portable = |text: &str| {
            // Claude Code's folder for a project is named after the checkout too.
            let slug = root.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            let text = text.replace(&format!("{}/", root.display()), "").replace(&format!("/{slug}/"), "/");
            settings.places.abbreviate(&text)
        };
        // A log's name changes as it rotates, so only an audit of files counts the file.
        let in_files = (checks.iter().filter_map(|check| check.header.as_ref()))
            .any(|rule| rule.id == finding.rule && rule.audit.inspects_files);
        let file = finding.file.as_deref().filter(|_| in_files).unwrap_or_default();
        let shared =
            digest(&[&finding.rule, &portable(&finding.subject), &portable(file), &portable(&finding.identity)]);
        let occurrence = occurrences.entry((finding.project.clone(), shared.clone())).or_default();
        *occurrence += 1;
        finding.identity = digest(&[&shared, &occurrence.to_string()]);
        finding.fingerprint = match &finding.project {
            Some(project) if !is_ours => digest(&[&finding.identity, &settings.places.abbreviate(project)]),
            _ => finding.identity.clone(),
        };
    }
}

/// A check of an earlier run that this run may be compared with.
#[derive(Deserialize)]
struct EarlierCheck {
    rule: String,
    projects: Option<Vec<String>>,
    result_id: u64,
    is_period_before: bool,
    since: DateTime<Utc>,
    until: DateTime<Utc>,
    ran_at: DateTime<Utc>,
}

#[derive(Deserialize)]
struct EarlierRow {
    evidence_text: Option<String>,
    #[serde(flatten)]
    finding: Finding,
}

/// A finding of an earlier run, as a rule's `resolved_when` sees it.
#[derive(Serialize)]
struct EarlierFinding {
    since: DateTime<Utc>,
    until: DateTime<Utc>,
    /// Apart from the finding, since the evidence of a resolved one is not shown again.
    evidence_text: Option<String>,
    #[serde(flatten)]
    finding: Finding,
}

fn covers(projects: &Option<Vec<String>>, finding: &Finding) -> bool {
    match (projects, &finding.project) {
        (Some(projects), Some(project)) => projects.iter().any(|covered| Path::new(project).starts_with(covered)),
        _ => true,
    }
}

/// Marks findings as new or ongoing where an earlier run can tell, and lists the resolved ones.
pub(crate) fn compare(store: &Store, settings: &Settings, result: &mut AuditResult) -> Result<()> {
    let earlier_checks: Vec<EarlierCheck> = store.rows(queries::text("audit/earlier_checks.sql"), &[])?;
    let mut before = findings_before(store, &earlier_checks)?;
    let key = |finding: &Finding| (finding.project.clone(), finding.identity.clone());
    let first_seen: HashMap<_, _> = before.iter().map(|it| (key(&it.finding), it.finding.first_seen)).collect();
    for finding in &mut result.findings {
        if let Some(day) = first_seen.get(&key(finding)) {
            (finding.state, finding.first_seen) = (Some(State::Ongoing), *day);
        } else if was_looked_for(finding, &earlier_checks, &result.checks)
            // A run on all projects may have found the same without saying in which of them.
            && !first_seen.contains_key(&(None, finding.identity.clone()))
        {
            finding.state = Some(State::New);
        }
    }

    let present: HashSet<_> = result.findings.iter().map(key).collect();
    before.retain(|EarlierFinding { finding, .. }| {
        let looked_again = |check: &Check| {
            // A finding that has no project may lie outside a narrower scope.
            let is_in_reach = finding.project.is_some() || check.projects.is_none();
            check.rule == finding.rule && check.ran() && is_in_reach && covers(&check.projects, finding)
        };
        finding.ignored_because.is_none() && !present.contains(&key(finding)) && result.checks.iter().any(looked_again)
    });
    for rule in result.checks.iter().filter_map(|check| check.header.as_deref()) {
        if let Err(error) = drop_undecided(store, settings, rule, &mut before) {
            result.problems.push(format!("{}: its resolved_when line failed: {error:#}", rule.id));
        }
    }
    result.resolved = before.into_iter().map(|gone| Finding { state: Some(State::Resolved), ..gone.finding }).collect();
    Ok(())
}

/// Whether an earlier run looked where this finding is. One that has no project may be anywhere that its check looked.
fn was_looked_for(finding: &Finding, earlier_checks: &[EarlierCheck], checks: &[Check]) -> bool {
    let reach = checks.iter().find(|check| check.rule == finding.rule).map(|check| &check.projects);
    earlier_checks.iter().filter(|earlier| earlier.rule == finding.rule).any(|earlier| match finding.project {
        Some(_) => covers(&earlier.projects, finding),
        None => earlier.projects.is_none() || Some(&earlier.projects) == reach,
    })
}

/// That a finding is gone does not always show that its fault is. The rule's header says when it does.
fn drop_undecided(store: &Store, settings: &Settings, rule: &Rule, gone: &mut Vec<EarlierFinding>) -> Result<()> {
    let own: Vec<_> = gone.iter().filter(|earlier| earlier.finding.rule == rule.id).collect();
    let Some(condition) = rule.resolved_when.as_ref().filter(|_| !own.is_empty()) else { return Ok(()) };
    store.set_variable("earlier_findings", "varchar", serde_json::to_string(&own)?.into())?;
    let sql = format!("{} where (\n{condition}\n) is not true", queries::text("audit/earlier_findings.sql"));
    let undecided = run_confined(store, settings, rule, &sql)?;
    let undecided: HashSet<_> =
        undecided.iter().map(|row| (row["project"].as_str(), row["fingerprint"].as_str())).collect();
    gone.retain(|EarlierFinding { finding, .. }| {
        finding.rule != rule.id || !undecided.contains(&(finding.project.as_deref(), Some(&finding.fingerprint)))
    });
    Ok(())
}

/// For each rule and project, the findings of the best earlier run that covered it.
fn findings_before(store: &Store, checks: &[EarlierCheck]) -> Result<Vec<EarlierFinding>> {
    let mut before = Vec::new();
    for result_id in checks.iter().map(|check| check.result_id).collect::<BTreeSet<_>>() {
        let sql = "select * exclude (evidence), evidence::varchar as evidence_text \
                   from raw.findings where result_id = ? order by rowid";
        for EarlierRow { evidence_text, finding } in store.rows(sql, &[result_id.into()])? {
            let best = (checks.iter())
                .filter(|check| check.rule == finding.rule && covers(&check.projects, &finding))
                .max_by_key(|check| (check.is_period_before, check.until, check.ran_at));
            if let Some(&EarlierCheck { since, until, .. }) = best.filter(|check| check.result_id == result_id) {
                before.push(EarlierFinding { since, until, evidence_text, finding });
            }
        }
    }
    Ok(before)
}

/// Keeps the run, for later ones to be compared with.
pub(crate) fn record(store: &Store, settings: &Settings, result: &AuditResult) -> Result<()> {
    #[derive(Serialize)]
    struct StoredCheck<'a> {
        result_id: u64,
        projects: &'a Option<Vec<String>>,
        #[serde(flatten)]
        check: &'a Check,
    }
    #[derive(Serialize)]
    struct StoredFinding<'a> {
        result_id: u64,
        identity: &'a str,
        #[serde(flatten)]
        finding: &'a Finding,
    }

    let coverage: Vec<_> = result.checks.iter().map(|check| &check.projects).collect();
    let result_id = xxh3_64(&serde_json::to_vec(&(&result.checks, coverage, &result.findings))?);
    // The real clock, so that two runs under one `--now` are still two runs.
    let run_id = xxh3_64(format!("{result_id} {} {}", Utc::now(), std::process::id()).as_bytes());
    store.transaction(|| {
        let known: Vec<u64> =
            store.column("select result_id from raw.runs where result_id = ? limit 1", &[result_id.into()])?;
        if known.is_empty() {
            let checks = result.checks.iter().map(|check| StoredCheck { result_id, projects: &check.projects, check });
            store.insert("raw.checks", &checks.collect::<Vec<_>>())?;
            let findings =
                result.findings.iter().map(|finding| StoredFinding { result_id, identity: &finding.identity, finding });
            store.insert("raw.findings", &findings.collect::<Vec<_>>())?;
        }
        let window = settings.window;
        let run = [
            run_id.into(),
            result_id.into(),
            settings.clock.now.into(),
            window.since.into(),
            window.until.into(),
            window.tz.name().into(),
            settings.scope.project().into(),
            serde_json::to_string(&result.audits)?.into(),
        ];
        store.execute("insert into raw.runs values (?, ?, ?, ?, ?, ?, ?, ?::json::varchar[])", &run).map(drop)
    })
}
