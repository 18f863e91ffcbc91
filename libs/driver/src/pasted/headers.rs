//! Supplies what a pasted piece of C or C++ takes for granted.

use indexmap::IndexSet;
use payoff_model::language::Language;

use crate::formula::names_in;

/// Each header with the names that call for it. A `*` stands for any ending.
const C_HEADERS: [(&str, &str); 15] = [
    ("stddef.h", "size_t ptrdiff_t NULL offsetof"),
    (
        "stdint.h",
        "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t intmax_t uintmax_t int_* uint_* INT8_* INT16_* INT32_* INT64_* UINT8_* UINT16_* UINT32_* UINT64_* SIZE_MAX",
    ),
    ("stdbool.h", "bool true false"),
    (
        "limits.h",
        "CHAR_BIT INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX LLONG_MAX LLONG_MIN SHRT_MAX SHRT_MIN UCHAR_MAX",
    ),
    ("float.h", "FLT_* DBL_*"),
    ("stdio.h", "printf fprintf sprintf snprintf puts putchar stdout stderr FILE"),
    ("stdlib.h", "malloc calloc realloc free aligned_alloc abort exit abs labs llabs rand srand qsort atoi"),
    ("string.h", "memcpy memmove memset memcmp memchr strlen strcmp strncmp strcpy strchr"),
    (
        "math.h",
        "sqrt* fabs* fmin* fmax* fma fmaf floor floorf ceil ceilf round roundf trunc truncf rint rintf lrint* sin sinf cos cosf tan tanh* exp expf log logf log2* pow powf fmod* copysign* isnan isinf isfinite INFINITY NAN M_PI",
    ),
    ("assert.h", "assert static_assert"),
    ("sys/types.h", "ssize_t uint ushort ulong"),
    (
        "immintrin.h",
        "__m64 __m128* __m256* __m512* __mmask* _mm_* _mm256_* _mm512_* _pext_* _pdep_* _tzcnt_* _lzcnt_* _addcarry_* _subborrow_*",
    ),
    (
        "arm_neon.h",
        "int8x* int16x* int32x* int64x* uint8x* uint16x* uint32x* uint64x* float16x* float32x* float64x* vld1* vst1*",
    ),
    ("arm_sve.h", "svbool_t svint* svuint* svfloat* svptrue_* svwhilelt_*"),
    ("riscv_vector.h", "__riscv_v* vint8m* vint16m* vint32m* vint64m* vuint* vfloat32m* vfloat64m*"),
];

/// The same for the names after `std::`.
const CPP_HEADERS: [(&str, &str); 27] = [
    ("cstddef", "size_t ptrdiff_t byte"),
    ("cstdint", "int8_t int16_t int32_t int64_t uint* intptr_t"),
    ("cstring", "mem* strlen strcmp"),
    ("cstdio", "printf puts"),
    ("cstdlib", "abs abort malloc free rand exit"),
    (
        "cmath",
        "abs sqrt fabs fma fmin fmax floor ceil round trunc sin cos exp log pow isnan isinf isfinite copysign lerp",
    ),
    (
        "algorithm",
        "min* max* clamp *sort find* count count_if copy* fill* transform reverse rotate equal mismatch all_of any_of none_of for_each lower_bound upper_bound remove* replace* unique ranges",
    ),
    ("numeric", "accumulate reduce iota inner_product transform_reduce partial_sum gcd lcm midpoint"),
    ("utility", "pair make_pair swap move forward exchange unreachable index_sequence make_index_sequence"),
    ("bit", "bit_* popcount countl_* countr_* rotl rotr byteswap has_single_bit"),
    ("vector", "vector"),
    ("array", "array"),
    ("span", "span"),
    ("string", "string to_string"),
    ("string_view", "string_view"),
    ("tuple", "tuple tie make_tuple"),
    ("optional", "optional nullopt"),
    ("complex", "complex"),
    ("limits", "numeric_limits"),
    ("memory", "unique_ptr make_unique shared_ptr assume_aligned"),
    ("type_traits", "is_* enable_if* conditional* make_unsigned* make_signed*"),
    ("functional", "function plus less greater multiplies"),
    ("iostream", "cout cerr endl"),
    ("atomic", "atomic*"),
    ("bitset", "bitset"),
    ("chrono", "chrono"),
    ("ranges", "ranges views"),
];

