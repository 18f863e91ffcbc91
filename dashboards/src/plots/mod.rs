//! Draws with plotters: inline for a page, or as a file. Every plot names its kind of evidence.

mod axis;
pub mod curves;
pub mod heat_map;
pub mod history;
pub mod samples;
pub mod targets;

use std::sync::Once;

use anyhow::{Context, Result};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use maud::{Markup, PreEscaped, html};
use payoff_model::figures;
use payoff_model::param;
use payoff_model::report::Comparison;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use self::axis::Axis;

// `style.css` knows these by value, and swaps them in the dark.
const INK: RGBColor = RGBColor(0x1F, 0x23, 0x28);
const MUTED: RGBColor = RGBColor(0x59, 0x63, 0x6E);
const GRID: RGBColor = RGBColor(0xE1, 0xE5, 0xEA);
const GAIN: RGBColor = RGBColor(0x1F, 0x6F, 0xEB);
const LOSS: RGBColor = RGBColor(0xD1, 0x57, 0x0A);
const SERIES: [RGBColor; 6] =
    [GAIN, LOSS, RGBColor(0x1A, 0x93, 0x6F), RGBColor(0xB0, 0x55, 0xC8), RGBColor(0xA8, 0x88, 0x00), MUTED];
const SHAPES: [&str; 6] = ["●", "■", "◆", "★", "◀", "▶"];
/// The same shapes, for points that are undecided.
const HOLLOW_SHAPES: [&str; 6] = ["○", "□", "◇", "☆", "◁", "▷"];

const WIDTH: u32 = 600;
/// The room that the title and the line under it take.
const HEAD: i32 = 48;

pub trait Backend: DrawingBackend<ErrorType: 'static> {}
impl<B: DrawingBackend<ErrorType: 'static>> Backend for B {}

type Area<B> = DrawingArea<B, Shift>;
type Chart<'a, B> = ChartContext<'a, B, Cartesian2d<Axis, Axis>>;

/// A part of a plot that leads to a comparison.
pub struct Spot {
    corners: [(i32, i32); 2],
    comparison: i64,
    title: String,
}

impl Spot {
    fn around((x, y): (i32, i32), comparison: i64, title: String) -> Self {
        Self { corners: [(x - 6, y - 6), (x + 6, y + 6)], comparison, title }
    }
}

pub trait Plot {
    /// The title, and the line under it, which names the evidence.
    fn caption(&self) -> [String; 2];
    fn height(&self) -> u32;
    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>>;
}

fn font(size: i32, colour: RGBColor, across: HPos) -> TextStyle<'static> {
    // plotters sets text at four fifths of the size that it is given.
    ("sans-serif", f64::from(size) * 1.24).into_font().color(&colour).pos(Pos::new(across, VPos::Center))
}

fn shorten(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        text.to_owned()
    } else {
        text.chars().take(most - 1).chain(['…']).collect()
    }
}

fn slice_title(comparison: &Comparison) -> String {
    format!("{}: {} on {}", comparison.kernel, comparison.variant, comparison.target)
}

fn tooltip(comparison: &Comparison) -> String {
    let speedup = comparison.finding.speedup.map(figures::speedup).unwrap_or_default();
    format!("{}: {speedup} {}", param::describe(&comparison.params), comparison.finding.verdict)
}

/// Axes and a grid, below the caption and above `foot` pixels.
fn chart<B: Backend>(area: &Area<B>, x: Axis, y: Axis, [left, foot]: [i32; 2]) -> Result<Chart<'_, B>> {
    let names = [x.name.clone(), y.name.clone()];
    let mut builder = ChartBuilder::on(area);
    builder
        .margin_top(HEAD + 6)
        .margin_left(6)
        .margin_right(24)
        .margin_bottom(foot)
        .x_label_area_size(42)
        .y_label_area_size(left);
    let mut chart = builder.build_cartesian_2d(x, y)?;
    let label = font(11, MUTED, HPos::Left);
    let mut mesh = chart.configure_mesh();
    mesh.bold_line_style(GRID)
        .max_light_lines(0)
        .axis_style(GRID)
        .label_style(label.clone())
        .axis_desc_style(label);
    mesh.x_desc(shorten(&names[0], 80)).y_desc(shorten(&names[1], 36)).draw()?;
    Ok(chart)
}

