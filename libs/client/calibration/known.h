/* Kernels whose time is in known proportion to WORK, and whose result does not depend on it. */
#include <stdint.h>

#ifndef WORK
#define WORK 100
#endif

enum { VALUES = 4096 };

uint32_t known_work(const uint32_t *values, uint64_t *state);

/* Dead bytes ahead of the kernel, as an unrelated change elsewhere in its file would add. */
#ifdef PADDING
#define TEXT(words) #words
#define SKIP(bytes) __asm__(".text\n.skip " TEXT(bytes))
SKIP(PADDING);
#endif
