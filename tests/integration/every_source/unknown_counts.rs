//! A token count that a log does not give is unknown, and its call still counts.

use regex::Regex;

use super::{EXAMPLES, taken_in, write};
use crate::logs::rows;
use crate::scratch::Scratch;

/// The sources that log each call with its counts.
const SOURCES: [&str; 7] = ["claude", "cline", "codex", "gemini", "opencode", "pi", "qwen"];

/// Their names for each kind of count.
const INPUT: &str = "input|input_tokens|inputTokens|tokensIn|input_token_count|promptTokenCount";
const OUTPUT: &str = "output|output_tokens|outputTokens|tokensOut|output_token_count|candidatesTokenCount";
const OTHERS: &str = r"cache\w+|read|write|thoughts|tool|reasoning\w*|total\w*";
const TOTALS: &str = r"total_token_count|totalTokenCount";

/// The examples, with the counts of these names replaced. `$key` is the name in its quotes, and `$quote` a quote.
fn home_with(names: &str, replacement: &str) -> Scratch {
    let counts = Regex::new(&format!(r#"(?<key>(?<quote>\\?")(?:{names})\\?"): ?\d+"#)).unwrap();
    let scratch = Scratch::new();
    for example in EXAMPLES.iter().filter(|example| SOURCES.contains(&example.source)) {
        for (path, text) in (example.files)("0000") {
            write(&scratch, &path, counts.replace_all(&text, replacement).as_bytes());
        }
    }
    taken_in(&scratch);
    scratch
}

/// For each source, how many calls wrote something and meet the condition.
fn calls(scratch: &Scratch, condition: &str) -> Vec<String> {
    let sql = format!(
        "select source, count(*) filter ({condition}) from model_calls where output_bytes > 0 group by 1 order by 1"
    );
    rows(scratch, &sql)
}

#[track_caller]
fn assert_ledger_is_whole(scratch: &Scratch) {
    let tokens = "sum(list_sum([input_tokens, output_tokens, cache_read_tokens, cache_write_tokens]))";
    for ledger in ["ledger", "ledger_by_call"] {
        let sql = format!(
            "select abs(coalesce(a.usd, 0) - coalesce(b.usd, 0)) < 1e-9, abs(coalesce(a.tokens, 0) - coalesce(b.tokens, 0)) < 1e-3
             from (select sum(api_equivalent_usd) as usd, {tokens} as tokens from usage) as a,
                 (select sum(api_equivalent_usd) as usd, sum(tokens) as tokens from {ledger}) as b"
        );
        assert_eq!(rows(scratch, &sql), ["true true"], "{ledger}");
    }
}

#[test]
fn a_count_that_is_missing_or_negative_is_null_and_the_others_are_priced() {
    let all = calls(&home_with("none", ""), "true");
    assert_eq!(all.len(), SOURCES.len());
    let is_priced = "(api_equivalent_usd > 0 or cache_read_rate is null) and is_lower_bound";
    for spoiled in ["$key:-5", "${quote}other$quote:5"] {
        let scratch = home_with(&format!("{OUTPUT}|{TOTALS}"), spoiled);
        let lacks_output = "output_tokens is null and est_output_tokens > 0 and context_tokens > 0";
        assert_eq!(calls(&scratch, &format!("{lacks_output} and {is_priced}")), all, "{spoiled}");
        assert_ledger_is_whole(&scratch);

        let scratch = home_with(INPUT, spoiled);
        let lacks_input = "input_tokens is null and context_tokens is null and output_tokens > 0";
        assert_eq!(calls(&scratch, &format!("{lacks_input} and {is_priced}")), all, "{spoiled}");
        assert_eq!(rows(&scratch, "select count(*) from window_contexts"), ["0"]);
        assert_ledger_is_whole(&scratch);
    }
}

#[test]
fn a_call_whose_counts_are_all_zero_is_kept_without_counts_or_a_price() {
    let scratch = home_with(&format!("{INPUT}|{OUTPUT}|{OTHERS}"), "$key:0");
    let known = "coalesce(input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, api_equivalent_usd)";
    assert_eq!(calls(&scratch, &format!("{known} is null and is_lower_bound")), calls(&home_with("none", ""), "true"));
    assert_ledger_is_whole(&scratch);
    let cost = scratch.ok(&["cost"]);
    assert!(cost.contains("no final token counts") && !cost.contains("No price is known"), "{cost}");
}
