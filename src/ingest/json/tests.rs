//! Holds the scanner to serde_json.

use proptest::prelude::*;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::salvage::without_lone_surrogates;
use super::*;

const LINE: &str = concat!(
    r#"{"type":"a \"b\"\n\u00e9 é \ud83d\ude00, and so much more that it goes on \\\\\" in a second block\t\/","#,
    r#""n":-0.5e+3, "u": {"k":[10,true,null,{},-7,18446744073709551616],"f\n":false},"":[ ]}"#,
);

/// The pieces of a string: runs that move the rest across the borders of blocks, and good and bad escapes.
const STRING: &str = r#"(x{0,70}|é|😀|\\{1,5}|\\["nrtbf/]|\\u00[0-9a-fA-F]{2}|\\u20ac|\\ud83d|\\ude00|\\ud83d\\ude00|\\u12|[\x00\x1f\x7f"]){0,8}"#;
const VALID_STRING: &str = r#"(x{0,70}|é|(\\\\){1,40}|\\["nrtbf/]|\\u00[0-9a-fA-F]{2}|\\u20ac|\\ud83d|\\ude00){0,12}"#;

/// Whether a text is skipped, and what it is decoded to, must both be as with serde_json.
fn assert_read_alike(text: &str) {
    let skipped = serde_json::from_str::<&RawValue>(text).ok().map(|value| Raw::of(value.get()));
    assert_eq!(Raw::of(text).parse::<Raw>(), skipped.filter(|_| text != "null"), "{text}");
    assert_eq!(Scanner::new(text).read::<Json>().ok(), serde_json::from_str(text).ok(), "{text}");
}

#[test]
fn a_usual_line_is_read() {
    assert_eq!(parse::<Json>(LINE.as_bytes()), Ok(serde_json::from_str(LINE).unwrap()));
}

#[test]
fn a_line_that_is_cut_anywhere_is_refused() {
    for (end, _) in LINE.char_indices().skip(1) {
        assert!(Entries::parse(&LINE.as_bytes()[..end]).is_err(), "{end}");
    }
}

#[test]
fn every_escape_is_read_at_every_place_in_a_block() {
    for escape in [r"\\", r#"\""#, r#"\\\""#, r#"\\""#, r"\u00e9", r"\ud83d\ude00", r"\q", r"\u00g0", "\\\n", "\\é"] {
        for padding in 0..140 {
            assert_read_alike(&format!(r#""\n{}{escape}""#, "x".repeat(padding)));
        }
    }
}

#[test]
fn a_reason_says_what_is_wrong_and_where() {
    wire! { "snake_case"; struct Line { id, text: Loose<'a, Line<'a>> } }
    let reason = |line: &str| {
        parse::<Line>(line.as_bytes()).map(|line| (line.id.exists(), line.text.text().is_some())).unwrap_err()
    };
    for (line, cause) in [
        (r#"{"id":"a"#, "it is cut short at column 8"),
        (r#"{"other":[1 2]}"#, "expected `,` or `]` at column 13"),
        (r#"{"id":1} x"#, "trailing characters at column 10"),
        (r#"{"id":1,"id":2}"#, "duplicate field `id` at column 13"),
        (r#"{"text":"\ud83d"}"#, "half of a surrogate pair at column 16"),
    ] {
        assert_eq!(reason(line), format!("the line is not valid JSON: {cause}"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10_000, ..crate::ingest::seeded() })]

    #[test]
    fn a_damaged_line_is_read_as_by_serde_json(
        edits in prop::collection::vec((0..LINE.len(), 0..3usize, r#"[\]\[{}",:\\ \t\n\x1fu0-9eE.+é-]{0,2}"#), 1..3),
    ) {
        let mut line: Vec<char> = LINE.chars().collect();
        for (at, removed, added) in edits {
            line.splice(at.min(line.len())..(at + removed).min(line.len()), added.chars());
        }
        assert_read_alike(&String::from_iter(line));
    }

    #[test]
    fn any_tokens_are_read_as_by_serde_json(text in r#"([\]\[{},: ]|"a":|"b"|[01-]|\.5|e999|null|true){0,9}"#) {
        assert_read_alike(&text);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..crate::ingest::seeded() })]

    #[test]
    fn any_string_is_read_as_by_serde_json(written in STRING) {
        assert_read_alike(&format!(r#"["{written}"]"#));
    }

    #[test]
    fn a_string_has_the_text_and_the_size_that_serde_json_gives_it(written in VALID_STRING) {
        let json = format!("\"{written}\"");
        let mended = without_lone_surrogates(&json);
        let text: String = serde_json::from_str(&mended).unwrap();
        prop_assert_eq!(Raw::of(&json).text().unwrap_or_default(), &*text);
        // A lone half counts as two bytes, and the character that replaces it has three.
        prop_assert_eq!(Raw::of(&json).size(), text.len() - mended.matches("\\ufffd").count());
    }

    #[test]
    fn each_bracket_of_a_deep_value_must_match(
        are_objects in prop::collection::vec(any::<bool>(), 100..127),
        wrong in 0..200usize,
    ) {
        let opening = are_objects.iter().map(|is_object| if *is_object { r#"{"a":"# } else { "[" });
        let closing = are_objects.iter().enumerate().rev().map(|(at, is_object)| if *is_object ^ (at == wrong) { "}" } else { "]" });
        assert_read_alike(&opening.chain(["1"]).chain(closing).collect::<String>());
    }
}

#[test]
fn nesting_is_read_up_to_its_limit() {
    let nested = |depth: usize| format!("{{\"a\":{}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    assert!(Entries::parse(nested(128).as_bytes()).is_ok());
    assert!(parse::<Json>(nested(128).as_bytes()).is_ok());
    for line in [nested(129), nested(1_000_000)] {
        assert!(Entries::parse(line.as_bytes()).unwrap_err().contains("128 levels"));
        assert!(parse::<Json>(line.as_bytes()).unwrap_err().contains("128 levels"));
    }
}

#[test]
fn indentation_does_not_change_a_record() {
    assert_eq!(content_hash(b"{\n  \"a\": \"b c\"\n}"), content_hash(br#"{"a":"b c"}"#));
    assert_ne!(content_hash(br#"{"a": "b c"}"#), content_hash(br#"{"a": "bc"}"#));
}

proptest::proptest! {
    #![proptest_config(crate::ingest::seeded())]
    #[test]
    fn any_bytes_can_be_hashed_salvaged_and_read(
        line in proptest::string::bytes_regex(
            r#"\{("ts":|"a": |\\ud83d|\\ude00|\\u|1e999|2026-12-15|é|(?-u:[\xff\xc3])|[\[\]{}",:\\\n 1-]){0,24}"#,
        ).unwrap(),
    ) {
        content_hash(&line);
        for piece in salvage(&line) {
            assert!(!piece.is_empty() && std::str::from_utf8(&piece).is_ok());
            let value = std::str::from_utf8(&piece[1..]).map(Raw::of).unwrap_or_default();
            drop((Entries::parse(&piece), value.text(), value.time("ts"), value.count("n"), value.storable_json()));
        }
    }
}
