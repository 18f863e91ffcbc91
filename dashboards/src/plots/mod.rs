//! Draws with plotters: inline for a page, or as a file. Every plot names its kind of evidence.

mod axis;
mod canvas;
pub mod curves;
mod file;
pub mod forest;
pub mod heat_map;
pub mod history;
pub mod inline;
pub mod panel;
pub mod ranking;
mod raster;
pub mod samples;

pub use self::canvas::Plot;
pub use self::file::{Image, Picture, export, export_with_notes};
pub use self::inline::figure;
