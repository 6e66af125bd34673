//! Takes in the logs of a home folder, audits them, and ends in a Polars frame of its agents.
//!
//!     retrolog demo
//!     cargo run --example agents_frame -- retrolog-demo/home

use retrolog::polars::prelude::{DataType, IntoLazy, col};
use retrolog::{Options, Store};

const AGENTS: &str = "
    select agent, count(*) as runs, count(*) filter (outcome = 'failed') as failed
    from window_dispatches
    group by agent
    order by runs desc, agent";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let home = std::env::args_os().nth(1).ok_or("give the home folder whose logs to read")?;
    let mut store = Store::open(Options::new().home(home).db(":memory:"))?;
    for problem in store.ingest()? {
        eprintln!("{problem}");
    }
    for finding in store.audit(&["dispatch"])?.findings {
        println!("{}: {}", finding.severity, finding.message);
    }
    let failure_rate = (col("failed").cast(DataType::Float64) / col("runs")).alias("failure_rate");
    let agents = store.sql(AGENTS)?.lazy().with_column(failure_rate).collect()?;
    println!("{agents}");
    Ok(())
}
