//! Reads what llvm-objdump printed.

use std::collections::HashSet;
use std::ops::Range;

use crate::symbols::function_name;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub address: u64,
    text: &'a str,
}

/// An operand such as `0x2010 <sort+0x10>`.
struct Reference<'a> {
    before: &'a str,
    address: u64,
    symbol: &'a str,
}

/// The instructions, in the order of their addresses.
pub fn parse(listing: &str) -> Vec<Line<'_>> {
    let lines = listing.lines().filter_map(|line| {
        let (address, text) = line.split_once(':')?;
        Some(Line { address: u64::from_str_radix(address.trim_start(), 16).ok()?, text: text.trim() })
    });
    lines.collect()
}

fn reference(text: &str) -> Option<Reference<'_>> {
    let (rest, symbol) = text.strip_suffix('>')?.rsplit_once(" <")?;
    let (before, address) = rest.rsplit_once("0x")?;
    Some(Reference { before, address: u64::from_str_radix(address, 16).ok()?, symbol })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.')
        .filter(|word| !word.is_empty())
}

impl<'a> Line<'a> {
    /// An instruction that ran, where no disassembler was at hand.
    pub fn unread(address: u64) -> Self {
        Self { address, text: "" }
    }

    pub fn is_read(self) -> bool {
        !self.text.is_empty()
    }

    /// The instruction and its comment.
    fn parts(self) -> (&'a str, &'a str) {
        let comment = self.text.split_once(" # ").or_else(|| self.text.split_once(" // "));
        comment.map_or((self.text, ""), |(code, comment)| (code.trim_end(), comment))
    }

    fn mnemonic(self) -> &'a str {
        words(self.text).next().unwrap_or_default()
    }

    /// Where it jumps to, if that is among these `addresses`.
    pub fn target(self, addresses: &Range<u64>) -> Option<u64> {
        let jump = reference(self.parts().0).filter(|_| !self.mnemonic().starts_with("adr"))?;
        addresses.contains(&jump.address).then_some(jump.address)
    }

    pub fn ends_block(self, addresses: &Range<u64>) -> bool {
        let leaves = matches!(self.mnemonic(), "jmp" | "jmpq" | "ret" | "retq" | "b" | "br" | "j" | "jr");
        leaves || !self.is_read() || self.target(addresses).is_some()
    }

    pub fn is_padding(self) -> bool {
        matches!(self.mnemonic(), "nop" | "nopl" | "nopw" | "int3")
    }

    /// For people. A jump within its symbol, which has these `addresses`, gives only the offset.
    pub fn readable(self, addresses: &Range<u64>) -> String {
        let code = self.parts().0;
        let text = match (reference(code), self.target(addresses)) {
            (Some(jump), Some(target)) => format!("{}+{:#x}", jump.before, target - addresses.start),
            (Some(other), None) if !other.symbol.contains('+') => {
                other.before.to_owned() + &function_name(other.symbol)
            }
            (Some(other), None) => format!("{}{:#x}", other.before, other.address),
            (None, _) => code.to_owned(),
        };
        Vec::from_iter(text.split_whitespace()).join(" ")
    }
}

/// Takes out of a symbol's instructions, one after the other, what only says where the linker put things.
#[derive(Default)]
pub struct WithoutAddresses<'a> {
    /// The registers that hold the upper part of an address. An instruction that reads one adds the lower part.
    upper_parts: HashSet<&'a str>,
}

impl<'a> WithoutAddresses<'a> {
    pub fn next(&mut self, line: Line<'a>) -> String {
        let ((code, comment), mnemonic) = (line.parts(), line.mnemonic());
        let named = reference(code).or_else(|| reference(comment));
        let name = named.as_ref().filter(|named| !named.symbol.contains('+') && mnemonic != "adrp");
        let name = name.map_or("", |named| named.symbol.split('.').next().unwrap_or_default());
        let code = reference(code).map_or(code, |operand| operand.before);
        let (first, is_upper) =
            (words(code).nth(1).unwrap_or_default(), matches!(mnemonic, "adrp" | "auipc"));
        let has_part = is_upper || words(code).skip(2).any(|word| self.upper_parts.contains(word));
        if is_upper {
            self.upper_parts.insert(first);
        } else {
            // On Arm, `w8` is the lower half of `x8`.
            self.upper_parts
                .retain(|register| *register != first && first.strip_prefix('w') != register.get(1..));
        }
        let code = match code.split_once("(%rip)") {
            Some((before, after)) => {
                format!("{}(%rip){after}", before.trim_end_matches(|letter| !" \t*:".contains(letter)))
            }
            None if has_part => Vec::from_iter(words(code).filter(|word| !word.starts_with("0x"))).join(" "),
            None => code.to_owned(),
        };
        format!("{code} {name}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_alike(first: &[&str], second: &[&str]) -> bool {
        let [first, second] = [first, second].map(|texts| {
            let mut filter = WithoutAddresses::default();
            Vec::from_iter(texts.iter().map(|text| filter.next(Line { address: 0, text })))
        });
        first == second
    }

    #[test]
    fn only_addresses_are_left_out() {
        assert!(are_alike(&["callq\t0x10 <f.llvm.1>"], &["callq\t0x90 <f.llvm.2>"]));
        assert!(!are_alike(&["callq\t0x10 <f>"], &["callq\t0x10 <g>"]));
        assert!(are_alike(&["movl\t$0x1, 0x8(%rip) # 0x9 <a>"], &["movl\t$0x1, -0x4(%rip) # 0x5 <a>"]));
        assert!(!are_alike(&["movl\t$0x1, 0x8(%rip) # 0x9 <a>"], &["movl\t$0x2, 0x8(%rip) # 0x9 <a>"]));
        assert!(!are_alike(&["addl\t$0x1, %eax"], &["addl\t$0x2, %eax"]));
        let arm = ["adrp\tx8, 0x1000 <a+0x8>", "ldr\tw8, [x8, #0x10]", "add\tx0, x8, #0x1"];
        assert!(are_alike(&arm, &["adrp\tx8, 0x2000 <b>", "ldr\tw8, [x8, #0x90]", arm[2]]));
        assert!(!are_alike(&arm, &[arm[0], arm[1], "add\tx0, x8, #0x2"]));
        assert!(are_alike(&["auipc\ta0, 0x1", "ld\ta1, 0x8(a0)"], &["auipc\ta0, 0x2", "ld\ta1, -0x8(a0)"]));
    }

    #[test]
    fn a_jump_within_its_symbol_shows_its_offset() {
        let lines =
            parse("kernel:\tfile format elf\n\n0000000000001000 <f>:\n    1004:  \tjne\t0x1010 <f+0x10>\n");
        let jump = lines.last().unwrap();
        assert_eq!((jump.address, jump.readable(&(0x1000..0x1020))), (0x1004, "jne +0x10".to_owned()));
        assert!(jump.ends_block(&(0x1000..0x1020)));
    }
}
