//! A chart as plain SVG of a fixed size, with no HTML round it.

use maud::{Markup, html};

use super::{Chart, Layer, marker_definitions};

const PLOT: [f64; 2] = [440.0, 280.0];
/// Left of the plot and above it.
const CORNER: [f64; 2] = [70.0, 16.0];
const BELOW: f64 = 52.0;
const LINE: f64 = 20.0;
/// A generous guess, as the reader's font is not known.
const LETTER: f64 = 8.0;

impl Chart {
    /// The width and height, and what goes in them. The legend stands to the right.
    pub(in crate::report) fn standalone(&self) -> ([f64; 2], Markup) {
        let ([width, height], [left, top]) = (PLOT, CORNER);
        let longest = self.legend.iter().map(|entry| entry.name.chars().count()).max();
        let beside = 24.0 + longest.map_or(0.0, |letters| 24.0 + LETTER * letters as f64);
        let tall = (height + BELOW).max(LINE * self.legend.len() as f64);
        let moved = |x: f64, y: f64| format!("translate({x} {y})");
        let drawing = html! {
            (marker_definitions())
            g.chart transform=(moved(left, top)) {
                svg width=(width) height=(height) overflow="visible" {
                    (self.plot(|layer| match layer {
                        Layer::Line(ink, corners) => ink.polyline(corners, PLOT.map(|s| s / 100.0)),
                        Layer::Other(_, drawing) => drawing.clone(),
                    }))
                }
                text x=(width / 2.0) y=(height + 42.0) text-anchor="middle" { (self.x.title) }
                text transform={ (moved(16.0 - left, height / 2.0)) " rotate(-90)" }
                    text-anchor="middle" { (self.y.title) }
                @for (place, entry) in self.legend.iter().enumerate() {
                    g class={ "legend " (entry.ink.colour) }
                        transform=(moved(width + 24.0, LINE * place as f64)) {
                        (entry.swatch)
                        text x="22" y="10.5" { (entry.name) }
                    }
                }
            }
        };
        ([left + width + beside, top + tall], drawing)
    }
}
