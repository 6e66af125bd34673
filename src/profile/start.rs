//! Shares the tokens of a thread's start among the parts whose sizes are logged.

use super::StartPart;

/// About so much English text or code makes a token.
pub(crate) const BYTES_PER_TOKEN: i64 = 4;

/// What a part of a start is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PartKind {
    /// The client's system prompt.
    System,
    /// The descriptions of the client's own tools.
    Tools,
    /// Anything else that the client adds, such as the date or the state of git.
    Notes,
    Prompt,
    Instructions,
    Skill,
    Agent,
    Mcp,
    Hook,
}

impl PartKind {
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Tools => "tools",
            Self::Notes => "notes",
            Self::Prompt => "prompt",
            Self::Instructions => "instructions",
            Self::Skill => "skill",
            Self::Agent => "agent",
            Self::Mcp => "mcp",
            Self::Hook => "hook",
        }
    }
}

const SYSTEM: &str = PartKind::System.name();
const TOOLS: &str = PartKind::Tools.name();
const NOTES: &str = PartKind::Notes.name();
const PROMPT: &str = PartKind::Prompt.name();

/// One item of a start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct StartItem<'a> {
    pub(crate) kind: &'a str,
    pub(crate) name: Option<&'a str>,
    pub(crate) bytes: Option<i64>,
    pub(crate) tokens: i64,
}

/// Items whose tokens add up to those of the start. The parts must be sorted.
///
/// What no part explains is the client's own if both its system prompt and its tools are logged, and else `unitemised`.
/// Without the system prompt, the client's notes would pass for all of its part, so they are `unitemised` too.
pub(crate) fn itemise(parts: &[StartPart], start_tokens: i64) -> Vec<StartItem<'_>> {
    let has = |kind| parts.iter().any(|part| &*part.kind == kind);
    let is_clients = |part: &StartPart| [SYSTEM, TOOLS, NOTES].contains(&&*part.kind);
    let item = |kind, name, bytes| StartItem { kind, name, bytes, tokens: 0 };
    let size =
        |parts: &mut dyn Iterator<Item = &StartPart>| Some(parts.map(|part| part.bytes).fold(0, i64::saturating_add));

    let mut items = Vec::new();
    if has(SYSTEM) {
        items.push(item("client", None, size(&mut parts.iter().filter(|part| is_clients(part)))));
    }
    let named = parts.chunk_by(|a, b| (&a.kind, &a.name) == (&b.kind, &b.name));
    let named = named.filter(|same| !is_clients(&same[0]) && (&*same[0].kind != PROMPT || has(SYSTEM)));
    items.extend(named.map(|same| item(&same[0].kind, same[0].name.as_deref(), size(&mut same.iter()))));

    // If the parts are larger than the start can have been, all shrink alike.
    let all_bytes: i128 = items.iter().filter_map(|item| item.bytes).map(i128::from).sum();
    let room = (i128::from(start_tokens) * i128::from(BYTES_PER_TOKEN)).max(all_bytes).max(1);
    let (mut bytes, mut given) = (0, 0);
    for item in &mut items {
        bytes += i128::from(item.bytes.unwrap_or(0));
        item.tokens = (bytes * i128::from(start_tokens) / room) as i64 - given;
        given += item.tokens;
    }
    match start_tokens - given {
        0 => {}
        rest if has(SYSTEM) && has(TOOLS) => items[0].tokens += rest,
        rest => items.push(StartItem { tokens: rest, ..item("unitemised", None, None) }),
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn itemised(parts: &[(&str, i64)], start_tokens: i64) -> String {
        let part = |&(kind, bytes): &(&str, i64)| StartPart { kind: kind.into(), bytes, ..StartPart::default() };
        let parts: Vec<_> = parts.iter().map(part).collect();
        let shown = |item: &StartItem| format!("{} {}", item.kind, item.tokens);
        itemise(&parts, start_tokens).iter().map(shown).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn the_items_add_up_to_the_start_whatever_is_logged() {
        assert_eq!(itemised(&[], 900), "unitemised 900");
        assert_eq!(itemised(&[(NOTES, 40), (PROMPT, 40), ("skill", 400)], 900), "skill 100, unitemised 800");
        assert_eq!(itemised(&[("hook", 40), ("hook", 40), (SYSTEM, 400)], 900), "client 100, hook 20, unitemised 780");
        assert_eq!(itemised(&[(PROMPT, 40), (SYSTEM, 400), (TOOLS, 400)], 900), "client 890, prompt 10");
        assert_eq!(itemised(&[("mcp", 6000), ("skill", 3000)], 900), "mcp 600, skill 300");
    }
}
