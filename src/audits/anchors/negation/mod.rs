//! Tells whether a sentence names a thing only to say that it is gone, wrong or former.

mod distant;
mod elsewhere;
mod translation;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use self::distant::{announcement, far_after, far_before, in_next_sentence};
pub(super) use self::elsewhere::Retractions;
use self::translation::in_english;
use super::sources::is_among;
use crate::audits::documents::passages::{MASK, Passage};
use crate::base::text::pattern;

/// Stands for any anchor in a list of words.
const ANCHOR: &str = "\u{1}";

/// How many bytes on each side of an anchor can belong to its sentence.
const REACH: usize = 400;

/// What has happened to a thing. These count before it, after it, and in the title over it.
const FATES: &str = "removed deleted dropped gone renamed replaced superseded eliminated retired obsolete deprecated \
    archived reverted abandoned defunct dissolved";
const DENIALS: &str = "no not never without nor don't doesn't didn't isn't avoid unlike nonexistent non-existent";
const REMOVALS: &str = "remove delete removal deletion removing deleting rename renaming replace replaces replacing \
    supersedes instead rather former ex stale retire retires retiring kill kills";
const PAST: &str = "previously formerly originally";
const MOVES: &str = "moved migrated changed extracted split ported switched converted relocated merged folded \
    consolidated refactored absorbed inlined evolved promoted generalized generalised";
/// These lead from a cue to the new side of a change, or to a place that still exists.
const LEADS_ON: &str = "to with by into in inside as at under via see but only now from on and when if because";
/// What one is told not to do to a thing that exists.
const HANDLES: &str = "edit hand-edit modify change touch overwrite commit forget skip bypass";
const FAULTS: &str = "bug bugs issue issues problem problems error errors fault cause culprit fix failure failures crash \
    leak regression mistake typo bottleneck race deadlock change changes";
const OLD_COLUMNS: &str = "old before was previous former from wrong incorrect legacy antes antigo antiguo anterior avant \
    ancien vorher früher prima было";
/// How a title or a label for the old side starts, in scripts without spaces.
const UNSPACED_OLD: &str = "旧 舊 原名 原文件 原路径 之前 以前 変更前 移行前 修改前 重构前 迁移前 이전 기존";

/// Cues in scripts without spaces. Like the user's own, they count anywhere in the clause.
const UNSPACED: &str = "删 移除 废弃 过时 退役 改名 更名 重命名 不再 不存在 取代 替代 去掉 并入 下线 原名 原来 原先 曾 \
    弃用 早期 误写 残留 不要再 别再 刪 廢棄 過時 棄用 併入 下線 原來 非推奨 削除 廃止 撤去 ではなく 避ける 使わない 삭제 제거 개명";
/// Korean and Japanese forbid a thing after naming it.
const UNSPACED_BANS: [&str; 6] = ["생성 금지", "사용 금지", "생성하면", "作成禁止", "使用禁止", "作成しない"];
/// They deny it by the word that follows it.
const UNSPACED_DENIALS: &str = "なし 無し 不要 存在しない 存在しません ありません 없음 없다 없습니다";
/// Those that count in a title. There a bare "delete" is as likely to name a feature.
const UNSPACED_FATES: &str = "已删 已刪 已廢棄 已棄用 已過時 已移除 已废弃 已弃用 已过时 已退役 已下线 不再适用 不再使用 削除済 廃止済 削除された 廃止された \
    삭제된 제거된 폐기된";

static STAMP: LazyLock<Regex> = pattern!(
    r"\b(?:DEPRECATED|OBSOLETE|SUPERSEDED)\b|(?:^|\()(?i:(?:old|previous|former) (?:approach|design|spec|architecture|implementation))\b"
);

