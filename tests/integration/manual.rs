//! Completion scripts and the man page.

use crate::scratch::{Scratch, assert_has};

#[test]
fn completions_and_the_man_page_know_the_commands_and_touch_no_store() {
    let scratch = Scratch::new();
    for shell in ["bash", "zsh", "fish"] {
        assert_has(scratch.ok(&["completions", shell]), "task-text");
    }
    let page = scratch.ok(&["man"]);
    for part in [".TH retrolog 1", ".SH \"RETROLOG EXPORT\"", r"\-\-task\-text", r"\-\-no\-ingest"] {
        assert_has(&page, part);
    }
    assert!(!scratch.store().exists());
}
