//! Joins a Markdown file's wrapped lines into passages, so that words are judged in their sentence.

use std::ops::Range;
use std::rc::Rc;

use pulldown_cmark::{Event, HeadingLevel, LinkType, Tag, TagEnd};

use super::markdown::Document;
use super::readings::{Readings, Title};
use crate::base::frontmatter;

/// Stands for each byte of code or of a link in [`Passage::masked`].
pub(crate) const MASK: char = '\u{1}';

/// A paragraph, heading, list item or table row. Fenced code and HTML blocks make none.
#[derive(Debug, Default)]
pub(crate) struct Passage {
    /// Its words on one line, without markup.
    pub(crate) text: String,
    /// The same bytes with every span masked, so that punctuation in code ends no sentence.
    pub(crate) masked: String,
    pub(crate) spans: Vec<Span>,
    /// The masked heading that it stands under.
    pub(crate) heading: Rc<Title>,
    /// That heading and all those above it, the outermost first.
    pub(crate) outline: Rc<[Rc<Title>]>,
    pub(crate) is_heading: bool,
    /// For a list item, the masked text that introduces its list.
    pub(crate) lead_in: Rc<Title>,
    /// For a table row, the titles of the columns.
    columns: Rc<[Title]>,
    pub(crate) is_item: bool,
    pub(crate) is_quoted: bool,
    /// Where each piece of `text` starts, and its line in the file.
    lines: Vec<(usize, usize)>,
    /// In order, and none inside another.
    struck: Vec<Range<usize>>,
    readings: Readings,
}

/// Inline code or a link.
#[derive(Debug)]
pub(crate) struct Span {
    pub(crate) kind: SpanKind,
    pub(crate) bytes: Range<usize>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum SpanKind {
    Code,
    Link(String),
    WikiLink(String),
}

impl Passage {
    /// The line of the file that holds a byte of `text`.
    pub(crate) fn line_at(&self, at: usize) -> usize {
        let piece = self.lines.partition_point(|&(start, _)| start <= at);
        self.lines.get(piece.saturating_sub(1)).map_or(1, |&(_, line)| line)
    }

    pub(crate) fn is_struck(&self, at: usize) -> bool {
        self.struck
            .get(self.struck.partition_point(|struck| struck.end <= at))
            .is_some_and(|struck| struck.contains(&at))
    }

    /// The title of the table column that holds a byte.
    pub(crate) fn column_at(&self, at: usize) -> Option<&Title> {
        self.columns.first()?;
        let cell_starts: Rc<[usize]> =
            self.reading(|row| row.masked.match_indices(" | ").map(|(at, bar)| at + bar.len()).collect());
        self.columns.get(cell_starts.partition_point(|start| *start <= at))
    }

    /// What a function makes of the whole passage. It is called only the first time.
    pub(crate) fn reading<T: Clone + 'static>(&self, read: impl Fn(&Self) -> T + 'static) -> T {
        self.readings.of(self, read)
    }

    fn push(&mut self, words: &str, line: usize, is_masked: bool) {
        self.lines.push((self.text.len(), line));
        self.text.push_str(words);
        if is_masked {
            self.masked.extend(std::iter::repeat_n(MASK, words.len()));
        } else {
            self.masked.push_str(words);
        }
    }
}

#[derive(Default)]
struct Reader {
    passages: Vec<Passage>,
    open: Passage,
    /// The open headings, each with its level.
    headings: Vec<(HeadingLevel, Rc<Title>)>,
    outline: Rc<[Rc<Title>]>,
    lead_ins: Vec<Rc<Title>>,
    columns: Rc<[Title]>,
    opens_item: bool,
    quotes: usize,
}

impl Reader {
    /// Ends the open passage, and returns its masked text.
    fn close(&mut self) -> &str {
        let passage = std::mem::take(&mut self.open);
        if passage.text.is_empty() && passage.spans.is_empty() {
            return "";
        }
        self.passages.push(Passage {
            heading: self.outline.last().cloned().unwrap_or_default(),
            outline: self.outline.clone(),
            lead_in: self.lead_ins.last().cloned().unwrap_or_default(),
            columns: self.columns.clone(),
            is_item: std::mem::take(&mut self.opens_item),
            is_quoted: self.quotes > 0,
            ..passage
        });
        self.passages.last().map_or("", |passage| &passage.masked)
    }

    /// A heading stands under those of a higher level, and not under the one before it.
    fn close_heading(&mut self, level: HeadingLevel) {
        let outline = |headings: &[(HeadingLevel, Rc<Title>)]| headings.iter().map(|(_, text)| text.clone()).collect();
        self.headings.retain(|(open, _)| *open < level);
        (self.outline, self.open.is_heading) = (outline(&self.headings), true);
        let text = Rc::new(Title::new(self.close()));
        self.headings.push((level, text));
        self.outline = outline(&self.headings);
    }
}

