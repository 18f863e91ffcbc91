/* A transport's smoothed round-trip time, which ignores packets that were sent twice. */
#include <stdint.h>

struct ack {
  int32_t delay, flags;
};
struct estimate {
  int32_t mean, deviation;
};

void kernel(struct estimate *restrict rtt, const struct ack *restrict acks, long n) {
  for (long i = 0; i < n; i++)
    if (acks[i].flags & 128) {
      int32_t error = acks[i].delay * 8 - rtt->mean;
      rtt->mean += error >> 3;
      rtt->deviation += (__builtin_abs(error) - rtt->deviation) >> 2;
    }
}
