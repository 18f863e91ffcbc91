//! Makes layouts without linking each one, since starting the linker is most of what a small build costs.
//!
//! On x86, each reference to or from the code or the data is a little-endian number that moves in step with the padding. So two
//! links show how every byte changes, and a third, with the most padding, tests that. A reference that is right at both
//! ends is right between them.

use std::ops::Range;

use anyhow::Result;
use object::{Object, ObjectSection};
use payoff_profile::OWN_SECTION;

use super::layout::{DATA_PADDING, Layout};

/// The note's header and its owner's name come before the id.
const BUILD_ID_START: usize = 16;

pub struct Shifting {
    /// The executable that has no padding.
    unpadded: Vec<u8>,
    code: Range<usize>,
    data_start: usize,
    data_step: usize,
    build_id: Range<usize>,
    /// What one step adds at each place, apart from moving the code and the data.
    changes: Vec<(usize, i64)>,
}

fn range_in_file(file: &object::File<'_>, section: &str) -> Option<Range<usize>> {
    let (start, size) = file.section_by_name(section)?.file_range()?;
    Some(start as usize..(start + size) as usize)
}

fn add_with_carry(bytes: &mut [u8], mut carry: i64) {
    for byte in bytes {
        carry += i64::from(*byte);
        (*byte, carry) = (carry.to_le_bytes()[0], carry >> 8);
        if carry == 0 {
            break;
        }
    }
}

impl Shifting {
    /// From the `first` layout's executable, for paddings up to `most`. None if the linker gives something else.
    pub fn learn(
        first: Layout,
        unpadded: &[u8],
        most: usize,
        link: impl Fn(Layout) -> Result<Vec<u8>>,
    ) -> Result<Option<Self>> {
        let (file, next, last) =
            (object::File::parse(unpadded)?, first.with_padding(first.step), first.with_padding(most));
        let (Some(code), Some(data)) =
            (range_in_file(&file, OWN_SECTION), range_in_file(&file, DATA_PADDING))
        else {
            return Ok(None);
        };
        let note = range_in_file(&file, ".note.gnu.build-id");
        let build_id = note.map_or(0..0, |note| note.start + BUILD_ID_START..note.end);
        let mut stepped = link(next)?;
        let Some(data_step) = stepped.len().checked_sub(unpadded.len()) else { return Ok(None) };
        stepped.drain(data.start..data.start + data_step);
        stepped[code.clone()].rotate_left(next.padding);
        let differences =
            stepped.iter().zip(unpadded).map(|(&after, &before)| i64::from(after) - i64::from(before));
        let changes = differences
            .enumerate()
            .filter(|(place, change)| *change != 0 && !build_id.contains(place))
            .collect();
        let shifting =
            Self { unpadded: unpadded.to_vec(), code, data_start: data.start, data_step, build_id, changes };
        Ok(shifting.is_alike(&shifting.to(last), &link(last)?).then_some(shifting))
    }

    /// A build id is a hash of all the rest.
    fn is_alike(&self, one: &[u8], other: &[u8]) -> bool {
        let Range { start, end } = self.build_id;
        one.len() == other.len() && one[..start] == other[..start] && one[end..] == other[end..]
    }

    pub fn to(&self, layout: Layout) -> Vec<u8> {
        let (mut bytes, steps) = (self.unpadded.clone(), layout.steps().cast_signed() as i64);
        for &(place, change) in &self.changes {
            add_with_carry(&mut bytes[place..], change * steps);
        }
        // A profiler takes executables with one id for the same.
        add_with_carry(&mut bytes[self.build_id.clone()], steps);
        bytes[self.code.clone()].rotate_right(layout.padding);
        [&bytes[..self.data_start], &vec![0; layout.steps() * self.data_step], &bytes[self.data_start..]]
            .concat()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::fs;

    use object::ObjectSymbol;
    use payoff_host::command::Tool;

    use super::*;

    /// It has calls out and in, a table of jumps, addresses in data, thread-local data and tables for unwinding.
    const SOURCE: &str = "
        int puts(const char *); _Thread_local int calls;
        __attribute__((aligned(ALIGNMENT))) int first(int n) { return puts(\"first\") + n + calls++; }
        int pick(int n) { switch (n) { case 0: return first(1); case 1: puts(\"a\"); case 2: return first(n) * 3;
                                       case 3: calls = 7; case 4: return puts(\"b\") + 2; } return 0; }
        int (*volatile table[])(int) = { first, pick };
        int main(int count, char **words) { return table[count & 1](count); }";

    /// Whether layouts could be made by shifting, after checking those against the linker's own.
    fn is_shifted(alignment: usize, flags: &[&str]) -> bool {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        fs::write(folder.join("kernel.c"), SOURCE).unwrap();
        let clang = Tool::new(crate::compiler::locate(None, folder).unwrap()).within(folder);
        let compile = ["-O2", "-g", "-ffunction-sections", "-fPIE", "-c", "kernel.c"];
        clang.clone().args(compile).arg(format!("-DALIGNMENT={alignment}")).run().unwrap();
        let link = |layout: Layout| {
            fs::write(folder.join("layout.ld"), layout.script())?;
            clang.clone().args(["-fuse-ld=lld", "-T", "layout.ld", "./kernel.o"]).args(flags).run()?;
            Ok(fs::read(folder.join("a.out"))?)
        };
        let first = Layout::numbered(0, 4, true);
        let Some(shifting) = Shifting::learn(first, &link(first).unwrap(), 4080, link).unwrap() else {
            return false;
        };
        let (mut ids, mut places) = (HashSet::new(), HashSet::new());
        for layout in (0..8).map(|number| Layout::numbered(number, 4, true)) {
            let shifted = shifting.to(layout);
            assert!(shifting.is_alike(&shifted, &link(layout).unwrap()), "{} {flags:?}", layout.padding);
            ids.insert(shifted[shifting.build_id.clone()].to_vec());
            let file = object::File::parse(&*shifted).unwrap();
            places.extend(
                ["pick", "table"].map(|name| (name, file.symbol_by_name(name).unwrap().address() % 4096)),
            );
        }
        assert_eq!((ids.len(), places.len()), (if shifting.build_id.is_empty() { 1 } else { 8 }, 16));
        true
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn shifted_layouts_are_the_linkers_own() {
        assert!(is_shifted(16, &["-static-pie", "-Wl,--build-id"]));
        assert!(is_shifted(16, &["-pie", "-Wl,--build-id=none"]));
    }

    #[test]
    fn what_does_not_move_in_step_is_left_to_the_linker() {
        assert!(!is_shifted(256, &["-static-pie", "-Wl,--build-id"]));
        assert!(!is_shifted(16, &["-static-pie", "-Wl,--build-id,--compress-debug-sections=zlib"]));
    }
}
