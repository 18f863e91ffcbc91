//! Reads an executable's line tables.

use std::borrow::Cow;
use std::collections::BTreeSet;

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};
use anyhow::Result;
use object::{Object, ObjectSection};

pub struct LineTables<'a>(addr2line::Context<EndianSlice<'a, LittleEndian>>);

/// A function, and the place in it that an instruction comes from.
pub struct RawFrame<'a> {
    pub symbol: Option<&'a [u8]>,
    pub path: Option<&'a str>,
    /// The optimizer leaves none to an instruction that it merged from several lines.
    pub line: Option<u32>,
}

impl<'a> LineTables<'a> {
    /// Sections that are missing or compressed are taken for empty, and then only symbols are known.
    pub fn new(file: &object::File<'a>) -> Result<Self> {
        let load = |id: SectionId| {
            let data = match file.section_by_name(id.name()).map(|section| section.uncompressed_data()) {
                Some(Ok(Cow::Borrowed(data))) => data,
                _ => &[],
            };
            anyhow::Ok(EndianSlice::new(data, LittleEndian))
        };
        Ok(Self(addr2line::Context::from_dwarf(Dwarf::load(load)?)?))
    }

    /// Of the files that have code.
    pub fn paths(&self) -> Result<BTreeSet<&str>> {
        let mut of_each_row =
            Vec::from_iter(self.0.find_location_range(0, u64::MAX)?.filter_map(|(_, _, row)| row.file));
        // Sorting them all would take longer than reading them.
        of_each_row.dedup();
        Ok(of_each_row.into_iter().collect())
    }

    /// The innermost inlined function comes first.
    pub fn frames(&self, address: u64) -> Result<Vec<RawFrame<'_>>> {
        let (mut frames, mut found) = (self.0.find_frames(address).skip_all_loads()?, Vec::new());
        while let Some(frame) = frames.next()? {
            let (path, line) = frame.location.map_or((None, None), |location| (location.file, location.line));
            let symbol = frame.function.map(|function| function.name.slice());
            found.push(RawFrame { symbol, path, line: line.filter(|&line| line > 0) });
        }
        Ok(found)
    }
}
