//! Reads a stream of server-sent events.

use std::io::{BufRead, BufReader, Read, Take};
use std::time::Duration;

use super::trace::Failure;
use super::web::read_failure;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Event {
    /// Empty for the default kind, a message.
    pub(super) name: String,
    pub(super) data: String,
}

pub(super) struct Events<R> {
    reader: BufReader<Take<R>>,
    /// The time limit that the reader is under, for the wording of a failure.
    limit: Duration,
}

impl<R: Read> Events<R> {
    pub(super) fn new(reader: BufReader<Take<R>>, limit: Duration) -> Self {
        Self { reader, limit }
    }

    /// The next event that has data. A probe reads only while it waits for one, so the end is a failure.
    pub(super) fn next_event(&mut self) -> Result<Event, Failure> {
        let (mut event, mut bytes) = (Event::default(), Vec::new());
        loop {
            bytes.clear();
            let length = self.reader.read_until(b'\n', &mut bytes).map_err(|error| read_failure(error, self.limit))?;
            if self.reader.get_ref().limit() == 0 {
                return Err(Failure::EndlessOutput);
            }
            let line = String::from_utf8_lossy(&bytes);
            let line = line.trim_end_matches(['\r', '\n']).trim_start_matches('\u{feff}');
            match line.split_once(':').map(|(field, value)| (field, value.trim_start())) {
                Some(("event", name)) => event.name = name.to_owned(),
                Some(("data", data)) => event.data.extend([if event.data.is_empty() { "" } else { "\n" }, data]),
                _ if !line.is_empty() => {}
                _ if !event.data.is_empty() => return Ok(event),
                _ if length == 0 => return Err(Failure::Garbled("its event stream ended without an answer".into())),
                _ => event = Event::default(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_empty_events_are_passed_over() {
        let stream =
            ": ping\r\n\r\nevent: prime\nid: 1\ndata:\n\nevent: endpoint\r\ndata: /m?a=b:c\r\n\r\ndata: {\ndata:}";
        let mut events = Events::new(BufReader::new(stream.as_bytes().take(1000)), Duration::ZERO);
        assert_eq!(events.next_event().unwrap(), Event { name: "endpoint".into(), data: "/m?a=b:c".into() });
        assert_eq!(events.next_event().unwrap(), Event { name: String::new(), data: "{\n}".into() });
        assert!(matches!(events.next_event(), Err(Failure::Garbled(_))));
        let mut endless = Events::new(BufReader::new(std::io::repeat(b'x').take(1000)), Duration::ZERO);
        assert!(matches!(endless.next_event(), Err(Failure::EndlessOutput)));
    }
}
