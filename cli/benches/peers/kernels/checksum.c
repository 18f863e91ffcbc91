#include "known.h"

/* A checksum by a table: each byte's entry is found from the last one's. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  const unsigned char *bytes = (const unsigned char *)(values + 256);
  uint32_t sum = *state;
#pragma clang loop unroll(disable)
  for (int i = 0; i < WORK * 16; i++)
    sum = values[(sum ^ bytes[i]) % 256] ^ sum >> 8;
  *state = sum;
  return values[0];
}
