#include <stddef.h>
#include <stdint.h>

/* A walk through nodes in an arena, where the address is on the critical path. */
uint32_t follow_links(const uint32_t *arena, uint32_t node, size_t link, size_t steps) {
  for (size_t step = 0; step < steps; step++) {
    const uint32_t *fields = arena + node;
    node = fields[link];
  }
  return node;
}
