/* The functions that payoff.h offers to drivers. */
#include "harness.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

char **payoff_params;
struct payoff_buffer *payoff_outputs;
uint64_t payoff_output_count;

void payoff_die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  _exit(70);
}

const char *payoff_string(const char *param) {
  size_t length = strlen(param);
  for (char **setting = payoff_params; *setting; setting++)
    if (!strncmp(*setting, param, length) && (*setting)[length] == '=')
      return *setting + length + 1;
  payoff_die("the driver asks for the parameter `%s`, which is not in the kernel's `params`",
             param);
}

double payoff_float(const char *param) {
  const char *text = payoff_string(param);
  if (!strcmp(text, "true") || !strcmp(text, "false"))
    return *text == 't';
  char *end;
  double value = strtod(text, &end);
  if (end == text || *end)
    payoff_die("the driver wants a number for `%s`, which is `%s`", param, text);
  return value;
}

int64_t payoff_int(const char *param) {
  const char *text = payoff_string(param);
  if (!strcmp(text, "true") || !strcmp(text, "false"))
    return *text == 't';
  char *end;
  errno = 0;
  int64_t value = strtoll(text, &end, 10);
  if (end == text || *end || errno)
    payoff_die("the driver wants a 64-bit integer for `%s`, which is `%s`", param, text);
  return value;
}

/* SplitMix64. */
static uint64_t next_random(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

static uint64_t data_state, placement_state;

uint64_t payoff_random(void) { return next_random(&data_state); }
void payoff_seed_placement(uint64_t seed) { placement_state = seed; }
uint64_t payoff_placement_random(void) { return next_random(&placement_state); }

enum { LINE = 64, PAGE = 4096, MAPPED_BUFFERS = 256 };

void *payoff_input(size_t bytes) {
  static unsigned buffers;
  if (bytes > PTRDIFF_MAX)
    payoff_die("the driver asks for a buffer of %td bytes", (ptrdiff_t)bytes);
  /* A driver that builds a structure node by node should not pay a page for each. */
  if (++buffers > MAPPED_BUFFERS && bytes < PAGE) {
    void *node = aligned_alloc(LINE, (bytes / LINE + 1) * LINE);
    if (node)
      return memset(node, 0, bytes);
  }
  size_t offset = payoff_placement_random() % (PAGE / LINE) * LINE;
  /* Populated, or pages that are only read would all be the kernel's one zero page. */
  char *pages = mmap(NULL, offset + bytes + LINE, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED)
    payoff_die("out of memory for a buffer of %zu bytes; see the kernel's `memory_mb`", bytes);
  return pages + offset;
}

size_t payoff_element_size(uint64_t type) {
  static const size_t sizes[] = {1, 2, 4, 8, 4, 8};
  if (type > PAYOFF_F64)
    payoff_die("payoff_output takes a payoff_type first, then a count");
  return sizes[type];
}

void *payoff_output(enum payoff_type type, size_t count) {
  size_t bytes;
  if (__builtin_mul_overflow(payoff_element_size(type), count, &bytes))
    payoff_die("the driver asks for an output of %td elements", (ptrdiff_t)count);
  struct payoff_buffer output = {type, count, payoff_input(bytes)};
  struct payoff_buffer *grown = realloc(payoff_outputs, (payoff_output_count + 1) * sizeof output);
  if (!grown)
    payoff_die("out of memory for the list of outputs");
  payoff_outputs = grown;
  payoff_outputs[payoff_output_count++] = output;
  return output.data;
}
