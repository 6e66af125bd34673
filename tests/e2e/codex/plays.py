"""What the mock's model does, and the rows that retrolog must make of it."""

import json
import re

from api import FULL_CONTEXT, Answer, Step, call, free_form_call, message

# The first calls its tools from scripts, and the second directly.
SCRIPTING_MODEL = "gpt-6.2-sol"
DIRECT_MODEL = "gpt-5.5"

FAILING_COMMAND = "printf 'error: no %s' pears; exit 3"
FAILING_SHAPE = "printf '…' pears; exit 3"  # The store drops an argument of three words.
SLOW_COMMAND = "sleep 2; exit 2"


def patch(*lines: str) -> str:
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def script(*calls: tuple[str, object]) -> Answer:
    code = "".join(f"text(await tools.{tool}({json.dumps(arguments)}));" for tool, arguments in calls)
    return Answer([free_form_call("exec", code)])


def wait_for_command(conversation: str) -> dict[str, object]:
    return {"session_id": int(re.findall(r'session(?: ID |_id\\*":)(\d+)', conversation)[-1]), "yield_time_ms": 30_000}


def plays() -> dict[str, list[Step]]:
    two_files = patch("*** Add File: pear.txt", "+PRIVATE", "+b", "*** Update File: old.txt", "@@", "-old", "+new")
    slow: dict[str, object] = {"cmd": SLOW_COMMAND, "yield_time_ms": 250}
    return {
        "scripts": [
            script(("exec_command", {"cmd": FAILING_COMMAND}), ("apply_patch", two_files), ("mcp__ledger__post", {})),
            script(("apply_patch", patch("*** Update File: absent.txt", "@@", "-a", "+b"))),
            script(("exec_command", slow)),
            lambda conversation: script(("write_stdin", wait_for_command(conversation))),
            Answer([call("spawn_agent", {"task_name": "survey", "message": "play:child"}, namespace="collaboration")]),
            Answer([call("wait_agent", {"timeout_ms": 60_000}, namespace="collaboration")]),
            Answer([message("PRIVATE answer")], FULL_CONTEXT),
        ],
        "child": [script(("exec_command", {"cmd": "echo surveyed"}))],
        # Some providers number the calls of each response.
        "direct": [
            Answer([call("exec_command", {"cmd": FAILING_COMMAND}, call_id="call_0")]),
            Answer([free_form_call("apply_patch", patch("*** Delete File: pear.txt"))]),
            Answer([call("post", {}, namespace="mcp__ledger", call_id="call_0")]),
            Answer([call("exec_command", slow, call_id="call_0")]),
            lambda conversation: Answer([call("write_stdin", wait_for_command(conversation))]),
        ],
    }


# The play and the number of its response that asked, the tool, its command or file, outcome, exit code, and lines.
TOOL_CALLS = [
    f"scripts 1 exec_command {FAILING_SHAPE} failed 3",
    "scripts 1 apply_patch old.txt ok +1 -1",
    "scripts 1 apply_patch pear.txt ok +2 -0",
    "scripts 1 mcp__ledger__post failed",
    "scripts 2 apply_patch absent.txt failed",
    f"scripts 3 exec_command {SLOW_COMMAND} failed 2",
    "scripts 4 write_stdin ok",
    "scripts 5 spawn_agent ok",
    "scripts 6 wait_agent ok",
    "child 1 exec_command echo surveyed ok",
    f"direct 1 exec_command {FAILING_SHAPE} failed 3",
    "direct 2 apply_patch pear.txt ok +0 -2",
    "direct 3 mcp__ledger__post failed",
    f"direct 4 exec_command {SLOW_COMMAND} failed 2",
    "direct 5 write_stdin ok",
]

# Who answers in each play, to which prompt, and whether the call stands outside its conversation.
OWNERS = {
    "scripts": "lead 1 false",
    "child": "default 1 false",
    "summary": "lead 1 true",
    "resumed": "lead 2 false",
    "direct": "lead 1 false",
}
