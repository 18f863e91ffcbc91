/* What the harness's files share. Drivers do not see this. */
#ifndef PAYOFF_HARNESS_H
#define PAYOFF_HARNESS_H

#include "payoff.h"

#pragma weak payoff_reset

/* Linked into the user's program, hence the prefix on every name. */

struct payoff_buffer {
  uint64_t type, count;
  void *data;
};

extern char **payoff_params;
extern struct payoff_buffer *payoff_outputs;
extern uint64_t payoff_output_count, payoff_next_call;

__attribute__((noreturn, format(printf, 1, 2))) void payoff_die(const char *format, ...);
size_t payoff_element_size(uint64_t type);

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
/* With `idle`, counts the same loop around a call that does nothing. */
void payoff_count_events(const int *counters, int count, uint64_t calls, int idle);
void payoff_count_instructions(uint64_t calls);

#endif
