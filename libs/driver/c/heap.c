/* These follow the memory that a call allocates and leaves behind, so that it can be compared and
   freed. The link sends each call of the allocator here. */

/* Or, with no bytes, the end of one. */
struct allocation {
  char *start;
  size_t bytes, order;
  const struct layout *layout; /* once an output has been found to lead to it, at `entry` */
  char *entry;
  struct allocation *next;
};

/* What a `void *` points at. */
__attribute__((unused)) static const struct layout one_byte = {
    1, (const struct field[]){{"", UNSIGNED, 1, 0, 1, 1}, {0}}};
#define UNTYPED (STORES_EXACT_BYTES ? &one_byte : NULL)

static struct allocation *allocations;
static size_t allocation_count;
/* During a call, and while the call is watched. */
static int is_noting, is_watching;

#if FOLLOWS_THE_HEAP
#include <malloc.h>

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
void *__real_aligned_alloc(size_t, size_t), __real_free(void *);
int __real_posix_memalign(void **, size_t, size_t);

/* From `unset` on, it is cleared in a watched call, so that both sides start alike. */
static void *noted(char *start, size_t bytes, size_t unset) {
  static size_t room;
  if (!is_noting || !start)
    return start;
  if (allocation_count == room)
    allocations = __real_realloc(allocations, (room = 2 * room + 64) * sizeof *allocations);
  allocations[allocation_count] = (struct allocation){start, bytes, allocation_count};
  allocation_count++;
  if (is_watching && bytes && unset < malloc_usable_size(start))
    memset(start + unset, 0, malloc_usable_size(start) - unset);
  return start;
}

void *__wrap_malloc(size_t bytes) { return noted(__real_malloc(bytes), bytes + !bytes, 0); }
void __wrap_free(void *start) { __real_free(noted(start, 0, 0)); }

void *__wrap_calloc(size_t count, size_t size) {
  return noted(__real_calloc(count, size), count * size + !(count && size), 0);
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return noted(__real_aligned_alloc(alignment, bytes), bytes + !bytes, 0);
}

int __wrap_posix_memalign(void **start, size_t alignment, size_t bytes) {
  int error = __real_posix_memalign(start, alignment, bytes);
  noted(error ? NULL : *start, bytes + !bytes, 0);
  return error;
}

void *__wrap_realloc(void *old, size_t bytes) {
  size_t kept = is_watching ? malloc_usable_size(old) : 0;
  return noted(__real_realloc(noted(old, 0, 0), bytes), bytes, kept);
}
#endif

static int by_start(const void *first, const void *second) {
  const struct allocation *a = first, *b = second;
  return a->start != b->start ? (a->start > b->start ? 1 : -1) : a->order > b->order ? 1 : -1;
}

/* Keeps those that were not freed, in the order of their addresses. */
HELPER void sort_allocations(void) {
  size_t live = 0;
  qsort(allocations, allocation_count, sizeof *allocations, by_start);
  for (size_t i = 0; i < allocation_count; i++)
    if (allocations[i].bytes &&
        (i + 1 == allocation_count || allocations[i + 1].start != allocations[i].start))
      allocations[live++] =
          (struct allocation){.start = allocations[i].start, .bytes = allocations[i].bytes};
  allocation_count = live;
}

HELPER struct allocation *allocation_at(const char *address) {
  size_t low = 0, high = allocation_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (allocations[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  struct allocation *last = low ? &allocations[low - 1] : NULL;
  return last && address <= last->start + last->bytes ? last : NULL;
}

/* Its elements start where the pointer that led to it does, or a whole number of them before. */
HELPER char *first_element(const struct allocation *each) {
  return each->start + (each->entry - each->start) % each->layout->bytes;
}

HELPER size_t element_count(const struct allocation *each) {
  return (each->start + each->bytes - first_element(each)) / each->layout->bytes;
}

/* Adds to a list the allocations that these elements point into, and gives its new end. */
HELPER struct allocation **follow(struct allocation **end, const struct layout *layout,
                                  const char *start, size_t count) {
  static const struct field none;
  static const struct layout opaque = {1, &none};
  for (const struct field *field = layout->fields; field->path; field++)
    for (size_t i = 0; field->kind >= ADDRESS && i < count * field->count; i++) {
      const char *element = start + i / field->count * layout->bytes;
      char *address;
      memcpy(&address, element + field->offset + i % field->count * field->stride, 8);
      struct allocation *found = allocation_at(address);
      if (!found || found->layout || (field->after_presence && !element[field->after_presence - 1]))
        continue;
      found->layout = field->pointee ? field->pointee : &opaque;
      found->entry = address;
      *end = found, end = &found->next;
    }
  return end;
}

/* What the last call allocated and its outputs lead to, in an order that both sides share. */
HELPER struct allocation *reached_allocations(void) {
  struct allocation *first = NULL, **end = &first;
  sort_allocations();
  for (EACH_BLOCK(block))
    if (block->flags & IS_CHECKED && allocation_count)
      end = follow(end, block->layout, block->start, total(block));
  for (struct allocation *each = first; each; each = each->next)
    end = follow(end, each->layout, first_element(each), element_count(each));
  return first;
}

/* Frees what the last call left for its caller to free. */
HELPER void release_memory(void) {
  release_containers();
  if (!FOLLOWS_THE_HEAP)
    return;
  for (struct allocation *each = reached_allocations(); each; each = each->next)
    free(each->start);
  allocation_count = 0;
}
