/* A QEMU TCG plugin that counts how often each instruction runs between two markers.

   Arguments, addresses in hex: start=, stop= and report= (the markers' entry points),
   skip=LOW-HIGH (code that is never counted; repeatable) and out=PATH. At each report it
   rewrites PATH with a line "ADDRESS COUNT" for each instruction that ran, and starts afresh. */
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Distributions ship no header. A QEMU whose API has moved on refuses the version below. */
struct qemu_plugin_tb;
struct qemu_plugin_insn;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *, void (*)(unsigned, void *),
                                            int register_access, void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *, size_t);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *);

int qemu_plugin_version = API_VERSION;

struct site {
  uint64_t address, count;
  struct site *next;
};

enum { MOST_SKIPS = 8 };

static uint64_t start, stop, report, skip_low[MOST_SKIPS], skip_high[MOST_SKIPS];
static int skips;
static char *out_path;
static struct site *sites;
static bool counting;

static void on_instruction(unsigned cpu, void *site) {
  (void)cpu;
  if (counting)
    __atomic_fetch_add(&((struct site *)site)->count, 1, __ATOMIC_RELAXED);
}

static void write_counts(void) {
  FILE *out = fopen(out_path, "w");
  if (!out) {
    perror(out_path);
    exit(1);
  }
  for (struct site *site = sites; site; site = site->next) {
    if (site->count)
      fprintf(out, "%" PRIx64 " %" PRIu64 "\n", site->address, site->count);
    site->count = 0;
  }
  fclose(out);
}

static void on_marker(unsigned cpu, void *marker) {
  (void)cpu;
  counting = marker == &start;
  if (marker == &report)
    write_counts();
}

static bool is_skipped(uint64_t address) {
  for (int i = 0; i < skips; i++)
    if (skip_low[i] <= address && address < skip_high[i])
      return true;
  return false;
}

/* A callback on each instruction, since a translated block need not run to its end. */
static void on_translation(uint64_t id, struct qemu_plugin_tb *block) {
  (void)id;
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
    struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);
    uint64_t address = qemu_plugin_insn_vaddr(instruction);
    uint64_t *marker = address == start    ? &start
                       : address == stop   ? &stop
                       : address == report ? &report
                                           : NULL;
    if (marker) {
      qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_marker, 0, marker);
    } else if (!is_skipped(address)) {
      struct site *site = malloc(sizeof *site);
      if (!site)
        abort();
      *site = (struct site){address, 0, sites};
      sites = site;
      qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_instruction, 0, site);
    }
  }
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  (void)info;
  for (int i = 0; i < argc; i++) {
    char *value = strchr(argv[i], '=') + 1, *rest;
    uint64_t address = strtoull(value, &rest, 16);
    if (!strncmp(argv[i], "start=", 6))
      start = address;
    else if (!strncmp(argv[i], "stop=", 5))
      stop = address;
    else if (!strncmp(argv[i], "report=", 7))
      report = address;
    else if (!strncmp(argv[i], "out=", 4))
      out_path = strdup(value);
    else if (!strncmp(argv[i], "skip=", 5) && skips < MOST_SKIPS)
      skip_low[skips] = address, skip_high[skips++] = strtoull(rest + 1, NULL, 16);
    else
      return 1;
  }
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  return !(start && stop && report && out_path);
}
