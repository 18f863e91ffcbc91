/* Fills records and a table of pointers to them, so one vector GEP has two uses. */
#include <stdint.h>

void index_records(int32_t **restrict pointers, int32_t *restrict records, long n) {
#pragma clang loop vectorize(enable)
  for (long i = 0; i < n; i++) {
    pointers[i] = &records[i];
    records[i] = i;
  }
}
