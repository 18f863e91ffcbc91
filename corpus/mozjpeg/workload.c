#include "workload.h"

#include "jpeglib.h"

enum { SIDE = 512, STRIDE = SIDE * 3 };

static Bytes encode(uint8_t *photo, int profile, int quality) {
  struct jpeg_compress_struct encoder;
  struct jpeg_error_mgr errors;
  Bytes file = {NULL, 0};
  encoder.err = jpeg_std_error(&errors);
  jpeg_create_compress(&encoder);
  jpeg_mem_dest(&encoder, &file.data, &file.size);
  encoder.image_width = encoder.image_height = SIDE;
  encoder.input_components = 3, encoder.in_color_space = JCS_RGB;
  jpeg_c_set_int_param(&encoder, JINT_COMPRESS_PROFILE, profile);
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, quality, TRUE);
  jpeg_start_compress(&encoder, TRUE);
  for (JSAMPROW row = photo; encoder.next_scanline < SIDE; row += STRIDE)
    jpeg_write_scanlines(&encoder, &row, 1);
  jpeg_finish_compress(&encoder);
  jpeg_destroy_compress(&encoder);
  return file;
}

static void decode(Bytes file, uint8_t *pixels) {
  struct jpeg_decompress_struct decoder;
  struct jpeg_error_mgr errors;
  decoder.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&decoder);
  jpeg_mem_src(&decoder, file.data, file.size);
  jpeg_read_header(&decoder, TRUE);
  jpeg_start_decompress(&decoder);
  REQUIRE(decoder.output_width == SIDE && decoder.output_height == SIDE);
  for (JSAMPROW row = pixels; decoder.output_scanline < SIDE; row += STRIDE)
    jpeg_read_scanlines(&decoder, &row, 1);
  jpeg_finish_decompress(&decoder);
  jpeg_destroy_decompress(&decoder);
  REQUIRE(errors.num_warnings == 0);
}

int main(void) {
  uint8_t *photo = make_photo(SIDE), *pixels = NEW(uint8_t, (size_t)STRIDE *SIDE);
  // Baseline JPEG uses integers alone, so its pixels are exact.
  for (int quality = 38; quality <= 98; quality += 4) {
    const Bytes file = encode(photo, JCP_FASTEST, quality);
    decode(file, pixels);
    printf("quality %d: %zu bytes, digest %08x\n", quality, file.size,
           digest(pixels, (size_t)STRIDE * SIDE));
    free(file.data);
  }
  const Bytes file = encode(photo, JCP_MAX_COMPRESSION, 85);
  decode(file, pixels);
  printf("progressive: %zu bytes, error %.3f\n", file.size, pixel_error(photo, pixels, SIDE));
}
