/* Prints the bytes of an instruction that raises SIGILL, for agent/src/run/illegal.rs to name. */
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

static size_t instruction_bytes(const uint8_t *code) {
#if defined(__x86_64__)
  /* At most 15, and the next page may not be mapped. */
  size_t in_page = 4096 - (uintptr_t)code % 4096;
  return in_page < 15 ? in_page : 15;
#elif defined(__riscv)
  return (*code & 3) == 3 ? 4 : 2;
#else
  (void)code;
  return 4;
#endif
}

static void report_and_die(int number, siginfo_t *cause, void *context) {
  (void)context;
  /* Otherwise a process sent it, and there is no instruction. */
  if (cause->si_code > 0) {
    const uint8_t *code = cause->si_addr;
    char line[80] = "\nillegal instruction:", *end = line + sizeof "\nillegal instruction:" - 1;
    for (size_t i = 0; i < instruction_bytes(code); i++) {
      *end++ = ' ';
      *end++ = "0123456789abcdef"[code[i] >> 4];
      *end++ = "0123456789abcdef"[code[i] & 15];
    }
    *end++ = '\n';
    (void)!write(STDERR_FILENO, line, end - line);
  }
  raise(number);
}

static void watch_for_illegal_instructions(void) {
  struct sigaction action = {.sa_sigaction = report_and_die, .sa_flags = SA_SIGINFO | SA_RESETHAND};
  sigaction(SIGILL, &action, NULL);
}

/* Before the kernel's static constructors. */
__attribute__((section(".preinit_array"),
               used)) static void (*const run_first)(void) = watch_for_illegal_instructions;
