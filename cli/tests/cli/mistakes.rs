use crate::support::{Project, assert_contains};

const SWEEP: &str = r#"name = "s"

[[kernel]]
name = "k"
source = "k.c"
driver = "driver.c"
params = { n = [1, 2] }

[[variant]]
name = "a"

[[variant]]
name = "b"
flags = ["-O2"]

[[target]]
name = "t"
arch = "riscv64"
evidence = "counted"
"#;

fn project(sweep: impl AsRef<[u8]>) -> Project {
    // Its folder appears as soon as anything opens the database.
    let project = Project::new().with_private_postgres();
    project.write("k.c", "").write("sweep.toml", sweep);
    project
}

#[track_caller]
fn refusal(sweep: impl AsRef<[u8]>) -> String {
    let project = project(sweep);
    let ran = project.payoff(&["run", "sweep.toml"]).exits(2);
    assert!(!project.path("home/postgres").exists(), "work began before the refusal");
    ran.stderr
}

#[test]
fn a_mistyped_key_is_shown_at_its_line_with_the_nearest_valid_one() {
    insta::assert_snapshot!(refusal(SWEEP.replace("flags", "flag")));
}

#[test]
fn each_mistake_names_its_line_and_cause() {
    let flags = r#"flags = ["-O2"]"#;
    for (right, wrong, line, cause) in [
        ("[[kernel]]", "[[kernels]]", 3, "did you mean `kernel`?"),
        ("[[kernel]]", "[kernel]", 3, "[[name]]"),
        ("source", "Source", 5, "did you mean `source`?"),
        ("driver = \"driver.c\"", "", 3, "missing key `driver`"),
        ("\"k.c\"", "\"gone.c\"", 5, "gone.c: No such file"),
        ("\"k.c\"", "\"k.zig\"", 5, "ends in .c"),
        ("[1, 2]", "[]", 7, "at least one value"),
        ("[1, 2]", "[1, 1.0]", 7, "listed twice"),
        ("[1, 2]", "[nan]", 7, "finite"),
        ("[1, 2]", "{ from = 9, to = 1 }", 7, "`from` below `to`"),
        ("[1, 2]", "{ form = 1, to = 9 }", 7, "a range such as"),
        ("\"b\"", "\"a\"", 13, "already named `a`"),
        ("\"b\"", "\"\\u001b[2J\"", 13, "control characters"),
        (flags, r#"flags = "-O2""#, 14, "expected a list"),
        (flags, r#"flags = ["-O2 -g"]"#, 14, "each flag as its own string"),
        (flags, r#"toolchain = "clang-99""#, 14, "`clang-99` is not a compiler on PATH"),
        (flags, r#"sources = { kk = "k.c" }"#, 14, "did you mean `k`?"),
        (flags, r#"transforms = ["min-findng"]"#, 14, "min-finding"),
        (flags, r#"targets = ["u"]"#, 14, "unknown target `u`"),
        ("\"riscv64\"", "\"risc-v\"", 18, "did you mean `riscv64`?"),
        ("\"counted\"", "\"measured\"", 18, "time measured on riscv64 hardware"),
        ("evidence", "vector_bits = 300\nevidence", 19, "power of two"),
        ("name = \"s\"", "name = \"s\"\ncounters = [\"cycels\"]", 2, "did you mean `cycles`?"),
        ("name = \"s\"", "name = \"s", 1, "string"),
        ("source =", "source\u{a0}=", 5, "no-break"),
        ("\"k.c\"", "\u{201c}k.c\u{201d}", 5, "curly quotes"),
    ] {
        let message = refusal(SWEEP.replace(right, wrong));
        assert_contains(&message, cause);
        assert_contains(&message, &format!("sweep.toml:{line}:"));
    }
}

#[test]
fn what_pgo_cannot_do_is_refused_at_its_line() {
    let many = format!("{:?}", (0..5001).collect::<Vec<_>>());
    for (right, wrong, line, cause) in [
        ("[1, 2]", "{ from = 1, to = 9 }", 8, "list the values in place of a range"),
        ("[1, 2]", &many, 1, "10002 builds, and the limit is 10000"),
        ("\"k.c\"", "\"k.ll\"", 1, "C or C++, and `k` is not one"),
        ("-O2", "-fprofile-use=mine", 1, "would override -fprofile-use=mine"),
    ] {
        let message = refusal(format!("pgo = true\n{}", SWEEP.replace(right, wrong)));
        assert_contains(&message, cause);
        assert_contains(&message, &format!("sweep.toml:{line}:"));
    }
}

#[test]
fn input_past_a_limit_is_refused_before_any_work() {
    let values = format!("{:?}", (0..400).collect::<Vec<_>>());
    assert_contains(
        &refusal(SWEEP.replace("[1, 2]", &format!("{values}, m = {values}"))),
        "160000 comparisons, and the limit is 100000",
    );
    let axes: Vec<_> = (0..30).map(|axis| format!("a{axis} = {values}")).collect();
    assert_contains(&refusal(SWEEP.replace("n = [1, 2]", &axes.join(", "))), "too many comparisons");
    assert_contains(&refusal(SWEEP.to_owned() + &"#\n".repeat(1 << 20)), "at most 1 MiB");
    assert_contains(&refusal(SWEEP.replace("[1, 2]", &"[".repeat(100_000))), "sweep.toml:7:");
    assert_contains(&refusal([SWEEP.as_bytes(), b"# caf\xe9"].concat()), "line 20 is not UTF-8");
}

#[test]
fn a_file_as_editors_save_it_means_the_same() {
    let project = project(SWEEP);
    let plan = |text: String| {
        project.write("sweep.toml", text).payoff(&["run", "sweep.toml", "--dry-run"]).exits(0).stdout
    };
    let clean = plan(SWEEP.into());
    assert_contains(&clean, "2 builds, 2 comparisons");
    for saved in [
        SWEEP.replace('\n', "\r\n"),
        format!("\u{feff}{SWEEP}"),
        SWEEP.replace('\n', "  \n\n"),
        SWEEP.replace("riscv64", "RISCV64").replace("counted", "Counted"),
    ] {
        assert_eq!(plan(saved), clean);
    }
    assert!(!project.path("home/postgres").exists());
}
