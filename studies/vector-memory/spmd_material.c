/* SPMD code in which the active instances all look up their group's material. */
#include <stdint.h>

typedef ELEMENT Data __attribute__((ext_vector_type(LANES)));
typedef long Index __attribute__((ext_vector_type(LANES)));
typedef _Bool Mask __attribute__((ext_vector_type(LANES)));

void spmd_material(ELEMENT *out, const ELEMENT *coverage, const ELEMENT *materials, long n) {
  for (long group = 0; group < n / LANES; group++) {
    Data covered;
    __builtin_memcpy(&covered, coverage + group * LANES, sizeof covered);
    Mask hit = __builtin_convertvector(covered > 0, Mask);
    Data shade = covered * __builtin_masked_gather(hit, (Index)group, materials, (Data)0);
    __builtin_memcpy(out + group * LANES, &shade, sizeof shade);
  }
}
