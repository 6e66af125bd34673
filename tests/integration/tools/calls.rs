//! The rules that read what agents really called.

use super::inventory::POLICY;
use super::*;

/// A transcript with one call for each letter: `o` succeeds, `f` fails and `r` is refused by the user.
fn write_calls(scratch: &Scratch, servers: &[(&str, &str)]) {
    let calls = servers.iter().flat_map(|(server, outcomes)| outcomes.chars().map(move |outcome| (server, outcome)));
    for (number, (server, outcome)) in calls.enumerate() {
        let id = format!("toolu_{number}");
        let text = match outcome {
            'r' => "The user doesn't want to proceed with this tool use. The tool use was rejected.",
            'f' => "MCP error -32603: upstream is down",
            _ => "done",
        };
        let used = json!({"type": "tool_use", "id": id, "name": format!("mcp__{server}__get"), "input": {}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": outcome != 'o'});
        for (role, block) in [("assistant", used), ("user", result)] {
            let line = json!({
                "type": role, "uuid": format!("{role}-{number}"), "sessionId": "s", "cwd": scratch.project,
                "timestamp": format!("2026-12-18T10:{number:02}:00Z"),
                "message": {"id": format!("msg_{role}_{number}"), "role": role, "content": [block]},
            });
            scratch.append("~/.claude/projects/shop/s.jsonl", format!("{line}\n"));
        }
    }
}

#[test]
fn real_calls_show_what_a_handshake_and_the_policy_cannot() {
    let scratch = Scratch::new();
    scratch.write("allowed-tools.yaml", POLICY);
    declare(
        &scratch,
        ".mcp.json",
        json!({"issue.tracker": stand_in(&scratch, "fine"), "pager": stand_in(&scratch, "crash")}),
    );
    write_calls(
        &scratch,
        &[
            ("issue_tracker", "offfrrrrrrrrrr"),
            ("claude_ai_CRM", "ffrrr"),
            ("weather", "fffoooooooooo"),
            ("pager", "fff"),
            ("ide", "o"),
        ],
    );
    let audit = Probed::trusting(&scratch, &[]).audit;
    assert_eq!(audit.subjects("tools/failing-calls"), ["issue.tracker"]);
    assert_has(
        &audit.findings("tools/failing-calls")[0]["message"],
        "3 of 4 calls (75%), the last on 18 Dec, though its handshake works",
    );
    assert_eq!(audit.subjects("tools/unlisted"), ["weather"]);
    assert_has(&audit.findings("tools/unconfigured")[0]["message"], "agents made 5 calls to it");
    assert_eq!(scratch.audit(&["tools"]).subjects("tools/failing-calls"), ["issue.tracker", "pager"]);
}
