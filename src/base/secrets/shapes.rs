//! Finds the secrets that give themselves away: by a vendor's prefix, or by looking random.

use std::sync::LazyLock;

use super::Span;

/// No token is shorter, so shorter words are not looked at.
const MIN_TOKEN_BYTES: usize = 15;
const MIN_RANDOM_BYTES: usize = 20;
/// Letters and digits drawn at random score about 0.65, and names made of words below 0.3.
const MIN_ODDNESS: f32 = 0.42;

/// Whatever long word follows one of these is a token.
#[rustfmt::skip]
const SURE_PREFIXES: &[&str] = &[
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glptt-", "gldt-", "glrt-", "xoxa-", "xoxb-",
    "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "AIza", "GOCSPX-", "ya29.", "sk-ant-", "sk-proj-", "sk-or-",
    "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "shpat_", "shpss_", "shpca_", "dop_v1_", "doo_v1_",
    "dckr_pat_", "lin_api_", "lin_oauth_", "sntrys_", "sntryu_", "tskey-", "AGE-SECRET-KEY-", "sq0atp-", "sq0csp-",
    "PMAK-", "NRAK-", "ATATT", "xkeysib-", "pscale_tkn_", "pscale_pw_", "sb_secret_", "hvs.", "hvb.", "dp.pt.",
    "dp.st.",
];

/// Ordinary names begin with these too, as `npm_config_cache` does, so one long piece must follow.
#[rustfmt::skip]
const LIKELY_PREFIXES: &[&str] = &[
    "sk-", "sk_", "pk-", "pk_", "rk-", "rk_", "npm_", "hf_", "pypi-", "xapp-", "xai-", "gsk_", "pplx-", "r8_", "nvapi-",
    "sbp_", "phx_", "phc_", "glsa_", "glc_", "figd_", "ntn_", "lsv2_", "tvly-", "rubygems_", "pul-", "fo1_", "SG.",
];

/// These are followed by 32 hexadecimal digits, which alone would pass for a hash.
const HEX_PREFIXES: &[&str] = &["SK", "key-", "dapi"];

const AWS_PREFIXES: &[&str] = &["AKIA", "ASIA"];

/// A JSON Web Token begins with `{"` in base64.
const JWT_PREFIXES: &[&str] = &["eyJ"];

/// For each first byte of a prefix, a bit for each second byte. It rules out most words at once.
static OPENINGS: LazyLock<[u128; 128]> = LazyLock::new(|| {
    let mut openings = [0; 128];
    for prefix in [SURE_PREFIXES, LIKELY_PREFIXES, HEX_PREFIXES, AWS_PREFIXES, JWT_PREFIXES].concat() {
        openings[usize::from(prefix.as_bytes()[0])] |= 1 << prefix.as_bytes()[1];
    }
    openings
});

/// The clients' ids of sessions, messages and calls are random too. They open nothing, and say where to look.
const ID_PREFIXES: &[&str] = &["toolu_", "srvtoolu_", "msg_", "req_", "resp_", "call_", "ses_", "chatcmpl-"];

/// For each letter, those that commonly follow it in English words and in names in code.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy", "aeiloruy", "acehiklortuy", "adeilorsu", "acdefglmnpqrstvwxy", "aefilortuy", "aeghilnorsu",
    "aeiortu", "abcdefglmnoprstvxz", "aeosu", "aeis", "adeilostuy", "abeimopsu", "acdefgiklnostuvy",
    "abcdfgiklmnoprstuvw", "adehiloprstu", "u", "acdegiklmnorstuvy", "acehiklopstuy", "acehiloprstuy",
    "abcdegilmnprst", "aeio", "aehinors", "ceipt", "elnps", "ae",
];

pub(super) fn find(text: &str, found: &mut Vec<Span>) {
    let bytes = text.as_bytes();
    // A long word must cover every such step, so most bytes of ordinary text are never looked at.
    let mut probe = MIN_TOKEN_BYTES - 1;
    while probe < bytes.len() {
        if !is_token_byte(bytes[probe]) {
            probe += MIN_TOKEN_BYTES;
            continue;
        }
        let start = bytes[..probe].iter().rposition(|byte| !is_token_byte(*byte)).map_or(0, |at| at + 1);
        let end = probe + bytes[probe..].iter().take_while(|byte| is_token_byte(**byte)).count();
        if end - start >= MIN_TOKEN_BYTES {
            prefixed(text, start..end, found);
            random(text, start..end, found);
        }
        probe = end + MIN_TOKEN_BYTES;
    }
    found.extend(private_key(text));
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/' | b'+')
}

/// From the first line of a private key to the end of the text.
fn private_key(text: &str) -> Option<Span> {
    let label =
        text.contains("PRIVATE KEY").then(|| text.find("PRIVATE KEY-----").or(text.find("PRIVATE KEY BLOCK")))??;
    Some(text[..label].rfind("-----BEGIN ")?..text.len())
}

fn prefixed(text: &str, word: Span, found: &mut Vec<Span>) {
    let bytes = text.as_bytes();
    let (mut at, openings) = (word.start, &*OPENINGS);
    while at + MIN_TOKEN_BYTES <= word.end {
        // A token may follow an escape, such as `\n` or `%20`.
        let opens = || {
            at == word.start
                || !bytes[at - 1].is_ascii_alphanumeric()
                || matches!(bytes[..at], [.., b'\\', _] | [.., b'%', _, _])
        };
        let may_be_prefix = openings[usize::from(bytes[at])] >> bytes[at + 1] & 1 == 1;
        let length = if may_be_prefix && opens() { token_length(&text[at..word.end]) } else { None };
        found.extend(length.map(|length| at..at + length));
        at += length.unwrap_or(1);
    }
}

