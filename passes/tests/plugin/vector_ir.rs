//! What the generators of vector IR are written with.

use std::fmt::Write;

/// LLVM 19 has only this name for a step vector, and 20 and 21 know it only if it is declared.
pub const PRELUDE: &str = "
declare <vscale x 2 x i8> @llvm.experimental.stepvector.nxv2i8()
declare <vscale x 2 x i16> @llvm.experimental.stepvector.nxv2i16()
declare <vscale x 2 x i32> @llvm.experimental.stepvector.nxv2i32()
declare <vscale x 2 x i64> @llvm.experimental.stepvector.nxv2i64()
declare <vscale x 4 x i8> @llvm.experimental.stepvector.nxv4i8()
declare <vscale x 4 x i16> @llvm.experimental.stepvector.nxv4i16()
declare <vscale x 4 x i32> @llvm.experimental.stepvector.nxv4i32()
declare <vscale x 4 x i64> @llvm.experimental.stepvector.nxv4i64()
declare <vscale x 8 x i8> @llvm.experimental.stepvector.nxv8i8()
declare <vscale x 8 x i16> @llvm.experimental.stepvector.nxv8i16()
declare <vscale x 8 x i32> @llvm.experimental.stepvector.nxv8i32()
declare <vscale x 8 x i64> @llvm.experimental.stepvector.nxv8i64()
";

/// The instructions of a function in which every vector has the same number of lanes.
pub struct VectorBody {
    pub lanes: usize,
    pub scalable: bool,
    text: String,
    values: usize,
}

impl VectorBody {
    pub fn new(lanes: usize, scalable: bool) -> Self {
        Self { lanes, scalable, text: String::new(), values: 0 }
    }

    pub fn vector(&self, element: &str) -> String {
        let vscale = if self.scalable { "vscale x " } else { "" };
        format!("<{vscale}{} x {element}>", self.lanes)
    }

    /// Appends an instruction in which `<T>` stands for a vector of `T`.
    pub fn emit(&mut self, instruction: &str) {
        let mut line = instruction.to_owned();
        for element in ["i1", "i8", "i16", "i32", "i64", "ptr"] {
            line = line.replace(&format!("<{element}>"), &self.vector(element));
        }
        writeln!(self.text, "  {line}").unwrap();
    }

    /// Like `emit`, and returns the name of the result.
    pub fn define(&mut self, instruction: &str) -> String {
        self.values += 1;
        let name = format!("%v{}", self.values);
        self.emit(&format!("{name} = {instruction}"));
        name
    }

    pub fn splat(&mut self, element: &str, scalar: &str) -> String {
        let first = self.define(&format!("insertelement <{element}> poison, {element} {scalar}, i64 0"));
        self.define(&format!("shufflevector <{element}> {first}, <{element}> poison, <i32> zeroinitializer"))
    }

    /// A constant of fixed length.
    pub fn constant(&self, element: &str, lane: impl FnMut(usize) -> i64) -> String {
        let lanes = (0..self.lanes).map(lane);
        let lanes: Vec<String> = lanes.map(|value| format!("{element} {value}")).collect();
        format!("<{}>", lanes.join(", "))
    }

    /// 0, 1, 2 and so on.
    pub fn lane_numbers(&mut self, element: &str) -> String {
        if !self.scalable {
            return self.constant(element, |lane| lane.try_into().unwrap());
        }
        let lanes = self.lanes;
        self.define(&format!("call <{element}> @llvm.experimental.stepvector.nxv{lanes}{element}()"))
    }

    /// The number of lanes, as an `i32`.
    pub fn length(&mut self) -> String {
        if !self.scalable {
            return self.lanes.to_string();
        }
        let vscale = self.define("call i32 @llvm.vscale.i32()");
        self.define(&format!("mul i32 {vscale}, {}", self.lanes))
    }

    /// The part of an intrinsic's name that stands for a vector of `element`.
    pub fn suffix(&self, element: &str) -> String {
        let prefix = if self.scalable { "nxv" } else { "v" };
        format!("{prefix}{}{element}", self.lanes)
    }

    pub fn into_function(self, signature: &str) -> String {
        format!("define {signature} {{\nentry:\n{}}}\n", self.text)
    }
}
