/* Classifies each sample by six levels of one tree of a forest. */
#include <stdint.h>

struct node {
  uint8_t feature, threshold, child[2];
};

void kernel(int32_t *restrict leaves, const uint8_t (*restrict samples)[8], long n,
            const struct node *restrict forest) {
  const struct node *tree = forest + (forest->feature & 3) * 256L;
  for (long i = 0; i < n; i++) {
    long at = 0;
    for (int level = 0; level < 6; level++)
      at = tree[at].child[samples[i][tree[at].feature & 7] > tree[at].threshold];
    leaves[i] = (int32_t)at;
  }
}
