//! A count covers all of the work, or there is no verdict.

use serde_json::Value;

use crate::support::{Project, RISCV, assert_contains, chain, column, number};

const HEADERS: &str = "#include <pthread.h>\n#include <sys/wait.h>\n#include <unistd.h>
    static void *idle(void *nothing) { return nothing; }";

#[track_caller]
fn assert_no_verdict(report: &Value, reasons: &[&str]) {
    assert_eq!(column(report, "verdict"), vec!["failed"; reasons.len()], "{report:#}");
    for (comparison, reason) in report["comparisons"].as_array().unwrap().iter().zip(reasons) {
        assert_contains(comparison["error"].as_str().unwrap(), reason);
        assert_contains(&comparison.to_string(), "no_figure");
    }
}

#[test]
fn a_rare_slow_call_is_counted() {
    let rare = chain("steps").replace(
        "unsigned long x",
        "static long calls; long steps = ++calls % n ? 100 : 100 + 300 * n; unsigned long x",
    );
    let modelled =
        r#"target = [{ name = "t", arch = "riscv64", evidence = "modelled", model = "spacemit-x60" }]"#;
    for target in [RISCV, modelled] {
        let report =
            Project::new().duel_in_c(&chain("200"), &rare, "params = { n = 2000 }", target).run(0, &[]);
        let comparison = &report["comparisons"][0];
        assert!((0.45..0.56).contains(&number(&comparison["speedup"])), "{comparison}");
        assert_contains(&comparison["notes"].to_string(), "counted over 16384 calls");
    }
}

#[test]
fn a_kernel_that_hands_work_to_a_child_or_a_thread_has_no_count() {
    let delegating = format!(
        "{HEADERS} long kernel(long n) {{
           static long calls; pthread_t thread;
           if (n == 1 && ++calls == 50) {{ if (!fork()) _exit(0); wait(0); }}
           if (n == 2 && !calls++ && !fork()) for (;;) pause();
           if (n == 3 && ++calls == 50) {{ pthread_create(&thread, 0, idle, 0); pthread_join(thread, 0); }}
           return n;
         }}"
    );
    let report =
        Project::new().duel_in_c(&chain("100"), &delegating, "params = { n = [1, 2, 3] }", RISCV).run(1, &[]);
    assert_no_verdict(&report, &["second process", "second process", "second thread"]);
}

#[test]
fn a_program_that_forks_execs_or_varies_has_no_count() {
    let main = format!(
        r#"{HEADERS}
        #include <sys/random.h>
        int main(int argc, char **argv) {{
          unsigned short steps[8] = {{0}};
          if (HEAD && *argv[1] == '1') {{ if (!fork()) _exit(0); wait(0); }}
          if (HEAD && *argv[1] == '2') execl("/bin/true", "true", (char *)0);
          if (HEAD && *argv[1] == '3') getrandom(steps, sizeof steps, 0);
          for (volatile long i = 0; i < steps[0] * 8L + steps[1]; i++) {{}}
        }}"#
    );
    let sweep = format!(
        r#"name = "whole"
        variant = [{{ name = "base", flags = ["-DHEAD=0"] }}, {{ name = "head", flags = ["-DHEAD=1"] }}]
        {RISCV}
        program = [{{ name = "p", sources = ["main.c"], params = {{ n = [1, 2, 3] }}, args = ["{{n}}"] }}]"#
    );
    let report =
        Project::new().write("main.c", main).write("sweep.toml", sweep).run(1, &["--margin", "0.01%"]);
    assert_no_verdict(&report, &["second process", "another program", "no exact count"]);
}
