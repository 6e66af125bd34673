//! The one Markdown reader: parsing, headings and line numbers for every inspector.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::base::frontmatter;

/// A Markdown file.
pub(crate) struct Document<'a> {
    text: &'a str,
    /// Where the text after the frontmatter starts.
    body_start: usize,
    line_starts: Vec<usize>,
}

/// A heading outside code fences.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Heading {
    pub(crate) level: usize,
    /// Its words, without emphasis or link syntax.
    pub(crate) text: String,
    pub(crate) line: usize,
    /// The bytes after it, up to the next heading of the same or a higher level.
    pub(crate) section: Range<usize>,
}

impl<'a> Document<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, body_start: text.len() - frontmatter::split(text).1.len(), line_starts }
    }

    /// The line, counted from 1, that holds a byte of the file.
    pub(crate) fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The events of the body, each with its bytes in the whole file.
    pub(crate) fn events(&self) -> impl Iterator<Item = (Event<'a>, Range<usize>)> + use<'a> {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_WIKILINKS;
        let start = self.body_start;
        let events = Parser::new_ext(&self.text[start..], options).into_offset_iter();
        events.map(move |(event, bytes)| (event, start + bytes.start..start + bytes.end))
    }

    pub(crate) fn headings(&self) -> Vec<Heading> {
        let mut headings: Vec<Heading> = Vec::new();
        let mut open_sections: Vec<usize> = Vec::new();
        let mut in_heading = false;
        for (event, bytes) in self.events() {
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    let level = level as usize;
                    while let Some(closed) = open_sections.pop_if(|open| headings[*open].level >= level) {
                        headings[closed].section.end = bytes.start;
                    }
                    open_sections.push(headings.len());
                    let line = self.line_of(bytes.start);
                    headings.push(Heading { level, text: String::new(), line, section: bytes.end..self.text.len() });
                    in_heading = true;
                }
                Event::End(TagEnd::Heading(_)) => in_heading = false,
                Event::Text(words) | Event::Code(words) if in_heading => {
                    if let Some(heading) = headings.last_mut() {
                        heading.text.push_str(&words);
                    }
                }
                _ => {}
            }
        }
        headings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fenced_heading_does_not_end_a_section() {
        let text = "---\nname: x\n---\n## *One*\n```\n## Fenced\n```\n### Two\n## Three\n";
        let headings = Document::new(text).headings();
        let found: Vec<_> = headings.iter().map(|heading| (heading.text.as_str(), heading.line)).collect();
        assert_eq!(found, [("One", 4), ("Two", 8), ("Three", 9)]);
        assert_eq!(&text[headings[0].section.clone()], "```\n## Fenced\n```\n### Two\n");
    }
}
