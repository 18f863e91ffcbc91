#include "workload.h"

#include "src/webp/decode.h"
#include "src/webp/encode.h"

enum { SIDE = 512, STRIDE = SIDE * 3 };

// Returns the decoded pixels of the photo's first rows.
static uint8_t *round_trip(const WebPConfig *config, const uint8_t *photo, int rows) {
  WebPPicture picture;
  WebPMemoryWriter file;
  WebPMemoryWriterInit(&file);
  REQUIRE(WebPPictureInit(&picture));
  picture.width = SIDE, picture.height = rows, picture.use_argb = config->lossless;
  picture.writer = WebPMemoryWrite, picture.custom_ptr = &file;
  REQUIRE(WebPPictureImportRGB(&picture, photo, STRIDE) && WebPEncode(config, &picture));
  int width, height;
  uint8_t *pixels = WebPDecodeRGB(file.mem, file.size, &width, &height);
  REQUIRE(pixels && width == SIDE && height == rows);
  printf("%zu bytes", file.size);
  WebPPictureFree(&picture);
  WebPMemoryWriterClear(&file);
  return pixels;
}

int main(void) {
  const uint8_t *photo = make_photo(SIDE);
  WebPConfig config;
  for (int method = 2; method <= 4; method++) {
    REQUIRE(WebPConfigPreset(&config, WEBP_PRESET_PHOTO, 130 - 18 * (float)method));
    config.method = method;
    uint8_t *pixels = round_trip(&config, photo, SIDE);
    printf(" by method %d, error %.3f\n", method, pixel_error(photo, pixels, SIDE));
    WebPFree(pixels);
  }
  REQUIRE(WebPConfigInit(&config) && WebPConfigLosslessPreset(&config, 3));
  REQUIRE(memcmp(round_trip(&config, photo, SIDE / 2), photo, (size_t)STRIDE * SIDE / 2) == 0);
  puts(" without loss");
}
