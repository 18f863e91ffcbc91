use std::path::Path;

use anyhow::Result;
use payoff_host::home;
use payoff_toolchain::build::plugin;
use payoff_toolchain::compiler::Toolchain;

use crate::args::tools::PluginArgs;
use crate::{output, render};

pub fn plugin(args: &PluginArgs) -> Result<()> {
    let cache = home::cache()?;
    let toolchain = Toolchain::resolve(args.toolchain.as_deref(), Path::new("."), &cache)?;
    toolchain.require_clang("the pass plugin")?;
    eprintln!("For {} ({}):", toolchain.identity.path.display(), toolchain.identity.version);
    let library = plugin::build(&toolchain, &args.transforms, &cache)?;
    let flags_for = if args.opt { payoff_passes::opt_flags } else { payoff_passes::clang_flags };
    let mut flags = flags_for(&library.to_string_lossy(), &args.transforms);
    if let Some(policy) = &args.policy {
        render::policy::warn_if_counted(&payoff_host::user_file::read_policy(policy)?, args.core.as_deref());
        for option in payoff_passes::policy_options(&policy.to_string_lossy(), args.core.as_deref()) {
            flags.extend((!args.opt).then(|| "-mllvm".to_owned()).into_iter().chain([option]));
        }
    }
    if !args.opt {
        flags = plugin::with_link_flags(&toolchain, flags);
    }
    // Unquoted, because that is what `clang $(payoff plugin ...)` needs.
    output::print(flags.join(" ") + "\n")
}
