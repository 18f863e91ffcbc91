//! What the driver passes to a function, and what it checks afterwards.

mod blocks;
mod choices;
mod describe;
mod names;

use anyhow::Result;
use indexmap::IndexMap;
use payoff_model::param::{Axis, Point, Range, Value};

use crate::externals::Stub;
use crate::layout::Layout;
use crate::settings::{Distribution, InputSettings};
use crate::signature::{Access, Linkage, Scalar, SequenceForm, Signature};
use crate::surroundings::Surroundings;

/// A number that the sweep has as a parameter.
#[derive(Clone)]
pub struct Param {
    pub scalar: Scalar,
    pub values: Axis,
    pub is_size: bool,
    /// The user chose its values.
    pub is_given: bool,
}

/// A piece of memory that the function works on.
#[derive(Clone)]
pub struct Block {
    pub name: String,
    /// Of one element.
    pub layout: Layout,
    pub home: Home,
    pub access: Access,
    /// Each element of this block has its own row of `length` elements here.
    pub parent: Option<usize>,
    pub length: Length,
    /// How many elements lie before the first, as a formula.
    pub lead: String,
    /// None if it keeps what it holds.
    pub data: Option<Data>,
    pub slots: Vec<Slot>,
    /// It only holds a parameter or leads to an array, which has its name.
    pub is_envelope: bool,
    /// What the function leaves there comes from an address, or from a variable with no value.
    pub is_indeterminate: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Home {
    /// The driver allocates it, and passes its address.
    Array,
    /// It is passed by value.
    Argument,
    Result,
    Global {
        symbol: String,
        linkage: Linkage,
        offset: usize,
    },
}

/// Each formula is arithmetic on the parameters.
#[derive(Clone, PartialEq, Eq)]
pub enum Length {
    /// By the user, or by a type.
    Fixed(String),
    /// From the names. It is made longer if the function needs that.
    Guessed(String),
    /// From how far the function reached.
    Measured(String),
    Unknown,
}

/// How a block's numbers are drawn.
#[derive(Clone, PartialEq)]
pub struct Data {
    /// These two are formulas.
    pub low: String,
    pub high: String,
    pub distribution: Distribution,
    /// Blocks that share one hold the same numbers.
    pub seed: usize,
    /// Its last element is zero.
    pub is_terminated: bool,
    /// The user chose the range or the distribution.
    pub is_given: bool,
}

/// A part of each element that is worked out, and not drawn.
#[derive(Clone)]
pub struct Slot {
    pub offset: usize,
    pub value: Source,
}

/// Where an argument or a slot gets its value. Blocks and stubs go by their places.
#[derive(Clone)]
pub enum Source {
    Param(String),
    /// The address of a block, or of the element's row in it.
    Start(usize),
    End(usize),
    /// What a block holds.
    Contents(usize),
    Sequence(SequenceForm, usize),
    Stub(usize),
    /// The address of element `factor * i + offset`, or null past either end.
    Neighbour {
        factor: usize,
        offset: isize,
    },
}

/// Ways to read pointers that come with no length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    /// `char *` is a string, and `end` or `last` is the end of the array before it.
    ByName,
    /// Two pointers of one type are the ends of one array.
    Pairs,
    /// Every array ends with a zero.
    Terminated,
}

/// The inputs of one more call, whose results are compared and whose cost is not.
#[derive(Clone, PartialEq)]
pub struct OtherInputs {
    pub point: Point,
    /// For the blocks whose data differs.
    pub data: Vec<(usize, Data)>,
}

#[derive(Clone, Default)]
pub struct Inputs {
    pub params: IndexMap<String, Param>,
    pub blocks: Vec<Block>,
    pub arguments: Vec<Source>,
    /// The names of the pointers to a block's end, with that block.
    pub ends: Vec<(String, usize)>,
    pub stubs: Vec<Stub>,
    pub others: Vec<OtherInputs>,
    /// Globals that are left out, each with the reason.
    pub unchecked: Vec<String>,
    /// Every call gets new data.
    pub fresh: bool,
}

impl Length {
    pub fn formula(&self) -> Option<&str> {
        match self {
            Self::Fixed(formula) | Self::Guessed(formula) | Self::Measured(formula) => Some(formula),
            Self::Unknown => None,
        }
    }
}

impl Block {
    pub fn is_global(&self) -> bool {
        matches!(self.home, Home::Global { .. })
    }

    /// An argument that is passed by value is the function's own to change.
    pub fn is_checked(&self) -> bool {
        !self.is_indeterminate
            && (self.is_global() || self.home != Home::Argument && self.access != Access::Read)
    }
}

/// The points of a search, among which are odd, prime and round sizes.
pub fn search(from: Value, to: Value) -> Axis {
    Axis::Search(Range { from, to, steps: 9 })
}

impl Inputs {
    pub fn decide(
        signature: &Signature,
        surroundings: &Surroundings,
        convention: Convention,
        settings: &InputSettings,
    ) -> Result<Self> {
        let (mut inputs, open) = blocks::lay_out(signature, surroundings, convention)?;
        choices::choose(&mut inputs, &open, convention, settings)?;
        Ok(inputs)
    }

    pub fn sizes(&self) -> Vec<&str> {
        self.params.iter().filter(|(_, param)| param.is_size).map(|(name, _)| name.as_str()).collect()
    }

    /// The names of the blocks that the user may shape.
    pub fn arrays(&self) -> impl Iterator<Item = &str> {
        self.blocks
            .iter()
            .filter(|block| !block.is_envelope && block.data.is_some())
            .map(|block| block.name.as_str())
    }

    /// Those that the function gets, where others only shape its arrays.
    pub fn passed_params(&self) -> impl Iterator<Item = &str> {
        let slots = self.blocks.iter().flat_map(|block| &block.slots).map(|slot| &slot.value);
        self.arguments.iter().chain(slots).filter_map(|source| match source {
            Source::Param(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn axes(&self) -> IndexMap<String, Axis> {
        self.params.iter().map(|(name, param)| (name.clone(), param.values.clone())).collect()
    }

    /// Every size at `size`, and the other parameters at their first values.
    pub fn point(&self, size: i64) -> Point {
        let value = |param: &Param| {
            let most = if param.scalar.bytes == 1 { i8::MAX.into() } else { i64::MAX };
            if param.is_size { Value::Int(size.min(most)) } else { param.values.first_values().remove(0) }
        };
        self.params.iter().map(|(name, param)| (name.clone(), value(param))).collect()
    }

    /// Whether each call must find the block as new.
    pub fn is_restored(&self, place: usize) -> bool {
        let block = &self.blocks[place];
        let has_containers = !block.layout.containers.is_empty();
        if block.data.is_none() && block.is_global() {
            return block.access == Access::Updated && !has_containers;
        }
        let is_drawn_anew =
            self.fresh && block.access == Access::Read && block.layout.scalars().next().is_some();
        let mut children = (0..self.blocks.len()).filter(|&other| self.blocks[other].parent == Some(place));
        block.access == Access::Updated
            || has_containers
            || is_drawn_anew
            || children.any(|child| self.is_restored(child))
    }
}
