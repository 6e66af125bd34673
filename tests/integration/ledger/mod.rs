//! The two ledgers, and the audit and the commands that rest on them.

mod compare;
mod show;
pub mod starts;
mod sums;
pub mod time;
pub mod waste;

use serde_json::{Value, json};

use crate::logs::lines::claude::Transcript;
use crate::scratch::Scratch;

/// A session whose context grows and is cached as a real one's is. Sonnet costs $3.75 a million tokens to write and $0.30 to read.
pub struct Session {
    pub transcript: Transcript,
    pub context: i64,
    /// What the next call can read from the cache.
    pub cached: i64,
    folder: String,
}

impl Session {
    pub fn new(scratch: &Scratch, id: &str, second: i64, start_tokens: i64) -> Self {
        let folder = scratch.project.to_str().unwrap().to_owned();
        let mut transcript = Transcript::lead(id, &folder, second);
        transcript.says("PRIVATE first prompt");
        Self { transcript, context: start_tokens, cached: 0, folder }
    }

    fn id(&self) -> String {
        format!("toolu_{}_{:016}", self.transcript.name, self.transcript.lines.len())
    }

    fn pay(&mut self) -> &mut Self {
        let read = self.cached.min(self.context);
        let usage = json!({"input_tokens": 0, "output_tokens": 100, "cache_read_input_tokens": read, "cache_creation_input_tokens": self.context - read});
        self.transcript.with(json!({"message": {"usage": usage}}));
        self.cached = self.context;
        self
    }

    pub fn answers(&mut self) -> &mut Self {
        let id = self.id();
        self.transcript.answers(&id, 100);
        self.pay()
    }

    /// A call that takes so long, and returns so many tokens or an error.
    pub fn uses(&mut self, tool: &str, input: Value, seconds: i64, result: Result<i64, &str>) -> &mut Self {
        let id = self.id();
        self.transcript.calls(&id, tool, input);
        self.pay().transcript.second += seconds - 1;
        let content = result.map_or_else(String::from, |tokens| "x".repeat(4 * tokens as usize));
        let block = json!({"type": "tool_result", "tool_use_id": id, "content": content, "is_error": result.is_err()});
        self.transcript.push(json!({"type": "user", "message": {"content": [block]}}));
        self.context += result.unwrap_or(20);
        self
    }

    pub fn reads(&mut self, file: &str, tokens: i64) -> &mut Self {
        self.uses("Read", json!({"file_path": format!("{}/{file}", self.folder)}), 1, Ok(tokens))
    }

    pub fn edits(&mut self, seconds: i64) -> &mut Self {
        self.uses("Edit", json!({"file_path": format!("{}/a.rs", self.folder)}), seconds, Ok(10))
    }

    pub fn runs(&mut self, command: &str, seconds: i64, result: Result<i64, &str>) -> &mut Self {
        self.uses("Bash", json!({"command": command}), seconds, result)
    }

    /// So many calls that add next to nothing.
    pub fn works(&mut self, calls: usize) -> &mut Self {
        (0..calls).fold(self, |session, _| session.uses("Grep", json!({}), 1, Ok(10)))
    }

    /// Answers, and gets the next prompt after a break.
    pub fn rests(&mut self, seconds: i64) -> &mut Self {
        self.answers().transcript.second += seconds;
        self.transcript.says("PRIVATE next prompt");
        if seconds > 300 {
            self.cached = 0;
        }
        self
    }

    pub fn save(&mut self, scratch: &Scratch) {
        self.answers().transcript.save(scratch);
    }
}
