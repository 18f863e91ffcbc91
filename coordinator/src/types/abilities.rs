//! Matches jobs to agents.

/// The ability that only the agent of this session has.
pub fn session_ability(session: &str) -> String {
    format!("session:{session}")
}

pub fn covers(abilities: &[String], needs: &[String]) -> bool {
    needs.iter().all(|need| abilities.contains(need))
}
