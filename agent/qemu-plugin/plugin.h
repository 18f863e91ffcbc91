#include "qemu.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { LONGEST_INSTRUCTION = 16 };

enum architecture { X86_64, AARCH64, RISCV64 };

/* One instruction of the guest. */
struct site {
  uint64_t address, count, count_in_other_threads;
  size_t size;
  uint8_t bytes[LONGEST_INSTRUCTION];
  struct step *steps;
  struct site *next;
};

/* Ends the process, with the reason in place of the counts. */
_Noreturn void give_up(const char *why);
void *allocate(size_t bytes);

/* The vector type outlives a call, so every instruction is shown here, counted or not. */
void paths_follow(struct site *, enum architecture, bool counting);
/* Writes the paths since the last time, and starts afresh. */
void paths_write(FILE *);

/* Given the first block that an Arm program runs. */
void hide_mops(struct qemu_plugin_tb *entry_point);
