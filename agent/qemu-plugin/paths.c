/* Splits the stream of executed instructions into closed paths, and counts each.

   Steps pile up on a trail. When one comes round again, the stretch since its last visit is one
   lap of a loop: it is counted and taken off. So each instruction that ran is in exactly one lap,
   and the lap of an outer loop holds one pass through each inner loop. */
#include "plugin.h"

#include <string.h>

enum {
  UNKNOWN_VTYPE = 0x100,
  DEEPEST_CALL = 256,
  GUESS_BITS = 14,
  BUCKETS = 1 << 14,
  LONGEST_TRAIL = 1 << 20,
  MOST_KEPT_STEPS = 1 << 22,
};

/* An instruction in its setting. The caller keeps two calls of one function from looking like a
   loop. */
struct step {
  struct site *site;
  uint64_t caller;
  unsigned vtype;
  size_t place;
  struct step *next, *last_successor;
  bool forks;
};

struct path {
  struct path *next;
  uint64_t laps, hash;
  size_t length;
  struct step *steps[];
};

static struct step *trail[LONGEST_TRAIL];
static size_t trail_length, kept_steps;
static struct path *paths[BUCKETS];
static uint64_t return_addresses[DEEPEST_CALL];
static uint64_t surprises;
static unsigned depth, vtype = UNKNOWN_VTYPE;

static uint32_t word(const struct site *site) {
  const uint8_t *bytes = site->bytes;
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static bool is_x86_call(const struct site *site) {
  const uint8_t *opcode = site->bytes, *last = site->bytes + site->size - 1;
  while (opcode < last && (*opcode == 0x3e || *opcode == 0x67 || (*opcode & 0xf0) == 0x40))
    opcode++;
  return opcode[0] == 0xe8 || (opcode[0] == 0xff && (opcode[1] & 0x38) == 0x10);
}

static bool is_call(const struct site *site, enum architecture architecture) {
  uint32_t code = word(site);
  if (architecture == X86_64)
    return is_x86_call(site);
  if (architecture == AARCH64) /* bl, blr */
    return (code & 0xfc000000) == 0x94000000 || (code & 0xfffffc1f) == 0xd63f0000;
  if (site->size == 2) /* c.jalr */
    return (code & 0xf07f) == 0x9002;
  return (code & 0x77) == 0x67 && (code & 0xf80); /* jal or jalr that links */
}

/* A plugin cannot read registers, so the type is known only when it is an immediate. */
static void follow_vtype(const struct site *site) {
  uint32_t code = word(site);
  if ((code & 0x707f) == 0x7057)
    vtype = code >> 30 == 2 ? UNKNOWN_VTYPE : code >> 20 & 0x3f;
}

static struct step *step_at(struct site *site, uint64_t caller) {
  for (struct step *step = site->steps; step; step = step->next)
    if (step->caller == caller && step->vtype == vtype)
      return step;
  struct step *step = allocate(sizeof *step);
  *step = (struct step){.site = site, .caller = caller, .vtype = vtype, .next = site->steps};
  return site->steps = step;
}

static void count_lap(struct step **steps, size_t length) {
  uint64_t hash = 0;
  for (size_t i = 0; i < length; i++)
    hash = (hash ^ hash >> 29 ^ (uintptr_t)steps[i]) * UINT64_C(0x9e3779b97f4a7c15);
  struct path **bucket = &paths[(hash >> 32) % BUCKETS], *path = *bucket;
  size_t bytes = length * sizeof *steps;
  while (path &&
         (path->hash != hash || path->length != length || memcmp(path->steps, steps, bytes) != 0))
    path = path->next;
  if (!path) {
    kept_steps += length;
    if (kept_steps > MOST_KEPT_STEPS)
      give_up("the kernel takes too many different paths to model; try a smaller input");
    path = allocate(sizeof *path + bytes);
    *path = (struct path){*bucket, 0, hash, length};
    memcpy(path->steps, steps, bytes);
    *bucket = path;
  }
  path->laps++;
}

/* A plain branch predictor: a fork goes where it last went after the same 32 outcomes, or else
   where it last went at all. */
static void guess_successor(struct step *from, struct step *to) {
  static struct {
    uint64_t key;
    struct step *to;
  } guesses[1 << GUESS_BITS];
  static uint32_t history;
  from->forks |= from->last_successor && from->last_successor != to;
  if (from->forks) {
    uint64_t key = (from->site->address << 32 | history) * UINT64_C(0x9e3779b97f4a7c15);
    size_t slot = key >> (64 - GUESS_BITS);
    surprises += to != (guesses[slot].key == key ? guesses[slot].to : from->last_successor);
    guesses[slot].key = key, guesses[slot].to = to;
    history = history << 1 | (to->site->address != from->site->address + from->site->size);
  }
  from->last_successor = to;
}

static void take_step(struct step *step) {
  if (trail_length)
    guess_successor(trail[trail_length - 1], step);
  if (step->place < trail_length && trail[step->place] == step) {
    count_lap(trail + step->place, trail_length - step->place);
    trail_length = step->place;
  }
  if (trail_length == LONGEST_TRAIL)
    give_up("the kernel runs too much code without a loop to model");
  step->place = trail_length;
  trail[trail_length++] = step;
}

void paths_follow(struct site *site, enum architecture architecture, bool counting) {
  if (architecture == RISCV64)
    follow_vtype(site);
  if (!counting) {
    depth = 0;
    return;
  }
  if (depth && site->address == return_addresses[depth % DEEPEST_CALL])
    depth--;
  take_step(step_at(site, depth ? return_addresses[depth % DEEPEST_CALL] : 0));
  if (is_call(site, architecture))
    return_addresses[++depth % DEEPEST_CALL] = site->address + site->size;
}

static void write_path(FILE *out, uint64_t laps, struct step **steps, size_t length) {
  fprintf(out, "path %" PRIx64, laps);
  for (size_t i = 0; i < length; i++) {
    fprintf(out, " %" PRIx64, steps[i]->site->address);
    if (steps[i]->vtype != UNKNOWN_VTYPE)
      fprintf(out, ":%x", steps[i]->vtype);
  }
  fputc('\n', out);
}

void paths_write(FILE *out) {
  for (size_t bucket = 0; bucket < BUCKETS; bucket++)
    for (struct path *path = paths[bucket]; path; path = path->next) {
      if (path->laps)
        write_path(out, path->laps, path->steps, path->length);
      path->laps = 0;
    }
  /* What is left is the last call's outermost lap. */
  if (trail_length)
    write_path(out, 1, trail, trail_length);
  fprintf(out, "surprises %" PRIx64 "\n", surprises);
  trail_length = surprises = 0;
}
