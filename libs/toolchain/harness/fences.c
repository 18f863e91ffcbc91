/* Buffers beside unmapped memory, so that a call that strays from one is caught and named. */
#include "harness.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FENCE_BYTES = 16 << 20, MOST_FENCED = 256 };

static struct fenced {
  const char *name;
  char *mapping, *data;
  size_t mapped, size, count;
} buffers[MOST_FENCED];
static size_t buffer_count;

/* The signal comes from the kernel's own code, so printing here is safe enough. */
static void on_fault(int number, siginfo_t *fault, void *context) {
  (void)context;
  char *address = fault->si_addr;
  for (struct fenced *each = buffers; each < buffers + buffer_count; each++) {
    if (address < each->mapping || address >= each->mapping + each->mapped)
      continue;
    ptrdiff_t offset = address - each->data, size = (ptrdiff_t)each->size;
    payoff_die("`%s` has a length of %zu, and the kernel reached element %td", each->name,
               each->count, (offset < 0 ? offset - size + 1 : offset) / size);
  }
  signal(number, SIG_DFL);
}

void *payoff_fenced(const char *name, size_t size, size_t count, enum payoff_fence side) {
  size_t bytes, page = sysconf(_SC_PAGESIZE);
  if (!size || __builtin_mul_overflow(size, count, &bytes) || bytes > PTRDIFF_MAX)
    payoff_die("the driver asks for %td elements of `%s`", (ptrdiff_t)count, name);
  if (buffer_count == MOST_FENCED)
    payoff_die("a driver may have %d fenced buffers", MOST_FENCED);
  size_t room = (bytes + page - 1) / page * page, mapped = FENCE_BYTES + room + FENCE_BYTES;
  char *mapping = mmap(NULL, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED || mprotect(mapping + FENCE_BYTES, room, PROT_READ | PROT_WRITE))
    payoff_die("out of memory for `%s`; see the kernel's `memory_mb`", name);
  char *data = mapping + FENCE_BYTES + (side == PAYOFF_FENCE_AFTER ? room - bytes : 0);
  buffers[buffer_count++] = (struct fenced){name, mapping, data, mapped, size, count};
  payoff_add_mapped_input(data, bytes);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
  return data;
}
