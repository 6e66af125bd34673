//! The waste audit: what the money and the time went on that a team can change. Its rules read the two ledgers.

use super::{Definition, instructions};
use crate::rules::Audit;

pub(super) const DEFINITION: Definition = Definition {
    prepare: Some(instructions::list_files),
    ..Definition::new(Audit::of_logs("waste"), "Money and time that went on things you can change")
};
