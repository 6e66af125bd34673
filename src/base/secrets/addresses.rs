//! Finds the secrets of an address: its user info, the values of its query, and the path of a webhook.

use super::Span;
use super::names::{Name, is_among};
use super::values::Value;

/// Whoever knows the rest of such an address can post to it.
const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "hooks.slack.com/workflows/",
    "hooks.slack.com/triggers/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "hooks.zapier.com/hooks/catch/",
    "api.telegram.org/bot",
];

/// In a query, these hold a credential, though elsewhere they are ordinary words.
const SECRET_PARAMETERS: &[&str] = &["key", "sig", "signature", "auth", "pass", "code", "appid", "sid", "session"];

pub(super) fn find(text: &str, found: &mut Vec<Span>) {
    let bytes = text.as_bytes();
    let ends_address = |byte: &u8| byte.is_ascii_whitespace() || b"\"'`<>".contains(byte);
    let mut query_end = 0;
    for at in memchr::memchr3_iter(b':', b'?', b'@', bytes) {
        let end = |limit| at + bytes[at..].iter().take(limit).take_while(|byte| !ends_address(byte)).count();
        match bytes[at..] {
            [b':', b'/', b'/', ..] => {
                let rest = at + 3..text.floor_char_boundary(end(2048));
                found.extend(user_info(
                    text,
                    rest.clone(),
                    text[..at].ends_with("http") || text[..at].ends_with("https"),
                ));
                let webhook = WEBHOOKS.iter().find(|start| text[rest.clone()].starts_with(**start));
                found.extend(webhook.map(|start| rest.start + start.len()..rest.end));
            }
            [b'?', ..] if at >= query_end => {
                query_end = end(usize::MAX);
                query(text, at + 1..query_end, found);
            }
            // Go's MySQL driver takes `user:password@tcp(host)`, without a scheme.
            [b'@', b't', b'c', b'p', b'(', ..] => {
                let before = bytes[..at].iter().rev().take(256).take_while(|byte| !ends_address(byte)).count();
                found.extend(memchr::memchr(b':', &bytes[at - before..at]).map(|colon| at - before + colon + 1..at));
            }
            _ => {}
        }
    }
}

/// The password, or the token that stands where the user's name belongs.
fn user_info(text: &str, address: Span, is_web: bool) -> Option<Span> {
    let rest = &text[address.clone()];
    let authority = &rest[..rest.find('/').unwrap_or(rest.len())];
    let length = authority.rfind('@').or_else(|| {
        // A password may hold a slash, unless that follows a port.
        let (_, after) = authority.split_once(':')?;
        let is_port = after.starts_with(['$', '{']) || after.bytes().all(|byte| byte.is_ascii_digit());
        rest.find('@').filter(|_| !is_port && !authority.starts_with('['))
    })?;
    let (user, password) = rest[..length].split_once(':').unwrap_or((&rest[..length], ""));
    let user = Value::bare(text, address.start..address.start + user.len());
    let end = address.start + length;
    let is_token = user.text.len() >= 16
        && user.is_literal()
        && (is_web && password.is_empty() || user.is_secret_for(Name::Vague));
    if is_token {
        return Some(address.start..end);
    }
    let password = Value::bare(text, end - password.len()..end);
    password.is_literal().then_some(password.span)
}

fn query(text: &str, query: Span, found: &mut Vec<Span>) {
    let mut start = query.start;
    for pair in text[query].split(['&', '?', '#']) {
        if let Some((name, value)) = pair.split_once('=') {
            let value_start = start + name.len() + 1;
            let value =
                Value::bare(text, value_start..value_start + value.trim_end_matches([')', ',', ';', '\\']).len());
            let name = if is_among(name, SECRET_PARAMETERS) { Name::Secret } else { Name::of(name) };
            // Words that are joined by escapes are a search.
            let is_search = name == Name::Unknown && value.text.contains("%20");
            found.extend((value.is_secret_for(name) && !is_search).then_some(value.span));
        }
        start += pair.len() + 1;
    }
}
