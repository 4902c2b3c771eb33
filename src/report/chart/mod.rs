//! Small SVG charts, coloured by the page's style sheet.
//!
//! ```
//! use ccf_search::report::chart::{Axis, Chart, Ink};
//! use ccf_search::report::page;
//!
//! let points = [(1.0, 0.2), (2.0, 0.5), (3.0, 0.6)];
//! let x = Axis::counting("Epoch", points.map(|point| point.0));
//! let y = Axis::linear("ARI", points.map(|point| point.1));
//! let mut chart = Chart::new(x, y);
//! chart.line("weber", Ink::series(0), points);
//! let html = page::page("Training", page::figure("Score", &chart, "One network."));
//! assert!(html.contains("<polyline"));
//! ```

mod axis;
mod standalone;

pub use axis::Axis;
use maud::{Markup, Render, html};

const COLOURS: [&str; 7] = ["s0", "s1", "s2", "s3", "s4", "s5", "s6"];
/// Circle, square, triangle, diamond and cross, so that a series is known without its colour.
const SHAPES: [&str; 5] = [
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "M-3.5-3.5h7v7h-7z",
    "M0-5l5 8.5h-10z",
    "M0-5l5 5-5 5-5-5z",
    "M-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
];

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ink {
    colour: &'static str,
    shape: usize,
    stroke: &'static str,
}

impl Ink {
    /// For baselines, and for what is pooled.
    pub const GREY: Self = Self { colour: "grey", shape: 0, stroke: "" };

    /// The first 35 series all differ in colour or shape.
    pub fn series(number: usize) -> Self {
        Self { colour: COLOURS[number % COLOURS.len()], shape: number % SHAPES.len(), stroke: "" }
    }

    /// For lines.
    pub fn dashed(self) -> Self {
        Self { stroke: "dashed", ..self }
    }

    /// For lines in the background.
    pub fn thin(self) -> Self {
        Self { stroke: "thin", ..self }
    }

    /// `corners` are in percentages, and `scale` is the size of one.
    fn polyline(self, corners: &[(f64, f64)], [across, down]: [f64; 2]) -> Markup {
        let corners = corners.iter().map(|(x, y)| format!("{:.2},{:.2}", x * across, y * down));
        html! { polyline class=(self.stroke) points=(Vec::from_iter(corners).join(" ")) {} }
    }

    fn marker(self, x: &str, y: &str) -> Markup {
        html! { use href={ "#shape" (self.shape) } x=(x) y=(y) {} }
    }
}

/// Defined once in a page, for all its charts.
pub(super) fn marker_shapes() -> Markup {
    html! {
        svg width="0" height="0" style="position:absolute" aria-hidden="true" { (marker_definitions()) }
    }
}

fn marker_definitions() -> Markup {
    html! { defs {
        @for (number, outline) in SHAPES.iter().enumerate() {
            path id={ "shape" (number) } d=(outline) {}
        }
    } }
}

enum Layer {
    /// Kept as numbers, since a line cannot be placed in percentages as other shapes are.
    Line(Ink, Vec<(f64, f64)>),
    Other(Ink, Markup),
}

struct LegendEntry {
    name: String,
    ink: Ink,
    swatch: Markup,
}

/// Series are drawn in the order given. Those with a name that is not empty make the legend.
pub struct Chart {
    x: Axis,
    y: Axis,
    layers: Vec<Layer>,
    legend: Vec<LegendEntry>,
}

