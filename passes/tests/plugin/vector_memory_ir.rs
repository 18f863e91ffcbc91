//! Generates loops of gathers, scatters and masked accesses, with near misses for every rule.

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::choose::one_of;
use crate::differential::GeneratedLoop;
use crate::vector_ir::VectorBody;

/// The most that a target can compile.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vectors {
    Fixed,
    Scalable,
    Predicated,
}

const STATEMENTS: usize = 4;
/// Room for the longest vector.
const SLOT_BYTES: usize = 512;
/// An unchecked index stays within this many elements of the middle of its table.
const REACH: usize = 700;
const ALL_LANES: &str = "splat (i1 true)";

struct Generator<'a> {
    rng: &'a mut ChaCha8Rng,
    body: VectorBody,
    element: &'static str,
    bytes: usize,
    predicated: bool,
    /// The table is short, and each mask excludes the lanes that would leave it.
    checked: bool,
}

impl Generator<'_> {
    fn random_lanes(&mut self, element: &str) -> String {
        let offset = self.rng.random_range(0..64) * 8;
        let address = format!("getelementptr i8, ptr %noise, i64 {offset}");
        let address = self.body.define(&address);
        self.body.define(&format!("load <{element}>, ptr {address}, align 8"))
    }

    fn random_mask(&mut self) -> String {
        let noise = self.random_lanes("i8");
        let limit = one_of(self.rng, &[20, 128, 230]);
        self.body.define(&format!("icmp ult <i8> {noise}, splat (i8 {limit})"))
    }

    /// Consecutive in eight bits, but wrapping round in some calls.
    fn wrapping_indices(&mut self) -> String {
        let (cast, near_limit) = one_of(self.rng, &[("sext", 110), ("zext", -20)]);
        let narrow = self.body.define("trunc i32 %start to i8");
        let first = self.body.define(&format!("add i8 {narrow}, {near_limit}"));
        let (first, numbers) = (self.body.splat("i8", &first), self.body.lane_numbers("i8"));
        let sum = self.body.define(&format!("add <i8> {first}, {numbers}"));
        self.body.define(&format!("{cast} <i8> {sum} to <i32>"))
    }

    fn indices(&mut self) -> String {
        let start = self.body.splat("i32", "%start");
        let numbers = self.body.lane_numbers("i32");
        let instruction = match self.rng.random_range(0..13) {
            0..3 => return start,
            3 | 4 => return "%induction".to_owned(),
            5 => return self.wrapping_indices(),
            6 => format!("add nsw <i32> {start}, {numbers}"),
            7 => format!("sub nsw <i32> %induction, {numbers}"),
            8 => format!("sub nsw <i32> {start}, {numbers}"),
            9 => format!("add nsw <i32> %induction, {numbers}"),
            10 if !self.body.scalable => {
                let odd = self.rng.random_range(0..2 * self.body.lanes);
                let lane = |lane| i64::try_from(lane).unwrap() + i64::from(lane == odd);
                let almost = self.body.constant("i32", lane);
                format!("add nsw <i32> {start}, {almost}")
            }
            _ => format!("and <i32> {}, splat (i32 15)", self.random_lanes("i32")),
        };
        self.body.define(&instruction)
    }

    fn pointers(&mut self, indices: &str) -> String {
        let (element, bytes) = (self.element, self.bytes);
        let gep = one_of(self.rng, &["getelementptr", "getelementptr inbounds"]);
        let base = match self.rng.random_range(0..3) {
            0 => format!("<ptr> {}", self.body.splat("ptr", "%table")),
            _ => "ptr %table".to_owned(),
        };
        let wide = self.body.define(&format!("sext <i32> {indices} to <i64>"));
        let instruction = match self.rng.random_range(0..5) {
            0 => format!("{gep} {element}, {base}, <i32> {indices}"),
            1 => {
                let scaled = format!("mul <i64> {wide}, splat (i64 {bytes})");
                format!("{gep} i8, {base}, <i64> {}", self.body.define(&scaled))
            }
            2 => {
                let before = format!("getelementptr {element}, {base}, <i64> {wide}");
                let before = self.body.define(&before);
                let record = format!("{{ {element}, {element} }}");
                let field = format!("getelementptr {record}, <ptr> {before}, i64 -1, i32 1");
                let field = self.body.define(&field);
                format!("getelementptr {element}, <ptr> {field}, <i64> splat (i64 1)")
            }
            _ => format!("{gep} {element}, {base}, <i64> {wide}"),
        };
        self.body.define(&instruction)
    }

    fn unchecked_mask(&mut self) -> String {
        let lane = self.rng.random_range(0..self.body.lanes);
        match self.rng.random_range(0..8) {
            0 => ALL_LANES.to_owned(),
            1 => {
                let wanted = self.body.splat("i32", "%wanted");
                let compare = format!("icmp eq <i32> %induction, {wanted}");
                self.body.define(&compare)
            }
            2 => self.body.define(&format!("insertelement <i1> zeroinitializer, i1 %odd, i64 {lane}")),
            3 if !self.body.scalable => self.body.constant("i1", |each| (each == lane).into()),
            4 | 5 if !self.body.scalable => self.body.constant("i1", |_| self.rng.random_range(0..2)),
            3 | 4 => self.mask_of_later_lanes(),
            _ => self.random_mask(),
        }
    }

    /// It may leave only lanes that the shortest scalable vector does not have.
    fn mask_of_later_lanes(&mut self) -> String {
        let mut mask = ALL_LANES.to_owned();
        for lane in 0..self.body.lanes {
            let value = one_of(self.rng, &["false", "false", "false", "true", "%odd"]);
            mask = self.body.define(&format!("insertelement <i1> {mask}, i1 {value}, i64 {lane}"));
        }
        mask
    }

    /// One half is constant, which a back end finds out only when it splits the vector.
    fn half_constant_mask(&mut self) -> String {
        let (half, value) = (self.rng.random_range(0..2), self.rng.random_bool(0.25).into());
        let lanes = self.body.lanes;
        let [left, right] = [(); 2].map(|()| {
            let lane = |lane| if 2 * lane / lanes == half { value } else { self.rng.random_range(0..2) };
            self.body.constant("i1", lane)
        });
        let keys = self.random_lanes("i16");
        let choice = self.body.define(&format!("icmp sgt <i16> {keys}, zeroinitializer"));
        self.body.define(&format!("select <i1> {choice}, <i1> {left}, <i1> {right}"))
    }

    fn within_table(&mut self, mask: String, indices: &str) -> String {
        if !self.checked {
            return mask;
        }
        let size = self.body.splat("i32", "%size");
        let inside = format!("icmp ult <i32> {indices}, {size}");
        let inside = self.body.define(&inside);
        self.body.define(&format!("and <i1> {mask}, {inside}"))
    }

    fn data(&mut self) -> String {
        let element = self.element;
        if self.rng.random_bool(0.2) {
            return format!("splat ({element} 42)");
        }
        let mut data = self.random_lanes(element);
        for value in 0..self.rng.random_range(0..3) {
            let lane = self.rng.random_range(0..self.body.lanes);
            data =
                self.body.define(&format!("insertelement <{element}> {data}, {element} {value}, i64 {lane}"));
        }
        data
    }

    /// Stores all of `loaded`, or only some of its lanes.
    fn consume(&mut self, loaded: &str, slot: &str) {
        let (element, lanes) = (self.element, self.body.lanes);
        let [first, second] = [(); 2].map(|()| self.rng.random_range(0..lanes));
        let stored = match self.rng.random_range(0..4) {
            0 => {
                let lane = format!("extractelement <{element}> {loaded}, i64 {first}");
                format!("{element} {}", self.body.define(&lane))
            }
            1 if !self.body.scalable => {
                let twice = format!("shl <{element}> {loaded}, splat ({element} 1)");
                let twice = self.body.define(&twice);
                let pair = self.body.define(&format!(
                    "shufflevector <{element}> {twice}, <{element}> {loaded}, \
                     <2 x i32> <i32 {first}, i32 {}>",
                    lanes + second
                ));
                format!("<2 x {element}> {pair}")
            }
            1 => {
                let first =
                    format!("shufflevector <{element}> {loaded}, <{element}> poison, <i32> zeroinitializer");
                format!("<{element}> {}", self.body.define(&first))
            }
            2 if self.body.scalable => {
                let later = self.mask_of_later_lanes();
                let chosen =
                    format!("select <i1> {later}, <{element}> {loaded}, <{element}> zeroinitializer");
                format!("<{element}> {}", self.body.define(&chosen))
            }
            _ => format!("<{element}> {loaded}"),
        };
        self.body.emit(&format!("store {stored}, ptr {slot}, align 8"));
    }

    fn gather_or_scatter(&mut self, slot: &str) {
        let (element, bytes) = (self.element, self.bytes);
        let indices = self.indices();
        // Only here, because stock LLVM miscompiles a contiguous load with such a mask.
        let is_half_constant = !self.body.scalable && self.rng.random_bool(0.25);
        let mask = if is_half_constant { self.half_constant_mask() } else { self.unchecked_mask() };
        let (pointers, mask, data) =
            (self.pointers(&indices), self.within_table(mask, &indices), self.data());
        let data = format!("<{element}> {data}");
        let suffix = self.body.suffix(element);
        let both = format!("{suffix}.{}", self.body.suffix("p0"));
        let (family, operands) = if self.predicated {
            let operands = format!("<ptr> align {bytes} {pointers}, <i1> {mask}, i32 %evl");
            ("vp", operands)
        } else {
            let operands = format!("<ptr> {pointers}, i32 {bytes}, <i1> {mask}");
            ("masked", operands)
        };

        if self.rng.random_bool(0.4) {
            self.body.emit(&format!("call void @llvm.{family}.scatter.{both}({data}, {operands})"));
            return;
        }
        let gather = format!("call <{element}> @llvm.{family}.gather.{both}");
        let loaded = if self.predicated {
            let loaded = self.body.define(&format!("{gather}({operands})"));
            self.body.define(&format!(
                "call <{element}> @llvm.vp.merge.{suffix}(<i1> {mask}, <{element}> {loaded}, \
                 {data}, i32 %evl)"
            ))
        } else {
            self.body.define(&format!("{gather}({operands}, {data})"))
        };
        self.consume(&loaded, slot);
    }

    /// A masked load or store, an expand-load or a compress-store at the start of the table.
    fn contiguous(&mut self, slot: &str) {
        let (element, bytes) = (self.element, self.bytes);
        let numbers = self.body.lane_numbers("i32");
        // Stock LLVM can miscompile a load that AVX2 splits, if part of its mask is constant.
        let is_split = self.body.lanes * bytes > 32;
        let mask = if is_split { self.random_mask() } else { self.unchecked_mask() };
        let (mask, data) = (self.within_table(mask, &numbers), self.data());
        let (suffix, data) = (self.body.suffix(element), format!("<{element}> {data}"));
        let (load, store, operands) = if !self.body.scalable && self.rng.random_bool(0.6) {
            let operands = format!("ptr %table, <i1> {mask}");
            ("expandload", "compressstore", operands)
        } else {
            let operands = format!("ptr %table, i32 {bytes}, <i1> {mask}");
            ("load", "store", operands)
        };
        let pointer = if load == "load" { ".p0" } else { "" };
        if self.rng.random_bool(0.4) {
            self.body.emit(&format!("call void @llvm.masked.{store}.{suffix}{pointer}({data}, {operands})"));
            return;
        }
        let loaded = self
            .body
            .define(&format!("call <{element}> @llvm.masked.{load}.{suffix}{pointer}({operands}, {data})"));
        self.consume(&loaded, slot);
    }

    /// Stores how far into the table one lane of a vector GEP points.
    fn extracted_address(&mut self, slot: &str) {
        let (element, indices) = (self.element, self.indices());
        let pointers = if self.checked {
            // Without `inbounds`, since the lane may lie outside the table.
            let gep = format!("getelementptr {element}, ptr %table, <i32> {indices}");
            self.body.define(&gep)
        } else {
            self.pointers(&indices)
        };
        let lane = one_of(self.rng, &["i64 0", "i64 1", "i1 %odd"]);
        let pointer = format!("extractelement <ptr> {pointers}, {lane}");
        let pointer = self.body.define(&pointer);
        let address = self.body.define(&format!("ptrtoint ptr {pointer} to i64"));
        let distance = self.body.define(&format!("sub i64 {address}, %origin"));
        self.body.emit(&format!("store i64 {distance}, ptr {slot}"));
    }

    fn statement(&mut self, number: usize) {
        let offset = number * SLOT_BYTES;
        let slot = format!("getelementptr i8, ptr %slots, i64 {offset}");
        let slot = self.body.define(&slot);
        match self.rng.random_range(0..7) {
            0 => self.extracted_address(&slot),
            1 | 2 => self.contiguous(&slot),
            _ => self.gather_or_scatter(&slot),
        }
    }
}

