//! `retrolog chart`: the named charts, the user's own queries, and both formats.

use regex::Regex;
use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has};

/// Draws a chart and returns its SVG.
fn svg(scratch: &Scratch, args: &[&str]) -> String {
    scratch.ok(&[&["chart", "--out", "chart.svg"], args].concat());
    scratch.read("chart.svg")
}

fn captures(pattern: &str, svg: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(svg).map(|found| found[1].trim().to_owned()).collect()
}

/// The texts that a reader sees.
fn labels(svg: &str) -> Vec<String> {
    captures("<text[^>]*>([^<]*)</text>", svg)
}

fn finish(scratch: &Scratch, ts: &str, agent: &str, exit_code: i32, duration_s: i32, more: Value) {
    let mut line = json!({
        "type": "dispatch_finished", "ts": ts, "agent": agent, "runtime": "claude", "project": scratch.project,
        "exit_code": exit_code, "duration_s": duration_s,
    });
    line.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    scratch.append("~/.yakos-state/dispatch-log.ndjson", format!("{line}\n"));
}

/// A log that begins on Wednesday 16 December, has an idle Thursday, and an unpriced Saturday.
fn logged_week() -> Scratch {
    let scratch = Scratch::new();
    let spent = |usd: f64| json!({"billing": "api", "usage": {"input_tokens": 9, "total_cost_usd": usd}});
    finish(&scratch, "2026-12-16T09:10:00Z", "backend", 0, 60, spent(1.5));
    finish(&scratch, "2026-12-16T09:40:00Z", "backend", 1, 120, spent(0.25));
    finish(
        &scratch,
        "2026-12-18T23:30:00Z",
        "backend",
        0,
        180,
        json!({"billing": "subscription", "api_equivalent_usd": 4}),
    );
    finish(&scratch, "2026-12-18T10:00:00Z", "docs", 0, 600, spent(9.0));
    finish(&scratch, "2026-12-19T10:00:00Z", "docs", 0, 600, json!({"runtime": "codex"}));
    scratch
}

#[test]
fn named_charts_state_the_numbers_of_the_log() {
    let scratch = logged_week();
    for (name, expected) in [
        (
            "outcomes-by-day",
            "5 in all, highest 2 (Wed 16 Dec), last 0 (Sun 20 Dec), no data for 2 days. Made of: ok (4), failed (1).",
        ),
        ("spend-by-agent", "Spend: docs ($9.00), backend ($1.75). API equivalent: backend ($4.00)."),
        (
            "spend-over-time",
            "Spend: $10.75 in all, highest $9.00 (Fri 18 Dec), last $0 (Sun 20 Dec), no data for 3 days.",
        ),
        ("durations-by-agent", "Median: docs (10m), backend (2m). 95th percentile: docs (10m), backend (2m 54s)."),
        ("failure-timeline", "1 point at 16 Dec 09:40. By row: backend (1). Points by colour: failed (1)."),
        ("agent-by-runtime", "Highest: backend / claude (3), docs / claude (1), docs / codex (1)."),
        ("hour-by-weekday", "Highest: Wed / hour 9 (2), Fri / hour 10 (1), Fri / hour 23 (1), Sat / hour 10 (1)."),
    ] {
        let svg = svg(&scratch, &[name, "--week", "last"]);
        assert_has(&captures("<desc>(.*)</desc>", &svg)[0], expected);
        assert_has(labels(&svg).join("\n"), "shop · 14 Dec 2026 to 20 Dec 2026 (UTC)");
        assert_eq!(svg.contains("4 of 5 runs priced."), name.starts_with("spend"));
    }
}

#[test]
fn days_follow_the_zone_and_long_windows_become_weeks() {
    let scratch = logged_week();
    let tokyo =
        svg(&scratch, &["outcomes-by-day", "--tz", "Asia/Tokyo", "--until", "2026-12-22", "--since", "2026-12-15"]);
    for tip in
        ["Tue 15 Dec: no data", "Thu 17 Dec: ok 0, failed 0", "Sat 19 Dec: ok 2, failed 0", "Tue 22 Dec: no data"]
    {
        assert_has(&tokyo, tip);
    }
    let idle = scratch.run(&["chart", "outcomes-by-day", "--since", "2026-12-20", "--out", "idle.svg"]);
    assert_has(idle.expect(0).stderr, "The latest activity was on 2026-12-19");
    finish(&scratch, "2026-09-02T10:00:00Z", "docs", 0, 5, json!({}));
    let long = svg(&scratch, &["outcomes-by-day", "--since", "2001-01-01"]);
    assert_has(&long, "<title>Outcomes by week</title>");
    assert_has(&long, "week of 14 Dec 2026: ok 4, failed 1");
    assert_has(&long, "The first and the last week are partial.");
}