/// A passage for the value on each line of the frontmatter.
pub(crate) fn of_frontmatter(text: &str) -> Vec<Passage> {
    let Some(block) = frontmatter::split(text).0 else { return Vec::new() };
    let first_line = text.len() - text.trim_start_matches('\n').len() + 2;
    let mut passages = Vec::new();
    for (line, number) in block.lines().zip(first_line..) {
        // Asterisks here belong to globs.
        for mut passage in of(&line.split_once(": ").map_or(line, |(_, value)| value).trim().replace('*', "\\*")) {
            passage.lines.iter_mut().for_each(|(_, line)| *line = number);
            passages.push(passage);
        }
    }
    passages
}

pub(crate) fn of(text: &str) -> Vec<Passage> {
    let document = Document::new(text);
    let mut reader = Reader::default();
    let (mut links, mut strikes, mut in_fence) = (Vec::new(), Vec::new(), false);
    for (event, bytes) in document.events() {
        let (line, at) = (document.line_of(bytes.start), reader.open.text.len());
        match event {
            Event::Text(_) if in_fence => {}
            Event::Text(words) => reader.open.push(&words, line, !links.is_empty()),
            Event::SoftBreak | Event::HardBreak => reader.open.push(" ", line, !links.is_empty()),
            // A placeholder such as `<name>` reads as a tag.
            Event::InlineHtml(tag) if !tag.starts_with("<!--") => reader.open.push(&tag, line, !links.is_empty()),
            Event::Code(code) => {
                reader.open.push(&code, line, true);
                if links.is_empty() {
                    reader.open.spans.push(Span { kind: SpanKind::Code, bytes: at..at + code.len() });
                }
            }
            Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
                reader.open.push("", line, false);
                links.push(match link_type {
                    LinkType::WikiLink { .. } => (at, SpanKind::WikiLink(dest_url.to_string())),
                    LinkType::Email => (at, SpanKind::Link(format!("mailto:{dest_url}"))),
                    _ => (at, SpanKind::Link(dest_url.to_string())),
                });
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                reader.open.spans.extend(links.pop().map(|(start, kind)| Span { kind, bytes: start.min(at)..at }));
            }
            // One tilde on each side is more often "about 5" or a home folder than a deletion.
            Event::Start(Tag::Strikethrough) => strikes.push(text[bytes].starts_with("~~").then_some(at)),
            Event::End(TagEnd::Strikethrough) => {
                if let Some(from) = strikes.pop().flatten() {
                    let struck = &mut reader.open.struck;
                    struck.truncate(struck.partition_point(|inner| inner.start < from));
                    struck.push(from..at);
                }
            }
            Event::End(TagEnd::TableCell) => reader.open.push(" | ", line, false),
            Event::End(TagEnd::TableHead) => reader.columns = reader.close().split(" | ").map(Title::new).collect(),
            Event::End(TagEnd::Table) => reader.columns = Rc::default(),
            Event::End(TagEnd::Heading(level)) => reader.close_heading(level),
            Event::Start(Tag::List(_)) => {
                reader.close();
                let before = reader.passages.last().map_or("", |passage| &passage.masked);
                reader.lead_ins.push(Rc::new(Title::new(before)));
            }
            Event::End(TagEnd::List(_)) => drop(reader.lead_ins.pop()),
            Event::Start(Tag::Item) => reader.opens_item = true,
            Event::Start(Tag::BlockQuote(_)) => {
                reader.close();
                reader.quotes += 1;
            }
            Event::End(TagEnd::BlockQuote(_)) => reader.quotes = reader.quotes.saturating_sub(1),
            Event::Start(Tag::CodeBlock(_)) => {
                reader.close();
                in_fence = true;
            }
            Event::End(TagEnd::CodeBlock) => in_fence = false,
            Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::Table(_))
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableRow) => drop(reader.close()),
            _ => {}
        }
    }
    reader.passages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_lines_join_and_keep_their_numbers() {
        let passages = of("# Title\nRemoved:\n- one `a.b`\n  and ~~two~~\n```\nfenced\n```\n");
        let [_, _, item] = &passages[..] else { panic!("{passages:?}") };
        assert_eq!((item.text.as_str(), &**item.heading, &**item.lead_in), ("one a.b and two", "Title", "Removed:"));
        assert_eq!(item.masked, "one \u{1}\u{1}\u{1} and two");
        assert_eq!((item.line_at(4), item.line_at(12), item.is_struck(12), item.is_item), (3, 4, true, true));
    }

    #[test]
    fn a_parenthesis_after_a_wiki_link_is_prose() {
        let passages = of("See [[deploys]](carefully).");
        let kinds: Vec<_> = passages[0].spans.iter().map(|span| &span.kind).collect();
        assert_eq!(kinds, [&SpanKind::WikiLink("deploys".into())]);
    }
}
