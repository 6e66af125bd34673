//! Works out a ratio before and after for the same mix of work.
//!
//! A stratum is the sessions of one person, project, client and model. Each has one weight for both sides,
//! so a figure moves only if it moves within strata.

/// The top and the bottom of a ratio.
pub(super) type Sums = (f64, f64);

pub(super) fn ratio((top, bottom): Sums) -> Option<f64> {
    (bottom > 0.0).then(|| top / bottom)
}

pub(super) fn total(rows: impl IntoIterator<Item = Sums>) -> Sums {
    rows.into_iter().fold((0.0, 0.0), |sums, row| (sums.0 + row.0, sums.1 + row.1))
}

/// Mantel and Haenszel's weight. It follows the side that has less, and is zero if one side has nothing.
fn weight([before, after]: [Sums; 2]) -> f64 {
    if before.1 > 0.0 && after.1 > 0.0 { before.1 * after.1 / (before.1 + after.1) } else { 0.0 }
}

/// The ratio before and after, from each stratum's sums; `None` if no stratum is on both sides.
pub(super) fn levels(strata: impl IntoIterator<Item = [Sums; 2]>) -> Option<[f64; 2]> {
    let (mut weights, mut before, mut after) = (0.0, 0.0, 0.0);
    for sides in strata {
        let weight = weight(sides);
        if weight > 0.0 {
            weights += weight;
            before += weight * (sides[0].0 / sides[0].1);
            after += weight * (sides[1].0 / sides[1].1);
        }
    }
    (weights > 0.0).then(|| [before / weights, after / weights])
}

pub(super) fn change(strata: impl IntoIterator<Item = [Sums; 2]>) -> Option<f64> {
    let [before, after] = levels(strata)?;
    // Equal ratios can differ in their last digits, and that must not count as a move.
    Some(if (after - before).abs() <= 1e-9 * before.abs() { 0.0 } else { after - before })
}

/// A first-order estimate of the standard error of [`change`], from each stratum's sessions.
pub(super) fn standard_error(strata: &[[Vec<Sums>; 2]]) -> f64 {
    let (mut weights, mut variance) = (0.0, 0.0);
    for sides in strata {
        let sums = sides.each_ref().map(|rows| total(rows.iter().copied()));
        let weight = weight(sums);
        weights += weight;
        for (rows, (top, bottom)) in sides.iter().zip(sums).filter(|_| weight > 0.0) {
            variance += rows.iter().map(|row| (weight * (row.0 - top / bottom * row.1) / bottom).powi(2)).sum::<f64>();
        }
    }
    variance.sqrt() / weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stratum_counts_the_same_on_both_sides_and_not_at_all_if_it_is_on_one() {
        let (shrinks, grows) = ([(90.0, 9.0), (10.0, 1.0)], [(2.0, 1.0), (18.0, 9.0)]);
        let new = [(0.0, 0.0), (500.0, 5.0)];
        let [before, after] = levels([shrinks, grows, new]).unwrap();
        assert!((before - 6.0).abs() < 1e-9 && before == after, "{before} {after}");
        assert_eq!(levels([new]), None);
    }
}