/// Why an anchor is no claim, if its surroundings say so. `masked` has every anchor masked.
pub(super) fn cue(passage: &Passage, masked: &str, anchor: &Range<usize>, own_cues: &[String]) -> Option<String> {
    if passage.is_struck(anchor.start) {
        return Some("it is struck through".into());
    }
    let found = cue_word(passage, masked, anchor, own_cues);
    found.map(|cue| format!("the note does not claim that it exists (\"{cue}\")"))
}

fn cue_word(passage: &Passage, masked: &str, anchor: &Range<usize>, own_cues: &[String]) -> Option<String> {
    let before = masked[masked.floor_char_boundary(anchor.start.saturating_sub(REACH))..anchor.start].to_lowercase();
    let after = masked[anchor.end..masked.floor_char_boundary(anchor.end + REACH)].to_lowercase();
    let (mut before, mut after) = (words(&before), words(&after));
    before.drain(..before.iter().rposition(|word| ends_sentence(word)).map_or(0, |end| end + 1));
    let next = after.split_off(after.iter().position(|word| ends_sentence(word)).unwrap_or(after.len()));
    let near = without_asides(&before);
    let as_written = || in_clause(&near, &after, own_cues);
    let (near, after) = (in_english(&near), in_english(&after));

    let in_sentence = (cue_before(&near).or_else(|| cue_before_aside(&near)))
        .or_else(|| cue_after(&after))
        .or_else(|| as_it_was(&near, &after))
        .or_else(|| arrow(&near, &after))
        .or_else(|| far_before(&near))
        .or_else(|| far_after(&after))
        .or_else(|| in_next_sentence(&after, &next));
    in_sentence.map(String::from).or_else(as_written).or_else(|| {
        let label = near.iter().position(|word| *word == ":").map(|colon| near[..colon].join(" "));
        let lead_in = Some(&*passage.lead_in).filter(|lead_in| lead_in.reading(introduces_list));
        let column = passage.column_at(anchor.start);
        // A file's title may name a removal that the text is the outcome of.
        let mut headings = passage.outline.iter().skip(usize::from(passage.outline.len() > 1));
        let titled = (label.as_deref().and_then(title_cue))
            .or_else(|| lead_in?.reading(title_cue))
            .or_else(|| column?.reading(|title| title_cue(&title.to_lowercase())))
            .or_else(|| headings.find_map(|heading| heading.reading(title_cue)))
            .or_else(|| lead_in?.reading(announcement));
        titled.or_else(|| column?.reading(old_side)).filter(|_| !is_new_side(&near))
    })
}

fn introduces_list(text: &str) -> bool {
    !text.trim_end().ends_with('.') && !text.contains(MASK) || text.trim_end().ends_with(':')
}

/// Why the fenced block after a passage is no claim, if that passage or its heading says that it is gone.
pub(super) fn before_fence(passage: &Passage) -> Option<String> {
    let as_title = |title: &str| title_cue(title).or_else(|| old_side(title));
    (passage.reading(move |passage| as_title(&passage.masked)))
        .or_else(|| if passage.is_heading { None } else { passage.heading.reading(as_title) })
        .or_else(|| passage.reading(|passage| announcement(&passage.masked)))
        .map(|cue| format!("the text does not claim that it exists (\"{cue}\")"))
}

/// The first word of a title, if it says that what follows is how things were.
fn old_side(title: &str) -> Option<String> {
    let title = title.to_lowercase();
    let first = *words(&title).first()?;
    (is_among(first, OLD_COLUMNS) || is_old_label(first)).then(|| first.to_owned())
}

/// A few characters such as "旧命令名", and no whole clause.
fn is_old_label(word: &str) -> bool {
    word.chars().count() <= 6 && UNSPACED_OLD.split(' ').any(|start| word.starts_with(start))
}

