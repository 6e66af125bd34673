//! Reads small text files within limits, and writes files so that no reader sees half of one.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, test_kill_process};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The most that a Markdown or config file may hold.
pub(crate) const MAX_TEXT_BYTES: u64 = 16 << 20;

/// A draft's name goes on with the id of the process that writes it.
const DRAFT_PREFIX: &str = ".retrolog-draft-";

const SETGID: u32 = 0o2000;

static USERS_UMASK: OnceLock<u32> = OnceLock::new();

/// Makes every file that this process creates private, unless it goes through this module.
///
/// DuckDB creates its WAL and spill files by itself, so the umask is the only say we have.
pub(crate) fn create_private_by_default() {
    USERS_UMASK.get_or_init(|| rustix::process::umask(Mode::from_raw_mode(0o077)).bits() as _);
}

/// Lets a program that `start` starts inherit the user's own umask. No other thread may create a file meanwhile.
pub(crate) fn with_users_umask<T>(start: impl FnOnce() -> T) -> T {
    let ours = USERS_UMASK.get().map(|users| rustix::process::umask(Mode::from_raw_mode(*users as _)));
    let started = start();
    ours.map(rustix::process::umask);
    started
}

fn users_permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode & !USERS_UMASK.get().copied().unwrap_or(0o022))
}

/// Opens a regular file. Anything else is refused without waiting, as opening a FIFO would.
pub(crate) fn open_regular(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("not a regular file")) }
}

/// Tells whether an error only means that there is no such file.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Whether two paths lead to one file or folder that exists.
pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// Removes a folder with all that it holds, if it is there.
pub(crate) fn remove_folder(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if is_absent(&error) => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", folder.display())),
    }
}

/// Removes a file or a whole folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(_) if path.is_dir() => remove_folder(path),
        Err(error) if is_absent(&error) => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// Reads a Markdown or config file's bytes; `None` when there is no such file.
pub(crate) fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let file = match open_regular(path) {
        Err(error) if is_absent(&error) => return Ok(None),
        opened => opened.with_context(cannot_read)?,
    };
    let mut bytes = Vec::new();
    file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes).with_context(cannot_read)?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        bail!("{}: it is over the limit of 16 MiB; split or shorten it", cannot_read());
    }
    Ok(Some(bytes))
}

/// Reads a Markdown or config file as text with `\n` line ends; `None` when there is no such file.
pub(crate) fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(read_bytes(path)?.map(|bytes| decode(&bytes)))
}

/// Like [`read_text`], for a file that the user named and that must therefore exist.
pub(crate) fn read_named_text(path: &Path) -> Result<String> {
    read_text(path)?.ok_or_else(|| anyhow!("cannot read {}: no such file", path.display()))
}

/// Decodes UTF-8, or what a byte order mark names, and gives every line the end `\n`.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let (text, _, _) = UTF_8.decode(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }
}

/// Decodes a file that is to be written back, so its byte order mark and its line ends stay in the text.
pub(crate) fn decode_exactly(bytes: &[u8]) -> Result<String> {
    let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
    match encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        // UTF-16 without a byte order mark is valid UTF-8 in which every second character is NUL.
        Some(text) if !text.contains('\0') => Ok(text.into_owned()),
        _ => bail!("it is not valid {} text; save it as UTF-8", encoding.name()),
    }
}

/// Encodes text for a file that opens with `head`, so that a file is written back as it came.
pub(crate) fn encode_like(head: &[u8], text: &str) -> Vec<u8> {
    // The encoding crate writes no UTF-16.
    match Encoding::for_bom(head) {
        Some((order, _)) if order == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some((order, _)) if order == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}

/// Creates a folder and its parents with the user's usual permissions.
pub(crate) fn create_folder(path: &Path) -> Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        create_folder(parent)?;
    }
    let widen = |()| {
        // A new folder inherits the setgid bit, by which a shared folder gives its group to all that is put into it.
        let inherited = path.metadata()?.permissions().mode() & SETGID;
        fs::set_permissions(path, Permissions::from_mode(users_permissions(0o777).mode() | inherited))
    };
    match fs::create_dir(path) {
        Err(_) if path.is_dir() => Ok(()),
        created => created.and_then(widen),
    }
    .with_context(|| format!("cannot create the folder {}", path.display()))
}

