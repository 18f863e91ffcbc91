/* Narrow elements make long vectors, and so long scalar tails. */
#include <stdint.h>

void average_rows(ELEMENT *restrict out, const ELEMENT *restrict a, const ELEMENT *restrict b,
                  long n) {
  for (long i = 0; i < n; i++)
    out[i] = (a[i] + b[i] + 1) / 2;
}
