//! A report's charts, drawn for a wide and a narrow page.

use anyhow::Result;

use crate::analysis::chart::{NamedChart, Size};
use crate::base::queries;

/// A named chart, ready for a report.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct DrawnChart {
    pub(super) name: String,
    pub(super) title: String,
    /// The query, ready to paste into `retrolog sql`.
    pub(super) sql: String,
    /// 720 units wide, and as high as its content needs.
    pub(super) svg: String,
    /// The same chart laid out 360 units wide, for a page to show instead on a phone.
    pub(super) narrow_svg: String,
    /// A text alternative that states the main numbers.
    pub(super) description: String,
    /// Where the page shows it; `None` for a chart with nothing to say.
    pub(super) section: Option<&'static str>,
}

impl DrawnChart {
    pub(crate) fn of(NamedChart { name, sql, chart }: &NamedChart, is_fleet: bool) -> Result<Self> {
        let is_shown = chart.plot.has_several_marks() && (is_fleet || queries::field(sql, "for") != Some("fleets"));
        Ok(Self {
            name: (*name).to_owned(),
            title: chart.title.clone(),
            sql: queries::body(sql),
            svg: chart.svg(Size::Wide)?,
            narrow_svg: chart.svg(Size::Narrow)?,
            description: chart.description.clone(),
            section: queries::field(sql, "section").filter(|_| is_shown),
        })
    }
}
