//! Loops that touch up to three addresses under conditions. No condition holds when `limit` is 0,
//! and then the pointers may be null or read-only.

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::choose::one_of;
use crate::differential::{GeneratedLoop, Suite};
use crate::machine::Machine;

#[test]
fn generated_loops_keep_their_outputs() {
    Suite {
        generate,
        extension: "c",
        prelude: PRELUDE,
        flags: &["-O2", "-ffp-contract=off"],
        variants: &[
            "conditional-promotion<branch>",
            "conditional-promotion<masked>",
            "conditional-promotion<select>",
            "versioned:conditional-promotion<branch>",
        ],
        machines: Machine::ALL,
        least_fired: 0.5,
    }
    .run();
}

/// Weak functions are opaque to the optimizer, which infers the attributes of the others.
const PRELUDE: &str = "
#include <setjmp.h>
#include <stdint.h>
static jmp_buf escape;
__attribute__((weak)) void leave_if(int condition) { if (condition) longjmp(escape, 1); }
__attribute__((weak)) uint8_t first_byte(const void *p) { return *(const uint8_t *)p; }
uint32_t calls;
__attribute__((noinline)) uint32_t count(uint32_t *p) { return ++*p; }
__attribute__((noinline)) uint32_t announce(uint32_t *p) { return __atomic_add_fetch(p, 1, __ATOMIC_ACQ_REL); }
";

const CONDITIONS: &[&str] = &[
    "key < limit",
    "key < limit",
    "key < limit && (key & 1)",
    "key < limit / 2 || key + 1 == limit",
    "(key ^ i) % 128 < limit",
    "__builtin_expect(key < limit, 0)",
];

// In these, `@` is the promoted value.
const UNSIGNED_STATEMENTS: &[&str] = &[
    "@ += key;",
    "@ -= key * 77777u;",
    "@ *= key | 1;",
    "@ &= ~(1u << key % 32);",
    "@ |= 1u << key % 32;",
    "@ ^= key * 2654435761u;",
    "@ = @ < key ? @ : key;",
    "@ = @ > key ? @ : key;",
    "@ = key - @;",
    "@ = @ * 33u ^ key;",
    "@ = i;",
    "seen += @;",
    "seen += @ += key;",
    "if (@ % 3 == key % 3) @ = key;",
    "switch (key % 4) { case 0: @ += 5; break; case 1: @ ^= key; break; case 2: seen++; }",
];
const FLOAT_STATEMENTS: &[&str] = &[
    "@ += key * 0.1f;",
    "@ -= key * 1e6f;",
    "@ *= 1 + key * 0.001f;",
    "@ += key * -0.0f;",
    "@ = key;",
    "if (!(@ > key)) @ = key;",
    "seen += @ < key;",
];
/// Starting from near `INT32_MIN`, the total fits although the sum of the terms does not.
const SIGNED_STATEMENTS: &[&str] = &["@ += (int32_t)(key % 8 + 56) * 200000;"];
/// Small whole numbers, so that every order gives the same sum.
const REASSOCIATED_STATEMENTS: &[&str] = &[
    "{ _Pragma(\"clang fp reassociate(on)\") @ += key % 128; }",
    "{ _Pragma(\"clang fp reassociate(on)\") @ -= key % 16; }",
];

struct Address {
    name: String,
    element: &'static str,
    initial: &'static str,
    statements: Vec<&'static str>,
    is_global: bool,
}

impl Address {
    fn random(rng: &mut ChaCha8Rng, name: String) -> Self {
        let float = one_of(rng, &["float", "double"]);
        let unsigned = one_of(rng, &["uint8_t", "uint16_t", "uint32_t", "uint32_t", "uint64_t"]);
        let special = "(double[]){-0.0, 0.3, 1e9, __builtin_nan(\"\"), __builtin_inf()}[random_below(5)]";
        let (element, initial, choices, most) = match rng.random_range(0..10) {
            0 => ("int32_t", "INT32_MIN + (int)random_below(9)", SIGNED_STATEMENTS, 1),
            1 => (float, "random_below(100)", REASSOCIATED_STATEMENTS, 2),
            2 | 3 => (float, special, FLOAT_STATEMENTS, 2),
            _ => (unsigned, "next_random()", UNSIGNED_STATEMENTS, 2),
        };
        let statements = (0..rng.random_range(1..=most)).map(|_| one_of(rng, choices)).collect();
        Self { name, element, initial, statements, is_global: rng.random_bool(0.15) }
    }

    fn is_only_read(&self) -> bool {
        self.statements.iter().all(|statement| ["seen += @;", "seen += @ < key;"].contains(statement))
    }

    fn guarded_statements(&self, rng: &mut ChaCha8Rng) -> Vec<String> {
        let place =
            if self.is_global { format!("{}_global", self.name) } else { format!("(*{})", self.name) };
        let guard = |statement: &&str| {
            format!("if ({}) {{ {} }}", one_of(rng, CONDITIONS), statement.replace('@', &place))
        };
        self.statements.iter().map(guard).collect()
    }

