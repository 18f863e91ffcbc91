//! A plotters backend for sharp pictures. It draws at twice the size, and sets text itself, because plotters
//! drops each letter's side bearing and so spaces letters unevenly.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, Glyph, PxScale, ScaleFont, point};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};
use plotters_backend::{BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingErrorKind};

use super::canvas::SIZE_PER_EM;

pub const SCALE: u32 = 2;

static FONT: LazyLock<FontRef<'static>> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans::regular()).expect("the embedded font is valid"));

/// The glyphs along a baseline that starts at 0, and their width.
fn set(text: &str, em: f32) -> (Vec<Glyph>, f32) {
    let font =
        FONT.as_scaled(PxScale::from(em * FONT.height_unscaled() / FONT.units_per_em().unwrap_or(1.0)));
    let mut width = 0.0;
    let place = |letter| {
        let glyph = Glyph { position: point(width, 0.0), ..font.scaled_glyph(letter) };
        width += font.h_advance(glyph.id);
        glyph
    };
    (text.chars().map(place).collect(), width)
}

pub fn text_width(text: &str, size: i32) -> i32 {
    set(text, size as f32).1.ceil() as i32
}

pub struct Raster<'a>(BitMapBackend<'a>);

type Drawn<'a> = Result<(), DrawingErrorKind<<BitMapBackend<'a> as DrawingBackend>::ErrorType>>;

impl<'a> Raster<'a> {
    /// `pixels` has three bytes for each pixel of the enlarged picture.
    pub fn new(pixels: &'a mut [u8], (width, height): (u32, u32)) -> Self {
        Self(BitMapBackend::with_buffer(pixels, (SCALE * width, SCALE * height)))
    }
}

fn enlarged((x, y): BackendCoord) -> BackendCoord {
    (x * SCALE.cast_signed(), y * SCALE.cast_signed())
}

fn thickened(style: &impl BackendStyle) -> ShapeStyle {
    let BackendColor { rgb: (red, green, blue), alpha } = style.color();
    ShapeStyle {
        color: RGBAColor(red, green, blue, alpha),
        filled: false,
        stroke_width: SCALE * style.stroke_width(),
    }
}

impl<'a> DrawingBackend for Raster<'a> {
    type ErrorType = <BitMapBackend<'a> as DrawingBackend>::ErrorType;

    fn get_size(&self) -> (u32, u32) {
        let (width, height) = self.0.get_size();
        (width / SCALE, height / SCALE)
    }

    fn ensure_prepared(&mut self) -> Drawn<'a> {
        self.0.ensure_prepared()
    }

    fn present(&mut self) -> Drawn<'a> {
        self.0.present()
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn<'a> {
        self.draw_rect((x, y), (x + 1, y + 1), &colour, true)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn<'a> {
        self.0.draw_line(enlarged(from), enlarged(to), &thickened(style))
    }

    fn draw_rect<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
        fill: bool,
    ) -> Drawn<'a> {
        self.0.draw_rect(enlarged(from), enlarged(to), style, fill)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn<'a> {
        Vec::from_iter(path).windows(2).try_for_each(|ends| self.draw_line(ends[0], ends[1], style))
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, at: BackendCoord) -> Drawn<'a> {
        let (em, (x, y)) = ((style.size() / SIZE_PER_EM) as f32 * SCALE as f32, enlarged(at));
        let (glyphs, width) = set(text, em);
        let left = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => width / 2.0,
            HPos::Right => width,
        };
        let baseline = match style.anchor().v_pos {
            VPos::Top => 0.76,
            VPos::Center => 0.28,
            VPos::Bottom => -0.28,
        };
        let (origin, colour) = (point(x as f32 - left, (y as f32 + baseline * em).round()), style.color());
        let mut inked = Vec::new();
        for glyph in glyphs {
            let Some(outline) = FONT.outline_glyph(Glyph { position: glyph.position + origin, ..glyph })
            else {
                continue;
            };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, cover| {
                inked.push(((corner.x as i32 + x.cast_signed(), corner.y as i32 + y.cast_signed()), cover));
            });
        }
        inked.into_iter().filter(|(_, cover)| *cover > 0.0).try_for_each(|(pixel, cover)| {
            self.0
                .draw_pixel(pixel, BackendColor { alpha: colour.alpha * f64::from(cover.min(1.0)), ..colour })
        })
    }
}
