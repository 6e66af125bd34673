//! Masks the rows that inspectors store, and changes text that is already stored.

use anyhow::Result;
use serde_json::Value as Json;

use super::{Store, table_row};
use crate::base::privacy::Class;
use crate::base::secrets;

/// The entry in `raw.meta` that says by which rules all stored text has been masked.
const MASKED: &str = "masked";

/// Raise this when less text is kept, so that an upgrade takes it out of stored rows too.
const MASKING_VERSION: &str = "2";

/// Whether a column of an inspector's table is masked. Places, ids and patterns are used, and so must stay exact.
pub(crate) fn is_masked_column(column: &str) -> bool {
    !matches!(Class::of("", column), Class::Project | Class::Path | Class::RelativePath)
        && !["_file", "folder", "_id", "session", "pattern"].iter().any(|ending| column.ends_with(ending))
}

/// Masks a row of an inspector, or the evidence of a finding.
pub(crate) fn mask_row(row: &mut serde_json::Map<String, Json>) {
    row.iter_mut().filter(|(column, _)| is_masked_column(column)).for_each(|(_, value)| secrets::mask_strings(value));
}

table_row! {
    struct Change {
        old: String,
        new: Option<String>,
    }
}

impl Store {
    pub(crate) fn is_masked(&self) -> Result<bool> {
        Ok(self.meta(MASKED)?.as_deref() == Some(MASKING_VERSION))
    }

    pub(crate) fn was_ever_masked(&self) -> Result<bool> {
        Ok(self.meta(MASKED)?.is_some())
    }

    pub(crate) fn note_masked(&self) -> Result<()> {
        self.set_meta(MASKED, MASKING_VERSION)
    }

    /// Sets the column `to` wherever `change` gives a new value for the text in `from`, and counts those rows.
    pub(crate) fn change_texts(
        &self,
        table: &str,
        (from, to): (&str, &str),
        change: impl Fn(&str) -> Option<Option<String>>,
    ) -> Result<usize> {
        self.apply_changes(table, &format!("stored.\"{from}\""), &format!("\"{to}\" = changes.new"), change)
    }

    /// Like [`Self::change_texts`], for a column of JSON or a list.
    pub(crate) fn change_json(&self, table: &str, column: &str, change: impl Fn(&mut Json)) -> Result<usize> {
        let assignment = format!("\"{column}\" = cast_to_type(changes.new::json, stored.\"{column}\")");
        self.apply_changes(table, &format!("to_json(stored.\"{column}\")::varchar"), &assignment, |old| {
            let old: Json = serde_json::from_str(old).ok()?;
            let mut new = old.clone();
            change(&mut new);
            (new != old).then(|| Some(new.to_string()))
        })
    }

    fn apply_changes(
        &self,
        table: &str,
        text: &str,
        assignment: &str,
        change: impl Fn(&str) -> Option<Option<String>>,
    ) -> Result<usize> {
        let texts: Vec<String> =
            self.column(&format!("select distinct {text} from {table} as stored where {text} is not null"), &[])?;
        let changes: Vec<_> = texts.into_iter().filter_map(|old| Some(Change { new: change(&old)?, old })).collect();
        if changes.is_empty() {
            return Ok(0);
        }
        self.script("create or replace temp table changes (old varchar, new varchar)")?;
        self.append("changes", &changes)?;
        self.execute(&format!("update {table} as stored set {assignment} from changes where {text} = changes.old"), &[])
    }
}
