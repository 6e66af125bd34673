//! How Qwen Code is set or told.

use crate::ingest::Advice;

pub(super) const ADVICE: Advice = Advice {
    instruction_file: Some("QWEN.md"),
    allow_edits: Some(
        "Start qwen with `--approval-mode auto-edit`. Edits then run unasked, so you review the diff afterwards.",
    ),
    ..Advice::NONE
};
