//! yakOS's logs: the dispatch log in all its generations, and the hook logs.

mod controls;
mod events;
mod hooks;
mod log;
mod pairing;
mod rows;

use std::path::{Path, PathBuf};

use self::log::YakosLog;
use self::rows::{FINISHED, STARTED, VIOLATION};
use crate::base::files;
use crate::ingest::discover::{Search, log_stem};
use crate::ingest::json::Entries;
use crate::ingest::logs::LogFormat;
use crate::ingest::{Advice, Reader, Source};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "yakos",
    title: "yakOS",
    noun: "log",
    parser_version: 4,
    logs_work: true,
    usual_places,
    find,
    find_in_project: Some(|project, search| find_hook_logs(&project.join("work"), search)),
    variables: &["YAKOS_DISPATCH_LOG", "YAKOS_WORK_DIR"],
    is_named_like: |path| {
        hook_of(path).is_some()
            || log_stem(path).is_some_and(|stem| stem.starts_with("dispatch-log") || stem == "launch-log")
    },
    is_sidecar: |_| false,
    lacks: &["single model calls", "prompts", "the results of tools"],
    advice: Advice::NONE,
    controls: controls::CONTROLS,
    resembles: None,
    recognises,
    reader: Reader::Log(LogFormat::of::<YakosLog>()),
};

const HOOK_LOGS: [&str; 3] = ["path-log", "team-lifecycle", "supervisor-buffer"];

const EVENT_TYPES: [&str; 7] =
    [STARTED, FINISHED, VIOLATION, "route_refused", "gateway_request", "config_changed", "session_launched"];

/// The keys that tell an event of a newer type, a hook's line, and a line of the supervisor's buffer.
const OWN_KEYS: [&[&str]; 4] = [
    &["type", "agent", "runtime", "project"],
    &["hook", "decision"],
    &["hook", "agent"],
    &["tool", "agent", "session_id", "input"],
];

fn usual_places(places: &Places) -> Vec<PathBuf> {
    let state = places.yakos_state_folder().join("dispatch-log*.ndjson*");
    let work = places.yakos_control_folder().join("*/work");
    [Some(state), places.path_variable("YAKOS_DISPATCH_LOG"), Some(work)].into_iter().flatten().collect()
}

fn find(places: &Places, search: &mut Search) {
    let is_state_log =
        |path: &Path| log_stem(path).is_some_and(|stem| stem.starts_with("dispatch-log") || stem == "launch-log");
    search.folder(&places.yakos_state_folder(), 1, is_state_log);
    // To some of yakOS's writers the variable names a folder, and to others a file.
    match places.path_variable("YAKOS_DISPATCH_LOG") {
        Some(folder) if folder.is_dir() => search.folder(&folder, 1, is_state_log),
        Some(file) => {
            let is_rotation =
                |path: &Path| path == file || files::path_text(path).starts_with(&format!("{}.", file.display()));
            let is_lock = |path: &Path| path.extension().is_some_and(|end| end == "lock");
            search.folder(file.parent().unwrap_or(&file), 1, |path| is_rotation(path) && !is_lock(path));
        }
        None => {}
    }
    let projects = places.yakos_projects();
    let control_folders = projects.keys().map(|name| places.yakos_control_folder().join(name));
    control_folders.for_each(|folder| find_hook_logs(&folder.join("work"), search));
    for project in projects.values() {
        search.in_project(project, |search| find_hook_logs(&project.join("work"), search));
    }
    places.path_variable("YAKOS_WORK_DIR").iter().for_each(|work| find_hook_logs(work, search));
}

fn find_hook_logs(work: &Path, search: &mut Search) {
    search.folder(&work.join("archive"), 3, |path| hook_of(path).is_some());
    search.folder(&work.join("current"), 2, |path| hook_of(path).is_some());
}

/// The hook whose log this is, by the file's name.
fn hook_of(path: &Path) -> Option<&str> {
    log_stem(path).filter(|stem| HOOK_LOGS.contains(stem))
}

/// Many programs log a `ts` and a `type`, so a line counts only with yakOS's own types or keys.
fn recognises(line: &Entries) -> bool {
    let has_all = |keys: &[&str]| keys.iter().all(|key| line.has(key));
    let has_time_as_text = line.get("ts").json().is_some_and(|ts| ts.starts_with('"'));
    let has_own_type = line.get("type").text().is_some_and(|kind| EVENT_TYPES.contains(&&*kind));
    has_own_type && (line.has("ts") || line.has("runtime")) || has_time_as_text && OWN_KEYS.iter().copied().any(has_all)
}
