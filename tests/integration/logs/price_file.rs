//! The user's `prices.csv`, as people save it and type it.

use std::fs;

use serde_json::json;

use super::prices::{COSTS, calls, litellm_list};
use super::rows;
use crate::scratch::{Scratch, assert_has};

const FILE: &str = if cfg!(target_os = "macos") {
    "~/Library/Application Support/retrolog/prices.csv"
} else {
    "~/.local/share/retrolog/prices.csv"
};

const CLEAN: &str = "\
model,speed,above_prompt_tokens,input,output,cache_read,cache_write_5m,cache_write_1h,as_of,valid_from
house,standard,0,2.5,15,0.25,3.125,5,2026-12-28,
house,standard,272000,5,22.5,0.5,6.25,10,2026-12-28,
claude-opus-5-6,standard,0,3,10,0.3,3.75,6,2026-12-28,2026-12-02
";

const CLEAN_COSTS: [&str; 5] = ["0.004", "1.50225", "0.006", "0.004", "0.003"];

fn with_calls() -> Scratch {
    let (scratch, [before, after]) = (Scratch::new(), ["2026-12-01T10:00:00Z", "2026-12-20T10:00:00Z"]);
    let opus = "claude-opus-5-6";
    let made = [("house", after, 1000), ("house", after, 300_000), (opus, before, 1000), (opus, after, 1000)];
    calls(&scratch, &[&made[..], &[("claude-sonnet-5-6", after, 1000)]].concat());
    scratch
}

fn warnings(scratch: &Scratch) -> String {
    let stderr = scratch.run(&["prices", "house"]).expect(0).stderr;
    stderr.lines().filter(|line| line.starts_with("warning")).collect()
}

fn in_german(text: &str) -> String {
    text.replace(',', ";").replace('.', ",").replace("272000", "272.000").replace("2026-12-28", "28.12.2026")
}

