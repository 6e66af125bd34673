//! The variables by which the public views differ from one run to another.
//!
//! A view reads NULL for one that is not set, as it does in DuckDB's own client. Their names have a
//! dot, which no setting of a rule can have.

use anyhow::Result;

use super::Store;

/// Set while the macro `redactable` marks what it is given.
const MARKS: &str = "view.marks";

#[derive(Clone)]
pub(super) struct ViewVariable {
    name: &'static str,
    sql_type: String,
    value: String,
}

impl Store {
    /// Sets a variable here, and on every connection that is made from this one later.
    pub(crate) fn shape_view(&self, name: &'static str, sql_type: &str, value: String) -> Result<()> {
        self.set_variable(name, sql_type, value.as_str().into())?;
        self.view_variables.borrow_mut().push(ViewVariable { name, sql_type: sql_type.to_owned(), value });
        Ok(())
    }

    /// Has queries mark the private things in their words, for a redacted report.
    pub(crate) fn start_marking(&self) -> Result<()> {
        self.shape_view(MARKS, "boolean", "true".into())
    }

    pub(crate) fn is_marking(&self) -> bool {
        self.view_variables.borrow().iter().any(|variable| variable.name == MARKS)
    }

    /// Makes the views show the store as it is.
    pub(crate) fn clear_view(&self) -> Result<()> {
        self.view_variables
            .take()
            .iter()
            .try_for_each(|variable| self.script(&format!("reset variable \"{}\"", variable.name)))
    }

    pub(super) fn with_view_of(self, other: &Self) -> Result<Self> {
        for ViewVariable { name, sql_type, value } in other.view_variables.borrow().iter().cloned() {
            self.shape_view(name, &sql_type, value)?;
        }
        Ok(self)
    }
}
