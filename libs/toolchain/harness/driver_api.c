/* The parameters, random numbers and requests that payoff.h offers to drivers. */
#include "harness.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char **payoff_params;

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

const char *payoff_withheld;
static void (*collector)(uint64_t);

void payoff_withhold_verdict(const char *reason) { payoff_withheld = reason; }
void payoff_before_checks(void (*collect)(uint64_t calls)) { collector = collect; }

void payoff_collect(void) {
  if (collector)
    collector(payoff_next_call);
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
