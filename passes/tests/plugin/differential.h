/* What the checks of generated loops are written with. */
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_BUFFERS = 64 };

static struct {
  char *start;
  size_t bytes;
} mappings[MAX_BUFFERS];
static size_t mapping_count;
static uint64_t random_state, digest;

static uint64_t next_random(void) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return random_state >> 24;
}

static uint64_t random_below(uint64_t bound) { return next_random() % bound; }

/* Zeroed memory between two guard pages, touching either the one after it or the one before. */
static void *guarded(size_t bytes, int touch_end) {
  size_t page = getpagesize(), usable = (bytes + page - 1) / page * page;
  char *start = mmap(0, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED || mapping_count == MAX_BUFFERS ||
      (usable && mprotect(start + page, usable, PROT_READ | PROT_WRITE)))
    abort();
  mappings[mapping_count].start = start;
  mappings[mapping_count++].bytes = usable + 2 * page;
  return start + page + (touch_end ? usable - bytes : 0);
}

/* For a buffer from guarded(). */
static void make_read_only(void *buffer, size_t bytes) {
  size_t into_page = (uintptr_t)buffer % getpagesize();
  if (bytes && mprotect((char *)buffer - into_page, into_page + bytes, PROT_READ))
    abort();
}

static void release_buffers(void) {
  while (mapping_count--)
    munmap(mappings[mapping_count].start, mappings[mapping_count].bytes);
  mapping_count = 0;
}

/* Adds bytes to what must be equal with and without the transform. */
static void observe(const void *data, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    digest = (digest ^ ((const unsigned char *)data)[i]) * 1099511628211u;
}

static void *start_thread(void *work) {
  ((void (*)(void))work)();
  return 0;
}

/* Starting and joining order the two threads, so they may share memory and the result is the same
   in every run. The stack is small, so that an oversized frame crashes. Kernels call this too. */
void on_another_thread(void (*work)(void)) {
  pthread_attr_t attributes;
  pthread_t thread;
  if (pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, 256 << 10) ||
      pthread_create(&thread, &attributes, start_thread, (void *)work) || pthread_join(thread, 0))
    abort();
  pthread_attr_destroy(&attributes);
}

/* The name is printed first, so that a crash points at its loop. */
static void run_check(const char *name, void (*check)(void), uint64_t seed) {
  printf("%s ", name);
  fflush(stdout);
  alarm(60);
  random_state = seed;
  digest = 1;
  check();
  release_buffers();
  printf("%016llx\n", (unsigned long long)digest);
}
