//! Turns flags, environment and config into one [`Settings`] value before any work starts.

pub(crate) mod audits;
pub(crate) mod config;
mod places;
pub(crate) mod projects;
pub(crate) mod team;
pub(crate) mod window;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use chrono::{SubsecRound, Utc};
use chrono_tz::Tz;

use self::config::{Config, ConfigFiles};
pub(crate) use self::places::Places;
use self::projects::{Claim, Project, Resolver, ShortNames};
use self::team::Team;
use self::window::{Clock, Window, WindowFlags};
use crate::base::{files, text};

/// The flags that every command accepts.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct GlobalFlags {
    /// A folder or a project's name; it covers its subfolders and worktrees
    #[arg(long, global = true, value_name = "PATH|NAME")]
    pub(crate) project: Option<String>,
    /// Every project, with audits of files for each one that is still on disk
    #[arg(long, global = true, conflicts_with = "project")]
    pub(crate) all_projects: bool,
    /// Use DIR as the home, and ignore environment variables that move files
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) home: Option<PathBuf>,
    /// The store; :memory: keeps nothing [default: in your data folder]
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) db: Option<PathBuf>,
    /// Start of the window: a date, an RFC 3339 time, or an age such as 7d
    #[arg(long, global = true, value_name = "WHEN")]
    pub(crate) since: Option<String>,
    /// End of the window, in the same forms; a date includes that day
    #[arg(long, global = true, value_name = "WHEN")]
    pub(crate) until: Option<String>,
    /// An ISO week such as 2026-W51, or last, or this
    #[arg(long, global = true, value_name = "WEEK", conflicts_with_all = ["since", "until"])]
    pub(crate) week: Option<String>,
    /// The zone for days and weeks, such as Europe/Berlin [default: the system's]
    #[arg(long, global = true, value_name = "ZONE")]
    pub(crate) tz: Option<String>,
    /// Fix the clock, for repeatable output
    #[arg(long, global = true, value_name = "TIME")]
    pub(crate) now: Option<String>,
    /// Use the store as it is, without taking in new lines first
    #[arg(long, global = true)]
    pub(crate) no_ingest: bool,
    /// Read this config instead of the project's .retrolog.toml and your own
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// Read the folder that a team shares into, instead of your own logs
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) team: Option<PathBuf>,
    /// Set by a command that must not show the names of the team's people.
    #[arg(skip)]
    pub(crate) hides_people: bool,
    /// Set by a command that takes `--source`.
    #[arg(skip)]
    pub(crate) source: Option<OnlySource>,
}

/// The one source whose logs a command sees.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OnlySource {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
}

/// What a command covers when no flag says otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Defaults {
    /// The enclosing repository and this many days.
    Recent { days: i64 },
    /// Every project and all time.
    Everything,
}

/// Which projects' rows a command sees.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scope {
    All,
    Project(String),
}

impl Scope {
    pub(crate) fn project(&self) -> Option<&str> {
        match self {
            Self::All => None,
            Self::Project(name) => Some(name),
        }
    }
}

/// Where the store lives.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Location {
    Memory,
    File(PathBuf),
}

/// Everything that a command needs to know about its surroundings.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) places: Places,
    /// With a team, the copy of its folder.
    pub(crate) store: Location,
    pub(crate) team: Option<Team>,
    pub(crate) clock: Clock,
    pub(crate) window: Window,
    pub(crate) scope: Scope,
    pub(crate) source: Option<OnlySource>,
    /// The project that was named, else the one we stand in. Its files are inspected.
    pub(crate) project: Project,
    /// Inspect the files of every known project as well.
    pub(crate) all_projects: bool,
    /// A `--project` value that is no folder and no yakOS name. Only the store can resolve it.
    pub(crate) unresolved_project: Option<String>,
    pub(crate) ingest: bool,
    pub(crate) config: Config,
    /// The folders that the project's own config may call its former ones.
    pub(crate) claims: Vec<Claim>,
    /// What to call the projects in scope. Only the store knows them all.
    pub(crate) names: ShortNames,
    /// Things to tell the user that do not stop the command.
    pub(crate) warnings: Vec<String>,
    config_files: ConfigFiles,
}

impl Settings {
    pub(crate) fn resolve(flags: &GlobalFlags, defaults: Defaults) -> Result<Self> {
        Self::from_files(flags, defaults, |files| files)
    }

    /// Like [`Self::resolve`], for a command in which no project's config may have a say.
    pub(crate) fn resolve_for_user(flags: &GlobalFlags, defaults: Defaults) -> Result<Self> {
        Self::from_files(flags, defaults, ConfigFiles::users_only)
    }

