//! Tells a path, even one with spaces in it, from a sentence that mentions one.

use super::prose::{has_grammar, word_count};
use super::roles::Role;

/// The most words in the name of one file or folder.
const MAX_NAME_WORDS: usize = 6;

/// Without a folder before it, only a name with one of these endings is told from a host or a password.
#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "c", "cfg", "conf", "cpp", "cs", "css", "csv", "db", "env", "go", "gz", "h", "html", "ini", "java", "jpg", "json",
    "jsonl", "jsx", "lock", "log", "md", "out", "pdf", "pem", "png", "rs", "sql", "sqlite", "svg", "tar", "toml", "txt",
    "xml", "yaml", "yml", "zip",
];

const SCRIPT_EXTENSIONS: &[&str] =
    &["sh", "bash", "zsh", "fish", "ps1", "py", "js", "mjs", "cjs", "ts", "mts", "tsx", "rb", "pl", "php", "R"];

pub(super) fn is_script(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| SCRIPT_EXTENSIONS.contains(&ending))
}

/// Whether a word without spaces is a path.
pub(super) fn is_bare(word: &str) -> bool {
    let has_known_ending = word.rsplit_once('.').is_some_and(|(_, ending)| EXTENSIONS.contains(&ending));
    word.chars().all(|c| c.is_alphanumeric() || "/\\._-~*@+".contains(c))
        && (word.contains(['/', '\\']) || has_known_ending || is_script(word))
}

/// Whether a text of several words is a path. The less its role says so, the more it must look like one.
pub(super) fn is_spaced(text: &str, role: Role) -> bool {
    let names: Vec<&str> = text.split(['/', '\\']).collect();
    let pieces: Vec<&str> = text.split(' ').collect();
    let ends_clause = |piece: &&str| piece.ends_with([',', ':', '.', '/']) || has_extension(piece);
    let is_possible = !text.contains(|c: char| c.is_control() || "!?;|<>=\"`，。、：！？".contains(c))
        && !text.contains("\\n ")
        && !pieces[..pieces.len() - 1].iter().any(ends_clause)
        && !pieces[1..].iter().any(|piece| piece.starts_with(['/', '~']) || piece.starts_with("--"))
        && names.iter().all(|name| word_count(name) <= MAX_NAME_WORDS);
    let last = names[names.len() - 1];
    let is_titled = |name: &str| !name.split(' ').any(|word| word.starts_with(char::is_lowercase));
    let ends_as_path = has_extension(last) || word_count(last) <= 1 || last.is_ascii() && is_titled(last);
    // One slash before a word also opens a command to an agent, as in `/review`.
    let is_rooted = ["./", "../", "~/", ".\\"].iter().any(|root| text.starts_with(root))
        || text.get(1..3) == Some(":\\")
        || text.starts_with('$') && pieces[0].contains('/')
        || text.starts_with('/') && pieces[0][1..].contains('/');
    is_possible
        && match role {
            Role::File => names.len() > 1 || has_extension(last) || !has_grammar(text),
            Role::Message => is_rooted && ends_as_path,
            _ if is_rooted => ends_as_path || names[..names.len() - 1].iter().any(|name| name.contains(' ')),
            _ => has_extension(last) && (pieces[0].contains('/') || pieces.len() == 1 || is_titled(names[0])),
        }
}

fn has_extension(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| {
        ending.len() <= 5
            && ending.starts_with(|c: char| c.is_ascii_lowercase())
            && ending.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}
