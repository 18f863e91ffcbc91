//! An artifact is a file that is named by the BLAKE3 hash of its contents.

pub const MOST_ARTIFACT_BYTES: usize = 256 << 20;

pub fn hash(content: &[u8]) -> String {
    blake3::hash(content).to_string()
}

pub fn is_hash(text: &str) -> bool {
    blake3::Hash::from_hex(text).is_ok()
}
