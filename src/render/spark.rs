//! A series of numbers in a thumbnail: as an SVG path, or as block characters.

const WIDTH: f64 = 100.0;
const HEIGHT: f64 = 24.0;

/// Each value's height from 0 to 1, above `low`.
fn heights(values: &[Option<f64>], low: f64) -> impl Iterator<Item = Option<f64>> {
    let high = values.iter().flatten().copied().fold(0.0, f64::max);
    values
        .iter()
        .map(move |value| value.map(|value| if high > low { ((value - low) / (high - low)).max(0.0) } else { 0.0 }))
}

/// A path in a box of 100 by 24 that breaks at gaps, and its last point as a path of no length.
pub(crate) fn path(values: &[Option<f64>], low: f64) -> (String, String) {
    let step = WIDTH / (values.len().max(2) - 1) as f64;
    let (mut path, mut last, mut is_drawing) = (String::new(), String::new(), false);
    for (at, height) in heights(values, low).enumerate() {
        last =
            height.map(|height| format!("{:.1} {:.1}", at as f64 * step, HEIGHT * (1.0 - height))).unwrap_or_default();
        if height.is_some() {
            path += &if is_drawing { format!("L{last}") } else { format!("M{last}h0") };
        }
        is_drawing = height.is_some();
    }
    (path, if last.is_empty() { last } else { format!("M{last}h0") })
}

/// A block for each value, and a dot for a gap.
pub(crate) fn blocks(values: &[Option<f64>], low: f64) -> String {
    let block = |height: f64| ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(height * 7.0).round() as usize];
    heights(values, low).map(|height| height.map_or('·', block)).collect()
}

/// At most `most` values, each the highest of its neighbours.
pub(crate) fn thinned(values: &[Option<f64>], most: usize) -> Vec<Option<f64>> {
    values
        .chunks(values.len().div_ceil(most).max(1))
        .map(|run| run.iter().flatten().copied().reduce(f64::max))
        .collect()
}
