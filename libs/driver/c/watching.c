/* In calls that are not measured, these note what the function passes to stubs and what it prints.
 */
#include <sys/syscall.h>
#include <unistd.h>

/* A small block's contents are noted at a stub's first few calls, and a large one's at its first.
 */
enum { LOGGED = 32, CALLS_WITH_MEMORY = 8, SMALL_BYTES = 1 << 14 };

/* The first values, and then one that sums up the rest. */
struct log {
  const char *name;
  size_t calls, whole_count, real_count;
  int64_t wholes[LOGGED + 1];
  double reals[LOGGED + 1];
};

/* A local variable whose address a stub is given. */
struct local {
  const struct layout *layout;
  enum { COMPARED, FILLED_IN, LEFT_ALONE } treatment;
  char *filling;
};

static struct log logs[STUB_COUNT + 1];
static struct local locals[LOCAL_COUNT + 1];
static uint64_t watched_calls;
static char *stack_top;

HELPER void see_whole(struct log *log, int64_t value) {
  if (log->whole_count++ < LOGGED)
    log->wholes[log->whole_count - 1] = value;
  else
    log->wholes[LOGGED] = mix(log->wholes[LOGGED], value);
}

HELPER void see_real(struct log *log, double value) {
  if (log->real_count++ < LOGGED)
    log->reals[log->real_count - 1] = value;
  else
    log->reals[LOGGED] += __builtin_fabs(value) * (1 + log->real_count % 7);
}

HELPER void see_call(struct log *log) {
  log->calls++;
  see_whole(log, watched_calls++);
}

HELPER void see_values(struct log *log, const struct layout *layout, const void *start,
                       size_t count) {
  for (const char *element = start; count--; element += layout->bytes)
    for (const struct field *field = layout->fields; field->path; field++)
      for (size_t j = 0; j < field->count; j++) {
        const char *at = element + field->offset + j * field->stride;
        int64_t place[2];
        if (field->after_presence && !element[field->after_presence - 1])
          continue;
        if (field->kind == FLOAT)
          see_real(log, real_at(at, field->bytes));
        else if (field->kind < ADDRESS)
          see_whole(log, whole_at(at, field));
        else
          locate((const char *)whole_at(at, field), field->kind, place), see_whole(log, place[0]);
      }
}

HELPER void fill_in(struct local *local, char *address) {
  if (address < (char *)__builtin_frame_address(0) || address >= stack_top)
    return;
  if (!local->filling)
    draw(local->filling = zeroed(local->layout->bytes), local->layout,
         &(struct data){.low = 1, .high = 100}, 0, 1, 1, 0);
  memcpy(address, local->filling, local->layout->bytes);
}

/* Only the probe has it. */
static void examine(struct local *local, char *address);

HELPER void see_pointer(struct log *log, char *address, struct local *local) {
  int64_t place[2];
  locate(address, ADDRESS, place);
  /* The end of a global may be the start of one that has no block, depending on the build. */
  if (place[1] >= 0 && blocks[place[1]].global && (size_t)place[0] == body_bytes(&blocks[place[1]]))
    place[0] = place[1] = IN_THE_PROGRAM;
  see_whole(log, place[1]);
  see_whole(log, place[0]);
  struct block *block = blocks + (place[1] < 0 ? BLOCK_COUNT : place[1]);
  if (block->flags & IS_CHECKED &&
      log->calls <= (all_bytes(block) <= SMALL_BYTES ? CALLS_WITH_MEMORY : 1))
    see_values(log, block->layout, block->start, total(block));
  if (address < (char *)__builtin_frame_address(0) || address >= stack_top)
    return;
#if IS_PROBE
  examine(local, address);
#else
  if (local->treatment == COMPARED)
    see_values(log, local->layout, address, 1);
#endif
}

/* A number with a point is a float, which has a tolerance. */
HELPER void see_text(struct log *log, char *text) {
  for (char *end; *text; text = end) {
    size_t digits = strspn(text, "0123456789");
    if (digits && text[digits] == '.')
      see_real(log, strtod(text, &end));
    else
      see_whole(log, *text), end = text + 1;
  }
}

HELPER void keep_log(const struct log *log) {
  memcpy(take_output(log->name, "", PAYOFF_I64, LOGGED + 1)->values, log->wholes,
         sizeof log->wholes);
  if (log->real_count)
    memcpy(take_output(log->name, "", PAYOFF_F64, LOGGED + 1)->values, log->reals,
           sizeof log->reals);
}

HELPER void keep_allocations(void) {
  struct log log = {.name = "the memory that it allocates"};
  for (struct allocation *each = reached_allocations(); each; each = each->next) {
    see_whole(&log, each->entry - each->start);
    see_values(&log, each->layout, first_element(each), element_count(each));
    has_lost_a_pointer |= !each->layout->fields->path;
  }
  keep_log(&log);
}

/* Makes a call on the blocks as they are. */
static void call_function(void);

HELPER void call_watched(void) {
  static int printed = -1, standard_output;
  struct log *text_log = &logs[STUB_COUNT];
  for (struct log *log = logs; log <= text_log; log++)
    *log = (struct log){.name = log->name};
  if (PRINTS) {
    if (printed < 0)
      printed = syscall(SYS_memfd_create, "printed", 0), standard_output = dup(STDOUT_FILENO);
    fflush(stdout);
    lseek(printed, 0, SEEK_SET);
    dup2(printed, STDOUT_FILENO);
  }
  is_watching = 1, watched_calls = 0;
  call_function();
  is_watching = 0;
  if (PRINTS) {
    fflush(stdout);
    size_t bytes = lseek(printed, 0, SEEK_CUR);
    char *text = zeroed(bytes + 1);
    dup2(standard_output, STDOUT_FILENO);
    if (pread(printed, text, bytes, 0) > 0)
      see_text(text_log, text);
    free(text);
  }
  for (struct log *log = logs; log < text_log + PRINTS; log++)
    keep_log(log);
  if (FOLLOWS_THE_HEAP)
    keep_allocations();
}
