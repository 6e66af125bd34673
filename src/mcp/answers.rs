//! What each tool answers. The caller pays for every token, so it is plain text, and short.

use std::fmt::Write;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::Value as Json;

use super::opener::Opener;
use super::requests;
use crate::analysis::activity::Activity;
use crate::analysis::compare::DEFAULT_DAYS;
use crate::analysis::cost::{Cost, Grouping};
use crate::analysis::plan::{self, proof::Proof};
use crate::analysis::session::Session;
use crate::app::explore::Explorer;
use crate::app::explore::tables::PublicTable;
use crate::app::show::{self, CURRENT};
use crate::app::{compare, tune};
use crate::audits::{self, InspectFlags, Request};
use crate::base::text::{self, counted, pattern};
use crate::render::terminal::Terminal;
use crate::render::{self, rows};
use crate::settings::Defaults;
use crate::store::Archive;

const DEFAULT_ROWS: usize = 50;
const MAX_ROWS: usize = 500;
const MAX_CELL_CHARS: usize = 300;
const MAX_COST_ROWS: usize = 30;
const MAX_ANSWER_BYTES: usize = 16_000;

static PADDING: LazyLock<Regex> = pattern!(r" {3,}|[─]{4,}");

/// Cuts an answer that is too long at a line's end, and says so.
pub(super) fn shortened(answer: &str) -> String {
    let answer = answer.trim_end();
    if answer.len() <= MAX_ANSWER_BYTES {
        return answer.to_owned();
    }
    let start = &answer[..answer.floor_char_boundary(MAX_ANSWER_BYTES)];
    let start = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
    let left_out = counted(answer[start.len()..].trim_start().lines().count(), "more line");
    format!("{start}\nCut short: {left_out} left out. Ask for less.")
}

/// Adds what the answer lacks, and takes out the padding of its tables.
fn finished(answer: &str, remarks: Vec<String>, archive: &Archive) -> String {
    let problems = archive.problems.iter().map(|problem| format!("Incomplete: {problem}"));
    let answer = PADDING.replace_all(answer, "  ");
    let lines = answer.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from);
    lines.chain(remarks).chain(problems).collect::<Vec<_>>().join("\n")
}

pub(super) fn schema(request: requests::Schema, opener: &Opener) -> Result<String> {
    let archive = opener.reader(requests::Scope::default(), Defaults::Everything)?;
    let mut tables = PublicTable::all(&archive.store)?;
    let mut out = String::new();
    let Some(name) = request.table else {
        for table in &tables {
            let columns: Vec<&str> = table.columns.iter().map(|column| column.name.as_str()).collect();
            writeln!(out, "{}: {}", table.name, columns.join(" "))?;
        }
        return Ok(out
            + "Put window_ before dispatches, model_calls, tool_calls, usage, sessions, session_events, ledger or time_ledger \
               for only the rows of the project and window that you give. Total money from usage. Never add cost_usd, \
               which is spend, to api_equivalent_usd. Unknown is NULL.");
    };
    let hint = text::did_you_mean(&name, tables.iter().map(|table| table.name.as_str()));
    tables.retain(|table| table.name == name.trim_start_matches("window_"));
    let table = tables.first().with_context(|| format!("no table is named {name}{hint}"))?;
    writeln!(out, "{}: {}", table.name, table.about.as_deref().unwrap_or_default())?;
    for column in &table.columns {
        let kind = column.sql_type.replace("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ").to_lowercase();
        writeln!(out, "{} {kind}: {}", column.name, column.about.as_deref().unwrap_or_default())?;
    }
    Ok(out)
}

pub(super) fn sql(request: requests::Sql, opener: &Opener) -> Result<String> {
    let archive = opener.reader(request.scope, Defaults::Everything)?;
    let (query, limit) = (&request.query, request.limit.unwrap_or(DEFAULT_ROWS).clamp(1, MAX_ROWS));
    let mut explorer = Explorer::new(&archive);
    archive.store.refuse_files(query).context("the query failed")?;
    explorer.provide_for(query)?;
    let records = archive.store.first_untrusted_records(query, archive.settings.config.rule_time_limit(), limit + 1);
    let records = records.context("the query failed")?;
    let mut remarks = explorer.remarks(query)?;
    let Some(first) = records.first() else {
        remarks.extend(explorer.why_empty(query)?);
        return Ok(finished("No rows.", remarks, &archive));
    };
    let cell = |value: &Json| match value {
        Json::Null => String::new(),
        Json::Number(number) if number.is_f64() => rows::rounded(&number.to_string()),
        Json::String(words) => text::cap(&text::printable(words), MAX_CELL_CHARS).into_owned(),
        other => text::cap(&text::printable(&other.to_string()), MAX_CELL_CHARS).into_owned(),
    };
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(first.keys())?;
    records.iter().take(limit).try_for_each(|record| csv.write_record(record.values().map(cell)))?;
    if records.len() > limit {
        remarks
            .push(format!("Cut short at the row limit: these are only the first {limit} rows. Group or filter them."));
    }
    Ok(String::from_utf8(csv.into_inner()?)? + &finished("", remarks, &archive))
}

