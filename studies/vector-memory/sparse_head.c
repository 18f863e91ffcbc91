/* Unpacks blocks of sparse coefficients, of which a preview needs only the first two. */
#include <stdint.h>

typedef ELEMENT Data __attribute__((ext_vector_type(LANES)));
typedef _Bool Mask __attribute__((ext_vector_type(LANES)));

void sparse_head(ELEMENT *out, const ELEMENT *present, const ELEMENT *packed, long n) {
  for (long block = 0; block < n / LANES; block++) {
    Data flags;
    __builtin_memcpy(&flags, present + block * LANES, sizeof flags);
    Mask stored = __builtin_convertvector(flags > 0, Mask);
    Data coefficients = __builtin_masked_expand_load(stored, packed + block * LANES, (Data)0);
    out[block] = coefficients[0] - coefficients[1];
  }
}
