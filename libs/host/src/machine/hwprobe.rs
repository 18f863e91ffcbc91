//! Asks a RISC-V kernel which extensions all of its cores have.

/// The bits of `RISCV_HWPROBE_KEY_IMA_EXT_0`, from `FIRST_BIT` up. Those below are letters, which every kernel lists.
const BITS: &str = "zba zbb zbs zicboz zbc zbkb zbkc zbkx zknd zkne zknh zksed zksh zkt zvbb zvbc zvkb zvkg zvkned \
    zvknha zvknhb zvksed zvksh zvkt zfh zfhmin zihintntl zvfh zvfhmin zfa ztso zacas zicond zihintpause zve32x \
    zve32f zve64x zve64f zve64d zimop zca zcb zcd zcf zcmop zawrs";
const FIRST_BIT: u32 = 3;

fn names(mask: u64) -> Vec<&'static str> {
    BITS.split(' ').zip(FIRST_BIT..).filter(|(_, bit)| mask >> bit & 1 == 1).map(|(name, _)| name).collect()
}

/// None before Linux 6.4, and on any other architecture.
pub fn extensions() -> Option<Vec<&'static str>> {
    const SYS_RISCV_HWPROBE: libc::c_long = 258;
    const KEY_IMA_EXT_0: u64 = 4;
    let (mut pair, none) = ([KEY_IMA_EXT_0, 0], 0_usize);
    // SAFETY: the pointer is to one key and its value. An empty set of cores means all of them.
    let answered = cfg!(target_arch = "riscv64")
        && unsafe { libc::syscall(SYS_RISCV_HWPROBE, pair.as_mut_ptr(), 1_usize, none, none, none) } == 0;
    answered.then(|| names(pair[1]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bits_are_those_of_linuxs_header() {
        let mask = [0, 2, 3, 17, 27, 32, 35, 48].iter().map(|bit| 1 << bit).sum();
        assert_eq!(super::names(mask), ["zba", "zvbb", "zfh", "zfa", "zicond", "zawrs"]);
    }
}