/// Three entries to a row, along the bottom.
fn legend<B: Backend>(area: &Area<B>, entries: &[(String, RGBColor)]) -> Result<()> {
    let top = area.dim_in_pixel().1.cast_signed() - legend_height(entries.len());
    for (index, (text, colour)) in (0..).zip(entries) {
        area.draw_text(
            &shorten(text, 28),
            &font(11, *colour, HPos::Left),
            (16 + index % 3 * 192, top + 8 + index / 3 * 16),
        )?;
    }
    Ok(())
}

fn legend_height(entries: usize) -> i32 {
    (entries.div_ceil(3) as u32).cast_signed() * 16 + 4
}

fn paint<B: Backend>(plot: &impl Plot, backend: B) -> Result<Vec<Spot>> {
    static FONT: Once = Once::new();
    FONT.call_once(|| {
        drop(plotters::style::register_font("sans-serif", FontStyle::Normal, dejavu::sans::regular()));
    });
    let (area, [title, subtitle]) = (backend.into_drawing_area(), plot.caption());
    area.fill(&WHITE)?;
    area.draw_text(&shorten(&title, 72), &font(14, INK, HPos::Left), (12, 16))?;
    area.draw_text(&shorten(&subtitle, 98), &font(11, MUTED, HPos::Left), (12, 35))?;
    let spots = plot.draw(&area)?;
    area.present()?;
    Ok(spots)
}

fn svg(plot: &impl Plot) -> Result<(String, Vec<Spot>)> {
    let mut text = String::new();
    let spots = paint(plot, SVGBackend::with_string(&mut text, (WIDTH, plot.height())))?;
    Ok((text, spots))
}

/// The plot within a page. `file` is the URL of its own, with `EXTENSION` where that goes.
pub fn figure(plot: &impl Plot, link: &dyn Fn(i64) -> String, file: Option<&str>) -> Result<Markup> {
    let (text, spots) = svg(plot)?;
    let drawing = text
        .split_once('>')
        .and_then(|(_, rest)| rest.rsplit_once("</svg>"))
        .context("plotters wrote no SVG")?
        .0;
    Ok(html! {
        figure {
            svg viewBox={ "0 0 " (WIDTH) " " (plot.height()) } role="group" aria-label=(plot.caption().join(". ")) {
                (PreEscaped(drawing))
                @for Spot { corners: [(left, top), (right, bottom)], comparison, title } in spots {
                    a href=(link(comparison)) tabindex="-1" {
                        title { (title) }
                        rect.spot x=(left) y=(top) width=(right - left) height=(bottom - top) {}
                    }
                }
            }
            @if let Some(file) = file {
                figcaption { @for kind in ["svg", "png"] { a href=(file.replacen("EXTENSION", kind, 1)) { (kind) } " " } }
            }
        }
    })
}

#[derive(Clone, Copy)]
pub enum Image {
    Svg,
    Png,
}

impl Image {
    /// Splits `curves.png` into the plot's name and the kind of file.
    pub fn of(file: &str) -> Option<(&str, Self)> {
        let (name, extension) = file.rsplit_once('.')?;
        let kinds = [("svg", Self::Svg), ("png", Self::Png)];
        kinds
            .into_iter()
            .find(|(known, _)| extension.eq_ignore_ascii_case(known))
            .map(|(_, image)| (name, image))
    }

    pub(crate) fn respond(self, content: Vec<u8>) -> Response {
        let kind = match self {
            Self::Svg => "image/svg+xml",
            Self::Png => "image/png",
        };
        ([(header::CONTENT_TYPE, kind)], content).into_response()
    }
}

pub fn export(plot: &impl Plot, image: Image) -> Result<Vec<u8>> {
    if let Image::Svg = image {
        return Ok(svg(plot)?.0.into_bytes());
    }
    let (mut pixels, mut file) = (vec![0; (3 * WIDTH * plot.height()) as usize], Vec::new());
    paint(plot, BitMapBackend::with_buffer(&mut pixels, (WIDTH, plot.height())))?;
    let mut encoder = png::Encoder::new(&mut file, WIDTH, plot.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(file)
}
