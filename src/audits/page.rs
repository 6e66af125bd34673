//! The values behind an audit's page, which is what `audit --format markdown` prints.

use anyhow::Result;

use super::{ALL, brain, install, receipts, tools};
use crate::rules::{Audit, AuditResult};
use crate::store::Archive;

/// An audit that implements a published procedure has that procedure's report for its page.
pub(crate) enum Page {
    /// A section per rule.
    Rules(Audit),
    Receipts(Vec<receipts::ProjectReceipts>),
    Install(Vec<install::page::Installation>),
    Memory,
    Brain(Vec<brain::page::Inventory>),
    Tools(Vec<tools::page::HealthRow>),
}

/// The pages of a run, in their order.
pub(crate) fn pages(archive: &Archive, result: &AuditResult) -> Result<Vec<Page>> {
    let applies = |audit| result.why_not_applicable(audit).is_none();
    let mut shown: Vec<_> = ALL.iter().filter(|known| result.audits.contains(&known.audit)).collect();
    let included: Vec<Audit> =
        shown.iter().filter(|known| applies(known.audit)).filter_map(|known| known.includes).collect();
    shown.retain(|known| !included.contains(&known.audit));
    // A page that holds several audits ends on their joint verdict, which scripts look for on the last line.
    shown.sort_by_key(|known| known.includes.is_some() && applies(known.audit));
    let page = |known: &super::Definition| match known.page.filter(|_| applies(known.audit)) {
        Some(gather) => gather(archive, result),
        None => Ok(Page::Rules(known.audit)),
    };
    shown.into_iter().map(page).collect()
}
