//! A mistake in a sweep, and where it is.

/// A mistake in a parsed sweep, at a path of keys and indices such as `variant`, `1`, `flags`.
#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", path.join("."))]
pub struct Problem {
    pub path: Vec<String>,
    pub message: String,
}

impl Problem {
    pub fn new(path: &[&dyn ToString], message: impl Into<String>) -> Self {
        Self { path: path.iter().map(|step| step.to_string()).collect(), message: message.into() }
    }
}
