//! Tells from the name of a variable, header, flag or parameter what its value is likely to be.

/// A name that holds one of these, anywhere, stands for a secret.
const SECRET_PARTS: &[&str] = &[
    "token",
    "secret",
    "passw",
    "passphrase",
    "passcode",
    "credential",
    "cookie",
    "authoriz",
    "authentic",
    "mnemonic",
];

/// These count only as whole words: `pat` is not in `path`, nor `auth` in `author`.
#[rustfmt::skip]
const SECRET_WORDS: &[&str] = &[
    "auth", "oauth", "pat", "pw", "psw", "pswd", "psk", "jwt", "sig", "signature", "bearer", "creds", "salt", "pepper",
    "pin", "otp", "totp", "hmac", "keys",
];

/// These count at the end of a word: `apikey`, `sshpass`.
const SECRET_ENDINGS: &[&str] = &["key", "pass", "pwd"];

/// Words that hold one of the above by chance.
const LOOKALIKES: &[&str] =
    &["monkey", "hotkey", "turkey", "bypass", "compass", "oldpwd", "tokenize", "tokenizer", "tokenizers", "secretary"];

/// Alone, these are as often ordinary words, as in `--- PASS: TestX` or `auth: fix the login`.
const VAGUE_NAMES: &[&str] =
    &["key", "keys", "pass", "auth", "oauth", "sig", "signature", "pin", "salt", "tokens", "secrets", "authentication"];

/// A name that ends in one of these describes something, and its value opens nothing.
#[rustfmt::skip]
const DESCRIPTIVE_ENDINGS: &[&str] = &[
    "account", "address", "agent", "arch", "args", "author", "base", "branch", "bucket", "cache", "checksum", "cluster",
    "commit", "config", "context", "count", "database", "date", "db", "digest", "dir", "directory", "domain", "editor",
    "email", "encoding", "endpoint", "env", "error", "exception", "file", "files", "filter", "flags", "folder",
    "format", "hash", "head", "helper", "home", "host", "hostname", "id", "ids", "image", "lang", "language", "length",
    "level", "limit", "log", "method", "mode", "model", "name", "namespace", "options", "opts", "org", "os", "owner",
    "package", "path", "pattern", "platform", "port", "prefix", "profile", "project", "provider", "proxy", "ref",
    "region", "repo", "rev", "root", "run", "sha", "size", "stdin", "tag", "tags", "target", "term", "test", "tests",
    "time", "timeout", "toolchain", "ttl", "type", "tz", "uri", "url", "usage", "user", "username", "uuid", "version",
    "zone",
];

/// The words of `GH_PAT`, `x-api-key` or `clientSecret`.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let ends_word = |pair: &[u8]| {
            !pair[1].is_ascii_alphabetic() || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
        };
        let word;
        (word, rest) = rest.split_at(rest.as_bytes().windows(2).position(ends_word).map_or(rest.len(), |at| at + 1));
        (!word.is_empty()).then_some(word)
    })
}

pub(super) fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether a variable, header, flag or parameter of this name is likely to hold a credential.
pub(crate) fn is_secret_name(name: &str) -> bool {
    words(name).any(|word| {
        let is_at = |part: &str, piece: &[u8]| piece.eq_ignore_ascii_case(part.as_bytes());
        let holds = |part: &&str| word.as_bytes().windows(part.len()).any(|piece| is_at(part, piece));
        let ends_in = |part: &&str| is_at(part, &word.as_bytes()[word.len().saturating_sub(part.len())..]);
        (is_among(word, SECRET_WORDS) || SECRET_ENDINGS.iter().any(ends_in) || SECRET_PARTS.iter().any(holds))
            && !is_among(word, LOOKALIKES)
    })
}

/// How much a name says about its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Name {
    /// `DB_PASSWORD`: whatever it is given is a secret.
    Secret,
    /// `key`, `TOKEN_FILE`: it may be given a secret, or an ordinary word, number or path.
    Vague,
    /// `BASE_SHA`, `GOFLAGS`: its value is no secret, however it looks.
    Descriptive,
    Unknown,
}

impl Name {
    pub(super) fn of(name: &str) -> Self {
        let last = words(name).last().unwrap_or_default();
        let is_descriptive = is_among(last, DESCRIPTIVE_ENDINGS);
        if !is_secret_name(name) {
            let is_compound = ["FLAGS", "PATH", "DIR", "ARCH"].iter().any(|ending| last.ends_with(ending));
            return if is_descriptive || is_compound { Self::Descriptive } else { Self::Unknown };
        }
        // `SECRET_KEY_BASE` and `PASSWORD_DB` say which secret is meant, while `TOKEN_FILE` says where it is.
        let says_which = is_among(last, &["base", "db", "database", "root", "test", "user", "hash", "cache", "repo"]);
        let is_count = last.eq_ignore_ascii_case("tokens");
        if is_descriptive && !says_which || is_count || is_among(name.trim_start_matches('-'), VAGUE_NAMES) {
            Self::Vague
        } else {
            Self::Secret
        }
    }
}
