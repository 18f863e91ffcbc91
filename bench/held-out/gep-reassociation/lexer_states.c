/* A lexer's automaton. Each mode has a table of successors and one of actions. */
#include <stdint.h>

void kernel(uint8_t *restrict actions, const uint8_t *restrict classes, long n,
            const uint8_t *restrict tables) {
  const uint8_t *next = tables + (tables[0] & 1) * 4096L,
                *action = tables + (2 + (tables[1] & 1)) * 4096L;
  long state = 0;
  for (long i = 0; i < n; i++) {
    long edge = state * 64 + classes[i];
    actions[i] = action[edge];
    state = next[edge];
  }
}
