use std::net::{TcpListener, ToSocketAddrs};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use payoff_client::local::database::Database;
use payoff_coordinator::Settings;
use payoff_coordinator::server::Tls;
use payoff_host::signals::StopSignals;

use crate::args::farm::ServeArgs;

fn listen(args: &ServeArgs) -> Result<TcpListener> {
    let addresses = args.listen.to_socket_addrs();
    let addresses: Vec<_> = addresses
        .with_context(|| format!("`{}` is not an address and port, such as 0.0.0.0:7878", args.listen))?
        .collect();
    ensure!(
        args.tls_cert.is_some()
            || args.allow_cleartext
            || addresses.iter().all(|address| address.ip().is_loopback()),
        "other machines can reach {}, and would send tokens and code in cleartext; \
         pass --tls-cert and --tls-key, or --allow-cleartext",
        args.listen
    );
    TcpListener::bind(&addresses[..]).with_context(|| format!("cannot listen on {}", args.listen))
}

/// A large page allocates tens of megabytes. If each went back to Linux, a sixth of its time would be page faults.
fn keep_freed_memory() {
    const BYTES: i32 = 32 << 20;
    for setting in [libc::M_TRIM_THRESHOLD, libc::M_MMAP_THRESHOLD, libc::M_TOP_PAD] {
        // SAFETY: these only tune the allocator.
        unsafe { libc::mallopt(setting, BYTES) };
    }
}

pub async fn serve(args: ServeArgs) -> Result<()> {
    keep_freed_memory();
    // Each agent holds a socket, and the usual soft limit is 1,024.
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most_files, most_files)?;
    let listener = listen(&args)?;
    let tls = match args.tls_cert.as_ref().zip(args.tls_key.as_ref()) {
        Some((certificate, key)) => Some(Tls::load(certificate, key).await?),
        None => None,
    };
    let mut database = Database::open_or_create()?;
    let settings = Settings { owner: None, lease: args.lease, most_attempts: args.attempts };
    let coordinator = database.coordinator(settings).await?;
    let mut signals = StopSignals::catch()?;
    let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr()?);
    tracing::info!(url, "listening");
    let keep_postgres_up = async {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            match database.revive() {
                Ok(true) => tracing::warn!("Postgres had stopped, and was started again"),
                Err(error) => tracing::warn!("Postgres has stopped: {error:#}"),
                Ok(false) => {}
            }
        }
    };
    let pages = payoff_dashboards::pages(&coordinator);
    let serving = tokio::spawn(coordinator.serve(listener, tls, pages, async move { signals.next().await }));
    tokio::select! {
        served = serving => served?,
        never = keep_postgres_up => never,
    }
}
