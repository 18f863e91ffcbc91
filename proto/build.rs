fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=payoff.proto");
    tonic_prost_build::compile_fds(protox::compile(["payoff.proto"], ["."])?)?;
    Ok(())
}
