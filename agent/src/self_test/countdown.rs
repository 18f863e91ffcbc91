//! A program of known length, which needs no compiler: it counts down to zero, and exits with that.

use object::elf::{self, FileHeader64, Ident, ProgramHeader64};
use object::{LittleEndian, U16, U32, U64, bytes_of};
use payoff_model::arch::Arch;

/// A subtraction and a branch.
pub const INSTRUCTIONS_PER_STEP: u32 = 2;
const ADDRESS: u64 = 0x40_0000;
/// The largest page of any of the architectures.
const ALIGNMENT: u64 = 0x1_0000;

/// The ELF machine, and code that takes its number of steps from the word after its end.
fn code(arch: Arch) -> (u16, Vec<u8>) {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
    match arch {
        Arch::X86_64 => {
            let code: [&[u8]; 5] = [
                &[0x8b, 0x3d, 11, 0, 0, 0], // mov edi, [rip + 11]
                &[0xff, 0xcf],              // dec edi
                &[0x75, 0xfc],              // jnz to the dec
                &[0xb8, 60, 0, 0, 0],       // mov eax, SYS_exit
                &[0x0f, 0x05],              // syscall
            ];
            (elf::EM_X86_64, code.concat())
        }
        Arch::Aarch64 => {
            let code = [
                0x1800_00a0, // ldr w0, . + 20
                0x7100_0400, // subs w0, w0, 1
                0x54ff_ffe1, // b.ne to the subs
                0xd280_0ba8, // mov x8, SYS_exit
                0xd400_0001, // svc 0
            ];
            (elf::EM_AARCH64, words(&code))
        }
        Arch::Riscv64 => {
            let code = [
                0x0000_0517, // auipc a0, 0
                0x0185_6503, // lwu a0, 24(a0)
                0xfff5_0513, // addi a0, a0, -1
                0xfe05_1ee3, // bnez a0, to the addi
                0x05d0_0893, // li a7, SYS_exit
                0x0000_0073, // ecall
            ];
            (elf::EM_RISCV, words(&code))
        }
    }
}

pub fn executable(arch: Arch, steps: u32) -> Vec<u8> {
    type Header = FileHeader64<LittleEndian>;
    type Segment = ProgramHeader64<LittleEndian>;
    let short = |value| U16::new(LittleEndian, value);
    let word = |value| U32::new(LittleEndian, value);
    let long = |value| U64::new(LittleEndian, value);
    let (machine, code) = code(arch);
    let headers = (size_of::<Header>() + size_of::<Segment>()) as u64;
    let size = headers + (code.len() + size_of_val(&steps)) as u64;
    let header = Header {
        e_ident: Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS64,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: short(elf::ET_EXEC),
        e_machine: short(machine),
        e_version: word(elf::EV_CURRENT.into()),
        e_entry: long(ADDRESS + headers),
        e_phoff: long(size_of::<Header>() as u64),
        e_shoff: long(0),
        e_flags: word(0),
        e_ehsize: short(size_of::<Header>() as u16),
        e_phentsize: short(size_of::<Segment>() as u16),
        e_phnum: short(1),
        e_shentsize: short(0),
        e_shnum: short(0),
        e_shstrndx: short(0),
    };
    let segment = Segment {
        p_type: word(elf::PT_LOAD),
        p_flags: word(elf::PF_R | elf::PF_X),
        p_offset: long(0),
        p_vaddr: long(ADDRESS),
        p_paddr: long(ADDRESS),
        p_filesz: long(size),
        p_memsz: long(size),
        p_align: long(ALIGNMENT),
    };
    [bytes_of(&header), bytes_of(&segment), &code, &steps.to_le_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use payoff_host::command::{Tool, memory_file, path_for_children};

    use super::*;

    /// QEMU logs each block that it runs, and each step but the first is one block.
    fn blocks_run(arch: Arch, steps: u32) -> usize {
        let mut file = memory_file().unwrap();
        file.write_all(&executable(arch, steps)).unwrap();
        let qemu = Tool::new(format!("qemu-{arch}")).args(["-d", "exec,nochain"]);
        let log = qemu.arg(path_for_children(&file)).run().unwrap().stderr;
        String::from_utf8_lossy(&log).lines().filter(|line| line.starts_with("Trace")).count()
    }

    #[test]
    fn it_takes_its_steps_and_exits_with_zero_on_each_architecture() {
        for &arch in Arch::ALL {
            assert_eq!([10, 300].map(|steps| blocks_run(arch, steps)), [11, 301], "{arch}");
        }
    }
}
