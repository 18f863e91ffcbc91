/* The three ways to pick one of two integers. The variant's flags say which. */
#include <stdint.h>

static inline int64_t choose(int condition, int64_t yes, int64_t no) {
#if defined(CHOOSE_BY_SELECT)
  return __builtin_unpredictable(condition) ? yes : no;
#elif defined(CHOOSE_BY_ARITHMETIC)
  int64_t mask = -(int64_t)(condition != 0);
  /* Hides where the mask came from, or the compiler would make a select of this. */
  __asm__("" : "+r"(mask));
  return no ^ ((yes ^ no) & mask);
#else
  if (!condition)
    return no;
  /* An arm with a side effect stays a branch. */
  __asm__ volatile("");
  return yes;
#endif
}
