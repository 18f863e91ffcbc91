/* These copy what a call left behind into arrays of one type each, which payoff can compare.
   That leaves out padding, and turns an address into an offset and a block's number. */

struct output {
  char *name;
  enum payoff_type type;
  size_t count;
  char *values;
};

static struct output *outputs;
static size_t output_count, next_output;
/* What a new output's name ends with. */
static const char *occasion = "";
static int has_lost_a_pointer;

HELPER size_t size_of(enum payoff_type type) {
  return type == PAYOFF_F32 ? 4 : type == PAYOFF_F64 ? 8 : 1 << type;
}

HELPER char *output_name(const char *name, const char *path) {
  size_t bytes = strlen(name) + strlen(path) + strlen(occasion) + 3;
  char *text = zeroed(bytes);
  snprintf(text, bytes, "`%s%s`%s", name, path, occasion);
  return text;
}

/* The next output, cleared. Once it exists its size is fixed. */
HELPER struct output *take_output(const char *name, const char *path, enum payoff_type type,
                                  size_t count) {
  if (next_output == output_count) {
    outputs = realloc(outputs, ++output_count * sizeof *outputs);
    outputs[next_output] =
        (struct output){output_name(name, path), type, count, zeroed(count * size_of(type))};
  }
  struct output *output = &outputs[next_output++];
  memset(output->values, 0, output->count * size_of(type));
  return output;
}

HELPER int64_t whole_at(const char *at, const struct field *field) {
  uint64_t bits = 0;
  size_t width = field->width ? field->width : field->bytes > 8 ? 64 : 8 * field->bytes;
  for (size_t byte = 0; 8 * byte < field->shift + width; byte++)
    bits |= (uint64_t)(unsigned char)at[byte] << 8 * byte;
  bits <<= 64 - width - field->shift;
  return field->kind == SIGNED ? (int64_t)bits >> (64 - width) : (int64_t)(bits >> (64 - width));
}

HELPER double real_at(const char *at, size_t bytes) {
  union {
    uint16_t half;
    float single;
    double twice;
    long double wide;
  } value;
  memcpy(&value, at, bytes);
  if (bytes != 2)
    return bytes == 4 ? value.single : bytes == 8 ? value.twice : (double)value.wide;
  int exponent = value.half >> 10 & 31, fraction = value.half & 1023;
  double size = exponent == 31 ? (fraction ? __builtin_nan("") : __builtin_inf())
                : exponent     ? (1024 + fraction) * 0x1p-25 * (1 << exponent)
                               : fraction * 0x1p-24;
  return value.half >> 15 ? -size : size;
}

enum { NULL_POINTER = -1, IN_THE_PROGRAM = -2, ELSEWHERE = -3 };
extern char __executable_start[], _end[];

/* Gives an offset and a block's number. A pointer into a block is not taken for another's end. */
HELPER void locate(const char *address, enum kind kind, int64_t place[2]) {
  for (size_t past = 0; past < 2; past++)
    for (EACH_BLOCK(block))
      if ((uintptr_t)address - (uintptr_t)block->start + lead_bytes(block) <
          all_bytes(block) + past) {
        place[0] = address - block->start, place[1] = block - blocks;
        return;
      }
  int is_constant = address >= __executable_start && address < _end;
  place[0] = place[1] = !address ? NULL_POINTER : is_constant ? IN_THE_PROGRAM : ELSEWHERE;
  for (; is_constant && kind == TEXT_ADDRESS && *address; address++)
    place[0] = mix(place[0], *address);
}

HELPER enum payoff_type type_of(const struct field *field) {
  if (field->kind == FLOAT)
    return field->bytes <= 4 ? PAYOFF_F32 : PAYOFF_F64;
  return field->bytes > 8 ? PAYOFF_I64 : __builtin_ctzl(field->bytes);
}

HELPER void keep_value(char *to, const char *at, const struct field *field, int is_result) {
  if (field->kind == FLOAT) {
    put_real(to, size_of(type_of(field)), real_at(at, field->bytes));
  } else if (field->width) {
    put_whole(to, size_of(type_of(field)), whole_at(at, field));
  } else if (field->kind < ADDRESS) {
    memcpy(to, at, field->bytes);
  } else {
    int64_t *place = (int64_t *)to;
    const char *address = (const char *)whole_at(at, field);
    locate(address, field->kind, place);
    int is_lost = (place[1] == ELSEWHERE && !(field->pointee && allocation_at(address))) ||
                  (is_result && place[1] == IN_THE_PROGRAM && field->kind == ADDRESS);
    has_lost_a_pointer |= is_lost;
    if (is_lost && is_result && !IS_PROBE) {
      fputs("it returned a pointer outside its arguments and globals, which cannot be compared "
            "between builds; use --save, and have the driver keep what it points to\n",
            stderr);
      exit(1);
    }
  }
}

/* One output for each field, with room for `room` elements. */
HELPER void keep_elements(const char *name, const struct layout *layout, const char *start,
                          size_t count, size_t room, int is_result) {
  for (const struct field *field = layout->fields; field->path; field++) {
    enum payoff_type type = type_of(field);
    size_t words = field->kind >= ADDRESS || (field->kind != FLOAT && field->bytes > 8) ? 2 : 1;
    size_t step = words * size_of(type);
    struct output *output = take_output(name, field->path, type, room * field->count * words);
    size_t kept = output->count / words / field->count;
    kept = count < kept ? count : kept;
    if (field->kind < ADDRESS && !field->width && step == layout->bytes && step == field->bytes) {
      memcpy(output->values, start, kept * step);
      continue;
    }
    for (size_t i = 0; i < kept; i++) {
      const char *element = start + i * layout->bytes;
      for (size_t j = 0; j < field->count; j++)
        if (!field->after_presence || element[field->after_presence - 1])
          keep_value(output->values + (i * field->count + j) * step,
                     element + field->offset + j * field->stride, field, is_result);
    }
  }
}

HELPER void keep_block(const struct block *block) {
  const struct layout *layout = block->layout;
  size_t count = block->lead + body_bytes(block) / layout->bytes;
  keep_elements(block->name, layout, block->start - block->lead * layout->bytes, count, count,
                block->flags & IS_RESULT);
  for (const struct container *each = layout->containers; each->path; each++)
    for (size_t i = 0; i < total(block); i++) {
      int64_t words[2];
      memcpy(words, block->start + i * layout->bytes + each->offset, sizeof words);
      size_t length =
          each->form == STRING ? words[1] : (words[1] - words[0]) / each->element->bytes;
      put_whole(take_output(block->name, ".size()", PAYOFF_I64, 1)->values, 8, length);
      /* With --fresh, a later call may leave more. */
      size_t room = IS_FRESH ? 2 * length + 16 : length;
      keep_elements(block->name, each->element, elements_of(block, each, i), length, room, 0);
    }
}
