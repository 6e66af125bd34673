//! Takes out of the names that are shared what tells of a machine or an account.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::base::text::pattern;
use crate::base::{files, secrets};
use crate::ingest;
use crate::settings::projects::{last_part, without_home};
use crate::store::Store;

/// A shorter host name is too likely to be an ordinary word.
const MIN_HOST_CHARS: usize = 3;

/// A pattern that matches nothing.
const NOTHING: &str = r"\z.";

/// The account in an ARN, in the path of a model at Google, Azure or Fireworks, and in a model that OpenAI fine-tuned.
static ACCOUNT: LazyLock<Regex> = pattern!(
    r"(?i)(\barn:[a-z-]+:[a-z0-9-]*:[a-z0-9-]*:|(?:^|/)(?:projects|accounts|subscriptions|resourceGroups)/|\bft:[^:]+:)[^:/]+"
);

/// A model that is named by the address of its server.
static SERVER: LazyLock<Regex> = pattern!(r"[a-z]+://[^/]*/?");

/// A path that does not stay inside the folder that it starts from.
static OUTSIDE: LazyLock<Regex> = pattern!(r"^(?:[/\\~$%]|[A-Za-z][A-Za-z0-9+.-]*:)|(?:^|[/\\])\.\.(?:[/\\]|$)");

/// Knows this machine's home, and what anyone's looks like.
pub(super) struct Homes {
    own: PathBuf,
    /// Its group is the character before the home.
    pattern: Regex,
}

impl Homes {
    pub(super) fn of(own: &Path) -> Result<Self> {
        let home = files::path_text(own);
        // Claude Code names a project's folder after its path.
        let slug = home.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let own_forms = [&home, &slug].map(|text| if text.len() > 1 { regex::escape(text) } else { NOTHING.into() });
        let anyones = r#"(?:[A-Za-z]:|/mnt/[a-z]|/var)?[/\\](?:Users|home)[/\\][^/\\ '"`:,)]+|/root"#;
        let anyones_slug = r"(?:[A-Z]-|-mnt-[a-z])?-(?:Users|home)-[A-Za-z0-9]+";
        let pattern = Regex::new(&format!(r"(^|[^\w.])(?:{}|{anyones}|{anyones_slug})\b", own_forms.join("|")))?;
        Ok(Self { own: own.to_owned(), pattern })
    }

    /// Whether a folder is a home, or has homes in it.
    pub(super) fn holds_one(&self, folder: &str) -> bool {
        let folder = folder.trim_end_matches(['/', '\\']);
        let is_one = |folder: &str| self.pattern.find(folder).is_some_and(|home| home.len() >= folder.len());
        self.own.starts_with(folder) || is_one(folder) || is_one(&format!("{folder}/anyone"))
    }

    pub(super) fn project_name(&self, folder: &str, repository: Option<&str>) -> String {
        self.in_project_name(repository.unwrap_or(if self.holds_one(folder) { "(home)" } else { last_part(folder) }))
    }

    /// The host's name stays, since everyone must call a project the same.
    pub(super) fn in_project_name(&self, name: &str) -> String {
        self.hide(&without_home(name, &self.own))
    }

    fn hide(&self, text: &str) -> String {
        self.pattern.replace_all(text, "${1}~").into_owned()
    }
}

/// What is taken out of a part's text.
pub(super) struct Giveaways<'a> {
    homes: &'a Homes,
    /// The groups of these two are the characters around a host's name.
    any_host: Regex,
    /// Without the hosts that are named by a plain word, such as `build`, which a path or a task may have by chance.
    distinct_host: Regex,
}

