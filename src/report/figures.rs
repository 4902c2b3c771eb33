//! A page's drawings, kept so that each can be saved as a file of its own.

use std::cell::RefCell;

use maud::{Markup, PreEscaped, Render, html};

use super::chart::Chart;
use super::page;

/// The light colours of `page.css`, without the variables that drawing programs lack.
const STYLE: &str = include_str!("figure.css");

/// A finished report.
pub struct Page {
    /// One file that loads nothing.
    pub html: String,
    /// Its charts and trees, in order.
    pub figures: Vec<SvgFile>,
}

/// One drawing, complete in itself.
pub struct SvgFile {
    /// Made from the figure's title, such as `score-against-size.svg`.
    pub name: String,
    /// The file's contents.
    pub text: String,
}

/// Collects the drawings while a page is written.
#[derive(Default)]
pub(super) struct Figures(RefCell<Vec<SvgFile>>);

impl Figures {
    /// The figure for the page. No two may have the same `title`, which is never a user's text.
    pub fn chart(&self, title: &str, chart: &Chart, caption: impl Render) -> Markup {
        let (size, drawing) = chart.standalone();
        self.keep(title, size, drawing);
        page::figure(title, chart, caption)
    }

    /// `drawing` fills this width and height.
    pub fn keep(&self, title: &str, [width, height]: [f64; 2], drawing: Markup) {
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ "0 0 " (width) " " (height) } {
                title { (title) }
                style { (PreEscaped(STYLE)) }
                rect width="100%" height="100%" fill="#fff" {}
                (drawing)
            }
        };
        // XML has no way to write these.
        let is_banned = |c: char| (c < ' ' && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}');
        let text = svg.into_string().replace(is_banned, "\u{fffd}") + "\n";
        let name = title.to_lowercase().replace('’', "").replace(' ', "-") + ".svg";
        self.0.borrow_mut().push(SvgFile { name, text });
    }

    pub fn page(self, title: &str, body: Markup) -> Page {
        Page { html: page::page(title, body), figures: self.0.into_inner() }
    }
}
