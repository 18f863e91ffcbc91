//! The real clang's remarks mean the same in both formats.

use std::fs;
use std::path::Path;
use std::process::Command;

use payoff_inventory::{FileNames, RemarkFormat, Remarks, Tallying};
use serde::Deserialize;
use serde_norway::Value;

/// It has names that YAML must quote, and loops that are vectorized, unrolled, refused and short of registers.
const SOURCE: &str = r#"
int outside(int);
static int null(int x) { return outside(x) * 2; }
int größe(int x) { return null(x) + 1; }
int odd(int x) __asm__("it's: \"odd\", #1");
int odd(int x) { return größe(x) - null(x + 1); }
void add(int *restrict a, int *b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }
float sum(float *a, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
int spills(int *p, int n) {
    int a = 0, b = 1, c = 2, d = 3, e = 4, f = 5, g = 6, h = 7;
    while (n--) { a += outside(h); b ^= a; c += b; d ^= c; e += d; f ^= e; g += f; h ^= g + *p; }
    return a + b + c + d + e + f + g + h;
}
"#;

fn remarks(source: &str, format: RemarkFormat) -> Remarks {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("it's a.c"), source).unwrap();
    let status = Command::new("clang-22")
        .current_dir(&folder)
        .args([
            "--target=x86_64-linux-gnu",
            "-O2",
            "-w",
            "-c",
            "it's a.c",
            "-foptimization-record-file=remarks",
        ])
        .arg(format!("-fsave-optimization-record={}", format.name()))
        .status()
        .expect("clang-22 is installed");
    assert!(status.success());
    Remarks { format, bytes: fs::read(folder.path().join("remarks")).unwrap() }
}

fn both() -> [Remarks; 2] {
    [RemarkFormat::Yaml, RemarkFormat::Bitstream].map(|format| remarks(SOURCE, format))
}

fn documents(yaml: &[u8]) -> Vec<Value> {
    serde_norway::Deserializer::from_slice(yaml).map(|each| Value::deserialize(each).unwrap()).collect()
}

fn tally(remarks: &Remarks) -> anyhow::Result<String> {
    let names = FileNames::new(Path::new("/sweep"), Path::new(""));
    let mut tallying = Tallying::new(&names);
    tallying.add_remarks(remarks)?;
    Ok(serde_json::to_string(&tallying.finish())?)
}

#[test]
fn a_bitstream_is_counted_as_its_yaml_is() {
    let [yaml, bitstream] = both().map(|remarks| tally(&remarks).unwrap());
    assert_eq!(bitstream, yaml);
    for word in ["größe", "it's a.c", "width 4", "NumSpills"] {
        assert!(yaml.contains(word), "no {word} in {yaml}");
    }
}

#[test]
fn a_bitstream_is_listed_as_llvm_would_list_it() {
    let of_one_pass = both().map(|remarks| documents(&remarks.yaml_of(|pass| pass == "inline").unwrap()));
    let all = both().map(|remarks| documents(&remarks.into_yaml().unwrap()));
    assert_eq!(of_one_pass[1], of_one_pass[0]);
    assert_eq!(all[1], all[0]);
    assert!((2..all[0].len()).contains(&of_one_pass[0].len()));
}

#[test]
fn a_source_without_code_has_no_remarks() {
    assert_eq!(remarks("int data;", RemarkFormat::Bitstream).into_yaml().unwrap(), b"");
}

#[test]
fn a_bitstream_that_is_cut_short_is_an_error() {
    let [_, mut bitstream] = both();
    for length in [bitstream.bytes.len() - 4, bitstream.bytes.len() / 2, 3] {
        bitstream.bytes.truncate(length);
        assert!(tally(&bitstream).is_err(), "{length} bytes");
    }
}
