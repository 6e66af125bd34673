//! The parts of OTLP's JSON that we read, and of the flat records that Copilot CLI writes in its place.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Deserializer};

use crate::ingest::json::{Entries, List, Object, Raw, Reason, wire};

wire! {
    "camelCase";
    /// One export. Tempo has `batches` for `resourceSpans`, and wraps its newer answers in `trace`.
    struct Export {
        resource_spans: List<Group<'a>>, batches: List<Group<'a>>, resource_logs: List<Group<'a>>, resource_metrics,
        trace: List<Export<'a>>,
        /// A flat record is one span, metric or log record, and has the fields from here on.
        #[serde(rename = "type")] kind,
        trace_id, span_id, parent_span_id, name, start_time, end_time,
        status: Object<Status<'a>>, attributes: Attributes<'a>, resource: Object<Resource<'a>>,
        #[serde(skip)] flat_span: Option<Item<'a>>,
    }
    /// What one resource sent.
    struct Group {
        resource: Object<Resource<'a>>,
        scope_spans: List<Scope<'a>>, instrumentation_library_spans: List<Scope<'a>>, scope_logs: List<Scope<'a>>,
    }
    struct Resource { attributes: Attributes<'a> }
    struct Scope { spans: List<Item<'a>>, log_records: List<Item<'a>> }
    /// A span or a log record.
    struct Item {
        trace_id, span_id, parent_span_id, name, start_time_unix_nano, end_time_unix_nano,
        time_unix_nano, observed_time_unix_nano, event_name,
        body: Object<Value<'a>>,
        status: Object<Status<'a>>,
        attributes: Attributes<'a>,
    }
    struct Status { code, message }
    struct Attribute { key, value: Object<Value<'a>> }
    struct Value { string_value, int_value, double_value, bool_value, array_value, kvlist_value }
}

/// A span or a log record, with the resource that sent it and its export's line.
#[derive(Clone, Copy)]
pub(super) struct Sent<'a> {
    pub(super) item: &'a Item<'a>,
    pub(super) resource: &'a Resource<'a>,
    pub(super) line: u64,
}

/// A list of keys with typed values or, in a flat record, a plain object.
#[derive(Debug, Default)]
pub(crate) struct Attributes<'a>(Vec<(Cow<'a, str>, Raw<'a>)>);

impl<'de: 'a, 'a> Deserialize<'de> for Attributes<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let plain = |Attribute { key, value }: Attribute<'a>| {
            let Value { string_value, int_value, double_value, bool_value, array_value, kvlist_value } = *value;
            let value = string_value.or(int_value).or(double_value).or(bool_value).or(array_value).or(kvlist_value);
            Some((key.text()?, value))
        };
        let raw = Raw::deserialize(deserializer)?;
        Ok(Self(if raw.json().is_some_and(|json| json.starts_with('{')) {
            Entries::of(raw).unwrap_or_default().0
        } else {
            raw.parse::<List<Attribute>>().unwrap_or_default().into_iter().filter_map(plain).collect()
        }))
    }
}

impl<'a> Attributes<'a> {
    fn first(&self, keys: &[&str]) -> Raw<'a> {
        let found = keys.iter().find_map(|key| self.0.iter().find(|(name, _)| name == key));
        found.map(|(_, value)| *value).unwrap_or_default()
    }
}

impl<'a> Export<'a> {
    /// Moves the fields of a flat span to where OTLP has them.
    pub(super) fn unflattened(mut self) -> Self {
        if self.kind.is("span") {
            let Self { trace_id, span_id, parent_span_id, name, start_time, end_time, .. } = self;
            let (status, attributes) = (std::mem::take(&mut self.status), std::mem::take(&mut self.attributes));
            let (start_time_unix_nano, end_time_unix_nano) = (start_time, end_time);
            self.flat_span = Some(Item {
                trace_id,
                span_id,
                parent_span_id,
                name,
                start_time_unix_nano,
                end_time_unix_nano,
                status,
                attributes,
                ..Item::default()
            });
        }
        self
    }
}

/// A time, which a flat span gives as seconds and nanoseconds.
pub(super) fn time(value: Raw, key: &str) -> Result<DateTime<Utc>, Reason> {
    match value.json().filter(|json| json.starts_with('[')).and_then(|_| value.parse::<Vec<u64>>()).as_deref() {
        Some([seconds, nanos]) => Raw::of(&format!("{seconds}.{nanos:09}")).time(key),
        _ => value.time(key),
    }
}

impl<'a> Sent<'a> {
    /// The value of the first of these attributes that it has.
    pub(super) fn get(&self, keys: &[&str]) -> Raw<'a> {
        self.item.attributes.first(keys)
    }

    /// The same, or else its resource's.
    pub(super) fn inherit(&self, keys: &[&str]) -> Option<Cow<'a, str>> {
        self.get(keys).or(self.resource.attributes.first(keys)).text()
    }
}

/// An id in hexadecimal, as most exporters write it; others use Base64. `None` for a missing one.
pub(super) fn id(value: Raw) -> Option<String> {
    let text = value.text()?;
    let hex = match STANDARD.decode(&*text) {
        Ok(bytes) if text.ends_with('=') => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
        _ => text.to_lowercase(),
    };
    Some(hex).filter(|hex: &String| hex.bytes().any(|digit| digit != b'0'))
}
