//! A `payoff serve` of a benchmark's own, on loopback.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn payoff(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_payoff"));
    command
        .current_dir(folder)
        .env("PAYOFF_HOME", "home")
        .env_remove("DATABASE_URL")
        .env_remove("PAYOFF_URL");
    command
}

pub fn stdout(command: &mut Command) -> Result<Vec<u8>> {
    let output =
        command.output().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

pub struct Server {
    pub process: Child,
    pub url: String,
}

impl Server {
    pub fn start(folder: &Path) -> Result<Self> {
        let flags = ["serve", "--listen", "127.0.0.1:0", "--log-format", "json"];
        let mut process = payoff(folder).args(flags).stderr(Stdio::piped()).spawn()?;
        let mut log = BufReader::new(process.stderr.take().context("no pipe")?).lines();
        let first: serde_json::Value =
            serde_json::from_str(&log.next().context("the coordinator did not start")??)?;
        std::thread::spawn(|| {
            log.map_while(Result::ok)
                .filter(|line| !line.contains("INFO"))
                .for_each(|line| eprintln!("{line}"));
        });
        Ok(Self { process, url: first["url"].as_str().context("no URL")?.to_owned() })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = nix::sys::signal::kill(payoff_host::command::pid(&self.process), nix::sys::signal::SIGTERM);
        let _ = self.process.wait();
    }
}
