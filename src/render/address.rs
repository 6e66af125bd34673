//! The address of a view inside a page, such as `#cause=tool+results&session=4f2a`. `reports/templates/drill` draws the view.
//!
//! A table or a rule names its view in a header line: `opens: cause = 'session start', source = subject, agent`.
//! A term's value is a quoted text, or the column that it names, or else the column of its own name.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use url::form_urlencoded;

use crate::analysis::chart::pivot::is_tail;
use crate::analysis::drill::Moment;

/// The terms stay apart until a template writes them, so that the home in a path is abbreviated like any other text.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub(crate) struct Address(Vec<(String, String)>);

impl Address {
    pub(crate) fn of(key: &str, value: &str) -> Self {
        Self::default().with(key, value)
    }

    pub(crate) fn with(mut self, key: &str, value: &str) -> Self {
        self.0.push((key.into(), value.into()));
        self
    }

    /// The list of all that `key` can be.
    pub(crate) fn of_list(key: &str) -> Self {
        Self::of("list", key)
    }

    /// What a name in a chart opens. The one that stands for all others opens the whole list.
    pub(crate) fn of_chart_name(key: &str, name: &str) -> Self {
        if is_tail(name) { Self::of_list(key) } else { Self::of(key, name) }
    }

    /// The terms of a header line that names no column.
    pub(crate) fn of_terms(terms: &str) -> Option<Self> {
        Self::default().with_terms(terms, |_| None)
    }

    /// Adds the terms of a header line. It is `None` if a column that they name has no value.
    pub(crate) fn with_terms(self, terms: &str, column: impl Fn(&str) -> Option<Json>) -> Option<Self> {
        terms.split(", ").try_fold(self, |address, term| {
            let (key, value) = term.split_once(" = ").unwrap_or((term, term));
            Some(match value.strip_prefix('\'').and_then(|quoted| quoted.strip_suffix('\'')) {
                Some(text) => address.with(key, text),
                None => match column(value)? {
                    Json::String(text) => address.with(key, &text),
                    Json::Number(number) => address.with(key, &number.to_string()),
                    _ => return None,
                },
            })
        })
    }

    pub(crate) fn of_moment(moment: &Moment) -> Self {
        match moment {
            Moment::Call { session_id, turn, call_id } => Self::of("session", session_id)
                .with("prompt", &turn.map_or(String::new(), |turn| turn.to_string()))
                .with("call", call_id),
            Moment::Dispatch { agent, dispatch_id } => Self::of("agent", agent).with("dispatch", dispatch_id),
        }
    }

    pub(crate) fn href(&self) -> String {
        format!("#{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_take_texts_and_columns_and_keep_any_value_whole() {
        let row = serde_json::json!({"subject": "a&b=c \"d\"", "turn": 3, "agent": null});
        let href = |terms| Some(Address::default().with_terms(terms, |name| row.get(name).cloned())?.href());
        assert_eq!(
            href("cause = 'tool results', item = subject, turn").unwrap(),
            "#cause=tool+results&item=a%26b%3Dc+%22d%22&turn=3"
        );
        assert_eq!([href("agent"), href("branch")], [None, None]);
    }
}
