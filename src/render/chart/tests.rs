//! Whatever the data and the size, no label touches another or leaves the picture.

use chrono::NaiveDate;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::scene::Scene;
use super::*;
use crate::analysis::chart::pivot::{Axis, Pivot, Points, Series, Slots, Step, Track};
use crate::analysis::chart::{Plot, SERIES};
use crate::base::units::Unit;

fn name() -> impl Strategy<Value = String> {
    prop_oneof![3 => "[a-z]{1,12}", 1 => "[WM ]{20,70}", 1 => "[代码審查🚀פя<&]{1,30}"]
}

fn size() -> impl Strategy<Value = Size> {
    let pixels = (200..1600u32, 150..900u32).prop_map(|(width, height)| Size::Pixels(width, height));
    prop_oneof![1 => Just(Size::Wide), 1 => Just(Size::Narrow), 2 => pixels]
}

fn unit() -> impl Strategy<Value = Unit> {
    proptest::sample::select(vec![Unit::Plain, Unit::Dollars, Unit::Seconds, Unit::Milliseconds, Unit::Percent])
}

fn plot(kind: usize, slots: Slots, names: &[String], values: &[Option<f64>]) -> Plot {
    let labels = slots.names();
    let mut values = values.iter().copied().cycle();
    let series: Vec<Series> = (names.iter())
        .map(|name| Series { name: name.clone(), values: values.by_ref().take(labels.len()).collect() })
        .collect();
    let has_lanes = kind == 4 && matches!(slots, Slots::Names(_));
    let track = |series: &Series| {
        let point = |(at, value): (usize, &Option<f64>)| {
            (at as f64 * 40_000.0, if has_lanes { Some(at as f64) } else { *value })
        };
        Track { name: series.name.clone(), points: series.values.iter().enumerate().map(point).collect() }
    };
    let plotted = Points {
        x: if matches!(slots, Slots::Sequence(_)) { Axis::Number } else { Axis::Time },
        y: if has_lanes { Axis::Names(labels.clone()) } else { Axis::Number },
        is_turned: false,
        window: None,
        tracks: series.iter().map(track).collect(),
    };
    let table = Pivot { slots, series, has_combined: false, partial_ends: [false; 2] };
    match kind {
        0 => Plot::Bars(table),
        1 => Plot::Stacks(table),
        2 => Plot::Lines(table),
        3 => Plot::Heatmap(table),
        4 => Plot::Dots(plotted),
        _ => Plot::Traces(plotted),
    }
}

fn first_fault(scene: &Scene) -> Option<String> {
    let areas: Vec<_> = scene.labels.iter().map(|label| (label.area(), &label.text)).collect();
    areas.iter().enumerate().find_map(|(at, (a, text))| {
        if !(a.left >= 0.0 && a.top >= 0.0 && a.right <= scene.width && a.bottom <= scene.height) {
            return Some(format!("{text:?} is clipped: {a:?}"));
        }
        let touched = areas[..at]
            .iter()
            .find(|(b, _)| a.left < b.right && b.left < a.right && a.top < b.bottom - 0.1 && b.top < a.bottom - 0.1);
        touched.map(|(b, other)| format!("{text:?} at {a:?} overlaps {other:?} at {b:?}"))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(7),
        max_shrink_iters: 100,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn labels_stay_apart_and_inside(
        (kind, slot_kind, days, size, unit) in (0..6usize, 0..3, 1..63usize, size(), unit()),
        (title, scope) in (name(), name()),
        mut slot_names in proptest::collection::vec(name(), 1..13),
        series_names in proptest::collection::vec(name(), 1..9),
        values in proptest::collection::vec(proptest::option::weighted(0.8, -20.0..100.0f64), 1..40),
        power in prop_oneof![5 => -5..13, 1 => -280..280],
    ) {
        let first = NaiveDate::from_ymd_opt(2026, 11, 2).unwrap();
        slot_names.truncate(if kind == 3 { size.max_columns() } else { size.max_rows() });
        let slots = match slot_kind {
            0 => Slots::Names(slot_names),
            1 => Slots::Sequence(slot_names),
            _ => Slots::Periods(Step::Day, first.iter_days().take(days).map(Into::into).collect()),
        };
        let values: Vec<_> = values.iter().map(|value| value.map(|value| value * 10f64.powi(power))).collect();
        let chart = Chart {
            title,
            subtitle: vec!["US dollars a day".into(), scope, "14 Dec 2026 to 20 Dec 2026 (America/Los_Angeles)".into()],
            notes: vec!["API equivalent is the price at API rates, not money spent.".into()],
            description: String::new(),
            plot: plot(kind, slots, &series_names, &values),
            unit,
            x_unit: Unit::Plain,
            x_caption: (slot_kind == 1).then(|| "hour".into()),
            colors: SERIES.to_vec(),
            slot_colors: None,
        };
        prop_assert_eq!(first_fault(&page::lay_out(&chart, size)), None);
    }
}

#[test]
fn a_size_is_two_numbers_within_limits() {
    assert_eq!("1200x600".parse(), Ok(Size::Pixels(1200, 600)));
    for bad in ["1200", "0x0", "199x600", "5000x600", "-1x-1", "axb", ""] {
        assert!(bad.parse::<Size>().is_err(), "{bad}");
    }
}
