//! A session's status as one line.

use unicode_width::UnicodeWidthStr;

use crate::analysis::status::{Largest, Limit, Status};
use crate::base::text::{self, counted, printable};
use crate::base::units::Unit;
use crate::settings::window::Clock;

const SEPARATOR: &str = " · ";
const MOST_NAME_CHARS: usize = 28;

/// An item with less of the context explains nothing.
const LEAST_SHARE_PCT: f64 = 5.0;

/// A limit that is this full is kept on a narrow line before the advice is.
const NEARLY_USED_PCT: f64 = 80.0;

/// What a narrow line gives up, first to last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Worth {
    LesserLimit,
    Cause,
    Limit,
    Price,
    Compaction,
    Break,
    FullLimit,
    Always,
}

/// Some words, and what joins them to those before.
struct Part {
    joint: &'static str,
    words: String,
    worth: Worth,
}

/// The line, no wider than `width`. It holds no control character.
pub(crate) fn line(status: &Status, clock: Clock, width: Option<usize>) -> String {
    let mut parts = parts(status, clock);
    loop {
        let words =
            parts.iter().enumerate().flat_map(|(at, part)| [if at == 0 { "" } else { part.joint }, &part.words]);
        let line: String = words.collect();
        let least = parts.iter().map(|part| part.worth).reduce(|a, b| if b < a { b } else { a });
        match least.filter(|least| *least < Worth::Always && width.is_some_and(|width| line.width() > width)) {
            Some(least) => parts.retain(|part| part.worth != least),
            None => return fitted(&line, width),
        }
    }
}

/// Any text as one line that is no wider than `width`.
pub(crate) fn fitted(words: &str, width: Option<usize>) -> String {
    let (line, width) = (printable(words), width.unwrap_or(usize::MAX));
    let cuts = (1..=line.chars().count().min(width)).rev().map(|chars| text::cap(&line, chars));
    cuts.into_iter().find(|cut| cut.width() <= width).unwrap_or_default().into_owned()
}

fn parts(status: &Status, clock: Clock) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut add = |joint, words: Option<String>, worth| parts.extend(words.map(|words| Part { joint, words, worth }));
    let bound = if status.is_lower_bound { "≥" } else { "" };
    add(SEPARATOR, status.session_usd.map(|usd| format!("{bound}{}", dollars(usd))), Worth::Always);
    add(SEPARATOR, status.is_compacted.then(|| "compacted".into()), Worth::Always);
    add(SEPARATOR, status.context_tokens.map(tokens), Worth::Always);
    add(", ", status.largest.as_ref().and_then(cause), Worth::Cause);

    let is_cold = status.is_cache_cold == Some(true);
    let of_break = break_in_words(status, clock).filter(|_| status.has_advice || is_cold);
    let worth = if of_break.is_some() && status.has_advice { Worth::Break } else { Worth::Price };
    add(SEPARATOR, status.next_call_usd.map(|usd| format!("next call {}", dollars(usd))), worth);
    add(", ", of_break, worth);
    let pays = |calls| format!("compacting pays after {}", counted(calls, "call"));
    add(SEPARATOR, status.compact_pays_after_calls.map(pays), Worth::Compaction);

    let fullest = status.limits.iter().map(|limit| limit.used_pct).fold(0.0, f64::max);
    for limit in &status.limits {
        let worth = match limit.used_pct {
            NEARLY_USED_PCT.. => Worth::FullLimit,
            used_pct if used_pct < fullest => Worth::LesserLimit,
            _ => Worth::Limit,
        };
        add(SEPARATOR, Some(limit_in_words(limit)), worth);
    }
    parts
}

fn dollars(usd: f64) -> String {
    if (0.0..100.0).contains(&usd) { format!("${usd:.2}") } else { Unit::Dollars.value(usd) }
}

fn tokens(tokens: i64) -> String {
    if tokens < 1000 { counted(tokens, "token") } else { format!("{:.0}k", tokens as f64 / 1e3) }
}

fn cause(Largest { name, share_pct, .. }: &Largest) -> Option<String> {
    (*share_pct >= LEAST_SHARE_PCT).then(|| format!("{} {share_pct:.0}%", text::cap(&printable(name), MOST_NAME_CHARS)))
}

/// What a break has done to the price, or will do.
fn break_in_words(status: &Status, clock: Clock) -> Option<String> {
    let cold_usd = status.next_call_cold_usd?;
    Some(match status.cache_expires_at {
        _ if status.is_cache_cold == Some(true) => "cache cold".into(),
        _ if Some(cold_usd) <= status.next_call_usd => return None,
        Some(at) => format!("{} after {}", dollars(cold_usd), at.with_timezone(&clock.tz).format("%H:%M")),
        None => format!("{} after a break", dollars(cold_usd)),
    })
}

fn limit_in_words(Limit { window_s, used_pct, .. }: &Limit) -> String {
    let window = match window_s {
        Some(seconds @ 86_400..) => format!("{}d", seconds / 86_400),
        Some(seconds) => Unit::Seconds.value(*seconds as f64),
        None => "spend".into(),
    };
    // Only a limit that is used up shows as 100%.
    format!("{window} {:.0}%", if *used_pct < 100.0 { used_pct.min(99.0) } else { *used_pct })
}
