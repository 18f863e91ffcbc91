/* A QEMU TCG plugin that counts how often each instruction runs between two markers.

   Arguments, addresses in hex: start=, stop= and report= (the markers' entry points),
   skip=LOW-HIGH (code that is never counted; repeatable), out=PATH, and those of trace.c.
   At each report it rewrites PATH and starts afresh. With whole=on and no
   markers it counts a program from start to exit. The lines, all in hex:

     site ADDRESS COUNT BYTE...     an instruction that ran
     uncounted COUNT                the instructions that ran outside the markers
     loop ID ENTRIES EXITS SPANS COUNT   with whole: a loop between marks (see loops.c)
     last BYTE...                   with whole: the instruction at which the program ended

   Where a count would be incomplete, it writes only "refusal REASON" and ends the process. */
#include "plugin.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

int qemu_plugin_version = API_VERSION;

enum { MOST_SKIPS = 8, BUCKETS = 1 << 12 };

static uint64_t start, stop, report, skip_low[MOST_SKIPS], skip_high[MOST_SKIPS];
static int skips;
static char *out_path;
static struct site *sites[BUCKETS];
static uint64_t uncounted;
/* The first thread's is kept apart, since a plugin's thread-local variables are slow. */
static const struct site *last_site;
static _Thread_local const struct site *last_site_of_other_thread;
static bool counting, has_met_marker, is_whole, wants_trace;
static enum architecture architecture;

void give_up(const char *why) {
  FILE *out = fopen(out_path, "w");
  if (out) {
    fprintf(out, "refusal %s\n", why);
    fclose(out);
  }
  _Exit(1);
}

void *allocate(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory)
    give_up("the QEMU plugin ran out of memory");
  return memory;
}

/* A program's threads end with it, so all their work is counted. A call's may work on after it. */
static void on_other_thread(struct site *site) {
  last_site_of_other_thread = site;
  if (is_whole && wants_trace)
    give_up("the code runs a second thread, and a model follows only one");
  else if (is_whole)
    __atomic_fetch_add(&site->count_in_other_threads, 1, __ATOMIC_RELAXED);
  else if (has_met_marker)
    give_up("the code runs a second thread, and a call's count follows only one");
}

static void on_instruction(unsigned cpu, void *data) {
  struct site *site = data;
  if (has_marked_loops)
    loops_count();
  if (cpu) {
    on_other_thread(site);
    return;
  }
  last_site = site;
  if (counting)
    site->count++;
  else
    uncounted++;
}

static void on_traced_instruction(unsigned cpu, void *site) {
  on_instruction(cpu, site);
  if (!cpu)
    trace_follow(site, architecture, counting);
}

static void on_element(unsigned cpu, uint32_t kind, uint64_t address, void *site) {
  (void)kind, (void)address;
  on_instruction(cpu, site);
}

static void write_bytes(FILE *out, const struct site *site) {
  for (size_t i = 0; i < site->size; i++)
    fprintf(out, " %02x", site->bytes[i]);
  fputc('\n', out);
}

static void write_site(FILE *out, const struct site *site) {
  fprintf(out, "site %" PRIx64 " %" PRIx64, site->address, site->count);
  write_bytes(out, site);
}

static void write_counts(void) {
  FILE *out = fopen(out_path, "w");
  if (!out) {
    perror(out_path);
    exit(1);
  }
  for (size_t bucket = 0; bucket < BUCKETS; bucket++)
    for (struct site *site = sites[bucket]; site; site = site->next) {
      site->count += site->count_in_other_threads;
      if (site->count)
        write_site(out, site);
      site->count = site->count_in_other_threads = 0;
    }
  trace_flush();
  loops_write(out);
  fprintf(out, "uncounted %" PRIx64 "\n", uncounted);
  uncounted = 0;
  const struct site *last = last_site_of_other_thread ? last_site_of_other_thread : last_site;
  if (is_whole && last && last->size) {
    fputs("last", out);
    write_bytes(out, last);
  }
  fclose(out);
}

static void refuse_second_process(void) {
  give_up("the code starts a second process, and a count follows only one");
}

/* A driver's set-up may run a command, if that has ended before the calls. */
static void on_fork(void) {
  if (is_whole || has_met_marker)
    refuse_second_process();
}

static bool has_child(void) {
  siginfo_t child;
  return !waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT);
}

