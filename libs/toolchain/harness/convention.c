/* Watches what a call must leave as it found it: callee-saved registers and the float mode. */
#include "harness.h"

#include <stddef.h>

/* Exchanges the callee-saved registers with `values`, calls payoff_run, and exchanges them back. */
void payoff_run_with_registers(uint64_t call, uint64_t *values);

#define DEFINE_RUN_WITH_REGISTERS(body)                                                            \
  __asm__(".pushsection .text\n"                                                                   \
          ".p2align 4\n"                                                                           \
          ".globl payoff_run_with_registers\n"                                                     \
          ".type payoff_run_with_registers, %function\n"                                           \
          "payoff_run_with_registers:\n" body ".popsection")

#if defined(__x86_64__)

enum { SAVED_REGISTERS = 6 };
#define EXCHANGE                                                                                   \
  ".irp saved, rbx,rbp,r12,r13,r14,r15\n"                                                          \
  "mov (%rsi), %rax; mov %\\saved, (%rsi); mov %rax, %\\saved; add $8, %rsi\n"                     \
  ".endr\n"
DEFINE_RUN_WITH_REGISTERS("push %rsi\n" EXCHANGE "call payoff_run; pop %rsi\n" EXCHANGE "ret\n");

static uint64_t float_mode(void) {
  enum { EXCEPTION_FLAGS = 0x3f };
  uint32_t sse;
  uint16_t x87;
  __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87));
  return (uint64_t)x87 << 32 | (sse & ~EXCEPTION_FLAGS);
}

#elif defined(__aarch64__)

enum { SAVED_REGISTERS = 19 };
#define EXCHANGE                                                                                   \
  ".irp saved, x19,x20,x21,x22,x23,x24,x25,x26,x27,x28,x29\n"                                      \
  "ldr x9, [x1]; str \\saved, [x1], #8; mov \\saved, x9\n"                                         \
  ".endr\n"                                                                                        \
  ".irp saved, d8,d9,d10,d11,d12,d13,d14,d15\n"                                                    \
  "ldr x9, [x1]; str \\saved, [x1], #8; fmov \\saved, x9\n"                                        \
  ".endr\n"
DEFINE_RUN_WITH_REGISTERS("stp x1, x30, [sp, #-16]!\n" EXCHANGE
                          "bl payoff_run; ldp x1, x30, [sp], #16\n" EXCHANGE "ret\n");

static uint64_t float_mode(void) {
  uint64_t mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

#elif defined(__riscv)

enum { SAVED_REGISTERS = 24 };
#define EXCHANGE                                                                                   \
  ".irp number, 0,1,2,3,4,5,6,7,8,9,10,11\n"                                                       \
  "ld t0, 0(a1); sd s\\number, 0(a1); mv s\\number, t0\n"                                          \
  "fld ft0, 8(a1); fsd fs\\number, 8(a1); fmv.d fs\\number, ft0; addi a1, a1, 16\n"                \
  ".endr\n"
/* Older releases of LLVM do not apply -march to assembly outside a function. */
DEFINE_RUN_WITH_REGISTERS(".option push; .option arch, +d\n"
                          "addi sp, sp, -16; sd a1, 0(sp); sd ra, 8(sp)\n" EXCHANGE
                          "call payoff_run; ld a1, 0(sp); ld ra, 8(sp); addi sp, sp, 16\n" EXCHANGE
                          "ret; .option pop\n");

static uint64_t float_mode(void) {
  uint64_t mode;
  __asm__ volatile("frrm %0" : "=r"(mode));
  return mode;
}

#else
#error "the harness does not know this architecture's callee-saved registers"
#endif

static uint64_t clobbered, first_float_mode;

void payoff_note_float_mode(void) { first_float_mode = float_mode(); }

static uint64_t mark(size_t saved) { return (saved + 1) * 0x9e3779b97f4a7c15; }

void payoff_run_watched(uint64_t call) {
  uint64_t values[SAVED_REGISTERS];
  for (size_t saved = 0; saved < SAVED_REGISTERS; saved++)
    values[saved] = mark(saved);
  payoff_run_with_registers(call, values);
  for (size_t saved = 0; saved < SAVED_REGISTERS; saved++)
    clobbered |= (uint64_t)(values[saved] != mark(saved)) << saved;
}

struct payoff_convention payoff_inspect_convention(void) {
  return (struct payoff_convention){clobbered, first_float_mode, float_mode()};
}
