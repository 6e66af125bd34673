//! The parts of a message in Google's API. Qwen Code has kept them.

use crate::ingest::json::{Object, wire};
use crate::ingest::transcripts::IMAGE_BYTES;

wire! {
    "camelCase";
    struct Part { text, inline_data, function_call: Object<FunctionCall<'a>>, function_response: Object<FunctionResponse<'a>> }
    struct FunctionCall { id, name, args }
    struct FunctionResponse { id, name, response: Object<Payload<'a>> }
    struct Payload { output, error }
}

impl Part<'_> {
    /// How much of the context it fills, apart from a tool's result.
    pub(crate) fn size(&self) -> usize {
        self.text.size() + self.function_call.args.size() + if self.inline_data.exists() { IMAGE_BYTES } else { 0 }
    }
}

/// Splits the results of parallel calls. Each opens with its response, and may go on with pictures or text.
pub(crate) fn results<'p, 'a>(parts: &'p [Part<'a>]) -> impl Iterator<Item = &'p [Part<'a>]> {
    parts.chunk_by(|_, next| !next.function_response.name.exists())
}
