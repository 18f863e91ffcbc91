/* The signed areas for back-face culling, in a draw call with a base vertex. */
#include <stdint.h>

struct vertex {
  float u, v, x, y;
};

void kernel(float *restrict areas, const uint16_t (*restrict corners)[3], long n,
            const struct vertex *restrict vertices) {
  const struct vertex *mesh = vertices + (long)(vertices->u * 256);
  for (long i = 0; i < n; i++) {
    const struct vertex *a = mesh + corners[i][0], *b = mesh + corners[i][1],
                        *c = mesh + corners[i][2];
    areas[i] = (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
  }
}
