/* Scales one array and adds another. */
#include <stdint.h>

void axpy(ELEMENT *restrict out, const ELEMENT *restrict a, const ELEMENT *restrict b, long n) {
  for (long i = 0; i < n; i++)
    out[i] = 3 * a[i] + b[i];
}
