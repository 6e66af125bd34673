//! Finds the levers that save money at the risk of worse work: a smaller model, and no to-do list.

use super::client::Client;
use super::search::is_worth_it;
use super::signs;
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

fn used_models<'a>(client: &'a Client) -> Vec<&'a str> {
    let priced = client.models.iter().zip(&client.tariffs).filter(|(_, tariff)| tariff.is_some());
    priced.map(|(model, _)| model.as_str()).collect()
}

/// A file's choice of a model, as a lever that can be replayed. A family, such as `sonnet`, stands for its newest.
pub(super) fn as_listed(client: &Client, set: &Lever) -> Option<Lever> {
    let Lever::Model { agent, model } = set else { return None };
    let name = client.prices.listed_name(model);
    let newest = |models: Vec<&str>| {
        let named = models.into_iter().filter(|listed| *listed == name || listed.split('-').any(|word| word == name));
        named.max_by_key(|listed| release_of(listed)).map(String::from)
    };
    Some(Lever::Model {
        agent: agent.clone(),
        model: newest(used_models(client)).or_else(|| newest(client.prices.models()))?,
    })
}

/// Those that are worth it on top of the plan's levers, the mildest first.
pub(super) fn find(client: &Client, setups: &Setups, plan: &[Lever]) -> Vec<Lever> {
    let (history, used, listed) = (&client.history, used_models(client), client.prices.models());
    let mut models =
        Vec::from_iter(signs::latest_models(client).into_iter().map(|(agent, model)| (agent == "lead", agent, model)));
    models.sort_unstable();
    let smaller =
        models.into_iter().filter(|(_, agent, _)| is_plain_name(agent)).filter_map(|(is_lead, agent, usual)| {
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
