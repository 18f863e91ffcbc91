fn main() {
    // `include_dir` does not tell Cargo what it read.
    for folder in ["../../examples/starter", "../../studies"] {
        println!("cargo:rerun-if-changed={folder}");
    }
}
