//! What a call lacks reaches the team.

use serde_json::json;

use super::TeamFolder;
use crate::logs::lines::claude::Transcript;
use crate::scratch::{Scratch, assert_has};

#[test]
fn an_unknown_count_stays_unknown_and_marks_the_persons_total() {
    let (team, ada, mut lead) = (TeamFolder::new(), Scratch::new(), Transcript::lead("s", "/p", 0));
    lead.says("go").answers("a", -1).with(json!({"message": {"usage": {"input_tokens": 100_000}}}));
    lead.answers("b", 0).with(json!({"message": {"usage": {"input_tokens": 0}}})).save(&ada);
    team.share(&ada, "ada", &["--all-projects"]);
    let sql = "select input_tokens, output_tokens, est_output_tokens, is_lower_bound from model_calls order by ts";
    assert_eq!(team.query(sql), ["100000,,7,true", ",,7,true"]);

    let reader = Scratch::new();
    reader.run(&[
        "report",
        "--all-projects",
        "--team",
        &team.path,
        "--since",
        "2026-12-15",
        "--until",
        "2026-12-15",
        "--out",
        "out",
    ]);
    let markdown = reader.read("out/report.md");
    assert_has(markdown.lines().find(|line| line.starts_with("| ada ")).unwrap(), "≥ $0.30");
    assert_has(markdown, "1 of 2 responses priced; no final token counts for 2 of 2 responses");
}
