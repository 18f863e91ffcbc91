/* The buffers that a driver asks for, and which of them have been written to, or beside. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LINE = 64, PAGE = 4096, MAPPED_BUFFERS = 256, SHORTEST_MARGIN = 256 };

struct payoff_buffer *payoff_outputs;
uint64_t payoff_output_count, payoff_region_count;

/* A buffer, and the margins on either side that belong to nobody. */
static struct region {
  unsigned char *data;
  uint64_t bytes, digest;
  uint16_t before, after;
  uint8_t filler, flags, has_digest;
} *regions;

/* The list stays off the heap, where it would come between a driver's nodes. */
static void add_region(struct region region) {
  static size_t room;
  if (payoff_region_count == room) {
    size_t more = room ? 2 * room : PAGE / sizeof region;
    struct region *grown = mmap(NULL, more * sizeof region, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED)
      payoff_die("out of memory for the list of buffers; see the kernel's `memory_mb`");
    if (room) {
      memcpy(grown, regions, room * sizeof region);
      munmap(regions, room * sizeof region);
    }
    regions = grown, room = more;
  }
  regions[payoff_region_count++] = region;
}

static void fill_margins(struct region *region, uint8_t filler) {
  region->filler = filler;
  memset(region->data - region->before, filler, region->before);
  memset(region->data + region->bytes, filler, region->after);
}

static struct region allocate(size_t bytes, size_t node_margin) {
  static unsigned buffers;
  if (bytes > PTRDIFF_MAX)
    payoff_die("the driver asks for a buffer of %td bytes", (ptrdiff_t)bytes);
  /* A driver that builds a structure node by node should not pay a page for each. */
  if (++buffers > MAPPED_BUFFERS && bytes < PAGE) {
    size_t size = (bytes / LINE + 1) * LINE + 2 * node_margin;
    unsigned char *node = aligned_alloc(LINE, size);
    if (node) {
      memset(node, 0, size);
      return (struct region){node + node_margin, bytes, .before = node_margin,
                             .after = size - node_margin - bytes};
    }
  }
  size_t offset = payoff_placement_random() % (PAGE / LINE) * LINE;
  offset += offset < SHORTEST_MARGIN ? PAGE : 0;
  size_t size = (offset + bytes + SHORTEST_MARGIN + PAGE - 1) / PAGE * PAGE;
  /* Populated, or pages that are only read would all be the kernel's one zero page. */
  unsigned char *pages =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED)
    payoff_die("out of memory for a buffer of %zu bytes; see the kernel's `memory_mb`", bytes);
  return (struct region){pages + offset, bytes, .before = offset, .after = size - offset - bytes,
                         .flags = PAYOFF_HAS_OWN_PAGES};
}

/* Its margins are zero, since a kernel may have come to rely on a zero after its input. */
void *payoff_input(size_t bytes) {
  struct region input = allocate(bytes, 0);
  add_region(input);
  return input.data;
}

void payoff_add_mapped_input(void *data, size_t bytes) {
  size_t page = sysconf(_SC_PAGESIZE), start = (uintptr_t)data;
  add_region((struct region){data, bytes, .before = start % page, .after = -(start + bytes) % page,
                             .flags = PAYOFF_HAS_OWN_PAGES});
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
  struct region region = allocate(bytes, LINE);
  region.flags |= PAYOFF_IS_OUTPUT;
  /* Neither zero nor the next output's, so that a stray copy shows. As a float it is small. */
  fill_margins(&region, 0xa5 + payoff_output_count % 16);
  add_region(region);

  struct payoff_buffer output = {type, count, region.data, NULL};
  struct payoff_buffer *grown = realloc(payoff_outputs, (payoff_output_count + 1) * sizeof output);
  if (!grown)
    payoff_die("out of memory for the list of outputs");
  payoff_outputs = grown;
  payoff_outputs[payoff_output_count++] = output;
  return output.data;
}

void payoff_name_output(const void *output, const char *name) {
  for (uint64_t index = payoff_output_count; index--;)
    if (payoff_outputs[index].data == output) {
      payoff_outputs[index].name = name;
      return;
    }
  payoff_die("payoff_name_output takes what payoff_output returned");
}

static int is_filled(const unsigned char *margin, size_t bytes, uint8_t filler) {
  return !bytes || (*margin == filler && !memcmp(margin, margin + 1, bytes - 1));
}

static void inspect_margins(struct region *region) {
  if (!is_filled(region->data - region->before, region->before, region->filler))
    region->flags |= PAYOFF_WRITTEN_BEFORE;
  if (!is_filled(region->data + region->bytes, region->after, region->filler))
    region->flags |= PAYOFF_WRITTEN_AFTER;
}

void payoff_pattern_margins(void) {
  for (uint64_t index = 0; index < payoff_region_count; index++) {
    struct region *region = &regions[index];
    inspect_margins(region);
    /* What the set-up wrote there stays. As a float the pattern is large, so that a sum shows it.
     */
    if (!(region->flags & (PAYOFF_WRITTEN_BEFORE | PAYOFF_WRITTEN_AFTER)))
      fill_margins(region, 0x51 + index % 8);
  }
}

uint8_t payoff_inspect_region(uint64_t index) {
  struct region *region = &regions[index];
  inspect_margins(region);
  if (!(region->flags & (PAYOFF_IS_OUTPUT | PAYOFF_WRITTEN_INSIDE))) {
    /* An input is compared with its own past, since it may hold this process's addresses. */
    uint64_t digest = payoff_digest(0, region->data, region->bytes);
    if (region->has_digest && digest != region->digest)
      region->flags |= PAYOFF_WRITTEN_INSIDE;
    region->digest = digest, region->has_digest = 1;
  }
  return region->flags;
}

void payoff_protect_region(uint64_t index) {
  if (index >= payoff_region_count)
    return;
  size_t offset = (uintptr_t)regions[index].data % sysconf(_SC_PAGESIZE);
  mprotect(regions[index].data - offset, offset + regions[index].bytes, PROT_READ);
}
