use anyhow::Result;
use bytesize::ByteSize;
use payoff_host::home;
use payoff_model::text::count;
use payoff_proto::v1::GarbageRequest;

use crate::args::farm::GcArgs;
use crate::output;

pub async fn gc(args: GcArgs) -> Result<()> {
    let (cache, most, verb) =
        (home::cache()?, args.cache_size.0, if args.dry_run { "would free" } else { "freed" });
    let freed = if args.dry_run { cache.excess(most) } else { cache.trim(most)? };
    output::print(format!("this machine's cache: {verb} {}\n", ByteSize(freed)))?;
    let request = GarbageRequest {
        older_than_seconds: args.older_than.map(|age| age.as_secs()),
        dry_run: args.dry_run,
    };
    let garbage = args.source.read_or_default(async |client| client.collect_garbage(request).await).await?;
    let artifacts = count(garbage.artifacts as usize, "artifact");
    output::print(format!("the database: {verb} {} in {artifacts}\n", ByteSize(garbage.bytes)))
}
