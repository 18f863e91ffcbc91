/* Fades the far pixels. The fog's settings are read only for those. */

struct fog {
  float density, colour;
};

void kernel(float *restrict shade, const float *restrict depth, long n,
            const struct fog *restrict fog) {
  for (long i = 0; i < n; i++) {
    float light = 1 - depth[i];
    if (depth[i] > 0.5f)
      light += (fog->colour - light) * (depth[i] - 0.5f) * fog->density;
    shade[i] = light;
  }
}
