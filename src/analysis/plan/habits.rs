//! What a compaction takes with one client: measured on the user's own, or else on the public teams'.

use anyhow::Result;
use polars::prelude::{ChunkAgg, ChunkQuantile, DataFrame, DataType, IntoLazy, QuantileMethod, col, lit};

use crate::base::queries;
use crate::ingest::controls::Controls;
use crate::profile::replay::Compaction;
use crate::store::Store;

/// Fewer compactions than this say too little.
const LEAST_COMPACTIONS: usize = 10;

/// The quartiles of what agents read again in 80 compactions of the public teams.
const PUBLIC_REREAD_TOKENS: [i64; 3] = [4000, 10_000, 22_000];
pub(in crate::analysis) const USUAL_REREAD_TOKENS: i64 = PUBLIC_REREAD_TOKENS[1];

/// Which figure of a range is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum End {
    /// The agent reads much again, so little is saved.
    Low,
    Middle,
    High,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Habits {
    /// How many compactions the store has of this client.
    pub(super) compactions: usize,
    pub(super) summary_tokens: i64,
    /// Its quartiles, rising.
    pub(super) reread_tokens: [i64; 3],
    pub(super) seconds: f64,
    usual_growth: i64,
    /// The size at which the client compacts when nothing is set.
    pub(super) unset_tokens: i64,
}

impl Habits {
    /// The rows that [`Self::of`] takes.
    pub(super) fn measure_all(store: &Store) -> Result<DataFrame> {
        store.frame(queries::text("plan/habits.sql"), &[])
    }

    pub(super) fn of(all: &DataFrame, source: &str, controls: &Controls) -> Result<Self> {
        let own = all.clone().lazy().filter(col("source").eq(lit(source))).collect()?;
        let numbers = |name| anyhow::Ok(own.column(name)?.cast(&DataType::Float64)?.f64()?.clone());
        let (summaries, rereads) = (numbers("summary_tokens")?, numbers("reread_tokens")?);
        let compactions = summaries.len() - summaries.null_count();
        let is_measured = compactions >= LEAST_COMPACTIONS;
        let measured = |value: Option<f64>| value.filter(|_| is_measured);
        let mut reread_tokens = PUBLIC_REREAD_TOKENS;
        for (tokens, share) in reread_tokens.iter_mut().zip([0.25, 0.5, 0.75]) {
            *tokens = measured(rereads.quantile(share, QuantileMethod::Linear)?).map_or(*tokens, |it| it as i64);
        }
        // Unless the largest context was compacted, all that is known is that the client would have gone further.
        let largest = numbers("largest_tokens")?.max().unwrap_or(0.0);
        let was_compacted = numbers("before_tokens")?.max().is_some_and(|before| before >= 0.9 * largest);
        let unset_tokens = if was_compacted { largest } else { 1.25 * largest } as i64;
        Ok(Self {
            compactions,
            summary_tokens: measured(summaries.median()).map_or(controls.summary_tokens, |tokens| tokens as i64),
            reread_tokens,
            seconds: measured(numbers("compaction_s")?.max()).unwrap_or(controls.compaction_s),
            usual_growth: numbers("usual_growth")?.max().unwrap_or(0.0) as i64,
            unset_tokens: unset_tokens.max(controls.compacts_anyway_at),
        })
    }

    pub(super) fn is_measured(&self) -> bool {
        self.compactions >= LEAST_COMPACTIONS
    }

    pub(super) fn compaction(&self, at_tokens: i64, lifts_a_setting: bool, end: End) -> Compaction {
        let [least, usual, most] = self.reread_tokens;
        let reread_tokens = match end {
            End::Low => most,
            End::Middle => usual,
            End::High => least,
        };
        let Self { summary_tokens, usual_growth, seconds, .. } = *self;
        Compaction { at_tokens, lifts_a_setting, summary_tokens, reread_tokens, usual_growth, seconds }
    }
}
