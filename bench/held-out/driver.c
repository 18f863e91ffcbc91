/* Drives every held-out kernel. A call makes about STEPS steps, as rows of n steps each, so that
   short loops take long enough to time. A kernel touches at most 32 KiB over all its calls. */
#include <payoff.h>

/* The types of the input's and the table's elements. */
#ifndef IN
#define IN int32_t
#endif
#ifndef TABLE
#define TABLE IN
#endif
/* Integers lie in [0, RANGE), and floats in (0, 1). */
#ifndef RANGE
#define RANGE 256
#endif
#ifndef STEPS
#define STEPS 1024
#endif
/* Each step has WIDTH elements of the input, and OUT_BYTES of the output. */
#ifndef WIDTH
#define WIDTH 1
#endif
#ifndef OUT_BYTES
#define OUT_BYTES 4
#endif

/* Each kernel gives these pointers its own types, and leaves out the table if it needs none. The
 * calling convention allows both. */
void kernel(void *out, const void *in, long n, const void *table);

enum { BYTES = 16384, LENGTH = STEPS * WIDTH };
#ifdef FRESH
enum { COPIES = BYTES / (LENGTH * sizeof(IN)) };
#else
enum { COPIES = 1 };
#endif
_Static_assert(LENGTH * sizeof(IN) <= BYTES && STEPS * OUT_BYTES <= BYTES,
               "the rows must fit their buffers");

#define SCALED(type, value) ((type)((type)0.5 ? ((value) + 0.5) / RANGE : (value)))

static char *out;
static IN *in;
static TABLE *table;
static long n;
static uint32_t high;

/* The parameter `high` is the share of the values that lie in the upper half of the range. */
static void fill_input(uint64_t seed) {
  for (size_t i = 0; i < BYTES / sizeof *in; i++) {
    uint64_t bits = (seed * BYTES + i + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    bits ^= bits >> 32;
    int32_t value = (int32_t)((bits >> 32) % (RANGE / 2)) + ((bits & 0xffff) < high) * (RANGE / 2);
    in[i] = SCALED(IN, value);
  }
}

#ifdef FRESH
/* For kernels that branch on their input. A predictor would memorise a pool that fits the cache. */
void payoff_reset(uint64_t call) { fill_input(call); }
#endif

void payoff_setup(void) {
  n = payoff_int("n");
  high = (uint32_t)(payoff_float("high") * 0x10000);
  /* No variant regroups floats, so every output can be compared as bits. */
  out = payoff_output(PAYOFF_I32, BYTES / 4);
  in = payoff_input(BYTES);
  table = payoff_input(BYTES);
  fill_input(0);
  for (size_t i = 0; i < BYTES / sizeof *table; i++)
    table[i] = SCALED(TABLE, (int32_t)(payoff_random() % RANGE));
#ifdef FRESH
  payoff_reset_every(COPIES);
#endif
}

void payoff_run(uint64_t call) {
  const IN *rows = in + call % COPIES * LENGTH;
  for (long step = 0; step + n <= STEPS; step += n)
    kernel(out + step * OUT_BYTES, rows + step * WIDTH, n, table);
}
