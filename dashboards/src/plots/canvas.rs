//! What every plot is drawn with: colours, text, axes and a key.

use std::sync::Once;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;

// `style.css` knows these by value, and swaps them in the dark.
pub const INK: RGBColor = RGBColor(0x1F, 0x23, 0x28);
pub const MUTED: RGBColor = RGBColor(0x59, 0x63, 0x6E);
pub const GRID: RGBColor = RGBColor(0xE1, 0xE5, 0xEA);
pub const GAIN: RGBColor = RGBColor(0x1F, 0x6F, 0xEB);
pub const LOSS: RGBColor = RGBColor(0xD1, 0x57, 0x0A);
pub const ALARM: RGBColor = RGBColor(0xC4, 0x16, 0x2A);
/// None of them means a gain, a loss or a fault.
pub const SERIES: [RGBColor; 6] = [
    INK,
    RGBColor(0x1A, 0x93, 0x6F),
    RGBColor(0x9A, 0x5C, 0xE0),
    RGBColor(0xA8, 0x88, 0x00),
    RGBColor(0x12, 0x9F, 0xB8),
    RGBColor(0xD0, 0x5C, 0xA8),
];
pub const SHAPES: [&str; 6] = ["●", "■", "◆", "★", "◀", "▶"];
/// The same shapes, for points that are undecided.
pub const HOLLOW_SHAPES: [&str; 6] = ["○", "□", "◇", "☆", "◁", "▷"];

/// plotters sets text at its size divided by this.
pub const SIZE_PER_EM: f64 = 1.24;
/// The room that a character of a label takes, when a narrow page has enlarged it.
pub const CHARACTER_WIDTH: usize = 8;

pub trait Backend: DrawingBackend<ErrorType: 'static> {}
impl<B: DrawingBackend<ErrorType: 'static>> Backend for B {}

pub type Area<B> = DrawingArea<B, Shift>;
pub type Chart<'a, B> = ChartContext<'a, B, Cartesian2d<Axis, Axis>>;

/// A part of a plot that shows its values on hover and focus, and leads to a comparison.
pub struct Spot {
    pub corners: [(i32, i32); 2],
    pub comparison: i64,
    pub title: String,
}

impl Spot {
    pub fn around((x, y): (i32, i32), comparison: i64, title: String) -> Self {
        Self { corners: [(x - 7, y - 7), (x + 7, y + 7)], comparison, title }
    }
}

/// A symbol, and what it means.
#[derive(PartialEq)]
pub struct KeyEntry {
    pub symbol: &'static str,
    pub colour: RGBAColor,
    pub meaning: String,
}

impl KeyEntry {
    pub fn new(symbol: &'static str, colour: impl Color, meaning: impl Into<String>) -> Self {
        Self { symbol, colour: colour.to_rgba(), meaning: meaning.into() }
    }
}

/// Its caption, warning and key are set apart from its drawing: as text that wraps on a page, and as bands in a file.
pub trait Plot {
    /// The title, and the line under it, which names the evidence.
    fn caption(&self) -> [String; 2];

    /// What a reader must know before believing it.
    fn warning(&self) -> Option<String> {
        None
    }

    fn key(&self) -> Vec<KeyEntry> {
        Vec::new()
    }

    fn height(&self) -> u32;
    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>>;
}

pub fn font(size: i32, colour: impl Color, across: HPos) -> TextStyle<'static> {
    let font = ("sans-serif", f64::from(size) * SIZE_PER_EM).into_font();
    font.color(&colour).pos(Pos::new(across, VPos::Center))
}

/// It loses its middle, since names that belong together differ at an end.
pub fn shorten(text: &str, most: usize) -> String {
    let letters = Vec::from_iter(text.chars());
    if letters.len() <= most {
        return text.to_owned();
    }
    let (head, tail) = ((most - 1) / 2, most / 2);
    letters[..head].iter().chain(&['…']).chain(&letters[letters.len() - tail..]).collect()
}

fn axes<B: Backend>(
    area: &Area<B>,
    x: Axis,
    y: Axis,
    [left, foot]: [i32; 2],
    grid: RGBAColor,
) -> Result<Chart<'_, B>> {
    let label = font(11, MUTED, HPos::Left);
    area.draw_text(&shorten(&y.name, 48), &label, (2, 8))?;
    let (name, mut builder) = (shorten(&x.name, 50), ChartBuilder::on(area));
    builder
        .margin_top(if y.name.is_empty() { 8 } else { 24 })
        .margin_right(12)
        .margin_bottom(foot)
        .x_label_area_size(40)
        .y_label_area_size(left);
    let mut chart = builder.build_cartesian_2d(x, y)?;
    let mut mesh = chart.configure_mesh();
    mesh.bold_line_style(grid).max_light_lines(0).axis_style(grid).set_all_tick_mark_size(3);
    mesh.label_style(label.clone()).axis_desc_style(label).x_desc(name).draw()?;
    Ok(chart)
}

/// Axes and a grid, with `left` pixels for labels and above `foot` pixels.
pub fn chart<B: Backend>(area: &Area<B>, x: Axis, y: Axis, [left, foot]: [i32; 2]) -> Result<Chart<'_, B>> {
    axes(area, x, y, [left, foot], GRID.to_rgba())
}

pub fn chart_without_grid<B: Backend>(area: &Area<B>, x: Axis, y: Axis, left: i32) -> Result<Chart<'_, B>> {
    axes(area, x, y, [left, 0], TRANSPARENT)
}

pub fn paint<B: Backend>(plot: &impl Plot, backend: B) -> Result<Vec<Spot>> {
    static FONT: Once = Once::new();
    FONT.call_once(|| {
        drop(plotters::style::register_font("sans-serif", FontStyle::Normal, dejavu::sans::regular()));
    });
    let area = backend.into_drawing_area();
    let spots = plot.draw(&area)?;
    area.present()?;
    Ok(spots)
}

/// The elements of its drawing, with no `<svg>` around them.
pub fn svg_elements(plot: &impl Plot, width: u32) -> Result<(String, Vec<Spot>)> {
    let mut text = String::new();
    let spots = paint(plot, SVGBackend::with_string(&mut text, (width, plot.height())))?;
    let inner = text.split_once('>').and_then(|(_, rest)| rest.rsplit_once("</svg>"));
    Ok((inner.map_or("", |(elements, _)| elements).to_owned(), spots))
}