/// Words and single marks. A run of masked bytes is one word, and so is an arrow.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let run = |is_in: fn(char) -> bool| rest.find(|c| !is_in(c)).unwrap_or(rest.len());
        let length = match first {
            MASK => run(|c| c == MASK),
            _ if rest.starts_with("->") || rest.starts_with("=>") || rest.starts_with("--") => 2,
            _ if rest.starts_with("e.g.") || rest.starts_with("i.e.") => 4,
            _ if first.is_alphanumeric() => run(|c| c.is_alphanumeric() || matches!(c, '\'' | '_' | '-')),
            _ => first.len_utf8(),
        };
        let (word, tail) = rest.split_at(length);
        match word {
            _ if first == MASK => words.push(ANCHOR),
            "->" | "=>" | "⇒" => words.push("→"),
            _ if let Some(("now" | "since" | "just", fate)) = word.split_once('-') => words.push(fate),
            "--" | "-" | "–" => words.push("—"),
            "（" => words.push("("),
            "）" => words.push(")"),
            // The point in a number or a name ends no sentence.
            "." if tail.starts_with(char::is_alphanumeric) => {}
            _ => words.push(word),
        }
        rest = tail.trim_start();
    }
    words
}

fn ends_sentence(word: &str) -> bool {
    matches!(word, "." | ";" | "!" | "?" | "。" | "；")
}

/// Leaves out whatever stands in closed brackets, and closing brackets that nothing opened.
fn without_asides<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let (mut kept, mut openings) = (Vec::new(), Vec::new());
    for &word in words {
        if word == ")" {
            kept.truncate(openings.pop().unwrap_or(kept.len()));
        } else {
            openings.extend((word == "(").then_some(kept.len()));
            kept.push(word);
        }
    }
    kept
}

fn joins_list(word: &str) -> bool {
    matches!(word, ANCHOR | "," | "/" | "+" | "&" | "and" | "or" | "、" | "\"")
}

fn is_word(word: &str) -> bool {
    word.starts_with(char::is_alphanumeric)
}

/// The words before the list that the anchor is part of, nearest first.
fn leading<'a>(before: &[&'a str]) -> Vec<&'a str> {
    let list = before.iter().rposition(|word| !joins_list(word)).map_or(0, |at| at + 1);
    // "…is not enough, `x` does it" starts anew at its comma.
    let start =
        before[list..].iter().position(|word| matches!(*word, ANCHOR | "\"")).map_or(before.len(), |at| list + at);
    let words = before[..start].iter().rev().skip_while(|word| **word == ":");
    words.take_while(|word| is_word(word)).take(5).copied().collect()
}

fn cue_before<'a>(before: &[&'a str]) -> Option<&'a str> {
    let leading = leading(before);
    let passed = |count: usize| leading[..count].iter().filter(|word| !is_among(word, "the a an old")).copied();
    leading.iter().enumerate().find_map(|(at, &word)| {
        let is_cue = match word {
            // In "the bug was in `x`" it is the bug that is gone.
            "was" | "were" if leading.get(at + 1).is_some_and(|subject| is_among(subject, FAULTS)) => false,
            "was" | "were" => passed(at).all(|word| is_among(word, "in at called named under")),
            "old" if at == 0 && before.iter().any(|word| is_among(word, "was were had") || is_among(word, MOVES)) => {
                true
            }
            "had" => at == 0 && before.iter().any(|word| is_among(word, "old earlier original previous")),
            "used" => at > 0 && leading[at - 1] == "to",
            "future" | "planned" | "upcoming" => at == 0,
            _ if is_among(word, PAST) => true,
            // In "moved from `a`" the old side follows, but in "removed from `a`" a place that remains.
            _ if is_among(word, MOVES) || word == "renamed" => {
                passed(at).all(|word| is_among(word, "from out of away"))
            }
            _ if is_among(word, DENIALS) || is_among(word, FATES) || is_among(word, REMOVALS) => {
                at < 4 && !passed(at).any(|word| is_among(word, LEADS_ON) || is_among(word, HANDLES))
            }
            _ => false,
        };
        is_cue.then_some(word)
    })
}

