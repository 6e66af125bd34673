//! Decides which project a folder belongs to.

mod aliases;
mod checkout;
mod claims;
mod names;
mod remote;
mod resolver;
mod spelling;
mod worktrees;

use std::path::PathBuf;

pub(crate) use self::checkout::{GitFolder, checkout_of};
pub(crate) use self::claims::Claim;
pub(crate) use self::names::{ShortNames, last_part};
pub(crate) use self::remote::{repository_name, without_home};
pub(crate) use self::resolver::{LoggedPath, Resolver};
pub(crate) use self::spelling::is_same_folder;

/// A project whose files can be inspected.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Project {
    /// The value of the `project` column.
    pub(crate) name: String,
    /// The folder to inspect. It differs from `name` in a worktree or a part of a larger repository.
    pub(crate) root: PathBuf,
}
