//! The work that a hook starts: an ingest and, once a day, a share. Nobody watches, so failures are put on record.

use std::panic::{self, AssertUnwindSafe};

use anyhow::{Context, Result, anyhow, bail, ensure};
use chrono::TimeDelta;

use super::Queue;
use crate::analysis::hook_record::HookRecord;
use crate::app::ingest;
use crate::app::share::{self, Target};
use crate::settings::config::ShareConfig;
use crate::settings::{Defaults, GlobalFlags, Places, Settings};
use crate::store::Access;

const BETWEEN_SHARES: TimeDelta = TimeDelta::days(1);

pub(crate) fn work(flags: &GlobalFlags) -> Result<()> {
    let places = Places::resolve(flags.home.as_deref())?;
    let absolute = |path: &Option<_>| path.as_ref().map(std::path::absolute::<&std::path::PathBuf>).transpose();
    let flags = GlobalFlags {
        home: flags.home.as_ref().map(|_| places.home.clone()),
        db: absolute(&flags.db)?,
        config: absolute(&flags.config)?,
        now: flags.now.clone(),
        ..GlobalFlags::default()
    };
    // The session's folder may be a worktree that is about to be removed.
    std::env::set_current_dir(&places.home)?;
    Ok(Queue::inherited()?.serve(|| {
        let mut record = HookRecord::read(&places).unwrap_or_default();
        record.ran_at = Some(chrono::Utc::now());
        let run = panic::catch_unwind(AssertUnwindSafe(|| ingest_and_share(&flags, &mut record)));
        record.ingest_failure = failure(run.unwrap_or_else(|_| Err(anyhow!("retrolog crashed"))));
        record.write(&places).ok();
    })?)
}

fn failure(result: Result<()>) -> Option<String> {
    result.err().map(|error| format!("{error:#}"))
}

/// No project's config has a say, since the person may not even have looked at that project's files.
fn ingest_and_share(flags: &GlobalFlags, record: &mut HookRecord) -> Result<()> {
    let settings = Settings::resolve_for_user(flags, Defaults::Everything)?;
    let now = settings.clock.now;
    record.ran_at = Some(now);
    let problems = ingest::ingested(settings.clone(), Access::ReadOnly, &[])?.0.problems;
    match &settings.config.share {
        None => record.share_failure = None,
        Some(_) if record.shared_at.is_some_and(|at| (now - at).abs() < BETWEEN_SHARES) => {}
        Some(config) => {
            let shared = share(config, flags, &settings, || record.shared_at = Some(now));
            record.share_failure = failure(shared);
        }
    }
    ensure!(problems.is_empty(), "{}", problems[..problems.len().min(3)].join("; "));
    Ok(())
}

/// Shares each project that the config names, and no other. One that fails does not keep the others back.
fn share(config: &ShareConfig, flags: &GlobalFlags, settings: &Settings, mut note_shared: impl FnMut()) -> Result<()> {
    let origin = || format!("[share] in {}", settings.users_config_path().display());
    let ShareConfig { folder: Some(folder), name: Some(name), projects } = config else {
        bail!("{} needs a folder, a name and projects", origin());
    };
    ensure!(!projects.is_empty(), "{} names no projects", origin());
    let person = share::check_name(name).with_context(|| format!("the name of {}", origin()))?;
    let folder = settings.places.expand(folder);
    // A drive that is not mounted must not get a new folder in its place.
    ensure!(folder.is_dir(), "the team's folder {} is not there", folder.display());
    let target = Target { folder: &folder, machine: None, is_dry_run: false, adds_earlier_projects: false };
    let one = |project: &String| {
        let flags = GlobalFlags { project: Some(project.clone()), no_ingest: true, ..flags.clone() };
        let archive = ingest::open(Settings::resolve_for_user(&flags, Defaults::Everything)?, Access::Unsealed)?;
        share::run(&archive, &target, &person, false).map(|_| note_shared())
    };
    Vec::from_iter(projects.iter().map(one)).into_iter().collect()
}
