//! Probes tools, several at a time. A probe shakes hands and lists tools; it never calls one.

mod endpoint;
mod events;
mod guard;
mod mcp;
mod process;
mod sse;
mod stdio;
mod streamable;
mod trace;
mod verdict;
mod web;

use anyhow::{Context, Result};
use rayon::prelude::*;

use self::trace::Trace;
use super::entry::{Entry, Launch, Transport};
use super::expand::{Surroundings, Target};
use super::health::{Obstacle, Outcome};
use super::options::Limits;
use super::redact::Redactor;

const MAX_AT_ONCE: usize = 16;
/// The most that is read of a command's output, or of one response.
const MAX_BYTES: u64 = 16 << 20;

/// One probe, ready to run.
pub(super) struct Job {
    target: Target,
    limits: Limits,
    redactor: Redactor,
    has_header_helper: bool,
}

impl Job {
    pub(super) fn new(
        entry: &Entry,
        launch: &Launch,
        surroundings: &Surroundings,
        limits: Limits,
    ) -> Result<Self, Obstacle> {
        let mut redactor = launch.redactor();
        let target = surroundings
            .expand(entry, launch, &mut redactor)
            .map_err(|obstacle| Obstacle { detail: redactor.clean(&obstacle.detail), ..obstacle })?;
        if let Target::Site(site) = &target {
            guard::check(site)?;
        }
        let has_header_helper = matches!(launch, Launch::Address(address) if address.has_header_helper);
        Ok(Self { target, limits, redactor, has_header_helper })
    }

    fn run(&self) -> Outcome {
        let mut trace = Trace::default();
        if self.has_header_helper {
            trace.remark("its header helper was not run");
        }
        let result = match &self.target {
            Target::Program(program) => stdio::probe(program, self.limits, &mut trace),
            Target::Site(site) => match site.transport {
                Transport::Endpoint => endpoint::probe(site, self.limits.answer, &mut trace),
                Transport::Sse => sse::probe(site, self.limits.answer, &mut trace),
                _ => streamable::probe(site, self.limits.answer, &mut trace),
            },
        };
        verdict::judge(&self.target, trace, result, &self.redactor)
    }
}

/// The outcomes, in the order of the jobs.
pub(super) fn run_all(jobs: &[Result<Job, Obstacle>]) -> Result<Vec<Outcome>> {
    if jobs.iter().flatten().any(|job| matches!(job.target, Target::Program(_))) {
        process::end_groups_on_interrupt()?;
    }
    // Probes mostly wait, so the shared pool of one thread per core would be too small.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.len().clamp(1, MAX_AT_ONCE)).build();
    let run = |job: &Result<Job, Obstacle>| job.as_ref().map_or_else(|obstacle| obstacle.clone().into(), Job::run);
    Ok(pool.context("cannot start the probes")?.install(|| jobs.par_iter().with_max_len(1).map(run).collect()))
}
