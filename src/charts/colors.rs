//! Gives outcomes, severities and agents the same colour in every chart.

use super::{EQUIVALENT, SPEND};
use crate::render::chart::Plot;
use crate::render::chart::palette::{BLUE, Color, GREEN, GREY, ORANGE, PINK, SERIES, SKY, VERMILION};
use crate::trends::pivot::{Slots, is_tail};

/// Sets of names whose colours mean something, each in its order of stacking.
const VOCABULARIES: [&[(&str, Color)]; 3] = [
    &[
        ("ok", GREEN),
        ("failed", VERMILION),
        ("killed", PINK),
        ("refused", ORANGE),
        ("unfinished", SKY),
        ("unknown", GREY),
    ],
    &[("err", VERMILION), ("warn", ORANGE), ("info", SKY)],
    &[(SPEND, BLUE), (EQUIVALENT, ORANGE)],
];

/// The colours of the series, which may be reordered, and of the slots if those are agents or outcomes.
///
/// `agents` is the store's all-time ranking.
pub(super) fn assign(plot: &mut Plot, agents: &[String]) -> (Vec<Color>, Option<Vec<Color>>) {
    match plot {
        Plot::Empty(_) | Plot::Heatmap(_) => (Vec::new(), None),
        Plot::Dots(cloud) | Plot::Traces(cloud) => (of_series(&mut cloud.tracks, |track| &track.name, agents), None),
        Plot::Bars(table) | Plot::Stacks(table) | Plot::Lines(table) => {
            let colors = of_series(&mut table.series, |series| &series.name, agents);
            let Slots::Names(names) = &table.slots else { return (colors, None) };
            let vocabulary = vocabulary_of(&names.iter().collect::<Vec<_>>());
            let of_slot = |name: &String| match vocabulary {
                Some(vocabulary) => vocabulary.iter().find(|(word, _)| word == name).map(|(_, color)| *color),
                None => of_agent(name, agents),
            };
            let has_own = names.iter().any(|name| of_slot(name).is_some());
            (colors, has_own.then(|| names.iter().map(|name| of_slot(name).unwrap_or(GREY)).collect()))
        }
    }
}

fn vocabulary_of(names: &[&String]) -> Option<&'static [(&'static str, Color)]> {
    VOCABULARIES.into_iter().find(|words| names.iter().all(|name| words.iter().any(|(word, _)| word == name)))
}

fn of_agent(name: &str, agents: &[String]) -> Option<Color> {
    agents.iter().position(|agent| agent == name).map(|rank| SERIES[rank % SERIES.len()])
}

fn of_series<T>(series: &mut [T], name: impl Fn(&T) -> &String, agents: &[String]) -> Vec<Color> {
    if let Some(vocabulary) = vocabulary_of(&series.iter().map(&name).collect::<Vec<_>>()) {
        let place = |one: &T| vocabulary.iter().position(|(word, _)| word == name(one)).unwrap_or(0);
        series.sort_by_key(place);
        return series.iter().map(|one| vocabulary[place(one)].1).collect();
    }
    let mut colors: Vec<_> = series.iter().map(|one| is_tail(name(one)).then_some(GREY)).collect();
    // There are more agents than colours. Where two in one legend share theirs, the busier keeps it.
    for (agent, color) in agents.iter().zip(SERIES.into_iter().cycle()) {
        if let Some(at) = series.iter().position(|one| name(one) == agent).filter(|_| !colors.contains(&Some(color))) {
            colors[at].get_or_insert(color);
        }
    }
    let mut free = SERIES.into_iter().filter(|color| !colors.contains(&Some(*color)));
    colors.iter().map(|color| color.or_else(|| free.next()).unwrap_or(GREY)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_keeps_its_colour_unless_a_busier_one_needs_it() {
        let agents: Vec<String> = (0..12).map(|rank| format!("a{rank}")).collect();
        let colors = |names: &[&str]| {
            of_series(&mut names.iter().map(ToString::to_string).collect::<Vec<_>>(), |name| name, &agents)
        };
        assert_eq!(colors(&["a2", "a1", "other (4)"]), [SERIES[2], SERIES[1], GREY]);
        assert_eq!(colors(&["a11"]), [SERIES[1]]);
        assert_eq!(colors(&["a11", "a1"]), [SERIES[0], SERIES[1]]);
        assert_eq!(colors(&["failed", "ok"]), [GREEN, VERMILION]);
    }
}
