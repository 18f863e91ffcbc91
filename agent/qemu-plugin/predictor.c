/* A branch predictor, which sees every branch that runs.

   Vendors publish little of theirs, so this stands for a class. It is of the TAGE family: several
   tables are indexed by ever longer histories of the taken branches, and the longest history that
   has been seen before gives the guess. A guess is the next instruction, so it serves conditional
   and indirect branches alike. Returns go by a stack. */
#include "plugin.h"

enum { MOST_TABLES = 7, MOST_SLOTS = 2048, HISTORY = 256, DEEPEST_CALL = 64, SURE = 3 };

struct entry {
  uint64_t key;
  struct guess guess;
  bool is_useful;
};

static const uint64_t MIXER = UINT64_C(0x9e3779b97f4a7c15);

/* Table `i` goes by the last 2 << i taken branches. */
static struct entry tables[MOST_TABLES][MOST_SLOTS];
static unsigned table_count, slot_count;
/* Polynomial hashes of all the taken branches so far. Two of them give that of the ones between. */
static uint64_t hashes[HISTORY], powers[MOST_TABLES], taken;
static uint64_t return_addresses[DEEPEST_CALL];
static unsigned depth;

void predictor_choose(bool is_large) {
  table_count = is_large ? MOST_TABLES : 3;
  slot_count = is_large ? MOST_SLOTS : 512;
  uint64_t power = MIXER;
  for (unsigned i = 0; i < table_count; i++)
    powers[i] = power *= power;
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

static void train(struct guess *guess, const struct site *to) {
  if (guess->to == to)
    guess->confidence += guess->confidence < SURE;
  else if (guess->confidence)
    guess->confidence--;
  else
    guess->to = to;
}

static bool guesses_wrong(struct site *from, const struct site *to) {
  struct entry *slots[MOST_TABLES], *longest = NULL;
  uint64_t keys[MOST_TABLES];
  const struct site *guess = from->usual.to, *without_longest = guess;
  unsigned first_longer = 0;
  for (unsigned i = 0; i < table_count; i++) {
    uint64_t history = hashes[taken % HISTORY] - hashes[(taken - (2 << i)) % HISTORY] * powers[i];
    keys[i] = (history ^ history >> 31 ^ from->address) * MIXER;
    slots[i] = &tables[i][keys[i] >> 40 & (slot_count - 1)];
    if (slots[i]->key != keys[i])
      continue;
    longest = slots[i], first_longer = i + 1, without_longest = guess;
    /* An entry is made by one surprise, and counts once it has been borne out. */
    if (longest->guess.confidence)
      guess = longest->guess.to;
  }
  for (unsigned i = 0; i < first_longer; i++)
    if (slots[i]->key == keys[i])
      train(&slots[i]->guess, to);
  train(&from->usual, to);
  if (longest && guess != without_longest)
    longest->is_useful = guess == to;
  for (unsigned i = first_longer; guess != to && i < table_count; i++) {
    if (!slots[i]->is_useful) {
      *slots[i] = (struct entry){.key = keys[i], .guess = {.to = to}};
      break;
    }
    slots[i]->is_useful = false;
  }
  return guess != to;
}

bool predictor_misses(struct site *from, const struct site *to, enum architecture architecture) {
  uint64_t next = from->address + from->size;
  bool missed = false;
  from->forks |= from->jumps && from->usual.to != to;
  if (!from->jumps)
    from->jumps = true, from->usual.to = to;
  if (to->address == return_addresses[depth % DEEPEST_CALL])
    return_addresses[depth-- % DEEPEST_CALL] = 0;
  else if (from->forks)
    missed = guesses_wrong(from, to);
  if (to->address != next) {
    uint64_t branch = from->address * MIXER ^ to->address;
    hashes[(taken + 1) % HISTORY] = hashes[taken % HISTORY] * MIXER + branch;
    taken++;
    if (is_call(from, architecture))
      return_addresses[++depth % DEEPEST_CALL] = next;
  }
  return missed;
}