fn in_utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_file_gives_the_same_prices_however_it_was_saved() {
    let scratch = with_calls();
    let typed = "Our prices for 2026\n\nModel, Input, Output, Cache read, Cache write 5m, Cache write 1h, Above prompt tokens, \
                 Valid from\nHouse, $2.50, $15, .25, 3.125, 5\n  \n# Long prompts, \"2x\nHouse, 5, 22.5, .5, 6.25, 10, 272 000\n\
                 Claude Opus 5.6, 3, 10, .3, 3.75, 6, , 2 Dec 2026";
    let with_notes = CLEAN.replace("valid_from", "valid_from,note").replacen("28,\n", "28,,\"ours\n", 1);
    for file in [
        CLEAN.into(),
        format!("\u{feff}sep=;\n{};;;\n", in_german(CLEAN)).replace('\n', "\r\n").into_bytes(),
        in_utf16(&CLEAN.replace(',', "\t")),
        CLEAN
            .replace("2026-12-28", "12/28/26")
            .replace("2026-12-02", "12/2/26")
            .replace("272000", "\"272,000\"")
            .into(),
        CLEAN.replace("2026-12-28", "28/12/2026").replace("2026-12-02", "02/12/2026").into(),
        format!("```csv\n{CLEAN}{CLEAN}```").into(),
        with_notes.into(),
        typed.into(),
    ] {
        scratch.write(FILE, &file);
        let found = (warnings(&scratch), rows(&scratch, COSTS));
        assert_eq!(found, (String::new(), CLEAN_COSTS.map(String::from).into()), "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn a_bad_row_is_named_and_takes_away_only_its_own_models_price() {
    let scratch = with_calls();
    scratch.write("AGENTS.md", "Be brief.\n");
    scratch.write("~/.config/retrolog/config.toml", "[prices.claude-opus-5-6]\ncache_read = 0.1\n");
    let twin = "2026-12-02\nclaude-opus-5-6,standard,0,9,9,9,9,9,,2026-12-02";
    for (right, wrong, told) in [
        (",3,10,", ",3,ten,", "line 4, column 5 (output): \"ten\" is not a number"),
        (",3,10,", ",,10,", "line 4, column 4 (input): an empty cell is not a number"),
        (",3,10,", ",-3,10,", "line 4, column 4 (input): \"-3\" is not between"),
        (",3.75,", ",\"3,750\",", "line 4, column 7 (cache_write_5m): \"3,750\" may mean 3.750 or 3750"),
        (",3.75,", ",3,75,", "line 4: the row has 11 cells and the header 10"),
        (
            "2026-12-02",
            "12/02/2026",
            "line 4, column 10 (valid_from): \"12/02/2026\" may mean 2026-02-12 or 2026-12-02",
        ),
        ("5-6,standard", "5-6,quick", "line 4, column 2 (speed): \"quick\" is not a speed"),
        ("claude-opus-5-6", "**claude-opus-5-6**", "line 4, column 1 (model)"),
        ("5-6,standard,0", "5-6,standard,200000", "line 4, column 3 (above_prompt_tokens): shorter prompts"),
        ("2026-12-02", twin, "line 5, column 10 (valid_from): line 4 has other rates"),
    ] {
        scratch.write(FILE, CLEAN.replace(right, wrong));
        assert_has(warnings(&scratch), &format!("prices.csv, {told}"));
        assert_eq!(rows(&scratch, COSTS), ["0.004", "1.50225", "-", "-", "0.003"], "{wrong}");
    }
    for command in [&["audit", "instructions"][..], &["ingest"], &["cost"], &["cost", "--no-ingest"], &["whatif"]] {
        assert_has(scratch.run(command).expect(0).stderr, "prices.csv, line 5");
    }
}

#[test]
fn a_file_that_cannot_be_read_at_all_stops_only_an_update() {
    let scratch = with_calls();
    scratch.write("list.json", litellm_list(1e-5));
    for (file, told) in [
        (CLEAN.replace("valid_from", "valid_form"), "line 1: the header has no column valid_from, but an unknown one"),
        (CLEAN.split_once('\n').unwrap().1.into(), "line 1: no header is above this row"),
    ] {
        scratch.write(FILE, &file);
        assert_has(warnings(&scratch), told);
        assert_eq!(rows(&scratch, COSTS), ["-", "-", "-", "-", "0.003"]);
        assert_has(scratch.run(&["prices", "--update", "list.json"]).expect(2).stderr, told);
        assert_eq!(scratch.read(FILE), file);
    }
    fs::remove_file(scratch.path(FILE)).unwrap();
    fs::create_dir(scratch.path(FILE)).unwrap();
    assert_has(warnings(&scratch), "not a regular file");
}

#[test]
fn an_update_keeps_all_that_the_file_holds_and_writes_as_the_file_does() {
    let scratch = with_calls();
    let entry = |input: f64| json!({"input_cost_per_token": input, "output_cost_per_token": 1e-5});
    let list = json!({"new": entry(1.5e-6), "same": entry(1e-6), "today": entry(2e-6), "broken": entry(1e-6)});
    scratch.write("list.json", list.to_string());
    let old = in_german(CLEAN).replace("valid_from", "valid_from;Notiz").replace("12-02", "12-02;für uns")
        + "# Geprüft\nsame;standard;0;1;10;1;1;1;;;bleibt\ntoday;standard;0;7;7;7;7;7;;2026-12-29\nbroken;standard;0;?;1;1;1;1";
    scratch.write(FILE, in_utf16(&format!("Preise\n{old}").replace('\n', "\r\n")));
    let new = format!("Preise\n{old}\nnew;standard;0;1,5;10;1,5;1,5;1,5;2026-12-29;;\n")
        .replace("28.12.2026", "2026-12-28")
        .replace(";;;bleibt", ";2026-12-29;;bleibt")
        .replace("today", "# today")
        + "today;standard;0;2;10;2;2;2;2026-12-29;2026-12-29;\n";
    for _ in 0..2 {
        let ran = scratch.run(&["prices", "--update", "list.json", "--now", "2026-12-29"]).expect(0);
        assert_has(ran.stderr, "line 9, column 4 (input)");
        assert_eq!(fs::read(scratch.path(FILE)).unwrap(), in_utf16(&new.replace('\n', "\r\n")));
    }
    assert_eq!(rows(&scratch, COSTS), CLEAN_COSTS);

    scratch.write(FILE, "model,input,output,cache_read,cache_write_5m,cache_write_1h\nhouse,2.5,15,1,1,1,# ours\n");
    scratch.ok(&["prices", "--update", "list.json"]);
    assert_has(scratch.read(FILE), "house,2.5,15,1,1,1,# ours,standard\n");
    assert_eq!((warnings(&scratch).as_str(), rows(&scratch, COSTS)[0].as_str()), ("", "0.004"));

    // Text in another encoding can be read, but could not be written back as it is.
    let latin = [b"# Gepr\xfcft\n", CLEAN.as_bytes()].concat();
    scratch.write(FILE, &latin);
    assert_has(scratch.run(&["prices", "--update", "list.json"]).expect(2).stderr, "save it as UTF-8");
    assert_eq!(fs::read(scratch.path(FILE)).unwrap(), latin);
    assert_eq!(rows(&scratch, COSTS), CLEAN_COSTS);
}