pub(super) fn audit(request: requests::Audit, opener: &Opener) -> Result<String> {
    let named = request.audits.iter().map(|name| audits::named(name)).collect::<Result<_>>()?;
    let mut writer = opener.writer(request.scope, Defaults::Recent { days: 30 })?;
    let archive = &mut writer.archive;
    let flags = InspectFlags { only_looks: true, ..InspectFlags::default() };
    let result = plan::audit(archive, &Request { audits: named, flags })?;
    let mut out = String::new();
    render::audit::table::write(&mut out, &result, &archive.settings, Terminal::PLAIN)?;
    archive.problems = result.problems;
    Ok(finished(&out, Activity::measure(archive)?.remarks(archive), archive))
}

pub(super) fn cost(request: requests::Cost, opener: &Opener) -> Result<String> {
    let name = request.by.as_deref().unwrap_or(Grouping::Runtime.name());
    let by = Grouping::ALL.into_iter().find(|by| by.name() == name);
    let by = by.with_context(|| format!("by must be {}", text::listed(&Grouping::ALL.map(Grouping::name), "or")))?;
    ensure!(by != Grouping::Person || opener.has_team(), "by person needs a server that was started with --team");
    let archive = opener.reader(request.scope, Defaults::Everything)?;
    let Archive { store, settings, .. } = &archive;
    store.narrow(settings, &[])?;
    let cost = Cost::measure(store, by, None)?;
    let table = render::cost::table(&cost, &settings.places, Terminal::PLAIN);
    let mut lines: Vec<&str> = table.lines().filter(|line| !line.trim().is_empty() && !line.contains("──")).collect();
    let mut remarks = render::cost::caveats(&cost);
    // The header and the total stay. Days and weeks end with the latest, and other rows start with the largest.
    if let Some(extra @ 1..) = lines.len().checked_sub(MAX_COST_ROWS + 2) {
        let from = if matches!(by, Grouping::Day | Grouping::Week) { 1 } else { 1 + MAX_COST_ROWS };
        lines.drain(from..from + extra);
        remarks.insert(0, format!("{} left out; the total includes them.", counted(extra, "row")));
    }
    remarks.extend(Activity::measure(&archive)?.remarks(&archive));
    Ok(finished(&format!("Cost by {name}: {}\n{}", settings.describe(), lines.join("\n")), remarks, &archive))
}

pub(super) fn show(request: requests::Show, opener: &Opener) -> Result<String> {
    let (open, mut remarks) = (|| opener.reader(request.scope.clone(), Defaults::Everything), Vec::new());
    let (mut archive, wanted) = match request.session.as_deref().unwrap_or("last") {
        CURRENT => show::callers_session(&request.meta, open)?,
        wanted => (open()?, Some(wanted.to_owned())),
    };
    if wanted.is_none() {
        remarks.push(
            "Your client does not name its session, so this is the project's latest, which may be another.".into(),
        );
        drop(archive);
        archive = opener.reader(request.scope.clone().or_here(), Defaults::Everything)?;
    }
    let session = Session::gather(&mut archive, wanted.as_deref().unwrap_or("last"), false)?;
    Ok(finished(&render::session::text(&session, &archive.settings, Terminal::PLAIN)?, remarks, &archive))
}

pub(super) fn compare(request: requests::Compare, opener: &Opener) -> Result<String> {
    let days = request.days.unwrap_or(DEFAULT_DAYS);
    ensure!((1..=3650).contains(&days), "days must be from 1 to 3650");
    let archive = opener.reader(request.scope, Defaults::Recent { days: 90 })?;
    let (clock, scope) = (archive.settings.clock, archive.settings.describe());
    let answer = match request.at {
        Some(at) => render::compare::table(
            &compare::around(&archive, &at, days, request.agent.as_deref())?,
            clock,
            Terminal::PLAIN,
        ),
        None => match &compare::candidates(&archive)?[..] {
            [] => format!("No change to the setup, the usual model or the client in {scope}."),
            candidates => {
                format!("Changes in {scope}\n{}", render::compare::candidates(candidates, clock, Terminal::PLAIN))
            }
        },
    };
    Ok(finished(&answer, Vec::new(), &archive))
}

pub(super) fn whatif(request: requests::Whatif, opener: &Opener) -> Result<String> {
    let levers = tune::parse_levers(&request.levers)?;
    let archive = opener.reader(request.scope, tune::DEFAULTS)?;
    let plan = tune::whatif(&archive, &levers)?;
    Ok(finished(&render::plan::whatif(&plan, &archive.settings, Terminal::PLAIN), plan.problems, &archive))
}

pub(super) fn tune(request: requests::Tune, opener: &Opener) -> Result<String> {
    let goal = request.goal.as_deref().map(tune::parse_goal).transpose().context("goal")?;
    let archive = opener.reader(request.scope, tune::DEFAULTS)?;
    let settings = &archive.settings;
    if request.check {
        archive.store.narrow(settings, &[])?;
        let proof = Proof::gather(&archive)?;
        return Ok(finished(
            &render::proof::text(&proof, settings, Terminal::PLAIN),
            Vec::from_iter(proof.problem),
            &archive,
        ));
    }
    let plan = tune::search(&archive, goal)?;
    let answer = render::plan::tune(&plan, &tune::diffs(&plan, settings), settings, Terminal::PLAIN);
    Ok(finished(&answer, plan.problems, &archive))
}
