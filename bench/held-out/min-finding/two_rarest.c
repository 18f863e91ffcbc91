/* The two symbols that a Huffman code's builder merges next. */
#include <stdint.h>

void kernel(int32_t *restrict pair, const int32_t *restrict counts, long n) {
  long first = counts[1] < counts[0], second = 1 - first;
  for (long i = 2; i < n; i++)
    if (counts[i] < counts[first]) {
      second = first;
      first = i;
    } else if (counts[i] < counts[second]) {
      second = i;
    }
  pair[0] = (int32_t)first;
  pair[1] = (int32_t)second;
}