/// The length of the vendor's token that a word begins with.
fn token_length(word: &str) -> Option<usize> {
    let first = word.as_bytes()[0];
    let after = |prefixes: &[&str]| {
        prefixes.iter().filter(|prefix| prefix.as_bytes()[0] == first).find_map(|prefix| word.strip_prefix(prefix))
    };
    // Looking no further keeps a word of many prefixes from taking quadratic time.
    let near = |rest: &'_ str| rest.len().min(128);
    let through = |rest: &str, stops: &[char]| {
        word.len() - rest.len() + rest[..rest.find(stops).unwrap_or(rest.len())].trim_end_matches('.').len()
    };
    if let Some(rest) = after(SURE_PREFIXES) {
        let body = rest[..near(rest)].split(['/', '+', '.']).next()?;
        (body.len() >= 10).then(|| through(rest, &['/', '+']))
    } else if let Some(rest) = after(LIKELY_PREFIXES) {
        let body = rest[..near(rest)].split(['/', '+', '.']).next()?;
        let is_long = |piece: &str| piece.len() >= 16 || piece.len() >= 12 && !super::values::is_plain(piece);
        body.split(['-', '_']).any(is_long).then(|| through(rest, &['/', '+']))
    } else if let Some(rest) = after(HEX_PREFIXES) {
        (rest.bytes().take(33).take_while(u8::is_ascii_hexdigit).count() == 32).then(|| word.len() - rest.len() + 32)
    } else if let Some(rest) = after(AWS_PREFIXES) {
        rest.get(..16)?.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()).then_some(20)
    } else {
        after(JWT_PREFIXES).filter(|rest| !rest[..12].contains(['.', '/'])).map(|rest| through(rest, &['/']))
    }
}

fn random(text: &str, word: Span, found: &mut Vec<Span>) {
    let is_file = text[word.clone()].contains('/') && !text[word.clone()].starts_with("//");
    for part in split(text, word, b".") {
        if part.len() >= 32
            && !text[part.clone()].split('/').any(is_id)
            && is_mixed_case(&text[part.clone()])
            && is_base64(&text[part.clone()])
        {
            let padding = text[part.end..].bytes().take(2).take_while(|byte| *byte == b'=').count();
            found.push(part.start..part.end + padding);
            continue;
        }
        for segment in split(text, part, b"/+").filter(|segment| !is_id(&text[segment.clone()])) {
            if is_mixed_case(&text[segment.clone()]) && is_random(&text[segment.clone()]) {
                found.push(segment);
                continue;
            }
            // Caches and temporary folders have random names in one case.
            let may_be_secret = |piece: &str| !is_file || piece.contains(char::is_uppercase);
            let pieces = split(text, segment, b"-_");
            found.extend(pieces.filter(|piece| may_be_secret(&text[piece.clone()]) && is_random(&text[piece.clone()])));
        }
    }
}

/// The pieces of a span between separators that are long enough to judge.
fn split<'a>(text: &'a str, span: Span, separators: &'a [u8]) -> impl Iterator<Item = Span> + 'a {
    let mut start = span.start;
    text.as_bytes()[span].split(|byte| separators.contains(byte)).filter_map(move |piece| {
        let piece = start..start + piece.len();
        start = piece.end + 1;
        (piece.len() >= MIN_RANDOM_BYTES).then_some(piece)
    })
}

fn is_id(word: &str) -> bool {
    ID_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

fn is_mixed_case(word: &str) -> bool {
    let is_common = |is_case: fn(&u8) -> bool| word.bytes().filter(is_case).count() * 6 >= word.len();
    is_common(u8::is_ascii_uppercase) && is_common(u8::is_ascii_lowercase)
}

/// Whether a word is random as a whole, and not a path with one random name in it.
fn is_base64(word: &str) -> bool {
    let is_folder = |name: &&str| name.len() >= 3 && name[1..].bytes().all(|byte| byte.is_ascii_lowercase());
    let opens_with_folder = word.split('/').next().is_some_and(|name| is_folder(&name));
    !opens_with_folder && word.split('/').filter(is_folder).count() < 2 && is_random(word)
}

/// Hashes and UUIDs are random too, but they are hexadecimal, and people need to read them.
fn is_random(word: &str) -> bool {
    let is_hex = |piece: &str| piece.bytes().skip(2).all(|byte| byte.is_ascii_hexdigit());
    !word.split(['-', '_', '/']).any(|piece| piece.len() >= 12 && is_hex(piece)) && oddness(word) >= MIN_ODDNESS
}

/// The share of neighbouring characters that would be unusual in words.
pub(super) fn oddness(word: &str) -> f32 {
    let (mut odd, mut pairs) = (0.0, 0.0_f32);
    for pair in word.as_bytes().windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric)) {
        let (first, second) = (pair[0], pair[1]);
        pairs += 1.0;
        odd += match (first.is_ascii_digit(), second.is_ascii_digit()) {
            (true, true) => 0.0,
            (true, false) | (false, true) => 1.0,
            _ if first.is_ascii_lowercase() && second.is_ascii_uppercase() => 0.8,
            _ => {
                let followers = FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')];
                f32::from(!followers.as_bytes().contains(&second.to_ascii_lowercase()))
            }
        };
    }
    odd / pairs.max(1.0)
}
