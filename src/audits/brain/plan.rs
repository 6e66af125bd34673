//! Collects the plan sections that the changelogs cite, and those that the plan has.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::layer::Layer;
use crate::audits::documents::passages;
use crate::base::files;
use crate::base::text::pattern;
use crate::rules::Input;

static CITATION: LazyLock<Regex> = pattern!(
    r"§§\s*[0-9]+(?:(?:[.–—-]|,? *(?:and|&|or) +|, *)[0-9]+)*(?-u:\b)|§+\s*[0-9]+(?:\.[0-9]+)*(?:[-–—][0-9]+(?:\.[0-9]+)*(?-u:\b))?"
);
/// A number or a range in a citation. After a double sign there may be a list of them, as in `§§2, 7`.
static CITED: LazyLock<Regex> = pattern!(r"([0-9]+(?:\.[0-9]+)*)(?:[-–—]([0-9]+(?:\.[0-9]+)*))?");
/// A number that opens a heading, a list item, a table row or a bold paragraph.
static LABEL: LazyLock<Regex> = pattern!(
    r"(?m)^[ \t>]*(?:(?:#+|[-*+|]|\*\*)(?:[^\w\n]|\[[xX]\])*(?i:section +|phase +|part +)?([0-9]+(?:\.[0-9]+)*)(?-u:\b)|([0-9]+(?:\.[0-9]+)+|[0-9]+[.)])\.?\s)"
);
static OTHER_DOCUMENT: LazyLock<Regex> = pattern!(
    r"^(?:.*\.(?i:md|txt|pdf|rst|html)|[A-Z][A-Z_-]{2,}[0-9-]*|(?i:spec|specification|readme|guide|manual|standard|handbook|policy|contract|paper|runbook|licen[cs]e))$"
);
static LISTS_ON: LazyLock<Regex> = pattern!(r"^(?:[\s,/+&–—-]|and|or|to|through)*$");

#[derive(Clone, Copy, PartialEq)]
enum Cited {
    Plan,
    Unnamed,
    Other,
}

#[derive(Serialize)]
pub(super) struct Reference {
    file: String,
    line: usize,
    section: String,
    names_plan: bool,
}

#[derive(Serialize)]
pub(super) struct Section {
    file: String,
    section: String,
}

fn numbers(citation: &regex::Captures) -> Vec<String> {
    CITED.captures_iter(&citation[0]).flat_map(|range| ends(&range)).collect()
}

/// Both ends of a range. The short end of `§3.1–4` is 3.4.
fn ends(citation: &regex::Captures) -> Vec<String> {
    let first = &citation[1];
    let last = citation.get(2).map(|last| match first.rsplit_once('.') {
        Some((parent, _)) if !last.as_str().contains('.') => format!("{parent}.{}", last.as_str()),
        _ => last.as_str().to_owned(),
    });
    [first.to_owned()].into_iter().chain(last).collect()
}

/// Which document the words around a section sign name.
fn cited(before: &str, after: &str, plan_name: &str) -> Cited {
    let bare = |word: &'_ str| word.trim_matches(|c: char| !c.is_alphanumeric()).trim_end_matches("'s").to_owned();
    let document = |word: &str| match word.rsplit('/').next().unwrap_or(word) {
        name if name.eq_ignore_ascii_case("plan") || name.eq_ignore_ascii_case(plan_name) => Some(Cited::Plan),
        name => OTHER_DOCUMENT.is_match(name).then_some(Cited::Other),
    };
    let is_new_sentence = before.trim_end().ends_with(['.', ';', ':']);
    // A number may stand between, as in "RFC 9110 §8".
    let word_before = before.split_whitespace().rev().take(2).map(bare).find(|word| word.parse::<u32>().is_err());
    let mut words_after = after.split_whitespace().map(bare).filter(|word| word != "the");
    let word_after = words_after.next().filter(|word| word == "of" || word == "in").and_then(|_| words_after.next());
    let named_before = word_before.and_then(|word| document(&word)).filter(|it| !is_new_sentence || *it == Cited::Plan);
    named_before.or_else(|| document(&word_after?)).unwrap_or(Cited::Unnamed)
}

pub(super) fn observe(layer: &Layer) -> Result<(Vec<Reference>, Vec<Section>), Input> {
    let plan = layer.plan.text()?;
    let mut references = Vec::new();
    for file in [&layer.pending, &layer.history] {
        let text = match file.text() {
            Err(Input::Absent(_)) => continue,
            text => text?,
        };
        for passage in passages::of(text) {
            let mut previous: Option<(usize, Cited)> = None;
            for citation in CITATION.captures_iter(&passage.text) {
                let bytes = citation.get_match().range();
                let listed = previous.filter(|(end, _)| LISTS_ON.is_match(&passage.text[*end..bytes.start]));
                let named = || cited(&passage.text[..bytes.start], &passage.text[bytes.end..], &layer.plan.name());
                let document = listed.map_or_else(named, |(_, document)| document);
                previous = Some((bytes.end, document));
                if document != Cited::Other && !passage.is_struck(bytes.start) {
                    references.extend(numbers(&citation).into_iter().map(|section| Reference {
                        file: files::path_text(&file.path),
                        line: passage.line_at(bytes.start),
                        section,
                        names_plan: document == Cited::Plan,
                    }));
                }
            }
        }
    }
    if references.is_empty() {
        return Err(Input::Absent("neither CHANGES_PENDING.md nor VERSION_HISTORY.md cites a section (§)".into()));
    }
    let labels = LABEL.captures_iter(plan).filter_map(|label| label.get(1).or(label.get(2)));
    let labels = labels.map(|label| label.as_str().trim_end_matches(['.', ')']).to_owned());
    let sections: BTreeSet<String> = labels.chain(CITATION.captures_iter(plan).flat_map(|it| numbers(&it))).collect();
    if sections.is_empty() {
        return Err(layer.plan.lacks("numbered section"));
    }
    let file = files::path_text(&layer.plan.path);
    Ok((references, sections.into_iter().map(|section| Section { file: file.clone(), section }).collect()))
}
