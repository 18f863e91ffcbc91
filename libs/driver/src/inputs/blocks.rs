//! Finds the pieces of memory that a function's arguments and globals lead to.

use anyhow::{Context, Result, bail, ensure};
use payoff_model::param::Axis;

use super::{Block, Convention, Data, Home, Inputs, Length, Param, Slot, Source, names};
use crate::externals::Stub;
use crate::layout::{Elements, Layout, live_members};
use crate::settings::Distribution;
use crate::signature::{Access, Extent, Pointer, RecordForm, Scalar, SequenceForm, Signature, Type};
use crate::surroundings::{Global, Habit, Surroundings};

const MOST_BLOCKS: usize = 96;
/// Past this many, a size in a struct or a global is drawn like any other number.
const MOST_PARAMS: usize = 8;

/// Why a block's length is still to be chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Open {
    /// A pointer with this many dimensions.
    Pointer(usize),
    /// The same for a `char *`.
    Text,
    /// The function is told the length, in this many dimensions, or finds it by itself.
    Counted(usize),
    /// A `std::string`.
    CountedText,
}

struct Builder {
    inputs: Inputs,
    open: Vec<(usize, Open)>,
    convention: Convention,
    resizes: bool,
}

/// A struct that describes arrays, where others are elements of one.
fn is_a_header(of: &Type) -> bool {
    let is_large_array = |part: &Type| matches!(part, Type::Array { count: 17.., .. });
    match of {
        Type::Record(_) => of.has_addresses() || of.holds(&is_large_array),
        _ => matches!(of, Type::Sequence(_)),
    }
}

impl Builder {
    fn unused_name(&self, name: &str) -> String {
        let mut name = names::identifier(name);
        while self.inputs.params.contains_key(&name) || self.inputs.arrays().any(|array| array == name) {
            name.push('_');
        }
        name
    }

    fn param(&mut self, name: String, scalar: Scalar) -> Source {
        let values = Axis::One(names::usual_value(&name, scalar));
        self.inputs.params.insert(name.clone(), Param { scalar, values, is_size: false, is_given: false });
        Source::Param(name)
    }

    /// Adds a block that keeps what it holds.
    fn add(
        &mut self,
        name: &str,
        layout: Layout,
        home: Home,
        access: Access,
        length: Length,
    ) -> Result<usize> {
        ensure!(
            self.inputs.blocks.len() < MOST_BLOCKS,
            "it leads to more than {MOST_BLOCKS} arrays and variables"
        );
        let (name, lead) = (self.unused_name(name), "0".into());
        let block = Block {
            name,
            layout,
            home,
            access,
            parent: None,
            length,
            lead,
            data: None,
            slots: Vec::new(),
            is_envelope: false,
            is_indeterminate: false,
        };
        self.inputs.blocks.push(block);
        Ok(self.inputs.blocks.len() - 1)
    }

    /// Adds a block of made-up elements, and those that they lead to.
    fn made_up(
        &mut self,
        name: &str,
        of: &Type,
        home: Home,
        access: Access,
        length: Length,
    ) -> Result<usize> {
        let may_move = self.resizes && access != Access::Read && length.formula() == Some("1");
        let layout = Layout::of(of, if may_move { Elements::OnTheHeap } else { Elements::InArrays })?;
        let place = self.add(name, layout, home, access, length)?;
        let (low, high) = if of.is_text() { ("97", "122") } else { ("1", "100") };
        self.inputs.blocks[place].data = Some(Data {
            low: low.into(),
            high: high.into(),
            distribution: Distribution::Uniform,
            seed: place,
            is_terminated: false,
            is_given: false,
        });
        let name = self.inputs.blocks[place].name.clone();
        self.add_slots(place, &name, of, 0, is_a_header(of))?;
        let slots = &mut self.inputs.blocks[place].slots;
        let mut forward = Vec::from_iter(slots.iter_mut().filter_map(|slot| match &mut slot.value {
            Source::Neighbour { factor, offset: offset @ 1 } => Some((factor, offset)),
            _ => None,
        }));
        // Several links make a balanced tree.
        let children = forward.len();
        for (child, (factor, offset)) in (1..).zip(&mut forward) {
            (**factor, **offset) = (children, child);
        }
        Ok(place)
    }

