/* Keeps Arm's MOPS from the C library. With it, glibc's memcpy and memset take the same few
   instructions at any size, so a loop that becomes a call of one would seem to cost nothing.

   Only QEMU's `max` has SVE at every length, and it has no switch for MOPS. So this clears the bit
   in the auxiliary vector, before the C library reads it. */
#include "plugin.h"

#include <elf.h>
#include <string.h>

/* `ldr x1, [sp]`, by which glibc's entry point reads argc. */
static const uint8_t READ_ARGC[] = {0xe1, 0x03, 0x40, 0xf9};
static const uint64_t HWCAP2_MOPS_BIT = UINT64_C(1) << 43;

/* Where the guest's address 0 is in this process. */
static char *guest_memory;

static void on_reading_argc(unsigned cpu, uint32_t kind, uint64_t address, void *data) {
  (void)cpu, (void)kind, (void)data;
  uint64_t *stack = (uint64_t *)(guest_memory + address), *environment = stack + stack[0] + 2;
  while (*environment)
    environment++;
  for (uint64_t *entry = environment + 1; entry[0] != AT_NULL; entry += 2)
    if (entry[0] == AT_HWCAP2)
      entry[1] &= ~HWCAP2_MOPS_BIT;
}

void hide_mops(struct qemu_plugin_tb *entry_point) {
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(entry_point); i++) {
    struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(entry_point, i);
    char *code = qemu_plugin_insn_haddr(instruction);
    if (code && !memcmp(code, READ_ARGC, sizeof READ_ARGC)) {
      guest_memory = code - qemu_plugin_insn_vaddr(instruction);
      qemu_plugin_register_vcpu_mem_cb(instruction, on_reading_argc, NO_REGISTERS,
                                       ON_READS_AND_WRITES, NULL);
    }
  }
}
