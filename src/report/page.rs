//! The frame of every page: one file that loads nothing and needs no script.

use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

use super::chart;

pub(crate) use crate::export::formula::rounded;

const STYLE: &str = include_str!("page.css");
const LOAD_NOTHING: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// A whole document.
pub fn page(title: &str, body: Markup) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(LOAD_NOTHING);
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                (chart::marker_shapes())
                main { h1 { (title) } (body) }
                footer { "Written by ccf-search " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    document.into_string() + "\n"
}

/// The box at the top of a page, for what a reader must not miss.
pub(super) fn verdict(content: Markup) -> Markup {
    html! { div.verdict { (content) } }
}

pub(super) fn section(heading: &str, content: Markup) -> Markup {
    html! { section { h2 { (heading) } (content) } }
}

/// A chart or a table between its title and its caption.
pub fn figure(title: &str, content: impl Render, caption: impl Render) -> Markup {
    html! { figure { h3 { (title) } (content) figcaption { (caption) } } }
}

/// Side by side where there is room, else one below the other.
pub(super) fn columns(content: Markup) -> Markup {
    html! { div.columns { (content) } }
}

/// The first cell of each row is its heading.
pub(super) fn table<Cell: Render>(
    headings: &[&str],
    rows: impl IntoIterator<Item = Vec<Cell>>,
) -> Markup {
    html! {
        div.scrolls { table {
            thead { tr { @for heading in headings { th scope="col" { (heading) } } } }
            tbody { @for row in rows { tr {
                @for (column, cell) in row.iter().enumerate() {
                    @if column == 0 { th scope="row" { (cell) } } @else { td { (cell) } }
                }
            } } }
        } }
    }
}

/// A count with commas between its thousands.
pub(super) fn grouped(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// A score, as the terminal shows it.
pub(super) fn fixed(score: f64) -> String {
    format!("{score:.3}").replace('-', "−")
}

pub(super) fn signed(difference: f64) -> String {
    format!("{difference:+.3}").replace('-', "−")
}

pub(super) fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

pub(super) fn shortened(name: &str) -> String {
    if name.chars().count() > 40 { format!("{name:.39}…") } else { name.into() }
}
