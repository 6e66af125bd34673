//! The text of `retrolog sources`.

use chrono::{DateTime, Utc};

use super::terminal::Terminal;
use crate::analysis::hook_record::HookRecord;
use crate::analysis::sources::{SearchedPlace, SourceStatus};
use crate::base::text::{counted, listed, printable};
use crate::settings::Settings;

const LABEL_WIDTH: usize = 13;

const CLOSING: &str = "A report covers one project and one window. `--all-projects` and `--week` widen or move it, and \
    `retrolog ingest PATH` reads files from any other place.";

pub(crate) fn list(statuses: &[SourceStatus], settings: &Settings, terminal: Terminal) -> String {
    let block = |title: &str, facts: Vec<(&str, String)>| {
        let mut lines = vec![terminal.bold(title)];
        for (label, text) in facts.into_iter().filter(|(_, text)| !text.is_empty()) {
            let text = terminal.wrap(&printable(&settings.places.abbreviate(&text)), LABEL_WIDTH + 2);
            lines.push(format!("  {}{text}", terminal.dim(&format!("{label:LABEL_WIDTH$}"))));
        }
        lines.join("\n")
    };
    let sources = statuses.iter().map(|it| block(&format!("{} ({})", it.title, it.name), facts(it, settings)));
    let hook = statuses.iter().find_map(|it| it.hook.as_ref()).map(|it| block("The hook", of_hook(it, settings)));
    sources.chain(hook).chain([terminal.wrap(CLOSING, 0)]).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn of_hook(hook: &HookRecord, settings: &Settings) -> Vec<(&'static str, String)> {
    let time = |at: DateTime<Utc>| at.with_timezone(&settings.clock.tz).format("%Y-%m-%d %H:%M").to_string();
    let ran = hook.ran_at.map_or("never; `retrolog setup` adds it".into(), time);
    let times = [("Last ran", ran), ("Last shared", hook.shared_at.map(time).unwrap_or_default())];
    times.into_iter().chain(hook.failures().map(|failure| ("Problem", failure))).collect()
}

fn place(place: &SearchedPlace) -> String {
    let notes =
        [place.is_from_config.then_some("from your config"), (place.exists == Some(false)).then_some("not found")];
    let notes: Vec<&str> = notes.into_iter().flatten().collect();
    if notes.is_empty() { place.path.clone() } else { format!("{} ({})", place.path, notes.join("; ")) }
}

/// "3 sessions and 1 dispatch", without the counts that are zero.
fn counts(counts: &[(u64, &str, &str)]) -> String {
    let present = counts.iter().filter(|(count, ..)| *count > 0);
    let parts: Vec<String> = present.map(|(count, noun, rest)| counted(*count, noun) + rest).collect();
    if parts.is_empty() { String::new() } else { listed(&parts, "and") }
}

fn facts(status: &SourceStatus, settings: &Settings) -> Vec<(&'static str, String)> {
    let held = &status.held;
    let mut places: Vec<String> = status.places.iter().map(place).collect();
    places.extend(status.searches_projects.then(|| "each known project's folder".into()));
    let mut facts = Vec::new();
    if !status.enabled {
        facts.push((
            "Looked in",
            format!("nowhere, since your config has `enabled = false` under [sources.{}]", status.name),
        ));
    } else if places.is_empty() {
        facts.push((
            "Looked in",
            format!(
                "nowhere, since it has no usual place; set `folders` under [sources.{}] in your config",
                status.name
            ),
        ));
    } else {
        facts.extend(places.into_iter().enumerate().map(|(at, place)| (if at == 0 { "Looked in" } else { "" }, place)));
        facts.push(("Moved by", status.variables.join(", ")));
        facts.push((
            "Found",
            if status.files_found == 0 { "no files".into() } else { counted(status.files_found, "file") },
        ));
    }
    facts.extend(status.problems.iter().map(|problem| ("Problem", problem.clone())));
    let stored = counts(&[
        (held.sessions, "session", ""),
        (held.model_calls, "model call", ""),
        (held.tool_calls, "tool call", ""),
        (held.dispatches, "dispatch", ""),
        (held.receipts, "receipt", ""),
    ]);
    facts.push((
        "Stored",
        match (stored.is_empty(), status.files_found) {
            (true, 1..) if !settings.ingest => "nothing, and --no-ingest kept the files from being read".into(),
            (true, 1..) if !settings.config.exclude_projects.is_empty() => {
                "nothing; see exclude_projects in your config".into()
            }
            (true, 1..) => "nothing".into(),
            _ => stored,
        },
    ));
    if let Some(latest) = held.latest_at {
        let time = latest.with_timezone(&settings.clock.tz).format("%Y-%m-%d %H:%M (%G-W%V)");
        let project = held.latest_project.as_ref().map(|project| format!(" in {project}"));
        let version = held.client_version.as_ref().map(|version| format!(", by version {version}"));
        facts.push(("Latest", format!("{time}{}{}", project.unwrap_or_default(), version.unwrap_or_default())));
    }
    let unplaced = counts(&[(held.sessions_without_project, "session", ", which only `--all-projects` counts")]);
    facts.push(("No project", unplaced));
    let unread = counts(&[
        (held.rejected, "damaged record", " (see the table rejects)"),
        (held.passed_over, "record", " of an unknown type"),
        (held.without_usage, "response", " without token counts"),
    ]);
    facts.push(("Not counted", unread));
    let noun = if held.model_calls > 0 { "model call" } else { "run" };
    facts.push(("Lower bound", counts(&[(held.lower_bounds, noun, " without final token counts")])));
    facts.push(("Cannot give", status.lacks.join("; ")));
    facts
}
