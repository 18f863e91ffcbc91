#include "workload.h"

#include "wavpack.h"

enum { RATE = 44100, FRAMES = 7 * RATE, SAMPLES = 2 * FRAMES, STEREO = 3 };

static int append(void *to, void *block, int32_t size) {
  Bytes *file = to;
  memcpy(file->data + file->size, block, size);
  file->size += size;
  return 1;
}

int main(void) {
  const int16_t *music = make_music(FRAMES);
  int32_t *samples = NEW(int32_t, SAMPLES), *copy = NEW(int32_t, SAMPLES);
  for (size_t at = 0; at < SAMPLES; at++)
    samples[at] = music[at];
  const Bytes plain = {(uint8_t *)samples, sizeof *samples * SAMPLES};
  Bytes file = {NEW(uint8_t, plain.size), 0};
  const int modes[] = {CONFIG_FAST_FLAG, 0, CONFIG_HIGH_FLAG, CONFIG_EXTRA_MODE};
  for (size_t index = 0; index < COUNT(modes); index++) {
    WavpackConfig config = {.flags = modes[index],
                            .xmode = modes[index] == CONFIG_EXTRA_MODE ? 2 : 0,
                            .bytes_per_sample = 2,
                            .bits_per_sample = 16,
                            .num_channels = 2,
                            .channel_mask = STEREO,
                            .sample_rate = RATE};
    file.size = 0;
    WavpackContext *encoder = WavpackOpenFileOutput(append, &file, NULL);
    REQUIRE(WavpackSetConfiguration64(encoder, &config, FRAMES, NULL) && WavpackPackInit(encoder));
    REQUIRE(WavpackPackSamples(encoder, samples, FRAMES) && WavpackFlushSamples(encoder));
    WavpackCloseFile(encoder);

    char error[80];
    WavpackContext *decoder =
        WavpackOpenRawDecoder(file.data, (int32_t)file.size, NULL, 0, 0, error, 0, 0);
    REQUIRE(decoder && WavpackUnpackSamples(decoder, copy, FRAMES) == FRAMES);
    REQUIRE(WavpackGetNumErrors(decoder) == 0);
    WavpackCloseFile(decoder);
    report_round_trip((int)index, plain, file, (Bytes){(uint8_t *)copy, plain.size});
  }
}
