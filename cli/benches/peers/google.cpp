// A calibration kernel under Google Benchmark: one side alone, or with BOTH the two together.
#include <benchmark/benchmark.h>

#include <cstdint>

using Kernel = uint32_t(const uint32_t *, uint64_t *);
extern "C" Kernel before, after;

template <Kernel kernel> static void run(benchmark::State &timer) {
  alignas(64) static uint32_t values[4096] = {1, 2, 3};
  uint64_t state = 0;
  for ([[maybe_unused]] auto call : timer)
    benchmark::DoNotOptimize(kernel(values, &state));
}

#ifdef BOTH
BENCHMARK(run<before>)->Name("before");
BENCHMARK(run<after>)->Name("after");
#else
BENCHMARK(run<SIDE>)->Name("alone");
#endif

BENCHMARK_MAIN();