/// Creates a folder and its parents for the user alone.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Writes under a temporary name and renames. A file that is replaced keeps its permissions.
pub(crate) fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    replace_with(path, |draft| fs::write(draft, contents).with_context(|| format!("cannot write {}", path.display())))
}

/// Reads a record that retrolog keeps for itself; `None` when there is no such file.
pub(crate) fn read_record<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let record = read_text(path)?.map(|text| serde_json::from_str(&text)).transpose();
    record.with_context(|| format!("cannot read {}, so mend or remove that file", path.display()))
}

/// Writes such a record. A folder that is made for it is the user's alone.
pub(crate) fn write_record(path: &Path, record: &(impl Serialize + ?Sized)) -> Result<()> {
    path.parent().map(create_private_folder).transpose()?;
    write_atomically(path, &serde_json::to_vec_pretty(record)?)
}

/// Whether this process may write to an existing file. The file is not opened, so no lock on it is lost.
pub(crate) fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

/// Like [`write_atomically`], for contents that `fill` writes to the path that it is given.
pub(crate) fn replace_with<T>(path: &Path, fill: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let cannot_write = || format!("cannot write {}", path.display());
    let folder = path.parent().unwrap_or(Path::new(""));
    create_folder(folder)?;
    let permissions = match fs::metadata(path) {
        Ok(existing) if existing.is_file() => existing.permissions(),
        Ok(_) => bail!("{}: not a regular file", cannot_write()),
        Err(_) => users_permissions(0o666),
    };
    remove_abandoned_drafts(folder);
    let prefix = format!("{DRAFT_PREFIX}{}-", std::process::id());
    let draft = tempfile::Builder::new().prefix(&prefix).tempfile_in(folder).with_context(cannot_write)?;
    let filled = fill(draft.path())?;
    fs::set_permissions(draft.path(), permissions).with_context(cannot_write)?;
    draft.into_temp_path().persist(path).map_err(io::Error::from).with_context(cannot_write)?;
    Ok(filled)
}

/// A process that is killed cannot remove its draft, so the next one to write there does.
fn remove_abandoned_drafts(folder: &Path) {
    let writer = |name: &str| Pid::from_raw(name.strip_prefix(DRAFT_PREFIX)?.split_once('-')?.0.parse().ok()?);
    for entry in Path::new(".").join(folder).read_dir().into_iter().flatten().flatten() {
        if writer(&entry.file_name().to_string_lossy())
            .is_some_and(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// Removes `.`, `..` and trailing slashes without looking at the disk.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    if normal.as_os_str().is_empty() { path.to_owned() } else { normal }
}

/// The path as the text that tables and reports hold.
pub(crate) fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_decodes_as_people_and_windows_save_it() {
        let utf16: Vec<u8> = "é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode(&[&[0xff, 0xfe], utf16.as_slice()].concat()), "é\nb");
        assert_eq!(decode(b"\xef\xbb\xbfa\rb"), "a\nb");
        assert_eq!(decode(b"caf\xe9"), "caf\u{fffd}");
    }

    #[test]
    fn text_is_read_up_to_its_limit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("big.md");
        File::create(&path).unwrap().set_len(MAX_TEXT_BYTES).unwrap();
        assert_eq!(read_bytes(&path).unwrap().unwrap().len() as u64, MAX_TEXT_BYTES);
        File::create(&path).unwrap().set_len(MAX_TEXT_BYTES * 1000).unwrap();
        assert!(read_bytes(&path).unwrap_err().to_string().contains("16 MiB"));
    }
}
