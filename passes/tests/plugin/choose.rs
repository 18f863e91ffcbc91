//! Picking from a list, for the generators.

use rand::Rng;

pub fn one_of<T: Copy>(rng: &mut impl Rng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}
