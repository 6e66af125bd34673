//! Finds the secrets that follow a word for them: `Bearer X`, `config set token X`, "the password is X".

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Span;
use super::names::Name;
use super::values::Value;

/// Every case below needs one of these. Looking for them is several times faster than reading the words.
static CUE: LazyLock<Regex> = LazyLock::new(|| {
    let cues = r#"(?i-u)[a-z_!@#$%^&*+=?-][0-9]|[0-9][a-z]|\s['"]|bearer|basic|(?:setx?|env|config|-global|-g?x|_user|htoken|estring)\s"#;
    Regex::new(cues).expect("the pattern is valid")
});

pub(super) fn find(text: &str, found: &mut Vec<Span>) {
    if !text.contains(' ') || !CUE.is_match(text.as_bytes()) {
        return;
    }
    let mut earlier = [""; 3];
    let (mut start, mut done, mut has_digit) = (0, 0, false);
    for (at, byte) in text.bytes().chain([b' ']).enumerate() {
        if byte > b' ' {
            has_digit |= byte.is_ascii_digit();
            continue;
        }
        if at > start {
            let word = &text[start..at];
            if start >= done
                && let Some(name) = label(earlier, word)
            {
                let value = Value::at(text, start);
                if value.is_secret_for(name) {
                    done = value.span.end;
                    found.push(value.span);
                }
            } else if has_digit && word.len() >= 6 && names_a_password(earlier) {
                let value = Value::at(&text[..start + word.trim_end_matches(['.', ',']).len()], start);
                found.extend(value.looks_like_password().then_some(value.span));
            }
            earlier = [word, earlier[0], earlier[1]];
        }
        (start, has_digit) = (at + 1, false);
    }
}

fn ends_in(word: &str, ending: &str) -> bool {
    let start = word.len().checked_sub(ending.len());
    start.is_some_and(|start| word.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes()))
}

/// What the last three words, the latest first, say about `word`.
fn label([previous, second, third]: [&str; 3], word: &str) -> Option<Name> {
    let is_setting = match second {
        "set" => matches!(third, "config" | "configure" | "secret" | "secrets"),
        "config" | "--global" => previous.contains('.'),
        "setx" | "setenv" | "ENV" | "-x" | "-gx" => !previous.contains(char::is_lowercase),
        "add_user" => return Some(Name::Secret),
        _ => false,
    };
    if ends_in(previous, "authtoken") && !previous.contains(':') || ends_in(previous, "-securestring") {
        return (!word.starts_with('-')).then_some(Name::Secret);
    }
    if is_setting {
        let is_secret = Name::of(previous) == Name::Secret || third.starts_with("secret");
        let is_value = !previous.contains('=') && !previous.starts_with('-') && !word.starts_with(['<', '>', '|', '-']);
        return (is_secret && is_value).then_some(Name::Secret);
    }
    if word.starts_with(['\'', '"']) {
        let is_sql = previous == "PASSWORD"
            || ends_in(previous, "password") && ends_in(second, "with")
            || ends_in(previous, "by") && ends_in(second, "identified");
        return is_sql.then_some(Name::Secret);
    }
    match previous.bytes().last()? | 0x20 {
        b'r' if ends_in(previous, "bearer") && word.len() >= 12 && !word.starts_with("auth") => Some(Name::Secret),
        b'r' | b'c' if word.len() >= 6 && (ends_in(previous, "bearer") || ends_in(previous, "basic")) => {
            Some(Name::Vague)
        }
        _ => None,
    }
}

/// A sentence, or a line of `.netrc`, says "the password is" or "password".
fn names_a_password([previous, second, _]: [&str; 3]) -> bool {
    let label = if previous == "is" { second } else { previous };
    label.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
        && (label == "key"
            || [second, label] == ["vault", "login"]
            || Name::of(label) == Name::Secret && !label.starts_with("Test"))
}
