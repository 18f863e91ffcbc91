/* A block is a piece of memory that the function works on. These fill the blocks with data. */
#include <payoff.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Nothing so marked is measured, and it is quicker to compile. */
#define HELPER __attribute__((noinline, minsize, unused)) static

enum kind { SIGNED, UNSIGNED, CHARACTER, FLAG, FLOAT, ADDRESS, TEXT_ADDRESS };

/* `count` values, `stride` bytes apart. A bit-field has a `width`. */
struct field {
  const char *path;
  enum kind kind;
  size_t bytes, offset, count, stride, shift, width;
  size_t after_presence; /* if not zero, the byte before this offset says whether it has a value */
  const struct layout *pointee; /* of an address, if its type tells */
};

enum form { SPAN, LENGTH_FIRST, VECTOR, STRING, DESCRIPTOR };

/* A vector or a string, with its elements on the heap. */
struct container {
  const char *path;
  size_t offset;
  enum form form;
  const struct layout *element;
};

/* Each list ends with a null `path`. */
struct layout {
  size_t bytes;
  const struct field *fields;
  const struct container *containers;
};

enum distribution { UNIFORM, ASCENDING, DESCENDING, SPARSE, EXTREMES };

struct data {
  double low, high;
  enum distribution distribution;
  uint64_t seed;
  int is_terminated;
};

enum { IS_DRAWN = 1, IS_CHECKED = 2, IS_RESTORED = 4, IS_RESULT = 8, IS_PLAIN = 16 };

struct block {
  const char *name;
  const struct layout *layout;
  struct block *parent; /* each of its elements has a row of `count` elements here */
  unsigned flags;
  char *global;
  size_t count, lead; /* `lead` more elements lie before the first */
  struct data data;
  char *first;   /* what it holds before a call */
  uint64_t made; /* a hash of all that decided that */
  char *start;   /* its first element, for the next call */
  char *copies;
  size_t stride;
  size_t kept_before, kept_after; /* the bytes at its two ends that a call leaves alone */
};

static struct block blocks[BLOCK_COUNT + 1];
#define EACH_BLOCK(each)                                                                           \
  struct block *each = blocks;                                                                     \
  each->name;                                                                                      \
  each++

/* Works out the parts of a block's elements that are not drawn. */
static void fill_slots(struct block *block);

static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }
HELPER size_t count_of(double formula) { return formula > 0 ? formula : 0; }
HELPER size_t total(const struct block *block) {
  return block->count * (block->parent ? total(block->parent) : 1);
}
HELPER size_t lead_bytes(const struct block *block) {
  return round_up(block->lead * block->layout->bytes, ALIGNMENT);
}
HELPER size_t body_bytes(const struct block *block) {
  return round_up(total(block) * block->layout->bytes, block->global ? 1 : ALIGNMENT);
}
HELPER size_t all_bytes(const struct block *block) { return lead_bytes(block) + body_bytes(block); }

HELPER void *zeroed(size_t bytes) {
  void *memory = aligned_alloc(64, round_up(bytes + 1, 64));
  if (!memory) {
    fprintf(stderr, "out of memory for %zu bytes of inputs\n", bytes);
    exit(1);
  }
  return memset(memory, 0, bytes);
}