    /// Declares the storage, and the pointer that the kernel gets.
    fn prepare(&self) -> String {
        let Self { name, element, initial, .. } = self;
        let storage = if self.is_global {
            format!("&{name}_global")
        } else {
            format!("guarded(sizeof({element}), trial & 1)")
        };
        let protect = u8::from(!self.is_global);
        let only_read = u8::from(self.is_only_read());
        format!(
            "extern {element} {name}_global;
             {element} *{name}_home = {storage}, *{name} = {name}_home;
             *{name} = {initial};
             if ({protect} && (limit == 0 || {only_read})) make_read_only({name}, sizeof *{name});
             if (limit == 0 && random_below(2)) {name} = 0;\n"
        )
    }

    /// Which NaN an operation yields is not defined.
    fn observe(&self) -> String {
        let home = format!("{}_home", self.name);
        format!("if (*{home} == *{home}) observe({home}, sizeof *{home});\n")
    }
}

fn loop_body(rng: &mut ChaCha8Rng, addresses: &[Address], restrict: bool) -> String {
    let mut body: Vec<String> = addresses.iter().flat_map(|a| a.guarded_statements(rng)).collect();
    for _ in 0..rng.random_range(0..=2) {
        let extra = match rng.random_range(0..14) {
            0 | 1 => "if (key == stop) break;".to_owned(),
            2 | 3 => "if (key == stop + 1) return seen + i;".to_owned(),
            4 => "if (key % 5 == 0) continue;".to_owned(),
            5 => "leave_if(key == stop);".to_owned(),
            6 if !restrict => format!("if (key < limit) seen += first_byte({});", addresses[0].name),
            7 | 8 => "seen += out[i];".to_owned(),
            9 | 10 => format!("if (key & 2) seen += {}(&calls);", one_of(rng, &["count", "announce"])),
            _ => "out[i] = key + round;".to_owned(),
        };
        body.insert(rng.random_range(0..=body.len()), extra);
    }
    body.join("\n      ")
}

/// Points some arguments at memory that the loop also reaches in another way.
fn overlap(addresses: &[Address]) -> String {
    let mut lines = Vec::new();
    let mut previous: Option<&Address> = None;
    for address in addresses.iter().filter(|a| a.element.starts_with("uint") && !a.is_only_read()) {
        let name = &address.name;
        if ["uint32_t", "uint8_t"].contains(&address.element) {
            lines.push(format!("if (n && !random_below(3)) {name} = (void *)&out[random_below(n)];"));
        }
        if let Some(other) = previous.filter(|other| other.element == address.element) {
            lines.push(format!("if (random_below(2)) {name} = {};", other.name));
        }
        previous = Some(address);
    }
    lines.join("\n")
}

fn generate(rng: &mut ChaCha8Rng, name: &str) -> GeneratedLoop {
    let addresses: Vec<Address> =
        (0..rng.random_range(1..=3)).map(|i| Address::random(rng, format!("{name}_p{i}"))).collect();
    let each = |text: &dyn Fn(&Address) -> String| addresses.iter().map(text).collect::<String>();
    let restrict = rng.random_bool(0.7);
    let qualifier = if restrict { "restrict " } else { "" };
    let parameters = format!(
        "const uint32_t *{qualifier}keys, int n, int rounds, uint32_t limit, uint32_t stop, \
         uint32_t *{qualifier}out{}",
        each(&|a| format!(", {} *{qualifier}{}", a.element, a.name))
    );
    let arguments = format!("keys, n, rounds, limit, stop, out{}", each(&|a| format!(", {}", a.name)));
    let globals = each(&|a| format!("{} {}_global;\n", a.element, a.name));
    let rounds = one_of(rng, &["1", "1", "rounds"]);
    let header = one_of(rng, &["int i = 0; i < n; i++", "long i = 0; i < n; i++", "int i = n; i-- > 0;"]);
    let body = loop_body(rng, &addresses, restrict);
    let after_round = one_of(rng, &["", "", "seen *= 3;", "leave_if(round == stop);"]);

    let kernel = format!(
        "{globals}__attribute__((noinline)) uint64_t {name}({parameters}) {{
  uint64_t seen = 0;
  for (int round = 0; round < {rounds}; round++) {{
    for ({header}) {{
      uint32_t key = keys[i];
      {body}
    }}
    {after_round}
  }}
  return seen;
}}
uint64_t enter_{name}({parameters}) {{
  calls = 0;
  if (setjmp(escape)) return 0;
  return {name}({arguments});
}}"
    );
    let (prepare, observe) = (each(&Address::prepare), each(&Address::observe));
    let overlap = if restrict { String::new() } else { overlap(&addresses) };
    let check = format!(
        "uint64_t enter_{name}({parameters});
for (int trial = 0; trial < 32; trial++) {{
  int n = (int[]){{0, 1, 2, 3, 8, 33, 71, 100}}[trial / 4], rounds = 1 + random_below(3);
  uint32_t limit = (int[]){{0, 4, 50, 128}}[trial % 4], stop = random_below(150);
  uint32_t *keys = guarded(4 * n, random_below(2)), *out = guarded(4 * n, random_below(2));
  for (int i = 0; i < n; i++) keys[i] = random_below(100);
  {prepare}{overlap}
  uint64_t seen = enter_{name}({arguments});
  observe(&seen, sizeof seen);
  observe(out, 4 * n);
  {observe}release_buffers();
}}"
    );
    GeneratedLoop { kernel, check }
}
