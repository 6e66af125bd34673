//! Lists the files under a folder, many folders at a time.

use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::base::files;

/// A wanted file with what the file system says of it, or any place that could not be read.
pub(super) type Entry = (PathBuf, io::Result<Metadata>);

/// Finds the wanted files down to this depth, in no order, and follows links.
pub(super) fn files_under(root: &Path, depth: usize, is_wanted: &(dyn Fn(&Path) -> bool + Sync)) -> Vec<Entry> {
    let walk = Walk { root, is_wanted };
    let (mut found, mut folders) = (Vec::new(), vec![root.to_owned()]);
    for _ in 0..depth {
        let listed: Vec<Listed> =
            folders.par_iter().fold(Listed::default, |listed, it| walk.list(it, listed)).collect();
        folders.clear();
        for listed in listed {
            found.extend(listed.files);
            folders.extend(listed.folders);
        }
        if folders.is_empty() {
            break;
        }
    }
    found
}

struct Walk<'a> {
    root: &'a Path,
    is_wanted: &'a (dyn Fn(&Path) -> bool + Sync),
}

/// What some folders hold.
#[derive(Default)]
struct Listed {
    files: Vec<Entry>,
    folders: Vec<PathBuf>,
}

impl Walk<'_> {
    fn list(&self, folder: &Path, mut listed: Listed) -> Listed {
        let take = |entry: io::Result<DirEntry>| entry.map(|entry| self.take(&entry, &mut listed));
        if let Err(error) = fs::read_dir(folder).and_then(|mut entries| entries.try_for_each(take)) {
            listed.files.push((folder.to_owned(), Err(error)));
        }
        listed
    }

    fn take(&self, entry: &DirEntry, listed: &mut Listed) {
        let path = entry.path();
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => listed.folders.push(path),
            Ok(kind) if kind.is_symlink() => match fs::metadata(&path) {
                Ok(target) if target.is_dir() => listed.folders.extend(Some(path).filter(|it| !self.leads_back(it))),
                Ok(_) if !(self.is_wanted)(&path) => {}
                target => listed.files.push((path, target)),
            },
            // Asking through the open folder spares the system from following the whole path again.
            Ok(_) if (self.is_wanted)(&path) => listed.files.push((path, entry.metadata())),
            Ok(_) => {}
            Err(error) => listed.files.push((path, Err(error))),
        }
    }

    /// A link back to a folder above it leads to nothing new.
    fn leads_back(&self, link: &Path) -> bool {
        let mut above = link.ancestors().skip(1).take_while(|folder| folder.starts_with(self.root));
        above.any(|folder| files::is_same(folder, link))
    }
}
