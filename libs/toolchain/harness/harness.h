/* What the harness's files share. Drivers do not see this. */
#ifndef PAYOFF_HARNESS_H
#define PAYOFF_HARNESS_H

#include "payoff.h"

#pragma weak payoff_reset

/* Linked into the user's program, hence the prefix on every name. */

struct payoff_buffer {
  uint64_t type, count;
  void *data;
  const char *name; /* may be null */
};

extern const char *payoff_withheld;
extern char **payoff_params;
extern struct payoff_buffer *payoff_outputs;
extern uint64_t payoff_output_count, payoff_region_count, payoff_next_call;

__attribute__((noreturn, format(printf, 1, 2))) void payoff_die(const char *format, ...);
size_t payoff_element_size(uint64_t type);
/* Has the driver bring its outputs up to date. */
void payoff_collect(void);

/* A region is an input or an output. These mirror agent/src/run/check/writes.rs. */
enum payoff_region_flag {
  PAYOFF_WRITTEN_BEFORE = 1,
  PAYOFF_WRITTEN_INSIDE = 2, /* an input only, and since it was first inspected */
  PAYOFF_WRITTEN_AFTER = 4,
  PAYOFF_IS_OUTPUT = 8,
  PAYOFF_HAS_OWN_PAGES = 16,
};

void payoff_add_mapped_input(void *data, size_t bytes);
/* Gives its flags. A write that was seen once is remembered. */
uint8_t payoff_inspect_region(uint64_t index);
/* From now on, a write to a region that has its own pages ends the process. */
void payoff_protect_region(uint64_t index);
/* Fills every margin with a pattern that a stray load shows, as does a stray store of zero. */
void payoff_pattern_margins(void);

/* What the calls so far have left changed. This mirrors agent/src/run/process.rs. */
struct payoff_convention {
  uint64_t clobbered; /* a bit for each callee-saved register */
  uint64_t first_float_mode, float_mode;
};

void payoff_note_float_mode(void);
/* Calls payoff_run, and remembers the callee-saved registers that it does not restore. */
void payoff_run_watched(uint64_t call);
struct payoff_convention payoff_inspect_convention(void);

/* What one output held, over many calls. */
struct payoff_summary {
  uint64_t digest, non_finite;
  double magnitude; /* the sum of the finite floats, without their signs */
  double weighted;  /* with their signs, and each index's own weight, so that the order shows */
};

uint64_t payoff_digest(uint64_t digest, const void *data, size_t bytes);
/* Makes `calls` calls, and adds the first `count` outputs to their summaries after each `every`. */
void payoff_summarize_calls(uint64_t calls, uint64_t every, int adds_floats,
                            struct payoff_summary *summaries, uint64_t count);

/* Seeds where data and stack land, never what the data holds. */
void payoff_seed_placement(uint64_t seed);
uint64_t payoff_placement_random(void);

struct payoff_timing {
  uint64_t calls_ns;    /* inside the calls */
  uint64_t block_ns;    /* with the resets between them */
  uint64_t reset_every; /* 0 with no reset */
};

/* Times `count` blocks of `calls` calls, one straight after another. */
void payoff_time_blocks(uint64_t warm_up, uint64_t calls, struct payoff_timing *blocks,
                        uint64_t count);
void payoff_plain_calls(uint64_t calls);
/* With patterns beside the buffers, and with the first calls watched. */
void payoff_strict_calls(uint64_t calls);
/* With `idle`, counts the same loop around a call that does nothing. */
void payoff_count_events(const int *counters, int count, uint64_t calls, int idle);
void payoff_count_instructions(uint64_t calls);

#endif