fn open_loop(body: &mut VectorBody) {
    let length = body.length();
    let (start, numbers) = (body.splat("i32", "%start"), body.lane_numbers("i32"));
    let stride = body.splat("i32", &length);
    for line in [
        &format!("%first = add nsw <i32> {start}, {numbers}"),
        &format!("%evl = call i32 @llvm.umin.i32(i32 {length}, i32 %limit)"),
        "%origin = ptrtoint ptr %table to i64",
        "br label %loop\nloop:",
        "%trip = phi i32 [ 0, %entry ], [ %next, %loop ]",
        "%induction = phi <i32> [ %first, %entry ], [ %later, %loop ]",
        &format!("%later = add nsw <i32> %induction, {stride}"),
        "%next = add i32 %trip, 1",
        "%odd = trunc i32 %trip to i1",
        &format!("%slots = getelementptr [{STATEMENTS} x [{SLOT_BYTES} x i8]], ptr %out, i32 %trip"),
    ] {
        body.emit(line);
    }
}

pub fn generate(rng: &mut ChaCha8Rng, name: &str, most: Vectors) -> GeneratedLoop {
    let scalable = most >= Vectors::Scalable && rng.random_bool(0.4);
    generate_with(rng, name, most, scalable)
}

pub fn generate_scalable(rng: &mut ChaCha8Rng, name: &str, most: Vectors) -> GeneratedLoop {
    generate_with(rng, name, most, true)
}

