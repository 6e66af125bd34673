use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::profile::ModelCall;
use crate::profile::context::Context;
use crate::profile::price::Rates;

const RATES: Rates = Rates { input: 3.0, output: 15.0, cache_read: 0.3, cache_write_5m: 3.75, cache_write_1h: 6.0 };

/// The rates of a provider that takes nothing for a write, and states no lifetime.
const FLAT: Rates = Rates { cache_write_5m: 3.0, cache_write_1h: 3.0, ..RATES };

fn tariff(rates: Rates) -> Tariff {
    Tariff { tiers: vec![(0, rates)], factor: 1.0 }
}

/// A call at this second that writes 100 tokens of output.
fn logged(second: i64, cache_read: i64, cache_write_5m: i64) -> ModelCall {
    let usage = Usage { output: 100, cache_read, cache_write_5m, ..Usage::default() };
    ModelCall { at: second * SECOND, usage, ..ModelCall::default() }
}

/// One conversation, with the steps that the ledger's walk gives it.
fn calls(logged: &[ModelCall]) -> Vec<Call> {
    let mut context = Context::default();
    let call = |(at, logged): (usize, &ModelCall)| {
        let step = context.follow(logged, 0).map(|step| Step {
            start_tokens: step.start_tokens,
            kept_tokens: step.kept_tokens,
            prompt_tokens: step.entered.prompt as i64,
            miss: step.rebuild.map(|rebuild| Miss::named(rebuild.name())),
            reset: step.is_compacted.then_some(if logged.follows_compaction { Reset::Automatic } else { Reset::Other }),
            gap_s: step.gap_s.unwrap_or(0.0),
            lifetime: Lifetime::of_seconds(step.lifetime_s),
        });
        let (previous, role, purpose) = (at.checked_sub(1), Role::Lead, Purpose::Other);
        Call { previous, at: logged.at, duration_s: 2.0, role, purpose, usage: logged.usage, step, lasting_tokens: 0 }
    };
    logged.iter().enumerate().map(call).collect()
}

fn outcomes(calls: &[Call], replay: Replay, tariff: &Tariff, trimmed_tokens: i64) -> Vec<Outcome> {
    replay.run(calls, |_| Terms { tariff: Some(tariff), trimmed_tokens }).collect()
}

fn usd(calls: &[Call], replay: Replay, trimmed_tokens: i64) -> f64 {
    outcomes(calls, replay, &tariff(RATES), trimmed_tokens).into_iter().sum::<Outcome>().usd
}

/// What calls cost that read, write for five minutes, and put out so many tokens in all.
fn priced(read: i64, written: i64, output: i64) -> f64 {
    tariff(RATES).usd(&Usage { output, cache_read: read, cache_write_5m: written, ..Usage::default() })
}

#[track_caller]
fn assert_near(got: f64, wanted: f64) {
    assert!((got - wanted).abs() < 1e-9, "{got} is not {wanted}");
}

fn cached_for(lifetime: Lifetime) -> Replay {
    Replay { lead_cache: Some(lifetime), ..Replay::default() }
}

fn compacting_at(at_tokens: i64) -> Replay {
    let compaction = Compaction {
        at_tokens,
        lifts_a_setting: false,
        summary_tokens: 2000,
        reread_tokens: 3000,
        usual_growth: 1000,
        seconds: 50.0,
    };
    Replay { compaction: Some(compaction), ..Replay::default() }
}

#[test]
fn two_levers_together_save_less_than_each_alone() {
    let calls = calls(&[logged(0, 0, 20_000), logged(10, 20_000, 10_000), logged(1200, 0, 30_100)]);
    assert_near(usd(&calls, Replay::default(), 0), 0.235875);
    assert_near(usd(&calls, cached_for(Lifetime::Hour), 0), 0.2001);
    assert_near(usd(&calls, Replay::default(), 5000), 0.196875);
    assert_near(usd(&calls, cached_for(Lifetime::Hour), 5000), 0.1671);
    assert_near(usd(&calls, Replay { subagent_cache: Some(Lifetime::Hour), ..Replay::default() }, 0), 0.235875);
}

