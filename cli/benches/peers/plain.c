/* A calibration kernel as a program of some tens of milliseconds, for hyperfine. */
#include <stdint.h>

uint32_t SIDE(const uint32_t *values, uint64_t *state);

int main(void) {
  _Alignas(64) static uint32_t values[4096] = {1, 2, 3};
  uint64_t state = 0;
  for (int call = 0; call < 10000; call++)
    SIDE(values, &state);
}
