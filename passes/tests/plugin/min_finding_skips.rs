//! Searches that start from no best and skip entries, in arrays, tables of pointers and lists.
//!
//! What stands for no best would crash if it were read, and so would an entry that is missing.

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::choose::one_of;
use crate::differential::{GeneratedLoop, Suite};
use crate::machine::Machine;
use crate::min_finding::comparison;

#[test]
fn generated_loops_keep_their_outputs() {
    Suite {
        generate,
        extension: "c",
        prelude: "#include <stddef.h>\n#include <stdint.h>\n",
        flags: &["-O2"],
        variants: &["min-finding", "versioned:min-finding"],
        machines: Machine::ALL,
        least_fired: 0.3,
    }
    .run();
}

/// How a search names its entries. Its loop sets `new`, which may become `best`.
#[derive(Clone, Copy)]
struct Naming {
    handle: &'static str,
    header: &'static str,
    /// The entry that `#` names.
    entry: &'static str,
    none: &'static str,
    is_none: &'static str,
}

const INDEX: Naming = Naming {
    handle: "long",
    header: "for (long i = 0; i < n; i++) { Handle new = i;",
    entry: "a[#]",
    none: "-1",
    is_none: "best == -1",
};
const POINTER: Naming = Naming {
    handle: "Item *",
    header: "for (long i = 0; i < n; i++) { Handle new = a + i;",
    entry: "(*#)",
    none: "0",
    is_none: "!best",
};
const NAMINGS: &[Naming] = &[
    INDEX,
    Naming { is_none: "best < 0", ..INDEX },
    Naming { none: "n", is_none: "best == n", ..INDEX },
    Naming { handle: "int", header: "for (int i = 0; i < (int)n; i++) { Handle new = i;", ..INDEX },
    POINTER,
    Naming { header: "for (long i = 0; i < n; i++) { Handle new = table[i]; if (!new) continue;", ..POINTER },
    Naming { header: "long i = 0; for (Handle new = n ? a : 0; new; new = new->next, i++) {", ..POINTER },
];

struct Writer<'a> {
    rng: &'a mut ChaCha8Rng,
    naming: Naming,
    labels: usize,
}

impl Writer<'_> {
    fn field(&self, handle: &str, field: &str) -> String {
        format!("{}.{field}", self.naming.entry.replace('#', handle))
    }

    fn sometimes(&mut self) -> String {
        format!("(flags[i] & {})", one_of(self.rng, &[1, 2, 4, 8, 3, 12]))
    }

    fn search(&mut self) -> String {
        let [new, best, new_tie, best_tie] =
            [("new", "key"), ("best", "key"), ("new", "tie"), ("best", "tie")]
                .map(|(handle, field)| self.field(handle, field));
        let (better, is_none) = (comparison(self.rng, &new, &best), self.naming.is_none);
        match self.rng.random_range(0..5) {
            0 => format!("if ({new} != 2 && ({is_none} || {better})) best = new;"),
            1 => format!(
                "if ({is_none} || {better} || ({new} == {best} && {new_tie} < {best_tie})) best = new;"
            ),
            2 => format!("if ({is_none}) best = new; else if ({better}) {{ best = new; sum += i; }}"),
            _ => format!("if ({is_none} || {better}) best = new;"),
        }
    }

    /// Something else that a search's loop may do. The stores to a key are traps.
    fn aside(&mut self) -> String {
        let (when, Naming { none, is_none, .. }) = (self.sometimes(), self.naming);
        let (new, best) = (self.field("new", "key"), self.field("best", "key"));
        match self.rng.random_range(0..12) {
            0 => format!("if (!{when}) best = {none};"),
            1 => format!("if (!{when}) best = new;"),
            2 => format!("if (!{when}) best = previous;"),
            3 => format!("if ({when} && {new} > 1) sum += 7;"),
            4 => format!("if ({when} && !({is_none}) && {best} > 1) sum = sum * 3 + 1;"),
            5 => format!("if (!{when}) {new} = 3;"),
            6 => format!("if (!{when} && !({is_none})) {best} = 3;"),
            7 => format!("{} = i;", self.field("new", "seen")),
            8 => "if (flags[i] == 9) break;".to_owned(),
            _ => format!("if (!{when}) continue;"),
        }
    }

    fn body(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.search();
        }
        let (when, aside, inner) = (self.sometimes(), self.aside(), self.body(depth - 1));
        match self.rng.random_range(0..9) {
            0 => format!("if {when} {{ {inner} }} else {{ {aside} }}"),
            1 => format!("if {when} {{ {inner} }} else {{ {} }}", self.search()),
            2 => format!("for (int j = {when}; j > 0; j /= 2) {{ sum = sum * 5 + j; {aside} }} {inner}"),
            // A cycle with two ways in.
            3 => {
                self.labels += 1;
                let n = self.labels;
                format!(
                    "if {when} goto second{n}; first{n}: sum ^= i; {aside} \
                     second{n}: {inner} if (++turns % 3 == 0) goto first{n};"
                )
            }
            4 | 5 => format!("{inner} {aside}"),
            _ => format!("{aside} {inner}"),
        }
    }
}

fn generate(rng: &mut ChaCha8Rng, name: &str) -> GeneratedLoop {
    let key = one_of(rng, &["int8_t", "int32_t", "uint64_t", "float", "double"]);
    let (naming, depth) = (one_of(rng, NAMINGS), rng.random_range(0..4));
    let Naming { handle, header, entry, none, is_none } = naming;
    let body = Writer { rng, naming, labels: 0 }.body(depth);
    let item = format!("typedef struct item {{ {key} key, tie; short seen; struct item *next; }} Item;");
    let signature = format!("uint64_t {name}(void *items, void *pointers, const uint8_t *flags, long n)");
    let best = entry.replace('#', "best");
    let kernel = format!(
        "{signature} {{
  {item}
  typedef {handle} Handle;
  Item *a = items, **table = pointers;
  Handle best = {none}, previous = {none};
  uint64_t sum = 0, turns = 0;
  {header}
    {body}
    previous = new;
  }}
  return sum << 16 ^ ({is_none} ? 0 : &{best} - a + 1);
}}"
    );

    let value = if ["float", "double"].contains(&key) {
        "random_below(8) ? random_below(range) : __builtin_nan(\"\")"
    } else {
        "random_below(range)"
    };
    let check = format!(
        "{signature};
{item}
for (int trial = 0; trial < 48; trial++) {{
  long n = (int[]){{0, 1, 2, 5, 30, 120}}[trial / 8], range = trial & 2 ? 5 : 100;
  Item *a = guarded(n * sizeof *a, trial & 1), **table = guarded(n * sizeof *table, 1);
  uint8_t *flags = guarded(n, 1);
  for (long i = 0; i < n; i++) {{
    a[i].key = {value};
    a[i].tie = random_below(3);
    a[i].next = i + 1 < n ? a + i + 1 : 0;
    table[i] = random_below(4) ? a + random_below(n) : 0;
    flags[i] = random_below(16) | (trial & 4 ? random_below(16) : 0);
  }}
  uint64_t found = {name}(a, table, flags, n);
  observe(&found, sizeof found);
  for (long i = 0; i < n; i++) observe(a + i, offsetof(Item, next));
  release_buffers();
}}"
    );
    GeneratedLoop { kernel, check }
}
