use super::*;

/// Each row is a target's folder or `-`, a source, and symbols: `?` marks a needed one, and `!` is a constructor.
fn linked(command: &str, built: &BuiltExecutable, rows: &[&str]) -> Result<String, String> {
    let rows = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.split(' '))));
    let symbols = |row: &Vec<&str>| Symbols {
        strong: row[2..]
            .iter()
            .filter(|word| !word.starts_with(['?', '!']))
            .map(|&word| word.into())
            .collect(),
        needed: row[2..].iter().filter_map(|word| word.strip_prefix('?')).map(str::to_owned).collect(),
        has_constructor: row.contains(&"!"),
        ..Symbols::default()
    };
    let symbols = Vec::from_iter(rows.iter().map(symbols));
    let parts = Vec::from_iter(rows.iter().zip(&symbols).map(|(row, symbols)| Part {
        source: Path::new(row[1]),
        target: (row[0] != "-").then(|| Path::new(row[0])),
        is_shared: row[0].contains(".so"),
        symbols,
    }));
    let linkage = Linkage { parts: &parts, executable: Path::new(command), built };
    let chosen = linkage.close(&linkage.roots(command.contains('/'))?);
    let describe = |(index, linked): (usize, Linked)| {
        format!("{}{}", index, if linked == Linked::Always { "" } else { "?" })
    };
    Ok(Vec::from_iter(chosen.into_iter().map(describe)).join(" "))
}

fn unbuilt(command: &str, rows: &[&str]) -> Result<String, String> {
    linked(command, &BuiltExecutable::default(), rows)
}

#[test]
fn an_executable_gets_its_own_sources_and_one_copy_of_each_library_that_it_needs() {
    let rows = [
        "libz.so.p z.c deflate ?crc",
        "libz.so.p crc.c crc",
        "libz.a.p z.c deflate ?crc",
        "libz.a.p crc.c crc",
        "libz.a.p neon.c",
        "libother.a.p other.c other",
        "test.p test.c main malloc ?other",
        "app.p main.c main ?deflate ?malloc",
        "app.p plugin.c !",
    ];
    assert_eq!(unbuilt("b/app", &rows).unwrap(), "7 8 2? 3? 4?");
    assert_eq!(unbuilt("b/test", &rows).unwrap(), "6 5?");
    assert!(unbuilt("b/ap", &rows).unwrap_err().ends_with("one of these: test, app"));
}

#[test]
fn without_targets_a_main_is_chosen_by_its_file_or_folder_or_by_the_built_executable() {
    let rows =
        ["- src/one.c main ?f", "- two/main.c main ?g", "- src/f.c f", "- lib/g.c g", "- src/cli.c main"];
    assert_eq!(unbuilt("./one", &rows).unwrap(), "0 2?");
    assert_eq!(unbuilt("./two", &rows).unwrap(), "1 3?");
    let built = BuiltExecutable { source_names: ["cli.c".into()].into(), ..BuiltExecutable::default() };
    assert!(linked("./tool", &built, &rows).unwrap().starts_with('4'));
}

#[test]
fn the_only_main_is_not_taken_for_another_program() {
    let rows = ["- src/main.c main", "- src/plugin.c !"];
    assert_eq!(unbuilt("build/app", &rows).unwrap(), "0 1");
    assert!(unbuilt("python3", &rows).is_err());
}

#[test]
fn a_library_may_have_the_executables_name_or_hold_its_main() {
    let rows = [
        "b/CMakeFiles/lz.dir lz.c pack",
        "b/CMakeFiles/cli.dir cli.c main ?pack",
        "b/t/CMakeFiles/check.dir check.c ! ?pack ?run",
        "b/t/CMakeFiles/unit_main.dir unit_main.c main ?run",
        "b/t/CMakeFiles/unit.dir unit.c run",
    ];
    assert_eq!(unbuilt("b/lz", &rows).unwrap(), "1 0?");
    assert_eq!(unbuilt("b/t/check", &rows).unwrap(), "2 3 0? 4?");
}

#[test]
fn what_the_built_executable_takes_from_the_system_is_not_taken_from_the_project() {
    let rows = ["app.p main.c main ?malloc", "libleaks.so.p leaks.c malloc"];
    let built = BuiltExecutable { imports: ["malloc".into()].into(), ..BuiltExecutable::default() };
    assert_eq!(linked("b/app", &built, &rows).unwrap(), "0");
}
