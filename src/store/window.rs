//! Gives a connection its scope, its window and the rules' settings.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value as Json;

use super::{Param, Store};
use crate::projects::Project;
use crate::queries;
use crate::settings::Settings;

/// The views that many queries of one run read again and again.
const BUSY_VIEWS: [&str; 3] = ["window_dispatches", "window_tool_calls", "window_usage"];

/// Above this many stored rows, copying a window costs more than planning each query through its view.
const MAX_ROWS_TO_COPY: i64 = 100_000;

impl Store {
    /// The variables that [`Self::narrow`] sets, besides the rules' settings.
    pub(crate) const WINDOW_VARIABLES: [&str; 5] = ["since", "until", "now", "scope", "inspected_projects"];

    /// Creates the `window_` views and their helpers on this connection.
    pub(crate) fn narrow(&self, settings: &Settings, inspected: &[Project]) -> Result<()> {
        self.set_window_variables(settings, inspected)?;
        self.script(queries::text("window.sql"))
    }

    /// The first half of [`Self::narrow`], for a caller that creates only the views that it needs.
    pub(crate) fn set_window_variables(&self, settings: &Settings, inspected: &[Project]) -> Result<()> {
        let window = settings.window;
        self.set_variable("since", "timestamptz", window.since.map_or("-infinity".into(), Param::from))?;
        self.set_variable("until", "timestamptz", window.until.map_or("infinity".into(), Param::from))?;
        self.set_variable("now", "timestamptz", settings.clock.now.into())?;
        self.set_variable("scope", "varchar", settings.scope.project().into())?;
        let names: Vec<_> = inspected.iter().map(|project| &project.name).collect();
        self.set_variable("inspected_projects", "varchar", serde_json::to_string(&names)?.into())
    }

    /// Makes each setting available to `getvariable`. Names must be plain identifiers.
    pub(crate) fn set_settings(&self, settings: &BTreeMap<String, Json>) -> Result<()> {
        for (name, value) in settings {
            match value {
                Json::Bool(value) => self.set_variable(name, "boolean", (*value).into()),
                Json::Number(number) if number.is_i64() => self.set_variable(name, "bigint", number.as_i64().into()),
                Json::Number(number) => self.set_variable(name, "double", number.as_f64().into()),
                Json::Array(_) => self.set_variable(name, "json::varchar[]", value.to_string().into()),
                other => self.set_variable(name, "varchar", other.as_str().into()),
            }?;
        }
        Ok(())
    }

    pub(crate) fn set_variable(&self, name: &str, sql_type: &str, value: Param) -> Result<()> {
        self.execute(&format!("set variable \"{name}\" = ?::{sql_type}"), &[value]).map(drop)
    }

    /// Speeds up a run of many queries by copying a small window's rows once.
    pub(crate) fn copy_window(&self) -> Result<()> {
        let stored: Vec<i64> = self.column(queries::text("audit/stored_rows.sql"), &[])?;
        if stored.iter().sum::<i64>() > MAX_ROWS_TO_COPY {
            return Ok(());
        }
        for view in BUSY_VIEWS {
            self.script(&format!(
                "create or replace temp table {view}_copy as from {view};
                 create or replace temp view {view} as from {view}_copy"
            ))?;
        }
        Ok(())
    }
}
