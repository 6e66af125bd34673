//! Finds the levers that save money at the risk of worse work: a smaller model, and no to-do list.

use std::collections::BTreeMap;

use super::client::Client;
use super::search::is_worth_it;
use super::sites::{Setups, is_plain_name};
use crate::base::version::Version;
use crate::profile::lever::Lever;
use crate::profile::purpose::Purpose;

/// The words by which makers name the size of a model, the largest first. A name without one is of the second size.
const SIZES: [&[&str]; 4] = [
    &["fable", "mythos", "astra"],
    &["opus", "sol"],
    &["sonnet", "terra", "mini", "flash"],
    &["haiku", "luna", "nano", "lite"],
];

/// A lead is not moved to the smallest size.
const SMALLEST_FOR_LEADS: usize = 2;

/// The makers whose names follow [`SIZES`].
const MAKERS: [&str; 3] = ["claude", "gpt", "gemini"];

pub(super) fn maker_of(model: &str) -> Option<&'static str> {
    MAKERS.into_iter().find(|maker| model.starts_with(maker))
}

pub(super) fn size_of(model: &str) -> usize {
    SIZES.iter().rposition(|words| model.split(['-', '[']).any(|word| words.contains(&word))).unwrap_or(1)
}

/// Orders a maker's models of one size by their age.
fn release_of(model: &str) -> Option<Version> {
    let numbers: Vec<&str> = model.split('-').filter(|word| word.starts_with(|c: char| c.is_ascii_digit())).collect();
    Version::parse(&numbers.join("."))
}

/// The next smaller model of the same maker: the newest that the logs show, since that one is within reach, or else
/// the newest that has a price.
fn next_smaller<'a>(model: &str, used: &[&'a str], listed: &[&'a str]) -> Option<&'a str> {
    let is_next = |other: &&&str| maker_of(other) == maker_of(model) && size_of(other) == size_of(model) + 1;
    let is_general =
        |other: &&&str| other.split('-').count() <= 4 && !other.contains("preview") && !other.contains("oss");
    let newest =
        |models: &[&'a str]| models.iter().filter(is_next).filter(is_general).copied().max_by_key(|it| release_of(it));
    maker_of(model).and_then(|_| newest(used).or_else(|| newest(listed)))
}

/// Those that are worth it on top of the plan's levers, the mildest first.
pub(super) fn find(client: &Client, setups: &Setups, plan: &[Lever]) -> Vec<Lever> {
    let (history, names) = (&client.history, &client.models);
    let used = names.iter().zip(&client.tariffs).filter(|(_, tariff)| tariff.is_some());
    let (used, listed) = (Vec::from_iter(used.map(|(name, _)| name.as_str())), client.prices.models());

    // An agent's model is the one that most of its later calls used.
    let mut models: BTreeMap<(bool, &str), Vec<&str>> = BTreeMap::new();
    for (_, entry, thread) in history.calls().filter(|(_, entry, _)| client.tariffs[entry.billing].is_some()) {
        models.entry((&*thread.agent == "lead", &thread.agent)).or_default().push(&names[entry.billing]);
    }
    let smaller =
        models.into_iter().filter(|((_, agent), _)| is_plain_name(agent)).filter_map(|((is_lead, agent), all)| {
            let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
            all[all.len() * 3 / 4..].iter().for_each(|model| *counts.entry(model).or_default() += 1);
            let usual = counts.into_iter().max_by_key(|(_, calls)| *calls)?.0;
            let model =
                next_smaller(usual, &used, &listed).filter(|model| !is_lead || size_of(model) <= SMALLEST_FOR_LEADS)?;
            let lever = Lever::Model { agent: (!is_lead).then(|| agent.to_owned()), model: model.to_owned() };
            let is_as_small = |set: &Lever| {
                set.competes_with(&lever)
                    && matches!(set, Lever::Model { model: set, .. } if size_of(set) >= size_of(model))
            };
            setups.everywhere(is_as_small).is_none().then_some(lever)
        });
    let keeps_lists = history.calls().any(|(call, ..)| call.purpose == Purpose::Plan);

    let (mut levers, actual_usd) = (plan.to_vec(), client.actual_usd);
    for lever in keeps_lists.then_some(Lever::DropPlans).into_iter().chain(smaller) {
        if is_worth_it(client.effect(&levers, &lever), actual_usd) && setups.fix(&lever).is_ok() {
            levers.push(lever);
        }
    }
    levers.split_off(plan.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_smaller_model_is_of_the_same_maker_and_within_reach() {
        let listed = ["claude-3-7-sonnet", "claude-sonnet-4-5", "claude-sonnet-5", "gpt-5.4-mini", "gpt-5.6-terra"];
        assert_eq!(next_smaller("claude-opus-4-6", &[], &listed), Some("claude-sonnet-5"));
        assert_eq!(next_smaller("claude-opus-4-6", &["claude-sonnet-4-5"], &listed), Some("claude-sonnet-4-5"));
        assert_eq!(next_smaller("gpt-5.5", &["claude-sonnet-5"], &listed), Some("gpt-5.6-terra"));
        assert_eq!(next_smaller("claude-haiku-4-5", &[], &listed), None);
        assert_eq!(next_smaller("kimi-k2", &[], &["glm-mini"]), None);
    }
}
