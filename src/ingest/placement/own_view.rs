//! Lets a project's own aliases and prices shape what one run sees of that project.
//!
//! They reach the views as variables of the connection, so the store never holds them.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::ingest::prices::ProjectPrices;
use crate::settings::Settings;
use crate::store::Store;

#[derive(Deserialize)]
struct Placed {
    path: String,
    project: String,
    root: Option<String>,
}

pub(crate) fn apply(store: &Store, settings: &Settings) -> Result<()> {
    store.clear_view()?;
    store.shape_view("view.today", "date", settings.clock.utc_day().to_string())?;
    let has_prices = !settings.config.own.prices.is_empty();
    if settings.claims.is_empty() && !has_prices {
        return Ok(());
    }
    let project = &settings.project;
    let placed: Vec<Placed> = store.rows("select path, project, root from raw.logged_paths", &[])?;
    let is_claimed = |row: &&Placed| {
        let was_repository = row.root.as_ref() == Some(&row.project);
        settings.claims.iter().any(|claim| claim.covers(&row.project, was_repository, project))
    };
    let claimed: Vec<&str> = placed.iter().filter(is_claimed).map(|row| row.path.as_str()).collect();
    store.shape_view("view.project", "varchar", project.name.clone())?;
    shape(store, "view.claimed_paths", "varchar[]", &claimed)?;
    if !has_prices {
        return Ok(());
    }
    let own = placed.iter().filter(|row| Path::new(&row.project).starts_with(&project.name));
    let own: Vec<&str> = own.map(|row| row.path.as_str()).chain(claimed).collect();
    let ProjectPrices { cards, by_logged_model } = ProjectPrices::of(store, settings)?;
    shape(store, "view.priced_paths", "varchar[]", &own)?;
    // The views cast these, since they know the shape of a card.
    store.shape_view("view.cards", "varchar", serde_json::to_string(&cards)?)?;
    store.shape_view("view.cards_by_model", "varchar", serde_json::to_string(&by_logged_model)?)
}

fn shape(store: &Store, name: &'static str, sql_type: &str, value: &impl Serialize) -> Result<()> {
    store.shape_view(name, &format!("json::{sql_type}"), serde_json::to_string(value)?)
}
