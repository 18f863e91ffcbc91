#include "workload.h"

#include "zstd.h"

int main(int argc, char **argv) {
  const Bytes text = read_files(argc - 1, argv + 1);
  const size_t room = ZSTD_compressBound(text.size);
  Bytes packed = {NEW(uint8_t, room), 0}, restored = {NEW(uint8_t, text.size), 0};
  ZSTD_CCtx *encoder = ZSTD_createCCtx();
  ZSTD_DCtx *decoder = ZSTD_createDCtx();
  ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, 1);
  const struct {
    int level, repeats;
    size_t size;
  } runs[] = {{1, 8, text.size},
              {2, 4, text.size},
              {3, 8, text.size},
              {4, 4, text.size},
              {16, 1, text.size / 3}};
  for (size_t index = 0; index < COUNT(runs); index++) {
    const Bytes plain = {text.data, runs[index].size};
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_compressionLevel, runs[index].level);
    for (int repeat = 0; repeat < runs[index].repeats; repeat++) {
      packed.size = ZSTD_compress2(encoder, packed.data, room, plain.data, plain.size);
      REQUIRE(!ZSTD_isError(packed.size));
      restored.size =
          ZSTD_decompressDCtx(decoder, restored.data, plain.size, packed.data, packed.size);
    }
    report_round_trip(runs[index].level, plain, packed, restored);
  }
}
