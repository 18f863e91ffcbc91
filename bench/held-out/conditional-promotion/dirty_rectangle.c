/* Grows the rectangle to repaint around each sprite that has changed. */
#include <stdint.h>

struct sprite {
  int16_t x, y, size, change;
};
struct rectangle {
  int32_t left, top, right, bottom;
};

void kernel(struct rectangle *restrict dirty, const struct sprite *restrict sprites, long n) {
  for (const struct sprite *s = sprites; s < sprites + n; s++)
    if (s->change >= 128) {
      if (s->x < dirty->left)
        dirty->left = s->x;
      if (s->y < dirty->top)
        dirty->top = s->y;
      if (s->x + s->size > dirty->right)
        dirty->right = s->x + s->size;
      if (s->y + s->size > dirty->bottom)
        dirty->bottom = s->y + s->size;
    }
  /* Hands the rectangle over, and starts the next frame's. */
  dirty[1] = dirty[0];
  dirty[0] = (struct rectangle){INT32_MAX, INT32_MAX, 0, 0};
}
