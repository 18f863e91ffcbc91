/* Sums the spring forces on a particle from the neighbours that touch it. */

struct vector {
  float x, y, z;
};

void kernel(struct vector *restrict force, const struct vector *restrict offsets, long n) {
  for (long i = 0; i < n; i++) {
    struct vector d = offsets[i];
    float overlap = 0.75f - (d.x * d.x + d.y * d.y + d.z * d.z);
    if (overlap > 0) {
      force->x -= overlap * d.x;
      force->y -= overlap * d.y;
      force->z -= overlap * d.z;
    }
  }
}
