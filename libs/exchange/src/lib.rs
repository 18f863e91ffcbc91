//! Reads and writes other tools' formats.

pub mod export;
pub mod import;
pub mod spreadsheet;
