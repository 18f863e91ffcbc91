//! The settings that point the command line and the agent at a coordinator.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use url::{Host, Url};

use crate::connection::{Bearer, Connection};

/// A silent peer is given up after about twice this. It also keeps a NAT's mapping open.
pub const KEEP_ALIVE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct Remote {
    /// Several, with commas, if they share a database.
    pub url: Option<String>,
    /// Without one, the token is in the variable `PAYOFF_TOKEN`.
    pub token_file: Option<PathBuf>,
    /// The certificate to trust, in place of the system's.
    pub ca: Option<PathBuf>,
    pub allow_cleartext: bool,
}

pub fn is_loopback(url: &str) -> bool {
    match Url::parse(url).ok().as_ref().and_then(Url::host) {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

impl Remote {
    fn urls(&self) -> impl Iterator<Item = &str> {
        self.url.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|url| !url.is_empty())
    }

    pub fn is_set(&self) -> bool {
        self.urls().next().is_some()
    }

    fn bearer(&self) -> Result<Bearer> {
        let (text, source) = match &self.token_file {
            Some(path) => {
                let text =
                    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
                (text, path.display().to_string())
            }
            None => (std::env::var("PAYOFF_TOKEN").unwrap_or_default(), "PAYOFF_TOKEN".to_owned()),
        };
        let token = text.trim_start_matches('\u{feff}').trim();
        ensure!(
            !token.is_empty(),
            "{source} holds no token; `payoff token create` on the coordinator makes one"
        );
        ensure!(
            token.chars().all(|c| c.is_ascii_graphic()),
            "{source} must hold one token and nothing else, as plain text"
        );
        let mut header: AsciiMetadataValue = format!("Bearer {token}").parse()?;
        header.set_sensitive(true);
        Ok(Bearer(Some(header)))
    }

    fn tls(&self) -> Result<ClientTlsConfig> {
        let tls = ClientTlsConfig::new().timeout(KEEP_ALIVE);
        let Some(path) = &self.ca else { return Ok(tls.with_native_roots()) };
        let pem = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            pem.contains("-----BEGIN CERTIFICATE-----"),
            "{} holds no certificate in PEM",
            path.display()
        );
        Ok(tls.ca_certificate(Certificate::from_pem(pem.trim_start_matches('\u{feff}'))))
    }

    fn channel(&self, text: &str) -> Result<Channel> {
        let form = || format!("`{text}` is not a coordinator's URL, such as https://farm.example.org:7878");
        let url = Url::parse(text).with_context(form)?;
        let endpoint = Endpoint::from_shared(url.origin().ascii_serialization()).with_context(form)?;
        let endpoint = match url.scheme() {
            "https" => endpoint.tls_config(self.tls()?).context("cannot set up TLS")?,
            "http" if is_loopback(text) || self.allow_cleartext => endpoint,
            "http" => {
                bail!("{text} would carry the token in cleartext; use https, or pass --allow-cleartext")
            }
            _ => bail!(form()),
        };
        let endpoint = endpoint.connect_timeout(KEEP_ALIVE / 2).http2_keep_alive_interval(KEEP_ALIVE);
        Ok(endpoint.keep_alive_timeout(KEEP_ALIVE).connect_lazy())
    }

    /// Checks the settings. Nothing is dialled until the first call.
    pub fn connection(&self) -> Result<Connection> {
        ensure!(self.is_set(), "no coordinator is named; set PAYOFF_URL, or pass --url");
        let channels = self.urls().map(|url| Ok((url.to_owned(), self.channel(url)?)));
        Ok(Connection::new(channels.collect::<Result<_>>()?, self.bearer()?))
    }
}
