/* A reduction must also mask its accumulator, in every iteration. */
#include <stdint.h>

void dot_product(ELEMENT *restrict out, const ELEMENT *restrict a, const ELEMENT *restrict b,
                 long n) {
  ELEMENT sum = 0;
  for (long i = 0; i < n; i++)
    sum += a[i] * b[i];
  *out = sum;
}