/// "The original `x`", in a sentence that goes on in the past tense.
fn as_it_was<'a>(before: &[&'a str], after: &[&str]) -> Option<&'a str> {
    let is_past = without_asides(after).iter().any(|word| is_among(word, "was were had"));
    leading(before)
        .first()
        .copied()
        .filter(|word| is_past && (is_among(word, "old original initial earlier previous") || word.starts_with("pre-")))
}

/// In "replaces two helpers (`a`, `b`)" the brackets spell out what went.
fn cue_before_aside<'a>(before: &[&'a str]) -> Option<&'a str> {
    let opening = before.iter().rposition(|word| !joins_list(word)).filter(|at| before[*at] == "(")?;
    let is_after_words = before[..opening].last().is_some_and(|word| is_word(word));
    cue_before(&before[..opening]).filter(|cue| is_after_words && !is_among(cue, DENIALS))
}

fn cue_after<'a>(after: &[&'a str]) -> Option<&'a str> {
    if let ["(", aside @ ..] = after
        && let Some(cue) = predicate(aside, 3)
    {
        return Some(cue);
    }
    let after = without_asides(after);
    let list = after.iter().position(|word| !joins_list(word))?;
    let rest = &after[list..];
    // A comma with no further anchor after it starts a new clause.
    if after[..list].last() == Some(&",") && !after[..list].contains(&ANCHOR) {
        return predicate(rest, 3);
    }
    predicate(rest, 7).or_else(|| {
        let remark = rest.iter().take(7).position(|word| matches!(*word, "—" | ":" | "|"))?;
        predicate(&rest[remark + 1..], 3)
    })
}

/// A cue within the next few words, such as "was removed" or "no longer exists".
fn predicate<'a>(words: &[&'a str], reach: usize) -> Option<&'a str> {
    let is_within =
        |word: &&&str| (is_word(word) || matches!(**word, ANCHOR | "/")) && !is_among(word, "when if that so");
    (0..words.iter().take(reach).take_while(is_within).count()).find_map(|at| match words[at..] {
        // What is removed whenever something happens is data, not code.
        [_, "when" | "if" | "once" | "upon" | "each", ..] => None,
        ["no", "longer", ..] => Some("no longer"),
        ["is" | "are", "now", ANCHOR, ..] | ["is" | "are", "now", "a" | "called" | "named", ..] => Some("is now"),
        ["now", ANCHOR, ..] if at == 0 => Some("now"),
        ["not" | "never" | "doesn't" | "don't", "exist" | "exists" | "existed", ..]
        | ["never", "have", "existed", ..] => Some("does not exist"),
        [word @ ("deletion" | "removal"), ..] if at == 0 => Some(word),
        // Dead code is still there.
        ["is" | "are", "dead", ref rest @ ..] if rest.first() != Some(&"code") => Some("dead"),
        ["is" | "as", "a", "dangling" | "dead" | "broken", "reference" | "link" | "path", ..] => Some(words[at + 2]),
        [word, "to" | "into", ..] if is_among(word, MOVES) => Some(word),
        [word @ ("fold" | "folds"), "into", ..] => Some(word),
        [word, ..] if is_among(word, MOVES) && at > 0 && is_among(words[at - 1], "was were been") => Some(word),
        // In "`b` replaced `a`" and "`b`, renamed from `a`", it is the new side that comes first.
        ["replaced" | "superseded", ANCHOR | "the", ..] | ["renamed", "from", ..] => None,
        [word @ ("missing" | "absent")] | [word @ ("missing" | "absent"), "(" | "," | "—" | "|" | ")", ..] => {
            Some(word)
        }
        ["must" | "should", "not" | "never", "return" | "reappear"] | ["not" | "never", "come", "back", ..] => {
            Some("must not return")
        }
        [word, ..] if is_among(word, FATES) || word == "became" => Some(word),
        _ => None,
    })
}

