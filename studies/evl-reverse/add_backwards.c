/* Stock LLVM already cancels these reverses, so every other form can only lose. */
#include <stdint.h>

void add_backwards(ELEMENT *restrict out, const ELEMENT *restrict a, const ELEMENT *restrict b,
                   long n) {
  for (long i = n - 1; i >= 0; i--)
    out[i] = a[i] + b[i];
}
