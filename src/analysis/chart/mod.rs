//! Makes charts from queries: the named ones in `queries/charts`, and the user's own.

mod describe;
mod flame;
mod hues;
mod picture;
pub(crate) mod pivot;
mod spec;

use std::cell::OnceCell;

use anyhow::{Context, Result};
use chrono::{DateTime, NaiveDateTime, Utc};
use polars::prelude::DataFrame;

pub(crate) use self::flame::{Flame, Part};
#[cfg(test)]
pub(crate) use self::hues::SERIES;
pub(crate) use self::hues::{Hue, LEDGER_HUES};
pub(crate) use self::picture::{Chart, Plot, Size};
use self::pivot::{Columns, Shape, Slots, Span, Step, Values};
pub(crate) use self::spec::{Kind, Spec, Window};
use super::first_records::FirstRecords;
use crate::analysis::plan;
use crate::analysis::shortfall::Shortfall;
use crate::base::units::Unit;
use crate::base::{queries, text};
use crate::store::Archive;

/// The two series of money, which are never added up.
const SPEND: &str = "Spend";
const EQUIVALENT: &str = "API equivalent";

/// More colours than this cannot be told apart in a legend.
const MAX_SERIES: usize = 8;
const MAX_PARTS: usize = 10;
/// Rows of a heatmap that are numbers or times need not all be labelled.
const MAX_ORDERED_ROWS: usize = 64;

/// A chart of the report, and the query that it is made of.
#[derive(Clone, Debug)]
pub(crate) struct NamedChart {
    pub(crate) name: &'static str,
    pub(crate) sql: &'static str,
    pub(crate) chart: Chart,
}

/// Those of the wanted named charts that have data. The store must have been narrowed.
///
/// `prepare` gets a chart's name and its rows, and returns the rows to draw.
pub(crate) fn named(
    archive: &Archive,
    is_wanted: impl Fn(&Spec) -> bool,
    mut prepare: impl FnMut(&str, DataFrame) -> Result<DataFrame>,
) -> Result<Vec<NamedChart>> {
    let builder = ChartBuilder::new(archive);
    let mut found = Vec::new();
    for spec in Spec::named().into_iter().filter(is_wanted) {
        let rows = archive.store.frame(spec.sql, &[]).and_then(|rows| prepare(spec.name, rows));
        let chart = rows
            .and_then(|rows| builder.chart(&spec, &rows, Size::Wide))
            .with_context(|| format!("cannot draw the chart {}", spec.name))?;
        if !matches!(chart.plot, Plot::Empty(_)) {
            found.push(NamedChart { name: spec.name, sql: spec.sql, chart });
        }
    }
    Ok(found)
}

/// Makes charts, and asks the store only once for what they share.
pub(crate) struct ChartBuilder<'a> {
    archive: &'a Archive,
    agents: OnceCell<Vec<String>>,
    first_records: OnceCell<FirstRecords>,
    shortfall: OnceCell<Shortfall>,
}

fn once<T>(cell: &OnceCell<T>, load: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    load().map(|value| cell.get_or_init(|| value))
}

impl<'a> ChartBuilder<'a> {
    pub(crate) fn new(archive: &'a Archive) -> Self {
        Self { archive, agents: OnceCell::new(), first_records: OnceCell::new(), shortfall: OnceCell::new() }
    }

    /// Runs a named chart's query and charts it.
    pub(crate) fn run(&self, spec: &Spec, size: Size) -> Result<Chart> {
        if plan::is_named_in(spec.sql) {
            plan::provide(self.archive)?;
        }
        self.chart(spec, &self.archive.store.frame(spec.sql, &[])?, size)
    }

    pub(crate) fn chart(&self, spec: &Spec, frame: &DataFrame, size: Size) -> Result<Chart> {
        let columns = Columns::read(frame, self.archive.settings.clock.tz, &|text| self.clean(text))?;
        let mut plot = match frame.height() {
            0 => Plot::Empty(spec.when_empty.clone()),
            _ => self.plot(spec, frame, &columns, size)?,
        };
        let is_empty = matches!(plot, Plot::Empty(_));
        let (colors, slot_colors) = hues::assign(&mut plot, if is_empty { &[] } else { self.agents()? });

        let mut notes = describe::notes(&plot, spec);
        if spec.is_named() && spec.unit == Unit::Dollars {
            notes.extend(self.money_notes(spec, &plot)?);
        }
        let step = match plot.table().map(|table| &table.slots) {
            Some(Slots::Periods(step, _)) => *step,
            _ => Step::Day,
        };
        // A chart of nothing but API equivalents must not be called spend.
        let only_series = plot.table().and_then(|table| if let [only] = &table.series[..] { Some(only) } else { None });
        let money = if only_series.is_some_and(|only| only.name == EQUIVALENT) { EQUIVALENT } else { SPEND };
        let filled = |text: &str| self.clean(&text.replace("{period}", step.noun()).replace("{money}", money));
        let has_bare_x = matches!(columns.x, Values::Numbers(_)) && !is_empty;
        let subtitle = [filled(&spec.units)].into_iter().chain(self.coverage(spec.window)).collect();
        let mut chart = Chart {
            title: filled(&spec.title),
            subtitle,
            notes,
            description: String::new(),
            plot,
            unit: spec.unit,
            x_unit: spec::unit_of(&columns.x_name),
            x_caption: has_bare_x.then(|| columns.x_name.clone()),
            colors,
            slot_colors,
        };
        chart.description = describe::describe(&chart, spec.combine);
        Ok(chart)
    }

