/* Sums up what the outputs held after each of many calls, so that the agent need not see each. */
#include "harness.h"

#include <string.h>

static uint64_t mix(uint64_t digest, uint64_t word) {
  digest = (digest ^ word) * 0x9e3779b97f4a7c15;
  return digest << 29 | digest >> 35;
}

uint64_t payoff_digest(uint64_t digest, const void *data, size_t bytes) {
  enum { WORD = 8, LANES = 4, STEP = WORD * LANES };
  const unsigned char *rest = data;
  /* RISC-V would read an unaligned word byte by byte. */
  for (; bytes && (uintptr_t)rest % WORD; bytes--)
    digest = mix(digest, *rest++);
  /* Separate lanes, so that the multiplications overlap. */
  uint64_t lanes[LANES] = {digest, 1, 2, 3}, words[LANES];
  for (; bytes >= STEP; rest += STEP, bytes -= STEP) {
    memcpy(words, __builtin_assume_aligned(rest, WORD), STEP);
    for (int lane = 0; lane < LANES; lane++)
      lanes[lane] = mix(lanes[lane], words[lane]);
  }
  digest = mix(mix(mix(mix(0, lanes[0]), lanes[1]), lanes[2]), lanes[3]);
  for (; bytes; bytes--)
    digest = mix(digest, *rest++);
  return digest;
}

static void add_floats(struct payoff_summary *summary, struct payoff_buffer output) {
  double magnitude = 0, weighted = 0;
  for (uint64_t i = 0; i < output.count; i++) {
    double value = output.type == PAYOFF_F32 ? ((const float *)output.data)[i]
                                             : ((const double *)output.data)[i];
    if (__builtin_isfinite(value)) {
      magnitude += __builtin_fabs(value);
      weighted += value * 0x1p-32 * (uint32_t)((i + 1) * (i + 1) * 0x9e3779b9);
    } else {
      summary->non_finite++;
    }
  }
  summary->magnitude += magnitude;
  summary->weighted += weighted;
}

void payoff_summarize_calls(uint64_t calls, uint64_t every, int adds_floats,
                            struct payoff_summary *summaries, uint64_t count) {
  for (uint64_t step; calls; calls -= step) {
    step = calls < every ? calls : every;
    payoff_plain_calls(step);
    payoff_collect();
    for (uint64_t i = 0; i < count; i++) {
      struct payoff_buffer output = payoff_outputs[i];
      size_t bytes = output.count * payoff_element_size(output.type);
      summaries[i].digest = payoff_digest(summaries[i].digest, output.data, bytes);
      if (adds_floats && output.type >= PAYOFF_F32)
        add_floats(&summaries[i], output);
    }
  }
}
