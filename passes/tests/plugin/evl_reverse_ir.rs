//! `evl-reverse` on IR that the vectorizer never makes: any EVL from zero up, reverses of other
//! lengths, lanes read beyond EVL, and stores between a load and its reverse.

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::choose::one_of;
use crate::differential::{GeneratedLoop, Suite};
use crate::evl_reverse::FORMS;
use crate::machine::Machine;
use crate::vector_ir::{PRELUDE, VectorBody};

#[test]
fn written_loops() {
    Suite {
        generate,
        extension: "ll",
        prelude: PRELUDE,
        flags: &["-O1"],
        variants: FORMS,
        machines: &[Machine::Riscv64(256), Machine::Riscv64(512)],
        least_fired: 0.25,
    }
    .run();
}

const ALL_LANES: &str = "splat (i1 true)";

struct Generator<'a> {
    rng: &'a mut ChaCha8Rng,
    body: VectorBody,
    element: &'static str,
    /// Vectors whose first `%evl` lanes are well defined.
    values: Vec<String>,
}

impl Generator<'_> {
    /// Mostly a recent one, so that operations form chains.
    fn value(&mut self) -> String {
        let reach = one_of(self.rng, &[1, 2, 6]);
        let count = self.values.len();
        self.values[self.rng.random_range(count.saturating_sub(reach)..count)].clone()
    }

    fn reverse(&mut self, element: &str, vector: &str, length: &str) -> String {
        let suffix = self.body.suffix(element);
        self.body.define(&format!(
            "call <{element}> @llvm.experimental.vp.reverse.{suffix}(<{element}> {vector}, \
             <i1> {ALL_LANES}, i32 {length})"
        ))
    }

    fn comparison(&mut self) -> String {
        let (element, value) = (self.element, self.value());
        self.body.define(&format!("icmp sgt <{element}> {value}, splat ({element} 9)"))
    }

    fn mask(&mut self) -> String {
        if self.values.is_empty() || self.rng.random_bool(0.5) {
            return ALL_LANES.to_owned();
        }
        let mask = self.comparison();
        if self.rng.random_bool(0.5) {
            return mask;
        }
        self.reverse("i1", &mask, "%evl")
    }

    /// Two spellings of the address of this iteration's `%evl` elements.
    fn address(&mut self, buffer: &str) -> String {
        let element = self.element;
        let mut offset = |base: &str, by: &str| {
            let gep = format!("getelementptr {element}, ptr {base}, i64 {by}");
            self.body.define(&gep)
        };
        if self.rng.random_bool(0.5) {
            return offset(buffer, "%left");
        }
        let highest = offset(buffer, "%last");
        offset(&highest, "%back")
    }

    fn merge(&mut self, mask: &str, value: &str) -> String {
        let (element, suffix) = (self.element, self.body.suffix(self.element));
        self.body.define(&format!(
            "call <{element}> @llvm.vp.merge.{suffix}(<i1> {mask}, <{element}> {value}, \
             <{element}> splat ({element} 1), i32 %evl)"
        ))
    }

    fn load(&mut self) -> String {
        let (element, suffix) = (self.element, self.body.suffix(self.element));
        let buffer = one_of(self.rng, &["%in", "%in", "%out"]);
        let (address, mask) = (self.address(buffer), self.mask());
        let loaded = self.body.define(&format!(
            "call <{element}> @llvm.vp.load.{suffix}.p0(ptr align {} {address}, <i1> {mask}, \
             i32 %evl)",
            self.bytes()
        ));
        if !self.values.is_empty() && self.rng.random_bool(0.2) {
            let value = self.value();
            self.store(&value, "%out", ALL_LANES, "%evl");
        }
        if self.rng.random_bool(0.2) {
            return self.merge(&mask, &loaded);
        }
        let reversed = self.reverse(element, &loaded, "%evl");
        if mask == ALL_LANES {
            return reversed;
        }
        let mask = self.reverse("i1", &mask, "%evl");
        self.merge(&mask, &reversed)
    }

    fn store(&mut self, value: &str, buffer: &str, mask: &str, length: &str) {
        let (element, suffix) = (self.element, self.body.suffix(self.element));
        let address = self.address(buffer);
        self.body.emit(&format!(
            "call void @llvm.vp.store.{suffix}.p0(<{element}> {value}, ptr align {} {address}, \
             <i1> {mask}, i32 {length})",
            self.bytes()
        ));
    }

    fn operation(&mut self) -> String {
        let (element, left, right) = (self.element, self.value(), self.value());
        let suffix = self.body.suffix(element);
        let instruction = match self.rng.random_range(0..10) {
            0 | 1 => return self.load(),
            2 => return self.reverse(element, &left, "%evl"),
            3 => {
                let mask = self.comparison();
                format!("select <i1> {mask}, <{element}> {left}, <{element}> {right}")
            }
            4 => {
                let positive = format!("icmp sgt <{element}> {right}, zeroinitializer");
                let positive = self.body.define(&positive);
                let divisor = self.merge(&positive, &right);
                format!("sdiv <{element}> {left}, {divisor}")
            }
            5 => {
                let numbers = self.body.lane_numbers(element);
                format!("add <{element}> {left}, {numbers}")
            }
            6 => format!("call <{element}> @llvm.smin.{suffix}(<{element}> {left}, <{element}> {right})"),
            7 => format!(
                "call <{element}> @llvm.vp.mul.{suffix}(<{element}> {left}, <{element}> {right}, \
                 <i1> {ALL_LANES}, i32 %evl)"
            ),
            _ => format!("add <{element}> {left}, {right}"),
        };
        self.body.define(&instruction)
    }

    fn output(&mut self, buffer: &str) {
        let (element, value) = (self.element, self.value());
        match self.rng.random_range(0..8) {
            0 => {
                let half = self.reverse(element, &value, "%half");
                self.store(&half, buffer, ALL_LANES, "%half");
            }
            1 => {
                let whole = self.merge(ALL_LANES, &value);
                let store = format!("store <{element}> {whole}, ptr %whole, align 8");
                self.body.emit(&store);
            }
            choice => {
                let mask = self.mask();
                let stored = match choice {
                    2 => value,
                    _ => self.reverse(element, &value, "%evl"),
                };
                self.store(&stored, buffer, &mask, "%evl");
            }
        }
    }

    fn bytes(&self) -> usize {
        self.element[1..].parse::<usize>().unwrap() / 8
    }
}

