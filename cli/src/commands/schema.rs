use anyhow::Result;
use payoff_model::report::Report;
use payoff_sweep_file::syntax::SweepFile;
use schemars::generate::SchemaSettings;

use crate::args::tools::SchemaOf;
use crate::output;

/// In draft 7, which the editors' TOML support reads.
fn generated(of: SchemaOf) -> Result<String> {
    let generator = SchemaSettings::draft07().into_generator();
    output::json(&match of {
        SchemaOf::Sweep => generator.into_root_schema_for::<SweepFile>(),
        SchemaOf::Results => generator.into_root_schema_for::<Report>(),
    })
}

pub fn schema(of: SchemaOf) -> Result<()> {
    output::print(generated(of)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_schemas_are_those_of_the_types() {
        for (name, of) in [("sweep", SchemaOf::Sweep), ("results", SchemaOf::Results)] {
            let path = format!("{}/../docs/schemas/{name}.json", env!("CARGO_MANIFEST_DIR"));
            let is_current = std::fs::read_to_string(path).unwrap() == generated(of).unwrap();
            assert!(is_current, "run: cargo run --bin payoff -- schema {name} >docs/schemas/{name}.json");
        }
    }
}