    fn pointee(&mut self, name: &str, pointer: &Pointer) -> Result<usize> {
        let target = &*pointer.target;
        let (length, open) = match &pointer.extent {
            _ if target.holds(&|part| *part == Type::Link) => (Length::Unknown, Some(Open::Counted(1))),
            Extent::Declared(formula) => (Length::Guessed(formula.clone()), None),
            Extent::Open(1) if is_a_header(target) => (Length::Guessed("1".into()), None),
            Extent::Open(1) if target.is_text() => (Length::Unknown, Some(Open::Text)),
            Extent::Untyped => (Length::Unknown, Some(Open::Pointer(1))),
            Extent::Open(dimensions) => (Length::Unknown, Some(Open::Pointer(*dimensions))),
        };
        let place = self.made_up(name, target, Home::Array, pointer.access, length)?;
        self.open.extend(open.map(|open| (place, open)));
        Ok(place)
    }

    /// The end of the `previous` array, or else the start of a new one.
    fn pointer(
        &mut self,
        name: &str,
        pointer: &Pointer,
        previous: Option<(usize, &Pointer)>,
    ) -> Result<Source> {
        let is_end = names::is_end(name) || self.convention == Convention::Pairs;
        let is_alike = |(_, start): &(usize, &Pointer)| {
            start.target == pointer.target && !matches!(pointer.extent, Extent::Declared(_)) && is_end
        };
        let Some((start, _)) = previous.filter(is_alike) else {
            return self.pointee(name, pointer).map(Source::Start);
        };
        let block = &mut self.inputs.blocks[start];
        if block.access != pointer.access && pointer.access != Access::Read {
            block.access = Access::Updated;
        }
        self.open.retain(|(place, _)| *place != start);
        self.open.push((start, Open::Counted(1)));
        self.inputs.ends.push((name.into(), start));
        Ok(Source::End(start))
    }

    fn stub(&mut self, stub: Stub) -> Source {
        self.inputs.stubs.push(stub);
        Source::Stub(self.inputs.stubs.len() - 1)
    }

    fn add_slot(&mut self, block: usize, offset: usize, value: Source) {
        if let Source::Start(child) | Source::Sequence(_, child) = value {
            self.inputs.blocks[child].parent = Some(block);
        }
        self.inputs.blocks[block].slots.push(Slot { offset, value });
    }

