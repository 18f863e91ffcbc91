#include <payoff.h>

void clamp(int *out, const int *in, size_t n, int low, int high);

static int *in, *out;
static size_t n;

/* Not measured. */
void payoff_setup(void) {
  n = payoff_int("n");
  in = payoff_input(n * sizeof *in);
  /* Every variant's outputs are compared with the baseline's. */
  out = payoff_output(PAYOFF_I32, n);
  for (size_t i = 0; i < n; i++)
    in[i] = (int)(payoff_random() % 1000);
}

/* Measured. */
void payoff_run(uint64_t call) {
  (void)call;
  clamp(out, in, n, 100, 900);
}
