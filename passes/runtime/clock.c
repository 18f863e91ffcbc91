/* Times the loops that the plugin has probed, in a program that is linked with this file.

   A span is the time from one probe to the next, and belongs to the innermost probed loop that the
   thread is in. The clock is read after all earlier instructions and before any later one, and this
   file's own work lies between two spans. What remains of it in a span is the same for all, and is
   measured by timing an empty loop, whose id is 0.

   Every process of a run adds to the table in "../payoff-loops", which `agent/src/run/program/
   loop_costs.rs` reads. A probe keeps all registers, so nothing here may use a float or a vector.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
  SLOTS = 1 << 13,
  DEEPEST = 1 << 8,
  /* Only a longer span can hold a time in which the thread did not run. */
  LONG_NS = 200000,
  CALIBRATION_NS = 500000,
  FIRST_EMPTY_LOOPS = 256,
  RATE_BITS = 20,
};

struct loop {
  /* Its id plus one, or 0 in a free slot. */
  uint64_t key;
  uint64_t entries, exits, spans, ticks;
};

struct table {
  /* The clock's rate, as two lengths of one time. */
  uint64_t ticks, ns;
  struct loop loops[SLOTS];
};

static struct table *table;
/* In fixed point. */
static uint64_t ticks_per_ns;
static uint64_t long_ticks;

static _Thread_local struct {
  /* A ring, since a loop that is left by a jump stays in it. */
  struct loop *open[DEEPEST];
  uint64_t depth, span_start;
  /* The clock and the thread's CPU time, read together. */
  uint64_t checked_ticks, checked_cpu_ns;
  bool is_timing_empty_loop;
} thread;

/* Each routine saves the registers that C may change. Its fences keep that out of the loop's time.
 */
#if defined(__x86_64__)
#define ROUTINE(name, body)                                                                        \
  __asm__(".text\n.p2align 6\n.globl " name "\n.hidden " name "\n" name ":\nlfence\n"              \
          ".irp r,rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11,rbp\npush %\\r\n.endr\n"                       \
          "mov 88(%rsp), %edi\nmov %rsp, %rbp\nand $-16, %rsp\ncall " body "\nmov %rbp, %rsp\n"    \
          ".irp r,rbp,r11,r10,r9,r8,rdi,rsi,rdx,rcx,rax\npop %\\r\n.endr\nlfence\nret")
#define EMPTY_PROBE(name) "lea -128(%%rsp), %%rsp\npush $0\ncall " name "\nlea 136(%%rsp), %%rsp\n"

static inline uint64_t read_clock(void) {
  uint32_t low, high;
  __asm__ volatile("lfence\nrdtsc" : "=a"(low), "=d"(high)::"memory");
  return (uint64_t)high << 32 | low;
}
#elif defined(__aarch64__)
#define SAVED ".irp r,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,30\n"
#define ROUTINE(name, body)                                                                        \
  __asm__(".text\n.p2align 6\n.globl " name "\n.hidden " name "\n" name ":\nisb\n"                 \
          "sub sp, sp, #256\n" SAVED "str x\\r, [sp, #8 * \\r]\n.endr\nbl " body "\n" SAVED        \
          "ldr x\\r, [sp, #8 * \\r]\n.endr\nadd sp, sp, #256\nisb\nret")
#define EMPTY_PROBE(name)                                                                          \
  "stp x0, x30, [sp, #-16]!\nmov w0, #0\nbl " name "\nldp x0, x30, [sp], #16\n"

static inline uint64_t read_clock(void) {
  uint64_t ticks;
  __asm__ volatile("isb\nmrs %0, cntvct_el0" : "=r"(ticks)::"memory");
  return ticks;
}
#elif defined(__riscv)
#define SAVED ".irp r,1,5,6,7,11,12,13,14,15,16,17,28,29,30,31\n"
#define ROUTINE(name, body)                                                                        \
  __asm__(".text\n.p2align 6\n.globl " name "\n.hidden " name "\n" name ":\nfence\n"               \
          "addi sp, sp, -256\n" SAVED "sd x\\r, 8 * \\r(sp)\n.endr\ncall " body "\n" SAVED         \
          "ld x\\r, 8 * \\r(sp)\n.endr\naddi sp, sp, 256\nfence\nret")
#define EMPTY_PROBE(name)                                                                          \
  "addi sp, sp, -16\nsd a0, 0(sp)\nsd ra, 8(sp)\nli a0, 0\ncall " name "\n"                        \
  "ld a0, 0(sp)\nld ra, 8(sp)\naddi sp, sp, 16\n"

static inline uint64_t read_clock(void) {
  uint64_t ticks;
  __asm__ volatile("fence\nrdtime %0" : "=r"(ticks)::"memory");
  return ticks;
}
#endif

ROUTINE("payoff_loop_enter", "payoff_entered");
ROUTINE("payoff_loop_leave", "payoff_left");

