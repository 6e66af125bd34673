//! Prices a call that is not in the store, as the view `raw.priced_responses` does one that is.

use chrono::{DateTime, Utc};

use super::list::{Card, Origin, PriceList, Speed};
use super::names::Names;
use crate::profile::Usage;
use crate::profile::price::{Price, Rates};

/// What decides a call's rates, besides its size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms<'a> {
    /// As logged.
    pub(super) model: &'a str,
    pub(super) speed: Speed,
    /// What its tier of service or its logged region makes of the rates.
    pub(super) price_factor: f64,
    pub(super) at: DateTime<Utc>,
}

impl PriceList {
    /// `None` for a model that has no card on that day. `names` are those of this list.
    pub(super) fn price(&self, names: &Names, terms: Terms, usage: &Usage) -> Option<Price> {
        let name = names.resolve(terms.model);
        let cards = self.on(terms.at.date_naive(), &name.price_model, name.speed.unwrap_or(terms.speed));
        let context = u64::try_from(usage.context()).ok()?;
        let &Card { input, output, cache_read, cache_write_5m, cache_write_1h, origin, .. } =
            cards.iter().rfind(|card| card.above_prompt_tokens == 0 || card.above_prompt_tokens < context)?;
        // A rate in the config is what the user pays, so no region adds to it.
        let region_factor = if origin == Origin::Config { 1.0 } else { name.region_factor };
        let rates = Rates { input, output, cache_read, cache_write_5m, cache_write_1h };
        Some(rates.price(usage, terms.price_factor * region_factor))
    }
}

#[cfg(test)]
mod tests {
    use chrono::{NaiveTime, TimeDelta};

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
        let stored: Vec<[Option<f64>; 2]> =
            store.column("select [input_usd, output_usd] from model_calls order by line", &[]).unwrap();

        assert_eq!(stored.len(), calls.len());
        assert!(stored.iter().filter(|[usd, _]| usd.is_some()).count() > calls.len() / 3);
        let names = list.names();
        for ((model, speed, price_factor, at, usage), theirs) in calls.into_iter().zip(stored) {
            let terms = Terms { model: &model, speed, price_factor, at };
            let price = list.price(&names, terms, &usage);
            let ours = [price.map(|price| price.input_usd), price.map(|price| price.output_usd)];
            let is_equal = |(a, b): (Option<f64>, Option<f64>)| a.zip(b).map_or(a == b, |(a, b)| (a - b).abs() < 1e-12);
            assert!(ours.into_iter().zip(theirs).all(is_equal), "{terms:?} {usage:?}: {ours:?} is not {theirs:?}");
        }
    }
}
