#include "workload.h"

#include "lame.h"

enum { RATE = 44100, FRAMES = 8 * RATE, ROOM = 2 * FRAMES, BLOCK_FRAMES = 1152, CHUNK_BYTES = 512 };
// The frames by which the encoder and the decoder together delay the sound.
enum { DELAY = 576 + 529 };

static Bytes encode(int16_t *music, vbr_mode mode) {
  lame_t encoder = lame_init();
  lame_set_in_samplerate(encoder, RATE);
  lame_set_VBR(encoder, mode);
  lame_set_brate(encoder, 192);
  lame_set_bWriteVbrTag(encoder, 0);
  REQUIRE(lame_init_params(encoder) == 0);
  uint8_t *file = NEW(uint8_t, ROOM);
  const int body = lame_encode_buffer_interleaved(encoder, music, FRAMES, file, ROOM);
  REQUIRE(body > 0);
  const int tail = lame_encode_flush(encoder, file + body, ROOM - body);
  REQUIRE(tail >= 0);
  lame_close(encoder);
  return (Bytes){file, (size_t)body + tail};
}

static int16_t *decode(Bytes file) {
  hip_t decoder = hip_decode_init();
  int16_t *samples = NEW(int16_t, 2 * (size_t)ROOM), left[8 * BLOCK_FRAMES], right[COUNT(left)];
  size_t frames = 0;
  for (size_t at = 0; at < file.size; at += CHUNK_BYTES) {
    const size_t size = file.size - at < CHUNK_BYTES ? file.size - at : CHUNK_BYTES;
    const int count = hip_decode(decoder, file.data + at, size, left, right);
    REQUIRE(count >= 0 && frames + count <= ROOM);
    for (int index = 0; index < count; index++, frames++)
      samples[2 * frames] = left[index], samples[2 * frames + 1] = right[index];
  }
  hip_decode_exit(decoder);
  return samples;
}

int main(void) {
  int16_t *music = make_music(FRAMES);
  const vbr_mode modes[] = {vbr_off, vbr_default};
  for (size_t index = 0; index < COUNT(modes); index++) {
    const Bytes file = encode(music, modes[index]);
    const int16_t *copy = decode(file) + 2 * (size_t)DELAY;
    printf("%zu bytes, %.2f dB\n", file.size, fidelity(music, copy, 2 * (size_t)FRAMES));
  }
}
