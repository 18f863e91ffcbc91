//! What a `[[suite]]` builds to learn about a project, and how its tests are chosen.

use crate::support::{Project, RISCV, assert_contains, column, require};

/// Shaped as llvm-test-suite is when it builds only a nested folder. `more` goes at the end.
fn suite(more: &str, keys: &str) -> Project {
    require("cmake");
    let project = Project::new();
    let prints = |text: &str| format!("#include <stdio.h>\nint main(void) {{ puts({text}); }}");
    project.write("suite/outer/lit.local.cfg", "config.traditional_output = True\n");
    project.write("suite/outer/inner/good.c", format!("#include \"made.h\"\n{}", prints("WORD")));
    project.write("suite/outer/inner/maker.c", prints(r##""#define WORD \"made\"""##));
    project
        .write("suite/outer/inner/good.ref", "made\nexit 0\n")
        .write("suite/outer/inner/broken.c", "not C");
    project.write(
        "suite/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(s C)\nadd_subdirectory(outer/inner)",
    );
    let lists = r#"add_executable(maker maker.c)
        add_custom_command(OUTPUT made.h COMMAND maker > made.h DEPENDS maker)
        foreach(name good broken)
          add_executable(${name} ${name}.c made.h)
          target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
          file(GENERATE OUTPUT ${name}.test CONTENT "RUN: %S/${name}\nVERIFY: diff %o %S/good.ref\n")
        endforeach()
        add_custom_target(check DEPENDS good broken)
        add_custom_command(TARGET good POST_BUILD COMMAND cp ${CMAKE_CURRENT_SOURCE_DIR}/good.ref .)
        "#;
    project.write("suite/outer/inner/CMakeLists.txt", format!("{lists}{more}"));
    let variants = r#"variant = [{ name = "stock" }, { name = "patched", flags = ["-O2"] }]"#;
    project.write(
        "sweep.toml",
        format!("name = \"s\"\n{variants}\n{RISCV}\n[[suite]]\ncmake = \"suite\"\n{keys}"),
    );
    project
}

#[test]
fn only_the_builds_own_tools_are_compiled_to_learn_about_a_suite() {
    let project = suite("", "");
    let report = project.run(1, &[]);
    assert_eq!(column(&report, "kernel"), ["outer/inner/broken", "outer/inner/good"]);
    assert_eq!(column(&report, "verdict")[0], "failed");
    assert!(column(&report, "speedup")[1].is_number(), "{report}");

    project.shell(r#"echo 'exclude = ["*/broken", "outer/inner/god"]' >> sweep.toml"#).exits(0);
    let refusal = project.payoff(&["run", "sweep.toml"]).exits(2).stderr;
    assert_contains(&refusal, "`outer/inner/god` matches no test; did you mean `outer/inner/good`?");
}

#[test]
fn a_build_that_runs_its_own_programs_gets_the_real_ones() {
    let writes_its_reference =
        "add_custom_command(TARGET good POST_BUILD COMMAND good > good.ref COMMAND echo exit 0 >> good.ref)";
    let keys = "include = [\"*/good\"]";
    assert!(column(&suite(writes_its_reference, keys).run(0, &[]), "speedup")[0].is_number());
}
