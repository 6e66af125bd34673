//! Masks credentials in the little free text that the store keeps.
//!
//! A secret is found by where it stands, by its vendor's prefix, or by looking random. The finders are plain scans,
//! because patterns for all this would take milliseconds to compile in every run.

mod addresses;
mod arguments;
mod assignments;
mod labels;
mod names;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value as Json;

use self::names::Name;
pub(crate) use self::names::is_secret_name;
use self::values::Value;
use crate::base::text;

/// What stands in the place of a secret.
pub(crate) const MASK: &str = "***";

/// Where a secret lies in a text, in bytes.
type Span = Range<usize>;

/// The spans to mask, in any order. They may overlap.
fn find(text: &str) -> Vec<Span> {
    let mut found = Vec::new();
    shapes::find(text, &mut found);
    addresses::find(text, &mut found);
    assignments::find(text, &mut found);
    arguments::find(text, &mut found);
    labels::find(text, &mut found);
    // What an earlier pass has masked, or the cap has cut off, is left as it is.
    found.retain(|span| !text[span.clone()].trim_matches(['*', '…']).is_empty());
    found
}

/// Whether [`mask`] would change the text.
pub(crate) fn may_hold_one(text: &str) -> bool {
    !find(text).is_empty()
}

/// Replaces whatever looks like a credential.
pub(crate) fn mask(text: &str) -> Cow<'_, str> {
    let mut found = find(text);
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    found.sort_unstable_by_key(|span| span.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for span in found {
        if span.start > done || masked.is_empty() {
            masked.extend([&text[done..span.start], MASK]);
        }
        done = done.max(span.end);
    }
    Cow::Owned(masked + &text[done..])
}

/// Masks, then cuts to `max_chars`. In that order, no secret survives by being cut in half.
pub(crate) fn mask_and_cap(text: &str, max_chars: usize) -> String {
    // Text far past the cap need not be searched. It is cut at a space, because masking may pull the end into view.
    let mut searched = &text[..text.floor_char_boundary(max_chars * 4 + 4096)];
    if searched.len() < text.len() {
        searched = searched.rsplit_once(char::is_whitespace).map_or(searched, |(whole_words, _)| {
            if whole_words.len() > max_chars * 4 { whole_words } else { searched }
        });
    }
    text::cap(&mask(searched), max_chars).into_owned()
}

/// Whether a value is a secret because of the key that it has in an object.
pub(crate) fn is_secret_pair(key: &str, value: &str) -> bool {
    is_secret_name(key) && Value::bare(value, 0..value.len()).is_secret_for(Name::of(key))
}

/// Masks every string in a value, and leaves its shape as it is.
pub(crate) fn mask_strings(value: &mut Json) {
    text::change_strings(value, &mask_in_place);
}

/// Like [`mask_strings`], for JSON as text. Without a secret, it stays as it was written.
pub(crate) fn mask_json_text(json: &str) -> Cow<'_, str> {
    let Ok(written) = serde_json::from_str::<Json>(json) else { return Cow::Borrowed(json) };
    let mut masked = written.clone();
    mask_strings(&mut masked);
    if masked == written { Cow::Borrowed(json) } else { Cow::Owned(masked.to_string()) }
}

pub(crate) fn mask_in_place(text: &mut String) {
    if let Cow::Owned(masked) = mask(text) {
        *text = masked;
    }
}
