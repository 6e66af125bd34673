//! Lines of yakOS's dispatch log and hook logs.

use serde_json::{Value, json};

use super::{Edit, at};

pub const LOG: &str = "~/.yakos-state/dispatch-log.ndjson";

pub fn start(agent: &str, project: &str, second: i64) -> Value {
    json!({"type": "dispatch_started", "ts": at(second), "agent": agent, "runtime": "claude", "project": project})
}

/// The end of a run of ten seconds.
pub fn finish(agent: &str, project: &str, second: i64, exit_code: i64) -> Value {
    start(agent, project, second).with(json!({"type": "dispatch_finished", "exit_code": exit_code, "duration_s": 10}))
}

pub fn violation(agent: &str, second: i64, usd: f64) -> Value {
    json!({"type": "budget_violation", "ts": at(second), "agent": agent, "runtime": "claude",
           "actual_cost_usd": usd, "max_cost_usd": 0.5})
}

pub fn refusal(agent: &str, second: i64) -> Value {
    json!({"type": "route_refused", "ts": at(second), "agent": agent, "route_reason": "no runtime is allowed"})
}

fn hook(name: &str, agent: &str, session: &str, second: i64) -> Value {
    json!({"ts": at(second), "hook": name, "severity": "REPORT", "decision": "pass", "reason": "logged",
           "agent": agent, "session_id": session, "event": "PreToolUse"})
}

/// A line of the path log.
pub fn edit(agent: &str, session: &str, second: i64, file: &str) -> Value {
    hook("path-log", agent, session, second).with(json!({"agent_type": agent, "file_path": file, "tool": "Edit"}))
}

/// A line of the team lifecycle log.
pub fn spawn(agent: &str, session: &str, second: i64) -> Value {
    hook("team-lifecycle", "lead", session, second).with(json!({"event": "agent_spawned", "caller": "lead",
        "tool": "Agent", "tool_input": {"subagent_type": agent, "prompt": "PRIVATE task"}}))
}

/// A line of the supervisor's buffer.
pub fn command(agent: &str, session: &str, second: i64, command: &str) -> Value {
    json!({"ts": at(second), "agent": agent, "tool": "Bash", "session_id": session,
           "input": {"file_path": null, "command_preview": command, "description_preview": "PRIVATE reason"}})
}
