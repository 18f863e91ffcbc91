#include <stddef.h>
#include <stdint.h>

struct point {
  int32_t x, y;
};

/* Four searches at once, each of which needs one more register. */
void extreme_points(const struct point *points, size_t n, size_t extremes[4]) {
  size_t left = 0, right = 0, low = 0, high = 0;
  for (size_t i = 1; i < n; i++) {
    if (points[i].x < points[left].x)
      left = i;
    if (points[i].x > points[right].x)
      right = i;
    if (points[i].y < points[low].y)
      low = i;
    if (points[i].y > points[high].y)
      high = i;
  }
  extremes[0] = left;
  extremes[1] = right;
  extremes[2] = low;
  extremes[3] = high;
}