static void on_marker(unsigned cpu, void *marker) {
  (void)cpu;
  if (!has_met_marker && has_child())
    refuse_second_process();
  has_met_marker = true;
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

/* QEMU may translate an address more than once, and stop short at the end of a page. */
static struct site *site_of(const struct qemu_plugin_insn *instruction) {
  uint64_t address = qemu_plugin_insn_vaddr(instruction);
  struct site **bucket = &sites[address / 2 % BUCKETS], *site = *bucket;
  while (site && site->address != address)
    site = site->next;
  if (!site) {
    site = allocate(sizeof *site);
    *site = (struct site){.address = address, .next = *bucket};
    *bucket = site;
  }
  size_t size = qemu_plugin_insn_size(instruction);
  const void *bytes = qemu_plugin_insn_haddr(instruction);
  if (bytes && site->size < size && size <= LONGEST_INSTRUCTION)
    memcpy(site->bytes, bytes, site->size = size);
  return site;
}

/* x86's `rep movs` and `rep stos`. QEMU 10 runs thousands of elements as one instruction. */
static bool is_repeated_store(const struct site *site) {
  if (architecture != X86_64 || site->size < 2 || site->size > 4)
    return false;
  const uint8_t *opcode = site->bytes + site->size - 1;
  for (const uint8_t *prefix = site->bytes; prefix < opcode; prefix++)
    if (*prefix != 0xf3 && *prefix != 0x66 && (*prefix & 0xf0) != 0x40)
      return false;
  return memchr(site->bytes, 0xf3, site->size) && ((*opcode | 1) == 0xa5 || (*opcode | 1) == 0xab);
}

static void count_executions(struct qemu_plugin_insn *instruction) {
  struct site *site = site_of(instruction);
  if (is_repeated_store(site)) {
    qemu_plugin_register_vcpu_mem_cb(instruction, on_element, NO_REGISTERS, ON_WRITES, site);
  } else if (wants_trace) {
    qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_traced_instruction, NO_REGISTERS, site);
    trace_instrument(instruction, site);
  } else {
    qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_instruction, NO_REGISTERS, site);
  }
}

/* A callback on each instruction, since a translated block need not run to its end. */
static void instrument(struct qemu_plugin_tb *block) {
  static bool is_past_entry_point;
  if (!is_past_entry_point && architecture == AARCH64)
    hide_mops(block);
  is_past_entry_point = true;
  if (wants_trace)
    trace_instrument_block(block, architecture);
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
    struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);
    uint64_t address = qemu_plugin_insn_vaddr(instruction);
    uint64_t *marker = address == start    ? &start
                       : address == stop   ? &stop
                       : address == report ? &report
                                           : NULL;
    if (marker)
      qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_marker, NO_REGISTERS, marker);
    else if (!is_skipped(address) && !(is_whole && loops_watch(instruction, architecture)))
      count_executions(instruction);
  }
}

#if API_VERSION >= 7
static void on_translation(struct qemu_plugin_tb *block, void *data) {
  (void)data;
  instrument(block);
}

static void on_exiting(void *data) {
  (void)data;
  write_counts();
}
#else
static void on_translation(uint64_t id, struct qemu_plugin_tb *block) {
  (void)id;
  instrument(block);
}

static void on_exiting(uint64_t id, void *data) {
  (void)id, (void)data;
  write_counts();
}
#endif

static enum architecture architecture_named(const char *name) {
  return !strcmp(name, "riscv64") ? RISCV64 : !strcmp(name, "aarch64") ? AARCH64 : X86_64;
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv) {
  architecture = architecture_named(info->target_name);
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
    else if (!strncmp(argv[i], "whole=", 6))
      counting = is_whole = true;
    else if (!strncmp(argv[i], "skip=", 5) && skips < MOST_SKIPS)
      skip_low[skips] = address, skip_high[skips++] = strtoull(rest + 1, NULL, 16);
    else if (!trace_option(argv[i], value, address))
      return 1;
  }
  wants_trace = is_tracing();
#if API_VERSION >= 7
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation, NULL);
#else
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
#endif
  pthread_atfork(on_fork, NULL, NULL);
  if (is_whole)
    qemu_plugin_register_atexit_cb(id, on_exiting, NULL);
  return !(out_path && (is_whole || (start && stop && report)));
}
