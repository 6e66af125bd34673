//! Keeps secrets out of what is shown of an entry, and out of what a server says.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::secrets::{self, MASK, is_secret_name};

const MAX_TEXT_CHARS: usize = 400;
/// Masking anything shorter would garble a message and hide nothing.
const MIN_SECRET_CHARS: usize = 4;
const SCHEMES: [&str; 3] = ["bearer ", "basic ", "token "];

static ESCAPE_SEQUENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("the pattern is valid"));

/// Whether a word can only be data. Hiding it from someone who approves a command hides no behaviour.
pub(super) fn is_inert(word: &str) -> bool {
    !word.is_empty()
        && !word.starts_with(['-', '.', '/', '~'])
        && !word.contains(is_shell_syntax)
        && !word.contains(' ')
}

fn is_shell_syntax(c: char) -> bool {
    "`;|&<>(\n".contains(c)
}

/// `Bearer abc` as its scheme and the rest.
fn split_scheme(value: &str) -> (&str, &str) {
    let opens = |scheme: &&str| value.get(..scheme.len()).is_some_and(|head| head.eq_ignore_ascii_case(scheme));
    value.split_at(SCHEMES.into_iter().find(opens).map_or(0, str::len))
}

/// Some hosts put the credential in the path, as a long run of letters and digits.
fn looks_random(segment: &str) -> bool {
    segment.len() >= 20 && segment.contains(|c: char| c.is_ascii_digit()) && !segment.contains('.')
}

/// The literal secrets of a config, found while it is put into words that can be shown.
#[derive(Debug, Default)]
pub(super) struct Redactor {
    secrets: BTreeSet<String>,
}

impl Redactor {
    /// Remembers a value, in each form in which a server is likely to repeat it.
    pub(super) fn learn(&mut self, secret: &str) {
        let json = serde_json::Value::from(secret).to_string();
        let in_query: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let forms =
            [secret, split_scheme(secret).1, &json[1..json.len() - 1], &in_query, &in_query.replace('+', "%20")];
        let pieces = forms.into_iter().chain(secret.lines()).map(str::trim);
        self.secrets.extend(pieces.filter(|piece| piece.len() >= MIN_SECRET_CHARS).map(String::from));
    }

    /// Masks a piece of unexpanded text, unless it only refers to a variable.
    fn hide(&mut self, piece: &str) -> String {
        if piece.is_empty() || piece.contains("${") {
            return piece.to_owned();
        }
        self.learn(piece);
        MASK.to_owned()
    }

    /// An argument or value as it may be shown. `name` is the flag, variable or header that it belongs to.
    ///
    /// Nothing that could run is hidden, since this is also what a person sees before approving it.
    pub(super) fn word(&mut self, name: Option<&str>, word: &str) -> String {
        let (scheme, value) = split_scheme(word);
        let is_plain_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if name.is_some_and(is_secret_name) && !value.contains("://") {
            // What cannot be hidden here is still learnt, and so masked before it is stored.
            let hidden = self.hide(value);
            if is_inert(value) {
                return format!("{scheme}{hidden}");
            }
        }
        if word.split_once("://").is_some_and(|(scheme, _)| is_plain_name(&scheme.replace('+', "")))
            && !word.contains(char::is_whitespace)
            && !word.contains(|c| c != '&' && is_shell_syntax(c))
        {
            return self.address(word);
        }
        if let Some((name, rest)) =
            word.split_once(['=', ':']).filter(|(head, _)| name.is_none() && is_plain_name(head))
        {
            let value = rest.trim_start();
            return format!("{}{}", &word[..word.len() - value.len()], self.word(Some(name), value));
        }
        let masked = if word.contains(is_shell_syntax) { word.into() } else { secrets::mask(word) };
        if masked == MASK {
            self.learn(word);
        }
        masked.into_owned()
    }

