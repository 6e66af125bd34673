//! Today's rates with their age, and the models that have none.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::queries;
use crate::ingest::prices::Card;
use crate::store::Store;

#[derive(Debug, Serialize)]
pub(crate) struct Prices {
    pub(crate) rates: Vec<AgedCard>,
    pub(crate) unpriced: Vec<Unpriced>,
}

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct AgedCard {
    #[serde(flatten)]
    pub(crate) card: Card,
    /// `None` for the config's rates.
    pub(crate) age_days: Option<u64>,
}

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Unpriced {
    pub(crate) model: String,
    pub(crate) speed: Option<String>,
    pub(crate) calls: u64,
    pub(crate) tokens: u64,
}

impl Prices {
    /// Those of the models whose name holds `text`. The store must be narrowed.
    pub(crate) fn list(store: &Store, text: &str) -> Result<Self> {
        Ok(Self {
            rates: store.rows(queries::text("prices/rates.sql"), &[text.into()])?,
            unpriced: store.rows(queries::text("prices/unpriced.sql"), &[text.into()])?,
        })
    }
}
