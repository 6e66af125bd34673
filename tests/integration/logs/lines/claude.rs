//! Writes a Claude Code transcript, a line a second.

use serde_json::{Value, json};

use super::{Edit, at, jsonl};
use crate::scratch::Scratch;

pub const FOLDER: &str = "~/.claude/projects/shop";
pub const SONNET: &str = "claude-sonnet-4-5-20250929";

#[derive(Clone)]
pub struct Transcript {
    pub lines: Vec<Value>,
    pub second: i64,
    pub model: &'static str,
    /// The keys that every line has.
    pub envelope: Value,
    /// Its path under [`FOLDER`], without the extension.
    pub name: String,
}

impl Transcript {
    pub fn lead(session: &str, cwd: &str, second: i64) -> Self {
        let envelope = json!({"sessionId": session, "cwd": cwd, "isSidechain": false, "entrypoint": "cli"});
        Self { lines: Vec::new(), second, model: SONNET, envelope, name: session.into() }
    }

    /// A child in a file of its own that starts now.
    pub fn child(&self, id: &str, prompt: &str) -> Self {
        let mut child = Self {
            lines: Vec::new(),
            envelope: self.envelope.clone().with(json!({"isSidechain": true, "agentId": id})),
            name: format!("{}/subagents/agent-{id}", self.envelope["sessionId"].as_str().unwrap()),
            ..*self
        };
        child.says(prompt);
        child
    }

    fn uuid(&self, index: usize) -> String {
        format!("{}#{index}", self.name)
    }

    pub fn push(&mut self, line: Value) -> &mut Self {
        let parent = self.lines.len().checked_sub(1).map(|index| self.uuid(index));
        let place = json!({"uuid": self.uuid(self.lines.len()), "parentUuid": parent, "timestamp": at(self.second)});
        self.lines.push(self.envelope.clone().with(place).with(line));
        self.second += 1;
        self
    }

    /// Changes the last line.
    pub fn with(&mut self, keys: Value) -> &mut Self {
        let last = self.lines.last_mut().unwrap();
        *last = last.take().with(keys);
        self
    }

    pub fn says(&mut self, text: &str) -> &mut Self {
        self.push(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    /// A response with ten input tokens that ends its turn.
    pub fn answers(&mut self, id: &str, output_tokens: i64) -> &mut Self {
        self.push(json!({"type": "assistant", "requestId": format!("req_{id}"), "message": {
            "id": id, "model": self.model, "stop_reason": "end_turn",
            "content": [{"type": "text", "text": "PRIVATE answer ✓"}],
            "usage": {"input_tokens": 10, "output_tokens": output_tokens}}}))
    }

    /// A response of one output token that calls a tool.
    pub fn calls(&mut self, id: &str, tool: &str, input: Value) -> &mut Self {
        let block = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
        self.answers(&format!("msg_{id}"), 1).with(json!({"message": {"stop_reason": "tool_use", "content": [block]}}))
    }

    /// The prompt is `PRIVATE` and the call's id.
    pub fn dispatches(&mut self, id: &str, agent: &str) -> &mut Self {
        self.calls(id, "Agent", json!({"subagent_type": agent, "prompt": format!("PRIVATE {id}")}))
    }

    pub fn gets(&mut self, id: &str, details: Value) -> &mut Self {
        let block = json!({"type": "tool_result", "tool_use_id": id, "content": "PRIVATE output"});
        self.push(json!({"type": "user", "message": {"content": [block]}, "toolUseResult": details}))
    }

    pub fn gets_error(&mut self, id: &str, text: &str) -> &mut Self {
        let block = json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": true});
        self.push(json!({"type": "user", "message": {"content": [block]}, "toolUseResult": format!("Error: {text}")}))
    }

    /// A call and its result, which is an error if one is given.
    pub fn uses(&mut self, tool: &str, input: Value, error: Option<&str>) -> &mut Self {
        let id = self.uuid(self.lines.len());
        self.calls(&id, tool, input);
        if let Some(error) = error { self.gets_error(&id, error) } else { self.gets(&id, json!({})) }
    }

    pub fn runs(&mut self, command: &str, error: Option<&str>) -> &mut Self {
        self.uses("Bash", json!({"command": command, "description": format!("PRIVATE try {}", self.second)}), error)
    }

    /// A background dispatch whose call and child are both named `id`.
    pub fn launches(&mut self, id: &str) -> &mut Self {
        self.dispatches(id, id).gets(id, json!({"status": "async_launched", "isAsync": true, "agentId": id}))
    }

    pub fn file(&self) -> String {
        format!("{FOLDER}/{}.jsonl", self.name)
    }

    pub fn save(&self, scratch: &Scratch) {
        scratch.write(self.file(), jsonl(&self.lines));
    }
}

/// Word that the child of [`Transcript::launches`] has ended. Its answer quotes another status.
pub fn notification(id: &str, status: &str) -> String {
    format!(
        "<task-notification>\n<task-id>{id}</task-id>\n<tool-use-id>{id}</tool-use-id>\n<status>{status}</status>\n\
         <result>PRIVATE <status>failed</status></result>\n<usage><duration_ms>4500</duration_ms></usage>\n</task-notification>"
    )
}
