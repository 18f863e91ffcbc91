/* A kernel's process. With --serve it obeys the agent over the socket on its standard
   input; with --calls=N it makes N calls and prints the outputs, for a person to debug.
   --strict-calls=N does the same for the calls of agent/src/run/check/strict.rs. */
#include "harness.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* These mirror agent/src/run/process.rs. An agent may be of another release, so an operation keeps
   its number and meaning, and a new one comes with a new revision. */
enum operation {
  SET_UP,
  CALL,
  TIME,
  SEND_OUTPUTS,
  COUNT_EVENTS,
  COUNT_INSTRUCTIONS,
  /* Since revision 1. */
  SUMMARIZE,
  INSPECT_REGIONS,
  PROTECT_REGION,
  /* Since revision 2. */
  STRICT_CALL,
  INSPECT_CONVENTION,
  /* Since revision 3. */
  SEND_OUTPUT_NAME,
  SEND_WITHHELD,
};
enum { REVISION = 3 };
struct request {
  uint64_t operation, first, second, third;
};
enum { MOST_COUNTERS = 32, MOST_BLOCKS = 64 };

static int agent, counters[MOST_COUNTERS], counter_count;

static void send_all(const void *data, size_t bytes) {
  for (const char *rest = data; bytes;) {
    ssize_t sent = write(agent, rest, bytes);
    if (sent <= 0)
      _exit(0);
    rest += sent, bytes -= sent;
  }
}

