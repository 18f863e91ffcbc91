//! Programs with clock probes, and the runtime that those call, on each architecture.

use std::fs;

use payoff_passes::{CLOCK_RUNTIME, Probe, clang_flags, probe_options};

use crate::llvm::{Llvm, attempt, run};
use crate::machine::Machine;

/// Many values are live across the inner loop's probes, and the outer loop sleeps.
const PROGRAM: &str = r#"#include <stdio.h>
#include <unistd.h>
struct table { long size; int next[64]; };
static struct table table;
#define MIX(a, b) a = a * 31 + (b ^ sum), b += a >> 3
__attribute__((noinline)) unsigned long work(struct table *t, long n) {
  unsigned long sum = 0, a = n, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, j = 9, k = 10;
  double x = 0.5;
  _Pragma("nounroll") for (long round = 0; round < n; round++) {
    _Pragma("nounroll") for (long i = 0; i < t->size; i++) sum += t->next[t->next[i]] + round;
    MIX(a, b), MIX(c, d), MIX(e, f), MIX(g, h), MIX(j, k), x = x * 0.75 + t->next[round];
  }
  return a ^ b ^ c ^ d ^ e ^ f ^ g ^ h ^ j ^ k ^ (long)(x * 1e9);
}
__attribute__((noinline)) void doze(struct table *t, long n) {
  _Pragma("nounroll") for (long i = 0; i < n; i++) usleep(100000 + t->next[t->next[i]]);
}
int main(int argc, char **argv) {
  for (int i = 0; i < 64; i++) table.next[i] = i * 7 % 64;
  table.size = 60 + argc;
  doze(&table, 1 + argc);
  printf("%lx\n", work(&table, 49 + argc));
}"#;

#[test]
fn probes_keep_every_register_count_each_entry_and_leave_out_a_pause() {
    let (llvm, folder) = (Llvm::chosen(), tempfile::tempdir().unwrap());
    let plugin = clang_flags(&llvm.plugin(), &["gep-reassociation<undo>".parse().unwrap()]);
    let path = |name: &str| folder.path().join(name);
    fs::write(path("program.c"), PROGRAM).unwrap();
    fs::write(path("clock.c"), CLOCK_RUNTIME).unwrap();
    fs::create_dir(path("run")).unwrap();
    for machine in Machine::ALL {
        let clang = |more: &[&str]| {
            let mut clang = llvm.tool("clang");
            clang.current_dir(&folder).args(machine.clang_flags()).arg("-O2").args(more);
            clang
        };
        let linking = ["-static", "-fuse-ld=lld", "program.c", "-o"];
        let remarks = attempt(clang(&linking).arg("plain").args(&plugin).arg("-Rpass-analysis=gep")).stderr;
        let remarks = String::from_utf8(remarks).unwrap();
        let ids = Vec::from_iter(remarks.split("rewritten loop ").skip(1).map(|rest| rest[..9].to_owned()));
        let no_vectors =
            if matches!(machine, Machine::Riscv64(_)) { "-march=rv64gc" } else { "-mgeneral-regs-only" };
        run(&mut clang(&[no_vectors, "-c", "clock.c"]));
        let options = probe_options(&ids, Probe::Clock).map(|option| ["-mllvm".to_owned(), option]).concat();
        run(clang(&linking).args(["probed", "clock.o"]).args(&plugin).args(options));

        let [plain, probed] =
            ["plain", "probed"].map(|name| run(machine.command(&path(name)).current_dir(path("run"))));
        assert_eq!(plain, probed, "{machine}");
        let table = fs::read(path("payoff-loops")).unwrap();
        fs::remove_file(path("payoff-loops")).unwrap();
        let words = Vec::from_iter(table.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)));
        let (&[ticks, ns], slots) = words.split_first_chunk().unwrap();
        let loops = Vec::from_iter(slots.as_chunks::<5>().0.iter().filter(|slot| slot[0] > 1));
        assert!(loops.iter().any(|[_, entries, ..]| *entries == 50), "{machine}: {loops:?}");
        assert!(loops.iter().all(|[_, entries, exits, ..]| entries == exits), "{machine}: {loops:?}");
        // The thread's CPU time, and so none of the 200 ms that it slept.
        assert!(remarks.contains("program.c:16:"), "{remarks}");
        assert!(
            loops.iter().map(|[.., own]| own * ns / ticks).sum::<u64>() < 100_000_000,
            "{machine}: {loops:?}"
        );
    }
}
