//! Gives the rates of a call that is replayed, as the view `raw.priced_responses` does for one that is stored.

use std::sync::Arc;

use anyhow::Result;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::list::{Card, Origin, PriceList, Speed};
use super::names::Names;
use crate::profile::Usage;
use crate::profile::price::{Rates, Tariff};
use crate::settings::Settings;

/// A logged cost differs from its card's by up to this share, since a total does not say how long its writes lived.
const MOST_ERROR: f64 = 0.2;

/// What decides a call's rates, besides its size.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Billing {
    /// As logged.
    pub(crate) model: Arc<str>,
    pub(crate) speed: Speed,
    /// What its tier of service or its logged region makes of the rates.
    pub(crate) price_factor: f64,
    pub(crate) day: NaiveDate,
    /// True for a sum of several calls, which says nothing about the length of their prompts.
    pub(crate) is_total: bool,
    /// True where the project's own config has a say in the prices.
    pub(crate) is_projects: bool,
}

fn tier(
    &Card { above_prompt_tokens, input, output, cache_read, cache_write_5m, cache_write_1h, .. }: &Card,
) -> (i64, Rates) {
    (above_prompt_tokens.cast_signed(), Rates { input, output, cache_read, cache_write_5m, cache_write_1h })
}

/// The prices in force.
pub(crate) struct Tariffs {
    users: PriceList,
    projects: PriceList,
    names: Names,
}

impl Tariffs {
    pub(crate) fn load(settings: &Settings) -> Result<Self> {
        let users = super::users_list(settings)?;
        let (projects, _) = super::with_projects_own(users.clone(), settings)?;
        Ok(Self { names: projects.names(), users, projects })
    }

    /// `None` for a model that has no card on that day.
    pub(crate) fn of(&self, billing: &Billing) -> Option<Tariff> {
        let (list, name) =
            (if billing.is_projects { &self.projects } else { &self.users }, self.names.resolve(&billing.model));
        let cards = list.on(billing.day, &name.price_model, list.billed_speed(&name, billing.speed));
        // A rate in the config is what the user pays, so no region adds to it.
        let region_factor = if cards.first()?.origin == Origin::Config { 1.0 } else { name.region_factor };
        let tiers = cards.iter().take(if billing.is_total { 1 } else { cards.len() }).map(tier).collect();
        Some(Tariff { tiers, factor: billing.price_factor * region_factor })
    }

    /// For a log that names only a family, such as `opus`: the model of it at whose rates the usage costs what was logged.
    pub(crate) fn member_that_costs(&self, family: &Billing, usage: &Usage, logged_usd: f64) -> Option<&str> {
        let is_member =
            |card: &&Card| card.speed == family.speed && card.model.split('-').any(|word| *word == *family.model);
        let errors =
            self.users.cards().iter().filter(is_member).filter(|card| card.above_prompt_tokens == 0).map(|card| {
                let usd = Tariff { tiers: vec![tier(card)], factor: 1.0 }.usd(usage);
                ((usd / logged_usd - 1.0).abs(), card.model.as_str())
            });
        errors.filter(|(error, _)| *error <= MOST_ERROR).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, model)| model)
    }

    /// The price list's name for a model, whether or not it has a price.
    pub(crate) fn listed_name(&self, model: &str) -> String {
        self.names.resolve(model).price_model
    }

    /// The models that have a price, each once.
    pub(crate) fn models(&self) -> Vec<&str> {
        let mut models: Vec<&str> = self.projects.cards().iter().map(|card| card.model.as_str()).collect();
        models.dedup();
        models
    }
}

#[cfg(test)]
mod tests {
    use chrono::{DateTime, NaiveTime, TimeDelta};

    use super::*;
    use crate::ingest::transcripts::facts::Response;
    use crate::settings::Location;
    use crate::store::{Access, Store};

    #[test]
    fn a_call_costs_the_same_here_as_in_the_store_at_every_edge_of_every_card() {
        let (mut list, today) = (PriceList::built_in().unwrap(), DateTime::UNIX_EPOCH + TimeDelta::days(21_000));
        let own_rates = toml::from_str("input = 7.0").unwrap();
        list.configure("claude-haiku-4-5", &own_rates, today.date_naive()).unwrap();
        let mut calls = Vec::new();
        for card in list.cards() {
            let begins = card.valid_from.map_or(today, |day| day.and_time(NaiveTime::MIN).and_utc());
            for model in ["{}", "us.anthropic.{}", "{}-fast", "no-{}"].map(|name| name.replace("{}", &card.model)) {
                for (at, more) in [(begins, 0), (begins, 1), (begins - TimeDelta::microseconds(1), 1)] {
                    let context = card.above_prompt_tokens.max(1000) as i64 + more;
                    let usage = Usage {
                        input: context - 900,
                        output: 70,
                        cache_read: 500,
                        cache_write_5m: 300,
                        cache_write_1h: 100,
                    };
                    calls.push((model.clone(), card.speed, [1.0, 0.5][more as usize], at, usage));
                    if more == 0 && model == card.model {
                        calls.extend(Speed::ALL.map(|speed| (model.clone(), speed, 1.0, at, usage)));
                    }
                }
            }
        }
        let response =
            |(line, (model, speed, price_factor, ts, usage)): (i64, &(String, Speed, _, _, Usage))| Response {
                line,
                model: Some(model.as_str().into()),
                speed: speed.name(),
                price_factor: *price_factor,
                ts: *ts,
                input_tokens: Some(usage.input),
                output_tokens: Some(usage.output),
                cache_read_tokens: Some(usage.cache_read),
                cache_write_5m_tokens: Some(usage.cache_write_5m),
                cache_write_1h_tokens: Some(usage.cache_write_1h),
                ..Response::default()
            };
        let store = Store::open(&Location::Memory, Access::Sealed, chrono_tz::Asia::Tokyo).unwrap();
        store.insert("raw.prices", list.cards()).unwrap();
        store.append("raw.responses", &(0..).zip(&calls).map(response).collect::<Vec<_>>()).unwrap();
        super::super::look_up_models(&store).unwrap();
        let stored: Vec<Option<f64>> =
            store.column("select api_equivalent_usd from model_calls order by line", &[]).unwrap();

        assert_eq!(stored.len(), calls.len());
        assert!(stored.iter().flatten().count() > calls.len() / 3);
        let tariffs = Tariffs { names: list.names(), users: list.clone(), projects: list };
        for ((model, speed, price_factor, at, usage), theirs) in calls.into_iter().zip(stored) {
            let billing = Billing {
                model: model.into(),
                speed,
                price_factor,
                day: at.date_naive(),
                is_total: false,
                is_projects: false,
            };
            let ours = tariffs.of(&billing).map(|tariff| tariff.usd(&usage));
            let is_equal = ours.zip(theirs).map_or(ours == theirs, |(ours, theirs)| (ours - theirs).abs() < 1e-12);
            assert!(is_equal, "{billing:?} {usage:?}: {ours:?} is not {theirs:?}");
        }
    }
}
