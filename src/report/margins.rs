//! The page of `margins`.

use maud::{Markup, html};

use super::chart::{Axis, Chart, Ink};
use super::page::{self, columns, figure, rounded, section, table, verdict};
use crate::margins::{Comparison, Distribution, Margins, Profile, Projection};

/// The whole page.
pub fn page(comparison: &Comparison) -> String {
    let Margins { svm, svm_margins, mdo_margins, .. } = &comparison.margins;
    let planes = [("SVM", svm_margins), ("MDO", mdo_margins)];
    let bins = planes.iter().flat_map(|(_, margins)| &margins.histogram);
    let fullest = bins.map(|bin| bin.rows).max().unwrap_or(0);
    let body = html! {
        (verdict(html! { p { (comparison.headline()) } }))
        (section("On the held-out rows", html! {
            (table(&Comparison::HEADINGS, comparison.scores()))
            p { (comparison.remarks().join(" ")) }
            p {
                "The SVM has C = " (svm.cost) " and " (svm.support_vectors) " support vectors. "
                "Margin distribution optimisation (MDO) starts from its plane. ARTMAP made "
                (comparison.artmap_categories) " categories."
            }
        }))
        (section("Margins of the training rows", columns(html! {
            @for (series, (name, margins)) in planes.iter().enumerate() {
                (histogram(name, margins, fullest, Ink::series(series)))
            }
        })))
        (section("Projection profile", html! {
            p {
                "How many rows a random projection to k dimensions moves across the plane. Its sum "
                "with the VC term is a diagnostic; the guarantee is the table above."
            }
            (columns(html! {
                @for (series, (name, margins)) in planes.iter().enumerate() {
                    (profile(name, &margins.profile, Ink::series(series)))
                }
            }))
        }))
    };
    page::page(&format!("Margins on {}", comparison.dataset), body)
}

fn histogram(name: &str, margins: &Distribution, fullest: usize, ink: Ink) -> Markup {
    let bins = &margins.histogram;
    let x = Axis::linear("Margin", bins.iter().flat_map(|bin| [bin.from, bin.to]));
    let mut chart = Chart::new(x, Axis::counting("Rows", [0.0, fullest as f64]));
    chart.bars("", ink, bins.iter().map(|bin| (bin.from, bin.to, bin.rows as f64)));
    chart.mark_x(0.0);
    let caption = format!(
        "Rows left of 0 are wrong. The mean margin is {}, and the smallest {}.",
        rounded(margins.mean),
        rounded(margins.smallest)
    );
    figure(name, &chart, caption)
}

fn profile(name: &str, Profile { best, points }: &Profile, ink: Ink) -> Markup {
    let x = Axis::log("Dimensions k", points.iter().map(|point| point.k as f64));
    let y = Axis::linear("Share of rows", points.iter().map(|point| point.sum).chain([0.0]));
    let curve = |of: fn(&Projection) -> f64| points.iter().map(move |at| (at.k as f64, of(at)));
    let mut chart = Chart::new(x, y);
    chart.line("moved across", ink, curve(|point| point.flipped));
    chart.line("VC term", Ink::GREY.thin(), curve(|point| point.vc_term));
    chart.line("sum", ink.dashed(), curve(|point| point.sum));
    chart.mark_x(best.k as f64);
    figure(name, &chart, format!("The sum is lowest at k = {}: {}.", best.k, rounded(best.sum)))
}