#[test]
fn a_shorter_lifetime_loses_all_but_the_lasting_prefix_and_a_longer_one_mends_only_breaks() {
    let for_an_hour = |second, cache_read, cache_write_1h| ModelCall {
        usage: Usage { output: 100, cache_read, cache_write_1h, ..Usage::default() },
        ..logged(second, 0, 0)
    };
    let mut warm = calls(&[for_an_hour(0, 0, 20_000), for_an_hour(900, 20_000, 1000)]);
    warm[1].lasting_tokens = 8000;
    assert_near(usd(&warm, cached_for(Lifetime::FiveMinutes), 0), priced(8000, 33_000, 200));

    let switched = calls(&[logged(0, 0, 20_000), ModelCall { model: Some("other".into()), ..logged(900, 0, 21_000) }]);
    assert_near(usd(&switched, cached_for(Lifetime::Hour), 0), (41_000.0 * 6.0 + 200.0 * 15.0) / 1e6);
}

#[test]
fn a_compaction_is_one_more_call_and_keeps_the_start_and_what_has_just_entered() {
    let calls =
        calls(&[logged(0, 0, 10_000), logged(1, 10_000, 40_000), logged(2, 50_000, 20_000), logged(3, 70_000, 1000)]);
    let replayed = outcomes(&calls, compacting_at(60_000), &tariff(RATES), 0);
    assert_near(replayed[2].usd, priced(50_000, 0, 2000) + priced(10_000, 25_000, 100));
    assert_near(replayed[3].usd, priced(35_000, 1000, 100));
    assert_eq!((replayed[2].added_compactions, replayed[2].added_s), (1, 50.0));

    // The last call was above the dearer tier's edge, and no longer is.
    let tiers = Tariff { tiers: vec![(0, RATES), (60_000, Rates { cache_read: 9.0, ..RATES })], factor: 1.0 };
    assert_near(outcomes(&calls, compacting_at(60_000), &tiers, 0)[3].usd, replayed[3].usd);
}

#[test]
fn a_needless_automatic_compaction_is_credited_and_a_manual_one_stays() {
    let compacted = ModelCall { follows_compaction: true, ..logged(3, 10_000, 2000) };
    let mut calls = calls(&[
        logged(0, 0, 10_000),
        logged(1, 10_000, 60_000),
        logged(2, 70_000, 10_000),
        compacted,
        logged(4, 12_000, 5000),
    ]);
    let replayed = outcomes(&calls, compacting_at(75_000), &tariff(RATES), 0);
    assert_near(replayed[3].usd, priced(25_000, 1000, 100) - priced(80_000, 0, 2000));
    // The agent no longer reads 3,000 tokens again.
    assert_near(replayed[4].usd, priced(26_000, 2000, 100));

    assert_near(usd(&calls, compacting_at(90_000), 0), usd(&calls, Replay::default(), 0));
    calls[3].step.as_mut().unwrap().reset = Some(Reset::Other);
    assert_near(outcomes(&calls, compacting_at(75_000), &tariff(RATES), 0)[3].usd, priced(10_000, 2000, 100));
}

/// A command, polls every 100 seconds that each add 50 tokens, and an answer.
fn polling(polls: i64) -> Vec<Call> {
    let later = (1..=polls + 1).map(|poll| logged(100 * poll, 10_000 + 50 * (poll - 1), 50));
    let mut calls = calls(&Vec::from_iter([logged(0, 0, 10_000)].into_iter().chain(later)));
    calls[1..=polls as usize].iter_mut().for_each(|call| call.purpose = Purpose::Wait);
    calls
}

#[test]
fn of_polls_in_a_row_one_stays_for_each_longest_wait_and_the_gaps_join() {
    let waiting = |longest_s| Replay { longest_wait_s: Some(longest_s), ..Replay::default() };
    let replayed = outcomes(&polling(5), waiting(300.0), &tariff(RATES), 0);
    assert_eq!(Vec::from_iter(replayed.iter().map(|call| call.dropped_calls)), [0, 0, 1, 1, 0, 1, 0]);
    assert_near(replayed[4].usd, priced(10_050, 50, 100));
    assert_near(outcomes(&polling(5), waiting(600.0), &tariff(RATES), 0)[6].usd, priced(0, 10_100, 100));

    // Where no lifetime is stated, half of a context has been seen to outlast such a gap.
    let seen = calls(&[logged(0, 0, 10_000), logged(500, 5000, 5000)]);
    let replay = Replay { hit_rates: HitRates::of(seen.iter()), ..waiting(600.0) };
    assert_near(outcomes(&polling(5), replay, &tariff(FLAT), 0)[6].usd, (5025.0 * 0.3 + 5075.0 * 3.0 + 1500.0) / 1e6);
}

