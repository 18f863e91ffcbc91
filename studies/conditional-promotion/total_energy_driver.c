#include "samples.h"

void total_energy(const double *values, size_t n, double limit, double *energy);

static double *energy;

void payoff_setup(void) {
  make_samples();
  energy = payoff_output(PAYOFF_F64, 1);
}

void payoff_run(uint64_t call) { total_energy(samples(call), n, LIMIT, energy); }
