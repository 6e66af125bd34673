//! Finds the changes that only the logs show: another lifetime, a model of another size, or earlier compactions.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use chrono::DateTime;

use super::{Change, FORECAST_FROM, Origin};
use crate::analysis::plan::history::Span;
use crate::analysis::plan::signs::{LEAST_THREADS, Peak, new_threshold};
use crate::analysis::plan::trades::size_of;
use crate::base::queries;
use crate::profile::Micros;
use crate::profile::lever::{Lever, Lifetime, Role};
use crate::store::Archive;

/// At least this share of the threads after a change have the new value, and at most the rest of those before it.
const CLEAR_SHARE: f64 = 0.7;

/// A row of `plan/logged_settings.sql`.
struct Thread {
    role: Role,
    lifetime: Option<Lifetime>,
    peak: Peak,
}

/// The sources that have calls, and the changes.
pub(super) fn changes(archive: &Archive, searched: Span) -> Result<(Vec<Arc<str>>, Vec<Change>)> {
    Span { since: searched.since.map(|since| since - FORECAST_FROM), ..searched }.choose(&archive.store)?;
    let mut by_source: BTreeMap<Arc<str>, Vec<Thread>> = BTreeMap::new();
    archive.store.each_row(queries::text("plan/logged_settings.sql"), |row| {
        by_source.entry(row.take("source")?).or_default().push(Thread {
            role: if row.take("is_child")? { Role::Subagent } else { Role::Lead },
            lifetime: row.take::<Option<Arc<str>>>("lifetime")?.and_then(|name| Lifetime::named(&name)),
            peak: Peak {
                began_at: row.take("began_at")?,
                model: row.take("model")?,
                tokens: row.take("peak_tokens")?,
                was_compacted: row.take("was_compacted")?,
            },
        });
        Ok(())
    })?;

    let mut changes = Vec::new();
    for (source, threads) in &by_source {
        let of = |role| threads.iter().filter(move |thread| thread.role == role);
        let lifetimes = [Role::Lead, Role::Subagent].map(|role| {
            let (at, _, lifetime) =
                switch(&Vec::from_iter(of(role).filter_map(|it| Some((it.peak.began_at, it.lifetime?)))))?;
            Some((at, Lever::Cache(role, lifetime)))
        });
        let models = Vec::from_iter(
            of(Role::Lead).filter_map(|thread| Some((thread.peak.began_at, thread.peak.model.as_deref()?))),
        );
        let model = switch(&models).filter(|(_, old, new)| size_of(old) != size_of(new));
        let model = model.map(|(at, _, model)| (at, Lever::Model { agent: None, model: model.into() }));
        for (at, lever) in lifetimes
            .into_iter()
            .chain([model, new_threshold(&Vec::from_iter(of(Role::Lead).map(|it| it.peak.clone())))])
            .flatten()
        {
            let since = DateTime::from_timestamp_micros(at).filter(|since| Some(*since) >= searched.since);
            changes.extend(since.map(|since| Change {
                source: source.to_string(),
                project: None,
                lever,
                replaces: None,
                since,
                origin: Origin::Logs,
                forecast_share: None,
                growth_tokens: 0,
            }));
        }
    }
    Ok((by_source.into_keys().collect(), changes))
}

/// The moment that best parts the threads which have the latest value from those before, with the old and the new value.
fn switch<T: Copy + PartialEq>(threads: &[(Micros, T)]) -> Option<(Micros, T, T)> {
    let latest = threads.last()?.1;
    let with_latest = threads.iter().filter(|(_, value)| *value == latest).count();
    let splits = threads.iter().enumerate().scan(0, |earlier, (at, (_, value))| {
        *earlier += usize::from(*value == latest);
        Some((at, *earlier - usize::from(*value == latest)))
    });
    let (at, earlier) = splits.max_by_key(|&(at, earlier)| (at - earlier) + (with_latest - earlier))?;
    let (before, after) = (at, threads.len() - at);
    let is_clear = (with_latest - earlier) as f64 >= CLEAR_SHARE * after as f64
        && (before - earlier) as f64 >= CLEAR_SHARE * before as f64;
    let old = threads[..at].iter().rfind(|(_, value)| *value != latest)?.1;
    (is_clear && before.min(after) >= LEAST_THREADS).then_some((threads[at].0, old, latest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_switch_needs_several_threads_on_each_side_that_mostly_agree() {
        let switch = |values: &str| switch(&Vec::from_iter((0..).zip(values.chars())));
        assert_eq!(switch("aaabaaabbbabbb"), Some((7, 'a', 'b')));
        assert_eq!(["aaaaaabb", "abababab", "bbbbbb", ""].map(switch), [None; 4]);
    }
}
