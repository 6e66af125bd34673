//! The rule that notices when a client's logs stop making sense.

use serde_json::json;

use super::findings;
use super::lines::claude::Transcript;
use super::lines::codex::Rollout;
use crate::scratch::Scratch;

#[test]
fn each_sign_of_a_new_format_names_its_client_and_version() {
    let scratch = Scratch::new();
    let write = |version: &str, second: i64, turns: usize, turn: &dyn Fn(&mut Rollout)| {
        let mut rollout = Rollout::new(version, "/p", second, json!({"cli_version": version}));
        for number in 0..turns {
            turn(rollout.turn(&number.to_string()));
            rollout.completes();
        }
        rollout.save(&scratch);
    };
    let call = |rollout: &mut Rollout, tool: &str| {
        rollout.calls("c", tool, json!({})).spends([100, 0, 1]).gets("c", "done");
    };
    // What ran is reported as an item of a new type.
    let new_item = |rollout: &mut Rollout| {
        rollout.scripts("c", "tools.exec_command(x)").reports(json!({"type": "Ran"})).reports(json!({"type": "Ran"}));
        rollout.gets("c", "Script completed").spends([100, 0, 1]);
    };
    write("1.0", 0, 12, &new_item);
    write("1.1", 0, 12, &|rollout| call(rollout, "run_cell"));
    write("1.2", 0, 12, &|rollout| _ = rollout.calls("c", "shell", json!({})).spends([100, 0, 1]));
    write("1.3", 0, 12, &|rollout| {
        rollout.says("assistant", "done").event("token_count", json!({"info": {"last_token_usage": {"prompt": 9}}}));
    });
    // Near misses: all is well, too few, too small a share, a tool that only waits, and long ago.
    write("2.0", 0, 12, &|rollout| call(rollout, "shell"));
    write("2.1", 0, 9, &|rollout| call(rollout, "run_cell"));
    write("2.2", 0, 12, &|rollout| ["run_cell", "shell"].into_iter().for_each(|tool| call(rollout, tool)));
    write("2.3", 0, 12, &|rollout| call(rollout, "sleep"));
    write("2.4", -30 * 86_400, 12, &new_item);

    let mut lead = Transcript::lead("s", "/p", 0);
    lead.envelope["version"] = json!("9.0");
    lead.says("go");
    (0..12).for_each(|_| _ = lead.push(json!({"type": "model-turn"})));
    lead.save(&scratch);

    let expected = [
        "The logs of Claude Code 9.0 may have a new format: 12 of 13 lines are of an unknown type",
        "The logs of Codex 1.0 may have a new format: 24 of 97 lines are of an unknown type",
        "The logs of Codex 1.1 may have a new format: 12 of 12 tool calls go to the unknown tool run_cell",
        "The logs of Codex 1.2 may have a new format: 12 of 12 tool calls have no result",
        "The logs of Codex 1.3 may have a new format: 12 of 12 responses have no token counts",
    ];
    assert_eq!(findings(&scratch.audit(&["dispatch"]), "format-changed", &["message"]), expected);
}