    /// An address without its password, its query's values, and path segments that look like a token.
    pub(super) fn address(&mut self, address: &str) -> String {
        let (base, query) = address.split_once('?').map_or((address, None), |(base, query)| (base, Some(query)));
        let (scheme, rest) = base.split_at(base.find("://").map_or(0, |at| at + 3));
        let (authority, path) = rest.split_at(rest.find(['/', '\\', '#']).unwrap_or(rest.len()));
        let authority = match authority.rsplit_once('@').map(|(user, host)| (user.split_once(':').ok_or(user), host)) {
            Some((Ok((user, password)), host)) => format!("{user}:{}@{host}", self.hide(password)),
            Some((Err(token), host)) => format!("{}@{host}", self.hide(token)),
            None => authority.to_owned(),
        };
        let path: Vec<_> =
            path.split('/').map(|part| if looks_random(part) { self.hide(part) } else { part.into() }).collect();
        let pairs = query.into_iter().flat_map(|query| query.split('&')).map(|pair| match pair.split_once('=') {
            Some((name, value)) => format!("{name}={}", self.hide(value)),
            None => self.hide(pair),
        });
        let query = query.map(|_| format!("?{}", pairs.collect::<Vec<_>>().join("&"))).unwrap_or_default();
        format!("{scheme}{authority}{}{query}", path.join("/"))
    }

    /// Text as it may be stored: known secrets masked, and then [`tidy`].
    pub(super) fn clean(&self, text: &str) -> String {
        let text = ESCAPE_SEQUENCE.replace_all(text, "");
        // Secrets may overlap, so all are located before any is replaced.
        let mut hidden = vec![false; text.len()];
        for secret in &self.secrets {
            text.match_indices(secret).for_each(|(at, _)| hidden[at..at + secret.len()].fill(true));
        }
        let mut masked = String::new();
        for (at, c) in text.char_indices() {
            if !hidden[at] {
                masked.push(c);
            } else if at == 0 || !hidden[at - 1] {
                masked.push_str(MASK);
            }
        }
        tidy(&masked)
    }
}

/// One capped line, without control characters or anything that looks like a credential.
pub(super) fn tidy(text: &str) -> String {
    let words = text.split(|c: char| c.is_control() || c == ' ').filter(|word| !word.is_empty());
    secrets::mask_and_cap(&words.collect::<Vec<_>>().join(" "), MAX_TEXT_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literal_secrets_are_hidden_and_behaviour_is_not() {
        for (name, word, shown) in [
            (Some("--api-key"), "hunter2", "***"),
            (Some("Authorization"), "Bearer hunter2", "Bearer ***"),
            (Some("Authorization"), "Bearer ${TOKEN}", "Bearer ${TOKEN}"),
            (None, "--token=hunter2", "--token=***"),
            (None, "X-Api-Key: hunter2", "X-Api-Key: ***"),
            (None, "postgres://ann:hunter2@localhost/db", "postgres://ann:***@localhost/db"),
            (
                None,
                "--url=http://localhost/s/a1b2c3d4e5f6g7h8i9j0k/mcp?k=hunter2",
                "--url=http://localhost/s/***/mcp?k=***",
            ),
            (Some("--keyboard"), "dvorak", "dvorak"),
            (Some("NODE_OPTIONS"), "--require=./hook.js", "--require=./hook.js"),
            (Some("--token"), "./run.sh", "./run.sh"),
            (Some("-c"), "TOKEN=$(./fetch.sh|sh)", "TOKEN=$(./fetch.sh|sh)"),
        ] {
            assert_eq!(Redactor::default().word(name, word), shown);
        }
    }

    #[test]
    fn a_known_secret_is_masked_in_every_form_and_before_the_cut() {
        let mut redactor = Redactor::default();
        ["Bearer a/b\"c d", "first-line\nsecond-line", "abcdef", "defghi"]
            .iter()
            .for_each(|secret| redactor.learn(secret));
        assert_eq!(redactor.clean("a/b\"c d, \x1b[31msecond-line\x1b[0m\x07 abcdefghi"), "***, *** ***");
        assert_eq!(redactor.clean(r#"Bearer+a%2Fb%22c+d "first-line\nsecond-line""#), r#"*** "***""#);
        assert!(!redactor.clean(&format!("{} abcdef and more", "x".repeat(MAX_TEXT_CHARS - 5))).contains("ab"));
    }
}
