/// The words that a row must all contain to be found.
pub fn words(search: &str) -> Vec<String> {
    search.replace('\0', " ").split_whitespace().map(str::to_lowercase).collect()
}
