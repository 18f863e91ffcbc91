//! The abilities that the coordinator adds to those of an agent's profile.

/// The ability that only the agent of this session has.
pub fn session_ability(session: &str) -> String {
    format!("session:{session}")
}

pub const MACHINE: &str = "machine:";

pub fn machine_ability(machine: i64) -> String {
    format!("{MACHINE}{machine}")
}

pub fn covers(abilities: &[String], needs: &[String]) -> bool {
    needs.iter().all(|need| abilities.contains(need))
}
