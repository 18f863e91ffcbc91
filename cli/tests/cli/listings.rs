//! A program's IR, assembly and remarks, which a sweep on this machine makes only on request.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::farm::Farm;
use crate::support::{Project, RISCV, assert_contains, require};

const MAIN: &str = "long work(long);\nint main(int argc, char **argv) { return work(argc) < 0; }";
const WORK: &str =
    "#include \"steps.h\"\nlong work(long n) { for (long i = 0; i < STEPS; i++) n = n * n % 97; return n; }";

fn write_program(project: &Project, toolchain: &str) {
    project.write("main.c", MAIN).write("work.c", WORK).write("steps.h", "#define STEPS 1000\n");
    let variant =
        |name, flag| format!("{{ name = '{name}', toolchain = '{toolchain}', flags = ['{flag}'] }}");
    let variants = [variant("slow", "-O0"), variant("fast", "-O2")].join(", ");
    let program = "program = [{ name = 'p', sources = ['main.c', 'work.c'] }]";
    project.write("sweep.toml", format!("name = 'listed'\n{program}\nvariant = [{variants}]\n{RISCV}"));
}

fn show(kind: &str) -> [&str; 5] {
    ["show", "--variant", "fast", "--artifact", kind]
}

#[test]
fn each_source_is_compiled_once_until_a_listing_is_asked_for() {
    let project = Project::new();
    let wrapper =
        format!("#!/bin/sh\necho \"$*\" >>calls\nexec '{}' \"$@\"\n", require("clang-22").display());
    write_program(project.write("cc", wrapper), "./cc");
    fs::set_permissions(project.path("cc"), Permissions::from_mode(0o755)).unwrap();
    project.run(0, &[]);
    let calls = fs::read_to_string(project.path("calls")).unwrap();
    assert_eq!(calls.lines().filter(|call| call.contains("work.c")).count(), 2, "{calls}");

    let plain = "clang-22 --target=riscv64-linux-gnu -march=rv64gcv -O2 -S work.c -o - | grep -v ident";
    let assembly = project.payoff(&show("asm")).exits(0).stdout;
    assert_contains(&assembly, &format!("# work.c\n{}", project.shell(plain).exits(0).stdout));
    assert_contains(&project.payoff(&show("ir")).exits(0).stdout, "@work(");
    project.payoff(&["report", "latest", "--out", "page.html"]).exits(0);
    let page = fs::read_to_string(project.path("page.html")).unwrap();
    assert_eq!(page.matches(r#"<table class="diff">"#).count(), 2);
    assert_contains(&page, "only in");
}

#[test]
fn a_listing_is_never_made_from_other_code_than_ran() {
    let project = Project::new();
    write_program(&project, "clang-22");
    project.run(0, &[]);
    let assembly = project.payoff(&show("asm")).exits(0).stdout;
    project.write("steps.h", "#define STEPS 5\n");
    assert_contains(&project.payoff(&show("ir")).exits(2).stderr, "its sources have changed");
    assert_eq!(project.payoff(&show("asm")).exits(0).stdout, assembly);
    project.write("steps.h", "#define STEPS 1000\n");
    assert_contains(&project.payoff(&show("remarks")).exits(0).stdout, "work.c");
}

#[test]
fn remarks_come_as_a_bitstream_from_a_clang_that_writes_a_readable_one() {
    let outcome = |on_bitstream: &str| {
        let project = Project::new();
        let clang = require("clang-22");
        let wrapper = format!(
            "#!/bin/sh\necho \"$*\" >>'{}'\ncase \"$*\" in *=bitstream*) {on_bitstream};; esac\nexec '{}' -Werror \"$@\"\n",
            project.path("calls").display(),
            clang.display()
        );
        write_program(project.write("cc", wrapper), "./cc");
        fs::set_permissions(project.path("cc"), Permissions::from_mode(0o755)).unwrap();
        let triggers = project.run(0, &["--no-run"])["triggers"].clone();
        assert_contains(&project.payoff(&show("remarks")).exits(0).stdout, "Function:        work\n");
        let calls = fs::read_to_string(project.path("calls")).unwrap();
        (calls.lines().any(|call| call.contains("work.c") && call.contains("=bitstream")), triggers)
    };
    let (is_bitstream, triggers) = outcome(":");
    assert!(is_bitstream && triggers[0].is_object(), "{triggers}");
    for unreadable in ["exit 1", "exit 0"] {
        assert_eq!(outcome(unreadable), (false, triggers.clone()), "{unreadable}");
    }
}

#[test]
fn a_farm_keeps_them_with_the_build() {
    let farm = Farm::start(&[]);
    let _agent = farm.agent("board", &[]);
    write_program(&farm.project, "clang-22");
    farm.payoff(&["submit", "sweep.toml", "--build", "here"]).exits(0);
    let report = farm.watch(0);
    for kind in ["ir", "asm", "remarks"] {
        assert!(report["builds"][1]["built"]["artifacts"][kind].is_string(), "{kind}");
    }
}

#[test]
fn a_source_whose_machine_code_is_unchanged_shares_the_baselines_assembly() {
    let project = Project::new();
    let wrapper =
        format!("#!/bin/sh\necho \"$*\" >>calls\nexec '{}' \"$@\"\n", require("clang-22").display());
    write_program(project.write("cc", wrapper), "./cc");
    fs::set_permissions(project.path("cc"), Permissions::from_mode(0o755)).unwrap();
    project.shell("sed -i s/-O0/-O3/ sweep.toml").exits(0);
    // No other test's listing of this source is in the cache.
    project.write("main.c", format!("{MAIN} // {}", project.path("main.c").display()));
    project.run(0, &[]);
    for variant in ["slow", "fast"] {
        assert_contains(
            &project.payoff(&["show", "--variant", variant, "--artifact", "asm"]).exits(0).stdout,
            "main:",
        );
    }
    let calls = fs::read_to_string(project.path("calls")).unwrap();
    assert_eq!(
        calls.lines().filter(|call| call.contains(" -S ") && call.contains("main.c")).count(),
        1,
        "{calls}"
    );
}
