//! What a file says about the whole of itself or of a list: that it is out of date, or a record of the past.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::sources::is_among;
use crate::audits::documents::passages::{MASK, Passage};
use crate::base::text::pattern;

/// A label that opens a passage or closes a title, as in "SUPERSEDED by" and "Analysis (historical)".
static LABEL: LazyLock<Regex> = pattern!(
    r"(?i)^\W*(?:(?:status|note|warning|update)[\W\d]+)?(obsolete|superseded|historical|deprecated|archived|outdated|retired|stale|out of date)(?:$| *[^\w\s-]| +(?:-|by|as|since|on|in|note|record|reference|\d))|[(\[—–-] *(obsolete|superseded|historical|deprecated|archived|outdated|retired|removed)\W*$"
);
/// A sentence about the file itself, or about all that it describes.
static STATEMENT: LazyLock<Regex> = pattern!(
    r"(?i)\b(?:this (?:file|note|memory|doc|document|page|analysis|plan|system|feature|module|design)|everything|below)\b[^.;]{0,80}?\b(?:is|are|was|were|been|as|for)(?: (?:now|all|a|an|since|kept|entirely|completely|largely))* (obsolete|superseded|historical|deprecated|archived|outdated|retired|removed|deleted|gone|out of date)\b|\b(?:kept|preserved|retained|archived) (?:only |here )?(?:for|as) (?:an? )?(historical|history|reference|the record)\b"
);
/// In a quoted notice, any word that things are gone is about the text below it.
static NOTICE: LazyLock<Regex> = pattern!(
    r"(?i)\b(?:was|were|been|is|are) (?:all |now |since )?(removed|deleted|retired|superseded|obsolete|gone)\b|\b(no longer exists?)\b|(已废弃|已廢棄|已过时|已過時|已删除|已刪除|已退役|廃止)"
);
static AFTERWORD: LazyLock<Regex> = pattern!(
    r"(?i)^(?:all|these|those|they|both|none|the above)\b[^.;]{0,40}?\b(removed|deleted|gone|retired|no longer exist|exists? any ?more)\b"
);
static OTHER_REPOSITORY: LazyLock<Regex> = pattern!(
    r"(?i)\b((?:separate|another|other|companion|different|sibling|upstream|external) (?:git )?repo(?:sitory)?)(?:$|[^\w-])"
);
/// The words between a thing and the place where it is.
static PLACES: LazyLock<Regex> = pattern!(r"^(?:'s)?(?:[\s(]+\w+){0,2}[\s(]+(?:in|from|of)\s+(?:(?:the|an?|our)\s+)?$");
/// What one commit or one round of work did.
static OLD_CHANGE: LazyLock<Regex> =
    pattern!(r"(?i)\b(?:commit [0-9a-f]{7,40}|(?:round|session|PR) #?[0-9]+) ([a-z]+ed|broke)\b");
static PAST_STATE: LazyLock<Regex> =
    pattern!(r"^ (?:was|were|existed|used to) (?:(?:first|just|newly|also|then) )?(\w+)");
static BACK_THEN: LazyLock<Regex> = pattern!(r"(?i)(?:^|[.;:] )(?:at th(?:e|at) time|back then),? [^.;]*$");
/// A whole version as the subject of a sentence, unlike the one in `/api/v1` or `v1.2`.
static VERSION: LazyLock<Regex> = pattern!(r"(?i)(?:^|[ (])(?:v|version )[0-9]+ ");
static PAST_VERB: LazyLock<Regex> = pattern!(r"^[a-z]+ed\b|\b(?:did|didn't|had|was|were|kept)\b");
static PRESENT_VERB: LazyLock<Regex> = pattern!(r"\b(?:is|are|has|have|now|still)\b");
static CLAUSE_END: LazyLock<Regex> = pattern!(r"[.;:,!?](?:\s|$)|[—|]");
/// The words with which a report of a fault is closed.
static RESOLUTION: LazyLock<Regex> = pattern!(
    r"^\W*(?:(?i:status|update)[\W\d]+(?i:(resolved|fixed))\b|(RESOLVED|FIXED)\b|(Resolved|Fixed)(?: *[:(]| (?:in|on) [\W\d]))"
);
pub(super) static DATE: LazyLock<Regex> = pattern!(
    r"(?:^|[^0-9])20[0-9]{2}[-_.]?(?:0[1-9]|1[0-2])[-_.]?[0-3][0-9](?:$|[^0-9])|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* [0-3]?[0-9], 20[0-9]{2}\b"
);
/// A task that is ticked off, or a report that opens with what was done and goes on to say when.
static DONE: LazyLock<Regex> =
    pattern!(r"^\[[xX]\] |^\W*(?:Created|Completed|Finished|Reviewed|Audited|Performed)\b[^.]* on 20[0-9]{2}-");