static uint64_t mix(uint64_t seed, uint64_t value) {
  uint64_t bits = (seed ^ value) + 0x9e3779b97f4a7c15 + (seed << 7);
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

HELPER void put_whole(char *at, size_t bytes, int64_t value) {
  for (size_t byte = 0; byte < bytes; byte++, value >>= 8)
    at[byte] = (char)value;
}

HELPER void put_real(char *at, size_t bytes, double value) {
  float single = (float)value;
  uint32_t bits;
  __builtin_memcpy(&bits, &single, 4);
  int exponent = (int)(bits >> 23 & 255) - 112;
  if (bytes == 2)
    put_whole(at, 2,
              (bits >> 16 & 0x8000) | (exponent > 0 ? exponent << 10 | (bits >> 13 & 1023) : 0));
  else if (bytes == 4)
    __builtin_memcpy(at, &single, 4);
  else if (bytes == 8)
    __builtin_memcpy(at, &value, 8);
  else
    __builtin_memcpy(at, &(long double){value}, sizeof(long double));
}

HELPER void put_address(char *at, const void *address) { put_whole(at, 8, (intptr_t)address); }

HELPER int64_t extreme(uint64_t bits, size_t width) {
  int64_t least = (int64_t)((uint64_t)-1 << (width > 64 ? 63 : width - 1));
  int64_t choices[] = {0, 1, -1, least, ~least, (int8_t)(bits >> 8)};
  return bits % 12 < 6 ? choices[bits % 12] : (int64_t)mix(bits, 1);
}

/* `place` counts the field's values from the start of their row, of which there are `count`. */
static void draw_value(char *at, const struct field *field, const struct data *data, uint64_t bits,
                       double place, double count) {
  double share = (double)(bits >> 11) / 0x1p53, low = data->low, high = data->high;
  if (data->distribution == ASCENDING)
    share = (place + share) / count;
  else if (data->distribution == DESCENDING)
    share = (count - 1 - place + share) / count;
  else if (data->distribution == SPARSE && bits % 16)
    share = 0;
  if (field->kind == FLOAT)
    return put_real(at, field->bytes, low + share * (high - low));
  if (field->kind == FLAG)
    low = low == high && high > 0, high = high > 0;
  int64_t value = (int64_t)low + (int64_t)(share * (high - low + 1));
  if (data->distribution == EXTREMES && field->kind != FLAG)
    value = extreme(bits, field->width ? field->width : 8 * field->bytes);
  if (!field->width)
    return put_whole(at, field->bytes, value);
  for (size_t bit = 0, to = field->shift; bit < field->width; bit++, to++)
    at[to / 8] = (char)((at[to / 8] & ~(1 << to % 8)) | (value >> bit & 1) << to % 8);
}

/* An element's numbers do not depend on how many others there are, unless they are sorted. */
HELPER void draw(char *start, const struct layout *layout, const struct data *data, ptrdiff_t from,
                 ptrdiff_t to, size_t row, uint64_t round) {
  for (const struct field *field = layout->fields; field->path; field++) {
    uint64_t seed = mix(mix(data->seed, round), field - layout->fields);
    for (ptrdiff_t i = from; i < to && field->kind < ADDRESS; i++) {
      char *at = start + i * (ptrdiff_t)layout->bytes + field->offset;
      size_t place = i > 0 && row ? i % row * field->count : 0;
      for (size_t j = 0; j < field->count; j++, at += field->stride)
        draw_value(at, field, data, mix(seed, i * field->count + j), place + j,
                   (row ? row : 1) * field->count);
    }
  }
}

HELPER void draw_block(const struct block *block, char *start, uint64_t round) {
  size_t bytes = block->layout->bytes, count = block->count;
  draw(start, block->layout, &block->data, -(ptrdiff_t)block->lead, body_bytes(block) / bytes,
       count, round);
  for (size_t end = count; block->data.is_terminated && count && end <= total(block); end += count)
    memset(start + (end - 1) * bytes, 0, bytes);
}

/* Decides what a block holds before a call. A global that is not drawn holds what it first did. */
HELPER void make(struct block *block) {
  if (block->global && !(block->flags & IS_DRAWN)) {
    if (!block->first && !block->layout->containers->path)
      block->first = memcpy(zeroed(all_bytes(block)), block->global, all_bytes(block));
    return;
  }
  const struct data *data = &block->data;
  uint64_t made = 0, causes[] = {0,
                                 0,
                                 data->distribution,
                                 data->seed,
                                 data->is_terminated,
                                 block->count,
                                 block->lead,
                                 total(block)};
  memcpy(causes, &data->low, 8), memcpy(causes + 1, &data->high, 8);
  for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
    made = mix(made, causes[i]);
  if (block->first && block->made == made)
    return;
  block->made = made;
  free(block->first);
  block->first = zeroed(all_bytes(block));
  if (block->flags & IS_DRAWN)
    draw_block(block, block->first + lead_bytes(block), 0);
}

HELPER void put_block(struct block *block, char *memory) {
  if (block->first)
    memcpy(memory, block->first, all_bytes(block));
  block->start = memory + lead_bytes(block);
}

HELPER char *row_of(const struct block *block, size_t row) {
  return block->start + row * block->count * block->layout->bytes;
}

HELPER char *neighbour(const struct block *block, ptrdiff_t index) {
  return (size_t)index < total(block) ? block->start + index * block->layout->bytes : NULL;
}

/* The link defines this if gfortran built the function, and not flang. */
extern const char payoff_gfortran[] __attribute__((weak));

/* Every dimension gets the same extent. */
HELPER void put_descriptor(char *at, const struct block *block, int rank, int is_allocatable) {
  const struct field *field = block->layout->fields;
  size_t bytes = block->layout->bytes, extent = rank == 1 ? block->count : 0, stride = 1;
  for (size_t volume = 0; rank > 1 && volume <= block->count; extent += volume <= block->count) {
    volume = 1;
    for (int dimension = 0; dimension < rank; dimension++)
      volume *= extent + 1;
  }
  int is_complex = !strcmp(field->path, ".re"), is_derived = *field->path && !is_complex;
  int is_real = field->kind == FLOAT, is_logical = field->kind == FLAG;
  int width = __builtin_ctzl(field->bytes), flang_type = 7 + width, gfortran_type = 1;
  if (is_derived)
    flang_type = 42, gfortran_type = 5;
  else if (is_real)
    flang_type = (is_complex ? 32 : 25) + width, gfortran_type = 3 + is_complex;
  else if (is_logical)
    flang_type = width ? 12 + width : 39, gfortran_type = 2;
  int64_t *words = (int64_t *)at, *bounds = words + (payoff_gfortran ? 5 : 3);
  put_address(at, block->start);
  if (payoff_gfortran) {
    words[1] = 0, words[2] = words[4] = bytes;
    words[3] = (int64_t)(rank | gfortran_type << 8) << 32;
  } else {
    words[1] = bytes;
    words[2] = 20240719 | (int64_t)(rank | flang_type << 8 | is_allocatable << 17) << 32;
  }
  for (int dimension = 0; dimension < rank; dimension++, bounds += 3, stride *= extent) {
    if (payoff_gfortran)
      bounds[0] = stride, bounds[1] = 1, bounds[2] = extent, words[1] -= stride;
    else
      bounds[0] = 1, bounds[1] = extent, bounds[2] = stride * bytes;
  }
}

/* Most calls find a vector with room to grow, as they do in a program. */
static int are_vectors_full;

HELPER void put_sequence(char *at, enum form form, const struct block *block, size_t row) {
  size_t bytes = block->count * block->layout->bytes, room = bytes;
  char *start = row_of(block, row);
  if (form >= VECTOR && block->parent->layout->containers->path) {
    room *= form == VECTOR && !are_vectors_full ? 2 : 1;
    start = memcpy(zeroed(room), start, bytes);
  }
  put_address(at + (form == LENGTH_FIRST ? 8 : 0), start);
  if (form == VECTOR)
    put_address(at + 8, start + bytes), put_address(at + 16, start + room);
  else if (form == STRING)
    put_whole(at + 8, 8, block->count - 1), put_whole(at + 16, 8, block->count - 1);
  else
    put_whole(at + (form == SPAN ? 8 : 0), 8, block->count);
}

/* Where the result was built, before it was copied to its block. A short string points there. */
static uintptr_t result_origin;

HELPER char *elements_of(const struct block *block, const struct container *container, size_t i) {
  char *elements;
  memcpy(&elements, block->start + i * block->layout->bytes + container->offset, 8);
  uintptr_t offset = (uintptr_t)elements - result_origin;
  return block->flags & IS_RESULT && result_origin && offset < block->layout->bytes
             ? block->start + offset
             : elements;
}

/* Frees what the last call left in the driver's vectors and strings. */
HELPER void release_containers(void) {
  for (EACH_BLOCK(block))
    for (const struct container *each = block->layout->containers; each->path; each++)
      for (size_t i = 0; i < total(block) && block->first; i++) {
        char *elements = elements_of(block, each, i);
        if ((uintptr_t)elements - (uintptr_t)block->start >= body_bytes(block))
          free(elements);
        memset(block->start + i * block->layout->bytes + each->offset, 0, 24);
      }
}
