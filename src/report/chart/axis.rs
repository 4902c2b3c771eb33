//! Axes that end on round numbers.

use crate::report::page::{grouped, rounded};

const MOST_STEPS: f64 = 5.0;

/// A range of values, with its title and ticks.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) title: String,
    pub(super) ticks: Vec<(f64, String)>,
    ends: [f64; 2],
    is_log: bool,
}

impl Axis {
    /// Covers the finite `values`; add 0 to them for bars.
    pub fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::stepped(title, values, 0.0)
    }

    /// The same with ticks on whole numbers only.
    pub fn counting(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::stepped(title, values, 1.0)
    }

    /// Covers the positive `values`, with ticks on powers of ten.
    pub fn log(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = range(values.into_iter().map(libm::log10));
        let (first, last) = (low.floor(), high.max(low.floor() + 1.0));
        let every = ((last - first) / MOST_STEPS).ceil() as usize;
        let ticks = (first as i32..=(last + 1e-9).floor() as i32).step_by(every).map(|power| {
            let value = libm::exp10(power.into());
            (value, if (0..7).contains(&power) { grouped(value as usize) } else { rounded(value) })
        });
        Self { title: title.into(), ticks: ticks.collect(), ends: [first, last], is_log: true }
    }

    /// Runs from `low` to `high` exactly, with the round ticks that lie between them.
    pub fn between(title: &str, low: f64, high: f64) -> Self {
        let mut axis = Self::linear(title, [low, high]);
        if low < high {
            axis.ticks.retain(|(value, _)| (low..=high).contains(value));
            axis.ends = [low, high];
        }
        axis
    }

    /// Just covers the finite `values`, for a scatter whose ends mean nothing.
    pub fn snug(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = range(values);
        let margin = ((high - low) / 25.0).max(1e-3);
        Self::between(title, low - margin, high + margin)
    }

    /// One slot for each name, centred on 0, 1, 2 and so on.
    pub fn named(title: &str, names: impl IntoIterator<Item = String>) -> Self {
        let ticks: Vec<_> = (0..).map(f64::from).zip(names).collect();
        let ends = [-0.5, ticks.len().max(1) as f64 - 0.5];
        Self { title: title.into(), ticks, ends, is_log: false }
    }

    fn stepped(title: &str, values: impl IntoIterator<Item = f64>, least_step: f64) -> Self {
        let [mut low, mut high] = range(values);
        if high - low <= 1e-9 * high.abs().max(1e-9) {
            let margin = if high == 0.0 { 1.0 } else { high.abs() / 10.0 };
            (low, high) = (if low == 0.0 { 0.0 } else { low - margin }, high + margin);
        }
        let rough = ((high - low) / MOST_STEPS).max(least_step);
        let power = libm::log10(rough).floor();
        let unit = libm::exp10(power);
        let multiple = [1.0, 2.0, 5.0].into_iter().find(|m| m * unit >= rough * (1.0 - 1e-9));
        let (step, power) = multiple.map_or((10.0 * unit, power + 1.0), |m| (m * unit, power));
        let (first, last) = ((low / step + 1e-9).floor(), (high / step - 1e-9).ceil());
        let decimals = (-power).max(0.0) as usize;
        let ticks = (first as i64..=last as i64).map(|count| {
            let value = count as f64 * step;
            let plain = decimals <= 5 && value.abs() < 1e7;
            (
                value,
                if plain {
                    format!("{value:.decimals$}").replace('-', "−")
                } else {
                    rounded(value)
                },
            )
        });
        let ends = [first * step, last * step];
        Self { title: title.into(), ticks: ticks.collect(), ends, is_log: false }
    }

    /// Its lowest and highest value, unless it is logarithmic.
    pub(in crate::report) fn ends(&self) -> [f64; 2] {
        self.ends
    }

    /// How far along the axis a value lies, from 0 to 100. What is beyond an end is drawn at it.
    pub(super) fn percent(&self, value: f64) -> f64 {
        let value = if self.is_log { libm::log10(value.max(0.0)) } else { value };
        let [low, high] = self.ends;
        (100.0 * (value - low) / (high - low)).clamp(0.0, 100.0)
    }
}

fn range(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let ends = finite.map(|v| [v, v]).reduce(|[a, b], [v, _]| [a.min(v), b.max(v)]);
    ends.unwrap_or([0.0, 1.0])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> String {
        axis.ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(labels(Axis::linear("", [0.03, 0.94])), "0.0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(labels(Axis::linear("", [-0.12, 0.3])), "−0.2 −0.1 0.0 0.1 0.2 0.3");
        assert_eq!(labels(Axis::linear("", [1.0, f64::NAN])), "0.90 0.95 1.00 1.05 1.10");
        assert_eq!(labels(Axis::counting("", [0.0, 2.0])), "0 1 2");
        assert_eq!(labels(Axis::log("", [1.0, 20_000.0])), "1 10 100 1,000 10,000");
        assert_eq!(labels(Axis::between("", 0.0, 13.0)), "0 5 10");
    }
}