fn generate_with(rng: &mut ChaCha8Rng, name: &str, most: Vectors, scalable: bool) -> GeneratedLoop {
    let lanes = one_of(rng, if scalable { &[2, 4] } else { &[2, 4, 8, 8, 16] });
    let (element, bytes) = one_of(rng, &[("i8", 1), ("i16", 2), ("i32", 4), ("i64", 8)]);
    let checked = rng.random_bool(0.5);
    let mut generator = Generator {
        predicated: most == Vectors::Predicated && rng.random_bool(0.5),
        rng,
        body: VectorBody::new(lanes, scalable),
        element,
        bytes,
        checked,
    };
    open_loop(&mut generator.body);
    for number in 0..STATEMENTS {
        generator.statement(number);
    }
    let mut body = generator.body;
    body.emit("%done = icmp eq i32 %next, %trips");
    body.emit("br i1 %done, label %exit, label %loop\nexit:\n  ret void");
    let kernel = body.into_function(&format!(
        "void @{name}(ptr %table, ptr %noise, ptr %out, i32 signext %size, i32 signext %start, \
         i32 signext %wanted, i32 signext %limit, i32 signext %trips)"
    ));

    let (size, middle) = if checked {
        ("round % 5 ? random_below(30) : 0".to_owned(), 0)
    } else {
        (format!("2 * {REACH}"), REACH * bytes)
    };
    let check = format!(
        "void {name}(void *, void *, void *, int, int, int, int, int);
char *noise = guarded(1024, 1), *out = guarded(3 * {STATEMENTS} * {SLOT_BYTES}, 1);
for (int round = 0; round < 10; round++) {{
  int size = {size}, start = (int)random_below(28) - 8, trips = 1 + random_below(3);
  int wanted = start - 2 + random_below(12), limit = round % 3 ? random_below(6) : 1000;
  char *table = guarded(size * {bytes}, round % 2);
  for (int i = 0; i < size * {bytes}; i++)
    table[i] = next_random();
  for (int i = 0; i < 1024; i++)
    noise[i] = next_random();
  {name}(table + {middle}, noise, out, size, start, wanted, limit, trips);
  observe(table, size * {bytes});
  observe(out, trips * {STATEMENTS} * {SLOT_BYTES});
}}"
    );
    GeneratedLoop { kernel, check }
}
