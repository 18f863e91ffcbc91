/* An entropy coder that writes a code for each coefficient outside the dead zone. */
#include <stdint.h>

struct writer {
  uint64_t bits, used;
  uint16_t words[];
};

void kernel(struct writer *restrict writer, const uint8_t *restrict levels, long n,
            const uint16_t *restrict codes) {
  uint16_t *next = writer->words;
  for (long i = 0; i < n; i++)
    if (levels[i] >= 128) {
      unsigned length = 8 + (levels[i] & 3);
      writer->bits = writer->bits << length | codes[levels[i]];
      writer->used += length;
      if (writer->used >= 16) {
        writer->used -= 16;
        *next++ = (uint16_t)(writer->bits >> writer->used);
      }
    }
}
