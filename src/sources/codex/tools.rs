//! Knows Codex's tools: what each is for, and what may be kept of its input.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

use super::wire::Payload;
use crate::base::text::pattern;
use crate::ingest::shell;
use crate::ingest::transcripts::facts::ToolKind;

pub(super) const PATCH: &str = "apply_patch";

/// The tool that runs a script, from which current models call all others.
pub(super) const SCRIPT: &str = "exec";

pub(super) const COMMAND: &str = "exec_command";

/// The tool that writes to a running command. Without input, it only waits for it.
pub(super) const POLL: &str = "write_stdin";

static POLL_IN_CODE: LazyLock<Regex> = pattern!(r"\btools\.write_stdin\s*\(\s*(\{[^{}]*\})?");
static PROCESS_IN_POLL: LazyLock<Regex> = pattern!(r#"\bsession_id["']?\s*:\s*([0-9]+)"#);
static NO_INPUT: LazyLock<Regex> = pattern!(r#"\bchars["']?\s*:\s*(?:""|''|``)"#);
static CALL_IN_CODE: LazyLock<Regex> = pattern!(r"\btools\.(\w+)\s*\(");
static COMMAND_IN_CODE: LazyLock<Regex> = pattern!(
    r#"(?s)exec_command\(\s*\{[^{}]*?\bcmd["']?\s*:\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`((?:[^`\\]|\\.)*)`)"#
);
static FILE_IN_CODE: LazyLock<Regex> = pattern!(r#"(?:\\n|\n)\*\*\* (?:Add|Update|Delete) File: [^\n\\"`]+"#);

/// Waiting for a command counts as a shell's work, and waiting for a child as a dispatch's.
pub(super) fn kind_of(tool: &str) -> ToolKind {
    match tool {
        COMMAND | "shell" | "shell_command" | "container.exec" | POLL | "wait" => ToolKind::Shell,
        PATCH => ToolKind::Edit,
        "read_file" | "view_image" | "read_mcp_resource" => ToolKind::Read,
        "grep_files" | "list_dir" | "tool_search" => ToolKind::Search,
        "web_search" | "web__run" => ToolKind::Web,
        "spawn_agent" | "wait_agent" | "send_input" | "followup_task" | "resume_agent" => ToolKind::Dispatch,
        "update_plan" => ToolKind::Plan,
        _ if tool.starts_with("mcp__") => ToolKind::Mcp,
        _ => ToolKind::Other,
    }
}

/// The name of the tool that a response item of this type calls.
pub(super) fn name_of(kind: &str, call: &Payload) -> String {
    let name = call.name.string().unwrap_or_else(|| kind.trim_end_matches("_call").trim_start_matches("local_").into());
    match call.namespace.text() {
        Some(space) if space.starts_with("mcp__") || space == "web" => {
            format!("{}__{name}", space.trim_end_matches('_'))
        }
        _ => name,
    }
}

/// A command is a string, or the words of a shell that is given a script, or of a program.
pub(super) fn script(command: &Json) -> Option<String> {
    match command {
        Json::String(script) => Some(script.clone()),
        Json::Array(words) => match words.iter().filter_map(Json::as_str).collect::<Vec<_>>()[..] {
            // A patch is read by its lines, which quotes would change.
            [PATCH, patch] => Some(format!("{PATCH} {patch}")),
            ref words => Some(shell::script_of(words)),
        },
        _ => None,
    }
}

/// The tools that a script's code names, in order.
pub(super) fn named_in(code: &str) -> Vec<&str> {
    CALL_IN_CODE.captures_iter(code).map(|call| call.extract::<1>().1[0]).collect()
}

/// Of the tools that a script names, the one that says most about it.
pub(super) fn chief<'a>(named: &[&'a str]) -> Option<&'a str> {
    let rank = |tool: &&str| match kind_of(tool) {
        ToolKind::Edit => 0,
        ToolKind::Plan => 3,
        _ if *tool == POLL => 2,
        _ => 1,
    };
    named.iter().copied().min_by_key(rank)
}

/// Whether a script's code calls tools, and only to wait.
pub(super) fn only_waits(code: &str, named: &[&str]) -> bool {
    let sends_nothing = |arguments: &str| !arguments.contains("chars") || NO_INPUT.is_match(arguments);
    !named.is_empty()
        && named.iter().all(|tool| matches!(*tool, POLL | "wait" | "wait_agent"))
        && POLL_IN_CODE.captures_iter(code).all(|poll| sends_nothing(poll.get(1).map_or(code, |found| found.as_str())))
}

/// The first command that a script's code polls.
pub(super) fn polled_in(code: &str) -> Option<i64> {
    PROCESS_IN_POLL.captures(code)?[1].parse().ok()
}

/// The commands that a script's code spells out.
pub(super) fn commands_in(code: &str) -> Option<String> {
    // A patch may hold code that looks like a call, and is a file's content.
    let code = code.split("*** Begin Patch").enumerate().map(|(at, part)| match at {
        0 => part,
        _ => part.rsplit_once("*** End Patch").map_or("", |(_, rest)| rest),
    });
    let literals =
        code.flat_map(|code| COMMAND_IN_CODE.captures_iter(code)).map(|call| unescaped(call.extract::<1>().1[0]));
    literals.reduce(|all, script| all + "\n" + &script)
}

/// The heading of the first file of a patch in a script's code.
pub(super) fn patch_in(code: &str) -> &str {
    FILE_IN_CODE.find(code).map_or("", |heading| heading.as_str().trim_start_matches("\\n"))
}

/// The text of a JavaScript string.
fn unescaped(literal: &str) -> String {
    serde_json::from_str(&format!("\"{literal}\"")).unwrap_or_else(|_| {
        let parts = literal.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\t", "\t").replace('\\', ""));
        parts.collect::<Vec<_>>().join("\\")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scripts_code_shows_its_commands_in_any_quotes_and_none_from_a_patch() {
        let code = r#"await tools.exec_command({workdir: "/p", "cmd": "echo \"a\""}); tools.exec_command({cmd:'echo \'b\''});
            tools.apply_patch("*** Begin Patch\n*** Add File: a.js\n+exec_command({cmd: 'no'})\n*** End Patch");
            tools.exec_command({cmd: `ls`})"#;
        assert_eq!(commands_in(code).unwrap(), "echo \"a\"\necho 'b'\nls");
        assert_eq!((named_in(code), patch_in(code)), (vec![COMMAND, COMMAND, PATCH, COMMAND], "*** Add File: a.js"));
    }

    #[test]
    fn a_script_only_waits_if_it_sends_nothing() {
        for (code, expected) in [
            (r#"text(await tools.write_stdin({"session_id": 7, "chars": ""}))"#, true),
            ("for (const id of ids) await tools.write_stdin({session_id: id}); tools.wait_agent({})", true),
            (r#"tools.write_stdin({session_id: 7, chars: ""}); tools.write_stdin({session_id: 7, chars: "q"})"#, false),
            ("tools.write_stdin({session_id: 7}); tools.exec_command({cmd: 'ls'})", false),
            ("text(1)", false),
        ] {
            assert_eq!(only_waits(code, &named_in(code)), expected, "{code}");
        }
    }
}
