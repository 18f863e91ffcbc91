/* An audio limiter that meters what it clips. */
#include <stdint.h>

struct channel {
  uint32_t clipped;
  int32_t peak;
  int16_t samples[];
};

void kernel(struct channel *restrict channel, const int16_t *restrict in, long n) {
  for (long i = 0; i < n; i++) {
    int32_t sample = in[i];
    if (sample > 16383) {
      channel->clipped++;
      channel->peak = sample > channel->peak ? sample : channel->peak;
      sample = 16383;
    }
    channel->samples[i] = (int16_t)sample;
  }
}
