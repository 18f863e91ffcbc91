/* Counts the instructions of each loop that the pass plugin has put marks around.

   A mark is a jump over eight bytes: a signature, and the loop's id. An instruction belongs to the
   innermost marked loop that its thread is in. `passes/runtime/clock.c` keeps the same account. */
#include "plugin.h"

#include <pthread.h>
#include <string.h>

enum { ENTERING = 0x3ee0f7a9, LEAVING = 0x3ce0f7a9, DEEPEST = 1 << 8 };

struct loop {
  uint32_t id;
  uint64_t entries, exits, spans, count;
  struct loop *next;
};

static struct loop *loops;
static pthread_mutex_t loops_lock = PTHREAD_MUTEX_INITIALIZER;
bool has_marked_loops;

static _Thread_local struct {
  /* A ring, since a loop that is left by a jump stays in it. */
  struct loop *open[DEEPEST];
  uint64_t depth, span;
} thread;

#define ADD(sum, more) __atomic_fetch_add(&(sum), more, __ATOMIC_RELAXED)

void loops_count(void) { thread.span++; }

static void end_span(void) {
  if (thread.depth) {
    struct loop *loop = thread.open[(thread.depth - 1) % DEEPEST];
    ADD(loop->count, thread.span);
    ADD(loop->spans, 1);
  }
  thread.span = 0;
}

static void on_entering(unsigned cpu, void *data) {
  (void)cpu;
  struct loop *loop = data;
  end_span();
  ADD(loop->entries, 1);
  thread.open[thread.depth++ % DEEPEST] = loop;
}

/* An exit counts only if every loop within has had its own. */
static void on_leaving(unsigned cpu, void *data) {
  (void)cpu;
  struct loop *loop = data;
  for (uint64_t within = 0; within < thread.depth && within < DEEPEST; within++)
    if (thread.open[(thread.depth - 1 - within) % DEEPEST] == loop) {
      end_span();
      ADD(loop->exits, within == 0);
      thread.depth -= within + 1;
      return;
    }
}

static struct loop *loop_of(uint32_t id) {
  pthread_mutex_lock(&loops_lock);
  struct loop *loop = loops;
  while (loop && loop->id != id)
    loop = loop->next;
  if (!loop) {
    loop = allocate(sizeof *loop);
    *loop = (struct loop){.id = id, .next = loops};
    loops = loop;
  }
  pthread_mutex_unlock(&loops_lock);
  return loop;
}

bool loops_watch(struct qemu_plugin_insn *instruction, enum architecture architecture) {
  static const uint32_t jumps[] = {[X86_64] = 0x08eb, [AARCH64] = 0x14000003, [RISCV64] = 0xc0006f};
  size_t size = architecture == X86_64 ? 2 : 4;
  const uint8_t *bytes = qemu_plugin_insn_haddr(instruction);
  if (!bytes || qemu_plugin_insn_size(instruction) != size ||
      memcmp(bytes, &jumps[architecture], size) != 0)
    return false;
  uint32_t words[2];
  memcpy(words, bytes + size, sizeof words);
  if (words[0] != ENTERING && words[0] != LEAVING)
    return false;
  has_marked_loops = true;
  qemu_plugin_register_vcpu_insn_exec_cb(instruction,
                                         words[0] == ENTERING ? on_entering : on_leaving,
                                         NO_REGISTERS, loop_of(words[1]));
  return true;
}

void loops_write(FILE *out) {
  for (const struct loop *loop = loops; loop; loop = loop->next)
    fprintf(out, "loop %" PRIx32 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 "\n", loop->id,
            loop->entries, loop->exits, loop->spans, loop->count);
}