/* Counters arrive as file descriptors beside a request. */
static struct request receive(void) {
  struct request request;
  struct iovec body = {&request, sizeof request};
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof counters)];
  struct msghdr message = {
      .msg_iov = &body, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  if (recvmsg(agent, &message, MSG_WAITALL) != sizeof request)
    _exit(0);
  struct cmsghdr *header = CMSG_FIRSTHDR(&message);
  if (header) {
    counter_count = (int)((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    memcpy(counters, CMSG_DATA(header), counter_count * sizeof(int));
  }
  return request;
}

static void send_text(const char *text) {
  uint64_t length = text ? strlen(text) : 0;
  send_all(&length, sizeof length);
  send_all(text, length);
}

static void send_outputs(void) {
  payoff_collect();
  send_all(&payoff_output_count, sizeof payoff_output_count);
  for (uint64_t i = 0; i < payoff_output_count; i++) {
    struct payoff_buffer output = payoff_outputs[i];
    send_all((uint64_t[]){output.type, output.count}, 2 * sizeof(uint64_t));
    send_all(output.data, output.count * payoff_element_size(output.type));
  }
}

static void send_summaries(uint64_t calls, uint64_t every, int adds_floats) {
  uint64_t count = payoff_output_count;
  struct payoff_summary *summaries = calloc(count + 1, sizeof *summaries);
  if (!summaries)
    payoff_die("out of memory for checking the outputs; see the kernel's `memory_mb`");
  payoff_summarize_calls(calls, every, adds_floats, summaries, count);
  send_all(&count, sizeof count);
  send_all(summaries, count * sizeof *summaries);
  free(summaries);
}

static void send_region_flags(void) {
  static uint8_t flags[4096];
  send_all(&payoff_region_count, sizeof payoff_region_count);
  for (uint64_t index = 0; index < payoff_region_count;) {
    size_t count = 0;
    while (count < sizeof flags && index < payoff_region_count)
      flags[count++] = payoff_inspect_region(index++);
    send_all(flags, count);
  }
}

static void send_convention(void) {
  struct payoff_convention convention = payoff_inspect_convention();
  send_all(&convention, sizeof convention);
}

/* The linker script marks the kernel's code. */
extern char payoff_kernel_start[], payoff_kernel_end[];

/* File pages keep their physical addresses from run to run. Writing to them gives this
   process its own. A system that forbids writable code keeps the shared ones. */
static void move_kernel_to_fresh_pages(void) {
  uintptr_t page = sysconf(_SC_PAGESIZE);
  char *first = payoff_kernel_start - (uintptr_t)payoff_kernel_start % page;
  size_t bytes = payoff_kernel_end - first;
  if (mprotect(first, bytes, PROT_READ | PROT_WRITE | PROT_EXEC))
    return;
  for (volatile char *byte = first; byte < payoff_kernel_end; byte += page)
    *byte = *byte;
  mprotect(first, bytes, PROT_READ | PROT_EXEC);
}

__attribute__((noinline, noreturn)) static void serve(void) {
  payoff_setup();
  static struct payoff_timing blocks[MOST_BLOCKS];
  const uint64_t done = 0, revision = REVISION;
  send_all(&revision, sizeof revision);
  for (;;) {
    struct request request = receive();
    switch (request.operation) {
    case TIME:
      payoff_time_blocks(request.first, request.second, blocks, request.third);
      send_all(blocks, request.third * sizeof *blocks);
      continue;
    case SEND_OUTPUTS:
      send_outputs();
      continue;
    case COUNT_EVENTS:
      payoff_count_events(counters, counter_count, request.first, (int)request.second);
      break;
    case COUNT_INSTRUCTIONS:
      payoff_count_instructions(request.first);
      break;
    case SUMMARIZE:
      send_summaries(request.first, request.second, (int)request.third);
      continue;
    case INSPECT_REGIONS:
      send_region_flags();
      continue;
    case PROTECT_REGION:
      payoff_protect_region(request.first);
      break;
    case STRICT_CALL:
      payoff_strict_calls(request.first);
      break;
    case INSPECT_CONVENTION:
      send_convention();
      continue;
    case SEND_OUTPUT_NAME:
      send_text(request.first < payoff_output_count ? payoff_outputs[request.first].name : NULL);
      continue;
    case SEND_WITHHELD:
      send_text(payoff_withheld);
      continue;
    default:
      payoff_plain_calls(request.first);
    }
    send_all(&done, sizeof done);
  }
}

/* A kernel may have a `main` of its own, if the link has --wrap=main to put this one first. */
int payoff_main(int argc, char **argv) __asm__("__wrap_main");
int main(int argc, char **argv) __attribute__((weak, alias("__wrap_main")));

static int is_serving(int argc, char **argv) { return argc > 1 && !strcmp(argv[1], "--serve"); }

/* Runs before the kernel's static constructors, which may hang or print like any of its code. */
static void meet_the_agent(int argc, char **argv) {
  int (*volatile entry)(int, char **) = main;
  if (entry != payoff_main)
    payoff_die("the kernel or its driver defines `main`; add -Wl,--wrap=main to its `flags`");
  if (!is_serving(argc, argv))
    return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  /* A kernel that prints on every call fills its log, and carries on. */
  signal(SIGXFSZ, SIG_IGN);
  /* Standard output is the null device, so a kernel that reads its input finds none. */
  agent = dup(STDIN_FILENO);
  dup2(STDOUT_FILENO, STDIN_FILENO);
  /* The first request shows that the agent lives, and has set this process's limits. */
  payoff_seed_placement(receive().first);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const run_first)(int, char **) = meet_the_agent;

static void serve_the_agent(void) {
  move_kernel_to_fresh_pages();
  /* Both sides of a pair get the same place in the stack's page. */
  uintptr_t depth = (uintptr_t)__builtin_frame_address(0) % 4096;
  volatile char *gap = __builtin_alloca(depth + payoff_placement_random() % 256 * 16 + 16);
  *gap = 0;
  serve();
}

static void print_element(uint64_t type, const void *data, uint64_t index) {
  switch (type) {
  case PAYOFF_I8:
    printf("%d\n", ((const int8_t *)data)[index]);
    break;
  case PAYOFF_I16:
    printf("%d\n", ((const int16_t *)data)[index]);
    break;
  case PAYOFF_I32:
    printf("%" PRId32 "\n", ((const int32_t *)data)[index]);
    break;
  case PAYOFF_I64:
    printf("%" PRId64 "\n", ((const int64_t *)data)[index]);
    break;
  case PAYOFF_F32:
    printf("%.9g\n", ((const float *)data)[index]);
    break;
  default:
    printf("%.17g\n", ((const double *)data)[index]);
  }
}

static void print_writes(void) {
  uint64_t inputs = 0, outputs = 0;
  for (uint64_t index = 0; index < payoff_region_count; index++) {
    uint8_t flags = payoff_inspect_region(index);
    const char *kind = flags & PAYOFF_IS_OUTPUT ? "output" : "input";
    uint64_t number = flags & PAYOFF_IS_OUTPUT ? outputs++ : inputs++;
    if (flags & PAYOFF_WRITTEN_BEFORE)
      printf("wrote before the start of %s %" PRIu64 "\n", kind, number);
    if (flags & PAYOFF_WRITTEN_INSIDE)
      printf("wrote into %s %" PRIu64 "\n", kind, number);
    if (flags & PAYOFF_WRITTEN_AFTER)
      printf("wrote past the end of %s %" PRIu64 "\n", kind, number);
  }
}

static void print_convention(void) {
  struct payoff_convention convention = payoff_inspect_convention();
  if (convention.clobbered)
    printf("left callee-saved registers changed: mask %#" PRIx64 "\n", convention.clobbered);
  if (convention.float_mode != convention.first_float_mode)
    printf("left the floating-point mode changed: %#" PRIx64 "\n", convention.float_mode);
}

int payoff_main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  payoff_params = argv + 2;
  payoff_note_float_mode();
  if (is_serving(argc, argv))
    serve_the_agent();
  int is_strict = !strncmp(mode, "--strict-calls=", 15);
  if (!is_strict && strncmp(mode, "--calls=", 8) != 0)
    payoff_die("usage: %s --calls=N [PARAM=VALUE...]", argv[0]);
  payoff_setup();
  for (uint64_t index = 0; index < payoff_region_count; index++)
    payoff_inspect_region(index);
  (is_strict ? payoff_strict_calls : payoff_plain_calls)(strtoull(strchr(mode, '=') + 1, NULL, 10));
  payoff_collect();
  print_convention();
  print_writes();
  for (uint64_t output = 0; output < payoff_output_count; output++)
    for (uint64_t index = 0; index < payoff_outputs[output].count; index++) {
      printf("output %" PRIu64 " [%" PRIu64 "] = ", output, index);
      print_element(payoff_outputs[output].type, payoff_outputs[output].data, index);
    }
  return 0;
}
