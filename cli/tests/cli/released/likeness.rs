//! What it means for today's output to keep all of the release's.

use serde_json::{Value, json};

/// It is counted from the present, so only its type can stay.
const AGE: &str = "seen_seconds_ago";

/// Each value of `then` that `now` lacks. Objects may gain keys, and nothing else may change.
pub fn lost_from_json(place: &str, then: &Value, now: &Value) -> Vec<String> {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            let lost = |(key, then): (&String, &Value)| match now.get(key) {
                Some(now) if key == AGE && now.is_u64() => Vec::new(),
                Some(now) => lost_from_json(&format!("{place}.{key}"), then, now),
                None => vec![format!("{place}.{key} is gone")],
            };
            then.iter().flat_map(lost).collect()
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            let pairs = then.iter().zip(now).enumerate();
            pairs.flat_map(|(at, (then, now))| lost_from_json(&format!("{place}[{at}]"), then, now)).collect()
        }
        (Value::Array(then), Value::Array(now)) => {
            vec![format!("{place} had {} items, and has {}", then.len(), now.len())]
        }
        _ if then == now => Vec::new(),
        _ => vec![format!("{place} was {then}, and is {now}")],
    }
}

/// The rows, as objects by the header's names. A column is then like a key.
pub fn csv_as_json(text: &str) -> Value {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().unwrap().clone();
    let row = |row: csv::StringRecord| {
        Value::Object(header.iter().zip(&row).map(|(name, cell)| (name.into(), cell.into())).collect())
    };
    reader.records().map(Result::unwrap).map(row).collect()
}

/// By the kind of `file`. CSV may gain columns, but only after the ones that it had.
pub fn lost(file: &str, then: &str, now: &str) -> Vec<String> {
    match file.rsplit_once('.').unwrap().1 {
        "json" => match serde_json::from_str(now) {
            Ok(now) => lost_from_json(file, &serde_json::from_str(then).unwrap(), &now),
            Err(error) => vec![format!("{file} is no longer JSON: {error}")],
        },
        "csv" if now.starts_with(then.lines().next().unwrap()) => {
            lost_from_json(file, &csv_as_json(then), &csv_as_json(now))
        }
        _ if then == now => Vec::new(),
        _ => vec![format!("{file} was:\n{then}\nand is:\n{now}")],
    }
}

#[track_caller]
pub fn assert_none(lost: &[String]) {
    assert!(lost.is_empty(), "this differs from the release:\n{}", lost.join("\n"));
}

#[test]
fn only_a_new_key_or_a_last_column_is_no_loss() {
    let then = json!({ "a": [{ "b": 1, "c": null }] });
    for (now, losses) in [
        (json!({ "a": [{ "b": 1, "c": null, "new": 2 }], "new": 3 }), 0),
        (json!({ "a": [{ "b": 1 }] }), 1),
        (json!({ "a": [{ "b": "1", "c": 0 }] }), 2),
        (json!({ "a": [{ "b": 1, "c": null }, {}] }), 1),
        (json!({ "a": {} }), 1),
    ] {
        assert_eq!(lost_from_json("", &then, &now).len(), losses, "{now}");
    }
    for (now, losses) in [("a,b,c\n1,2,3\n", 0), ("b,a\n2,1\n", 1), ("a,b\n1,3\n", 1), ("a,b\n", 1)] {
        assert_eq!(lost("x.csv", "a,b\n1,2\n", now).len(), losses, "{now}");
    }
}
