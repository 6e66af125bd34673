//! How Gemini CLI is set or told.

use crate::ingest::Advice;

pub(super) const ADVICE: Advice = Advice {
    instruction_file: Some("GEMINI.md"),
    allow_edits: Some(
        "Start gemini with `--approval-mode auto_edit`. Edits then run unasked, so you review the diff afterwards.",
    ),
    ..Advice::NONE
};
