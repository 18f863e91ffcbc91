/* The windowed overlap of an audio decoder, which runs in from both ends. */
#include <stdint.h>

void overlap_window(ELEMENT *restrict out, const ELEMENT *restrict in,
                    const ELEMENT *restrict window, long n) {
  for (long i = 0, j = 2 * n - 1; i < n; i++, j--) {
    out[i] = in[i] * window[j] - in[j] * window[i];
    out[j] = in[i] * window[i] + in[j] * window[j];
  }
}
