/* Straight-line bytecode, whose operands are slots in the current frame. */
#include <stdint.h>

struct instruction {
  uint8_t target, left, right, constant;
};

void kernel(uint32_t *restrict stack, const struct instruction *restrict code, long n,
            const uint8_t *restrict depth) {
  long frame = *depth;
  for (long pc = 0; pc < n; pc++) {
    struct instruction op = code[pc];
    (stack + op.target)[frame] = (stack + op.left)[frame] - (stack + op.right)[frame] + op.constant;
  }
}
