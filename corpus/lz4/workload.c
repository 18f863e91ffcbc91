#include "workload.h"

#include "lz4frame.h"

int main(int argc, char **argv) {
  const Bytes plain = read_files(argc - 1, argv + 1);
  const size_t room = 2 * plain.size;
  Bytes packed = {NEW(uint8_t, room), 0}, restored = {NEW(uint8_t, plain.size), 0};
  LZ4F_dctx *decoder;
  REQUIRE(!LZ4F_isError(LZ4F_createDecompressionContext(&decoder, LZ4F_VERSION)));
  const struct {
    int level, repeats;
  } runs[] = {{-4, 20}, {1, 50}, {2, 10}, {4, 4}, {9, 2}, {11, 1}};
  for (size_t index = 0; index < COUNT(runs); index++) {
    const LZ4F_preferences_t settings = {.frameInfo.contentChecksumFlag =
                                             LZ4F_contentChecksumEnabled,
                                         .compressionLevel = runs[index].level};
    for (int repeat = 0; repeat < runs[index].repeats; repeat++) {
      packed.size = LZ4F_compressFrame(packed.data, room, plain.data, plain.size, &settings);
      REQUIRE(!LZ4F_isError(packed.size));
      restored.size = plain.size;
      REQUIRE(LZ4F_decompress(decoder, restored.data, &restored.size, packed.data, &packed.size,
                              NULL) == 0);
    }
    report_round_trip(runs[index].level, plain, packed, restored);
  }
}
