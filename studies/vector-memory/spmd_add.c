/* SPMD code, in which every load is a masked gather by the instance's index. */
#include <stdint.h>

typedef ELEMENT Data __attribute__((ext_vector_type(LANES)));
typedef long Index __attribute__((ext_vector_type(LANES)));
typedef _Bool Mask __attribute__((ext_vector_type(LANES)));

void spmd_add(ELEMENT *out, const ELEMENT *values, const ELEMENT *addends, long n) {
  Index lane;
  for (int i = 0; i < LANES; i++)
    lane[i] = i;
  for (long i = 0; i < n; i += LANES) {
    Index index = lane + i;
    Mask live = __builtin_convertvector(index < n, Mask);
    Data value = __builtin_masked_gather(live, index, values, (Data)0);
    Mask positive = __builtin_convertvector(value > 0, Mask);
    Data sum = value + __builtin_masked_gather(positive, index, addends, (Data)0);
    __builtin_masked_store(live, sum, out + i);
  }
}
