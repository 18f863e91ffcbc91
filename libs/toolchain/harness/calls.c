/* The loops that call the driver: plain, strict, timed and counted. */
#include "harness.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

/* The instrument itself must sit the same way in every executable. */
#define STEADY __attribute__((noinline, aligned(64)))

uint64_t payoff_next_call;
static uint64_t reset_every = 1;

void payoff_reset_every(uint64_t calls) {
  if (!calls)
    payoff_die("payoff_reset_every needs at least one call");
  reset_every = calls;
}

/* Resets if that is due, and gives how many of `calls` may run before the next reset. */
static uint64_t begin_stretch(uint64_t calls) {
  if (!payoff_reset)
    return calls;
  uint64_t done = payoff_next_call % reset_every;
  if (!done)
    payoff_reset(payoff_next_call);
  return calls < reset_every - done ? calls : reset_every - done;
}

static uint64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static uint64_t now(void) { return read_clock(CLOCK_MONOTONIC); }

/* A shorter theft is left to trimming, which spares most blocks two system calls. */
enum { SHORTEST_PREEMPTION_NS = 150000 };

static int has_had_a_child(void) {
  siginfo_t living;
  struct rusage collected;
  getrusage(RUSAGE_CHILDREN, &collected);
  return collected.ru_maxrss || !waitid(P_ALL, 0, &living, WEXITED | WNOHANG | WNOWAIT);
}

/* The time that the core has spent on others since this was last called. A kernel that sleeps,
   or has a child work for it, gives the core up by itself, and that time stays on its account. */
static uint64_t time_taken_away(void) {
  static uint64_t last_wall, last_cpu;
  static long last_sleeps;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  uint64_t cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID), wall = now();
  int64_t away = (int64_t)(wall - last_wall) - (int64_t)(cpu - last_cpu);
  int slept = usage.ru_nvcsw != last_sleeps;
  last_wall = wall, last_cpu = cpu, last_sleeps = usage.ru_nvcsw;
  return slept || away < SHORTEST_PREEMPTION_NS || has_had_a_child() ? 0 : away;
}

static uint64_t own_time(uint64_t span) {
  if (span < SHORTEST_PREEMPTION_NS)
    return span;
  uint64_t away = time_taken_away();
  return away < span ? span - away : span;
}

STEADY void payoff_repeat(void (*run)(uint64_t), uint64_t first, uint64_t calls) {
#pragma clang loop unroll(disable)
  for (uint64_t call = first; call != first + calls; call++)
    run(call);
}

static void run_calls(uint64_t calls) {
  payoff_repeat(payoff_run, payoff_next_call, calls);
  payoff_next_call += calls;
}

void payoff_plain_calls(uint64_t calls) {
  for (uint64_t stretch; calls; calls -= stretch) {
    stretch = begin_stretch(calls);
    run_calls(stretch);
  }
}

/* Watching costs many times what a short call does. */
enum { WATCHED_CALLS = 4096 };

void payoff_strict_calls(uint64_t calls) {
  if (!payoff_next_call)
    payoff_pattern_margins();
  for (; calls && payoff_next_call < WATCHED_CALLS; calls--) {
    begin_stretch(1);
    payoff_run_watched(payoff_next_call++);
  }
  payoff_plain_calls(calls);
}

/* Times each stretch alone, less an empty interval read right beside it. */
STEADY static struct payoff_timing time_between_resets(uint64_t calls) {
  int64_t inside = 0;
  uint64_t block = 0, mark = now();
  for (uint64_t stretch; calls; calls -= stretch) {
    stretch = begin_stretch(calls);
    block += own_time(now() - mark);
    uint64_t before = now(), start = now();
    run_calls(stretch);
    mark = now();
    uint64_t empty = own_time(start - before), call = own_time(mark - start);
    inside += (int64_t)call - (int64_t)empty;
    block += call + 2 * empty;
  }
  return (struct payoff_timing){inside > 0 ? inside : 1, block, reset_every};
}

STEADY static struct payoff_timing time_together(uint64_t calls) {
  uint64_t start = now();
  run_calls(calls);
  uint64_t span = own_time(now() - start);
  return (struct payoff_timing){span, span, 0};
}

void payoff_time_blocks(uint64_t warm_up, uint64_t calls, struct payoff_timing *blocks,
                        uint64_t count) {
  payoff_plain_calls(warm_up);
  time_taken_away();
  for (uint64_t block = 0; block < count; block++)
    blocks[block] = payoff_reset ? time_between_resets(calls) : time_together(calls);
}

STEADY static void do_nothing(uint64_t call) { __asm__ volatile("" : : "r"(call)); }

void payoff_count_events(const int *counters, int count, uint64_t calls, int idle) {
  /* Idle, the counters are switched as often as they are for real. */
  uint64_t idle_stretch = payoff_reset ? reset_every : calls;
  for (uint64_t stretch; calls; calls -= stretch) {
    stretch = !idle ? begin_stretch(calls) : calls < idle_stretch ? calls : idle_stretch;
    for (int i = 0; i < count; i++)
      ioctl(counters[i], PERF_EVENT_IOC_ENABLE, 0);
    /* Idle, the loop goes round once: what is left is the cost of switching the counters. */
    payoff_repeat(idle ? do_nothing : payoff_run, payoff_next_call, idle ? 1 : stretch);
    for (int i = 0; i < count; i++)
      ioctl(counters[i], PERF_EVENT_IOC_DISABLE, 0);
    payoff_next_call += idle ? 0 : stretch;
  }
}

/* The QEMU plugin knows the next four functions by their addresses. It counts from the
   first marker to the second, outside these functions, and writes its counts at the third. */
STEADY void payoff_marker_start(void) { __asm__ volatile(""); }
STEADY void payoff_marker_stop(void) { __asm__ volatile("nop"); }
STEADY void payoff_marker_report(void) { __asm__ volatile("nop; nop"); }

STEADY void payoff_count_instructions(uint64_t calls) {
  uint64_t stretch = payoff_reset ? 1 : calls;
  for (; calls; calls -= stretch) {
    begin_stretch(stretch);
    payoff_marker_start();
    if (payoff_reset)
      payoff_run(payoff_next_call);
    else
      payoff_repeat(payoff_run, payoff_next_call, stretch);
    payoff_marker_stop();
    payoff_next_call += stretch;
  }
  payoff_marker_report();
}
