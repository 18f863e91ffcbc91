#include "workload.h"

#include "opus.h"

enum { RATE = 48000, PACKET_FRAMES = 960, FRAMES = 7 * RATE };

static void round_trip(const int16_t *music, size_t frames, int signal, int bit_rate,
                       int bandwidth) {
  int error;
  opus_int32 delay;
  OpusEncoder *encoder = opus_encoder_create(RATE, 2, OPUS_APPLICATION_AUDIO, &error);
  OpusDecoder *decoder = opus_decoder_create(RATE, 2, &error);
  REQUIRE(encoder && decoder);
  opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bit_rate));
  opus_encoder_ctl(encoder, OPUS_SET_MAX_BANDWIDTH(bandwidth));
  opus_encoder_ctl(encoder, OPUS_SET_SIGNAL(signal));
  opus_encoder_ctl(encoder, OPUS_GET_LOOKAHEAD(&delay));
  int16_t *copy = NEW(int16_t, 2 * frames);
  size_t total = 0;
  for (size_t at = 0; at < frames; at += PACKET_FRAMES) {
    uint8_t packet[1500];
    const int size = opus_encode(encoder, music + 2 * at, PACKET_FRAMES, packet, sizeof packet);
    // A packet's first bit is set by the transform codec alone.
    REQUIRE(size > 0 && packet[0] >> 7 == (signal == OPUS_SIGNAL_MUSIC));
    REQUIRE(opus_decode(decoder, packet, size, copy + 2 * at, PACKET_FRAMES, 0) == PACKET_FRAMES);
    // These agree only if the decoder read exactly the symbols that the encoder wrote.
    opus_uint32 written, read;
    opus_encoder_ctl(encoder, OPUS_GET_FINAL_RANGE(&written));
    opus_decoder_ctl(decoder, OPUS_GET_FINAL_RANGE(&read));
    REQUIRE(written == read);
    total += size;
  }
  printf("%zu bytes, %.2f dB\n", total,
         fidelity(music, copy + 2 * (size_t)delay, 2 * (frames - delay)));
  free(copy);
  opus_encoder_destroy(encoder);
  opus_decoder_destroy(decoder);
}

int main(void) {
  const int16_t *music = make_music(FRAMES);
  round_trip(music, FRAMES, OPUS_SIGNAL_MUSIC, 192000, OPUS_BANDWIDTH_FULLBAND);
  round_trip(music, FRAMES / 2, OPUS_SIGNAL_VOICE, 36000, OPUS_BANDWIDTH_WIDEBAND);
}
