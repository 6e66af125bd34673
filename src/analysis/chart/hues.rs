//! Gives outcomes, severities and agents the same colour in every chart.

use super::flame::Part;
use super::pivot::{Slots, is_tail};
use super::{EQUIVALENT, Plot, SPEND};

/// A colour by its name. Its exact shade, in light and in dark, is for the renderer to choose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Hue {
    Blue,
    Orange,
    Green,
    Pink,
    Sky,
    Vermilion,
    Indigo,
    Yellow,
    Wine,
    Mint,
    Olive,
    Brown,
    /// For the folded tail and for the unknown.
    Grey,
}

/// The colours of series that have none of their own, in order.
pub(crate) const SERIES: [Hue; 12] = {
    use Hue::*;
    [Blue, Orange, Green, Pink, Sky, Vermilion, Indigo, Yellow, Wine, Mint, Olive, Brown]
};

/// Sets of names whose colours mean something, each in its order of stacking.
const VOCABULARIES: [&[(&str, Hue)]; 3] = [
    &[
        ("ok", Hue::Green),
        ("failed", Hue::Vermilion),
        ("killed", Hue::Pink),
        ("refused", Hue::Orange),
        ("unfinished", Hue::Sky),
        ("unknown", Hue::Grey),
    ],
    &[("err", Hue::Vermilion), ("warn", Hue::Orange), ("info", Hue::Sky)],
    &[(SPEND, Hue::Blue), (EQUIVALENT, Hue::Orange)],
];

/// The causes of money and the activities of time.
pub(crate) const LEDGER_HUES: [(&str, Hue); 15] = [
    ("tool results", Hue::Blue),
    ("session start", Hue::Orange),
    ("earlier output", Hue::Green),
    ("summaries", Hue::Pink),
    ("writing output", Hue::Sky),
    ("cache rebuilds", Hue::Vermilion),
    ("later prompts", Hue::Indigo),
    ("fees", Hue::Yellow),
    ("not split", Hue::Grey),
    ("model", Hue::Blue),
    ("approval (estimate)", Hue::Orange),
    ("tools", Hue::Green),
    ("subagents", Hue::Pink),
    ("compaction", Hue::Sky),
    ("hooks", Hue::Vermilion),
];

/// The colours of the series, which may be reordered, and of the slots if those are agents or outcomes.
///
/// `agents` is the store's all-time ranking.
pub(super) fn assign(plot: &mut Plot, agents: &[String]) -> (Vec<Hue>, Option<Vec<Hue>>) {
    match plot {
        Plot::Empty(_) | Plot::Heatmap(_) => (Vec::new(), None),
        Plot::Flame(flame) => (of_parts(&flame.parts), None),
        Plot::Dots(plotted) | Plot::Traces(plotted) => {
            (of_series(&mut plotted.tracks, |track| &track.name, agents), None)
        }
        Plot::Bars(table) | Plot::Stacks(table) | Plot::Lines(table) => {
            let colors = of_series(&mut table.series, |series| &series.name, agents);
            let Slots::Names(names) = &table.slots else { return (colors, None) };
            let vocabulary = vocabulary_of(&names.iter().collect::<Vec<_>>());
            let of_agents = of_agents(names.iter(), agents);
            let of_slot = |(name, of_agent): (&String, Option<Hue>)| match vocabulary {
                Some(vocabulary) => vocabulary.iter().find(|(word, _)| word == name).map(|(_, color)| *color),
                None => of_agent,
            };
            let own: Vec<_> = names.iter().zip(of_agents).map(of_slot).collect();
            // An agent whose colour a busier one has takes a free one.
            let mut free = SERIES.into_iter().filter(|color| !own.contains(&Some(*color)));
            let mut spare = |name| agents.contains(name).then(|| free.next()).flatten().unwrap_or(Hue::Grey);
            let slots = names.iter().zip(&own).map(|(name, own)| own.unwrap_or_else(|| spare(name))).collect();
            (colors, own.iter().any(Option::is_some).then_some(slots))
        }
    }
}

fn vocabulary_of(names: &[&String]) -> Option<&'static [(&'static str, Hue)]> {
    VOCABULARIES.into_iter().find(|words| names.iter().all(|name| words.iter().any(|(word, _)| word == name)))
}

/// There are more agents than colours. Where two in one chart share theirs, the busier keeps it.
fn of_agents<'a>(names: impl Iterator<Item = &'a String> + Clone, agents: &[String]) -> Vec<Option<Hue>> {
    let mut colors: Vec<_> = names.clone().map(|_| None).collect();
    for (agent, color) in agents.iter().zip(SERIES.into_iter().cycle()) {
        if let Some(at) = names.clone().position(|name| name == agent).filter(|_| !colors.contains(&Some(color))) {
            colors[at] = Some(color);
        }
    }
    colors
}

/// The parts of the two ledgers keep their colour from week to week.
fn of_parts(parts: &[Part]) -> Vec<Hue> {
    let usual = |part: &Part| LEDGER_HUES.iter().find(|(name, _)| *name == part.name).map(|(_, hue)| *hue);
    let mut colors: Vec<Option<Hue>> = Vec::new();
    for part in parts {
        colors.push(if is_tail(&part.name) {
            Some(Hue::Grey)
        } else {
            usual(part).filter(|color| !colors.contains(&Some(*color)))
        });
    }
    with_free_colors(&colors)
}

fn with_free_colors(colors: &[Option<Hue>]) -> Vec<Hue> {
    let mut free = SERIES.into_iter().filter(|color| !colors.contains(&Some(*color)));
    colors.iter().map(|color| color.or_else(|| free.next()).unwrap_or(Hue::Grey)).collect()
}

fn of_series<T>(series: &mut [T], name: impl Fn(&T) -> &String, agents: &[String]) -> Vec<Hue> {
    if let Some(vocabulary) = vocabulary_of(&series.iter().map(&name).collect::<Vec<_>>()) {
        let place = |one: &T| vocabulary.iter().position(|(word, _)| word == name(one)).unwrap_or(0);
        series.sort_by_key(place);
        return series.iter().map(|one| vocabulary[place(one)].1).collect();
    }
    let own = of_agents(series.iter().map(&name), agents).into_iter().zip(&*series);
    with_free_colors(&own.map(|(own, one)| if is_tail(name(one)) { Some(Hue::Grey) } else { own }).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_keeps_its_colour_unless_a_busier_one_needs_it() {
        let agents: Vec<String> = (0..14).map(|rank| format!("a{rank}")).collect();
        let colors = |names: &[&str]| {
            of_series(&mut names.iter().map(ToString::to_string).collect::<Vec<_>>(), |name| name, &agents)
        };
        assert_eq!(colors(&["a2", "a1", "other (4)"]), [SERIES[2], SERIES[1], Hue::Grey]);
        assert_eq!(colors(&["a13"]), [SERIES[1]]);
        assert_eq!(colors(&["a13", "a1"]), [SERIES[0], SERIES[1]]);
        assert_eq!(colors(&["failed", "ok"]), [Hue::Green, Hue::Vermilion]);
    }
}
