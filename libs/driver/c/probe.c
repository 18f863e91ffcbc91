/* Tries inputs on the instrumented function, before there is a sweep. Its arguments are a file of
   trials and a file for their outcomes, with a line for each. src/probe/mod.rs is the other end. */
#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

enum ending { RUNNING, FINISHED, CRASHED, STRAYED, TOO_LONG, OVERRAN };
enum growth { FIXED, GROWS, IS_MEASURED };
enum { FENCE_BYTES = 16 << 20, MOST_BYTES = 64 << 20, GLOBAL_PADDING = 4096, MOST_BOUNDS = 256 };
enum { DIRT = 0xaa, DIRTY_BYTES = 1 << 15 };

static struct {
  char *mapping;
  size_t open_bytes;
  int growth, may_lead;
} fences[BLOCK_COUNT + 1];

static sigjmp_buf escape;
static volatile int is_running;
static char *fault_address;
static uint64_t steps, most_steps, most_bytes;
static unsigned char visits[VISIT_COUNT + 1], indeterminate[BLOCK_COUNT + 1];
static int is_undefined, is_finite, is_steady, is_dirty;

static void end_call(enum ending ending) {
  if (is_running)
    siglongjmp(escape, ending);
}

/* The instrumented code calls these. */

void payoff_probe_visit(int block) {
  visits[block] += visits[block] < 2;
  if (++steps > most_steps)
    end_call(TOO_LONG);
}

void payoff_probe_undefined(int holds) { is_undefined |= holds; }

void payoff_probe_stray(int holds) {
  if (holds)
    end_call(STRAYED);
}

static char *global_ends[MOST_BOUNDS];
static size_t bound_count;

void payoff_probe_bounds(char *start, size_t bytes) {
  if (bound_count < MOST_BOUNDS)
    global_ends[bound_count++] = start + bytes;
}

void payoff_probe_access(char *address) {
  for (size_t i = 0; address >= __executable_start && address < _end && i < bound_count; i++)
    payoff_probe_stray((uintptr_t)address - (uintptr_t)global_ends[i] < GLOBAL_PADDING);
}

void payoff_probe_register(void);
static void find_globals(void);
static void *const passed_params[PARAM_COUNT + 1];

static void on_signal(int number, siginfo_t *fault, void *context) {
  (void)context;
  fault_address = fault->si_addr;
  end_call(number == SIGPROF ? TOO_LONG : number == SIGSEGV ? OVERRAN : CRASHED);
  if (number != SIGPROF)
    _exit(0);
}

/* A local variable that still holds the dirt has not been given a value. */
static void examine(struct local *local, char *address) {
  size_t values = 0, blank = 0;
  if (!local->layout)
    local->treatment = LEFT_ALONE;
  if (local->treatment == COMPARED && is_dirty) {
    for (const struct field *field = local->layout->fields; field->path; field++)
      for (size_t j = 0; j < field->count; j++, values++) {
        const char *at = address + field->offset + j * field->stride;
        blank +=
            (unsigned char)*at == DIRT && (field->width || !memcmp(at, at + 1, field->bytes - 1));
      }
    if (blank || local->layout->bytes > DIRTY_BYTES / 2)
      local->treatment = blank == values ? FILLED_IN : LEFT_ALONE;
  }
  if (local->treatment == FILLED_IN)
    fill_in(local, address);
}

__attribute__((noinline)) static void dirty_the_stack(int dirt) {
  char stack[DIRTY_BYTES];
  memset(stack, dirt, sizeof stack);
  __asm__ volatile("" : : "r"(stack) : "memory");
}

/* What a number or a lane holds where the code leaves it undefined. */
char payoff_probe_dirt[8192];

static void before_call(void) {
  memset(payoff_probe_dirt, is_dirty ? DIRT : 0x11, sizeof payoff_probe_dirt);
  dirty_the_stack(is_dirty ? DIRT : 0x11);
}

