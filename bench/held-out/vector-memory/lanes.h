/* Vectors of LANES lanes, as a compiler for SPMD code would use them. */
#include <stdint.h>

#ifndef LANES
#define LANES 8
#endif

typedef float Floats __attribute__((ext_vector_type(LANES), aligned(4)));
typedef double Doubles __attribute__((ext_vector_type(LANES), aligned(8)));
typedef int16_t Shorts __attribute__((ext_vector_type(LANES), aligned(2)));
typedef int32_t Ints __attribute__((ext_vector_type(LANES), aligned(4)));
typedef long Index __attribute__((ext_vector_type(LANES)));
typedef _Bool Mask __attribute__((ext_vector_type(LANES)));

#define AS(type, vector) __builtin_convertvector(vector, type)

/* A macro, since the way that a wide vector is returned depends on the target's features. */
#define DECLARE_LANE_NUMBERS(name)                                                                 \
  Index name;                                                                                      \
  for (int i = 0; i < LANES; i++)                                                                  \
  (name)[i] = i