    fn from_files(flags: &GlobalFlags, defaults: Defaults, choose: fn(ConfigFiles) -> ConfigFiles) -> Result<Self> {
        let places = Places::resolve(flags.home.as_deref())?;
        let here = env::current_dir().context("cannot tell which folder this is")?;
        let named = flags.project.as_deref().and_then(|project| named_folder(project, &here, &places));
        let checkout = projects::checkout_of(&here);
        let root = named.clone().unwrap_or_else(|| checkout.unwrap_or(&here).to_owned());

        let config_files = choose(ConfigFiles::read(flags.config.as_deref(), &places.config_folder())?);
        // In a run on all projects, the one that we stand in has no more say than the others.
        let (config, mut warnings) =
            config_files.merged(Some(root.as_path()).filter(|_| !flags.all_projects), &places)?;
        let store = match flags.db.clone().or_else(|| Some(places.expand(config.db.as_deref()?))) {
            Some(path) if path == Path::new(":memory:") => Location::Memory,
            Some(path) => Location::File(here.join(path)),
            None => Location::File(places.data_folder().join("retrolog.duckdb")),
        };
        let open_team = |folder| Team::open(folder, flags.hides_people, &config.aliases, &store, &places.home);
        let team = flags.team.as_deref().map(open_team).transpose()?;
        let name = Resolver::new(&places, &config.aliases).project_of_folder(&root);
        let name = team.as_ref().map(|team| team.project_of_folder(&name, &places)).unwrap_or(name);
        let narrows_by_default = defaults != Defaults::Everything && !flags.all_projects && checkout.is_some();
        let scope = if named.is_some() || narrows_by_default { Scope::Project(name.clone()) } else { Scope::All };

        let clock = resolve_clock(flags, &config, &mut warnings)?;
        let default_days = match defaults {
            Defaults::Recent { days } => Some(days),
            Defaults::Everything => None,
        };
        let window_flags =
            WindowFlags { since: flags.since.clone(), until: flags.until.clone(), week: flags.week.clone() };
        // A store is made by renaming, so an empty one is never our own work.
        if let Location::File(path) = &store
            && path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
        {
            warnings.push(format!(
                "{} is empty, so a new store is started; if it held one, restore a backup",
                path.display()
            ));
        }
        let mut settings = Self {
            store: team.as_ref().map_or(store, Team::copy),
            team,
            clock,
            window: Window::resolve(&window_flags, default_days, clock)?,
            scope,
            source: flags.source,
            project: Project { name, root },
            all_projects: flags.all_projects,
            unresolved_project: flags.project.clone().filter(|_| named.is_none()),
            ingest: !flags.no_ingest,
            config,
            claims: Vec::new(),
            names: ShortNames::default(),
            warnings,
            config_files,
            places,
        };
        settings.weigh_own_aliases();
        Ok(settings)
    }

    /// Keeps those aliases of the project's file that it may have, and warns of the others.
    fn weigh_own_aliases(&mut self) {
        self.claims.clear();
        // They name folders, which a team's rows do not have.
        for (old, new) in self.config.own.aliases.iter().filter(|_| self.team.is_none()) {
            match Claim::of(old, new, &self.project, &self.places) {
                Ok(claim) => self.claims.push(claim),
                Err(why) => self.warnings.push(format!(
                    "{}: the alias for {old} is no longer honoured, since {why}; if you want it, move it to {}",
                    config::project_file(&self.project.root).display(),
                    self.config_files.users_path().display()
                )),
            }
        }
    }

    /// These settings of a team's reader, for the store of another view of the folder or, with `None`, for their own.
    pub(crate) fn reading(&self, team: Option<Team>) -> Self {
        let own_store = self.team.as_ref().map_or(&self.store, |team| &team.own_store);
        Self { store: team.as_ref().map_or_else(|| own_store.clone(), Team::copy), team, ..self.clone() }
    }

    /// The config that the user answers for, without any project's.
    pub(crate) fn users_config(&self) -> Result<Config> {
        Ok(self.config_files.merged(None, &self.places)?.0)
    }

    pub(crate) fn users_config_path(&self) -> &Path {
        self.config_files.users_path()
    }

    /// The config as it stands for one project, which under `--all-projects` is not always ours.
    pub(crate) fn config_for(&self, project: &Project) -> Result<Config> {
        Ok(self.config_files.merged(Some(&project.root), &self.places)?.0)
    }

