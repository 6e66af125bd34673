//! What of a finding's words may leave the team: what its rule's header lets out, less what its query has marked.

use serde_json::Value as Json;

use super::{Audit, Rule};
use crate::base::privacy::Class;
use crate::base::redaction::{self, Marked, Thing};
use crate::base::rows::Record;
use crate::base::text::change_strings;
use crate::store::statements::{self, Token};

/// The macro of `queries/window.sql` with which a query marks a private thing.
const MARKING_MACRO: &str = "redactable";

/// The parts of a finding that a rule's `private` line hides as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Private {
    /// What the subject is, if it is hidden.
    pub(crate) subject: Option<Thing>,
    message: bool,
    fix: bool,
}

impl Private {
    /// For a rule that does not say.
    pub(crate) const EVERYTHING: Self = Self { subject: Some(Thing::Detail), message: true, fix: true };

    /// Reads `none`, or a list such as `subject as path, message`. Anything else hides everything.
    pub(super) fn parse(list: &str) -> Self {
        let mut private = Self { subject: None, message: false, fix: false };
        for entry in list.split(',').map(str::trim) {
            match entry {
                "none" => {}
                "subject" => private.subject = Some(Thing::Detail),
                "subject as path" => private.subject = Some(Thing::File),
                "message" => private.message = true,
                "fix" => private.fix = true,
                _ => match entry.strip_prefix("subject as ").and_then(Thing::named) {
                    Some(thing) => private.subject = Some(thing),
                    None => return Self::EVERYTHING,
                },
            }
        }
        private
    }

    pub(crate) fn subject_class(self) -> Class {
        self.subject.map_or(Class::Name, Thing::class)
    }
}

/// A finding's words for a redacted report. `None` stands for a part that is hidden as a whole.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wording {
    pub(crate) subject: Option<Marked>,
    pub(crate) message: Option<Marked>,
    pub(crate) fix: Option<Marked>,
    pub(crate) common_cause: Option<Marked>,
    pub(crate) in_short: Option<Marked>,
}

impl Wording {
    /// Takes the marks out of a row of `rule`, which leaves it as it is in any other run.
    pub(super) fn take(rule: &Rule, row: &mut Record) -> Self {
        let words = |column: &str| row.get(column).and_then(Json::as_str);
        let says_what_is_private = rule.audit != Audit::CUSTOM || marks(rule);
        let message = words("message").filter(|_| !rule.private.message);
        let of_group = |column| words(column).filter(|_| says_what_is_private && message.is_some()).map(Marked::read);
        let wording = Self {
            subject: words("subject").map(Marked::read),
            message: message.map(|text| if says_what_is_private { Marked::read(text) } else { up_to_a_quote(text) }),
            fix: (!rule.private.fix).then(|| Marked::read(words("fix").unwrap_or(&rule.fix))),
            common_cause: of_group("common_cause"),
            in_short: of_group("in_short"),
        };
        row.values_mut().for_each(|value| change_strings(value, &|text| *text = Marked::read(text).plain()));
        wording
    }
}

fn marks(rule: &Rule) -> bool {
    let is_macro =
        |(_, token): (usize, Token)| matches!(token, Token::Word(word) if word.eq_ignore_ascii_case(MARKING_MACRO));
    statements::tokens(&rule.sql).into_iter().any(is_macro)
}

/// A custom rule that marks nothing may instead put what is private last, behind a backtick.
fn up_to_a_quote(message: &str) -> Marked {
    match message.split_once('`') {
        Some((start, quoted)) => Marked::read(&format!("{start}{}", redaction::mark(Thing::Detail, quoted))),
        None => Marked::read(message),
    }
}
