//! The part of the API equivalent that a subscription probably did not cover.

use anyhow::Result;

use crate::base::queries;
use crate::store::Store;

/// What the window's calls cost while a plan's limit was logged as used up, if there were any.
pub(super) fn usd(store: &Store, source: Option<&str>) -> Result<Option<f64>> {
    // Most stores hold no such level, and this query is much quicker to plan than the sum.
    if store.column::<bool>(queries::text("cost/has_full_limit.sql"), &[])?.is_empty() {
        return Ok(None);
    }
    Ok(store.column(queries::text("cost/past_limit.sql"), &[source.into()])?.pop())
}
