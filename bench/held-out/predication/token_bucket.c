/* A rate limiter, whose every choice hangs on the ones before it. */
#include "../../../studies/predication/choose.h"

void kernel(uint8_t *restrict passed, const int16_t *restrict sizes, long n) {
  int64_t tokens = 0;
  for (long i = 0; i < n; i++) {
    tokens += 80;
    int fits = sizes[i] <= tokens;
    passed[i] = fits;
    tokens = choose(fits, tokens - sizes[i], tokens);
  }
}