#[test]
fn waits_cut_into_polls_cost_more_unless_they_are_that_short_already() {
    let (calls, polls_of) = (polling(2), |poll_s| Replay { poll_s: Some(poll_s), ..Replay::default() });
    let actual = usd(&calls, Replay::default(), 0);
    assert_near(usd(&calls, polls_of(100.0), 0), actual);
    assert_near(usd(&calls, polls_of(50.0), 0), actual + priced(10_050 + 10_100, 0, 200));
}

#[test]
fn a_dropped_call_hands_on_what_it_was_to_read_and_a_miss_that_it_had() {
    let switched = |call| ModelCall { model: Some("other".into()), ..call };
    let mut calls = calls(&[logged(0, 0, 10_000), switched(logged(1, 0, 14_000)), switched(logged(2, 14_000, 300))]);
    calls[1].purpose = Purpose::Plan;
    let replayed = outcomes(&calls, Replay { drops_plans: true, ..Replay::default() }, &tariff(RATES), 0);
    assert_eq!(replayed[1], Outcome { added_s: -2.0, dropped_calls: 1, ..Outcome::default() });
    assert_near(replayed[2].usd, priced(0, 14_000, 100));
}

/// Conversations with any counts, gaps, compactions and purposes, some of which begin before the replay does.
fn any_calls() -> impl Strategy<Value = Vec<Call>> {
    let count = |most: i64| prop_oneof![Just(0), 0..most];
    let counts = (count(3000), count(900), count(200_000), count(30_000), count(30_000));
    let call = (counts, 0..5000i64, prop::bool::weighted(0.1), 0..4usize, prop::bool::weighted(0.1));
    prop::collection::vec(call, 1..40).prop_map(|drawn| {
        let mut second = 0;
        let logged = drawn.iter().map(
            |&((input, output, cache_read, cache_write_5m, cache_write_1h), gap_s, follows_compaction, ..)| {
                second += gap_s;
                let usage = Usage { input, output, cache_read, cache_write_5m, cache_write_1h };
                ModelCall { usage, follows_compaction, ..logged(second, 0, 0) }
            },
        );
        let mut calls = calls(&Vec::from_iter(logged));
        for (call, &(.., purpose, is_first)) in calls.iter_mut().zip(&drawn) {
            call.purpose = [Purpose::Wait, Purpose::Plan, Purpose::Edit, Purpose::Answer][purpose];
            call.previous = call.previous.filter(|_| !is_first);
        }
        calls
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(25), failure_persistence: None, ..ProptestConfig::with_cases(1000) })]

    #[test]
    fn without_levers_every_call_costs_what_it_did(calls in any_calls()) {
        let tariff = Tariff { tiers: vec![(0, RATES), (100_000, FLAT)], factor: 1.1 };
        for (call, outcome) in calls.iter().zip(outcomes(&calls, Replay::default(), &tariff, 0)) {
            prop_assert_eq!(outcome, Outcome { usd: tariff.usd(&call.usage), ..Outcome::default() });
        }
    }

    #[test]
    fn under_any_levers_no_call_is_paid_for_being_made(
        calls in any_calls(), at_tokens in 1000..300_000i64, trimmed in -9000..50_000i64, drops: (bool, bool), is_long: bool,
    ) {
        let replay = Replay {
            lead_cache: Some(Lifetime::ALL[usize::from(is_long)]),
            longest_wait_s: drops.0.then_some(300.0),
            drops_plans: drops.1,
            ..compacting_at(at_tokens)
        };
        for (call, outcome) in calls.iter().zip(outcomes(&calls, replay, &tariff(RATES), trimmed)) {
            let may_be_credited = call.step.is_some_and(|step| step.reset == Some(Reset::Automatic));
            prop_assert!(outcome.usd >= 0.0 || may_be_credited, "{outcome:?} for {call:?}");
        }
    }
}