/// An arrow between two anchors is a rename, unless it is one step of a flow or opens a description.
fn arrow(before: &[&str], after: &[&str]) -> Option<&'static str> {
    let after = without_asides(after);
    // One arrow may serve `a`/`b` together.
    match after.strip_prefix(&["/", ANCHOR]).unwrap_or(&after)[..] {
        _ if before.last() == Some(&"→") => None,
        ["→", ANCHOR, next, ..]
            if next == "→" || (is_word(next) && next.is_ascii() && !is_among(next, "and in rename renamed")) =>
        {
            None
        }
        ["→", ANCHOR, ..] | ["→", _, "/", ..] => Some("→"),
        _ => None,
    }
}

fn in_clause(before: &[&str], after: &[&str], own_cues: &[String]) -> Option<String> {
    let after = without_asides(after).into_iter().chain(["，"]).collect::<Vec<_>>();
    if before.last().is_some_and(|word| word.ends_with(['原', '旧']) || is_among(word, "구 옛")) {
        return before.last().map(|word| (*word).to_owned());
    } else if let Some(label) =
        leading(before).first().filter(|word| word.starts_with(['旧', '舊']) && is_old_label(word))
    {
        return Some((*label).to_owned());
    }
    if let Some(denial) = UNSPACED_DENIALS.split(' ').find(|denial| after[0].ends_with(denial)) {
        return Some(denial.to_owned());
    }
    let is_inside = |word: &&&str| !matches!(**word, "," | "，" | "|" | "—");
    let start = before.len() - before.iter().rev().take_while(is_inside).count();
    // A remark that follows the anchor at once is about it.
    let dash = usize::from(after[0] == "—");
    let end = dash + after[dash..].iter().take_while(is_inside).count().min(if dash == 1 { 1 } else { usize::MAX });
    let clause = format!(" {} {ANCHOR} {} ", before[start..].join(" "), after[..end].join(" "));
    let holds = |cue: &str| match cue.to_lowercase() {
        cue if cue.is_ascii() => clause.contains(&format!(" {cue} ")),
        // Before 的 a cue describes the next noun, which is the anchor only if that follows.
        cue => clause.match_indices(&cue).any(|(at, _)| {
            let rest = &clause[at + cue.len()..];
            !rest.starts_with('的') || rest.contains(ANCHOR)
        }),
    };
    let built_in = UNSPACED.split_whitespace().chain(UNSPACED_BANS).filter(|_| !clause.is_ascii());
    own_cues.iter().map(|cue| cue.trim()).chain(built_in).find(|cue| !cue.is_empty() && holds(cue)).map(String::from)
}

/// A title that tells of a fate, such as "Removed in v2", "Deleted files:" or "Files deleted in the merge:".
/// In capitals, one counts anywhere in a title, and so does "old approach".
fn title_cue(title: &str) -> Option<String> {
    if let Some(stamp) = STAMP.find(title) {
        return Some(stamp.as_str().to_lowercase());
    }
    let title = title.to_lowercase();
    let words: Vec<&str> =
        in_english(&without_asides(&words(&title))).into_iter().filter(|word| is_word(word)).collect();
    let mut edges = [words.first(), words.last()].into_iter().flatten().filter(|_| words.len() <= 6);
    let fate = edges.find_map(|word| match is_among(word, FATES) || is_among(word, "renames removals historical") {
        true => Some(*word),
        false if word.is_ascii() => None,
        false => UNSPACED_FATES.split_whitespace().find(|cue| word.contains(cue)),
    });
    // "Files deleted in the merge" says how they went, and "fields removed from" names a place that remains.
    let told = words.windows(2).take(3).find(|pair| {
        is_among(pair[0], "removed deleted dropped") && is_among(pair[1], "via in during with as this since because")
    });
    let is_doomed = matches!(words[..], [.., "files" | "code", "to", "delete" | "remove"]);
    fate.or(told.map(|pair| pair[0])).or(is_doomed.then_some("to delete")).map(String::from)
}

fn is_new_side(before: &[&str]) -> bool {
    before.last() == Some(&"→") || leading(before).iter().take(2).any(|word| is_among(word, "to now with by into use"))
}
