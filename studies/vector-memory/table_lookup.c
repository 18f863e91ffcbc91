/* A true gather. No rule should change it. */
#include <stdint.h>

void table_lookup(ELEMENT *restrict out, const ELEMENT *restrict keys,
                  const ELEMENT *restrict table, long n) {
#pragma clang loop vectorize(enable)
  for (long i = 0; i < n; i++)
    if (keys[i] > 0)
      out[i] = table[keys[i]];
}
