//! A plot within a page.

use anyhow::Result;
use maud::{Markup, PreEscaped, html};
use plotters::style::RGBAColor;

use super::canvas::{KeyEntry, Plot, Spot, svg_elements};

/// Of a plot that has a row to itself.
const WIDTH: u32 = 600;
/// Of one that stands beside others, or fills a phone. `style.css` keeps its text at one size as it is scaled.
const PANEL_WIDTH: u32 = 420;

/// Where a comparison is shown, if it is.
pub type Links<'a> = &'a dyn Fn(i64) -> Option<String>;

/// The first spot is a tab stop, and `plots.js` moves among the rest with the arrow keys.
fn drawing(plot: &impl Plot, width: u32, link: Links<'_>) -> Result<Markup> {
    let (elements, spots) = svg_elements(plot, width)?;
    Ok(html! {
        svg.plot viewBox={ "0 0 " (width) " " (plot.height()) } role="group" aria-label=(plot.caption().join(". ")) {
            (PreEscaped(elements))
            @for (index, Spot { corners: [(left, top), (right, bottom)], comparison, title }) in spots.into_iter().enumerate() {
                a href=[link(comparison)] tabindex=(if index == 0 { "0" } else { "-1" }) {
                    title { (title) }
                    rect.spot x=(left) y=(top) width=(right - left) height=(bottom - top) {}
                }
            }
        }
    })
}

pub fn key(entries: &[KeyEntry]) -> Markup {
    html! { @if !entries.is_empty() { ul.key {
        @for KeyEntry { symbol, colour: RGBAColor(red, green, blue, opacity), meaning } in entries { li {
            svg aria-hidden="true" { text x="50%" y="80%" fill=(format!("#{red:02X}{green:02X}{blue:02X}")) opacity=(format!("{opacity:.2}")) { (symbol) } }
            (meaning)
        } }
    } } }
}

/// `file` is a plot's URL, with `EXTENSION` where that goes.
pub fn downloads(file: Option<&str>) -> Markup {
    html! { @if let Some(file) = file {
        span.downloads { @for kind in ["png", "svg"] { a href=(file.replacen("EXTENSION", kind, 1)) { (kind) } " " } }
    } }
}

pub fn caption(plot: &impl Plot, file: Option<&str>) -> Markup {
    let [title, subtitle] = plot.caption();
    html! { figcaption { (downloads(file)) strong { (title) } " " span.quiet { (subtitle) } } }
}

/// With no caption or key, since it shares them with its neighbours.
pub fn panel(plot: &impl Plot, link: Links<'_>) -> Result<Markup> {
    Ok(html! { div.scaled { (drawing(plot, PANEL_WIDTH, link)?) } })
}

pub fn figure(plot: &impl Plot, link: &dyn Fn(i64) -> String, file: Option<&str>) -> Result<Markup> {
    Ok(html! { figure {
        (caption(plot, file))
        div.scrolls { (drawing(plot, WIDTH, &|id| Some(link(id)))?) }
        (key(&plot.key()))
    } })
}
