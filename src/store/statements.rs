//! Splits SQL text into statements, with just enough lexing to know a string from a semicolon.

use anyhow::{Result, bail};

/// A piece of SQL text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    /// A keyword, a bare name or a number.
    Word(&'a str),
    /// What stands between quotes of any kind, with its escapes as written.
    Quoted(&'a str),
    Symbol(char),
    /// A string or comment that is still open where the text ends.
    Unterminated,
}

/// The tokens of `sql` with their byte offsets, without comments and white space.
pub(crate) fn tokens(sql: &str) -> Vec<(usize, Token<'_>)> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(first) = sql[at..].chars().next() {
        let (length, token) = lex(&sql[at..], first).unwrap_or((sql.len() - at, Some(Token::Unterminated)));
        found.extend(token.map(|token| (at, token)));
        at += length;
    }
    found
}

/// The length of the next piece, and its token unless it is space or a comment.
fn lex(rest: &str, first: char) -> Option<(usize, Option<Token<'_>>)> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    if rest.starts_with("--") {
        return Some((rest.find(['\n', '\r']).unwrap_or(rest.len()), None));
    }
    if rest.starts_with("/*") {
        return Some((block_comment_length(rest)?, None));
    }
    if rest.starts_with("e'") || rest.starts_with("E'") {
        return quoted(rest, 2, b'\'', true);
    }
    match first {
        '\'' | '"' => quoted(rest, 1, first as u8, false),
        '$' if let Some(tag) = dollar_tag(rest) => {
            let length = rest[tag.len()..].find(tag)?;
            Some((2 * tag.len() + length, Some(Token::Quoted(&rest[tag.len()..][..length]))))
        }
        c if is_word(c) => {
            let length = rest.find(|c| !is_word(c) && c != '$').unwrap_or(rest.len());
            Some((length, Some(Token::Word(&rest[..length]))))
        }
        c => Some((c.len_utf8(), (!c.is_whitespace()).then_some(Token::Symbol(c)))),
    }
}

fn quoted(rest: &str, start: usize, quote: u8, backslash_escapes: bool) -> Option<(usize, Option<Token<'_>>)> {
    let bytes = rest.as_bytes();
    let mut at = start;
    loop {
        match *bytes.get(at)? {
            b'\\' if backslash_escapes => at += 2,
            byte if byte == quote && bytes.get(at + 1) == Some(&quote) => at += 2,
            byte if byte == quote => return Some((at + 1, Some(Token::Quoted(&rest[start..at])))),
            _ => at += 1,
        }
    }
}

fn dollar_tag(rest: &str) -> Option<&str> {
    let name = &rest[1..][..rest[1..].find('$')?];
    let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_') && !name.starts_with(char::is_numeric);
    is_name.then(|| &rest[..name.len() + 2])
}

/// Block comments nest.
fn block_comment_length(rest: &str) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        match rest.as_bytes().get(at..at + 2)? {
            b"/*" => (at, depth) = (at + 2, depth + 1),
            b"*/" => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    Some(at)
}

/// The statements of `sql`, each with the comments before it and without its semicolon.
pub(crate) fn split(sql: &str) -> Vec<&str> {
    let mut statements = Vec::new();
    let (mut start, mut has_content) = (0, false);
    for (at, token) in tokens(sql).into_iter().chain([(sql.len(), Token::Symbol(';'))]) {
        if token != Token::Symbol(';') {
            has_content = true;
            continue;
        }
        if has_content {
            statements.push(sql[start..at].trim());
        }
        (start, has_content) = (at + 1, false);
    }
    statements
}

/// Whether a statement, or one in its WITH clause, plainly writes.
///
/// This only buys a clear message: the read-only transaction is what stops the write.
pub(crate) fn writes(statement: &str) -> bool {
    let words: Vec<String> = tokens(statement)
        .into_iter()
        .map(|(_, token)| if let Token::Word(word) = token { word.to_ascii_lowercase() } else { String::new() })
        .collect();
    let opens_as_write = ["copy", "create", "drop", "alter", "set", "attach", "update", "pragma", "install", "load"];
    words.first().is_some_and(|first| opens_as_write.contains(&first.as_str()))
        || words
            .windows(2)
            .any(|pair| pair == ["delete", "from"] || pair == ["insert", "into"] || pair == ["merge", "into"])
}

/// The one statement of `sql`. It fails if there are more, or if that one plainly writes.
pub(crate) fn only_query(sql: &str) -> Result<&str> {
    match split(sql)[..] {
        [query] if writes(query) => bail!("it must be a single SELECT that changes nothing"),
        [query] => Ok(query),
        _ => bail!("it must hold exactly one SELECT statement"),
    }
}

/// The names that `sql` passes to `getvariable`.
pub(crate) fn variables(sql: &str) -> Vec<&str> {
    tokens(sql)
        .windows(3)
        .filter_map(|three| match (three[0].1, three[1].1, three[2].1) {
            (Token::Word(call), Token::Symbol('('), Token::Quoted(name))
                if call.eq_ignore_ascii_case("getvariable") =>
            {
                Some(name)
            }
            _ => None,
        })
        .collect()
}

/// The names that `sql` gives to `SET VARIABLE`.
pub(crate) fn assigned_variables(sql: &str) -> Vec<&str> {
    let tokens = tokens(sql);
    let names = tokens.windows(3).filter_map(|three| match (three[0].1, three[1].1, three[2].1) {
        (Token::Word(set), Token::Word(variable), Token::Word(name) | Token::Quoted(name)) => {
            (set.eq_ignore_ascii_case("set") && variable.eq_ignore_ascii_case("variable")).then_some(name)
        }
        _ => None,
    });
    names.collect()
}

/// A name in double quotes.
pub(crate) fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn semicolons_in_strings_and_comments_do_not_split() {
        let sql = "select ';''', \"a;\", $t$;$t$, e'\\';' /* ; /* ; */ ; */ -- ;\n; ; select $1; -- end";
        assert_eq!(split(sql).len(), 2);
        assert_eq!(split(sql)[1], "select $1");
    }

    #[test]
    fn variables_are_found_outside_comments() {
        assert_eq!(variables("-- getvariable('no')\nselect GetVariable( 'yes' )"), ["yes"]);
    }

    proptest::proptest! {
        #[test]
        fn any_text_can_be_split(sql in "[a-e;'\"$/*\\\\é \n-]{0,40}") {
            proptest::prop_assert!(split(&sql).iter().all(|statement| sql.contains(statement)));
        }
    }
}
