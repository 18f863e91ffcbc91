/* Adds noise to the bright pixels, from a generator whose state the caller keeps. */
#include <stdint.h>

struct frame {
  uint64_t seed;
  uint16_t pixels[];
};

void kernel(struct frame *restrict frame, const uint8_t *restrict luma, long n) {
  for (long i = 0; i < n; i++) {
    unsigned pixel = luma[i] << 4;
    if (luma[i] >= 128) {
      frame->seed = frame->seed * 6364136223846793005u + 1;
      pixel += frame->seed >> 60;
    }
    frame->pixels[i] = (uint16_t)pixel;
  }
}
