/* A whole vector of texels is fetched, and the caller keeps two. */
#include <stdint.h>

typedef ELEMENT Data __attribute__((ext_vector_type(LANES)));
typedef long Index __attribute__((ext_vector_type(LANES)));
typedef _Bool Mask __attribute__((ext_vector_type(LANES)));

void texel_pair(ELEMENT *out, const ELEMENT *coordinates, const ELEMENT *texture, long n) {
  for (long group = 0; group < n / LANES; group++) {
    Data coordinate;
    __builtin_memcpy(&coordinate, coordinates + group * LANES, sizeof coordinate);
    Mask inside = __builtin_convertvector(coordinate > 0, Mask);
    Index index = __builtin_convertvector(coordinate, Index);
    Data texels = __builtin_masked_gather(inside, index, texture, (Data)0);
    out[group] = texels[0] + texels[1];
  }
}
