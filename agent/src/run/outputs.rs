//! Compares two processes' outputs, element by element.

use payoff_model::finding::Difference;
use payoff_model::tolerance::Tolerance;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

#[derive(Debug)]
pub struct Output {
    pub element: Element,
    pub bytes: Vec<u8>,
}

/// What one output held over many calls.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    pub digest: u64,
    pub non_finite: u64,
    /// The sum of the finite floats, without their signs.
    pub magnitude: f64,
    /// Their sum with signs, and with a weight below 1 for each index.
    pub weighted: f64,
}

impl Output {
    pub fn count(&self) -> usize {
        self.bytes.len() / self.element.size()
    }

    pub fn float(&self, index: usize) -> Option<f64> {
        self.element.float(self.bytes.chunks(self.element.size()).nth(index)?)
    }

    pub fn has_finite_value(&self) -> bool {
        if self.element.is_float() { self.floats().any(f64::is_finite) } else { !self.bytes.is_empty() }
    }

    /// None, if it holds integers.
    pub fn floats(&self) -> impl Iterator<Item = f64> {
        self.bytes.chunks(self.element.size()).map_while(|bytes| self.element.float(bytes))
    }
}

impl Element {
    /// From `enum payoff_type`.
    pub fn from_code(code: u64) -> Option<Self> {
        [Self::I8, Self::I16, Self::I32, Self::I64, Self::F32, Self::F64].get(code as usize).copied()
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 => 1,
            Self::I16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    fn float(self, bytes: &[u8]) -> Option<f64> {
        match self {
            Self::F32 => Some(f32::from_le_bytes(bytes.try_into().ok()?).into()),
            Self::F64 => Some(f64::from_le_bytes(bytes.try_into().ok()?)),
            _ => None,
        }
    }

    fn show(self, bytes: &[u8]) -> String {
        match self.float(bytes) {
            Some(float) if self == Self::F32 => format!("{:?}", float as f32),
            Some(float) => format!("{float:?}"),
            None => {
                // Fill the word's top bytes, so that the shift extends the sign.
                let mut word = [0; 8];
                word[8 - bytes.len()..].copy_from_slice(bytes);
                (i64::from_le_bytes(word) >> (64 - 8 * bytes.len())).to_string()
            }
        }
    }

    fn agree(self, expected: &[u8], actual: &[u8], tolerance: Tolerance) -> bool {
        if expected == actual {
            return true;
        }
        let Some((expected, actual)) = self.float(expected).zip(self.float(actual)) else { return false };
        // Compilers may change a NaN's sign and payload. They may not change a zero's sign unasked.
        expected.is_nan() && actual.is_nan() || tolerance.excuses(expected, actual)
    }
}

/// There is a tolerance for each of the expected outputs.
pub fn first_difference(
    call: u64,
    expected: &[Output],
    actual: &[Output],
    tolerance_at: impl Fn(usize, usize) -> Tolerance,
) -> Option<Difference> {
    let shape = |output: Option<&Output>| match output {
        Some(output) => format!("{} of {:?}", output.count(), output.element),
        None => "no output".to_owned(),
    };
    (0..expected.len().max(actual.len())).find_map(|output| {
        let (expected, actual) = (expected.get(output), actual.get(output));
        if shape(expected) != shape(actual) {
            return Some(Difference {
                call,
                output,
                index: 0,
                expected: shape(expected),
                actual: shape(actual),
            });
        }
        let (expected, actual) =
            expected.zip(actual).filter(|(expected, actual)| expected.bytes != actual.bytes)?;
        let element = expected.element;
        let mut pairs =
            expected.bytes.chunks(element.size()).zip(actual.bytes.chunks(element.size())).enumerate();
        let (index, (expected, actual)) = pairs.find(|(index, (expected, actual))| {
            !element.agree(expected, actual, tolerance_at(output, *index))
        })?;
        Some(Difference {
            call,
            output,
            index,
            expected: element.show(expected),
            actual: element.show(actual),
        })
    })
}

pub fn describe(Difference { call, output, index, expected, actual }: &Difference) -> String {
    format!("after call {call}, output {output} [{index}] is {actual}, and the baseline's is {expected}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn floats_agree(expected: f64, actual: f64, relative: f64, absolute: f64) -> bool {
        Element::F64.agree(&expected.to_le_bytes(), &actual.to_le_bytes(), Tolerance { relative, absolute })
    }

    #[test]
    fn floats_are_exact_unless_a_tolerance_is_set() {
        assert!(!floats_agree(1.0, 1.0 + f64::EPSILON, 0.0, 0.0));
        assert!(!floats_agree(0.0, -0.0, 0.0, 0.0));
        assert!(floats_agree(f64::NAN, -f64::NAN, 0.0, 0.0));
        assert!(floats_agree(1000.0, 1000.5, 1e-3, 0.0));
        assert!(!floats_agree(1000.0, 1002.0, 1e-3, 0.0));
        assert!(floats_agree(0.0, 1e-9, 0.0, 1e-6));
    }

    #[test]
    fn no_tolerance_excuses_an_infinity_or_a_nan() {
        assert!(!floats_agree(f64::INFINITY, 1.0, 0.5, 0.0));
        assert!(!floats_agree(f64::INFINITY, f64::NEG_INFINITY, 0.5, 0.0));
        assert!(!floats_agree(f64::NAN, 1.0, 0.5, 1.0));
    }

    #[test]
    fn the_first_differing_element_is_shown_with_its_sign() {
        let output = |values: [i16; 3]| {
            [Output { element: Element::I16, bytes: values.map(i16::to_le_bytes).concat() }]
        };
        let exact = Tolerance { relative: 0.0, absolute: 0.0 };
        let difference = first_difference(7, &output([1, -2, 3]), &output([1, 300, 4]), |_, _| exact);
        let expected =
            Difference { call: 7, output: 0, index: 1, expected: "-2".into(), actual: "300".into() };
        assert_eq!(difference, Some(expected));
    }
}
