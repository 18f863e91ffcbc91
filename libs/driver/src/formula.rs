//! Arithmetic on a function's scalar parameters, which gives its arrays' lengths and ranges.

use payoff_model::param::{Point, Value};

const MOST_BYTES: usize = 256;

pub fn names_in(formula: &str) -> impl Iterator<Item = &str> {
    let tokens = formula.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    tokens.filter(|token| token.starts_with(|c: char| !c.is_ascii_digit()))
}

struct Evaluation<'a> {
    rest: &'a str,
    point: &'a Point,
}

/// As C would, but none where C would overflow or divide by zero.
fn apply(left: &Value, operator: char, right: &Value) -> Option<Value> {
    if let (&Value::Int(left), &Value::Int(right)) = (left, right) {
        let result = match operator {
            '+' => left.checked_add(right),
            '-' => left.checked_sub(right),
            '*' => left.checked_mul(right),
            _ => left.checked_div(right),
        };
        return result.map(Value::Int);
    }
    let (left, right) = (left.number()?, right.number()?);
    Some(Value::Float(match operator {
        '+' => left + right,
        '-' => left - right,
        '*' => left * right,
        _ => left / right,
    }))
}

impl Evaluation<'_> {
    fn take(&mut self, choices: &str) -> Option<char> {
        let next = self.rest.trim_start().chars().next().filter(|&next| choices.contains(next))?;
        self.rest = &self.rest.trim_start()[1..];
        Some(next)
    }

    fn chain(&mut self, operators: &str, operand: fn(&mut Self) -> Option<Value>) -> Option<Value> {
        let mut value = operand(self)?;
        while let Some(operator) = self.take(operators) {
            value = apply(&value, operator, &operand(self)?)?;
        }
        Some(value)
    }

    fn sum(&mut self) -> Option<Value> {
        self.chain("+-", |terms| terms.chain("*/", Self::factor))
    }

    fn factor(&mut self) -> Option<Value> {
        match self.take("(+-") {
            Some('(') => return self.sum().filter(|_| self.take(")").is_some()),
            Some(sign) => return apply(&Value::Int(0), sign, &self.factor()?),
            None => {}
        }
        let (text, mut last) = (self.rest.trim_start(), ' ');
        let is_decimal =
            text.starts_with(|c: char| c.is_ascii_digit() || c == '.') && !text.starts_with("0x");
        let end = text.find(|c: char| {
            let is_exponents_sign =
                is_decimal && "eE".contains(std::mem::replace(&mut last, c)) && "+-".contains(c);
            !(c.is_ascii_alphanumeric() || "_.".contains(c) || is_exponents_sign)
        });
        let token;
        (token, self.rest) = text.split_at(end.unwrap_or(text.len()));
        if let Some(digits) = token.strip_prefix("0x") {
            return i64::from_str_radix(digits, 16).ok().map(Value::Int);
        }
        if !is_decimal {
            return self.point.get(token).cloned();
        }
        let whole = token.trim_end_matches(['u', 'U', 'l', 'L']).parse().map(Value::Int);
        whole.ok().or_else(|| token.parse().ok().map(Value::Float))
    }
}

/// None if it is not arithmetic on the point's names, or has no value there.
pub fn evaluate(formula: &str, point: &Point) -> Option<f64> {
    let mut evaluation = Evaluation { rest: Some(formula).filter(|text| text.len() <= MOST_BYTES)?, point };
    evaluation.sum().filter(|_| evaluation.rest.trim().is_empty())?.number()
}

/// The tightest formula of the form `3 * n * m + 2` that reaches what is needed at every point.
pub fn covering(needs: &[(&Point, usize)], names: &[&str]) -> String {
    let mut products = vec![vec![]];
    for (index, &first) in names.iter().enumerate() {
        products.push(vec![first]);
        for (further, &second) in names[index..].iter().enumerate() {
            products.push(vec![first, second]);
            products.extend(names[index + further..].iter().map(|&third| vec![first, second, third]));
        }
    }
    products.sort_by_key(Vec::len);
    let mut candidates = Vec::new();
    for product in products {
        let term = product.join(" * ");
        let samples = needs.iter().map(|&(point, need)| (evaluate(&term, point).unwrap_or(0.0), need as f64));
        let samples = Vec::from_iter(samples);
        let (largest, need) =
            samples.iter().copied().fold((0.0, 0.0), |most, next| if next > most { next } else { most });
        let ratio = if largest > 0.0 { need / largest } else { 0.0 };
        for factor in [ratio.floor().max(1.0), ratio.ceil().max(1.0)] {
            let extra = samples.iter().map(|(value, need)| need - factor * value).fold(0.0, f64::max);
            let waste: f64 = samples.iter().map(|(value, need)| factor * value + extra - need).sum();
            let term = if factor > 1.0 { format!("{factor} * {term}") } else { term.clone() };
            candidates.push((
                waste,
                match (product.is_empty(), extra > 0.0) {
                    (true, _) => extra.to_string(),
                    (false, true) => format!("{term} + {extra}"),
                    (false, false) => term,
                },
            ));
        }
    }
    candidates.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, formula)| formula).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn point(n: i64, m: i64) -> Point {
        Point::from([("n".into(), Value::Int(n)), ("m".into(), Value::Int(m))])
    }

    #[test]
    fn formulas_mean_what_they_do_in_c() {
        for (formula, value) in
            [("2*n+1", 15.0), ("(n + 1) / 3 * -m", -6.0), ("n/2.0", 3.5), ("1e-1+0x10", 16.1), ("4UL", 4.0)]
        {
            assert_eq!(evaluate(formula, &point(7, 3)), Some(value), "{formula}");
        }
        for formula in ["", "n n", "k", "n/0", "(n", "n;exit(0)", "n/*m*/", "n//2", "é"] {
            assert_eq!(evaluate(formula, &point(7, 3)), None, "{formula}");
        }
    }

    #[test]
    fn the_covering_formula_is_the_one_that_the_code_uses() {
        let points = [(1, 3), (2, 16), (5, 3), (23, 100), (64, 16), (181, 5)].map(|(n, m)| point(n, m));
        let cases = [
            ("3 * n", "3 * n"),
            ("(n + 3) / 4 * 4", "n + 3"),
            ("256", "256"),
            ("n * m + 1", "n * m + 1"),
            ("n * n", "n * n"),
        ];
        for (needed, found) in cases {
            let needs = points.each_ref().map(|point| (point, evaluate(needed, point).unwrap() as usize));
            assert_eq!(covering(&needs, &["n", "m"]), found);
        }
    }
}
