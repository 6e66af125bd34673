//! Text in which the private things are marked, and the numbers that stand for them in a redacted report.
//!
//! Whoever words a sentence knows which of its parts came from a log or a file, and marks those: Rust with [`mark`],
//! and SQL with the macro `redactable`. Nothing is ever recognised in finished text.

use std::collections::HashMap;

use super::privacy::Class;

/// A mark is `OPEN text PART identity PART noun CLOSE`. Unicode keeps these three for a program's own use.
const OPEN: char = '\u{FDD0}';
const PART: char = '\u{FDD1}';
const CLOSE: char = '\u{FDD2}';

/// What a hidden text is, which is all that a reader is told of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Thing {
    File,
    Task,
    Branch,
    Command,
    Error,
    /// What a note or an instruction file refers to: a path, a symbol, a flag or a value.
    Reference,
    Detail,
}

impl Thing {
    const ALL: [Self; 7] =
        [Self::File, Self::Task, Self::Branch, Self::Command, Self::Error, Self::Reference, Self::Detail];

    fn noun(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Task => "task",
            Self::Branch => "branch",
            Self::Command => "command",
            Self::Error => "error",
            Self::Reference => "reference",
            Self::Detail => "detail",
        }
    }

    pub(crate) fn named(noun: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|thing| thing.noun() == noun)
    }

    /// The class that a column of such things has.
    pub(crate) fn class(self) -> Class {
        match self {
            Self::File => Class::Path,
            Self::Task => Class::Task,
            Self::Branch => Class::Branch,
            Self::Error => Class::Signature,
            Self::Command | Self::Reference | Self::Detail => Class::Text,
        }
    }
}

/// Marks `text` as private, for [`Marked::read`] to find.
pub(crate) fn mark(thing: Thing, text: &str) -> String {
    let text = text.replace([OPEN, PART, CLOSE], "\u{FFFD}");
    format!("{OPEN}{text}{PART}{text}{PART}{}{CLOSE}", thing.noun())
}

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Open(String),
    Private {
        thing: Thing,
        /// Equal for the same thing, even where `text` is shortened.
        identity: String,
        text: String,
    },
}

/// A text, split into what may be shown and what may not.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Marked(Vec<Piece>);

impl Marked {
    /// A mark that is not whole, as after a cut, hides all that follows it.
    pub(crate) fn read(mut text: &str) -> Self {
        let mut pieces = Vec::new();
        while let Some((open, marked)) = text.split_once(OPEN) {
            let (mark, rest) =
                marked.split_once(CLOSE).filter(|(mark, _)| !mark.contains(OPEN)).unwrap_or((marked, ""));
            let mut parts = mark.split(PART);
            let shown = parts.next().unwrap_or_default().to_owned();
            let identity = parts.next().map_or_else(|| shown.clone(), String::from);
            let thing = parts.next().and_then(Thing::named).unwrap_or(Thing::Detail);
            pieces.extend([Piece::Open(open.to_owned()), Piece::Private { thing, identity, text: shown }]);
            text = rest;
        }
        pieces.push(Piece::Open(text.to_owned()));
        Self(pieces)
    }

    /// The text as it is when nothing is hidden.
    pub(crate) fn plain(&self) -> String {
        self.0.iter().map(|(Piece::Open(text) | Piece::Private { text, .. })| text.as_str()).collect()
    }

    /// The same text with nothing shown. If it is one marked thing already, it stays that thing.
    pub(crate) fn all_private(self, thing: Thing) -> Self {
        match &self.0[..] {
            [Piece::Open(before), Piece::Private { .. }, Piece::Open(after)]
                if before.is_empty() && after.is_empty() =>
            {
                self
            }
            _ => Self(vec![Piece::Private { thing, identity: self.plain(), text: self.plain() }]),
        }
    }
}

/// Gives each hidden thing a number, in the order in which they are met. One report has one numbering.
#[derive(Default)]
pub(crate) struct Numbering(HashMap<Thing, HashMap<String, usize>>);

impl Numbering {
    /// Such as "file 1".
    pub(crate) fn label(&mut self, thing: Thing, identity: &str) -> String {
        let numbers = self.0.entry(thing).or_default();
        let next = numbers.len() + 1;
        format!("{} {}", thing.noun(), numbers.entry(identity.to_owned()).or_insert(next))
    }

    /// The text with a label in place of each private piece.
    pub(crate) fn hide(&mut self, marked: &Marked) -> String {
        let shown = |piece: &Piece| match piece {
            Piece::Open(text) => text.clone(),
            Piece::Private { thing, identity, .. } => self.label(*thing, identity),
        };
        marked.0.iter().map(shown).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_thing_keeps_its_number_and_each_kind_counts_by_itself() {
        let [one, two, task] = [(Thing::File, "a.rs"), (Thing::File, "b.rs"), (Thing::Task, "a.rs")]
            .map(|(thing, text)| mark(thing, text));
        let marked = Marked::read(&format!("{one} and {two} cost $3, {task} read {one}"));
        assert_eq!(marked.plain(), "a.rs and b.rs cost $3, a.rs read a.rs");
        assert_eq!(Numbering::default().hide(&marked), "file 1 and file 2 cost $3, task 1 read file 1");
    }

    #[test]
    fn no_text_can_leave_its_mark() {
        let hidden = |text: &str| Numbering::default().hide(&Marked::read(text));
        assert_eq!(hidden(&mark(Thing::Error, &format!("x{CLOSE}secret"))), "error 1");
        assert_eq!(hidden(&format!("cut {OPEN}secret")), "cut detail 1");
        assert_eq!(hidden(&mark(Thing::File, "x").replace("file", "secret")), "detail 1");
        assert_eq!(hidden(&format!("{OPEN}a {} secret{CLOSE}", mark(Thing::File, "x"))), "detail 1");
    }
}