    /// The config files in force, for an error that belongs to them as a whole.
    pub(crate) fn config_origin(&self) -> String {
        self.config_files.describe(&self.project.root)
    }

    /// Narrows to a project that only the store knew.
    pub(crate) fn choose_project(&mut self, name: String) -> Result<()> {
        // A relative logged path is never resolved against our own folder.
        let root = match &self.team {
            Some(_) if name == self.project.name => self.project.root.clone(),
            Some(team) => team.folder.join("(no checkout)"),
            None => Path::new("/").join(&name),
        };
        self.project = Project { root, name: name.clone() };
        let (config, warnings) = self.config_files.merged(Some(&self.project.root), &self.places)?;
        self.config = config;
        self.warnings.extend(warnings);
        self.weigh_own_aliases();
        self.scope = Scope::Project(name);
        self.unresolved_project = None;
        Ok(())
    }

    /// Whether neither the scope, the source nor the window leaves anything out.
    pub(crate) fn covers_everything(&self) -> bool {
        self.scope == Scope::All && self.source.is_none() && self.window.since.or(self.window.until).is_none()
    }

    /// Whether the scope covers a project or a file.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.scope.project().is_none_or(|scope| path.starts_with(scope) || path.starts_with(&self.project.root))
    }

    /// The scope and window in words, as every result states them.
    pub(crate) fn describe(&self) -> String {
        let scope = self.scope.project().map_or("all projects".into(), |name| self.places.abbreviate(name));
        let of_team = if self.team.is_some() { " of the team" } else { "" };
        format!("{}, {}", self.with_source(&(text::printable(&scope) + of_team)), self.window)
    }

    /// The words for a scope, followed by the source if there is only one.
    pub(crate) fn with_source(&self, scope: &str) -> String {
        self.source.map_or_else(|| scope.to_owned(), |source| format!("{scope}, {} only", source.title))
    }
}

/// A bare word is a yakOS name before it is a folder. An absolute path need not exist any more.
fn named_folder(project: &str, here: &Path, places: &Places) -> Option<PathBuf> {
    let path = places.yakos_projects().remove(project).unwrap_or_else(|| places.expand(project));
    match here.join(&path).canonicalize() {
        Ok(folder) if folder.is_dir() => Some(folder),
        _ => path.is_absolute().then(|| files::normalize(&path)),
    }
}

fn resolve_clock(flags: &GlobalFlags, config: &Config, warnings: &mut Vec<String>) -> Result<Clock> {
    let tz = match flags.tz.as_deref().or(config.tz.as_deref()) {
        Some(name) => {
            chrono_tz::TZ_VARIANTS.into_iter().find(|tz| tz.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
                let hint = text::did_you_mean(name, chrono_tz::TZ_VARIANTS.iter().map(|tz| tz.name()));
                anyhow!("{name} is not a time zone{hint}; give an IANA name such as UTC or Europe/Berlin")
            })?
        }
        None => system_zone(warnings),
    };
    let now = match &flags.now {
        Some(time) => window::parse_moment(time, tz)
            .ok_or_else(|| anyhow!("--now {time}: expected a date or an RFC 3339 time such as 2026-12-21T09:00:00Z"))?,
        None => Utc::now().trunc_subsecs(6),
    };
    Ok(Clock { tz, now })
}

fn system_zone(warnings: &mut Vec<String>) -> Tz {
    let variable = env::var("TZ").ok().filter(|name| !name.is_empty() && !name.ends_with("/etc/localtime"));
    let named = variable.as_deref().and_then(zone_in_variable);
    if let (Some(name), None) = (variable, named) {
        warnings.push(format!("TZ={name} is not an IANA time zone, so the system's is used; choose one with --tz"));
    }
    let zone = named.or_else(|| iana_time_zone::get_timezone().ok()?.parse().ok());
    zone.filter(|zone| *zone != Tz::Etc__UTC).unwrap_or(Tz::UTC)
}

/// `TZ` holds a zone's name or the path of its file, perhaps after a colon.
fn zone_in_variable(value: &str) -> Option<Tz> {
    if value == "UTC0" { Some(Tz::UTC) } else { value.trim_start_matches(':').rsplit("zoneinfo/").next()?.parse().ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variable_may_name_a_zone_or_its_file() {
        for value in ["Asia/Tokyo", ":Asia/Tokyo", ":/usr/share/zoneinfo/Asia/Tokyo"] {
            assert_eq!(zone_in_variable(value), Some(Tz::Asia__Tokyo));
        }
        assert_eq!(zone_in_variable("JST-9"), None);
    }
}
