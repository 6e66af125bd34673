//! Reads the frontmatter of a Markdown file: as YAML, and line by line where that fails.

use serde_json::{Map, Value};

/// The keys of a frontmatter block.
#[derive(Clone, Debug, Default)]
pub(crate) struct Frontmatter(Map<String, Value>);

/// Splits a file into its frontmatter block, if it opens with one, and its body.
pub(crate) fn split(text: &str) -> (Option<&str>, &str) {
    let mut lines = text.trim_start_matches('\n').split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim_end() == "---") else {
        return (None, text);
    };
    let start = text.len() - text.trim_start_matches('\n').len() + opening.len();
    let mut end = start;
    for line in lines {
        if line.trim_end() == "---" {
            return (Some(&text[start..end]), &text[end + line.len()..]);
        }
        end += line.len();
    }
    (None, text)
}

/// The keys that were meant, in a file whose opening line is there twice.
pub(crate) fn after_doubled_opening(text: &str) -> Option<Frontmatter> {
    let (block, body) = split(text);
    block.filter(|block| block.trim().is_empty())?;
    Frontmatter::of(&format!("---\n{body}")).filter(|keys| !keys.0.is_empty())
}

/// Why YAML could not be read, without the position and without advice about the parser's own options.
pub(crate) fn cause(error: &serde_saphyr::Error) -> String {
    let message = error.without_snippet().to_string();
    let cause = message.lines().next().unwrap_or_default();
    let tails = [" at line ", ", set ", "; use "];
    tails.iter().fold(cause, |cause, tail| cause.split_once(tail).map_or(cause, |(head, _)| head)).to_owned()
}

impl Frontmatter {
    /// `None` when the file has no frontmatter.
    pub(crate) fn of(text: &str) -> Option<Self> {
        split(text).0.map(Self::of_block)
    }

    /// Reads bare keys, such as a whole YAML file's.
    pub(crate) fn of_block(block: &str) -> Self {
        Self(serde_saphyr::from_str(block).unwrap_or_else(|_| read_by_line(block)))
    }

    /// A key's value as text; `None` when it is absent, empty, a list or a table.
    pub(crate) fn text(&self, key: &str) -> Option<String> {
        scalar(self.0.get(key)?)
    }

    /// A key's value as a list, whether it was written as one or as text with commas.
    pub(crate) fn list(&self, key: &str) -> Option<Vec<String>> {
        match self.0.get(key)? {
            Value::Array(items) => Some(split_list(&items.iter().filter_map(scalar).collect::<Vec<_>>().join(","))),
            other => scalar(other).map(|text| split_list(&text)),
        }
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Splits at commas outside brackets, so that `Agent(a, b)` stays whole.
fn split_list(text: &str) -> Vec<String> {
    let inner = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let mut depth = 0;
    let items = inner.split(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth <= 0
    });
    items.map(|item| unquoted(item).to_owned()).filter(|item| !item.is_empty()).collect()
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

fn without_comment(value: &str) -> &str {
    let value = value.trim();
    let closing_quote =
        value.chars().next().filter(|c| matches!(c, '"' | '\'')).and_then(|quote| value[1..].find(quote));
    let from = closing_quote.map_or(0, |at| at + 2);
    let comment = value[from..].find(" #").or_else(|| value[from..].find("\t#")).map(|at| from + at);
    if value.starts_with('#') { "" } else { unquoted(&value[..comment.unwrap_or(value.len())]) }
}

/// Takes unindented `key: value` lines, and the `- item` lines under a key. The last duplicate wins.
fn read_by_line(block: &str) -> Map<String, Value> {
    let mut keys = Map::new();
    let mut open_list = None;
    let mut lines = block.lines();
    while let Some(line) = lines.next() {
        let entry = line.split_once(':').filter(|(key, _)| {
            key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
        });
        if let Some((key, value)) = entry {
            let mut value = without_comment(value).to_owned();
            // A list in brackets may go on over indented lines.
            while value.starts_with('[')
                && !value.contains(']')
                && let Some(more) = lines.clone().next().filter(|next| next.starts_with([' ', '\t', ']']))
            {
                value = format!("{value} {}", without_comment(more));
                lines.next();
            }
            open_list = value.is_empty().then_some(key);
            keys.insert(key.to_owned(), if value.is_empty() { Value::Null } else { value.into() });
        } else if let (Some(key), Some(item)) = (open_list, line.trim_start().strip_prefix("- ")) {
            match &mut keys[key] {
                Value::Array(items) => items.push(without_comment(item).into()),
                empty => *empty = vec![without_comment(item)].into(),
            }
        }
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn valid_and_invalid_yaml_give_the_same_keys() {
        for description in ["plain", "Designs: screens: and flows"] {
            let text = format!(
                "---\nname: 'designer'\ndescription: {description}\nmodel: opus # pinned\n\
                 tools:\n  - Read\n# a note\n  - Agent(a, b)\nruntime-fallback: [codex,\n  agy]\n---\nBody\n"
            );
            let keys = Frontmatter::of(&text).unwrap();
            assert_eq!(keys.text("name").as_deref(), Some("designer"));
            assert_eq!(keys.text("model").as_deref(), Some("opus"));
            assert_eq!(keys.list("tools").unwrap(), ["Read", "Agent(a, b)"]);
            assert_eq!(keys.list("runtime-fallback").unwrap(), ["codex", "agy"]);
            assert_eq!(split(&text).1, "Body\n");
        }
    }

    #[test]
    fn a_rule_further_down_is_no_frontmatter() {
        assert!(Frontmatter::of("# Title\n---\nname: x\n---\n").is_none());
    }
}
