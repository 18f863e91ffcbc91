use serde::{Deserialize, Serialize};

use crate::history::Line;
use crate::regression::{Affected, Harm, Standing};

#[derive(Serialize, Deserialize)]
struct AffectedJson {
    #[serde(flatten)]
    line: Line,
    /// 1 for a failure, since a released reader needs a number.
    ratio: f64,
    #[serde(default)]
    failure: Option<String>,
    recovered: Option<String>,
    #[serde(default)]
    unconfirmed: bool,
}

serialized_as!(Affected, AffectedJson);

impl From<Affected> for AffectedJson {
    fn from(Affected { line, harm, standing }: Affected) -> Self {
        let ((ratio, failure), (recovered, unconfirmed)) = (harm.into(), standing.into());
        Self { line, ratio, failure, recovered, unconfirmed }
    }
}

impl From<AffectedJson> for Affected {
    fn from(AffectedJson { line, ratio, failure, recovered, unconfirmed }: AffectedJson) -> Self {
        Self { line, harm: (ratio, failure).into(), standing: (recovered, unconfirmed).into() }
    }
}

/// The keys `ratio` and `failure`, which are columns in Postgres too.
impl From<Harm> for (f64, Option<String>) {
    fn from(harm: Harm) -> Self {
        match harm {
            Harm::Cost(ratio) => (ratio, None),
            Harm::Failure(message) => (1.0, Some(message)),
        }
    }
}

impl From<(f64, Option<String>)> for Harm {
    fn from((ratio, failure): (f64, Option<String>)) -> Self {
        failure.map_or(Self::Cost(ratio), Self::Failure)
    }
}

/// The keys `recovered` and `unconfirmed`, likewise.
impl From<Standing> for (Option<String>, bool) {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Stands => (None, false),
            Standing::Recovered(revision) => (Some(revision), false),
            Standing::Unconfirmed => (None, true),
        }
    }
}

impl From<(Option<String>, bool)> for Standing {
    fn from(keys: (Option<String>, bool)) -> Self {
        match keys {
            (Some(revision), _) => Self::Recovered(revision),
            (None, true) => Self::Unconfirmed,
            (None, false) => Self::Stands,
        }
    }
}
