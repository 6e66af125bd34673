//! Fits DuckDB to the job at hand.

use anyhow::Result;

use super::Store;

/// On a small store, each of the others takes longer to try than it saves.
const ESSENTIAL_OPTIMIZERS: &str = "expression_rewriter filter_pushdown empty_result_pullup cte_filter_pusher in_clause \
join_order deliminator unused_columns common_aggregate limit_pushdown top_n build_side_probe_side materialized_cte cte_inlining";

impl Store {
    /// Runs `work` without DuckDB's own threads. While one of those has a query's only task, the
    /// calling thread spins, and takes a core from whatever else we are doing.
    pub(crate) fn on_one_thread<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.script("set threads = 1")?;
        let result = work();
        let restored = self.script("reset threads");
        result.and_then(|value| restored.map(|()| value))
    }

    /// Prepares for many queries on few rows, where planning them is most of the work. It lasts until the store is closed.
    ///
    /// DuckDB then starts no thread of its own. During `copy_rows` it is told of one, since with more it writes each row
    /// of a small table twice. After that it is told of three, since with fewer it clears 2 MB for each grouping.
    ///
    /// `copy_rows` joins in the order that its SQL is written in. DuckDB 2.0.0 would otherwise expect millions of rows
    /// from a recursive query, and sort a few thousand in 256 parts.
    pub(crate) fn plan_lightly(&self, copy_rows: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut others: Vec<String> = self.column("select name from duckdb_optimizers()", &[])?;
        others.retain(|name| ESSENTIAL_OPTIMIZERS.split(' ').all(|essential| essential != name));
        let others = others.join(",");
        self.script(&format!("set threads = 1; set disabled_optimizers = '{others},join_order'"))?;
        copy_rows()?;
        self.script(&format!("set threads = 3; set external_threads = 3; set disabled_optimizers = '{others}'"))
    }
}
