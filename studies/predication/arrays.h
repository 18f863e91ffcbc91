/* Arrays of ELEMENT, which the kernel's flags define. */
#include <payoff.h>

static inline ELEMENT *random_elements(size_t count, unsigned bound) {
  ELEMENT *elements = payoff_input(count * sizeof *elements);
  for (size_t i = 0; i < count; i++)
    elements[i] = payoff_random() % bound;
  return elements;
}

static inline ELEMENT *output_elements(size_t count) {
  enum payoff_type type = _Generic((ELEMENT)0,
      uint8_t: PAYOFF_I8,
      int16_t: PAYOFF_I16,
      int32_t: PAYOFF_I32,
      uint64_t: PAYOFF_I64,
      float: PAYOFF_F32,
      double: PAYOFF_F64);
  return payoff_output(type, count);
}
