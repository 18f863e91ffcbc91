use std::fs;
use std::io::IsTerminal;

use anyhow::{Context, Result, ensure};
use payoff_client::client::Detail;
use payoff_exchange::export::{Exported, Request};
use payoff_host::whole_file::write;

use crate::args::exchange::ExportArgs;
use crate::output;

pub async fn export(args: ExportArgs) -> Result<()> {
    let report = args.source.open().await?.report(args.sweep, Detail::WithSamples).await?;
    let request = Request {
        target: args.target,
        variant: args.variant,
        revision: args.revision,
        samples: args.samples,
    };
    match (args.format.export(report, &request)?, &args.out) {
        (Exported::Text(text), Some(path)) => write(path, text),
        (Exported::Text(text), None) => output::print(text),
        (Exported::Binary(bytes), Some(path)) => write(path, bytes),
        (Exported::Binary(bytes), None) => {
            ensure!(!std::io::stdout().is_terminal(), "{} is not text; give --out FILE", args.format.name);
            output::print(bytes)
        }
        (Exported::Files(files), Some(folder)) => {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create the folder {}", folder.display()))?;
            files.into_iter().try_for_each(|(name, text)| {
                write(&folder.join(&name), text)?;
                output::print(format!("{}\n", folder.join(name).display()))
            })
        }
        (Exported::Files(files), None) => {
            ensure!(
                files.len() == 1,
                "this makes {} reports: give --out FOLDER, or choose one with --target and --variant",
                files.len()
            );
            output::print(&files[0].1)
        }
    }
}
