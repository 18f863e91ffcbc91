#include "workload.h"

#include "zlib.h"

enum { WINDOW_BITS = 15, GZIP = 16, EITHER_FORMAT = 32, MEMORY_LEVEL = 8 };

static z_stream between(Bytes from, Bytes to) {
  return (z_stream){
      .next_in = from.data, .avail_in = from.size, .next_out = to.data, .avail_out = to.size};
}

int main(int argc, char **argv) {
  const Bytes plain = read_files(argc - 1, argv + 1);
  const Bytes room = {NEW(uint8_t, plain.size), plain.size};
  const Bytes restored = {NEW(uint8_t, plain.size), plain.size};
  for (int level = 1; level <= 6; level++) {
    // The gzip format has a CRC, and zlib's own has an Adler sum.
    z_stream stream = between(plain, room);
    REQUIRE(deflateInit2(&stream, level, Z_DEFLATED, WINDOW_BITS + level % 2 * GZIP, MEMORY_LEVEL,
                         Z_DEFAULT_STRATEGY) == Z_OK);
    REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    const Bytes packed = {room.data, stream.total_out};
    deflateEnd(&stream);

    stream = between(packed, restored);
    REQUIRE(inflateInit2(&stream, WINDOW_BITS + EITHER_FORMAT) == Z_OK);
    REQUIRE(inflate(&stream, Z_FINISH) == Z_STREAM_END);
    report_round_trip(level, plain, packed, (Bytes){restored.data, stream.total_out});
    inflateEnd(&stream);
  }
}
