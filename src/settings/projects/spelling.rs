//! Gives all spellings of one folder one key, which has `/` between its parts.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::files;
use crate::base::text::pattern;

/// A drive as WSL, Cygwin and Git Bash show it.
static MOUNTED_DRIVE: LazyLock<Regex> = pattern!(r"^(?:/mnt|/cygdrive)?/([A-Za-z])(/.*)?$");

/// The spellings that a set of paths has.
#[derive(Default)]
pub(super) struct Spellings {
    /// The drives that some path names as Windows does. Only for these is `/c/x` taken for `C:\x`.
    drives: HashSet<char>,
    /// How to write each folder on Windows, by its key.
    written: HashMap<String, String>,
}

impl Spellings {
    /// Where a folder has several spellings, a root's is kept, since that is how this machine reaches it.
    pub(super) fn of<'a>(roots: impl Iterator<Item = &'a str>, paths: impl Iterator<Item = &'a str>) -> Self {
        let mut paths: Vec<_> = paths.map(|path| (on_windows(path), path)).collect();
        let drives = paths.iter().filter_map(|(native, _)| native.as_ref()?.to_lowercase().chars().next()).collect();
        let mut spellings = Self { drives, written: HashMap::new() };
        if spellings.drives.is_empty() {
            return spellings;
        }
        paths.sort_by_key(|(native, _)| (native.is_none(), native.clone()));
        for (native, path) in roots.map(|root| (None, root)).chain(paths) {
            let whole = native.clone().unwrap_or_else(|| normal(path));
            for folder in ancestors(&whole) {
                let written = if native.is_some() { with_backslashes(folder) } else { folder.to_owned() };
                spellings.written.entry(spellings.key(&written)).or_insert(written);
            }
        }
        spellings
    }

    pub(super) fn key(&self, path: &str) -> String {
        let mounted = || {
            let found = MOUNTED_DRIVE.captures(path)?;
            let drive = found[1].to_lowercase().chars().next().filter(|drive| self.drives.contains(drive))?;
            on_windows(&format!("{drive}:{}", found.get(2).map_or("", |rest| rest.as_str())))
        };
        match on_windows(path).or_else(|| if self.drives.is_empty() { None } else { mounted() }) {
            Some(native) => native.to_lowercase(),
            None => normal(path),
        }
    }

    pub(super) fn written<'a>(&'a self, key: &'a str) -> &'a str {
        self.written.get(key).map_or(key, String::as_str)
    }
}

/// Whether two paths are spellings of one folder, without looking at the disk.
pub(crate) fn is_same_folder(a: &str, b: &str) -> bool {
    let spellings = Spellings::of([].into_iter(), [a, b].into_iter());
    spellings.key(a) == spellings.key(b)
}

/// A key, then each folder that holds it, but for the root of the file system.
pub(super) fn ancestors(key: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(key), |key| key.rsplit_once('/').map(|(parent, _)| parent)).filter(|key| !key.is_empty())
}

fn normal(path: &str) -> String {
    files::path_text(&files::normalize(Path::new(&*from_wsl_share(path))))
}

/// Windows reaches the files of WSL as `\\wsl$\Ubuntu\home\ann`.
fn from_wsl_share(path: &str) -> Cow<'_, str> {
    let share = [r"\\wsl$\", r"\\wsl.localhost\"].iter().find_map(|prefix| path.strip_prefix(prefix));
    share
        .and_then(|rest| rest.split_once('\\'))
        .map_or(path.into(), |(_, inner)| format!("/{}", inner.replace('\\', "/")).into())
}

/// `C:/Users/ann` for a path that names a drive, and `//server/share` for one that names a server.
pub(super) fn on_windows(path: &str) -> Option<String> {
    let bare = [r"\\?\", "//?/", "file:///"].iter().find_map(|prefix| path.strip_prefix(prefix)).unwrap_or(path);
    if let [drive, b':'] | [drive, b':', b'/' | b'\\', ..] = bare.as_bytes()
        && drive.is_ascii_alphabetic()
    {
        let rest = normal(&format!("/{}", bare[2..].replace('\\', "/")));
        return Some(format!("{}:{}", drive.to_ascii_uppercase() as char, rest.trim_end_matches('/')));
    }
    let on_server = path.strip_prefix(r"\\?\UNC\").or_else(|| path.strip_prefix(r"\\"))?;
    (from_wsl_share(path) == path).then(|| format!("/{}", normal(&format!("/{}", on_server.replace('\\', "/")))))
}

fn with_backslashes(folder: &str) -> String {
    folder.replace('/', "\\") + if folder.ends_with(':') { "\\" } else { "" }
}
