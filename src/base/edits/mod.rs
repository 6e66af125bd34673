//! Makes the smallest edit to a settings file, shows it as a diff, and takes it back later.
//!
//! The parsers only say where things stand, and an edit is spliced into the text there. Their own editors print a
//! document anew, which spreads one-line objects over several lines, moves dotted keys and changes line ends.

mod brackets;
mod change;
mod draft;
mod json;
mod lines;
mod markdown;
mod receipt;
mod splice;
mod step;
mod syntax;
#[cfg(test)]
mod tests;
mod toml;

pub(crate) use self::change::{Change, Edit};
pub(crate) use self::draft::Draft;
pub(crate) use self::receipt::Receipt;
pub(crate) use self::syntax::values;
