//! One compilation's remarks, in either of LLVM's formats.

mod bitstream;
mod yaml;

use std::borrow::Cow;

use anyhow::Result;
use payoff_model::change::TriggerKind;

use self::bitstream::Stream;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkFormat {
    Yaml,
    /// Quicker to write and to read. Only the form that LLVM 22 writes is understood.
    Bitstream,
}

impl RemarkFormat {
    /// As LLVM's flags spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Yaml => "yaml",
            Self::Bitstream => "bitstream",
        }
    }
}

pub struct Remarks {
    pub format: RemarkFormat,
    pub bytes: Vec<u8>,
}

/// What a remark is about, without its message.
pub(crate) struct Remark<'a> {
    pub kind: TriggerKind,
    pub pass: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub function: Cow<'a, str>,
    pub file: Option<Cow<'a, str>>,
    pub line: Option<u32>,
    /// Each one's name and value, if they were asked for.
    pub arguments: Vec<(&'a str, Cow<'a, str>)>,
}

/// `tag` is LLVM's own word for a remark's type.
fn kind_of(tag: &str) -> TriggerKind {
    match tag {
        "Passed" => TriggerKind::Passed,
        "Missed" | "Failure" => TriggerKind::Missed,
        _ => TriggerKind::Analysis,
    }
}

impl Remarks {
    /// Arguments are most of the bytes, so they are read only where they are needed.
    pub(crate) fn for_each(
        &self,
        needs_arguments: impl Fn(&Remark<'_>) -> bool,
        visit: impl FnMut(Remark<'_>),
    ) -> Result<()> {
        match self.format {
            RemarkFormat::Yaml => {
                yaml::read(&String::from_utf8_lossy(&self.bytes), needs_arguments).for_each(visit);
                Ok(())
            }
            RemarkFormat::Bitstream => Stream::open(&self.bytes)?.for_each(needs_arguments, visit),
        }
    }

    pub fn into_yaml(self) -> Result<Vec<u8>> {
        match self.format {
            RemarkFormat::Yaml => Ok(self.bytes),
            RemarkFormat::Bitstream => self.yaml_of(|_| true),
        }
    }

    /// The remarks of a few passes are much quicker to parse than all.
    pub fn yaml_of(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<u8>> {
        let text = match self.format {
            RemarkFormat::Yaml => yaml::of_passes(&String::from_utf8_lossy(&self.bytes), is_wanted),
            RemarkFormat::Bitstream => Stream::open(&self.bytes)?.yaml_of(is_wanted)?,
        };
        Ok(text.into_bytes())
    }
}
