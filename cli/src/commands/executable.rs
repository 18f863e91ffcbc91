//! Fetches an executable that an agent ran, for a reproducer.

use anyhow::{Context, Result};
use payoff_host::home;
use payoff_model::build::Executables;
use payoff_toolchain::bundle::Unpacked;

use crate::args::farm::ExecutableArgs;
use crate::output;

/// The bundle as two pieces: all that comes before the executable, and the executable.
fn parse(address: &str) -> Option<Executables> {
    let (bundle, sizes) = address.split_once(':')?;
    let (start, size) = sizes.split_once(':')?;
    Some(Executables {
        bundle: bundle.to_owned(),
        sizes: vec![start.parse().ok()?, size.parse().ok()?],
        placements: 1,
    })
}

pub async fn executable(args: ExecutableArgs) -> Result<()> {
    let pieces =
        parse(&args.address).with_context(|| format!("`{}` is not BUNDLE:START:SIZE", args.address))?;
    let bundle = args.source.open().await?.connection.download(&pieces.bundle).await?;
    output::print(format!("{}\n", Unpacked::new(&pieces, &bundle)?.save(1, &home::cache()?)?.display()))
}
