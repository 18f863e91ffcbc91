#include <benchmark/benchmark.h>

static void fixed(benchmark::State &state) {
  for (auto _ : state)
    state.SetIterationTime(SECONDS);
}

BENCHMARK(fixed)->UseManualTime();
BENCHMARK_MAIN();
