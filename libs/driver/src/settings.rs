//! What the user says of a function's inputs.

/// Each list is by a parameter's name, and the last entry for a name counts.
#[derive(Clone, Default)]
pub struct InputSettings {
    /// A scalar's values, as `8,64`, or a range to search, as `1..512`.
    pub params: Vec<(String, String)>,
    /// An array's elements, as `2*n+1`.
    pub lengths: Vec<(String, String)>,
    /// An array's least and greatest value, as `0..n-1`.
    pub ranges: Vec<(String, String)>,
    pub distributions: Vec<(String, Distribution)>,
    /// Every call gets new data.
    pub fresh: bool,
    /// The relative difference allowed in floats.
    pub tolerance: Option<f64>,
}

/// These mirror `enum distribution` in `c/blocks.c`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Distribution {
    Uniform,
    Ascending,
    Descending,
    /// 15 in 16 are the least value.
    Sparse,
    /// Integers take any value of their type, and often 0, 1, -1, the least or the greatest.
    Extremes,
}

impl Distribution {
    pub fn name(self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Ascending => "ascending",
            Self::Descending => "descending",
            Self::Sparse => "sparse",
            Self::Extremes => "extremes",
        }
    }
}

impl std::str::FromStr for Distribution {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match word.to_lowercase().as_str() {
            "uniform" | "random" => Ok(Self::Uniform),
            "ascending" | "sorted" => Ok(Self::Ascending),
            "descending" => Ok(Self::Descending),
            "sparse" => Ok(Self::Sparse),
            "extremes" => Ok(Self::Extremes),
            _ => Err("give uniform, ascending, descending, sparse or extremes"),
        }
    }
}