    /// What a reader of a chart of money must know.
    fn money_notes(&self, spec: &Spec, plot: &Plot) -> Result<Vec<String>> {
        let shortfall = *once(&self.shortfall, || Shortfall::of_window(&self.archive.store))?;
        let of_responses = shortfall.of_responses().warning();
        let notes = match plot {
            Plot::Flame(flame) => vec![shortfall.difference_from(flame.total()), of_responses, shortfall.estimate()],
            // A chart of the transcripts says in its subtitle what its dollars are.
            _ if spec.units.ends_with("at API rates") => vec![of_responses],
            _ => {
                let meaning = "API equivalent is the price at API rates, not money spent.";
                vec![(shortfall.equivalent_usd > 0.0).then(|| meaning.into()), shortfall.warning()]
            }
        };
        Ok(notes.into_iter().flatten().collect())
    }

    fn plot(&self, spec: &Spec, frame: &DataFrame, columns: &Columns, size: Size) -> Result<Plot> {
        let has_names = matches!(columns.x, Values::Names(_));
        let (max_names, max_series) = match (spec.kind, &columns.series) {
            (Kind::Heatmap, Some(Values::Numbers(_) | Values::Times(_))) => (size.max_columns(), MAX_ORDERED_ROWS),
            (Kind::Heatmap, _) => (size.max_columns(), size.max_rows()),
            // Each series may get a panel of its own, beside the names.
            (Kind::Bar, _) if has_names => (size.max_rows(), (size.max_columns() - 2).clamp(2, MAX_SERIES)),
            _ => (size.max_rows(), MAX_SERIES),
        };
        let has_span = spec.is_named() && matches!(columns.x, Values::Times(_));
        let shape = Shape {
            max_names: (spec.kind != Kind::Line && spec.window != Window::History).then_some(max_names),
            max_series,
            keeps_blank_series: spec.kind == Kind::Heatmap,
            combine: spec.combine,
            span: if has_span { self.span()? } else { None },
        };
        let is_continuous = match &columns.x {
            Values::Numbers(_) => true,
            Values::Times(times) => times.iter().flatten().any(|time| Step::Hour.floor(*time) != *time),
            Values::Names(_) => false,
        };
        let has_numbers = matches!(columns.value, Values::Numbers(_));
        let empty = || Plot::Empty(spec.when_empty.clone());
        let of_points = |plot: fn(_) -> Plot| -> Result<Plot> {
            let plotted = pivot::points(columns, &shape)?;
            Ok(if plotted.tracks.is_empty() { empty() } else { plot(plotted) })
        };
        let of_table = |plot: fn(_) -> Plot| -> Result<Plot> {
            let table = pivot::table(columns, &shape)?;
            Ok(if table.series.is_empty() { empty() } else { plot(table) })
        };
        match spec.kind {
            Kind::Bar => of_table(Plot::Bars),
            Kind::Stacked => of_table(Plot::Stacks),
            Kind::Line if is_continuous && has_numbers => of_points(Plot::Traces),
            Kind::Line => of_table(Plot::Lines),
            Kind::Scatter => of_points(Plot::Dots),
            Kind::Heatmap => of_table(Plot::Heatmap),
            Kind::Flame => {
                let flame = Flame::of(frame, columns, &|item| self.clean(item), size.max_rows().min(MAX_PARTS))?;
                Ok(if flame.parts.is_empty() { empty() } else { Plot::Flame(flame) })
            }
        }
    }

    fn agents(&self) -> Result<&Vec<String>> {
        once(&self.agents, || {
            let agents: Vec<String> = self.archive.store.column(queries::text("charts/shared/agents.sql"), &[])?;
            Ok(agents.iter().map(|agent| self.clean(agent)).collect())
        })
    }

    fn span(&self) -> Result<Option<Span>> {
        let Archive { store, settings, .. } = self.archive;
        let first = once(&self.first_records, || FirstRecords::of(store))?;
        let local = |time: DateTime<Utc>| -> NaiveDateTime { time.with_timezone(&settings.clock.tz).naive_local() };
        let earliest = first.yakos.into_iter().chain(first.transcripts).min();
        let (Some(since), Some(until), Some(earliest)) = (settings.window.since, settings.window.until, earliest)
        else {
            return Ok(None);
        };
        // Only yakOS reports spend. It reports some API equivalents too, but most come from transcripts.
        let sources = [(SPEND, first.yakos), (EQUIVALENT, first.transcripts)];
        Ok(Some(Span {
            // When the clocks go back, a short window can end earlier on the wall than it began.
            window: local(since)..local(until).max(local(since)),
            watched: local(earliest)..local(settings.clock.now),
            late_starts: sources.into_iter().filter_map(|(name, first)| Some((name.into(), local(first?)))).collect(),
        }))
    }

    /// The scope, the window and the zone.
    fn coverage(&self, covers: Window) -> Vec<String> {
        let settings = &self.archive.settings;
        let scope =
            settings.scope.project().map_or("all projects".into(), |project| self.clean(settings.names.of(project)));
        let mut window = settings.window;
        match covers {
            Window::Same => vec![settings.with_source(&scope), window.to_string()],
            Window::History => {
                window.since = None;
                vec![scope, window.to_string()]
            }
            Window::Unknown => vec![format!("scope and window as in the query ({})", window.tz)],
        }
    }

    fn clean(&self, text: &str) -> String {
        let text = self.archive.settings.places.abbreviate(text);
        text::printable(&text).into_owned()
    }
}
