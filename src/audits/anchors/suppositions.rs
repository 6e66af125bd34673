//! Tells whether instructions only suppose a thing: as an example, as something to make, or as it once was.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::shapes::Subject;
use super::{Genre, framing, sources};
use crate::audits::documents::passages::Passage;
use crate::base::text::pattern;

/// How many bytes on each side of an anchor can belong to its sentence.
const REACH: usize = 400;

/// A title, a first heading and a first paragraph.
const OPENING_PASSAGES: usize = 3;

const QUOTATION_MARKS: [char; 3] = ['"', '“', '”'];
const CLOSING_MARKS: [char; 2] = ['"', '”'];

/// Opens the reason for a file that agents or programs make.
pub(super) const MADE: &str = "it is made when needed";

static SENTENCE_END: LazyLock<Regex> = pattern!(r"[.!?;](?:\s|$)|[。；]");
static EXAMPLE: LazyLock<Regex> = pattern!(
    r"(?i)\b(eg|for example|for instance|examples?(?: \w+){0,2}:|such as|like|ex:|good:|(?:plugin|library|framework|tool) defaults to|bad|wrong|incorrect|anti-?patterns?|suppose|imagine|usually|typically|ej:|por ejemplo|por exemplo|par exemple|zum beispiel|например)(?:\W|$)|(❌|✗|例如|比如|例えば|例:|例：|예:)|[（(，：](如)[^果何下上此需有未无要遇]"
);
static FOR_EXAMPLE: LazyLock<Regex> =
    pattern!(r"(?i)\b(eg|for example|for instance)\b|(例如|比如|例えば|例:|例：|예:)");
/// Names that are listed to show a style.
static STYLE: LazyLock<Regex> = pattern!(
    r"(?i)\b((?:camel|pascal|snake|kebab|title)[ _-]?case|upper_snake|screaming_snake|naming|name (?:files|tests|them|it|(?:the|an?|each|every|your) \w+ (?:after|for|like|by|the same))|names? (?:should|must)|suffix(?:ed)?|prefix(?:ed)?)\b|(命名)"
);
static EXAMPLE_TITLE: LazyLock<Regex> = pattern!(
    r"(?i)\b(examples?|samples?|templates?|anti-?patterns?|naming|bad|wrong|output format|ejemplos?|exempl[eo]s?|beispiele?|примеры?)\b|(❌|示例|예시)"
);
/// The title of a file that is there to be copied into other projects.
static EXAMPLE_FILE: LazyLock<Regex> = pattern!(r"(?i)^\W*(example|sample)\b.*\b(?:CLAUDE|AGENTS|GEMINI)\.md\b");
static CONDITION: LazyLock<Regex> = pattern!(
    r"(?i)\b(?:if|when|whether|unless)\b.*\b(exists?|present|available|missing|absent|found|there is|has an?|already has)\b|\b(optional(?:ly)?|if any|check for|look for|search for|empty|or (?:an? )?(?:analogous|equivalent|similar))\b"
);
static PAST: LazyLock<Regex> = pattern!(
    r"(?i)\b(historical(?:ly)?|git (?:show|log|history)|(?:old|older|earlier|previous) (?:commits?|versions?|releases?)|past (?:mistakes?|errors?|failures?|incidents?)|commit or tag|backwards? compat\w*|removed|deleted|dropped|retired|no longer|renamed|replaced|superseded|formerly|previously|(?:remov|exclu)[ií]d[oa]s?|eliminad[oa]s?|supprimée?s?|gelöscht|удал[её]н\w*)\b|(删除|刪除|移除|废弃|廢棄|退役|取代|不再|[(（]旧[)）]|削除|廃止|삭제|제거)"
);
/// A heading that needs no date to be about the past.
static PAST_TITLE: LazyLock<Regex> = pattern!(
    r"(?i)^\W*((?:previous|past|earlier|prior) (?:achievements|accomplishments|changes|updates|work|releases|sessions)|(?:version|release|revision|change) history|(?:rejected|discarded) (?:alternatives|approaches|options)|alternatives considered)\b|^\W*(history|change ?log|historique|historial|histórico|история|経緯|履歴|历史|이력)\W*$|(歴史的|の経緯|変更履歴|更新履歴|改訂履歴|沿革|历史背景|变更历史|更新历史|更新日志|变更记录|변경 이력|연혁)"
);
static BAN: LazyLock<Regex> = pattern!(
    r"(?i)\b(forbids?|forbidden|bans|banned|prohibit(?:s|ed)|disallow(?:s|ed)|(?:never|not|don't|avoid|stop) (?:\w+ )?(?:use|using|add|create|recreate|reintroduce|re-add|introduce|rely|import|call|reference|restore|run|have an?)|ne (?:jamais|pas) (?:créer|utiliser)|(?:nunca|no|não) (?:crear|criar|usar|uses?))\b[^,—:]*$|\b((?:never|not) (?:in|inside|into|under)) $|\b((?:never|not|don't) (?:recreate|reintroduce|re-add|restore|bring back))\b[^—:]*$|(没有) ?$|((?:不要|禁止|请勿)(?:重新)?(?:创建|新建|使用|引入|恢复))[^,，—:：]*$"
);
/// A heading or a label over a list of what is banned.
static BAN_TITLE: LazyLock<Regex> =
    pattern!(r"(?i)^\W*(never|don'?ts?|do not|avoid|forbidden|banned|prohibited|禁止事[项項]|금지 ?사항)\W*$");
