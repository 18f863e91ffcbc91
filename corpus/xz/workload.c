#include "workload.h"

#include "lzma.h"

int main(int argc, char **argv) {
  const Bytes plain = read_files(argc - 1, argv + 1);
  uint8_t *packed = NEW(uint8_t, plain.size), *restored = NEW(uint8_t, plain.size);
  const struct {
    int level;
    lzma_check check;
  } runs[] = {{0, LZMA_CHECK_SHA256}, {3, LZMA_CHECK_CRC32}, {6, LZMA_CHECK_CRC64}};
  for (size_t index = 0; index < COUNT(runs); index++) {
    lzma_options_lzma options;
    REQUIRE(!lzma_lzma_preset(&options, runs[index].level));
    // A larger one would only give the kernel more pages to clear.
    options.dict_size = 1 << 19;
    lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    size_t packed_size = 0, consumed = 0, restored_size = 0;
    uint64_t memory_limit = UINT64_MAX;
    REQUIRE(lzma_stream_buffer_encode(filters, runs[index].check, NULL, plain.data, plain.size,
                                      packed, &packed_size, plain.size) == LZMA_OK);
    REQUIRE(lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed, &consumed, packed_size,
                                      restored, &restored_size, plain.size) == LZMA_OK);
    report_round_trip(runs[index].level, plain, (Bytes){packed, packed_size},
                      (Bytes){restored, restored_size});
  }
}
