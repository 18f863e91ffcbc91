/* Conditional accesses that no study has. KERNEL chooses one. */
#include <stddef.h>
#include <stdint.h>

void kernel(const int32_t *restrict values, size_t n, int32_t limit, uint32_t *restrict state,
            int32_t *restrict out) {
  for (size_t i = 0; i < n; i++)
    if (values[i] < limit) {
      uint32_t value = values[i];
#if KERNEL == 1
      *state += value * value;
#elif KERNEL == 2
      state[0] ^= value << 3;
      state[1]++;
#elif KERNEL == 3
      *state = value + (uint32_t)i;
#elif KERNEL == 4
      *state += (value * 256 - *state) >> 3;
#elif KERNEL == 5
      out[*state % 16] = value;
      ++*state;
#elif KERNEL == 6
      *state |= 1u << value / 2;
#elif KERNEL == 7
      *state -= (limit - value) * 3 >> 1;
#elif KERNEL == 8
      state[0] += value;
      state[1] += state[0];
#elif KERNEL == 9
      state[0] = 1;
      state[1] = i;
#elif KERNEL == 10
      uint32_t level = value * (uint32_t)i;
      *state = level > *state ? level : *state;
#elif KERNEL == 11
      *state = (*state << 5 | *state >> 27) + value;
#else
      state[0]++;
      state[1] = value;
#endif
    }
}
