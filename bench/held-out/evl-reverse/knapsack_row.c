/* Offers one more item to a knapsack, from the largest capacity down. */
#include <stdint.h>

void kernel(int32_t *restrict best, const int32_t *restrict before, long n,
            const int32_t *restrict item) {
  long weight = 1 + item[0] % 8;
  for (long room = n - 1; room >= weight; room--) {
    int32_t with = before[room - weight] + item[1];
    best[room] = with > before[room] ? with : before[room];
  }
}
