/* SPMD code in which only one instance of each group publishes its result. */
#include <stdint.h>

typedef ELEMENT Data __attribute__((ext_vector_type(LANES)));
typedef long Index __attribute__((ext_vector_type(LANES)));
typedef _Bool Mask __attribute__((ext_vector_type(LANES)));

void spmd_leader(ELEMENT *out, const ELEMENT *values, const ELEMENT *slots, long n) {
  Index lane;
  for (int i = 0; i < LANES; i++)
    lane[i] = i;
  for (long group = 0; group < n / LANES; group++) {
    Data value, slot;
    __builtin_memcpy(&value, values + group * LANES, sizeof value);
    __builtin_memcpy(&slot, slots + group * LANES, sizeof slot);
    Mask leader = __builtin_convertvector(lane == group % LANES, Mask);
    /* Clang 22 scales a scatter's indices by their own size, so that must be the data's. */
    __builtin_masked_scatter(leader, slot, value * value, out);
  }
}