impl Chart {
    /// An empty chart.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, layers: Vec::new(), legend: Vec::new() }
    }

    /// Joins the points in their order.
    pub fn line(&mut self, name: &str, ink: Ink, points: impl IntoIterator<Item = (f64, f64)>) {
        let line = Layer::Line(ink, self.placed(points).collect());
        self.add(name, ink, line, html! { line class=(ink.stroke) x2="16" y1="6" y2="6" {} });
    }

    /// Marks each point.
    pub fn dots(&mut self, name: &str, ink: Ink, points: impl IntoIterator<Item = (f64, f64)>) {
        let dots = html! {
            @for (x, y) in self.placed(points) { (ink.marker(&percent(x), &percent(y))) }
        };
        self.add(name, ink, Layer::Other(ink, dots), ink.marker("8", "6"));
    }

    /// Each bar is `(left, right, height)`, and stands on 0.
    pub fn bars(&mut self, name: &str, ink: Ink, bars: impl IntoIterator<Item = (f64, f64, f64)>) {
        let bars = html! {
            @for (left, right, height) in bars {
                (self.rectangle([left, right], [height.min(0.0), height.max(0.0)], None))
            }
        };
        self.add(
            name,
            ink,
            Layer::Other(ink, bars),
            html! { rect x="2" width="12" height="12" {} },
        );
    }

    /// Rectangles, each with its range of `x`, its range of `y` and its CSS colour.
    pub fn cells<'a>(&mut self, cells: impl IntoIterator<Item = ([f64; 2], [f64; 2], &'a str)>) {
        self.draw(html! {
            g shape-rendering="crispEdges" {
                @for (x, y, colour) in cells { (self.rectangle(x, y, Some(colour))) }
            }
        });
    }

    /// A dashed line across the chart at this `x`.
    pub fn mark_x(&mut self, x: f64) {
        let x = percent(self.x.percent(x));
        self.draw(html! { line.mark x1=(x) x2=(x) y2="100%" {} });
    }

    /// A dashed line across the chart at this `y`.
    pub fn mark_y(&mut self, y: f64) {
        let y = percent(100.0 - self.y.percent(y));
        self.draw(html! { line.mark y1=(y) y2=(y) x2="100%" {} });
    }

    fn rectangle(&self, x: [f64; 2], y: [f64; 2], fill: Option<&str>) -> Markup {
        // Edges are rounded before sizes are taken, or neighbours would show seams.
        let edge = |place: f64| (place * 100.0).round() / 100.0;
        let [left, right] = x.map(|x| edge(self.x.percent(x)));
        let [low, high] = y.map(|y| edge(self.y.percent(y)));
        html! {
            rect x=(percent(left)) y=(percent(100.0 - high)) width=(percent(right - left))
                height=(percent(high - low)) color=[fill] {}
        }
    }

    fn placed(
        &self,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> impl Iterator<Item = (f64, f64)> {
        (points.into_iter().filter(|(x, y)| !x.is_nan() && !y.is_nan()))
            .map(|(x, y)| (self.x.percent(x), 100.0 - self.y.percent(y)))
    }

    fn add(&mut self, name: &str, ink: Ink, layer: Layer, swatch: Markup) {
        self.layers.push(layer);
        self.legend.extend((!name.is_empty()).then(|| LegendEntry {
            name: name.into(),
            ink,
            swatch,
        }));
    }

    fn draw(&mut self, drawing: Markup) {
        self.layers.push(Layer::Other(Ink::GREY, drawing));
    }

    /// The grid, its labels, and each layer as `draw` draws it.
    fn plot(&self, draw: impl Fn(&Layer) -> Markup) -> Markup {
        html! {
            @for (value, label) in &self.y.ticks {
                @let y = percent(100.0 - self.y.percent(*value));
                line.grid x2="100%" y1=(y) y2=(y) {}
                text x="-8" y=(y) dy=".35em" text-anchor="end" { (label) }
            }
            @for (value, label) in &self.x.ticks {
                @let x = percent(self.x.percent(*value));
                line.grid x1=(x) x2=(x) y2="100%" {}
                text x=(x) y="100%" dy="1.4em" text-anchor="middle" { (label) }
            }
            @for layer in &self.layers {
                @let (Layer::Line(ink, _) | Layer::Other(ink, _)) = layer;
                g class=(ink.colour) { (draw(layer)) }
            }
        }
    }
}

impl Render for Chart {
    fn render(&self) -> Markup {
        let stretched = |layer: &Layer| match layer {
            Layer::Line(ink, corners) => html! {
                svg viewBox="0 0 100 100" preserveAspectRatio="none" { (ink.polyline(corners, [1.0; 2])) }
            },
            Layer::Other(_, drawing) => drawing.clone(),
        };
        html! {
            div.chart {
                div { (self.y.title) }
                svg role="img" aria-label={ (self.y.title) " against " (self.x.title) } {
                    (self.plot(stretched))
                }
                div.x-title { (self.x.title) }
                @if !self.legend.is_empty() {
                    ul.legend { @for LegendEntry { name, ink, swatch } in &self.legend {
                        li { svg class=(ink.colour) width="16" height="12" aria-hidden="true" { (swatch) } (name) }
                    } }
                }
            }
        }
    }
}

fn percent(value: f64) -> String {
    format!("{}%", (value * 100.0).round() / 100.0)
}