/// Reduced test cases are often in the C of 1989, which newer compilers refuse.
const OLD_C_WARNINGS: [&str; 5] = [
    "implicit-int",
    "implicit-function-declaration",
    "int-conversion",
    "incompatible-pointer-types",
    "return-mismatch",
];

/// Lines to put before a source.
#[derive(Default)]
pub struct Preamble {
    pub text: String,
    /// Its headers and type names, for the user.
    pub supplied: Vec<String>,
}

fn matches(patterns: &str, name: &str) -> bool {
    patterns.split(' ').any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => pattern == name,
    })
}

/// Whether the text gives `name` a meaning of its own.
fn defines(text: &str, name: &str) -> bool {
    let mut statements = text.split([';', '\n']).map(|statement| Vec::from_iter(names_in(statement)));
    statements.any(|words| match words[..] {
        ["typedef", .., last] => last == name,
        ["define" | "using", first, ..] => first == name,
        ["static", "inline", _, own, ..]
        | ["static", _, own, ..]
        | ["int" | "long" | "void" | "float" | "double", own, ..] => {
            own == name && text.lines().any(|line| line.starts_with(words[0]) && line.contains(name))
        }
        _ => false,
    })
}

/// The Linux kernel's and Rust's names for numbers, such as `u32`.
fn short_type(name: &str) -> Option<String> {
    let (sign, bits) = name.split_at_checked(1)?;
    let stem = match (sign, bits) {
        ("u", "8" | "16" | "32" | "64") => "UINT",
        ("s" | "i", "8" | "16" | "32" | "64") => "INT",
        _ => return None,
    };
    Some(format!("typedef __{stem}{bits}_TYPE__ {name};\n"))
}

impl Preamble {
    /// For a source that the compiler has refused with `complaint`.
    pub fn for_text(text: &str, language: Language, complaint: &str) -> Self {
        let names = IndexSet::<_>::from_iter(names_in(text));
        let qualified = text.split("std::").skip(1).filter_map(|rest| names_in(rest).next());
        let standard = if text.contains("using namespace std") { names.clone() } else { qualified.collect() };
        let mut preamble = Self::default();
        for (headers, names) in [(&C_HEADERS[..], &names), (&CPP_HEADERS[..], &standard)] {
            for (header, patterns) in headers {
                let is_used = names.iter().any(|name| matches(patterns, name) && !defines(text, name));
                let applies =
                    if language == Language::C { header.contains('.') } else { *header != "stdbool.h" };
                if is_used && applies && !text.contains(&format!("<{header}>")) {
                    preamble.text.extend(["#include <", header, ">\n"]);
                    preamble.supplied.push(format!("<{header}>"));
                }
            }
        }
        for name in
            names.iter().filter(|name| complaint.contains(&format!("'{name}'")) && !defines(text, name))
        {
            if let Some(line) = short_type(name) {
                preamble.text.push_str(&line);
                preamble.supplied.push(format!("`{name}`"));
            }
        }
        if language == Language::Cpp && names.contains("restrict") && !defines(text, "restrict") {
            preamble.text.push_str("#define restrict __restrict\n");
            preamble.supplied.push("`restrict`".into());
        }
        if language == Language::C
            && OLD_C_WARNINGS.iter().any(|name| complaint.contains(&format!("-W{name}")))
        {
            for name in OLD_C_WARNINGS {
                preamble.text.extend(["#pragma GCC diagnostic ignored \"-W", name, "\"\n"]);
            }
        }
        preamble
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_used_and_not_defined_is_supplied() {
        for (language, text, complaint, supplied) in [
            (Language::C, "bool f(uint8_t *p, size_t n);", "", "<stddef.h> <stdint.h> <stdbool.h>"),
            (
                Language::C,
                "typedef int bool;\n#include <stdint.h>\nbool f(int8_t x) { return sqrtf(x); }",
                "",
                "<math.h>",
            ),
            (Language::C, "static int abs(int x);\nu32 f(int s8);", "unknown type name 'u32'", "`u32`"),
            (
                Language::Cpp,
                "bool f(std::vector<int> &v, int count) { std::stable_sort(v); }",
                "",
                "<algorithm> <vector>",
            ),
            (Language::Cpp, "void f(__m128i *restrict p);", "", "<immintrin.h> `restrict`"),
        ] {
            assert_eq!(Preamble::for_text(text, language, complaint).supplied.join(" "), supplied, "{text}");
        }
    }
}
