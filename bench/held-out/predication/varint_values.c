/* Decodes base-128 integers, where the top bit says that more bytes follow. */
#include "../../../studies/predication/choose.h"

void kernel(uint32_t *restrict values, const uint8_t *restrict bytes, long n) {
  int64_t count = 0, partial = 0;
  for (long i = 0; i < n; i++) {
    uint32_t value = (uint32_t)partial << 7 | (bytes[i] & 127);
    values[count] = value;
    partial = choose(bytes[i] < 128, 0, value);
    count += bytes[i] < 128;
  }
}
