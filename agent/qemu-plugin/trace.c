/* Writes stretches of the executed instructions, for agent/mca-replay to price.

   Arguments, numbers in hex: trace=PATH, to which it appends; after=COUNT, the instructions that
   pass before the first stretch; every=COUNT, of which each holds one stretch; length=COUNT; and
   predictor=small or predictor=large. The lines, all in hex:

     stretch
     ADDRESS FLAGS VTYPE VL [ADDRESS SIZE STORES]...

   FLAGS has 1 if the instruction jumped, and 2 if the predictor got that wrong. VTYPE and VL are
   RISC-V's, or ffff. Its memory accesses follow, with neighbours joined. */
#include "plugin.h"

#include <stdlib.h>
#include <string.h>

enum { UNKNOWN = 0xffff, JUMPED = 1, MISSED = 2, MOST_RANGES = 32 };

struct range {
  uint64_t address, size;
  bool stores;
};

struct step {
  const struct site *site;
  unsigned flags, vtype, vl, range_count;
  struct range ranges[MOST_RANGES];
};

static char *path;
static uint64_t after, every, length, seen, next_start, stretches;
static struct step *steps, *current;
static size_t step_count;
static struct site *previous;
static unsigned vtype = UNKNOWN, vl = UNKNOWN;

bool trace_option(const char *option, const char *value, uint64_t number) {
  if (!strncmp(option, "trace=", 6))
    path = strdup(value);
  else if (!strncmp(option, "after=", 6))
    next_start = after = number;
  else if (!strncmp(option, "every=", 6))
    every = number;
  else if (!strncmp(option, "length=", 7))
    steps = allocate((length = number) * sizeof *steps);
  else if (!strncmp(option, "predictor=", 10))
    predictor_choose(!strcmp(value, "large"));
  else
    return false;
  return true;
}

bool is_tracing(void) { return path; }

void trace_flush(void) {
  if (!step_count)
    return;
  FILE *out = fopen(path, "a");
  if (!out)
    give_up("the QEMU plugin cannot write its trace");
  fputs("stretch\n", out);
  for (const struct step *step = steps; step < steps + step_count; step++) {
    fprintf(out, "%" PRIx64 " %x %x %x", step->site->address, step->flags, step->vtype, step->vl);
    for (const struct range *range = step->ranges; range < step->ranges + step->range_count;
         range++)
      fprintf(out, " %" PRIx64 " %" PRIx64 " %x", range->address, range->size, range->stores);
    fputc('\n', out);
  }
  fclose(out);
  step_count = 0;
  current = NULL;
}

/* Even spacing could keep step with a loop, so each stretch has its own place in its share. */
static void plan_next_stretch(void) {
  uint64_t slack = every > length ? every - length : 0;
  uint32_t fraction = (uint32_t)++stretches * UINT32_C(0x9e3779b9);
  next_start = after + stretches * every + (uint64_t)((double)slack * fraction / 0x1p32);
}

/* Without the registers, the type is known only when it is an immediate, and the length never. */
static void decode_vtype(const struct site *site) {
  uint32_t code = word(site);
  if ((code & 0x707f) == 0x7057)
    vtype = code >> 30 == 2 ? UNKNOWN : code >> 20 & 0x3f;
}

#if API_VERSION >= 2
static struct qemu_plugin_register *register_named(const char *name) {
  struct array *all = qemu_plugin_get_registers();
  for (size_t i = 0; all && i < all->length; i++) {
    struct register_description *each = (void *)(all->bytes + i * g_array_get_element_size(all));
    if (!strcmp(each->name, name))
      return each->handle;
  }
  return NULL;
}

static unsigned read_register(struct qemu_plugin_register *handle) {
  static struct array *buffer;
  buffer = g_byte_array_set_size(buffer ? buffer : g_byte_array_new(), 0);
  qemu_plugin_read_register(handle, buffer);
  return buffer->length < 2 ? UNKNOWN : buffer->bytes[0] | buffer->bytes[1] << 8;
}

/* Whatever changes `vl` or `vtype` ends its block. */
static void on_riscv_block(unsigned cpu, void *data) {
  static struct qemu_plugin_register *vl_register, *vtype_register;
  static bool has_looked;
  (void)data;
  /* A block is at most 512 instructions. */
  if (cpu || seen + 512 < next_start)
    return;
  if (!has_looked)
    vl_register = register_named("vl"), vtype_register = register_named("vtype");
  has_looked = true;
  if (vl_register && vtype_register)
    vl = read_register(vl_register), vtype = read_register(vtype_register) & 0x3f;
}
#endif

static void on_access(unsigned cpu, uint32_t kind, uint64_t address, void *site) {
  if (!current || cpu || current->site != site)
    return;
  struct range access = {address, UINT64_C(1) << qemu_plugin_mem_size_shift(kind),
                         qemu_plugin_mem_is_store(kind)};
  if (current->range_count) {
    struct range *last = &current->ranges[current->range_count - 1];
    if (last->stores == access.stores && last->address + last->size == address) {
      last->size += access.size;
      return;
    }
  }
  if (current->range_count < MOST_RANGES)
    current->ranges[current->range_count++] = access;
}

void trace_instrument(struct qemu_plugin_insn *instruction, struct site *site) {
  qemu_plugin_register_vcpu_mem_cb(instruction, on_access, NO_REGISTERS, ON_READS_AND_WRITES, site);
}

void trace_instrument_block(struct qemu_plugin_tb *block, enum architecture architecture) {
#if API_VERSION >= 2
  if (architecture == RISCV64)
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_riscv_block, READS_REGISTERS, NULL);
#else
  (void)block, (void)architecture;
#endif
}

void trace_follow(struct site *site, enum architecture architecture, bool counting) {
  if (architecture == RISCV64)
    decode_vtype(site);
  if (!counting) {
    previous = NULL, current = NULL;
    return;
  }
  if (previous) {
    bool jumped = site->address != previous->address + previous->size;
    bool missed = (jumped || previous->jumps) && predictor_misses(previous, site, architecture);
    if (current)
      current->flags = jumped * JUMPED | missed * MISSED;
  }
  previous = site;
  if (step_count == length) {
    trace_flush();
    plan_next_stretch();
  }
  if (seen++ >= next_start) {
    current = &steps[step_count++];
    current->site = site, current->vtype = vtype, current->vl = vl;
    current->flags = current->range_count = 0;
  }
}
