#include "workload.h"

#include "FLAC/stream_encoder.h"

enum { RATE = 44100, FRAMES = 15 * RATE, SAMPLES = 2 * FRAMES };

static FLAC__StreamEncoderWriteStatus count_bytes(const FLAC__StreamEncoder *encoder,
                                                  const FLAC__byte *bytes, size_t size,
                                                  uint32_t samples, uint32_t frame, void *total) {
  (void)encoder, (void)bytes, (void)samples, (void)frame;
  *(size_t *)total += size;
  return FLAC__STREAM_ENCODER_WRITE_STATUS_OK;
}

int main(void) {
  const int16_t *music = make_music(FRAMES);
  FLAC__int32 *samples = NEW(FLAC__int32, SAMPLES);
  for (size_t at = 0; at < SAMPLES; at++)
    samples[at] = music[at];
  FLAC__StreamEncoder *encoder = FLAC__stream_encoder_new();
  for (unsigned level = 2; level <= 8; level += 3) {
    size_t size = 0;
    // The encoder then decodes each frame, and fails unless it gets the samples back.
    FLAC__stream_encoder_set_verify(encoder, true);
    FLAC__stream_encoder_set_compression_level(encoder, level);
    FLAC__stream_encoder_set_channels(encoder, 2);
    FLAC__stream_encoder_set_bits_per_sample(encoder, 16);
    FLAC__stream_encoder_set_sample_rate(encoder, RATE);
    REQUIRE(FLAC__stream_encoder_init_stream(encoder, count_bytes, NULL, NULL, NULL, &size) ==
            FLAC__STREAM_ENCODER_INIT_STATUS_OK);
    REQUIRE(FLAC__stream_encoder_process_interleaved(encoder, samples, FRAMES));
    REQUIRE(FLAC__stream_encoder_finish(encoder));
    printf("level %u: %zu bytes\n", level, size);
  }
}