    fn add_slots(
        &mut self,
        block: usize,
        name: &str,
        of: &Type,
        offset: usize,
        has_sizes: bool,
    ) -> Result<()> {
        let own = &mut self.inputs.blocks[block];
        let is_whole = name == own.name;
        own.is_envelope |= is_whole
            && own.length.formula() == Some("1")
            && matches!(of, Type::Pointer(_) | Type::Sequence(_));
        let inner = if is_whole && !own.is_envelope { format!("{name}_rows") } else { name.to_owned() };
        let value = match of {
            Type::Number(scalar)
                if has_sizes && scalar.is_integer() && self.inputs.params.len() < MOST_PARAMS =>
            {
                if !names::is_size(name.rsplit_once('_').map_or(name, |(_, last)| last), std::iter::empty()) {
                    return Ok(());
                }
                self.param(self.unused_name(name), *scalar)
            }
            Type::Pointer(pointer) => self.pointer(&inner, pointer, None)?,
            Type::Link if names::points_back(name) => Source::Neighbour { factor: 1, offset: -1 },
            Type::Link => Source::Neighbour { factor: 1, offset: 1 },
            Type::Callback(prototype) => self.stub(Stub::callback(name, prototype)),
            Type::Sequence(sequence) => {
                let is_copied =
                    sequence.form.is_owner() && !self.inputs.blocks[block].layout.containers.is_empty();
                let access = if is_copied { Access::Read } else { sequence.access };
                let child = self.made_up(&inner, &sequence.element, Home::Array, access, Length::Unknown)?;
                self.open.push((
                    child,
                    match sequence.form {
                        SequenceForm::Descriptor { rank, .. } => Open::Counted(rank),
                        SequenceForm::String => Open::CountedText,
                        _ => Open::Counted(1),
                    },
                ));
                Source::Sequence(sequence.form, child)
            }
            Type::Array { element, count } if element.has_addresses() => {
                return (0..*count).try_for_each(|index| {
                    self.add_slots(
                        block,
                        &format!("{name}{index}"),
                        element,
                        offset + index * element.bytes(),
                        false,
                    )
                });
            }
            Type::Record(record) => {
                let mut previous = None;
                for member in live_members(record) {
                    let name =
                        if member.name.is_empty() { name.into() } else { format!("{name}_{}", member.name) };
                    let Type::Pointer(pointer) = &member.of else {
                        self.add_slots(block, &name, &member.of, offset + member.offset, has_sizes)?;
                        continue;
                    };
                    let value = self.pointer(&name, pointer, previous)?;
                    previous = if let Source::Start(place) = value { Some((place, pointer)) } else { None };
                    self.add_slot(block, offset + member.offset, value);
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.add_slot(block, offset, value);
        Ok(())
    }

    /// A block of one number, which is a parameter of the sweep.
    fn number_in_memory(&mut self, name: &str, scalar: Scalar, home: Home, access: Access) -> Result<usize> {
        let place = self.made_up(name, &Type::Number(scalar), home, access, one())?;
        self.inputs.blocks[place].is_envelope = true;
        let value = self.param(self.unused_name(name), scalar);
        self.add_slot(place, 0, value);
        Ok(place)
    }

    fn argument(&mut self, name: &str, of: &Type, previous: Option<(usize, &Pointer)>) -> Result<Source> {
        Ok(match of {
            Type::Number(scalar) => self.param(self.unused_name(name), *scalar),
            Type::NumberByReference(scalar) => {
                Source::Start(self.number_in_memory(name, *scalar, Home::Array, Access::Updated)?)
            }
            Type::Pointer(pointer) => self.pointer(name, pointer, previous)?,
            Type::Callback(prototype) => self.stub(Stub::callback(name, prototype)),
            Type::Sequence(sequence) if !sequence.form.is_owner() && of.is_passed_by_address() => {
                Source::Start(self.made_up(name, of, Home::Argument, Access::Read, one())?)
            }
            _ if of.is_passed_by_address() => {
                Source::Start(self.made_up(name, of, Home::Argument, Access::Updated, one())?)
            }
            _ => Source::Contents(self.made_up(name, of, Home::Argument, Access::Read, one())?),
        })
    }

    fn result(&mut self, of: &Type) -> Result<()> {
        let is_uneven_union = |part: &Type| {
            matches!(part, Type::Record(record) if record.form == RecordForm::Union
                && record.members.iter().any(|member| member.of.bytes() != record.bytes))
        };
        if of.holds(&is_uneven_union) {
            bail!("it holds a union whose members differ in size");
        }
        self.add("returned", Layout::of(of, Elements::OnTheHeap)?, Home::Result, Access::Written, one())
            .map(drop)
    }

    fn global(&mut self, global: &Global) -> Result<()> {
        let Global { name, symbol, linkage, offset, access, .. } = global;
        let home = Home::Global { symbol: symbol.clone(), linkage: linkage.clone(), offset: *offset };
        let (mut element, mut count) = (&global.of, 1);
        while let Type::Array { element: inner, count: own } = element {
            (element, count) = (inner, count * own);
        }
        let length = Length::Fixed(count.to_string());
        let is_size = count == 1 && *access != Access::Written && names::is_size(name, std::iter::empty());
        match element {
            _ if !global.needs_a_value => {
                self.add(name, Layout::of(element, Elements::OnTheHeap)?, home, *access, length)
            }
            Type::Number(scalar)
                if scalar.is_integer() && is_size && self.inputs.params.len() < MOST_PARAMS =>
            {
                self.number_in_memory(name, *scalar, home, *access)
            }
            _ => self.made_up(name, element, home, *access, length),
        }
        .map(drop)
    }
}

fn one() -> Length {
    Length::Fixed("1".into())
}

/// Gives the inputs, and the blocks whose lengths depend on the sizes.
pub fn lay_out(
    signature: &Signature,
    surroundings: &Surroundings,
    convention: Convention,
) -> Result<(Inputs, Vec<(usize, Open)>)> {
    let (stubs, unchecked) = (surroundings.stubs.clone(), surroundings.unchecked.clone());
    let resizes = surroundings.habits.contains(&Habit::Allocates);
    let mut builder = Builder {
        inputs: Inputs { stubs, unchecked, ..Inputs::default() },
        open: Vec::new(),
        convention,
        resizes,
    };
    if let Some(of) = &signature.prototype.returns {
        builder.result(of).context("cannot check its result")?;
    }
    let mut previous = None;
    for (name, of) in &signature.prototype.parameters {
        let argument =
            builder.argument(name, of, previous).with_context(|| format!("cannot make up `{name}`"))?;
        previous = match (&argument, of) {
            (Source::Start(place), Type::Pointer(pointer)) => Some((*place, pointer)),
            _ => None,
        };
        builder.inputs.arguments.push(argument);
    }
    for global in &surroundings.globals {
        match builder.global(global) {
            Err(error) if !global.needs_a_value => {
                builder.inputs.unchecked.push(format!("`{}` is not checked: {error:#}", global.name));
            }
            outcome => outcome.with_context(|| format!("cannot make up `{}`", global.name))?,
        }
    }
    Ok((builder.inputs, builder.open))
}
