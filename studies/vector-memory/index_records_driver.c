#include <payoff.h>

void index_records(int32_t **pointers, int32_t *records, long n);

static int32_t **pointers, *records, *followed;
static long n;

void payoff_setup(void) {
  n = payoff_int("n");
  pointers = payoff_input(n * sizeof *pointers);
  records = payoff_output(PAYOFF_I32, n);
  followed = payoff_output(PAYOFF_I32, 1);
}

void payoff_run(uint64_t call) {
  index_records(pointers, records, n);
  /* Addresses differ from run to run, so what is compared is where one leads. */
  *followed = *pointers[n - 1 - call % n];
}
