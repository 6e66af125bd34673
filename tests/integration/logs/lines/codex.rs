//! Writes a Codex rollout, a line a second.

use serde_json::{Value, json};

use super::{Edit, at, jsonl};
use crate::scratch::Scratch;

pub struct Rollout {
    pub lines: Vec<Value>,
    id: String,
    cwd: String,
    second: i64,
    /// Input, cached input and output so far.
    total: [i64; 3],
}

pub fn tokens([input, cached, output]: [i64; 3]) -> Value {
    json!({"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output, "total_tokens": input + output})
}

impl Rollout {
    pub fn new(id: &str, cwd: &str, second: i64, header: Value) -> Self {
        let mut rollout = Self { lines: Vec::new(), id: id.into(), cwd: cwd.into(), second, total: [0; 3] };
        rollout.push("session_meta", json!({"id": id, "cwd": cwd, "source": "cli"}).with(header));
        rollout
    }

    /// A spawned child that starts now, with `spawn` added to what its header says of that.
    pub fn child(&self, id: &str, spawn: Value) -> Self {
        let spawn = json!({"parent_thread_id": self.id, "depth": 1}).with(spawn);
        let header = json!({"thread_source": "subagent", "source": {"subagent": {"thread_spawn": spawn}}});
        Self::new(id, &self.cwd, self.second, header)
    }

    /// Repeats another rollout's lines under new times.
    pub fn replays(&mut self, other: &Self) -> &mut Self {
        for line in &other.lines {
            self.push(line["type"].as_str().unwrap(), line["payload"].clone());
        }
        self.total = other.total;
        self
    }

    pub fn push(&mut self, kind: &str, payload: Value) -> &mut Self {
        let ordinal = self.lines.len();
        self.lines.push(json!({"timestamp": at(self.second), "ordinal": ordinal, "type": kind, "payload": payload}));
        self.second += 1;
        self
    }

    pub fn event(&mut self, kind: &str, payload: Value) -> &mut Self {
        self.push("event_msg", json!({"type": kind}).with(payload))
    }

    pub fn turn(&mut self, id: &str) -> &mut Self {
        self.push("turn_context", json!({"turn_id": id, "cwd": self.cwd, "model": "gpt-5.4"}))
            .event("user_message", json!({"message": "PRIVATE prompt"}))
    }

    pub fn spends(&mut self, last: [i64; 3]) -> &mut Self {
        self.total = [0, 1, 2].map(|index| self.total[index] + last[index]);
        let info = json!({"total_token_usage": tokens(self.total), "last_token_usage": tokens(last)});
        self.event("token_count", json!({"info": info}))
    }

    pub fn completes(&mut self) -> &mut Self {
        self.event("task_complete", json!({"last_agent_message": "PRIVATE answer"}))
    }

    pub fn calls(&mut self, id: &str, name: &str, arguments: Value) -> &mut Self {
        let call = json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()});
        self.push("response_item", call)
    }

    pub fn gets(&mut self, id: &str, output: impl ToString) -> &mut Self {
        self.push("response_item", json!({"type": "function_call_output", "call_id": id, "output": output.to_string()}))
    }

    /// Calls the tool that runs a script.
    pub fn scripts(&mut self, id: &str, code: &str) -> &mut Self {
        self.push("response_item", json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": code}))
    }

    /// The client's report of something that has ended.
    pub fn reports(&mut self, item: Value) -> &mut Self {
        self.event("item_completed", json!({"item": item}))
    }

    pub fn says(&mut self, role: &str, text: &str) -> &mut Self {
        self.push("response_item", json!({"type": "message", "role": role, "content": [{"text": text}]}))
    }

    pub fn waits(&mut self, seconds: i64) -> &mut Self {
        self.second += seconds;
        self
    }

    pub fn file(&self) -> String {
        format!("~/.codex/sessions/2026/12/15/rollout-{}.jsonl", self.id)
    }

    pub fn save(&self, scratch: &Scratch) {
        scratch.write(self.file(), jsonl(&self.lines));
    }
}
