// What the programs' `workload.c` files share: inputs, checks and digests.
//
// Inputs are made with integers alone, so they are the same under any flags on any architecture.
#ifndef PAYOFF_WORKLOAD_H
#define PAYOFF_WORKLOAD_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, __LINE__, #condition);                \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

// Zeroed room for `count` values.
#define NEW(type, count) ((type *)allocate(sizeof(type) * (count)))

static inline void *allocate(size_t size) {
  void *memory = calloc(size, 1);
  REQUIRE(memory);
  return memory;
}

typedef struct {
  uint8_t *data;
  size_t size;
} Bytes;

// The files one after another, and then a zero that `size` does not count.
static inline Bytes read_files(int count, char **paths) {
  enum { MOST_BYTES = 16 << 20 };
  Bytes all = {NEW(uint8_t, MOST_BYTES + 1), 0};
  for (int index = 0; index < count; index++) {
    FILE *file = fopen(paths[index], "rb");
    REQUIRE(file);
    all.size += fread(all.data + all.size, 1, MOST_BYTES - all.size, file);
    REQUIRE(feof(file));
    fclose(file);
  }
  return all;
}

// Takes eight bytes at a time, so that it costs little beside the work that it checks.
static inline unsigned digest(const void *data, size_t size) {
  const uint8_t *bytes = (const uint8_t *)data;
  uint64_t hash = size;
  for (; size >= 8; bytes += 8, size -= 8) {
    uint64_t word;
    memcpy(&word, bytes, 8);
    hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15;
  }
  for (; size > 0; bytes++, size--)
    hash = (hash ^ hash >> 32 ^ *bytes) * 0x9e3779b97f4a7c15;
  return (unsigned)(hash >> 32);
}

// Checks a compressor's round trip, wipes `restored` for the next, and describes the packed form.
static inline void report_round_trip(int level, Bytes plain, Bytes packed, Bytes restored) {
  REQUIRE(restored.size == plain.size);
  REQUIRE(memcmp(restored.data, plain.data, plain.size) == 0);
  memset(restored.data, 0, restored.size);
  printf("level %d: %zu bytes to %zu, digest %08x\n", level, plain.size, packed.size,
         digest(packed.data, packed.size));
}

// From 0 to `limit` - 1. Every run gets the same sequence.
static inline int random_below(int limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return (int)((state >> 32) * (uint64_t)limit >> 32);
}

// A square of cloud-like values around 0, with detail at every scale. `side` is a power of two.
static inline int16_t *make_clouds(size_t side, int roughness) {
  int16_t *values = NEW(int16_t, side *side);
  const size_t wrap = side - 1;
  for (size_t step = side / 2, spread = 4096; step > 0; step /= 2) {
    for (size_t y = 0; y < side; y += step)
      for (size_t x = y & step ? 0 : step; x < side; x += y & step ? step : 2 * step) {
        const int16_t *above = values + (y & ~step) * side;
        const int16_t *below = values + ((y + (y & step)) & wrap) * side;
        const size_t left = x & ~step, right = (x + (x & step)) & wrap;
        const int mean = (above[left] + above[right] + below[left] + below[right]) / 4;
        values[y * side + x] = (int16_t)(mean + random_below((int)spread) - (int)spread / 2);
      }
    spread = spread * (size_t)roughness / 100;
  }
  return values;
}

// Square RGB that is like a photograph: regions with sharp edges, some smooth and some textured.
static inline uint8_t *make_photo(size_t side) {
  static const int colours[][3] = {{110, 150, 205}, {70, 115, 60}, {170, 140, 100}, {95, 80, 85}};
  int16_t *shapes = make_clouds(side, 50), *texture = make_clouds(side, 76);
  uint8_t *pixels = NEW(uint8_t, side * side * 3);
  for (size_t at = 0; at < side * side; at++) {
    const int region = (shapes[at] + 8192) / 512 % 4;
    const int light = shapes[at] / 64 + texture[at] * region / 128, grain = random_below(64);
    for (size_t channel = 0; channel < 3; channel++) {
      const int value = colours[region][channel] + light + (grain >> 2 * channel & 3);
      pixels[at * 3 + channel] = (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
    }
  }
  free(shapes);
  free(texture);
  return pixels;
}

// The root of the mean squared difference between two such photos.
static inline double pixel_error(const uint8_t *original, const uint8_t *copy, size_t side) {
  int64_t sum = 0;
  for (size_t at = 0; at < side * side * 3; at++)
    sum += (int64_t)(original[at] - copy[at]) * (original[at] - copy[at]);
  return sqrt((double)sum / (double)(side * side * 3));
}

// Interleaved stereo of three plucked strings, each of which is noise in a delay line that smooths.
static inline int16_t *make_music(size_t frames) {
  static const size_t periods[] = {100, 112, 126, 150, 168};
  int16_t *samples = NEW(int16_t, frames * 2);
  for (int voice = 0; voice < 3; voice++)
    for (size_t at = 0; at < frames;) {
      const size_t period = periods[random_below(COUNT(periods))] << voice;
      const size_t end = at + (size_t)(random_below(3) + 1) * (6000U << voice);
      int string[1024] = {0}, last = 0;
      // The second half mirrors the first, so that the wave is centred on zero.
      for (size_t place = 0; place < period / 2; place++) {
        last = last * 15 / 16 + random_below(4096) - 2048;
        string[place] = last, string[period - 1 - place] = -last;
      }
      for (size_t place = 0; at < end && at < frames; at++) {
        last = string[place] = (string[place] * 3 + last) / 4;
        samples[2 * at] = (int16_t)(samples[2 * at] + last * (voice + 1) / 4);
        samples[2 * at + 1] = (int16_t)(samples[2 * at + 1] + last * (3 - voice) / 4);
        place = place + 1 < period ? place + 1 : 0;
      }
    }
  return samples;
}

// The signal-to-noise ratio of a copy, in decibels.
static inline double fidelity(const int16_t *original, const int16_t *copy, size_t count) {
  int64_t signal = 0, noise = 1;
  for (size_t at = 0; at < count; at++) {
    const int64_t value = original[at], error = value - copy[at];
    signal += value * value;
    noise += error * error;
  }
  return 10 * log10((double)signal / (double)noise);
}

#endif