#[test]
fn an_agent_has_one_colour_whatever_its_place() {
    let scratch = logged_week();
    let first_bars = |order: &str| {
        let sql = format!("select agent, count(*) as runs from window_dispatches group by 1 order by 1 {order}");
        captures(r##"<rect [^>]*fill="(#0072B2|#E69F00)""##, &svg(&scratch, &["--sql", &sql]))
    };
    assert_eq!(first_bars("asc"), ["#0072B2", "#E69F00"]);
    assert_eq!(first_bars("desc"), ["#E69F00", "#0072B2"]);
}

#[test]
fn findings_are_counted_once_for_each_comparable_window() {
    let scratch = Scratch::new();
    let rule = "-- title: T\n-- severity: warn\n-- fix: F\n\
        select range::varchar as subject, 'm' as message from range(40) where range < day(getvariable('since'))";
    scratch.write(".retrolog/rules/as-many-as-the-day.sql", rule);
    for window in [["--week", "2026-W50"], ["--week", "last"], ["--week", "last"], ["--since", "2026-12-02"]] {
        scratch.ok(&[&["audit", "custom"], &window[..]].concat());
    }
    assert_has(svg(&scratch, &["findings-over-time"]), "first 7 (13 Dec), highest 14 (20 Dec), last 14 (20 Dec)");
}

#[test]
fn every_named_chart_is_documented_and_says_so_when_it_is_empty() {
    let scratch = Scratch::new();
    let list = scratch.ok(&["chart", "--list"]);
    assert_eq!(list.lines().count(), 14);
    for name in list.lines().filter_map(|line| line.split(' ').next()) {
        assert_has(include_str!("../../docs/charts.md"), &format!("| `{name}` |"));
        assert_has(scratch.run(&["chart", name, "--out", "empty.svg"]).expect(0).stderr, "the chart is empty");
        assert!(labels(&scratch.read("empty.svg")).iter().any(|label| label.starts_with("No ")));
    }
}

#[test]
fn the_queries_of_the_manual_draw() {
    let scratch = logged_week();
    let examples = Regex::new(r#"chart --kind ([a-z]+)[^"]*--sql "([^"]+)""#).unwrap();
    let examples: Vec<_> = examples.captures_iter(include_str!("../../docs/charts.md")).collect();
    assert_eq!(examples.len(), 2);
    for example in examples {
        assert_has(labels(&svg(&scratch, &["--kind", &example[1], "--sql", &example[2]])).join("\n"), "backend");
    }
}

#[test]
fn names_stay_text_and_a_long_tail_is_folded() {
    let scratch = Scratch::new();
    let sql = format!(
        "from (values ('<script>alert(1)</script>', 900), (chr(27) || '[31m', 800), ('代码审查', 700), ('{}/x', 600))
         t(agent, runs) union all select 'agent-' || range, 1 from range(196)",
        scratch.home.display()
    );
    let svg = svg(&scratch, &["--sql", &sql, "--title", "a & \"b\"\u{7}", "--size", "800x400"]);
    let labels = labels(&svg);
    for label in ["&lt;script&gt;alert(1)&lt;/script&gt;", "\\u{1b}[31m", "代码审查", "~/x", "other (188)", "188"] {
        assert!(labels.iter().any(|seen| seen == label), "{label} is not in {labels:?}");
    }
    assert_has(&svg, "<title>a &amp; &quot;b&quot;\\u{7}</title>");
    assert_has(&svg, r#"width="800" height="400" viewBox="0 0 800 400""#);
    assert!(!svg.contains("<script") && !svg.contains(" id=") && !svg.contains(|c: char| c.is_control() && c != '\n'));
}

#[test]
fn a_png_has_its_size_and_shows_text_without_any_system_font() {
    let scratch = Scratch::new();
    let ran =
        scratch.run(&["chart", "--sql", "select '代码' as agent, 3 as runs", "--size", "400x300", "--out", "a.PNG"]);
    assert_has(ran.expect(0).stderr, "PNG cannot show some characters as they are written (代码)");
    let file = std::io::Cursor::new(std::fs::read(scratch.path("a.PNG")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    assert_eq!((frame.width, frame.height), (400, 300));
    let dark_in_title = pixels[..400 * 36 * 3].chunks(3).filter(|pixel| pixel[0] < 100).count();
    let of_the_bar = pixels.chunks(3).filter(|pixel| *pixel == [0x00, 0x72, 0xb2]).count();
    assert!(dark_in_title > 300 && of_the_bar > 5000, "{dark_in_title} {of_the_bar}");
}

#[test]
fn what_cannot_be_drawn_is_explained_and_leaves_the_file_alone() {
    let scratch = Scratch::new();
    scratch.write("kept.svg", "kept");
    for (args, message) in [
        (&["spend-by-agnet"][..], "did you mean spend-by-agent?"),
        (&["--sql", "select 1"], "needs two columns (x, value) or three"),
        (&["--sql", "select 1, 'x' as word"], "the last column, word, is the value and must be a number"),
        (&["--sql", "select 1, 2", "--kind", "heatmap"], "a heatmap needs three columns"),
        (&["--sql", "select 1, 2; select 3, 4"], "exactly one query"),
        (&["--sql", "delete from raw.runs"], "changes nothing"),
        (&["--sql", "select range, 1 from range(10000000000)"], "more than 100,000 rows"),
        (&["outcomes-by-day", "--size", "9x9"], "from 200x150 to 4096x4096"),
    ] {
        assert_has(scratch.run(&[&["chart", "--out", "kept.svg"], args].concat()).expect(2).stderr, message);
    }
    assert_has(scratch.run(&["chart", "outcomes-by-day", "--out", "a.jpg"]).expect(2).stderr, ".svg or .png");
    assert_eq!(scratch.read("kept.svg"), "kept");
}
