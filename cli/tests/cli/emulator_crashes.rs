//! A crash of QEMU itself is nobody's miscompile.

use serde_json::Value;

use crate::support::{Project, RISCV, assert_contains, column};

/// Debian 12's QEMU fails an assertion as it translates the conversion. The other two are the code's own crashes.
const KERNEL: &str = r#"#include <assert.h>
long kernel(long n) {
  if (n == 1) __asm__ volatile("vsetivli zero, 2, e32, m1, ta, ma\nvfcvt.rtz.x.f.v v8, v8" ::: "v8");
  assert(n != 2);
  if (n == 3) *(volatile int *)0 = 1;
  return n;
}"#;

const MAIN: &str = "#include <stdio.h>\n#include <stdlib.h>\nlong kernel(long);
int main(int argc, char **argv) { printf(\"%ld\\n\", kernel(atol(argv[1]))); }";

fn assert_blame(report: &Value) {
    assert_eq!(column(report, "verdict"), ["failed"; 3], "{report:#}");
    let sides = Vec::from_iter(column(report, "failure").iter().map(|failure| failure["side"].as_str()));
    assert_eq!(sides, [None, Some("variant"), Some("variant")], "{report:#}");
    let error = column(report, "error")[0].as_str().unwrap();
    assert_contains(error, "itself crashed on the variant's code; try a newer QEMU");
}

#[test]
fn qemus_own_crash_is_laid_on_neither_side_and_does_not_fail_the_gate() {
    let project = Project::new();
    project.duel_in_c("long kernel(long n) { return n; }", KERNEL, "params = { n = [1, 2, 3] }", RISCV);
    assert_blame(&project.run_on_debian_12s_qemu(1, &[]));

    project.write("main.c", MAIN).write("program/after.c", "long kernel(long n) { return n; }");
    let program =
        "name = 'p', sources = ['main.c', 'program/after.c'], args = ['{n}'], params = { n = [1, 2, 3] }";
    let variants = "[{ name = 'before' }, { name = 'after', sources = { p = 'after.c' } }]";
    project.write(
        "sweep.toml",
        format!("name = 'p'\n{RISCV}\nprogram = [{{ {program} }}]\nvariant = {variants}"),
    );
    assert_blame(&project.run_on_debian_12s_qemu(1, &[]));
    project.run_on_debian_12s_qemu(1, &["--param", "n=1"]);
    project.payoff(&["gate", "latest"]).exits(3);
}
