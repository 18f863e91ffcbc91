#include "qemu.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { LONGEST_INSTRUCTION = 16 };

enum architecture { X86_64, AARCH64, RISCV64 };

/* Where a branch is thought to go. */
struct guess {
  const struct site *to;
  unsigned confidence;
};

/* One instruction of the guest. */
struct site {
  uint64_t address, count, count_in_other_threads;
  size_t size;
  uint8_t bytes[LONGEST_INSTRUCTION];
  /* In a trace: whether it has ever jumped, and whether it has since gone elsewhere. */
  bool jumps, forks;
  struct guess usual;
  struct site *next;
};

static inline uint32_t word(const struct site *site) {
  const uint8_t *bytes = site->bytes;
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Ends the process, with the reason in place of the counts. */
_Noreturn void give_up(const char *why);
void *allocate(size_t bytes);

/* False if the option is not the trace's. */
bool trace_option(const char *option, const char *value, uint64_t number);
bool is_tracing(void);
void trace_instrument_block(struct qemu_plugin_tb *, enum architecture);
void trace_instrument(struct qemu_plugin_insn *, struct site *);
/* The vector type outlives a call, so every instruction is shown here, counted or not. */
void trace_follow(struct site *, enum architecture, bool counting);
/* Writes the stretch so far. */
void trace_flush(void);

void predictor_choose(bool is_large);
/* Guesses where `from` goes, and then learns that it went `to`. */
bool predictor_misses(struct site *from, const struct site *to, enum architecture);

/* Given the first block that an Arm program runs. */
void hide_mops(struct qemu_plugin_tb *entry_point);

/* Whether the instruction is the mark at a loop's entry or exit, which is then not counted. */
bool loops_watch(struct qemu_plugin_insn *, enum architecture);
/* Once there is such a mark, `loops_count` is called for every other instruction. */
extern bool has_marked_loops;
void loops_count(void);
void loops_write(FILE *);
