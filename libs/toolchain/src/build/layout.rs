//! Where each of a build's executables has the code under test.

use payoff_profile::OWN_SECTION;

use super::object_file::LINE_BYTES;

/// The symbol that follows the code under test.
pub const CODE_END: &str = "payoff_kernel_end";
/// A section of zeros, which moves the writable data that follows it.
pub const DATA_PADDING: &str = ".payoff.padding";
const LONGEST_DATA_STEP: usize = 2 * LINE_BYTES;
const PAGE_BYTES: usize = 4096;
/// The highest of lld's own choices, and the largest page of any target.
const IMAGE_BASE: usize = 0x20_0000;
pub const IMAGE_STEP: usize = 0x1_0000;

#[derive(Clone, Copy)]
pub struct Layout {
    /// How far into its first page the code begins.
    pub padding: usize,
    /// The least by which the code can move.
    pub step: usize,
    /// None leaves the choice to the linker.
    image_base: Option<usize>,
}

impl Layout {
    pub fn with_padding(self, padding: usize) -> Self {
        Self { padding, ..self }
    }

    pub fn steps(self) -> usize {
        self.padding / self.step
    }

    /// The first has no padding. An executable `is_movable` if the loader chooses its address.
    pub fn numbered(number: usize, placements: usize, is_movable: bool) -> Self {
        let (round, placement) = (number / placements, number % placements);
        // The odd stride takes each placement to odd and even lines in turn, all over the page.
        let line = (round * 23 + placement * 10) % (PAGE_BYTES / LINE_BYTES);
        let step = LINE_BYTES / placements;
        Self {
            padding: line * LINE_BYTES + placement * step,
            step,
            // Where the loader moves nothing, this does, so that the baseline's addresses disagree with themselves.
            image_base: (number > 0 && !is_movable).then_some(IMAGE_BASE + number * IMAGE_STEP),
        }
    }

    /// Puts the code on pages of its own. The linker still honours its alignment. The code's section is as large
    /// whatever the padding.
    pub fn script(self) -> String {
        let (before, after) = (self.padding, PAGE_BYTES - self.padding);
        // The data takes as many steps, of its own alignment.
        let data_step = format!("MIN(MAX(ALIGNOF(.data), ALIGNOF(.bss)), {LONGEST_DATA_STEP})");
        let data_padding = format!("1 + {} * {data_step}", self.steps());
        format!(
            "SECTIONS {{ {OWN_SECTION} : ALIGN({PAGE_BYTES}) {{ payoff_kernel_start = .; . += {before}; \
             INPUT_SECTION_FLAGS(SHF_EXECINSTR) */kernel.o(*) {CODE_END} = .; \
             . += {after}; . = ALIGN({PAGE_BYTES}); }} }} INSERT AFTER .text;\n\
             SECTIONS {{ {DATA_PADDING} : {{ . += {data_padding}; }} }} INSERT BEFORE .data;\n"
        )
    }

    pub fn linker_flag(self) -> Option<String> {
        self.image_base.map(|base| format!("--image-base={base:#x}"))
    }
}
