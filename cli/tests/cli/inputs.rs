//! A sweep has one set of inputs, whatever is edited while it runs.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::{Project, RISCV, assert_contains, chain, column, require};

/// Five variants that are all the same, built by a wrapper of clang that runs `edit` at the third variant's first command.
fn edited_midway(edit: &str, flags: &str, code: i32) -> Value {
    let project = Project::new();
    let wrapper = format!(
        "#!/bin/sh\ncase \"$*\" in *-DTHIRD*) cd '{}' && mkdir edited 2>/dev/null && {edit}; cd - >/dev/null;; esac\nexec '{}' \"$@\"\n",
        project.path("").display(),
        require("clang-22").display()
    );
    project.write("cc", wrapper).write("steps.h", "#define STEPS 200\n");
    fs::set_permissions(project.path("cc"), Permissions::from_mode(0o755)).unwrap();
    project.write("k.c", format!("#include \"steps.h\"\n{}", chain("STEPS + 100")));
    let variants = ["FIRST", "SECOND", "THIRD", "FOURTH", "FIFTH"]
        .map(|name| format!("{{ name = '{name}', toolchain = './cc', flags = ['-O2', '-D{name}'] }}"));
    let kernel = format!(
        "{{ name = 'k', source = 'k.c', driver = 'driver.c', params = {{ n = 1 }}, flags = [{flags}] }}"
    );
    project.write(
        "sweep.toml",
        format!("name = 'edit'\nkernel = [{kernel}]\nvariant = [{}]\n{RISCV}", variants.join(", ")),
    );
    let report = project.run(code, &[]);
    assert!(project.path("edited").exists());
    report
}

#[test]
fn an_edited_source_or_header_is_built_as_it_was() {
    for edit in ["sed -i s/100/1/ k.c", "sed -i s/200/1/ steps.h", "rm steps.h driver.c"] {
        assert_eq!(column(&edited_midway(edit, "", 0), "verdict"), ["identical"; 4], "{edit}");
    }
}

#[test]
fn what_cannot_be_kept_fails_by_name_and_is_never_compared() {
    let rebuild = "cp cc new && echo '# rebuilt' >>new && mv new cc";
    for (edit, flags, file) in [("sed -i s/200/1/ steps.h", "'-I/usr/share'", "steps.h"), (rebuild, "", "cc")]
    {
        let report = edited_midway(edit, flags, 1);
        let last = &report["comparisons"][3];
        assert_eq!(last["failure"]["kind"], "inputs_changed");
        assert_contains(last["error"].as_str().unwrap(), &format!("{file} changed after the sweep began"));
        assert!(
            column(&report, "verdict").iter().all(|verdict| *verdict == "identical" || *verdict == "failed")
        );
    }
}

#[test]
fn a_file_that_is_only_touched_changes_nothing() {
    assert_eq!(column(&edited_midway("touch k.c", "'-I/usr/share'", 0), "verdict"), ["identical"; 4]);
}
