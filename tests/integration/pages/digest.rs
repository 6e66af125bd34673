//! `digest.md`.

use super::{Report, sample};
use crate::scratch::{Scratch, assert_has};

#[test]
fn the_digest_has_the_figures_and_what_to_do_in_ten_lines() {
    let scratch = Scratch::new();
    let flags = sample(&scratch);
    let report = Report::of(&scratch, &Vec::from_iter(flags.iter().map(String::as_str)));
    let lines = Vec::from_iter(report.digest.lines());
    assert!(lines.len() <= 10, "{}", report.digest);
    assert_has(lines[0], "tidepool, 2026-W51");
    assert_has(lines[1], &format!("${:.2}", report.figure("equivalent_usd").unwrap()));
    assert_has(lines[1], "Dispatches 66 (10 failed");
    let saving = report.json["plan"]["levers"][0]["saving_usd"].as_f64().unwrap();
    assert!(lines.iter().any(|line| line.starts_with("- Next: ") && line.contains(&format!("saves ${saving:.2}"))));
}

#[test]
fn an_empty_week_has_a_digest_that_says_so() {
    let digest = Report::of(&Scratch::new(), &[]).digest;
    assert_eq!(digest.lines().count(), 2, "{digest}");
    assert!(!digest.contains("Next"), "{digest}");
}
