/* An allocator's smallest free block that is large enough. */
#include <stdint.h>

struct block {
  int32_t offset, size;
};

void kernel(int32_t *restrict offset, const struct block *restrict blocks, long n) {
  const struct block *best = 0;
  for (const struct block *block = blocks; block < blocks + n; block++)
    if (block->size >= 2048 && (!best || block->size < best->size))
      best = block;
  *offset = best ? best->offset : -1;
}
