//! Hashes what the real clang makes, for every architecture.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use payoff_inventory::{Function, functions};

const TARGETS: [&[&str]; 6] = [
    &["--target=x86_64-linux-gnu"],
    &["--target=x86_64-linux-gnu", "-fno-pic", "-falign-loops=64"],
    &["--target=aarch64-linux-gnu"],
    &["--target=aarch64-linux-gnu", "-mcpu=neoverse-v1"],
    &["--target=riscv64-linux-gnu"],
    &["--target=riscv64-linux-gnu", "-mno-relax"],
];

/// `NEIGHBOURS` puts code, constants, strings and variables before and between the others.
const SOURCE: &str = r#"
#define KEPT __attribute__((noinline))
int say(const char *), other(int), another(int);
#ifdef NEIGHBOURS
static volatile int earlier[9];
double first(double x, int n) {
    switch (n) { case 0: say("a"); case 1: other(1); case 2: say("bb"); case 3: other(3); case 4: other(n); }
    return x * 1.234567 + earlier[n];
}
#endif
static KEPT int helper(int x) { return other(x) + 1; }
static KEPT int second_helper(int x) { return other(x) + 2; }
int calls(int x) { return CALLEE(x) * 3; }
#ifdef NEIGHBOURS
void between(int n) { for (int i = 0; i < n; i++) { FORTY(another(i);) } }
#endif
int ends_in_a_call(int x) { return helper(x + 1); }
int uses_both(int x) { return helper(x) - second_helper(x); }
void *takes_an_address(void) { return helper; }
int calls_outside(int x) { return OUTSIDE(x) + 1; }
double scales(double x) { return x * FACTOR; }
int prints(void) { return say(TEXT) + 1; }
static volatile int counter[4];
void counts(void) { counter[SLOT] = 77; }
static const short table[] = {3, 1, 4, 1, 5, 9, ENTRY};
int looks_up(int i) { return table[i]; }
static int follower(int x);
static int (*const handlers[])(int) = {follower, other, another};
int dispatches(int i) { return handlers[i](i); }
static int follower(int x) { return x * 7; }
int loops(int n) { int sum = 0; while (n--) sum += other(sum) ^ MASK; return sum; }
int switches(int n) {
    switch (n) {
    case 0: return other(7) + 1;
    case ONE: return another(9) + 2;
    case 2: return other(n) * 5;
    case 4 - ONE: return another(3) - 8;
    case 4: return other(1) ^ 3;
    case 5 ... 15: return other(2) | 9;
    case 16: return another(2) & 6;
    case 17: return another(4) >> 2;
    case 18: return another(5) << 2;
    case 19: return another(6) + 21;
    case 20: return another(7) + 22;
    case 21: return another(8) + 23;
    case 22: return another(9) + 24;
    }
    return 0;
}
"#;

const PLAIN: &str = r#"
#define FIVE(x) x x x x x
#define FORTY(x) FIVE(x x x x x x x x)
#define CALLEE helper
#define OUTSIDE other
#define FACTOR 3.14159
#define TEXT "hello"
#define SLOT 1
#define ENTRY 2
#define MASK 5
#define ONE 1
"#;

fn compile(sources: &[(&str, String)], flags: &[&str]) -> Vec<Function> {
    let folder = tempfile::tempdir().unwrap();
    let object = |(name, text): &(&str, String)| {
        let (source, object) = (folder.path().join(name), folder.path().join(name).with_extension("o"));
        fs::write(&source, text).unwrap();
        let status = Command::new("clang-22")
            .args(["-O2", "-c"])
            .args(flags)
            .arg(source)
            .arg("-o")
            .arg(&object)
            .status();
        assert!(status.expect("this test needs clang-22").success());
        object
    };
    functions(&Vec::from_iter(sources.iter().map(object))).unwrap()
}

fn hashes(definitions: &str, flags: &[&str]) -> BTreeMap<String, u64> {
    let all = compile(&[("a.c", format!("{PLAIN}{definitions}\n{SOURCE}"))], flags);
    all.into_iter().map(|function| (function.name, function.hash)).collect()
}

fn differing(old: &BTreeMap<String, u64>, new: &BTreeMap<String, u64>) -> Vec<String> {
    old.keys().filter(|name| old[*name] != new[*name]).cloned().collect()
}

#[test]
fn a_hash_ignores_neighbours_and_sections() {
    for target in TARGETS {
        let plain = hashes("", target);
        assert_eq!(plain.len(), 15);
        for more in [&[][..], &["-ffunction-sections", "-fdata-sections"], &["-g"]] {
            let moved = hashes("#define NEIGHBOURS", &[target, more].concat());
            assert_eq!(differing(&plain, &moved), [""; 0], "{target:?} {more:?}");
        }
    }
}

#[test]
fn a_hash_follows_instructions_callees_and_constants() {
    let edits = [
        ("CALLEE second_helper", "calls"),
        ("OUTSIDE another", "calls_outside"),
        ("SLOT 2", "counts"),
        ("ENTRY 6", "looks_up"),
        ("MASK 6", "loops"),
        ("TEXT \"hellp\"", "prints"),
        ("FACTOR 3.14158", "scales"),
        ("ONE 3", "switches"),
    ];
    let definitions =
        edits.map(|(edit, _)| format!("#undef {}\n#define {edit}\n", edit.split(' ').next().unwrap()));
    for target in TARGETS {
        let changed = differing(&hashes("", target), &hashes(&definitions.concat(), target));
        assert_eq!(changed, edits.map(|(_, function)| function), "{target:?}");
    }
}

#[test]
fn static_functions_are_listed_apart_and_inline_ones_once() {
    let source = |number: u8| {
        format!(
            "int outside(int);
             __attribute__((noinline)) inline int shared(int x) {{ return outside(x) * 3; }}
             __attribute__((noinline)) static int own(int x) {{ return outside(x) + 1{number}; }}
             int use{number}(int x) {{ return shared(x) + own(x); }}"
        )
    };
    let all = compile(&[("a.cpp", source(1)), ("b.cpp", source(2))], &[]);
    let named = |name: &str| Vec::from_iter(all.iter().filter(|function| function.name == name));
    assert_eq!((all.len(), named("shared(int)").len()), (5, 1));
    let [one, other] = named("own(int)")[..] else { panic!("{all:?}") };
    assert_ne!(one.hash, other.hash);
    assert!(one.bytes > 0 && one.bytes == other.bytes);
}

#[test]
fn a_file_that_is_no_object_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = functions(&[file.path().into()]).unwrap_err().to_string();
    assert!(error.contains(&*file.path().to_string_lossy()), "{error}");
}
