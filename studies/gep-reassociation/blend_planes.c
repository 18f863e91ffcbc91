#include <stddef.h>
#include <stdint.h>

/* Hoisting turns SIDE planes and SIDE shifts into SIDE * SIDE live pointers. */
uint32_t blend_planes(const uint32_t *const *planes, const size_t *shifts,
                      const uint32_t *positions, size_t n) {
  uint32_t blend = 0;
  for (size_t i = 0; i < n; i++)
#pragma clang loop unroll(full)
    for (int tap = 0; tap < SIDE; tap++)
#pragma clang loop unroll(full)
      for (int plane = 0; plane < SIDE; plane++) {
        const uint32_t *texel = planes[plane] + positions[i * SIDE + tap];
        blend = (blend >> 1) + texel[shifts[tap]];
      }
  return blend;
}