static char *fenced(struct block *block, int side) {
  __typeof__(*fences) *fence = &fences[block - blocks];
  size_t bytes = all_bytes(block), room = round_up(bytes, sysconf(_SC_PAGESIZE));
  if (!fence->mapping)
    fence->mapping = mmap(NULL, MOST_BYTES + 2 * FENCE_BYTES, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  char *open = fence->mapping + FENCE_BYTES;
  if (room > fence->open_bytes)
    mprotect(open, room, PROT_READ | PROT_WRITE);
  else if (room < fence->open_bytes)
    mprotect(open + room, fence->open_bytes - room, PROT_NONE);
  fence->open_bytes = room;
  return side == PAYOFF_FENCE_AFTER ? open + room - bytes : open;
}

/* Of the outputs that have been taken, which it then discards. */
static uint64_t digest_outputs(void) {
  uint64_t digest = 0;
  for (struct output *output = outputs; output < outputs + output_count; output++) {
    size_t size = size_of(output->type);
    for (char *at = output->values; at < output->values + output->count * size; at += size) {
      uint64_t bits = size == 8   ? *(uint64_t *)at
                      : size == 4 ? *(uint32_t *)at
                      : size == 2 ? *(uint16_t *)at
                                  : *at;
      digest = digest * 31 + bits;
      if (output->type >= PAYOFF_F32)
        is_finite &= size == 4 ? (bits >> 23 & 255) != 255 : (bits >> 52 & 2047) != 2047;
    }
    free(output->name), free(output->values);
  }
  output_count = next_output = 0;
  return digest;
}

/* One for each block, and the last for the stubs' logs. */
static void sum_up_outputs(uint64_t *digests) {
  is_finite = 1;
  digests[BLOCK_COUNT] = digest_outputs();
  for (EACH_BLOCK(block)) {
    if (block->flags & IS_CHECKED)
      keep_block(block);
    digests[block - blocks] = digest_outputs();
  }
}

static enum ending attempt(int side, uint64_t *digests) {
  for (EACH_BLOCK(block))
    put_block(block, block->global ? block->global : fenced(block, side));
  for (EACH_BLOCK(block))
    fill_slots(block);
  memset(visits, 0, sizeof visits);
  steps = is_undefined = output_count = next_output = allocation_count = 0;
  is_dirty = side == PAYOFF_FENCE_AFTER;
  enum ending ending = sigsetjmp(escape, 1);
  if (ending == RUNNING) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {.tv_sec = 5}}, NULL);
    is_running = 1;
    call_watched();
    if (digests)
      sum_up_outputs(digests);
    release_memory();
    ending = FINISHED;
  }
  is_running = is_noting = 0;
  return ending;
}

/* Makes room for the access that overran. */
static enum ending grow(void) {
  for (EACH_BLOCK(block)) {
    __typeof__(*fences) *fence = &fences[block - blocks];
    if (!fence->mapping ||
        (uintptr_t)fault_address - (uintptr_t)fence->mapping >= MOST_BYTES + 2 * FENCE_BYTES)
      continue;
    ptrdiff_t offset = fault_address - block->start;
    size_t bytes = block->layout->bytes, *length = offset < 0 ? &block->lead : &block->count;
    size_t needed =
        offset < 0 ? -offset / bytes + 1 : offset / bytes + 1 - total(block) + block->count;
    *length = needed > 2 * *length ? needed : 2 * *length;
    return (offset < 0 ? fence->may_lead : fence->growth != FIXED) ? RUNNING : STRAYED;
  }
  return CRASHED;
}