fn generate(rng: &mut ChaCha8Rng, name: &str) -> GeneratedLoop {
    let mut body = VectorBody::new(one_of(rng, &[2, 4, 8]), rng.random_bool(0.8));
    let length = body.length();
    for line in [
        &format!("%step = call i32 @llvm.umin.i32(i32 {length}, i32 %limit)"),
        "br label %loop\nloop:",
        "%remaining = phi i32 [ %n, %entry ], [ %next, %loop ]",
        "%evl = call i32 @llvm.umin.i32(i32 %remaining, i32 %step)",
        "%half = lshr i32 %evl, 1",
        "%next = sub i32 %remaining, %evl",
        "%left = zext i32 %next to i64",
        "%count = zext i32 %evl to i64",
        "%back = sub i64 1, %count",
        "%last = sub i64 %left, %back",
    ] {
        body.emit(line);
    }
    let mut generator =
        Generator { element: one_of(rng, &["i8", "i16", "i32", "i64"]), rng, body, values: Vec::new() };
    let first = generator.load();
    generator.values.push(first);
    for buffer in ["%out", "%other"] {
        for _ in 0..generator.rng.random_range(0..4) {
            let value = generator.operation();
            generator.values.push(value);
        }
        generator.output(buffer);
    }

    let bytes = generator.bytes();
    let mut body = generator.body;
    body.emit("%done = icmp eq i32 %next, 0");
    body.emit("br i1 %done, label %exit, label %loop\nexit:\n  ret void");
    let kernel = body.into_function(&format!(
        "void @{name}(ptr %in, ptr %out, ptr %other, ptr %whole, i32 signext %n, \
         i32 signext %limit)"
    ));
    let check = format!(
        "void {name}(void *, void *, void *, void *, int, int);
for (int round = 0; round < 12; round++) {{
  int n = round < 2 ? round : random_below(round < 8 ? 20 : 300), bytes = n * {bytes};
  char *in = guarded(bytes, round % 2), *out = guarded(bytes, round % 2);
  char *other = guarded(bytes, round % 2), *whole = guarded(1024, 0);
  for (int i = 0; i < bytes; i++)
    in[i] = next_random(), out[i] = next_random();
  make_read_only(in, bytes);
  {name}(in, out, other, whole, n, round % 3 ? 1000 : 1 + random_below(9));
  observe(out, bytes);
  observe(other, bytes);
  observe(whole, 1024);
  release_buffers();
}}"
    );
    GeneratedLoop { kernel, check }
}
