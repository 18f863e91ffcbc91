#include <stddef.h>
#include <stdint.h>

struct faults {
  uint32_t count, sum, bits;
};

/* A delay line of TAPS registers, which the fault counters compete with. */
uint32_t monitored_filter(const int32_t *restrict values, size_t n, int32_t limit,
                          struct faults *restrict faults) {
  uint32_t line[TAPS] = {0};
  for (size_t i = 0; i < n; i++) {
    uint32_t carry = values[i];
#pragma clang loop unroll(full)
    for (int tap = 0; tap < TAPS; tap++)
      carry = line[tap] += (carry ^ line[tap]) >> 1;
    if (values[i] < limit) {
      faults->count++;
      faults->sum += carry;
      faults->bits |= carry;
    }
  }
  return line[TAPS - 1];
}
