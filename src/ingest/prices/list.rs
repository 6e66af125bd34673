//! A list of rate cards. Each model and speed has periods, and each period a card per prompt size.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::names::{Names, price_name};
use crate::base::queries;
use crate::settings::config::Rates;

const COLUMNS: [&str; 10] = [
    "model",
    "speed",
    "above_prompt_tokens",
    "input",
    "output",
    "cache_read",
    "cache_write_5m",
    "cache_write_1h",
    "as_of",
    "valid_from",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Speed {
    #[default]
    Standard,
    Fast,
}

impl Speed {
    /// Any speed but the fast one is the standard.
    pub(crate) fn named(name: &str) -> Self {
        if name == Self::Fast.name() { Self::Fast } else { Self::Standard }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Fast => "fast",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Origin {
    #[default]
    BuiltIn,
    Update,
    Config,
}

/// Rates in US dollars per million tokens, and when they apply.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Card {
    pub(crate) model: String,
    pub(crate) speed: Speed,
    pub(crate) above_prompt_tokens: u64,
    #[serde(default)]
    pub(crate) up_to_prompt_tokens: Option<u64>,
    pub(crate) input: f64,
    pub(crate) output: f64,
    pub(crate) cache_read: f64,
    pub(crate) cache_write_5m: f64,
    pub(crate) cache_write_1h: f64,
    pub(crate) as_of: Option<NaiveDate>,
    #[serde(default)]
    pub(crate) origin: Origin,
    pub(crate) valid_from: Option<NaiveDate>,
    #[serde(default)]
    pub(crate) valid_to: Option<NaiveDate>,
}

impl Card {
    pub(crate) fn rates(&self) -> [f64; 5] {
        [self.input, self.output, self.cache_read, self.cache_write_5m, self.cache_write_1h]
    }

    pub(super) fn has_sane_rates(&self) -> bool {
        self.rates().iter().all(|rate| (0.0..=1e6).contains(rate))
    }

    fn series(&self) -> (&str, Speed) {
        (&self.model, self.speed)
    }

    fn period(&self) -> (&str, Speed, Option<NaiveDate>) {
        (&self.model, self.speed, self.valid_from)
    }
}

/// Cards in order, whose ranges of days and of prompt sizes never overlap.
#[derive(Clone, Debug, Default)]
pub(super) struct PriceList(Vec<Card>);

impl PriceList {
    /// Only the start of each range is given, and its end follows from the next, so none can overlap.
    pub(super) fn new(mut cards: Vec<Card>) -> Self {
        cards.sort_by(|a, b| (a.period(), a.above_prompt_tokens).cmp(&(b.period(), b.above_prompt_tokens)));
        cards.dedup_by(|a, b| (a.period(), a.above_prompt_tokens) == (b.period(), b.above_prompt_tokens));
        for at in (0..cards.len()).rev() {
            let (card, next) = (&cards[at], cards.get(at + 1));
            let ends = match next.filter(|next| next.series() == card.series()) {
                Some(next) if next.valid_from == card.valid_from => (Some(next.above_prompt_tokens), next.valid_to),
                next => (None, next.and_then(|next| next.valid_from?.pred_opt())),
            };
            (cards[at].up_to_prompt_tokens, cards[at].valid_to) = ends;
        }
        Self(cards)
    }

    pub(super) fn built_in() -> Result<Self> {
        Self::parse(queries::text("prices.csv"), Origin::BuiltIn)
    }

    pub(super) fn parse(text: &str, origin: Origin) -> Result<Self> {
        let mut reader = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(text.as_bytes());
        let card = |card: csv::Result<Card>| {
            let card = card?;
            ensure!(card.has_sane_rates(), "{} has a rate that is not between 0 and 1,000,000", card.model);
            Ok(Card { origin, ..card })
        };
        reader.deserialize().map(card).collect::<Result<_>>().map(Self::new)
    }

    pub(super) fn to_csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(COLUMNS)?;
        for card in &self.0 {
            let rates = card.rates().map(|rate| rate.to_string());
            writer.serialize((
                &card.model,
                card.speed,
                card.above_prompt_tokens,
                rates,
                card.as_of,
                card.valid_from,
            ))?;
        }
        Ok(writer.into_inner()?)
    }

    pub(super) fn cards(&self) -> &[Card] {
        &self.0
    }

    pub(super) fn names(&self) -> Names {
        Names::new(self.0.iter().map(|card| card.model.clone()).collect())
    }

    /// The cards of each period.
    pub(super) fn periods(&self) -> impl Iterator<Item = &[Card]> {
        self.0.chunk_by(|a, b| a.period() == b.period())
    }

    /// A model's cards on one day, by the size of the prompt. There are none if it is not listed.
    pub(super) fn on(&self, day: NaiveDate, model: &str, speed: Speed) -> &[Card] {
        let has_begun = |period: &&[Card]| period[0].series() == (model, speed) && period[0].valid_from <= Some(day);
        self.periods().filter(has_begun).last().unwrap_or_default()
    }

    /// When each model's rates at each speed were last seen.
    pub(super) fn last_seen(&self) -> BTreeMap<(&str, Speed), Option<NaiveDate>> {
        let mut days = BTreeMap::new();
        for card in &self.0 {
            let day: &mut Option<NaiveDate> = days.entry(card.series()).or_default();
            *day = card.as_of.max(*day);
        }
        days
    }

    /// Adds the periods of another list. Each replaces the one that begins on the same day.
    pub(super) fn with(mut self, mut newer: Vec<Card>) -> Self {
        self.0.retain(|card| !newer.iter().any(|new| new.period() == card.period()));
        self.0.append(&mut newer);
        Self::new(self.0)
    }

    /// Gives one model the config's rates, for all days and prompts. `model:fast` names the fast card.
    pub(super) fn configure(&mut self, name: &str, rates: &Rates, today: NaiveDate) -> Result<Card> {
        let (model, speed) = name.strip_suffix(":fast").map_or((name, Speed::Standard), |model| (model, Speed::Fast));
        let model = self.names().listed(price_name(model));
        let listed = self.on(today, &model, speed).first();
        let (Some(input), Some(output)) =
            (rates.input.or(listed.map(|card| card.input)), rates.output.or(listed.map(|card| card.output)))
        else {
            bail!("[prices.\"{name}\"] is a new model, so it needs both input and output");
        };
        // Cache rates that are left out keep their ratio to the input rate.
        let cache = |given: Option<f64>, rate: fn(&Card) -> f64, usual_ratio: f64| {
            let ratio = listed.filter(|card| card.input > 0.0).map(|card| rate(card) / card.input);
            given.unwrap_or(input * ratio.unwrap_or(usual_ratio))
        };
        let card = Card {
            cache_read: cache(rates.cache_read, |card| card.cache_read, 0.1),
            cache_write_5m: cache(rates.cache_write_5m, |card| card.cache_write_5m, 1.25),
            cache_write_1h: cache(rates.cache_write_1h, |card| card.cache_write_1h, 2.0),
            model,
            speed,
            input,
            output,
            origin: Origin::Config,
            ..Card::default()
        };
        if !card.has_sane_rates() {
            bail!("[prices.\"{name}\"] has a rate that is not between 0 and 1,000,000 dollars per million tokens");
        }
        self.0.retain(|other| other.series() != card.series());
        *self = std::mem::take(self).with(vec![card.clone()]);
        Ok(card)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::super::names::lookup_key;
    use super::*;

    #[test]
    fn the_built_in_list_is_dated_and_gives_every_call_one_card() {
        let list = PriceList::built_in().unwrap();
        let rows = queries::text("prices.csv").lines().filter(|line| !line.starts_with('#')).count() - 1;
        assert_eq!(list.0.len(), rows, "a card is there twice");
        assert!(list.0.iter().all(|card| card.as_of.is_some() && card.model == price_name(&card.model)));
        let distinct = |name: fn(&Card) -> String| list.0.iter().map(name).collect::<HashSet<_>>().len();
        assert_eq!(distinct(|card| lookup_key(&card.model)), distinct(|card| card.model.clone()));
        assert!(list.periods().all(|period| period[0].above_prompt_tokens == 0));
        assert!(list.0.chunk_by(|a, b| a.series() == b.series()).all(|series| series[0].valid_from.is_none()));
    }

    #[test]
    fn a_period_ends_on_the_day_before_the_next() {
        let list = PriceList::built_in().unwrap();
        let on = |day: &str| {
            let cards = list.on(day.parse().unwrap(), "gpt-5.6-sol", Speed::Standard);
            (cards[0].output, cards[0].up_to_prompt_tokens, cards[1].valid_to.map(|day| day.to_string()))
        };
        assert_eq!(on("2026-08-20"), (30.0, Some(272_000), Some("2026-08-20".into())));
        assert_eq!(on("2026-08-21"), (20.0, Some(272_000), Some("2026-11-30".into())));
        assert_eq!(on("2026-12-01"), (30.0, Some(272_000), None));
    }
}
