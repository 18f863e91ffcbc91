//! Numbers as people read them.

const UNITS: [(f64, &str); 4] = [(1e9, "s"), (1e6, "ms"), (1e3, "us"), (1.0, "ns")];

/// At least `digits` significant digits, and no exponent.
fn significant(value: f64, digits: i32) -> String {
    let magnitude = if value > 0.0 { value.log10().floor() as i32 } else { 0 };
    format!("{value:.*}", (digits - 1 - magnitude).clamp(0, 6) as usize)
}

pub fn duration(ns: f64) -> String {
    let (scale, unit) = UNITS.into_iter().find(|(scale, _)| ns >= *scale).unwrap_or((1.0, "ns"));
    format!("{} {unit}", significant(ns / scale, 3))
}

/// A count per call, which is a mean and need not be whole.
pub fn amount(value: f64) -> String {
    if value.fract() == 0.0 { format!("{value:.0}") } else { significant(value, 4) }
}

pub fn cost(value: f64, metric: &str) -> String {
    if metric.ends_with("_ns") { duration(value) } else { amount(value) }
}

fn ratio_decimals(ratio: f64) -> i32 {
    if ratio < 10.0 { 3 } else { 1 }
}

pub fn speedup(ratio: f64) -> String {
    format!("{ratio:.*}x", ratio_decimals(ratio) as usize)
}

/// Rounded outwards, so that it never claims more than was shown.
pub fn interval(low: f64, high: f64) -> String {
    let end = |ratio: f64, round: fn(f64) -> f64| {
        let scale = 10f64.powi(ratio_decimals(ratio));
        if ratio > 1e6 {
            "inf".to_owned()
        } else {
            format!("{:.*}", ratio_decimals(ratio) as usize, round(ratio * scale) / scale)
        }
    };
    format!("{} to {}", end(low, f64::floor), end(high, f64::ceil))
}

/// "25%", "2.5%"
pub fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share.abs() < 0.0995), share * 100.0)
}

/// "+25%" for 1.25.
pub fn change(ratio: f64) -> String {
    format!("{}{}", if ratio >= 1.0 { "+" } else { "" }, percent(ratio - 1.0))
}

/// A bare 0.5 could mean 0.5% or 50%, so the sign is required.
pub fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    let percent = percent.filter(|percent| *percent >= 0.0 && percent.is_finite());
    percent
        .map(|percent| percent / 100.0)
        .ok_or_else(|| "give a percentage of 0% or more, with its sign, such as 2%".into())
}

/// The nanoseconds in one of Google Benchmark's time units.
pub fn unit_ns(unit: &str) -> Option<f64> {
    UNITS.into_iter().find(|(_, name)| *name == unit).map(|(scale, _)| scale)
}
