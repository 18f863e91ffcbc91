//! Takes a build's inventory: its functions, its remarks and its statistics.

use std::fs;
use std::path::Path;

use anyhow::Result;
use payoff_host::cache::{self, Cache};
use payoff_inventory::{FileNames, Inventory, Tallying};
use payoff_model::build::BuildJob;

use super::units::Units;

const PACKED: &str = "inventory.json.zst";

/// Keeps it as an artifact, and returns that one's hash.
pub fn take(job: &BuildJob, units: &Units, code_bytes: u64, cache: &Cache) -> Result<String> {
    let (objects, records, file_names) = (units.objects(), units.records(cache)?, FileNames::of(job));
    let contents = objects.iter().map(|object| cache.hash_file(object));
    let contents =
        contents.chain(records.iter().map(|record| record.key(cache))).collect::<Result<Vec<_>>>()?;
    let make = |out: &Path| {
        let mut tallying = Tallying::new(&file_names);
        for record in &records {
            tallying.add_remarks(&record.remarks()?)?;
            tallying.add_statistics(record.statistics()?);
        }
        let tally = (!records.is_empty()).then(|| tallying.finish());
        let inventory = Inventory::new(code_bytes, units.functions()?.to_vec(), tally);
        Ok(fs::write(out.join(PACKED), inventory.pack()?)?)
    };
    let key = cache::key(&("inventory", Inventory::VERSION, contents, &file_names));
    cache.put(&fs::read(cache.entry("listings", &key, make)?.folder.join(PACKED))?)
}
