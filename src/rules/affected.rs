//! Whom a finding or a change concerns in a team, and in which repositories. People are listed by name, never by cost.

use std::collections::BTreeSet;

use crate::base::rows::Record;
use crate::base::text::{counted, listed};
use crate::settings::Settings;

/// A sentence names this many people or repositories, and counts the rest.
const MOST_NAMED: usize = 12;

#[derive(Clone, Debug, Default)]
pub(crate) struct Affected {
    /// How many people it touched.
    people: Option<u64>,
    /// The people whose setup must change.
    pub(crate) persons: Vec<String>,
    /// Empty where the scope is one repository.
    repositories: Vec<String>,
}

impl Affected {
    /// The columns of a rule that mean something only with a team.
    pub(super) const COLUMNS: [&str; 3] = ["people", "persons", "projects"];

    pub(crate) fn of(persons: BTreeSet<&str>, projects: BTreeSet<&str>, settings: &Settings) -> Self {
        let projects = projects.into_iter().filter(|_| settings.scope.project().is_none());
        let repositories: BTreeSet<&str> = projects.map(|project| settings.names.of(project)).collect();
        Self {
            people: None,
            persons: persons.into_iter().map(String::from).collect(),
            repositories: repositories.into_iter().map(String::from).collect(),
        }
    }

    /// Reads a row of a rule. A finding about one project need not list it.
    pub(super) fn in_row(row: &Record, settings: &Settings) -> Self {
        let names = |column| {
            let listed = row.get(column).and_then(|names| names.as_array());
            listed.into_iter().flatten().filter_map(|name| name.as_str())
        };
        let people = row.get("people").and_then(|people| people.as_u64()).filter(|people| *people > 0);
        let project = row.get("project").and_then(|project| project.as_str());
        Self { people, ..Self::of(names("persons").collect(), names("projects").chain(project).collect(), settings) }
    }

    fn place(&self) -> String {
        if self.repositories.is_empty() { String::new() } else { format!(" in {}", some_of(&self.repositories)) }
    }

    /// A finding's message, followed by how many people it touched, and where.
    pub(crate) fn after_message(&self, message: String) -> String {
        let people = match self.people {
            None => return message,
            Some(1) => "1 person".into(),
            Some(people) => format!("{people} people"),
        };
        format!("{}. It touched {people}{}", message.trim_end_matches('.'), self.place())
    }

    /// A fix, followed by whose setup it is for.
    pub(crate) fn after_fix(&self, fix: String) -> String {
        match &self.persons[..] {
            [] => fix,
            [person] => format!("{fix} It must reach the setup of {person}{}.", self.place()),
            persons => format!("{fix} It must reach the setups of {}{}.", some_of(persons), self.place()),
        }
    }
}

fn some_of(names: &[String]) -> String {
    let more = names.get(MOST_NAMED..).filter(|more| !more.is_empty()).map(|more| counted(more.len(), "other"));
    listed(&Vec::from_iter(names.iter().take(MOST_NAMED).cloned().chain(more)), "and")
}
