use anyhow::Result;
use bytesize::ByteSize;
use payoff_agent::home;
use payoff_model::text::count;
use payoff_proto::v1::GarbageRequest;

use crate::args::farm::GcArgs;

pub async fn gc(args: GcArgs) -> Result<()> {
    let (cache, most, verb) =
        (home::cache()?, args.cache_size.0, if args.dry_run { "would free" } else { "freed" });
    let freed = if args.dry_run { cache.excess(most) } else { cache.trim(most)? };
    crate::print(format!("this machine's cache: {verb} {}\n", ByteSize(freed)))?;
    let request = GarbageRequest {
        older_than_seconds: args.older_than.map(|age| age.as_secs()),
        dry_run: args.dry_run,
    };
    let garbage = args.source.open().await?.client.collect_garbage(request).await?;
    let artifacts = count(garbage.artifacts as usize, "artifact");
    crate::print(format!("the database: {verb} {} in {artifacts}\n", ByteSize(garbage.bytes)))
}
