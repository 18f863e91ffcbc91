//! What the reader of a language finds in a pasted file.

use anyhow::Result;

use crate::signature::Signature;

pub struct Reading {
    /// What both sides compile, if that is not the file as it stands.
    pub source: Option<String>,
    /// The source's IR, not optimized. It shows the globals and the externals, and inputs are tried out on it.
    pub ir: String,
    /// Those that could be compared, without `main`.
    pub functions: Vec<Function>,
    /// What both sides need besides their own.
    pub flags: Vec<String>,
    /// What was taken for granted, a line each.
    pub assumptions: Vec<String>,
}

pub struct Function {
    pub name: String,
    /// Or why no driver can call it.
    pub signature: Result<Signature>,
}
