use std::path::Path;

use anyhow::Result;
use payoff_agent::build::plugin;
use payoff_agent::home;
use payoff_agent::toolchain::Toolchain;

use crate::args::PluginArgs;

pub fn plugin(args: &PluginArgs) -> Result<()> {
    let cache = home::cache()?;
    let toolchain = Toolchain::resolve(args.toolchain.as_deref(), Path::new("."), &cache)?;
    eprintln!("For {} ({}):", toolchain.identity.path.display(), toolchain.identity.version);
    let library = plugin::build(&toolchain, &args.transforms, &cache)?;
    let flags_for = if args.opt { payoff_passes::opt_flags } else { payoff_passes::clang_flags };
    // Unquoted, because that is what `clang $(payoff plugin ...)` needs.
    crate::print(flags_for(&library.to_string_lossy(), &args.transforms).join(" ") + "\n")
}
