/* Moves particles along one axis, and reflects them off a wall. */

void kernel(float *restrict moved, const float *restrict state, long n) {
  const float *position = state, *speed = state + n;
  for (long i = 0; i < n; i++) {
    float x = position[i] + speed[i] * 0.25f;
    moved[i] = x > 1 ? 2 - x : x;
  }
}
