//! The pages in a real browser, the JSON API, and `payoff report`, on sweeps that really ran.

mod browser;
mod imported;
mod pages;
mod series;
mod sharing;
mod team;
mod triage;

use crate::support::{Project, chain};

pub const MARKUP: &str = r#"<img src=x onerror="document.title='run'">&amp;"#;

/// Two counted targets, two parameters, a crossover and a miscompile, under names that are full of markup.
fn record_a_sweep(project: &Project) {
    project.write("before.c", chain("20")).write("after.c", format!("{} /* </td><b> */", chain("n")));
    project.write("wrong.c", "long kernel(long n) { return n + (n == 80); }");
    project.write(
        "sweep.toml",
        format!(
            r#"name = '''sweep {MARKUP}'''
               kernel = [{{ name = '''k {MARKUP}''', source = "before.c", driver = "driver.c", flags = ["-O2"], params = {{ n = [1, 5, 80], '<i>' = ['<b>', '&'] }} }}]
               variant = [{{ name = "base" }}, {{ name = '''v {MARKUP}''', sources = {{ '''k {MARKUP}''' = "after.c" }} }},
                          {{ name = "broken", targets = ["arm"], sources = {{ '''k {MARKUP}''' = "wrong.c" }} }}]
               target = [{{ name = "</text><b>rv", arch = "riscv64", evidence = "counted" }}, {{ name = "arm", arch = "aarch64", evidence = "counted" }}]"#
        )
        .replace(&format!("'''k {MARKUP}''' ="), &format!("{:?} =", format!("k {MARKUP}"))),
    );
    project.run(1, &[]);
}