/// A dated line. Several in a row make one paragraph.
static ENTRY: LazyLock<Regex> = pattern!(r"\b20[0-9]{2}-[0-9]{2}-[0-9]{2}[:：]");
/// One of a numbered row of reviews or sprints.
static ROUND: LazyLock<Regex> =
    pattern!(r"(?i)(?:^|[^a-z])(?:(?:review|sprint|round|subtask)[-_ ]?#?[0-9]|[0-9][-_ ]review(?:$|[^a-z]))");
/// With these words a date says how fresh the text is, not when something happened.
static FRESHNESS: LazyLock<Regex> = pattern!(r"(?i)\b(?:as of|updated|current|since|last)\b");

/// After these, a thing is there.
const BRINGS: &str = "added introduced created moved renamed replaced extracted shipped written built made kept left \
    fixed updated changed extended rewritten chosen designed";

/// How many passages from the top a banner may stand, and how long a list may be for words after it to cover it.
const BANNER_REACH: usize = 3;
const LIST_REACH: usize = 30;

/// How many bytes before an anchor can belong to its sentence.
const SENTENCE_REACH: usize = 200;

/// How many bytes of words an entry of a list or a table has beside its anchors: about twenty words.
const MAX_ENTRY_BYTES: usize = 120;
/// A paragraph of four words or so is an entry too.
const MAX_POINTER_BYTES: usize = 24;

/// What the first group that took part in a match holds, in lower case.
pub(super) fn cue(pattern: &Regex, text: &str) -> Option<String> {
    Some(pattern.captures(text)?.iter().skip(1).flatten().next()?.as_str().to_lowercase())
}

/// Why nothing in a file is a claim, if its frontmatter or its first lines call it out of date.
pub(super) fn banner(head: &[Passage], body: &[Passage]) -> Option<String> {
    let opening = body.iter().take(BANNER_REACH).enumerate();
    let opening = opening.take_while(|(at, passage)| !passage.is_item && (*at == 0 || !passage.is_heading));
    let found = head.iter().chain(opening.map(|(_, passage)| passage)).find_map(|passage| {
        let notice = || cue(&NOTICE, &passage.masked).filter(|_| passage.is_quoted);
        cue(&LABEL, &passage.masked).or_else(|| cue(&STATEMENT, &passage.masked)).or_else(notice)
    });
    found.map(|cue| format!("the top of the file says that it is out of date (\"{cue}\")"))
}

/// Why a list's item is no claim, if the list is followed by words such as "All of these were deleted".
pub(super) fn afterword(item: &Passage, later: &[Passage]) -> Option<String> {
    let next = later.iter().take(LIST_REACH).find(|passage| !passage.is_item).filter(|_| item.is_item)?;
    next.reading(|next| cue(&AFTERWORD, &next.masked))
        .map(|cue| format!("the note does not claim that it exists (\"{cue}\")"))
}

/// Why a passage is no claim, if its section goes on to end with "RESOLVED". What the resolution names is claimed.
pub(super) fn resolution(later: &[Passage]) -> Option<String> {
    let length = later.iter().take(LIST_REACH).take_while(|passage| !passage.is_heading).count();
    let is_whole = later.get(length).is_none_or(|next| next.is_heading);
    // An item of a list closes only itself. One remark may follow the resolution.
    let mut closing = later[..length].iter().rev().take(2).filter(|passage| is_whole && !passage.is_item);
    let found = closing.find_map(|passage| passage.reading(|passage| cue(&RESOLUTION, &passage.masked)));
    found.map(|cue| format!("it stands in a report that is closed (\"{cue}\")"))
}

