//! A home folder that the release made, with its private Postgres and its cache.

use super::{project, released, words};
use crate::released::likeness::{assert_none, lost};
use crate::support::{PAYOFF, Project, Ran, column};

/// With the kind of file that each prints.
const READINGS: [(&str, &str); 12] = [
    ("json", "list --format json"),
    ("json", "show 1 --format json --samples"),
    ("csv", "export 1 --format csv --samples"),
    ("json", "show 2 --format json"),
    ("json", "show 3 --format json"),
    ("json", "show 4 --format json"),
    ("json", "show 7 --format json"),
    ("s", "show 1 --artifact asm --variant head"),
    ("ll", "show 1 --artifact ir --variant base"),
    ("txt", "show 4 --artifact profile --variant head"),
    ("json", "regressions --all --format json"),
    ("json", "token list --format json"),
];

fn then(project: &Project, line: &str) -> Ran {
    project.command(released("payoff")).args(words(line)).output().unwrap().into()
}

fn now(project: &Project, home: &str, line: &str) -> Ran {
    // The release counts with the QEMU on PATH, and another would start a new segment of each line.
    let qemu = which::which("qemu-riscv64").unwrap();
    project
        .command_in(home, PAYOFF)
        .env("PAYOFF_QEMU", qemu.parent().unwrap())
        .args(words(line))
        .output()
        .unwrap()
        .into()
}

#[test]
#[ignore = "needs scripts/test-released"]
fn a_home_and_its_backup_open_whole_and_take_new_sweeps() {
    let project = project().with_private_postgres();
    for (line, code) in [
        ("run measured.toml", 0),
        ("run program.toml", 0),
        ("run wrong.toml", 1),
        ("run farm.toml --pgo", 0),
        ("run series.toml --revision r1", 0),
        ("run series.toml --revision r2 --toolchain head=./clang-r2", 0),
        ("import hyperfine.json", 0),
        ("regressions", 0),
        ("regressions acknowledge 1 --bug 123", 0),
        ("token create --role read", 0),
        ("backup backup.dump", 0),
    ] {
        then(&project, line).exits(code);
    }
    let printed = READINGS.map(|(_, line)| then(&project, line).exits(0).stdout);

    now(&project, "restored", "restore backup.dump").exits(0);
    for home in ["home", "restored"] {
        for ((kind, line), then) in READINGS.iter().zip(&printed) {
            assert_none(&lost(
                &format!("`{line}` in {home}.{kind}"),
                then,
                &now(&project, home, line).exits(0).stdout,
            ));
        }
        // The release built this very sweep, so its builds are in the first home's cache.
        let report = now(&project, home, "run series.toml --revision r3 --format json").exits(0).json();
        assert_eq!(report["sweep"], 8);
        assert_eq!(column(&report, "verdict"), ["same"]);
        let regressions = now(&project, home, "regressions --all --format json").exits(0).json();
        assert_eq!([&regressions[0]["state"], &regressions[0]["bug"]], ["closed", "123"], "in {home}");
    }
}
