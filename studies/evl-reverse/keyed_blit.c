/* Copies the opaque pixels of a sprite from right to left, so the mask is reversed too. */
#include <stdint.h>

void keyed_blit(ELEMENT *restrict screen, const ELEMENT *restrict sprite, long n) {
  for (long i = n - 1; i >= 0; i--)
    if (sprite[i] != 0)
      screen[i] = sprite[i];
}
