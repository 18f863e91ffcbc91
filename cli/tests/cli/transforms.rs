use crate::support::{PAYOFF, Project, RISCV, assert_contains, column};

const CONDITIONAL_SUM: &str = "static int values[999], total;\nint *volatile escape = values;\n\
    __attribute__((noinline)) void sum(const int *restrict in, long n, int *restrict out) {\n\
      for (long i = 0; i < n; i++) if (in[i] < 5) *out += in[i] + 1; }\n\
    long kernel(long n) { total = 0; sum(values, n, &total); return total; }";

#[test]
fn a_variant_names_its_transforms_and_the_results_say_which_fired() {
    let project = Project::new();
    project.write("k.c", CONDITIONAL_SUM).write(
        "sweep.toml",
        format!(
            r#"name = "transforms"
               kernel = [{{ name = "k", source = "k.c", driver = "driver.c", params = {{ n = 900 }}, flags = ["-O2"] }}]
               variant = [{{ name = "stock" }}, {{ name = "promoted", transforms = ["conditional-promotion<branch>"] }},
                          {{ name = "piped", passes = "default<O2>", transforms = ["conditional-promotion<branch>"] }},
                          {{ name = "idle", transforms = ["min-finding"] }}]
               {RISCV}"#
        ),
    );
    let report = project.run(0, &[]);
    assert_eq!(column(&report, "verdict"), ["faster", "faster", "identical"]);
    let fired: Vec<_> =
        (1..4).map(|build| &report["builds"][build]["built"]["transforms"][0]["fired"]).collect();
    assert_eq!(fired, [1, 1, 0]);
    assert_contains(&project.payoff(&["show"]).stdout, "min-finding did not fire in idle on k");
}

#[test]
fn a_program_says_which_fired_though_its_remarks_are_not_kept() {
    let project = Project::new();
    project.write("main.c", "long kernel(long); int main(void) { return kernel(900) != 900; }");
    project.write("k.c", CONDITIONAL_SUM).write(
        "sweep.toml",
        format!(
            r#"name = "transforms"
               program = [{{ name = "p", sources = ["main.c", "k.c"], flags = ["-O2"] }}]
               variant = [{{ name = "stock" }}, {{ name = "both", transforms = ["conditional-promotion<branch>", "min-finding"] }},
                          {{ name = "piped", passes = "default<O2>", transforms = ["conditional-promotion<branch>"] }}]
               {RISCV}"#
        ),
    );
    let report = project.run(0, &[]);
    let fired =
        |(build, place): (usize, usize)| &report["builds"][build]["built"]["transforms"][place]["fired"];
    assert_eq!([(1, 0), (1, 1), (2, 0)].map(fired), [1, 0, 1]);
    let remarks = project.payoff(&["show", "--variant", "piped", "--artifact", "remarks"]).exits(0).stdout;
    assert_contains(&remarks, "conditional-promotion");
}

#[test]
fn plugin_prints_flags_that_plain_clang_and_opt_accept() {
    let project = Project::new();
    project.write("k.c", CONDITIONAL_SUM);
    let flags = format!("{PAYOFF} plugin 'conditional-promotion<select>'");
    let clang =
        project.shell(&format!("clang-22 -O2 -c k.c -Rpass=conditional-promotion $({flags})")).exits(0);
    assert_contains(&clang.stderr, "[-Rpass=conditional-promotion]");
    let front = "clang-22 -O2 -Xclang -disable-llvm-passes -S -emit-llvm k.c -o -";
    let opt = format!(
        "{front} | opt-22 $({flags} --opt) -passes='default<O2>' -pass-remarks=conditional-promotion -disable-output"
    );
    assert_contains(&project.shell(&opt).exits(0).stderr, "remark:");
}

#[test]
fn every_study_is_a_valid_sweep_of_six_kernels_on_three_architectures() {
    let project = Project::new();
    let listed = project.payoff(&["studies"]).exits(0).stdout;
    for study in [
        "conditional-promotion",
        "min-finding",
        "gep-reassociation",
        "evl-reverse",
        "vector-memory",
        "predication",
    ] {
        assert_contains(&listed, study);
        for form in [&[][..], &["--quick"]] {
            let plan = project
                .payoff(&[&["run", "--study", study, "--dry-run", "--format", "json"], form].concat())
                .exits(0);
            let kernels: std::collections::HashSet<_> = plan.json()["builds"]
                .as_array()
                .unwrap()
                .iter()
                .map(|build| build["kernel"].to_string())
                .collect();
            assert!(kernels.len() >= 6, "{study} has {kernels:?}");
            for arch in ["x86_64", "aarch64", "riscv64"] {
                assert_contains(&plan.stdout, &format!("--target={arch}"));
            }
        }
    }
}