static enum ending run_trial(void) {
  for (int is_first = 1;; is_first = 0) {
    for (EACH_BLOCK(block))
      if (!block->global &&
          (block->count > MOST_BYTES || all_bytes(block) > (is_first ? MOST_BYTES : most_bytes)))
        return is_first ? TOO_LONG : STRAYED;
    for (EACH_BLOCK(block))
      make(block);
    uint64_t digests[3][BLOCK_COUNT + 1] = {{0}};
    enum ending ending = attempt(PAYOFF_FENCE_AFTER, digests[0]);
    if (ending == FINISHED)
      ending = attempt(PAYOFF_FENCE_BEFORE, digests[1]);
    is_steady = !memcmp(digests[0], digests[1], sizeof *digests);
    /* Those two had other addresses and other dirt. A third tells that from a function with state.
     */
    if (ending == FINISHED && !is_steady)
      ending = attempt(PAYOFF_FENCE_BEFORE, digests[2]);
    for (size_t i = 0; i < BLOCK_COUNT; i++)
      indeterminate[i] = digests[0][i] != digests[1][i] && digests[1][i] == digests[2][i];
    if (ending != OVERRAN || (ending = grow()) != RUNNING)
      return ending;
  }
}

/* Finds the least `*length` from `least` up with which a call still finishes. */
static void shrink(struct block *block, size_t *length, size_t least, int side) {
  for (size_t enough = *length;;) {
    *length = least + (enough - least) / 2;
    for (EACH_BLOCK(each))
      if (each == block || each->parent)
        make(each);
    if (least >= enough)
      return;
    if (attempt(side, NULL) == FINISHED)
      enough = *length;
    else
      least = *length + 1;
  }
}

static int read_trial(FILE *trials) {
  int is_whole = fscanf(trials, "%" SCNu64 "%" SCNu64, &most_steps, &most_bytes) == 2;
  for (size_t i = 0; i < PARAM_COUNT; i++)
    is_whole &= fscanf(trials, "%" SCNu64, (uint64_t *)passed_params[i]) == 1;
  for (EACH_BLOCK(block)) {
    struct data *data = &block->data;
    is_whole &= fscanf(trials, "%zu%zu%d%d%lf%lf%u%" SCNu64 "%d", &block->count, &block->lead,
                       &fences[block - blocks].growth, &fences[block - blocks].may_lead, &data->low,
                       &data->high, &data->distribution, &data->seed, &data->is_terminated) == 9;
  }
  return is_whole;
}

/* A function that calls `exit` has not finished. */
static void on_exit_call(void) { _exit(0); }

/* The source may have a `main` of its own. */
int __wrap_main(int argc, char **argv) {
  static char signal_stack[1 << 17];
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
  const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGPROF};
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
    sigaction(signals[i], &action, NULL);
  atexit(on_exit_call);
  stack_top = __builtin_frame_address(0);
  payoff_probe_register();
  find_globals();
  FILE *trials = fopen(argv[argc - 2], "r"), *outcomes = fopen(argv[argc - 1], "w");
  while (read_trial(trials)) {
    has_lost_a_pointer = 0;
    enum ending ending = run_trial();
    fprintf(outcomes, "%d %" PRIu64 " %d %d %d %d v", ending, steps, is_undefined, is_finite,
            is_steady, has_lost_a_pointer);
    for (size_t i = 0; i < VISIT_COUNT; i++)
      fputc('0' + visits[i], outcomes);
    fputs(" l", outcomes);
    for (size_t i = 0; i < LOCAL_COUNT; i++)
      fputc('0' + locals[i].treatment, outcomes);
    fputs(" i", outcomes);
    for (size_t i = 0; i < BLOCK_COUNT; i++)
      fputc('0' + indeterminate[i], outcomes);
    for (EACH_BLOCK(block)) {
      if (ending == FINISHED && fences[block - blocks].growth == IS_MEASURED) {
        shrink(block, &block->count, 1, PAYOFF_FENCE_AFTER);
        shrink(block, &block->lead, 0, PAYOFF_FENCE_BEFORE);
      }
      fprintf(outcomes, " %zu %zu", block->count, block->lead);
    }
    fputc('\n', outcomes);
    fflush(outcomes);
  }
  _exit(0);
}
