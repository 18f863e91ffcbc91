//! Sorts executed instructions into classes. One instruction can be in several.

use indexmap::IndexMap;
use payoff_model::arch::Arch;
use payoff_model::finding::Sides;

use super::disassembly::Listing;
use super::execution::Execution;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Vector,
    Memory,
    Vsetvl,
    Permute,
    Branch,
}

const CLASSES: [(&str, Class); 5] = [
    ("vector", Class::Vector),
    ("memory", Class::Memory),
    ("vsetvl", Class::Vsetvl),
    ("permute", Class::Permute),
    ("branch", Class::Branch),
];

const X86_PREFIXES: [&str; 7] = ["lock", "rep", "repne", "notrack", "addr32", "data16", "rex64"];

/// Without the `v` of their AVX forms.
const X86_PERMUTES: &str = "perm pshuf shuf punpck unpck palignr align pack pslldq psrldq inserti insertf \
    extracti extractf movhlps movlhps movddup movshdup movsldup compress pcompress expand pexpand";
const AARCH64_PERMUTES: &str = "rev tbl tbx zip uzp trn ext splice compact insr sunpk uunpk punpk";
const RISCV_PERMUTES: &str = "vrgather vslide vfslide vcompress";

fn starts_with_any(word: &str, stems: &str) -> bool {
    stems.split_whitespace().any(|stem| word.starts_with(stem))
}

struct Instruction<'a> {
    mnemonic: &'a str,
    operands: Vec<&'a str>,
}

impl Instruction<'_> {
    fn is_riscv(&self, class: Class) -> bool {
        let mnemonic = self.mnemonic;
        match class {
            Class::Vector => mnemonic.starts_with('v') && !self.is_riscv(Class::Vsetvl),
            Class::Memory => {
                self.operands.iter().any(|operand| operand.contains('(')) && !self.is_riscv(Class::Branch)
            }
            Class::Vsetvl => mnemonic.starts_with("vset"),
            Class::Permute => starts_with_any(mnemonic, RISCV_PERMUTES),
            Class::Branch => starts_with_any(mnemonic, "j ret beq bne blt bge bgt ble"),
        }
    }

    fn is_aarch64(&self, class: Class) -> bool {
        let mnemonic = self.mnemonic;
        let is_vector = |operand: &&str| {
            let number = operand.strip_prefix(['v', 'z', 'p', 'q']);
            number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
        };
        match class {
            Class::Vector => self.operands.iter().any(is_vector),
            Class::Memory => starts_with_any(mnemonic, "ld st prf cas swp"),
            Class::Vsetvl => false,
            Class::Permute => self.is_aarch64(Class::Vector) && starts_with_any(mnemonic, AARCH64_PERMUTES),
            Class::Branch => {
                ["b", "bl", "br"].contains(&mnemonic)
                    || starts_with_any(mnemonic, "b. bc. blr bra ret cbz cbnz tbz tbnz")
            }
        }
    }

    /// Scalar floating point lives in the vector registers too.
    fn is_x86_scalar(&self) -> bool {
        let name = self.mnemonic.trim_start_matches('v');
        let has_scalar_suffix = name.ends_with("ss") || name.ends_with("sd");
        has_scalar_suffix && !starts_with_any(name, "p broadcast")
            || ["movd", "movq"].contains(&name)
            || starts_with_any(name, "cvtsi cvtusi cvtss cvtsd cvttss cvttsd")
    }

    fn is_x86(&self, class: Class) -> bool {
        let mnemonic = self.mnemonic;
        let any_operand = |test: fn(&str) -> bool| self.operands.iter().any(|operand| test(operand));
        let is_address = |operand: &str| {
            let operand = operand.trim_start_matches('*');
            !operand.starts_with(['%', '$']) || operand.contains(':')
        };
        match class {
            Class::Vector => {
                any_operand(|operand| starts_with_any(operand, "%xmm %ymm %zmm")) && !self.is_x86_scalar()
            }
            Class::Memory if self.is_x86(Class::Branch) => {
                any_operand(|operand| operand.starts_with('*')) && any_operand(is_address)
            }
            Class::Memory => {
                ["pushq", "popq", "leave"].contains(&mnemonic)
                    || any_operand(is_address) && !starts_with_any(mnemonic, "lea nop")
            }
            Class::Vsetvl => false,
            Class::Permute => starts_with_any(mnemonic.trim_start_matches('v'), X86_PERMUTES),
            Class::Branch => starts_with_any(mnemonic, "j call ret loop"),
        }
    }
}

