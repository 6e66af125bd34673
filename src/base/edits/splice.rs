//! Replaces parts of a text, and gives what puts them back.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// New text for a range of bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Splice {
    pub(super) range: Range<usize>,
    pub(super) text: String,
}

impl Splice {
    pub(super) fn insert(at: usize, text: impl Into<String>) -> Self {
        Self { range: at..at, text: text.into() }
    }

    pub(super) fn delete(range: Range<usize>) -> Self {
        Self { range, text: String::new() }
    }
}

/// The new text, and the splices that turn it back. `None` if the splices are out of order or do not fit the text.
pub(super) fn apply(text: &str, splices: &[Splice]) -> Option<(String, Vec<Splice>)> {
    let (mut spliced, mut inverse, mut done) = (String::new(), Vec::new(), 0);
    for splice in splices {
        spliced += text.get(done..splice.range.start)?;
        let range = spliced.len()..spliced.len() + splice.text.len();
        inverse.push(Splice { range, text: text.get(splice.range.clone())?.to_owned() });
        spliced += &splice.text;
        done = splice.range.end;
    }
    Some((spliced + &text[done..], inverse))
}
