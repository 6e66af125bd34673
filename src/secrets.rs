//! Masks credentials in the little free text that the store keeps.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// What stands in the place of a secret.
pub(crate) const MASK: &str = "***";

/// In each pattern the first group, if any, is context that stays; the rest is the secret.
const PATTERNS: &[&str] = &[
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*",
    r"(://[^/\s:@]*:)(?:[^/\s@]+|[^/\s@0-9$][^\s@]*)@",
    r"(https?://)[A-Za-z0-9_-]{16,}@",
    r"((?:docker|podman|helm|az|skopeo) (?:registry )?login (?:[^\n|;&]* )?-p +|redis-cli (?:[^\n|;&]* )?-a +)\S+",
    r"(?i-u:(config(?:ure)? set +[a-z0-9_./:-]*(?:token|secret|password|_key|_auth) +))\S+",
    r"(?i-u:\b((?:bearer|basic) +))[A-Za-z0-9._~+/=-]{8,}",
    r"(?i-u:(authorization: *token +))[A-Za-z0-9._~+/=-]+",
    r#"(?i-u:((?:token|secret|passw(?:or)?d|passphrase|credentials?|api[_-]?key|(?:access|private|secret)[_-]?key|_key|_pass|[_;] ?pwd|cookie)\\?["']? *[=:] *))(?:"[^"]*"|'[^']*'|[^\s&;,]+)"#,
    r#"(?i-u:(--(?:[a-z]+-)*(?:token|secret|password|key) +))(?:"[^"]*"|'[^']*'|[^\s-]\S*)"#,
    r"( (?:-u|--user) +[^\s:]+:)\S+",
    r"((?:mysql|mysqldump|mariadb) (?:[^\n|;&]* )?-p|sshpass +-p *)\S+",
    r"(?-u:\b)(?:sk|pk|rk)[-_](?:[A-Za-z0-9]+[-_])*[A-Za-z0-9]{12}[A-Za-z0-9_-]*",
    r"(?-u:\b)(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|hf_|pypi-|AIza)[A-Za-z0-9_-]{16,}",
    r"(?-u:\b)(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"(?-u:\b)eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
];

static SECRET: LazyLock<Regex> = LazyLock::new(|| Regex::new(&PATTERNS.join("|")).expect("the patterns are valid"));

/// A quick first look, which spares most texts the captures.
pub(crate) fn may_hold_one(text: &str) -> bool {
    SECRET.is_match(text)
}

/// Replaces whatever looks like a credential.
pub(crate) fn mask(text: &str) -> Cow<'_, str> {
    SECRET.replace_all(text, |found: &Captures| {
        let context = found.iter().skip(1).flatten().next().map_or("", |group| group.as_str());
        let ends_user_info = context.contains("://") && found[0].ends_with('@');
        format!("{context}{MASK}{}", if ends_user_info { "@" } else { "" })
    })
}

/// Masks, then cuts to `max_chars`. In that order, no secret survives by being cut in half.
pub(crate) fn mask_and_cap(text: &str, max_chars: usize) -> String {
    // Text far past the cap cannot show, so it need not be searched.
    let searched = &text[..text.floor_char_boundary(max_chars * 4 + 4096)];
    crate::text::cap(&mask(searched), max_chars).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked_and_their_context_stays() {
        for (text, masked) in [
            ("curl -H 'Authorization: Bearer abcdef123456'", "curl -H 'Authorization: Bearer ***'"),
            ("API_KEY=hunter2 make", "API_KEY=*** make"),
            ("PGPASSWORD='a b' psql", "PGPASSWORD=*** psql"),
            ("psql postgres://ann:hunter2@db/x", "psql postgres://ann:***@db/x"),
            ("deploy --api-key hunter2 --now", "deploy --api-key *** --now"),
            ("mysql -u root -phunter2", "mysql -u root -p***"),
            ("docker login -u ann -p hunter2 hub", "docker login -u ann -p *** hub"),
            ("redis-cli -h db -a hunter2 ping", "redis-cli -h db -a *** ping"),
            ("aws configure set aws_secret_access_key hunter2", "aws configure set aws_secret_access_key ***"),
            ("git clone https://0123456789abcdef@host/x", "git clone https://***@host/x"),
            ("Server=x;Pwd=hunter2;Port=1", "Server=x;Pwd=***;Port=1"),
            ("redis://:hun/ter2@db:1", "redis://:***@db:1"),
            ("use sk-ant-api03-abcdefghijklmnop_qrs", "use ***"),
            ("ghp_abcdefghijklmnopqrstuvwxyz AKIAABCDEFGHIJKLMNOP", "*** ***"),
        ] {
            assert_eq!(mask(text), masked);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in
            ["git commit -m 'fix the task-runner'", "input_tokens: 12", "mkdir -p build", "curl http://db:80/a@b"]
        {
            assert_eq!(mask(text), text);
        }
    }
}