/// A verb that makes the file, with no other clause between it and the file.
static MAKES: LazyLock<Regex> = pattern!(
    r"(?i)\b(creat(?:e|es|ed|ing)|generat(?:e|es|ed|ing)|produces?|emits?|scaffolds?|initiali[sz]es?)\b(?: an? \w+,)?[^,—]{0,60}$"
);
/// These make data and documents. Said of source code, they say where such code belongs.
static SAVES: LazyLock<Regex> = pattern!(
    r"(?i)\b(writ(?:e|es|ten|ing)|sav(?:e|es|ed|ing)|outputs?|stor(?:e|es|ed)|cop(?:y|ies|ied)|append(?:s|ed)?|records?|logs?|exports?|downloads?|moves?|sync(?:s|ed)? to|persist(?:s|ed)?)\b[^—]{0,60}$"
);
static IS_MADE: LazyLock<Regex> = pattern!(
    r"(?i)^[^,]{0,50}?\b((?:auto-?)?generated|(?:is|are|be|gets?|auto)[ -](?:created|written)|git-?ignored|not (?:committed|tracked|checked in)|at run ?time)\b"
);
/// A command for "a specific test file" shows where the reader's own goes.
static ONE_OF_MANY: LazyLock<Regex> = pattern!(r"(?i)\b(specific|single|particular|individual)\b");
/// In `x`, not "somewhere", both sides are ways to put a thing.
static CONTRAST: LazyLock<Regex> = pattern!(r#"^,? (not|rather than|instead of) ["“]\w+ "#);
/// Words over a list of things that nobody is to count on.
static DISUSED: LazyLock<Regex> = pattern!(r"(?i)\bare (?:all |now )?[*_]*(legacy|deprecated|unused|dead)\b");
/// A layout that the project is to have, and may never reach or has left again.
static PLANNED_LAYOUT: LazyLock<Regex> = pattern!(
    r"(?i)\b((?:target|planned|proposed|intended|desired|suggested|recommended) (?:(?:file|folder|directory|project|repo(?:sitory)?) )?(?:structure|layout))\b"
);
/// The title of a list in a plan of work.
static TO_MAKE: LazyLock<Regex> = pattern!(
    r"(?i)^\W*(new(?: files?| components?| modules?)?)\W*(?:\(.*\)\W*)?$|\b(?:files?|components?|modules?) (to (?:be )?(?:creat|add)\w*)\W*$"
);
static EXISTS: LazyLock<Regex> = pattern!(r"(?i)\b(exists?)\b");

fn first(patterns: &[(&Regex, &str)]) -> Option<String> {
    patterns.iter().find_map(|(pattern, text)| framing::cue(pattern, text))
}

/// The words by which a heading, or the sentence before a list, speaks of all that stands under it.
#[derive(Clone, Default)]
struct Cues {
    example: Option<String>,
    ban: Option<String>,
    disuse: Option<String>,
    making: Option<String>,
    to_make: Option<String>,
}

impl Cues {
    fn of_heading(title: &str) -> Self {
        let [example, disuse, to_make] = [&EXAMPLE_TITLE, &BAN_TITLE, &TO_MAKE].map(|cue| framing::cue(cue, title));
        Self { example, disuse, to_make, ..Self::default() }
    }

    fn of_lead_in(text: &str) -> Self {
        if !text.trim_end().ends_with(':') {
            return Self::default();
        }
        let sentence = last_sentence(text);
        Self {
            example: framing::cue(&EXAMPLE, &sentence),
            ban: framing::cue(&BAN, sentence.trim_end_matches(':')),
            disuse: first(&[(&BAN_TITLE, &sentence), (&DISUSED, &sentence)]),
            making: framing::cue(&MAKES, &sentence),
            to_make: framing::cue(&TO_MAKE, &sentence),
        }
    }
}

/// Why an anchor is no claim, if its sentence or its title says so. `masked` has every anchor masked.
pub(super) fn cue(
    passage: &Passage,
    masked: &str,
    anchor: &Range<usize>,
    subject: &Subject,
    genre: Genre,
) -> Option<String> {
    let Range { start, end } = reach(passage, anchor);
    let (before, after) = (plain(&masked[start..anchor.start]), plain(&masked[anchor.end..end]));
    let before = SENTENCE_END.split(&before).last().unwrap_or_default();
    let after = SENTENCE_END.split(&after).next().unwrap_or_default();
    let sentence = format!("{before} {after}");
    let open = after_brackets(before);
    let (heading, lead_in) = (passage.heading.reading(Cues::of_heading), passage.lead_in.reading(Cues::of_lead_in));
    let path = if let Subject::Path(path) = subject { path.as_str() } else { "" };

    if passage.is_heading && sources::is_among(passage.text.trim(), "CLAUDE.md AGENTS.md GEMINI.md") {
        return Some("it is only a title".into());
    }
    // The name of a style is often in backticks itself.
    let style = if path.contains('/') { "" } else { &passage.text[start..end] };
    if is_in_quotation(&masked[start..anchor.start], &masked[anchor.end..end]) {
        return Some("it is an example (in quotation marks)".into());
    }
    if path.is_empty() && before.trim() == "✅" {
        return Some("it is an example (\"✅\")".into());
    }
    let in_column = || passage.column_at(anchor.start)?.reading(|title| framing::cue(&EXAMPLE_TITLE, title));
    let example = first(&[(&EXAMPLE, open), (&STYLE, style), (&CONTRAST, after)]);
    if let Some(cue) = example.or(heading.example).or_else(in_column).or(lead_in.example) {
        return Some(format!("it is an example (\"{cue}\")"));
    }
    let said = first(&[(&PAST, &sentence), (&BAN, before)]).or(lead_in.ban).or(heading.disuse).or(lead_in.disuse);
    let in_outline =
        || passage.outline.iter().find_map(|title| title.reading(|title| framing::cue(&PAST_TITLE, title)));
    if let Some(cue) = said.or_else(in_outline) {
        return Some(format!("the text does not claim that it exists (\"{cue}\")"));
    }
    if subject.kind() == super::Kind::Path {
        let is_source = sources::is_program(path) || (path.ends_with('/') && genre == Genre::Instructions);
        let saves = if is_source { "" } else { before };
        let made =
            first(&[(&MAKES, before)]).or(lead_in.making).or_else(|| first(&[(&SAVES, saves), (&IS_MADE, after)]));
        if let Some(cue) = made.or(heading.to_make).or(lead_in.to_make) {
            return Some(format!("{MADE} (\"{cue}\")"));
        }
    }
    // A procedure speaks of a file's existence in order to test it.
    let tested = if genre == Genre::Procedure { &sentence } else { "" };
    first(&[(&CONDITION, &sentence), (&EXISTS, tested)]).map(|cue| format!("it need not exist (\"{cue}\")"))
}

/// Why an anchor in a note is no claim, if the note gives it only as an example. Notes suppose little else.
pub(super) fn in_note(passage: &Passage, masked: &str, anchor: &Range<usize>) -> Option<String> {
    let before = last_sentence(&masked[reach(passage, anchor).start..anchor.start]);
    first(&[(&FOR_EXAMPLE, after_brackets(&before))]).map(|cue| format!("it is an example (\"{cue}\")"))
}

/// The bytes that can belong to an anchor's sentence. A boundary in the text is one in the masked text too.
fn reach(passage: &Passage, anchor: &Range<usize>) -> Range<usize> {
    let boundary = |at| passage.text.floor_char_boundary(at);
    boundary(anchor.start.saturating_sub(REACH))..boundary(anchor.end + REACH)
}

/// Without the points that end no sentence.
fn plain(text: &str) -> String {
    text.replace("e.g.", "eg").replace("E.g.", "eg").replace("i.e.", "ie")
}

/// An example in closed brackets is over.
fn after_brackets(text: &str) -> &str {
    text.rfind(')').map_or(text, |at| &text[at..])
}

/// Why nothing in a file is a claim, if its title calls it an example.
pub(super) fn of_file(body: &[Passage]) -> Option<String> {
    let title = body.first().filter(|passage| passage.is_heading)?;
    first(&[(&EXAMPLE_FILE, &title.text)]).map(|cue| format!("the whole file is an example (\"{cue}\")"))
}

/// Whether it stands among other words in a quotation, which may run over several sentences or follow another.
fn is_in_quotation(before: &str, after: &str) -> bool {
    before.rfind(QUOTATION_MARKS).is_some_and(|at| opens_quotation(before, at))
        && before.ends_with(' ')
        && after.contains(CLOSING_MARKS)
}

/// The stretches of a text that follow an opening quotation mark, in order.
pub(crate) fn quotations(text: &str) -> Vec<Range<usize>> {
    let closed = text.rfind(CLOSING_MARKS).map_or("", |last| &text[..text.ceil_char_boundary(last + 1)]);
    let marks: Vec<usize> = closed.match_indices(QUOTATION_MARKS).map(|(at, _)| at).collect();
    marks.windows(2).filter(|pair| opens_quotation(text, pair[0])).map(|pair| pair[0]..pair[1]).collect()
}

fn opens_quotation(text: &str, at: usize) -> bool {
    let (outside, rest) = text.split_at(at);
    rest.starts_with('“')
        || rest.strip_prefix('"').is_some_and(|inside| !inside.starts_with(char::is_whitespace))
            && outside.chars().next_back().is_none_or(|c| c.is_whitespace() || "([*_:/—".contains(c))
}

/// Why the fenced block after a passage is no claim, if that passage or its heading says so.
pub(super) fn before_fence(passage: &Passage) -> Option<String> {
    let in_heading = || match passage.is_heading {
        true => passage.reading(|heading| framing::cue(&EXAMPLE_TITLE, &heading.masked)),
        false => passage.heading.reading(Cues::of_heading).example,
    };
    let in_words = |passage: &Passage| {
        let words = last_sentence(&passage.masked);
        first(&[(&EXAMPLE_TITLE, &words), (&EXAMPLE, &words), (&PAST, &words), (&MAKES, &words)])
    };
    in_heading().or_else(|| passage.reading(in_words)).map(|cue| format!("it is an example (\"{cue}\")"))
}

/// Why a drawing of folders is no claim, if the words over it or the opening of its file call it a plan.
pub(super) fn of_drawing(above: &[Passage]) -> Option<String> {
    let nearest = above.last()?;
    let mut passages = above.iter().take(OPENING_PASSAGES).chain([nearest]);
    let in_title = |title: &str| framing::cue(&PLANNED_LAYOUT, title);
    (passages.find_map(|passage| passage.reading(move |passage| in_title(&passage.masked))))
        .or_else(|| nearest.outline.iter().find_map(|heading| heading.reading(in_title)))
        .map(|cue| format!("it need not exist (\"{cue}\")"))
}

fn last_sentence(text: &str) -> String {
    let text = plain(text);
    SENTENCE_END.split(text.trim_end_matches(['.', ' '])).last().unwrap_or_default().to_owned()
}

/// Why a file that a command is given is no claim, if the comment on it says that any other would do.
pub(super) fn of_argument(comment: &str) -> Option<String> {
    first(&[(&ONE_OF_MANY, comment)]).map(|cue| format!("it is an example (\"{cue}\")"))
}

/// Why a command is no claim, if the comment on it says so.
pub(super) fn in_comment(comment: &str) -> Option<String> {
    first(&[(&EXAMPLE, &plain(comment)), (&PAST, comment)]).map(|cue| format!("it is an example (\"{cue}\")"))
}
