//! The one classification of columns, by which a report, an export and a share decide what to hide.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::queries;

/// What a column of text may hold. `queries/privacy.toml` describes each class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Class {
    Name,
    Project,
    Path,
    RelativePath,
    Task,
    Branch,
    Signature,
    Text,
    Prompt,
    Machine,
}

static CLASSES: LazyLock<HashMap<String, Class>> = LazyLock::new(|| {
    let listed: HashMap<Class, Vec<String>> = toml::from_str(queries::text("privacy.toml")).expect("it is valid");
    listed.into_iter().flat_map(|(class, columns)| columns.into_iter().map(move |column| (column, class))).collect()
});

impl Class {
    /// A column that nobody has classified counts as text, which every redaction hides.
    pub(crate) fn of(table: &str, column: &str) -> Self {
        CLASSES.get(&format!("{table}.{column}")).or_else(|| CLASSES.get(column)).copied().unwrap_or(Self::Text)
    }

    /// Whether values of this DuckDB type can hold text, and so need a class.
    pub(crate) fn applies_to(sql_type: &str) -> bool {
        let plain =
            ["BOOLEAN", "INTEGER", "BIGINT", "UBIGINT", "HUGEINT", "DOUBLE", "DATE", "TIMESTAMP WITH TIME ZONE"];
        !plain.contains(&sql_type.trim_end_matches("[]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_has_one_class_and_an_unknown_one_is_text() {
        let listed: HashMap<Class, Vec<String>> = toml::from_str(queries::text("privacy.toml")).unwrap();
        assert_eq!(listed.values().map(Vec::len).sum::<usize>(), CLASSES.len());
        assert_eq!([Class::of("sources", "host"), Class::of("sources", "new_column")], [Class::Machine, Class::Text]);
    }
}
