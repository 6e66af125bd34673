//! The prices in force: `queries/prices.csv`, then the user's updates, then the user's config.

mod calls;
mod list;
mod litellm;
mod names;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::calls::{Billing, Tariffs};
use self::list::PriceList;
pub(crate) use self::list::{Card, Origin, Speed};
use self::names::Names;
pub(super) use self::names::price_name;
use crate::base::{files, queries};
use crate::settings::Settings;
use crate::store::Store;

/// Raise it when the rules of `names.rs` change, so that stored names are looked up again.
const SPELLING_VERSION: u32 = 1;

/// Holds what `prices --update` has taken in.
pub(crate) fn updates_file(settings: &Settings) -> PathBuf {
    settings.places.data_folder().join("prices.csv")
}

fn updates(settings: &Settings) -> Result<PriceList> {
    let path = updates_file(settings);
    PriceList::parse(&files::read_text(&path)?.unwrap_or_default(), Origin::Update)
        .with_context(|| format!("cannot read the prices in {}, so mend or remove that file", path.display()))
}

/// The built-in list with the user's updates, but for those that a later release has overtaken.
fn published(settings: &Settings) -> Result<PriceList> {
    let (built_in, updates) = (PriceList::built_in()?, updates(settings)?);
    let last_seen = built_in.last_seen();
    let is_news = |card: &&Card| last_seen.get(&(&card.model, card.speed)).is_none_or(|seen| *seen <= card.as_of);
    let news = updates.cards().iter().filter(is_news).cloned().collect();
    Ok(built_in.with(news))
}

fn users_list(settings: &Settings) -> Result<PriceList> {
    let mut list = published(settings)?;
    for (name, rates) in &settings.config.prices {
        list.configure(name, rates, settings.clock.utc_day()).with_context(|| settings.config_origin())?;
    }
    Ok(list)
}

/// The list with the rates of the project's own config, and the cards that those have become.
fn with_projects_own(mut list: PriceList, settings: &Settings) -> Result<(PriceList, Vec<Card>)> {
    let mut cards = Vec::new();
    for (name, rates) in &settings.config.own.prices {
        cards.push(list.configure(name, rates, settings.clock.utc_day()).with_context(|| settings.config_origin())?);
    }
    cards.retain(|card| list.cards().contains(card));
    Ok((list, cards))
}

/// Brings the stored cards in line with this version, the updates and the user's config.
pub(crate) fn save(store: &Store, settings: &Settings) -> Result<()> {
    NewPrices::unless_stored(store, settings)?.map_or(Ok(()), |prices| prices.save(store))
}

/// The cards that are to replace the stored ones.
pub(super) struct NewPrices {
    list: PriceList,
    digest: String,
}

impl NewPrices {
    pub(super) fn unless_stored(store: &Store, settings: &Settings) -> Result<Option<Self>> {
        let updates = files::read_text(&updates_file(settings))?;
        let inputs =
            format!("{SPELLING_VERSION}{}{updates:?}{:?}", queries::text("prices.csv"), settings.config.prices);
        let digest = format!("{:x}", xxh3_64(inputs.as_bytes()));
        if store.meta("prices")?.as_ref() == Some(&digest) {
            return Ok(None);
        }
        Ok(Some(Self { list: users_list(settings)?, digest }))
    }

    pub(super) fn save(&self, store: &Store) -> Result<()> {
        store.transaction(|| {
            store.script("delete from raw.prices; delete from raw.model_names")?;
            store.insert("raw.prices", self.list.cards())?;
            look_up_models(store)?;
            store.set_meta("prices", &self.digest)
        })
    }
}

/// Finds the listed model behind each logged name that has not been looked up yet.
pub(crate) fn look_up_models(store: &Store) -> Result<()> {
    let models: Vec<String> = store.column(queries::text("ingest/new_models.sql"), &[])?;
    if models.is_empty() {
        return Ok(());
    }
    let names = Names::new(store.column("select distinct model from raw.prices", &[])?);
    store.insert("raw.model_names", &models.iter().map(|model| names.resolve(model)).collect::<Vec<_>>())
}

/// The cards of a project's own config.
pub(super) struct ProjectPrices {
    pub(super) cards: Vec<Card>,
    /// The card for each logged model and speed that one applies to, by `model:speed`.
    pub(super) by_logged_model: BTreeMap<String, Card>,
}

impl ProjectPrices {
    pub(super) fn of(store: &Store, settings: &Settings) -> Result<Self> {
        let (list, cards) = with_projects_own(users_list(settings)?, settings)?;
        let (names, mut by_logged_model) = (list.names(), BTreeMap::new());
        for model in store.column::<String>("select model from raw.model_names", &[])? {
            let name = names.resolve(&model);
            for speed in [Speed::Standard, Speed::Fast] {
                let applies =
                    |card: &&Card| card.model == name.price_model && card.speed == name.speed.unwrap_or(speed);
                by_logged_model
                    .extend(cards.iter().find(applies).map(|card| (format!("{model}:{}", speed.name()), card.clone())));
            }
        }
        Ok(Self { cards, by_logged_model })
    }
}

/// A model's cards at one speed, before and after an update. A new model had none.
pub(crate) struct Change {
    pub(crate) before: Vec<Card>,
    pub(crate) after: Vec<Card>,
}

/// What a newer list says about the models that it has.
pub(crate) struct Update {
    pub(crate) changes: Vec<Change>,
    pub(crate) unchanged: usize,
    cards: Vec<Card>,
}

impl Update {
    /// Compares LiteLLM's list with ours. It has no dates, so a changed rate counts from today.
    pub(crate) fn of(text: &str, settings: &Settings) -> Result<Self> {
        let (known, today) = (published(settings)?, settings.clock.utc_day());
        let (names, last_seen) = (known.names(), known.last_seen());
        let spelled = |card: Card| Card { model: names.listed(card.model.clone()), ..card };
        let offered = PriceList::new(litellm::parse(text)?.into_iter().map(spelled).collect());
        let mut update = Self { changes: Vec::new(), unchanged: 0, cards: Vec::new() };
        for after in offered.periods() {
            let Card { model, speed, .. } = &after[0];
            let before = known.on(today, model, *speed);
            let rates = |card: &Card| (card.above_prompt_tokens, card.rates());
            let valid_from = if before.iter().map(rates).eq(after.iter().map(rates)) {
                update.unchanged += 1;
                before[0].valid_from
            } else {
                update.changes.push(Change { before: before.to_vec(), after: after.to_vec() });
                before.first().map(|_| today)
            };
            let as_of = last_seen.get(&(model, *speed)).copied().flatten().max(Some(today));
            update.cards.extend(after.iter().map(|card| Card { valid_from, as_of, ..card.clone() }));
        }
        Ok(update)
    }

    /// Keeps it with the earlier updates, whose periods still price the calls of their time.
    pub(crate) fn keep(&self, settings: &Settings) -> Result<()> {
        let all = updates(settings)?.with(self.cards.clone());
        files::create_private_folder(&settings.places.data_folder())?;
        files::write_atomically(&updates_file(settings), &all.to_csv()?)
    }
}