pub fn is_in(class: Class, arch: Arch, text: &str) -> bool {
    let words = text.split([' ', '\n', ',', '{', '}']).filter(|word| !word.is_empty());
    let mut words = words.skip_while(|word| X86_PREFIXES.contains(word));
    let instruction = Instruction { mnemonic: words.next().unwrap_or_default(), operands: words.collect() };
    match arch {
        Arch::X86_64 => instruction.is_x86(class),
        Arch::Aarch64 => instruction.is_aarch64(class),
        Arch::Riscv64 => instruction.is_riscv(class),
    }
}

/// All instructions per call, and then those of each class that the architecture has.
pub fn per_call(arch: Arch, executions: &[Execution; 2], listing: &Listing<'_>) -> IndexMap<String, Sides> {
    let classes = CLASSES.into_iter().filter(|&(_, class)| class != Class::Vsetvl || arch == Arch::Riscv64);
    let rows = [("instructions", None)].into_iter().chain(classes.map(|(name, class)| (name, Some(class))));
    rows.map(|(name, class)| {
        let [baseline, variant] = executions.each_ref().map(|execution| {
            execution.per_call(|site| class.is_none_or(|class| is_in(class, arch, listing.text(site))))
        });
        (name.to_owned(), Sides { baseline, variant })
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(arch: Arch, cases: &[(&str, &str)]) {
        for (text, expected) in cases {
            let classes = CLASSES.iter().filter(|(_, class)| is_in(*class, arch, text));
            assert_eq!(classes.map(|(name, _)| *name).collect::<Vec<_>>().join(" "), *expected, "{text}");
        }
    }

    #[test]
    fn riscv_lookalikes_are_told_apart() {
        check(
            Arch::Riscv64,
            &[
                ("vsetivli zero, 4, e32, m1, ta, ma", "vsetvl"),
                ("vlse32.v v8, (a0), a1", "vector memory"),
                ("vslidedown.vx v8, v8, a0", "vector permute"),
                ("jalr 12(ra)", "branch"),
                ("bexti a0, a0, 3", ""),
            ],
        );
    }

    #[test]
    fn aarch64_lookalikes_are_told_apart() {
        check(
            Arch::Aarch64,
            &[
                ("ld1w { z0.s }, p0/z, [x0]", "vector memory"),
                ("ldr d0, [x0]", "memory"),
                ("rev z0.s, z0.s", "vector permute"),
                ("rev w0, w0", ""),
                ("mov w0, v1.s[1]", "vector"),
                ("b.ne #-12", "branch"),
                ("bic x0, x0, x1", ""),
                ("brkb p0.b, p1/z, p2.b", "vector"),
            ],
        );
    }

    #[test]
    fn x86_lookalikes_are_told_apart() {
        check(
            Arch::X86_64,
            &[
                ("vaddsd (%rax), %xmm0, %xmm0", "memory"),
                ("vpminsd %ymm1, %ymm0, %ymm0", "vector"),
                ("vpermq $27, 8(%rdi,%rax,4), %ymm0", "vector memory permute"),
                ("leaq 8(%rdi,%rax), %rax", ""),
                ("movq 197121, %rax", "memory"),
                ("movq %fs:0, %rax", "memory"),
                ("lock\ncmpxchgq %rcx, (%rdx)", "memory"),
                ("popcntq %rax, %rax", ""),
                ("addr32 callq 513", "branch"),
                ("jmpq *%rax", "branch"),
                ("jmpq *8(%rax)", "memory branch"),
            ],
        );
    }
}