/* The C library's `clock_gettime` may use vector registers. */
static uint64_t nanoseconds(clockid_t clock) {
  struct timespec time;
  syscall(SYS_clock_gettime, clock, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

#define ADD(sum, more) __atomic_fetch_add(&(sum), more, __ATOMIC_RELAXED)

/* Null if the table is full. */
static struct loop *find_loop(uint32_t id) {
  uint64_t key = (uint64_t)id + 1;
  for (uint32_t tried = 0; tried < SLOTS; tried++) {
    struct loop *loop = &table->loops[(id + tried) % SLOTS];
    uint64_t found = __atomic_load_n(&loop->key, __ATOMIC_RELAXED);
    if (!found && __atomic_compare_exchange_n(&loop->key, &found, key, false, __ATOMIC_RELAXED,
                                              __ATOMIC_RELAXED))
      return loop;
    if (found == key)
      return loop;
  }
  return NULL;
}

/* The ticks in which the thread did not run, from the last check until `now`. */
static uint64_t check_cpu_time(uint64_t now) {
  uint64_t cpu_ns = nanoseconds(CLOCK_THREAD_CPUTIME_ID), passed = now - thread.checked_ticks;
  uint64_t ran = (unsigned __int128)(cpu_ns - thread.checked_cpu_ns) * ticks_per_ns >> RATE_BITS;
  thread.checked_cpu_ns = cpu_ns;
  thread.checked_ticks = read_clock();
  return passed > ran ? passed - ran : 0;
}

static __attribute__((noinline)) void time_empty_loop(void) {
  uint64_t depth = thread.depth;
  struct loop *outermost = thread.open[0];
  thread.depth = 0, thread.is_timing_empty_loop = true;
  __asm__ volatile(EMPTY_PROBE("payoff_loop_enter") EMPTY_PROBE("payoff_loop_leave")::
                       : "cc", "memory");
  thread.depth = depth, thread.is_timing_empty_loop = false;
  thread.open[0] = outermost;
}

/* A check comes shortly before each span, so that a pause which the next one finds was in the span.
   The empty loop is timed as often, since the machine's speed drifts. */
static inline void begin_span(void) {
  thread.span_start = read_clock();
  if (thread.span_start - thread.checked_ticks > long_ticks && !thread.is_timing_empty_loop) {
    check_cpu_time(0);
    time_empty_loop();
    thread.span_start = read_clock();
  }
}

static inline void end_span(uint64_t now) {
  uint64_t ticks = now - thread.span_start;
  if (ticks > long_ticks) {
    uint64_t paused = check_cpu_time(now);
    ticks -= paused < ticks ? paused : ticks;
  }
  struct loop *loop = thread.open[(thread.depth - 1) % DEEPEST];
  ADD(loop->ticks, ticks);
  ADD(loop->spans, 1);
}

__attribute__((visibility("hidden"))) void payoff_entered(uint32_t id) {
  if (!table)
    return;
  uint64_t now = thread.depth ? read_clock() : 0;
  struct loop *loop = find_loop(id);
  if (!loop)
    return;
  if (thread.depth)
    end_span(now);
  ADD(loop->entries, 1);
  thread.open[thread.depth++ % DEEPEST] = loop;
  begin_span();
}

/* An exit counts only if every loop within has had its own. Otherwise one of those was left by an
   exception or a `longjmp`, and has been charged with this loop's time since. */
__attribute__((visibility("hidden"))) void payoff_left(uint32_t id) {
  uint64_t now = read_clock();
  if (!table)
    return;
  for (uint64_t within = 0; within < thread.depth && within < DEEPEST; within++) {
    struct loop *loop = thread.open[(thread.depth - 1 - within) % DEEPEST];
    if (loop->key != (uint64_t)id + 1)
      continue;
    end_span(now);
    ADD(loop->exits, within == 0);
    thread.depth -= within + 1;
    if (thread.depth)
      begin_span();
    return;
  }
}

struct moment {
  uint64_t ticks, ns;
};

/* The closest of several readings, since the thread may be stopped in any one. */
static struct moment read_both_clocks(void) {
  struct moment best = {0, 0};
  uint64_t least = UINT64_MAX;
  for (int reading = 0; reading < 8; reading++) {
    uint64_t before = read_clock(), ns = nanoseconds(CLOCK_MONOTONIC_RAW);
    uint64_t width = read_clock() - before;
    if (width < least)
      least = width, best = (struct moment){before + width / 2, ns};
  }
  return best;
}

/* If there can be no table, the program runs on, and its runner says that it left no times. */
static __attribute__((constructor(101))) void open_table(void) {
  int file = open("../payoff-loops", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0)
    return;
  struct table *shared =
      ftruncate(file, sizeof *shared)
          ? MAP_FAILED
          : mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (shared == MAP_FAILED)
    return;

  struct moment first = read_both_clocks(), last = first;
  while (last.ns - first.ns < CALIBRATION_NS)
    last = read_both_clocks();
  ADD(shared->ticks, last.ticks - first.ticks);
  ADD(shared->ns, last.ns - first.ns);
  ticks_per_ns = ((last.ticks - first.ticks) << RATE_BITS) / (last.ns - first.ns);
  long_ticks = LONG_NS * ticks_per_ns >> RATE_BITS;
  table = shared;
  check_cpu_time(0);
  for (int loop = 0; loop < FIRST_EMPTY_LOOPS; loop++)
    time_empty_loop();
}
