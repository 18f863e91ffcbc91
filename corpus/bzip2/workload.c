#include "workload.h"

#include "bzlib.h"

int main(int argc, char **argv) {
  const Bytes plain = read_files(argc - 1, argv + 1);
  uint8_t *packed = NEW(uint8_t, plain.size), *restored = NEW(uint8_t, plain.size);
  const int levels[] = {1, 9};
  for (size_t index = 0; index < COUNT(levels); index++) {
    unsigned packed_size = plain.size, restored_size = plain.size;
    REQUIRE(BZ2_bzBuffToBuffCompress((char *)packed, &packed_size, (char *)plain.data, plain.size,
                                     levels[index], 0, 0) == BZ_OK);
    REQUIRE(BZ2_bzBuffToBuffDecompress((char *)restored, &restored_size, (char *)packed,
                                       packed_size, 0, 0) == BZ_OK);
    report_round_trip(levels[index], plain, (Bytes){packed, packed_size},
                      (Bytes){restored, restored_size});
  }
}
