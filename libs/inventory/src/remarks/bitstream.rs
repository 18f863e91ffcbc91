//! Reads remarks from LLVM's bitstream: a block for each, whose texts are places in a table at the end.

use std::borrow::Cow;
use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use llvm_bitcode::BitStreamReader;
use llvm_bitcode::bitcode::RecordIter;
use llvm_bitcode::read::{BlockItem, BlockIter};

use super::yaml::Scalar;
use super::{Remark, kind_of};

const MAGIC: &[u8] = b"RMRK";
const CONTAINER_VERSION: u64 = 1;
const REMARK_VERSION: u64 = 0;
const TAGS: [&str; 7] =
    ["Unknown", "Passed", "Missed", "Analysis", "AnalysisFPCommute", "AnalysisAliasing", "Failure"];

const META_BLOCK: u32 = 8;
const REMARK_BLOCK: u32 = 9;

mod record {
    pub const CONTAINER: u64 = 1;
    pub const REMARK_VERSION: u64 = 2;
    pub const TEXTS: u64 = 3;
    pub const HEADER: u64 = 5;
    pub const PLACE: u64 = 6;
    pub const HOTNESS: u64 = 7;
    pub const PLACED_ARGUMENT: u64 = 8;
    pub const ARGUMENT: u64 = 9;
}

struct Header<'a> {
    tag: &'static str,
    name: &'a str,
    pass: &'a str,
    function: &'a str,
}

struct Place<'a> {
    file: &'a str,
    line: u32,
    column: u32,
}

/// What may follow a header, in this order.
enum Detail<'a> {
    Place(Place<'a>),
    Hotness(u64),
    Argument(&'a str, &'a str, Option<Place<'a>>),
}

pub struct Stream<'a> {
    blocks: &'a [u8],
    texts: Vec<Cow<'a, str>>,
}

fn for_each_block<'a>(
    blocks: &'a [u8],
    id: u32,
    mut visit: impl FnMut(BlockIter<'_, 'a>) -> Result<()>,
) -> Result<()> {
    let mut reader = BitStreamReader::new();
    let mut top = reader.iter_bitcode(blocks);
    while let Some(item) = top.try_next()? {
        match item {
            BlockItem::Block(block) if block.id == id => visit(block)?,
            _ => {}
        }
    }
    Ok(())
}

fn number(record: &mut RecordIter<'_, '_>) -> Result<u64> {
    record.try_next()?.context("a record of LLVM's remarks is too short")
}

fn write_place(yaml: &mut String, indent: &str, place: &Place<'_>) -> std::fmt::Result {
    let (file, line, column) = (Scalar(place.file), place.line, place.column);
    writeln!(yaml, "{indent}DebugLoc:        {{ File: {file}, Line: {line}, Column: {column} }}")
}