impl<'a> Giveaways<'a> {
    /// A host that is named like one of the `projects` tells nothing that the project's name does not.
    pub(super) fn of(store: &Store, homes: &'a Homes, projects: &[String]) -> Result<Self> {
        let mut hosts: Vec<String> =
            store.column("select distinct host from raw.sources where host is not null", &[])?;
        hosts.push(ingest::host_name());
        let names = hosts.iter().flat_map(|host| [host.as_str(), host.split('.').next().unwrap_or_default()]);
        let is_projects =
            |name: &str| projects.iter().flat_map(|it| it.split('/')).any(|it| it.eq_ignore_ascii_case(name));
        let names: BTreeSet<&str> =
            names.filter(|name| name.len() >= MIN_HOST_CHARS && *name != "localhost" && !is_projects(name)).collect();
        let pattern = |is_wanted: fn(&str) -> bool| {
            let names = names.iter().rev().filter(|name| is_wanted(name)).map(|name| regex::escape(name));
            let names: Vec<String> = names.chain([NOTHING.into()]).collect();
            Regex::new(&format!(r"(?i)(^|[^a-z0-9])(?:{})($|[^a-z0-9])", names.join("|")))
        };
        let distinct_host = pattern(|name| !name.chars().all(char::is_alphabetic))?;
        Ok(Self { homes, any_host: pattern(|_| true)?, distinct_host })
    }

    pub(super) fn out_of_error(&self, text: &str) -> String {
        self.any_host.replace_all(&self.homes.hide(text), "${1}<host>${2}").into_owned()
    }

    /// A file outside its project is not named.
    pub(super) fn out_of_path(&self, path: &str) -> Option<String> {
        (!OUTSIDE.is_match(path)).then(|| self.out_of_name("relative_path", path))
    }

    /// The value of a column of names as it is shared.
    pub(super) fn out_of_name(&self, column: &str, name: &str) -> String {
        let name = self.homes.hide(name);
        match column {
            // An id looks like a secret, and joins rows.
            _ if column.ends_with("_id") => name,
            "model" => {
                let name = SERVER.replace_all(&name, "");
                // The path of a local model is outside the repository.
                let name = if name.starts_with(['/', '~']) || name.contains('\\') { last_part(&name) } else { &name };
                secrets::mask(&ACCOUNT.replace_all(name, format!("${{1}}{}", secrets::MASK))).into_owned()
            }
            "branch" | "task" | "typed_programs" | "relative_path" => {
                self.distinct_host.replace_all(&secrets::mask(&name), "${1}<host>${2}").into_owned()
            }
            _ => secrets::mask(&name).into_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Location;
    use crate::store::Access;

    #[test]
    fn a_host_is_hidden_unless_its_name_is_a_word_of_the_project() {
        let store = Store::open(&Location::Memory, Access::Sealed, chrono_tz::UTC).unwrap();
        store.script("insert into raw.sources (host) values ('tide-shop'), ('build'), ('anns-mac.local')").unwrap();
        let homes = Homes::of(Path::new("/data/ann")).unwrap();
        let giveaways = Giveaways::of(&store, &homes, &["example.com/tide/tide-shop".into()]).unwrap();
        for (column, name, shared) in [
            ("relative_path", "tide-shop/build/main.rs", "tide-shop/build/main.rs"),
            ("relative_path", "notes/-home-bob-shop/C--Users-cy/the-home-page.md", "notes/~-shop/~/the-home-page.md"),
            ("task", "make build", "make build"),
            ("branch", "wip/anns-mac", "wip/<host>"),
            ("model", "/data/ann/models/small.gguf", "small.gguf"),
            (
                "model",
                "projects/tide-prod/locations/eu/models/gemini-2.5-pro",
                "projects/***/locations/eu/models/gemini-2.5-pro",
            ),
            ("model", "ft:gpt-4.1:tide:support:a1", "ft:gpt-4.1:***:support:a1"),
            ("model", "https://llm.tide.example/v1/small", "v1/small"),
            ("model", "openrouter/z-ai/glm-4.6:exacto", "openrouter/z-ai/glm-4.6:exacto"),
        ] {
            assert_eq!(giveaways.out_of_name(column, name), shared);
        }
        assert_eq!(giveaways.out_of_error("build cannot read /data/ann/x"), "<host> cannot read ~/x");
        assert_eq!(
            ["/", "/data", "/Users", r"C:\Users\bob", "/data/ann/shop"].map(|it| homes.holds_one(it)),
            [true, true, true, true, false]
        );
    }
}
