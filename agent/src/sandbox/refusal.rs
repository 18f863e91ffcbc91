//! Why a sandbox cannot be made, and how to mend that.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use nix::unistd::Uid;

const PROFILE: &str = include_str!("../../../deploy/payoff-agent.apparmor");
const PROFILED_PATH: &str = "/usr/bin/payoff-agent";

/// A setting under `/proc/sys`, its value that denies ordinary users a user namespace, and the remedy.
const SETTINGS: [(&str, &str, &str); 3] = [
    ("user/max_user_namespaces", "0", "sudo sysctl user.max_user_namespaces=1024"),
    ("kernel/unprivileged_userns_clone", "0", "sudo sysctl kernel.unprivileged_userns_clone=1"),
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "payoff-agent --apparmor-profile | sudo tee /etc/apparmor.d/payoff-agent && \
         sudo apparmor_parser --replace /etc/apparmor.d/payoff-agent",
    ),
];

#[derive(Debug, thiserror::Error)]
#[error("{why}; to mend that: {mend}")]
pub struct Refusal {
    pub why: String,
    pub mend: &'static str,
}

impl Refusal {
    pub(super) fn no_bubblewrap() -> Self {
        Self { why: "bwrap is not on PATH".to_owned(), mend: "sudo apt-get install bubblewrap" }
    }

    pub(super) fn explain(complaint: &str) -> Self {
        // Root's sandbox has no user namespace.
        let setting = |name: &str| {
            fs::read_to_string(Path::new("/proc/sys").join(name)).ok().filter(|_| !Uid::effective().is_root())
        };
        Self::given(complaint.trim(), setting)
    }

    fn given(complaint: &str, setting: impl Fn(&str) -> Option<String>) -> Self {
        let mut denials = SETTINGS
            .iter()
            .filter(|(name, denial, _)| setting(name).is_some_and(|own| own.trim() == *denial));
        if complaint.contains("Unknown option") {
            Self { why: complaint.to_owned(), mend: "install bubblewrap 0.7 or later" }
        } else if let Some((name, denial, mend)) = denials.next() {
            Self { why: format!("{complaint}, and {} is {denial}", name.replace('/', ".")), mend }
        } else {
            let mend =
                "let this user make namespaces and mount /proc, which a container or a chroot may forbid";
            Self { why: complaint.to_owned(), mend }
        }
    }
}

/// The profile that lets the agent at `program` make sandboxes.
pub fn apparmor_profile(program: &Path) -> Result<String> {
    let is_plain =
        |path: &&str| !path.contains(|letter: char| letter.is_control() || r#""\*?[]{}^"#.contains(letter));
    let path = program.to_str().filter(is_plain).with_context(|| {
        format!("AppArmor would take {} for a pattern; move it to /usr/local/bin", program.display())
    })?;
    Ok(PROFILE.replace(PROFILED_PATH, path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_gets_the_remedy_for_its_cause() {
        let ubuntu = |name: &str| Some(if name.starts_with("user/") { "56122\n" } else { "1\n" }.to_owned());
        let denied = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted";
        assert!(Refusal::given(denied, ubuntu).mend.starts_with("payoff-agent --apparmor-profile"));
        assert!(Refusal::given("bwrap: Unknown option --size", ubuntu).mend.contains("0.7 or later"));
        assert!(Refusal::given(denied, |_| Some("0\n".to_owned())).mend.contains("max_user_namespaces"));
        assert!(Refusal::given(denied, |_| None).mend.contains("container"));
    }

    #[test]
    fn the_profile_is_for_this_program_alone() {
        let profile = apparmor_profile(Path::new("/opt/my tools/payoff-agent")).unwrap();
        assert!(profile.contains("profile payoff-agent \"/opt/my tools/payoff-agent\" flags"), "{profile}");
        assert!(apparmor_profile(Path::new("/opt/**/payoff-agent")).is_err());
    }
}
