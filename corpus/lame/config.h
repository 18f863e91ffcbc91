// In place of the header that `configure` would write. It names no assembler and no vector unit.
#define STDC_HEADERS 1
#define HAVE_LIMITS_H 1
#define HAVE_STDINT_H 1
#define HAVE_MPGLIB 1
#define DECODE_ON_THE_FLY 1
#define USE_FAST_LOG 1

typedef float ieee754_float32_t;