/// Why an anchor is no claim, if its passage places it in another repository, to which it may have moved from this one.
pub(super) fn other_repository(passage: &Passage, anchor: &Range<usize>) -> Option<String> {
    let cue = passage.reading(|passage| Some(OTHER_REPOSITORY.captures(&passage.masked)?.get(1)?.range()))?;
    let is_placed = passage.masked.get(anchor.end..cue.start).is_none_or(|between| PLACES.is_match(between));
    is_placed.then(|| format!("it lies outside the project (\"{}\")", passage.masked[cue].to_lowercase()))
}

/// Why an anchor is no claim, if its sentence is a story of the past or borrows it as a pattern.
///
/// What a change brought is still claimed, and so is the place where something was.
pub(super) fn story(passage: &Passage, masked: &str, anchor: &Range<usize>) -> Option<String> {
    let start = passage.text.floor_char_boundary(anchor.start.saturating_sub(SENTENCE_REACH));
    let after = &masked[anchor.end..];
    let deed = OLD_CHANGE.captures_iter(&passage.text[start..anchor.start]).last().filter(|told| {
        !masked[start + told.get_match().end()..anchor.start].contains(['.', ';']) && !is_among(&told[1], BRINGS)
    });
    let before = masked[start..anchor.start].trim_end();
    let opens_sentence = before.is_empty() || before.ends_with(['.', ';', ':']);
    let state = PAST_STATE.captures(after).filter(|told| opens_sentence && !is_among(&told[1], BRINGS));
    if after.starts_with("-style") || after.starts_with("-like") {
        Some("it is an example".into())
    } else {
        let is_past = deed.or(state).is_some() || BACK_THEN.is_match(before) || is_about_old_version(masked, anchor);
        is_past.then(|| "the sentence tells of the past".into())
    }
}

/// Whether the anchor's clause says what a version did, as in "v1 did this in `x`".
fn is_about_old_version(masked: &str, anchor: &Range<usize>) -> bool {
    let before = &masked[masked.floor_char_boundary(anchor.start.saturating_sub(SENTENCE_REACH))..anchor.start];
    let after = &masked[anchor.end..masked.floor_char_boundary(anchor.end + SENTENCE_REACH)];
    let before = CLAUSE_END.split(before).last().unwrap_or_default();
    let Some(version) = VERSION.find(before) else { return false };
    let told = format!("{} {}", &before[version.end()..], CLAUSE_END.split(after).next().unwrap_or_default());
    let brings = told.split(' ').any(|word| word != "kept" && is_among(word, BRINGS));
    PAST_VERB.is_match(&told) && !PRESENT_VERB.is_match(&told) && !brings
}

/// Whether a passage records one day's work: its file's name, a heading over it or its first words give a date,
/// or it is marked as done.
pub(super) fn is_in_log(file: &Path, passage: &Passage) -> bool {
    let opening = if passage.is_heading { usize::MAX } else { 14 };
    file.file_name().is_some_and(|name| DATE.is_match(&name.to_string_lossy()))
        || passage.outline.iter().any(|heading| heading.reading(is_dated))
        || is_dated(&passage.masked[..passage.masked.floor_char_boundary(opening)])
        || DONE.is_match(&passage.masked)
        || ENTRY.find_iter(&passage.masked).nth(1).is_some()
}

fn is_dated(title: &str) -> bool {
    DATE.is_match(title) && !FRESHNESS.is_match(title)
}

/// Whether a note, or the section of it that holds a passage, is named for one review or one sprint.
pub(super) fn is_in_round(file: &Path, passage: &Passage) -> bool {
    file.file_name().is_some_and(|name| ROUND.is_match(&name.to_string_lossy()))
        || passage.outline.iter().any(|heading| heading.reading(|title| ROUND.is_match(title)))
}

/// Whether a passage is running text, and no mere entry of a list or a table. `masked` has every anchor masked.
pub(super) fn is_prose(passage: &Passage, masked: &str) -> bool {
    let is_entry = passage.is_item || passage.is_heading || passage.column_at(0).is_some();
    masked.len() - masked.matches(MASK).count() > if is_entry { MAX_ENTRY_BYTES } else { MAX_POINTER_BYTES }
}