impl<'a> Stream<'a> {
    /// Fails on a version that it does not know. With no remark, LLVM writes nothing at all.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let blocks = if bytes.is_empty() { Some(bytes) } else { bytes.strip_prefix(MAGIC) };
        let (blocks, mut texts) = (blocks.context("LLVM's remarks are not a bitstream")?, Vec::new());
        for_each_block(blocks, META_BLOCK, |mut block| {
            while let Some(mut record) = block.next_record()? {
                let known = match record.id {
                    record::CONTAINER => CONTAINER_VERSION,
                    record::REMARK_VERSION => REMARK_VERSION,
                    record::TEXTS => {
                        texts.extend(record.blob()?.split(|&byte| byte == 0).map(String::from_utf8_lossy));
                        continue;
                    }
                    _ => continue,
                };
                let version = number(&mut record)?;
                ensure!(version == known, "LLVM's remarks have version {version}, not {known}");
            }
            Ok(())
        })?;
        Ok(Self { blocks, texts })
    }

    fn text(&self, record: &mut RecordIter<'_, '_>) -> Result<&str> {
        Ok(self.texts.get(number(record)? as usize).context("a text of LLVM's remarks is missing")?)
    }

    fn place(&self, record: &mut RecordIter<'_, '_>) -> Result<Place<'_>> {
        Ok(Place { file: self.text(record)?, line: number(record)? as u32, column: number(record)? as u32 })
    }

    fn header(&self, block: &mut BlockIter<'_, '_>) -> Result<Header<'_>> {
        let record = block.next_record()?.filter(|record| record.id == record::HEADER);
        let record = &mut record.context("one of LLVM's remarks has no header")?;
        let tag = TAGS.get(number(record)? as usize).unwrap_or(&TAGS[0]);
        Ok(Header { tag, name: self.text(record)?, pass: self.text(record)?, function: self.text(record)? })
    }

    fn next_detail(&self, block: &mut BlockIter<'_, '_>) -> Result<Option<Detail<'_>>> {
        let Some(record) = &mut block.next_record()? else { return Ok(None) };
        Ok(Some(match record.id {
            record::PLACE => Detail::Place(self.place(record)?),
            record::HOTNESS => Detail::Hotness(number(record)?),
            record::ARGUMENT => Detail::Argument(self.text(record)?, self.text(record)?, None),
            record::PLACED_ARGUMENT => {
                Detail::Argument(self.text(record)?, self.text(record)?, Some(self.place(record)?))
            }
            other => bail!("one of LLVM's remarks has a record of the unknown kind {other}"),
        }))
    }

    pub fn for_each(
        &self,
        needs_arguments: impl Fn(&Remark<'_>) -> bool,
        mut visit: impl FnMut(Remark<'_>),
    ) -> Result<()> {
        for_each_block(self.blocks, REMARK_BLOCK, |mut block| {
            let Header { tag, name, pass, function } = self.header(&mut block)?;
            let [name, pass, function] = [name, pass, function].map(Cow::from);
            let mut remark = Remark {
                kind: kind_of(tag),
                pass,
                name,
                function,
                file: None,
                line: None,
                arguments: Vec::new(),
            };
            while let Some(detail) = self.next_detail(&mut block)? {
                match detail {
                    Detail::Place(Place { file, line, .. }) => {
                        (remark.file, remark.line) = (Some(file.into()), Some(line).filter(|&line| line > 0));
                    }
                    Detail::Hotness(_) => {}
                    Detail::Argument(..) if !needs_arguments(&remark) => break,
                    Detail::Argument(name, value, _) => remark.arguments.push((name, value.into())),
                }
            }
            visit(remark);
            Ok(())
        })
    }

    /// Laid out as LLVM's own, which people and their scripts know.
    pub fn yaml_of(&self, is_wanted: impl Fn(&str) -> bool) -> Result<String> {
        let mut yaml = String::new();
        for_each_block(self.blocks, REMARK_BLOCK, |mut block| {
            let Header { tag, name, pass, function } = self.header(&mut block)?;
            if !is_wanted(pass) {
                return Ok(());
            }
            writeln!(
                yaml,
                "--- !{tag}\nPass:            {}\nName:            {}",
                Scalar(pass),
                Scalar(name)
            )?;
            let (mut rest, mut heading) = (format!("Function:        {}\n", Scalar(function)), "Args:\n");
            while let Some(detail) = self.next_detail(&mut block)? {
                match detail {
                    Detail::Place(place) => write_place(&mut yaml, "", &place)?,
                    Detail::Hotness(count) => writeln!(rest, "Hotness:         {count}")?,
                    Detail::Argument(name, value, place) => {
                        let key = format!("{}:", Scalar(name));
                        writeln!(rest, "{}  - {key:16} {}", std::mem::take(&mut heading), Scalar(value))?;
                        place.iter().try_for_each(|place| write_place(&mut rest, "    ", place))?;
                    }
                }
            }
            Ok(writeln!(yaml, "{rest}...")?)
        })?;
        Ok(yaml)
    }
}
