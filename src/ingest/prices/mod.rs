//! The prices in force: `queries/prices.csv`, then the user's updates, then the user's config.

mod calls;
mod list;
mod litellm;
mod names;
mod updates;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::calls::{Billing, Tariffs};
pub(crate) use self::list::{Card, Origin, Speed};
use self::list::{PriceList, have_same_rates};
use self::names::Names;
pub(super) use self::names::price_name;
use self::updates::Updates;
pub(crate) use self::updates::path as updates_file;
use crate::base::{files, queries};
use crate::settings::Settings;
use crate::store::Store;

/// Raise it when the rules of `names.rs` or `updates` change, so that stored names are looked up again.
const SPELLING_VERSION: u32 = 2;

/// The built-in list, and the user's file.
fn lists(settings: &Settings) -> Result<(PriceList, Updates)> {
    let built_in = PriceList::built_in()?;
    let updates = Updates::read(settings, &built_in.names());
    Ok((built_in, updates))
}

/// What is wrong with the user's file, and what follows from that.
pub(crate) fn warnings(settings: &Settings) -> Result<Vec<String>> {
    if updates_file(settings).exists() { Ok(lists(settings)?.1.warnings()) } else { Ok(Vec::new()) }
}

/// The built-in list with the user's updates, but for those that a later release has overtaken.
///
/// A period is as new as its newest row. One without `as_of` was typed in, and is never overtaken.
fn published(built_in: PriceList, updates: &Updates) -> PriceList {
    let last_seen = built_in.last_seen();
    let is_news = |card: &Card| {
        card.as_of.is_none() || last_seen.get(&(&card.model, card.speed)).is_none_or(|seen| *seen <= card.as_of)
    };
    let offered = PriceList::new(updates.cards().cloned().collect());
    let news = offered.periods().filter(|period| period.iter().any(is_news)).flatten().cloned().collect();
    built_in.with(news).withholding(&updates.withheld)
}

fn users_list(settings: &Settings) -> Result<PriceList> {
    let (built_in, updates) = lists(settings)?;
    let mut list = published(built_in, &updates);
    for (name, rates) in &settings.config.prices {
        list.configure(name, rates, settings.clock.utc_day()).with_context(|| settings.config_origin())?;
    }
    Ok(list)
}

/// The list with the rates of the project's own config, and the cards that those have become.
fn with_projects_own(mut list: PriceList, settings: &Settings) -> Result<(PriceList, Vec<Card>)> {
    let mut cards = Vec::new();
    for (name, rates) in &settings.config.own.prices {
        cards.extend(list.configure(name, rates, settings.clock.utc_day()).with_context(|| settings.config_origin())?);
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
        let updates = files::read_text(&updates_file(settings)).ok();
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
            for speed in Speed::ALL {
                let billed = list.billed_speed(&name, speed);
                let applies = |card: &&Card| card.model == name.price_model && card.speed == billed;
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
    /// The models for which it still has rates that are known to have ended.
    pub(crate) outdated: Vec<String>,
    cards: Vec<Card>,
}

impl Update {
    /// Compares LiteLLM's list with ours. It has no dates, so a changed rate counts from today.
    pub(crate) fn of(text: &str, settings: &Settings) -> Result<Self> {
        let ((built_in, updates), today) = (lists(settings)?, settings.clock.utc_day());
        let known = published(built_in.clone(), &updates);
        let (names, last_seen) = (known.names(), known.last_seen());
        let spelled = |card: Card| Card { model: names.listed(card.model.clone()), ..card };
        let offered = PriceList::new(litellm::parse(text)?.into_iter().map(spelled).collect());
        let mut update = Self { changes: Vec::new(), unchanged: 0, outdated: Vec::new(), cards: Vec::new() };
        for after in offered.periods().filter(|after| !known.withholds(&after[0].model)) {
            let Card { model, speed, .. } = &after[0];
            let before = known.on(today, model, *speed);
            let valid_from = if have_same_rates(before, after) {
                update.unchanged += 1;
                before[0].valid_from
            } else if built_in.has_ended(after, today) {
                update.outdated.push(model.clone());
                continue;
            } else {
                update.changes.push(Change { before: before.to_vec(), after: after.to_vec() });
                before.first().map(|_| today)
            };
            let as_of = last_seen.get(&(model, *speed)).copied().flatten().max(Some(today));
            update.cards.extend(after.iter().map(|card| Card { valid_from, as_of, ..card.clone() }));
        }
        update.outdated.dedup();
        Ok(update)
    }

    /// Keeps it with the earlier updates, whose periods still price the calls of their time.
    pub(crate) fn keep(&self, settings: &Settings) -> Result<()> {
        files::create_private_folder(&settings.places.data_folder())?;
        lists(settings)?.1.write_with(&self.cards)
    }
}
