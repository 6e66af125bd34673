//! A list of rate cards. Each model and speed has periods, and each period a card per prompt size.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::names::{ModelName, Names, lookup_key, price_name};
use crate::base::queries;
use crate::settings::config::Rates;

pub(super) const SANE_RATES: RangeInclusive<f64> = 0.0..=1e6;

/// Claude's fast mode, or a service tier of OpenAI's, whose `priority` is `Fast`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Speed {
    #[default]
    Standard,
    Fast,
    Ultrafast,
    Flex,
}

impl Speed {
    pub(super) const ALL: [Self; 4] = [Self::Standard, Self::Fast, Self::Ultrafast, Self::Flex];

    pub(super) fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|speed| speed.name().eq_ignore_ascii_case(name))
    }

    /// An unknown speed is the standard.
    pub(crate) fn named(name: &str) -> Self {
        Self::parse(name).unwrap_or_default()
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Fast => "fast",
            Self::Ultrafast => "ultrafast",
            Self::Flex => "flex",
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
    pub(super) fn with_rates(above_prompt_tokens: u64, rates: [f64; 5]) -> Self {
        let [input, output, cache_read, cache_write_5m, cache_write_1h] = rates;
        Self { above_prompt_tokens, input, output, cache_read, cache_write_5m, cache_write_1h, ..Self::default() }
    }

    pub(crate) fn rates(&self) -> [f64; 5] {
        [self.input, self.output, self.cache_read, self.cache_write_5m, self.cache_write_1h]
    }

    pub(super) fn has_sane_rates(&self) -> bool {
        self.rates().iter().all(|rate| SANE_RATES.contains(rate))
    }

    fn series(&self) -> (&str, Speed) {
        (&self.model, self.speed)
    }

    pub(super) fn period(&self) -> (&str, Speed, Option<NaiveDate>) {
        (&self.model, self.speed, self.valid_from)
    }
}

/// Whether two periods give every prompt the same rates.
pub(super) fn have_same_rates(one: &[Card], other: &[Card]) -> bool {
    let rates = |card: &Card| (card.above_prompt_tokens, card.rates());
    one.iter().map(rates).eq(other.iter().map(rates))
}

/// Cards in order, whose ranges of days and of prompt sizes never overlap.
#[derive(Clone, Debug, Default)]
pub(super) struct PriceList {
    cards: Vec<Card>,
    /// The lookup keys of the models whose published rates are in doubt, and which therefore have none.
    withheld: BTreeSet<String>,
}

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
        Self { cards, withheld: BTreeSet::new() }
    }

    pub(super) fn built_in() -> Result<Self> {
        let mut reader =
            csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(queries::text("prices.csv").as_bytes());
        Ok(Self::new(reader.deserialize().collect::<csv::Result<_>>()?))
    }

    pub(super) fn cards(&self) -> &[Card] {
        &self.cards
    }

    pub(super) fn names(&self) -> Names {
        Names::new(self.cards.iter().map(|card| card.model.clone()).collect())
    }

    /// The cards of each period.
    pub(super) fn periods(&self) -> impl Iterator<Item = &[Card]> {
        self.cards.chunk_by(|a, b| a.period() == b.period())
    }

    /// A model's cards on one day, by the size of the prompt. There are none if it is not listed.
    pub(super) fn on(&self, day: NaiveDate, model: &str, speed: Speed) -> &[Card] {
        let has_begun = |period: &&[Card]| period[0].series() == (model, speed) && period[0].valid_from <= Some(day);
        self.periods().filter(has_begun).last().unwrap_or_default()
    }

    /// Whether the model had these rates in a period that is over, and has others today.
    pub(super) fn has_ended(&self, cards: &[Card], today: NaiveDate) -> bool {
        let (model, speed) = cards[0].series();
        let is_over = |period: &&[Card]| {
            period[0].series() == (model, speed) && period[0].valid_to.is_some_and(|last| last < today)
        };
        self.periods().filter(is_over).any(|period| have_same_rates(period, cards))
            && !have_same_rates(self.on(today, model, speed), cards)
    }

    /// The speed whose cards price a call that was logged at this one, as in the view `raw.priced_responses`.
    ///
    /// Claude's logs have the speed that was served. Any other log has the tier that was asked for, which a model without
    /// rates for it does not offer.
    pub(super) fn billed_speed(&self, name: &ModelName, logged: Speed) -> Speed {
        let is_offered = || self.cards.iter().any(|card| card.series() == (&name.price_model, logged));
        match name.speed {
            Some(speed) => speed,
            None if logged == Speed::Fast && name.price_model.starts_with("claude-") => logged,
            None if logged != Speed::Standard && is_offered() => logged,
            None => Speed::Standard,
        }
    }

    /// When each model's rates at each speed were last seen.
    pub(super) fn last_seen(&self) -> BTreeMap<(&str, Speed), Option<NaiveDate>> {
        let mut days = BTreeMap::new();
        for card in &self.cards {
            let day: &mut Option<NaiveDate> = days.entry(card.series()).or_default();
            *day = card.as_of.max(*day);
        }
        days
    }

    /// Adds the periods of another list. Each replaces the one that begins on the same day.
    pub(super) fn with(mut self, mut newer: Vec<Card>) -> Self {
        self.cards.retain(|card| !newer.iter().any(|new| new.period() == card.period()));
        self.cards.append(&mut newer);
        Self { withheld: self.withheld, ..Self::new(self.cards) }
    }

    /// Leaves these models without a price, unless the config gives them a whole one.
    pub(super) fn withholding(mut self, models: &BTreeSet<String>) -> Self {
        self.withheld.extend(models.iter().map(|model| lookup_key(model)));
        self.cards.retain(|card| self.withheld.is_empty() || !self.withheld.contains(&lookup_key(&card.model)));
        self
    }

    pub(super) fn withholds(&self, model: &str) -> bool {
        self.withheld.contains(&lookup_key(model))
    }

    /// Gives one model the config's rates, for all days and prompts. `model:fast` names the card of that speed.
    ///
    /// `None` if the config leaves rates to a card that is withheld.
    pub(super) fn configure(&mut self, name: &str, rates: &Rates, today: NaiveDate) -> Result<Option<Card>> {
        let with_speed = name.rsplit_once(':').and_then(|(model, speed)| Some((model, Speed::parse(speed)?)));
        let (model, speed) = with_speed.unwrap_or((name, Speed::Standard));
        let model = self.names().listed(price_name(model));
        let given = [rates.input, rates.output, rates.cache_read, rates.cache_write_5m, rates.cache_write_1h];
        if self.withholds(&model) && given.contains(&None) {
            return Ok(None);
        }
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
        self.cards.retain(|other| other.series() != card.series());
        *self = std::mem::take(self).with(vec![card.clone()]);
        Ok(Some(card))
    }
}

#[cfg(test)]
mod tests;
