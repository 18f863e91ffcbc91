// Compresses a file, and prints the size and a hash of the result. The match finder's tables and
// the window are far larger than a core's own caches, so most of the time is spent waiting for
// memory.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "zstd.h"

enum { MOST_BYTES = 16 << 20 };

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  unsigned char *text = malloc(MOST_BYTES);
  unsigned char *packed = malloc(ZSTD_COMPRESSBOUND(MOST_BYTES));
  ZSTD_CCtx *context = ZSTD_createCCtx();
  if (!file || !text || !packed || !context)
    return 2;
  size_t size = fread(text, 1, MOST_BYTES, file);

  ZSTD_CCtx_setParameter(context, ZSTD_c_strategy, ZSTD_btlazy2);
  ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, 24);
  ZSTD_CCtx_setParameter(context, ZSTD_c_chainLog, 22);
  ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, 20);
  ZSTD_CCtx_setParameter(context, ZSTD_c_searchLog, 5);
  size_t packed_size = ZSTD_compress2(context, packed, ZSTD_COMPRESSBOUND(MOST_BYTES), text, size);
  if (ZSTD_isError(packed_size))
    return 1;

  uint32_t hash = 0;
  for (size_t at = 0; at < packed_size; at++)
    hash = hash * 31 + packed[at];
  printf("%zu bytes to %zu, hash %08x\n", size, packed_size, hash);
}
