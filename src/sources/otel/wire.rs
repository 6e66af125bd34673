//! The parts of OTLP's JSON that we read.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::ingest::json::{List, Object, Raw, wire};

wire! {
    "camelCase";
    /// One export. Tempo has `batches` for `resourceSpans`, and wraps its newer answers in `trace`.
    struct Export {
        resource_spans: List<Group<'a>>, batches: List<Group<'a>>, resource_logs: List<Group<'a>>, resource_metrics,
        trace: List<Export<'a>>,
    }
    /// What one resource sent.
    struct Group {
        resource: Object<Resource<'a>>,
        scope_spans: List<Scope<'a>>, instrumentation_library_spans: List<Scope<'a>>, scope_logs: List<Scope<'a>>,
    }
    struct Resource { attributes: List<Attribute<'a>> }
    struct Scope { spans: List<Item<'a>>, log_records: List<Item<'a>> }
    /// A span or a log record.
    struct Item {
        trace_id, span_id, parent_span_id, name, start_time_unix_nano, end_time_unix_nano,
        time_unix_nano, observed_time_unix_nano, event_name,
        body: Object<Value<'a>>,
        status: Object<Status<'a>>,
        attributes: List<Attribute<'a>>,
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

fn first<'a>(attributes: &[Attribute<'a>], keys: &[&str]) -> Raw<'a> {
    let found = keys.iter().find_map(|key| attributes.iter().find(|attribute| attribute.key.is(key)));
    found
        .map(|Attribute { value, .. }| {
            value
                .string_value
                .or(value.int_value)
                .or(value.double_value)
                .or(value.bool_value)
                .or(value.array_value)
                .or(value.kvlist_value)
        })
        .unwrap_or_default()
}

impl<'a> Sent<'a> {
    /// The value of the first of these attributes that it has.
    pub(super) fn get(&self, keys: &[&str]) -> Raw<'a> {
        first(&self.item.attributes, keys)
    }

    /// The same, or else its resource's.
    pub(super) fn inherit(&self, keys: &[&str]) -> Option<Cow<'a, str>> {
        self.get(keys).or(first(&self.resource.attributes, keys)).text()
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
