//! Reads the two kinds of fenced block that describe a project: drawings of its folders, and shell commands.

use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use regex::Regex;

use super::claims::{Claim, MAX_ANCHOR_BYTES};
use super::shapes::{self, Kind, Subject};
use super::sources::{self, is_among};
use super::{Genre, Text, negation, suppositions};
use crate::audits::documents::markdown::Document;
use crate::audits::documents::passages::Passage;
use crate::base::text::pattern;

/// A line of a drawing: its lines and indent, a name, and perhaps a remark.
static BRANCH: LazyLock<Regex> = pattern!(r"^((?:[\s│├└─|]|[`+\\]?--+)*)([\w.@\[(<{*][^\s,]*)(.*)$");
/// A remark that takes the name back.
static NOT_THERE: LazyLock<Regex> = pattern!(
    r"(?i)\b(removed|deleted|deprecated|legacy|planned|future|todo|phase [0-9]+|optional|if (?:needed|any|required)|generated|created|ignored|gitignored|runtime|example|e\.g|(?-i:NEW))\b"
);

struct Fence {
    language: String,
    first_line: usize,
    text: String,
}

fn fences(text: &str) -> Vec<Fence> {
    let document = Document::new(text);
    let (mut fences, mut open) = (Vec::new(), None);
    for (event, bytes) in document.events() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let language = info.split_whitespace().next().unwrap_or_default().to_lowercase();
                open = Some(Fence { language, first_line: document.line_of(bytes.start) + 1, text: String::new() });
            }
            Event::Text(code) => open.iter_mut().for_each(|fence| fence.text.push_str(&code)),
            Event::End(TagEnd::CodeBlock) => fences.extend(open.take()),
            _ => {}
        }
    }
    fences
}

pub(super) fn claims(text: &Text, passages: &[Passage], is_known: &dyn Fn(&str) -> bool) -> Vec<Claim> {
    let mut claims = Vec::new();
    for fence in fences(text.text) {
        let above = &passages[..passages.partition_point(|passage| passage.line_at(0) < fence.first_line)];
        let mut excuse =
            above.last().and_then(|words| negation::before_fence(words).or_else(|| suppositions::before_fence(words)));
        let found = match is_drawing(&fence) {
            // A procedure's drawing is more often a layout to make.
            true if text.genre == Genre::Procedure => Vec::new(),
            true => {
                excuse = excuse.or_else(|| suppositions::of_drawing(above));
                drawing(&fence, is_known)
            }
            false if is_among(&fence.language, "sh bash shell zsh console") => commands(&fence),
            false => Vec::new(),
        };
        claims.extend(found.into_iter().map(|claim| Claim { excuse: claim.excuse.or(excuse.clone()), ..claim }));
    }
    claims
}

fn is_drawing(fence: &Fence) -> bool {
    let is_plain = fence.language.is_empty() || is_among(&fence.language, "text txt plaintext tree sh bash shell");
    let lines: Vec<_> = fence.text.lines().filter_map(|line| BRANCH.captures(line)).collect();
    let paths = lines.iter().filter(|line| matches!(shapes::path(&line[2]), Some(Subject::Path(_))));
    let has_folder = lines.iter().any(|line| line[2].ends_with('/'));
    is_plain && (has_folder || fence.text.contains("├─")) && paths.count() * 2 > lines.len().max(2)
}

fn claim(line: usize, anchor: &str, subject: Subject, excuse: Option<String>) -> Claim {
    Claim {
        line,
        anchor: anchor.to_owned(),
        is_guess: subject.kind() == Kind::Path,
        subject,
        excuse,
        is_in_log: false,
        is_in_prose: false,
    }
}

/// Each name with the folders that it is drawn under.
fn drawing(fence: &Fence, is_known: &dyn Fn(&str) -> bool) -> Vec<Claim> {
    let mut claims = Vec::new();
    // The indent and path of each folder that is open.
    let mut open: Vec<(usize, String, Option<String>)> = Vec::new();
    for (line, number) in fence.text.lines().zip(fence.first_line..).filter(|(line, _)| line.len() <= MAX_ANCHOR_BYTES)
    {
        let Some((_, [indent, name, remark])) = BRANCH.captures(line).map(|branch| branch.extract()) else { continue };
        let indent = indent.chars().count();
        open.retain(|(outer, ..)| *outer < indent);
        let (folder, inherited) =
            open.last().map_or(("", None), |(_, folder, excuse)| (folder.as_str(), excuse.clone()));
        let path = format!("{folder}{}", name.trim_start_matches("./"));
        let excuse =
            NOT_THERE.find(remark).map(|cue| format!("it need not exist (\"{}\")", cue.as_str().to_lowercase()));
        let excuse = excuse.or(inherited);
        // The top of a drawing is often the name of the checkout, which is no part of any path.
        let is_checkout = claims.is_empty() && open.is_empty() && (name == "." || path.is_empty() || !is_known(&path));
        let folder = if is_checkout { String::new() } else { format!("{}/", path.trim_end_matches('/')) };
        open.push((indent, folder, excuse.clone()));
        if let Some(subject) = shapes::path(&path).filter(|_| !is_checkout) {
            claims.push(claim(number, &path, subject, excuse));
        }
    }
    let is_invented = |claim: &&Claim| matches!(&claim.subject, Subject::Path(path) if !is_known(path));
    if claims.iter().filter(is_invented).count() * 2 > claims.len() {
        let excuse = "it is an example (most of this drawing was never in the project)";
        claims.iter_mut().for_each(|claim| claim.excuse = Some(excuse.into()));
    }
    claims
}

/// Only scripts and programs count, since other arguments are as often outputs and examples.
fn commands(fence: &Fence) -> Vec<Claim> {
    let mut claims = Vec::new();
    let (mut remark, mut goes_on) = ("", false);
    for (line, number) in fence.text.lines().zip(fence.first_line..) {
        let (command, comment) = line.split_once('#').unwrap_or((line, ""));
        if command.trim().is_empty() {
            remark = comment;
        } else if !goes_on && command.len() <= MAX_ANCHOR_BYTES {
            let excuse = suppositions::in_comment(remark).or_else(|| suppositions::in_comment(comment));
            let words: Vec<&str> = command.split_whitespace().take(3).collect();
            for (anchor, subject) in shapes::command(command.trim()) {
                let is_run =
                    matches!(&subject, Subject::Path(path) if sources::is_program(path) && words.contains(&anchor));
                if subject.kind() == Kind::Command || (is_run && !is_among(words[0], "touch cat echo cp mv rm git")) {
                    let mut on_test = [remark, comment].into_iter().filter(|_| is_run && sources::is_test(anchor));
                    let excuse = excuse.clone().or_else(|| on_test.find_map(suppositions::of_argument));
                    claims.push(claim(number, anchor, subject, excuse));
                }
            }
        }
        goes_on = line.ends_with('\\');
    }
    claims
}
