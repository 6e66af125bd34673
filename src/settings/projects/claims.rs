//! What an alias in a project's own config may do: say that the project used to be in another folder.

use std::path::Path;

use super::Project;
use super::aliases::is_glob;
use super::spelling::{Spellings, on_windows};
use crate::base::files;
use crate::settings::Places;

/// A folder that no longer exists, and that a project says was its own.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim(String);

impl Claim {
    /// The error says why the alias is not honoured.
    pub(crate) fn of(old: &str, new: &str, project: &Project, places: &Places) -> Result<Self, &'static str> {
        let folder = files::normalize(&places.expand(old));
        let target = files::normalize(&project.root.join(places.expand(new)));
        let target = target.canonicalize().unwrap_or(target);
        if is_glob(old) || !folder.is_absolute() && on_windows(old).is_none() {
            Err("it does not name one exact folder")
        } else if target != project.root && target != Path::new(&project.name) {
            Err("it leads to another project")
        } else if folder.is_absolute() && !folder.symlink_metadata().is_err_and(|error| files::is_absent(&error)) {
            Err("that folder still exists")
        } else {
            Ok(Self(files::path_text(&folder)))
        }
    }

    /// Whether a project of the logs is the claimed folder, or a subfolder that the claimant still has.
    ///
    /// A subfolder that was a repository of its own is another project.
    pub(crate) fn covers(&self, logged: &str, was_repository: bool, claimant: &Project) -> bool {
        let spellings = Spellings::of([].into_iter(), [self.0.as_str(), logged].into_iter());
        match spellings.key(logged).strip_prefix(&spellings.key(&self.0)) {
            Some("") => true,
            Some(rest) => {
                !was_repository && rest.strip_prefix('/').is_some_and(|inner| claimant.root.join(inner).is_dir())
            }
            None => false,
        }
    }
}
