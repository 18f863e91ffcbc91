//! A plot as a file that stands alone: its caption above it, and its key and notes below.

use anyhow::Result;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use maud::{PreEscaped, html};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{
    ALARM, Area, Backend, INK, KeyEntry, MUTED, Plot, Spot, font, paint, shorten, svg_elements,
};
use super::raster::{Raster, SCALE, text_width};

pub const WIDTH: u32 = 800;
const MARGIN: i32 = 20;
const ROOM: i32 = WIDTH.cast_signed() - 2 * MARGIN;
const MOST_CHARACTERS: usize = 1000;

#[derive(Clone, Copy)]
pub enum Image {
    Svg,
    Png,
}

pub struct Picture {
    /// For its file, with no extension.
    name: String,
    pub content: Vec<u8>,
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

    pub(crate) fn respond(self, Picture { name, content }: Picture) -> Response {
        let (kind, extension) = match self {
            Self::Svg => ("image/svg+xml", "svg"),
            Self::Png => ("image/png", "png"),
        };
        let disposition = format!("inline; filename=\"{name}.{extension}\"");
        ([(header::CONTENT_TYPE, kind), (header::CONTENT_DISPOSITION, disposition.as_str())], content)
            .into_response()
    }
}

/// Lines no wider than `room`, broken at spaces, and within a word that is too long for one.
pub fn wrapped(text: &str, size: i32, room: i32) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for letter in shorten(text, MOST_CHARACTERS).chars() {
        line.push(letter);
        if text_width(&line, size) > room {
            let cut = line.rfind(' ').map_or(line.len() - letter.len_utf8(), |space| space + 1);
            let rest = line.split_off(cut);
            lines.push(std::mem::replace(&mut line, rest));
        }
    }
    lines.push(line);
    lines
}

/// Text that is set line by line, from the top.
struct Band {
    pieces: Vec<(String, i32, RGBAColor, (i32, i32))>,
    height: i32,
}

impl Band {
    fn below(gap: i32) -> Self {
        Self { pieces: Vec::new(), height: gap }
    }

    fn paragraph(&mut self, text: &str, size: i32, colour: RGBColor) {
        for line in wrapped(text, size, ROOM) {
            self.pieces.push((line, size, colour.to_rgba(), (MARGIN, self.height + size * 3 / 4)));
            self.height += size * 3 / 2;
        }
    }

    fn set_key(&mut self, entries: Vec<KeyEntry>) {
        let mut left = ROOM;
        for KeyEntry { symbol, colour, meaning } in entries {
            let meaning = shorten(&meaning, 80);
            let width = 18 + text_width(&meaning, 11);
            if left + width > ROOM {
                (left, self.height) = (0, self.height + 18);
            }
            self.pieces.push((symbol.to_owned(), 14, colour, (MARGIN + left, self.height - 9)));
            self.pieces.push((meaning, 11, INK.to_rgba(), (MARGIN + left + 18, self.height - 8)));
            left += width + 14;
        }
        self.height += 10;
    }
}

impl Plot for Band {
    fn caption(&self) -> [String; 2] {
        Default::default()
    }

    fn height(&self) -> u32 {
        self.height as u32 + 12
    }

    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>> {
        for (text, size, colour, at) in &self.pieces {
            area.draw_text(text, &font(*size, *colour, HPos::Left), *at)?;
        }
        Ok(Vec::new())
    }
}

/// The plot's drawing lies within the margins.
const INNER_WIDTH: u32 = ROOM as u32;

fn svg(plot: &impl Plot, [above, below]: &[Band; 2]) -> Result<Vec<u8>> {
    let layers = [
        (svg_elements(above, WIDTH)?.0, 0, 0),
        (svg_elements(plot, INNER_WIDTH)?.0, MARGIN, above.height()),
        (svg_elements(below, WIDTH)?.0, 0, above.height() + plot.height()),
    ];
    let height = above.height() + plot.height() + below.height();
    let file = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(height) viewBox={ "0 0 " (WIDTH) " " (height) } {
            rect width=(WIDTH) height=(height) fill="#FFFFFF" {}
            @for (elements, x, y) in layers { g transform={ "translate(" (x) " " (y) ")" } { (PreEscaped(elements)) } }
        }
    };
    Ok(file.into_string().into_bytes())
}

/// Adds its rows, on white, and widened evenly to the whole picture's.
fn add_rows(picture: &mut Vec<u8>, plot: &impl Plot, width: u32) -> Result<()> {
    let bytes = |width: u32| (3 * SCALE * width) as usize;
    let mut pixels = vec![u8::MAX; bytes(width) * (SCALE * plot.height()) as usize];
    paint(plot, Raster::new(&mut pixels, (width, plot.height())))?;
    let margin = vec![u8::MAX; bytes(WIDTH - width) / 2];
    for part in pixels.chunks(bytes(width)).flat_map(|row| [&margin[..], row, &margin]) {
        picture.extend_from_slice(part);
    }
    Ok(())
}

fn png(plot: &impl Plot, [above, below]: &[Band; 2]) -> Result<Vec<u8>> {
    let (height, mut file) = (above.height() + plot.height() + below.height(), Vec::new());
    let mut pixels = Vec::with_capacity((3 * SCALE * WIDTH * SCALE * height) as usize);
    add_rows(&mut pixels, above, WIDTH)?;
    add_rows(&mut pixels, plot, INNER_WIDTH)?;
    add_rows(&mut pixels, below, WIDTH)?;
    let mut encoder = png::Encoder::new(&mut file, SCALE * WIDTH, SCALE * height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    // Most rows repeat the one above, so trying the other filters on each only costs time.
    encoder.set_filter(png::Filter::Up);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(file)
}

/// `name` is for its file. `notes` say what was compared, and how to run that again.
pub fn export_with_notes(plot: &impl Plot, image: Image, name: &str, notes: &[String]) -> Result<Picture> {
    let ([title, subtitle], mut above, mut below) = (plot.caption(), Band::below(16), Band::below(8));
    above.paragraph(&title, 17, INK);
    above.paragraph(&subtitle, 12, MUTED);
    if let Some(warning) = plot.warning() {
        above.paragraph(&format!("✕ {warning}"), 13, ALARM);
    }
    below.set_key(plot.key());
    for note in notes {
        below.paragraph(note, 11, MUTED);
    }
    let content = match image {
        Image::Svg => svg(plot, &[above, below])?,
        Image::Png => png(plot, &[above, below])?,
    };
    let name = shorten(name, 120);
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Ok(Picture { name: Vec::from_iter(words).join("-"), content })
}

pub fn export(plot: &impl Plot, image: Image) -> Result<Picture> {
    export_with_notes(plot, image, &format!("payoff {}", plot.caption()[0]), &[])
}
