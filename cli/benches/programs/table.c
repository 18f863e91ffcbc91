/* Follows one cycle through a table of 16 MiB, or of 8 MiB if NARROW is defined. Two copies on one
   core compete for the last cache, and the sides' footprints differ, so this is sharing at its
   worst. */
#include <stdint.h>
#include <stdio.h>

enum { LINKS = 1 << 21, HOPS = 5000000 };

#ifdef NARROW
static uint32_t next[LINKS];
#else
static uint64_t next[LINKS];
#endif

int main(void) {
  for (uint32_t link = 0; link < LINKS; link++)
    next[link] = (link * 1664525 + 1013904223) % LINKS;
  uint32_t link = 0;
  for (int hop = 0; hop < HOPS; hop++)
    link = next[link];
  printf("%u\n", link);
}
